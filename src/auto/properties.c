/* What a few products, and the neighbourhood of one row, tell about a matrix. */
#include "auto/linear.h"
#include "auto/search_kernels.h"
#include "comm/comm.h"
#include "dm/dm.h"
#include "sparse/device/pattern.h"

enum { STEPS = 16 };

/* Measured: a core streams a matrix at about this many bytes in a nanosecond. */
static const double bytes_per_work = 20;

/* A search does not go on from a longer row, such as a constraint on all unknowns. */
static int longest_searched(int rows, int entries) {
  return 100 + 10 * (entries / PetscMax(rows, 1));
}

/* A breadth-first search from the middle row of the diagonal block. It counts the rows that are
   reached in half of the steps, and in all. */
static PetscErrorCode search_on_host(Mat P, double reached[2]) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(P, &csr));
  const Csr *A = &csr->diagonal;
  const int longest = longest_searched(A->rows, csr_entries(A));
  SCRATCH_ZEROS(bool, seen, A->rows);
  SCRATCH(int, queue, A->rows);
  int count = 0;
  if (A->rows > 0)
    seen[queue[count++] = A->rows / 2] = true;
  for (int step = 1, next = 0; step <= STEPS; step++) {
    for (const int end = count; next < end; next++) {
      if (csr_row_length(A, queue[next]) > longest)
        continue;
      for (int k = A->start[queue[next]]; k < A->start[queue[next] + 1]; k++) {
        if (!seen[A->column[k]])
          seen[queue[count++] = A->column[k]] = true;
      }
    }
    reached[step > STEPS / 2] = count;
  }
  return mat_release_csr(P);
}

static PetscErrorCode search_on_device(Mat P, double entries, double reached[2]) {
  SCOPED_BY(mat_blocks_destroy) MatBlocks blocks = {0};
  DeviceCsr A;
  PetscCall(mat_get_blocks(P, &blocks));
  PetscCall(sparsity_on_device(blocks.block[0]->pattern, &A));
  if (!A.rows)
    return PETSC_SUCCESS;
  DEVICE_SCRATCH(int, level, A.rows);
  DEVICE_SCRATCH(int, mark, A.rows);
  memory_zero(ON_DEVICE, level, level_buffer.bytes);
  memory_zero(ON_DEVICE, mark, mark_buffer.bytes);
  PetscCall(device_upload(mark + A.rows / 2, &(int){1}, sizeof(int)));
  SearchArgs args = {A.start, A.column, level, mark, 0, longest_searched(A.rows, (int)entries)};
  for (; args.step < STEPS; args.step++) {
    PetscCall(launch(ON_DEVICE, &search_take_reached, A.rows, &args));
    PetscCall(launch(ON_DEVICE, &search_reach_neighbors, A.rows, &args));
  }
  args.step = STEPS / 2;
  return launch_reduction(ON_DEVICE, &search_count_levels, A.rows, &args, reached);
}

/* Twice as many steps reach 2^dimension times as many rows. A search that has run out of rows, as
   on a network or a small mesh, gives no dimension, but has nearly measured the radius. */
static PetscErrorCode measure_graph(Mat P, Properties *found) {
  MatInfo info;
  double reached[2] = {0};
  PetscCall(MatGetInfo(P, MAT_LOCAL, &info));
  PetscCall(mat_entries_side(P) == ON_DEVICE ? search_on_device(P, info.nz_used, reached)
                                             : search_on_host(P, reached));
  PetscCall(comm_max(P->object.comm, 2, reached));
  const double rows_of_a_rank = found->rows / P->object.ranks;
  if (reached[1] == reached[0] && reached[1] < rows_of_a_rank / 4)
    return PETSC_SUCCESS; /* the row is cut off from most others */
  if (reached[0] > rows_of_a_rank / 4) {
    found->radius = STEPS / 2.0;
    found->is_network = reached[0] > pow(STEPS + 1, 3); /* more than on any mesh */
    return PETSC_SUCCESS;
  }
  if (reached[1] < rows_of_a_rank / 4)
    found->dimension = fmax(log2(reached[1] / reached[0]), 1);
  found->radius = STEPS * pow(found->rows / reached[1], 1 / found->dimension);
  return PETSC_SUCCESS;
}

/* Leaves the reciprocals in `diagonal`, where they exist. */
static PetscErrorCode examine_diagonal(Mat P, Vec diagonal, Properties *found) {
  TEMPORARY(Vec, ones);
  TEMPORARY(Vec, sums);
  double least, greatest, others;
  PetscCall(MatCreateVecs(P, &ones, &sums));
  PetscCall(MatGetDiagonal(P, diagonal));
  PetscCall(VecMin(diagonal, NULL, &least));
  PetscCall(VecMax(diagonal, NULL, &greatest));
  found->one_sign = least >= 0 || greatest <= 0;
  PetscCall(VecCopy(diagonal, sums));
  PetscCall(VecReciprocal(diagonal));
  PetscCall(VecDot(sums, diagonal, &others));
  found->zeros = round(found->rows - others);
  PetscCall(VecNorm(diagonal, NORM_INFINITY, &found->contrast));
  found->contrast *= fmax(greatest, -least);
  PetscCall(VecSet(ones, 1));
  PetscCall(mat_multiply(P, false, ones, sums)); /* the first may also choose a format */
  PetscCall(VecDot(sums, diagonal, &found->dominance));
  found->dominance /= found->rows;
  const double before = counters.bytes;
  PetscCall(mat_multiply(P, false, ones, sums));
  found->product = (counters.bytes - before) / bytes_per_work;
  return comm_sum(P->object.comm, 1, &found->product);
}

PetscErrorCode auto_examine(PC pc, Properties *found) {
  Mat P = pc->P;
  DM dm = pc->dm ? pc->dm : (DM)P->grid;
  TEMPORARY(Vec, inverse);
  MatInfo info;
  PetscCall(MatGetInfo(P, MAT_GLOBAL_SUM, &info));
  *found = (Properties){.rows = (double)P->rows.global, .entries = info.nz_used};
  found->on_grid = DM_CAN(dm, multigrid) && dm_has_rows(dm, P->rows.global);
  found->dimension = found->on_grid ? (double)dm->dimension : 3;
  found->radius = 1.5 * pow(found->rows / P->rows.block, 1 / found->dimension);
  if (!found->on_grid)
    PetscCall(measure_graph(P, found));
  PetscCall(MatCreateVecs(P, NULL, &inverse));
  PetscCall(examine_diagonal(P, inverse, found));
  found->symmetric = pc->A->symmetric == PETSC_BOOL3_TRUE;
  /* Products with an operator that has no entries may be costly, or not yet possible. */
  if (!found->symmetric && pc->A == P)
    PetscCall(mat_seems_symmetric(P, found->one_sign && found->zeros == 0 ? inverse : NULL,
                                  &found->symmetric));
  return PETSC_SUCCESS;
}
