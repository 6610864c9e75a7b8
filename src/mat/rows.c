/* The rows of any matrix: getting them, moving them between ranks, and making matrices of them. */
#include "mat/general/general.h"

PetscErrorCode entries_grow(MatEntries *list) {
  const size_t capacity = 2 * list->capacity + 256;
  PetscCall(PetscRealloc(capacity * sizeof(MatEntry), &list->entry));
  list->capacity = capacity;
  return PETSC_SUCCESS;
}

PetscErrorCode entries_destroy(MatEntries *list) {
  list->count = list->capacity = 0;
  return PetscFree(list->entry);
}

PetscErrorCode entries_route(MPI_Comm comm, const Layout *rows, MatEntries *list) {
  if (rows->ranks == 1)
    return PETSC_SUCCESS;
  SCOPED_BY(parcels_destroy) Parcels out = {0};
  Parcels in;
  PetscCall(parcels_by_owner(comm, rows, list->count, sizeof(MatEntry), list->entry, &out));
  PetscCall(entries_destroy(list));
  PetscCall(comm_deliver(comm, sizeof(MatEntry), &out, &in));
  *list = (MatEntries){in.items, parcels_items(&in), parcels_items(&in)};
  in.items = NULL;
  return parcels_destroy(&in);
}

bool mat_has_entries(Mat A) {
  if (A->kind == &nest_kind)
    return nest_has_entries(A);
  if (transpose_source(A))
    return mat_has_entries(transpose_source(A));
  return A->kind == &general_kind || (A->kind && A->kind->export_csr);
}

PetscErrorCode mat_get_csr(Mat A, const SplitCsr **csr) {
  return mat_get_csr_rows(A, 0, A->rows.local, csr);
}

PetscErrorCode mat_get_csr_rows(Mat A, int first, int count, const SplitCsr **csr) {
  *csr = &A->csr;
  if (A->kind == &general_kind)
    return PETSC_SUCCESS;
  PetscCheck(mat_has_entries(A), PETSC_COMM_SELF, PETSC_ERR_SUP,
             "This needs the entries of a matrix, and one of type %s has none: pass an assembled "
             "matrix, which MatComputeOperator can make",
             A->object.type);
  const uint64_t state = mat_state(A);
  if (A->csr.diagonal.start && A->csr_state == state) {
    if (A->kind == &dense_kind)
      dense_refresh_rows(A, first, count);
    return PETSC_SUCCESS;
  }
  PetscCall(split_csr_destroy(&A->csr));
  PetscCall(A->kind->export_csr(A, &A->csr));
  A->csr_state = state;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_release_csr(Mat A) {
  return A->kind == &general_kind ? PETSC_SUCCESS : split_csr_destroy(&A->csr);
}

PetscErrorCode mat_get_halo(Mat A, Halo *halo) {
  (void)mat_state(A);
  if (!A->halo || A->halo_pattern != A->pattern_state) {
    const SplitCsr *csr;
    PetscCall(mat_get_csr(A, &csr));
    PetscCall(halo_destroy(&A->halo));
    PetscCall(layout_create_halo(A->object.comm, &A->columns, 1, csr->off_diagonal.columns,
                                 csr->ghost_column, &A->halo));
    A->halo_pattern = A->pattern_state;
  }
  *halo = A->halo;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_column_values(Mat A, const void *own, size_t item_bytes, void *ghosts) {
  const SplitCsr *csr;
  Halo halo;
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(PetscMalloc(csr->off_diagonal.columns * item_bytes, ghosts));
  if (A->object.ranks == 1)
    return PETSC_SUCCESS;
  PetscCall(mat_get_halo(A, &halo));
  return halo_move(halo, HALO_TO_COPIES, item_bytes, own, *(void **)ghosts);
}

/* Gives an existing matrix new entries. */
static PetscErrorCode refill(Mat A, const Layout *rows, const Layout *columns, SplitCsr *csr) {
  CHECK_MAT_SET_UP(A);
  if (!layout_equal(&A->rows, rows) || !layout_equal(&A->columns, columns)) {
    PetscCall(split_csr_destroy(csr));
    SETERRQ(A->object.comm, PETSC_ERR_ARG_SIZ,
            "The matrix to reuse is %" PetscInt_FMT " by %" PetscInt_FMT
            ", but the result is %" PetscInt_FMT " by %" PetscInt_FMT
            ", or is shared differently among the ranks",
            A->rows.global, A->columns.global, rows->global, columns->global);
  }
  A->insert_mode = NOT_SET_VALUES;
  PetscCall(entries_destroy(&A->stash));
  if (A->kind == &dense_kind) {
    PetscCall(A->kind->zero(A));
    PetscCall(mat_set_rows(A, 1, csr, false));
    PetscCall(split_csr_destroy(csr));
  } else {
    PetscCall(general_replace(A, csr));
  }
  return mat_finish(A, false);
}

PetscErrorCode mat_from_split(MPI_Comm comm, const Layout *rows, const Layout *columns, Place place,
                              SplitCsr *csr, Mat *A) {
  if (*A)
    return refill(*A, rows, columns, csr);
  PetscCall(mat_create_kind(comm, NULL, NULL, mat_type_for(place), rows, columns, A));
  return general_create(*A, csr);
}

PetscErrorCode mat_from_global(MPI_Comm comm, const Layout *rows, const Layout *columns,
                               Place place, GlobalCsr *csr, Mat *A) {
  SplitCsr split;
  PetscCall(split_from_global(columns, csr, true, &split));
  return mat_from_split(comm, rows, columns, place, &split, A);
}

PetscErrorCode mat_from_csr(Csr *csr, int block, Place place, Mat *A) {
  SCOPED_BY(layout_destroy) Layout rows = {0};
  SCOPED_BY(layout_destroy) Layout columns = {0};
  PetscCall(layout_create(PETSC_COMM_SELF, csr->rows, csr->rows, block, &rows));
  PetscCall(layout_create(PETSC_COMM_SELF, csr->columns, csr->columns,
                          csr->columns % block ? 1 : block, &columns));
  SplitCsr split = {.diagonal = *csr};
  *csr = (Csr){0};
  return mat_from_split(PETSC_COMM_SELF, &rows, &columns, place, &split, A);
}

typedef struct {
  PetscInt row;
  int order; /* among the asker's requests */
} RowRequest;

/* Makes parcels of rows into parcels of those rows' entries. */
static void count_in_entries(Parcels *parcels, const int *start) {
  for (int m = 0; m < parcels->count; m++)
    parcels->start[m + 1] = start[parcels->start[m + 1]];
}

/* Gives other ranks' rows in the order of their owners, and each request's `place` among them. */
static PetscErrorCode fetch_remote(Mat A, int count, const RowRequest *request, int *place,
                                   GlobalCsr *remote) {
  MPI_Comm comm = A->object.comm;
  SCOPED_BY(parcels_destroy) Parcels sent = {0};
  SCOPED_BY(parcels_destroy) Parcels asked = {0};
  PetscCall(parcels_by_owner(comm, &A->rows, count, sizeof *request, request, &sent));
  PetscCall(comm_deliver(comm, sizeof *request, &sent, &asked));
  const RowRequest *wanted = asked.items;
  const int answers = (int)parcels_items(&asked);
  SCRATCH(int, answer_length, answers);
  SCRATCH(int, length, count);
  size_t entries[2] = {0, 0};
  for (int k = 0; k < answers; k++)
    entries[0] += answer_length[k] =
        split_row_length(&A->csr, (int)(wanted[k].row - A->rows.first));
  PetscCall(comm_reply(comm, sizeof *length, &asked, answer_length, &sent, length));
  for (int k = 0; k < count; k++)
    entries[1] += length[k];

  SCOPED_BY(global_csr_destroy) GlobalCsr answer = {0};
  PetscCall(global_csr_create(answers, entries[0], &answer));
  PetscCall(global_csr_create(count, entries[1], remote));
  for (int k = 0, at = 0; k < answers; k++)
    answer.start[k + 1] = at +=
        split_get_row(&A->csr, A->columns.first, (int)(wanted[k].row - A->rows.first),
                      answer.column + at, answer.value + at);
  for (int k = 0; k < count; k++) {
    remote->start[k + 1] = remote->start[k] + length[k];
    place[((RowRequest *)sent.items)[k].order] = k;
  }
  count_in_entries(&asked, answer.start);
  count_in_entries(&sent, remote->start);
  PetscCall(comm_reply(comm, sizeof(PetscInt), &asked, answer.column, &sent, remote->column));
  return comm_reply(comm, sizeof(double), &asked, answer.value, &sent, remote->value);
}

PetscErrorCode mat_fetch_rows(Mat A, int count, const PetscInt *row, GlobalCsr *rows) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  SCRATCH(RowRequest, foreign, count);
  SCRATCH(int, place, count);
  int foreigners = 0;
  size_t entries = 0;
  for (int i = 0; i < count; i++) {
    if (layout_owns(&A->rows, row[i]))
      entries += split_row_length(csr, (int)(row[i] - A->rows.first));
    else
      foreign[foreigners++] = (RowRequest){row[i], i};
  }
  SCOPED_BY(global_csr_destroy) GlobalCsr remote = {0};
  PetscCall(A->object.ranks > 1 ? fetch_remote(A, foreigners, foreign, place, &remote)
                                : global_csr_create(0, 0, &remote));
  PetscCall(global_csr_create(count, entries + remote.start[remote.rows], rows));
  for (int i = 0, at = 0; i < count; i++) {
    if (layout_owns(&A->rows, row[i])) {
      at += split_get_row(csr, A->columns.first, (int)(row[i] - A->rows.first), rows->column + at,
                          rows->value + at);
    } else {
      for (int k = remote.start[place[i]]; k < remote.start[place[i] + 1]; k++) {
        rows->column[at] = remote.column[k];
        rows->value[at++] = remote.value[k];
      }
    }
    rows->start[i + 1] = at;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode mat_fetch_run(Mat A, PetscInt first, int count, GlobalCsr *rows) {
  SCRATCH(PetscInt, row, count);
  for (int i = 0; i < count; i++)
    row[i] = first + i;
  return mat_fetch_rows(A, count, row, rows);
}

PetscErrorCode neighborhood_create(Mat A, int count, const PetscInt *row, Neighborhood *near) {
  GlobalCsr fetched;
  PetscCall(mat_fetch_rows(A, count, row, &fetched));
  PetscCall(split_from_global(&A->columns, &fetched, true, &near->fetched));
  near->diagonal[0] = A->csr.diagonal;
  near->diagonal[1] = near->fetched.diagonal;
  return split_share_ghosts(&A->csr, &near->fetched, near->off_diagonal, &near->ghost_column);
}

PetscErrorCode neighborhood_destroy(Neighborhood *near) {
  PetscCall(split_csr_destroy(&near->fetched));
  return PetscFree3(near->off_diagonal[0].column, near->off_diagonal[1].column, near->ghost_column);
}

static PetscErrorCode gather(Mat A, MPI_Comm comm, PetscInt first, int count, Mat *B) {
  GlobalCsr rows;
  PetscCall(mat_fetch_run(A, first, comm == MPI_COMM_NULL ? 0 : count, &rows));
  if (comm == MPI_COMM_NULL)
    return global_csr_destroy(&rows);
  /* A rank without rows need not know where the part begins. */
  SCOPED_BY(layout_destroy) Layout layout = {0};
  PetscCall(layout_create(comm, count, PETSC_DECIDE, 1, &layout));
  bool aligned = true;
  for (int rank = 0; rank <= layout.ranks; rank++)
    aligned &= layout.range[rank] % A->rows.block == 0;
  layout.block = aligned ? A->rows.block : 1;
  const PetscInt origin = first - layout.first;
  for (int i = 0, k = 0, kept = 0; i < count; i++) {
    for (; k < rows.start[i + 1]; k++) {
      const PetscInt column = rows.column[k] - origin;
      rows.column[kept] = column;
      rows.value[kept] = rows.value[k];
      kept += column >= 0 && column < layout.global;
    }
    rows.start[i + 1] = kept;
  }
  return mat_from_global(comm, &layout, &layout, A->place, &rows, B);
}

PetscErrorCode mat_gather(Mat A, MPI_Comm comm, PetscInt first, int count, Mat *B) {
  TEMPORARY(Mat, source);
  const int results = comm != MPI_COMM_NULL;
  const uint64_t selection = hash_with(hash_with(0, first), count);
  PetscCall(refill_begin(A, selection, results, B, &source));
  if (source) {
    PetscCall(gather(source, comm, first, count, B));
    PetscCall(refill_end(A, selection, results, B, source));
  }
  if (results)
    mat_inherit_symmetry(A, *B);
  return PETSC_SUCCESS;
}

void mat_inherit_symmetry(Mat A, Mat part) {
  part->symmetric = A->symmetric == PETSC_BOOL3_TRUE ? PETSC_BOOL3_TRUE : PETSC_BOOL3_UNKNOWN;
  part->spd = A->spd == PETSC_BOOL3_TRUE ? PETSC_BOOL3_TRUE : PETSC_BOOL3_UNKNOWN;
}

PetscErrorCode MatGetDiagonalBlock(Mat A, Mat *block) {
  CHECK_MAT(A);
  CHECK_POINTER(block);
  if (A->object.ranks == 1) {
    *block = A;
    return PETSC_SUCCESS;
  }
  if (!A->block || A->block_state != mat_state(A)) {
    if (A->kind->diagonal_block) {
      PetscCall(A->kind->diagonal_block(A, &A->block));
      A->block->object.state++;
    } else {
      const SplitCsr *csr;
      Csr copy;
      PetscCall(mat_get_csr(A, &csr));
      PetscCall(csr_copy(&csr->diagonal, &copy));
      PetscCall(mat_from_csr(&copy, A->rows.block, A->place, &A->block));
    }
    A->block_state = A->object.state;
    A->block->vec_place = A->vec_place;
    mat_inherit_symmetry(A, A->block);
  }
  *block = A->block;
  return PETSC_SUCCESS;
}
