/* The rows of any matrix: getting them, moving them between ranks, and making matrices of them. */
#include "mat/private.h"

PetscErrorCode entries_grow(MatEntries *list) {
  /* A short list is copied as it grows, and room that it never reaches costs nothing. */
  const size_t capacity = (list->capacity < 1 << 17 ? 8 : 2) * list->capacity + 32;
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
  const MatKind *kind = A->kind;
  return kind && (kind->view_csr || kind->export_csr) &&
         (!kind->has_entries || kind->has_entries(A));
}

PetscErrorCode mat_get_csr(Mat A, const SplitCsr **csr) {
  return mat_get_csr_rows(A, 0, A->rows.local, csr);
}

PetscErrorCode mat_get_csr_rows(Mat A, int first, int count, const SplitCsr **csr) {
  *csr = &A->exported;
  if (A->kind && A->kind->view_csr)
    return A->kind->view_csr(A, first, count, csr);
  PetscCheck(mat_has_entries(A), PETSC_COMM_SELF, PETSC_ERR_SUP,
             "This needs the entries of a matrix, and one of type %s has none: pass an assembled "
             "matrix, which MatComputeOperator can make",
             A->object.type);
  if (A->exported.diagonal.start && mat_has_stamp(A, A->exported_from)) {
    if (A->kind->refresh_export)
      A->kind->refresh_export(A, first, count, *csr);
    return PETSC_SUCCESS;
  }
  PetscCall(mat_release_csr(A));
  PetscCall(A->kind->export_csr(A, &A->exported));
  A->exported_from = mat_stamp(A);
  return PETSC_SUCCESS;
}

PetscErrorCode mat_get_global_rows(Mat A, Place on, Buffer *ghosts, GlobalRows *rows) {
  MatArrays arrays;
  int count;
  const PetscInt *column;
  PetscCall(mat_get_arrays(A, on, &arrays));
  PetscCall(mat_get_ghost_columns(A, &count, &column));
  buffer_borrow(ghosts, ON_HOST, count * sizeof *column, (void *)column);
  PetscCall(buffer_prepare(ghosts, on, true));
  *rows = (GlobalRows){.part = {arrays.part[0], arrays.part[1]},
                       .first_row = A->rows.first,
                       .first_column = A->columns.first,
                       .columns = A->columns.local,
                       .ghosts = count,
                       .ghost_column = buffer_read(ghosts, on)};
  return PETSC_SUCCESS;
}

PetscErrorCode mat_release_csr(Mat A) {
  A->exported_from = (MatStamp){0};
  return split_csr_destroy(&A->exported);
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
  if (A->family == MAT_DENSE) {
    PetscCall(A->kind->zero(A));
    PetscCall(mat_set_rows(A, 1, csr, false));
    PetscCall(split_csr_destroy(csr));
  } else {
    PetscCall(mat_irreversible(A, general_replace(A, csr)));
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

PetscErrorCode mat_copy_rows(Mat A, int count, const PetscInt *row, GlobalCsr *rows) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  size_t entries = 0;
  for (int i = 0; i < count; i++)
    entries += split_row_length(csr, row ? (int)(row[i] - A->rows.first) : i);
  PetscCall(global_csr_create(count, entries, rows));
  for (int i = 0, at = 0; i < count; i++) {
    at += split_get_row(csr, A->columns.first, row ? (int)(row[i] - A->rows.first) : i,
                        rows->column + at, rows->value + at);
    rows->start[i + 1] = at;
  }
  return PETSC_SUCCESS;
}

/* Makes parcels of rows into parcels of those rows' entries. */
static void count_in_entries(Parcels *parcels, const int *start) {
  for (int m = 0; m < parcels->count; m++)
    parcels->start[m + 1] = start[parcels->start[m + 1]];
}

/* Collective. The rows with these ascending global numbers, whoever owns them. */
static PetscErrorCode fetch_rows(Mat A, int count, const PetscInt *row, GlobalCsr *rows) {
  MPI_Comm comm = A->object.comm;
  if (A->object.ranks == 1)
    return mat_copy_rows(A, count, row, rows);
  SCOPED_BY(parcels_destroy) Parcels sent = {0};
  SCOPED_BY(parcels_destroy) Parcels asked = {0};
  SCOPED_BY(global_csr_destroy) GlobalCsr answer = {0};
  PetscCall(parcels_by_owner(comm, &A->rows, count, sizeof *row, row, &sent));
  PetscCall(comm_deliver(comm, sizeof *row, &sent, &asked));
  PetscCall(mat_copy_rows(A, (int)parcels_items(&asked), asked.items, &answer));

  SCRATCH(int, answer_length, answer.rows);
  SCRATCH(int, length, count);
  for (int k = 0; k < answer.rows; k++)
    answer_length[k] = answer.start[k + 1] - answer.start[k];
  PetscCall(comm_reply(comm, sizeof *length, &asked, answer_length, &sent, length));
  size_t entries = 0;
  for (int k = 0; k < count; k++)
    entries += length[k];
  PetscCall(global_csr_create(count, entries, rows));
  for (int k = 0; k < count; k++)
    rows->start[k + 1] = rows->start[k] + length[k];

  count_in_entries(&asked, answer.start);
  count_in_entries(&sent, rows->start);
  PetscCall(comm_reply(comm, sizeof(PetscInt), &asked, answer.column, &sent, rows->column));
  return comm_reply(comm, sizeof(double), &asked, answer.value, &sent, rows->value);
}

PetscErrorCode mat_fetch_run(Mat A, PetscInt first, int count, GlobalCsr *rows) {
  SCRATCH(PetscInt, row, count);
  for (int i = 0; i < count; i++)
    row[i] = first + i;
  return fetch_rows(A, count, row, rows);
}

PetscErrorCode neighborhood_create(Mat A, int count, const PetscInt *row, Neighborhood *near) {
  GlobalCsr fetched;
  PetscCall(fetch_rows(A, count, row, &fetched));
  PetscCall(split_from_global(&A->columns, &fetched, true, &near->fetched));
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  near->diagonal[0] = csr->diagonal;
  near->diagonal[1] = near->fetched.diagonal;
  return split_share_ghosts(csr, &near->fetched, near->off_diagonal, &near->ghost_column);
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
  const Selection selection = {2, (PetscInt[]){first, count}};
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

PetscErrorCode mat_block_from_csr(Mat A, Csr *csr, Mat *block) {
  SCOPED_BY(layout_destroy) Layout rows = {0};
  SCOPED_BY(layout_destroy) Layout columns = {0};
  PetscCall(layout_create(PETSC_COMM_SELF, csr->rows, csr->rows, A->rows.block, &rows));
  PetscCall(layout_create(PETSC_COMM_SELF, csr->columns, csr->columns, A->columns.block, &columns));
  SplitCsr taken = {.diagonal = *csr};
  *csr = (Csr){0};
  return mat_from_split(PETSC_COMM_SELF, &rows, &columns, A->place, &taken, block);
}
