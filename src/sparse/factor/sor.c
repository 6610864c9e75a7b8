/* SOR and symmetric SOR as preconditioners. With A = A_L + A_D + A_U, where A_D is block diagonal,
   one sweep from a zero guess solves M x = b for

       forward     M = (A_D + w A_L) / w
       backward    M = (A_D + w A_U) / w
       symmetric   M = (A_D + w A_L) A_D^-1 (A_D + w A_U) / (w (2 - w)).

   This is the form D (I + L) (I + U) of the incomplete factors, with L = w A_D^-1 A_L and
   U = w A_D^-1 A_U, so SOR shares their storage and their triangular solves.

   Source: Wikipedia, "Symmetric successive over-relaxation". */
#include "sparse/factor/sor.h"
#include "base/fast_path.h"
#include "base/scratch.h"
#include "sparse/blocks.h"
#include "sparse/factor/device_private.h"
#include "sparse/factor/structure.h"
#include "sparse/locality.h"
#include "sparse/spgemm/block_rows.h"

/* PETSc relaxes inodes of at most five rows, and does without them if they leave more than 0.8
   groups to a row. Both limits change M, so they are copied to get its numbers of iterations. */
enum { LARGEST_INODE = 5 };
static const double MOST_GROUPS_PER_ROW = 0.8;

static int rows_alike(const bool *alike, int rows, int row, int limit) {
  int count = 1;
  while (count < limit && row + count < rows && alike[row + count])
    count++;
  return count;
}

/* Sets `groups` and `first`, or leaves each row by itself. Of a matrix on the device, only one byte
   for each row is read. */
static PetscErrorCode find_groups(FactorInput A, int group_size, SorPattern *pattern) {
  const int rows = A.host ? A.host->rows : A.device->pattern->rows;
  SCRATCH(int, first, rows + 1);
  SCRATCH(bool, alike, A.host ? 0 : rows);
  if (!A.host)
    PetscCall(device_find_alike_rows(A.device->pattern, alike));
  int groups = 0;
  for (int row = 0; row < rows; groups++) {
    PetscCheck(A.host || rows_alike(alike, rows, row, group_size) >= group_size, PETSC_COMM_SELF,
               PETSC_ERR_SUP, "On the device, sor needs a baij matrix whose blocks are full");
    first[groups] = row;
    row += group_size != SOR_INODES ? group_size
           : A.host                 ? csr_rows_alike(A.host, row, LARGEST_INODE)
                                    : rows_alike(alike, rows, row, LARGEST_INODE);
  }
  first[groups] = rows;
  if (groups == rows || !fast_path("sor_inodes", groups <= MOST_GROUPS_PER_ROW * rows))
    return PETSC_SUCCESS;
  *pattern = (SorPattern){.groups = groups, .first = first};
  first = NULL;
  return PETSC_SUCCESS;
}

/* The host stores groups of one size as blocks, if they cut A into full ones. */
static PetscErrorCode use_blocks(const Csr *A, SorPattern *pattern) {
  const int size = A->rows / pattern->groups;
  bool uniform = size <= LARGEST_BLOCK;
  for (int g = 0; g <= pattern->groups && uniform; g++)
    uniform = pattern->first[g] == g * size;
  if (!uniform || !csr_is_blocked(A, size, size) || !fast_path("factor_blocks", true))
    return PETSC_SUCCESS;
  PetscCall(sor_pattern_destroy(pattern));
  pattern->block_size = size;
  return block_pattern(A, size, size, &pattern->blocks);
}

PetscErrorCode sor_symbolic(FactorInput input, int group_size, bool shifted, SorPattern *pattern) {
  SCOPED_BY(sor_pattern_destroy) SorPattern made = {.block_size = 1};
  if (group_size != 1)
    PetscCall(find_groups(input, group_size, &made));
  if (input.host && made.groups && !shifted)
    PetscCall(use_blocks(input.host, &made));
  if (input.host && made.block_size == 1)
    PetscCall(locality_order(input.host, true, &made.order));
  if (input.device) {
    const PlanRequest request = {.matrix = input.device->pattern,
                                 .block_size = made.block_size,
                                 .nodes = made.groups,
                                 .first = made.first};
    PetscCall(device_plan_create(&request, &made.plan));
  }
  SWAP(*pattern, made);
  return PETSC_SUCCESS;
}

PetscErrorCode sor_pattern_destroy(SorPattern *pattern) {
  PetscCall(device_plan_release(&pattern->plan));
  PetscCall(csr_destroy(&pattern->blocks));
  PetscCall(PetscFree2(pattern->first, pattern->order));
  *pattern = (SorPattern){0};
  return PETSC_SUCCESS;
}

/* Makes (A_D + shift I)^-1, where A_D has the groups' diagonal blocks. */
static PetscErrorCode invert_groups(const Csr *A, const SorPattern *pattern, double shift,
                                    Csr *inverse, int *bad_row) {
  const int *first = pattern->first;
  size_t entries = 0;
  for (int g = 0; g < pattern->groups; g++)
    entries += (size_t)(first[g + 1] - first[g]) * (first[g + 1] - first[g]);
  PetscCall(csr_create(A->rows, A->rows, entries, inverse));
  *bad_row = -1;
  for (int g = 0; g < pattern->groups && *bad_row < 0; g++) {
    int next = inverse->start[first[g]];
    for (int i = first[g]; i < first[g + 1]; i++) {
      for (int j = first[g]; j < first[g + 1]; j++) {
        const int k = csr_find(A, i, j);
        inverse->column[next] = j;
        inverse->value[next++] = (k < 0 ? 0 : A->value[k]) + (i == j ? shift : 0);
      }
      inverse->start[i + 1] = next;
    }
    if (!invert_block(first[g + 1] - first[g], inverse->value + inverse->start[first[g]]))
      *bad_row = first[g];
  }
  return PETSC_SUCCESS;
}

/* For groups of any sizes. Block SOR of A is point SOR of I + A_D^-1 (A_L + A_U), after the
   right-hand side has been multiplied by A_D^-1. That product is the solver's `scaling`. */
static PetscErrorCode factor_groups(const Csr *A, const SorPattern *pattern, Elimination how,
                                    TriangularSolver T, int *bad_row) {
  const int *first = pattern->first;
  PetscCall(invert_groups(A, pattern, how.shift, &T->scaling, bad_row));
  if (*bad_row >= 0)
    return PETSC_SUCCESS;
  SCOPED_BY(csr_destroy) Csr scaled = {0};
  PetscCall(csr_multiply(&T->scaling, A, &scaled));
  for (int g = 0; g < pattern->groups; g++) {
    for (int k = scaled.start[first[g]]; k < scaled.start[first[g + 1]]; k++) {
      if (scaled.column[k] >= first[g] && scaled.column[k] < first[g + 1])
        scaled.value[k] = 0;
    }
  }
  for (int k = 0; k < csr_entries(&T->scaling); k++)
    T->scaling.value[k] *= how.diagonal_weight;
  how.diagonal_weight = 1;
  how.shift = 1; /* which adds the I */
  PetscCall(factors_destroy(&T->factors));
  return factors_compute(&scaled, 1, &(Csr){0}, &how, &T->factors, bad_row);
}

PetscErrorCode sor_numeric(FactorInput input, const SorPattern *pattern, SorSweep sweep,
                           bool may_round, TriangularSolver *solver, BadPivot *bad) {
  const double omega = sweep.omega;
  const Elimination how = {.weight = {sweep.forward ? omega : 0, sweep.backward ? omega : 0},
                           .diagonal_weight =
                               sweep.forward == sweep.backward ? omega * (2 - omega) : omega,
                           .shift = sweep.shift,
                           .may_round = may_round,
                           .is_renumbered = pattern->order};
  PetscCall(triangular_begin(solver));
  TriangularSolver T = *solver;
  if (input.device) {
    PetscCall(device_factors_compute(input.device, pattern->plan, &how, &T->device, bad, NULL));
    return bad->row >= 0 ? triangular_destroy(solver) : PETSC_SUCCESS;
  }
  SCOPED_BY(csr_destroy) Csr renumbered = {0};
  if (pattern->order)
    PetscCall(permute_symmetrically(input.host, pattern->order, &renumbered));
  const Csr *A = pattern->order ? &renumbered : input.host;
  if (pattern->block_size)
    PetscCall(
        factors_compute(A, pattern->block_size, &pattern->blocks, &how, &T->factors, &bad->row));
  else
    PetscCall(factor_groups(A, pattern, how, T, &bad->row));
  if (bad->row < 0)
    return triangular_finish(T, pattern->order);
  bad->magnitude = row_magnitude(A, bad->row);
  bad->row = pattern->order ? pattern->order[bad->row] : bad->row;
  return triangular_destroy(solver);
}
