/* The rows of any matrix: getting them, moving them between ranks, and making matrices of them. */
#include "mat/private.h"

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
  Parcels out;
  Parcels in;
  PetscCall(parcels_by_owner(comm, rows, list->count, sizeof(MatEntry), list->entry, &out));
  PetscCall(entries_destroy(list));
  PetscCall(comm_deliver(comm, sizeof(MatEntry), &out, &in));
  list->count = list->capacity = parcels_items(&in);
  list->entry = in.items;
  in.items = NULL;
  PetscCall(parcels_destroy(&out));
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
  if (!A->csr.off_diagonal.start)
    PetscCall(csr_create_empty(A->rows.local, 0, &A->csr.off_diagonal));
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
    if (!csr->off_diagonal.start)
      PetscCall(csr_create_empty(rows->local, 0, &csr->off_diagonal));
    PetscCall(A->kind->zero(A));
    PetscCall(mat_set_rows(A, 1, csr, NULL, false));
    PetscCall(split_csr_destroy(csr));
  } else if (A->kind == &general_kind) {
    PetscCall(general_replace(A, csr));
  } else {
    PetscCall(mat_drop_kind(A));
    A->family = A->family == MAT_OTHER ? MAT_AIJ : A->family;
    mat_name_type(A);
    PetscCall(general_create(A, csr));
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
  Layout rows = {0};
  Layout columns = {0};
  PetscCall(layout_create(PETSC_COMM_SELF, csr->rows, csr->rows, block, &rows));
  PetscCall(layout_create(PETSC_COMM_SELF, csr->columns, csr->columns,
                          csr->columns % block ? 1 : block, &columns));
  SplitCsr split = {.diagonal = *csr};
  *csr = (Csr){0};
  const PetscErrorCode status = mat_from_split(PETSC_COMM_SELF, &rows, &columns, place, &split, A);
  layout_destroy(&rows);
  layout_destroy(&columns);
  return status;
}

typedef struct {
  PetscInt row;
  int order; /* among the asker's requests */
} RowRequest;

/* Sends the asked rows back, as their columns and, in a second delivery, their values. */
static PetscErrorCode answer_rows(Mat A, const SplitCsr *csr, const Parcels *asked,
                                  const int *length, Parcels *columns, Parcels *values) {
  const RowRequest *request = asked->items;
  size_t entries = 0;
  for (size_t k = 0; k < parcels_items(asked); k++)
    entries += length[k];
  Parcels out = {.count = asked->count, .rank = asked->rank};
  PetscInt *column;
  double *value;
  PetscCall(PetscMalloc3(asked->count + 1, &out.start, entries, &column, entries, &value));
  size_t at = out.start[0] = 0;
  for (int m = 0; m < asked->count; m++) {
    for (size_t k = asked->start[m]; k < asked->start[m + 1]; k++)
      at += split_get_row(csr, A->columns.first, (int)(request[k].row - A->rows.first), column + at,
                          value + at);
    out.start[m + 1] = at;
  }
  out.items = column;
  PetscCall(comm_deliver(A->object.comm, sizeof *column, &out, columns));
  out.items = value;
  PetscCall(comm_deliver(A->object.comm, sizeof *value, &out, values));
  return PetscFree3(out.start, column, value);
}

/* Other ranks' rows, in the order of their owners. */
typedef struct {
  size_t *place; /* of each row in that order */
  size_t *start;
  Parcels columns;
  Parcels values;
} RemoteRows;

static PetscErrorCode fetch_remote(Mat A, const SplitCsr *csr, int count, const RowRequest *request,
                                   RemoteRows *remote) {
  Parcels sent;
  Parcels asked;
  int *length;
  int *answer;
  PetscCall(PetscMalloc3(count, &remote->place, count + 1, &remote->start, count, &length));
  PetscCall(parcels_by_owner(A->object.comm, &A->rows, count, sizeof *request, request, &sent));
  PetscCall(comm_deliver(A->object.comm, sizeof *request, &sent, &asked));
  PetscCall(PetscMalloc1(parcels_items(&asked), &answer));
  for (size_t k = 0; k < parcels_items(&asked); k++)
    answer[k] = split_row_length(csr, (int)(((RowRequest *)asked.items)[k].row - A->rows.first));
  PetscCall(comm_reply(A->object.comm, sizeof *answer, &asked, answer, &sent, length));
  PetscCall(answer_rows(A, csr, &asked, answer, &remote->columns, &remote->values));
  remote->start[0] = 0;
  for (int k = 0; k < count; k++) {
    remote->start[k + 1] = remote->start[k] + length[k];
    remote->place[((RowRequest *)sent.items)[k].order] = k;
  }
  PetscCall(parcels_destroy(&sent));
  PetscCall(parcels_destroy(&asked));
  return PetscFree2(length, answer);
}

PetscErrorCode mat_fetch_rows(Mat A, int count, const PetscInt *row, GlobalCsr *rows) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  RowRequest *foreign;
  PetscCall(PetscMalloc1(count, &foreign));
  int foreigners = 0;
  size_t entries = 0;
  for (int i = 0; i < count; i++) {
    if (layout_owns(&A->rows, row[i])) {
      entries += split_row_length(csr, (int)(row[i] - A->rows.first));
    } else {
      foreign[foreigners] = (RowRequest){row[i], foreigners};
      foreigners++;
    }
  }
  RemoteRows remote = {0};
  if (A->object.ranks > 1) {
    PetscCall(fetch_remote(A, csr, foreigners, foreign, &remote));
    entries += remote.start[foreigners];
  }
  PetscCall(global_csr_create(count, entries, rows));
  for (int i = 0, next = 0, at = 0; i < count; i++) {
    if (layout_owns(&A->rows, row[i])) {
      at += split_get_row(csr, A->columns.first, (int)(row[i] - A->rows.first), rows->column + at,
                          rows->value + at);
    } else {
      const size_t place = remote.place[next++];
      for (size_t k = remote.start[place]; k < remote.start[place + 1]; k++) {
        rows->column[at] = ((PetscInt *)remote.columns.items)[k];
        rows->value[at++] = ((double *)remote.values.items)[k];
      }
    }
    rows->start[i + 1] = at;
  }
  PetscCall(parcels_destroy(&remote.columns));
  PetscCall(parcels_destroy(&remote.values));
  return PetscFree3(foreign, remote.place, remote.start);
}

PetscErrorCode mat_fetch_run(Mat A, PetscInt first, int count, GlobalCsr *rows) {
  PetscInt *row;
  PetscCall(PetscMalloc1(count, &row));
  for (int i = 0; i < count; i++)
    row[i] = first + i;
  const PetscErrorCode status = mat_fetch_rows(A, count, row, rows);
  PetscCall(PetscFree(row));
  return status;
}

PetscErrorCode mat_gather(Mat A, MPI_Comm comm, PetscInt first, int count, Mat *B) {
  GlobalCsr rows;
  PetscCall(mat_fetch_run(A, first, comm == MPI_COMM_NULL ? 0 : count, &rows));
  if (comm == MPI_COMM_NULL)
    return global_csr_destroy(&rows);
  /* A rank without rows need not know where the part begins. */
  Layout layout = {0};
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
  PetscCall(mat_from_global(comm, &layout, &layout, A->place, &rows, B));
  layout_destroy(&layout);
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
