/* MatGetLocalSubMatrix: a view through which the code for one field, or one physics, sets entries
   of a coupled matrix by its own local indices. */
#include "mat/private.h"

typedef struct {
  Mat whole;
  IS set[2]; /* the whole's local index for each of the view's */
} LocalSubmatrix;

static PetscErrorCode destroy(Mat A) {
  LocalSubmatrix *view = A->data;
  PetscCall(DESTROY_ALL(&view->whole, &view->set[ROWS], &view->set[COLUMNS]));
  return PetscFree(A->data);
}

static PetscErrorCode multiply(UNUSED Mat A, UNUSED MatProductArgs *args) {
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP,
          "The matrix of MatGetLocalSubMatrix only takes values: use MatCreateSubMatrix");
}

static const MatKind local_submatrix_kind = {
    .name = MATLOCALREF,
    .multiply = multiply,
    .multiply_transpose = multiply,
    .is_composite = true,
    .destroy = destroy,
};

bool is_local_submatrix(Mat A) {
  return A->kind == &local_submatrix_kind;
}

static PetscErrorCode compose_map(Mat A, int side, ISLocalToGlobalMapping *composed) {
  const LocalSubmatrix *view = A->data;
  const int count = view->set[side]->layout.local;
  SCRATCH(PetscInt, index, count);
  for (int k = 0; k < count; k++)
    index[k] = is_at(view->set[side], k);
  PetscCall(mat_number(view->whole));
  PetscCall(ISLocalToGlobalMappingApply(view->whole->mapping[side], count, index, index));
  return ISLocalToGlobalMappingCreate(PETSC_COMM_SELF, 1, count, index, PETSC_COPY_VALUES,
                                      composed);
}

static PetscErrorCode number(Mat A) {
  TEMPORARY(ISLocalToGlobalMapping, rows);
  TEMPORARY(ISLocalToGlobalMapping, columns);
  PetscCall(compose_map(A, ROWS, &rows));
  PetscCall(compose_map(A, COLUMNS, &columns));
  return MatSetLocalToGlobalMapping(A, rows, columns);
}

/* Gives the whole's local index for each entry of some blocks. */
static PetscErrorCode translate(IS set, int block, PetscInt count, const PetscInt *index,
                                PetscInt *in_whole) {
  const int blocks = set->layout.local / block;
  for (PetscInt k = 0; k < count; k++) {
    PetscCheck(index[k] < blocks, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Local index %" PetscInt_FMT " is out of range: the submatrix has %d", index[k],
               blocks);
    for (int c = 0; c < block; c++)
      *in_whole++ = index[k] < 0 ? -1 : is_at(set, (int)index[k] * block + c);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode local_submatrix_set(Mat A, bool blocked, PetscInt m, const PetscInt *rows,
                                   PetscInt n, const PetscInt *columns, const double *values,
                                   InsertMode mode) {
  const LocalSubmatrix *view = A->data;
  if (m <= 0 || n <= 0 || !rows || !columns)
    return MatSetValuesLocal(view->whole, m, rows, n, columns, values, mode);
  const int height = blocked ? A->rows.block : 1;
  const int width = blocked ? A->columns.block : 1;
  PetscCall(GROW(A->scratch, (size_t)m * height + (size_t)n * width));
  PetscInt *whole_columns = A->scratch + m * height;
  PetscCall(translate(view->set[ROWS], height, m, rows, A->scratch));
  PetscCall(translate(view->set[COLUMNS], width, n, columns, whole_columns));
  return MatSetValuesLocal(view->whole, m * height, A->scratch, n * width, whole_columns, values,
                           mode);
}

static PetscErrorCode create_view(Mat A, IS rows, IS columns, Mat *sub) {
  static const MatHooks hooks = {.number = number};
  TEMPORARY(Mat, made);
  LocalSubmatrix *view;
  PetscCall(mat_number(A));
  PetscCall(mat_create_kind(PETSC_COMM_SELF, &local_submatrix_kind, NULL, NULL, &(Layout){0},
                            &(Layout){0}, &made));
  PetscCall(PetscNew(&view));
  made->data = view;
  made->hooks = &hooks;
  PetscCall(object_assign(&view->whole, A));
  for (int side = 0; side < 2; side++) {
    PetscCall(object_assign(&view->set[side], side == ROWS ? rows : columns));
    const Layout *own = &view->set[side]->layout;
    PetscCall(
        layout_create(PETSC_COMM_SELF, own->local, own->local, own->block, mat_layout(made, side)));
  }
  return object_assign(sub, made);
}

PetscErrorCode MatGetLocalSubMatrix(Mat A, IS rows, IS columns, Mat *sub) {
  CHECK_ANY_MAT(A);
  CHECK_IS(rows);
  CHECK_IS(columns);
  CHECK_POINTER(sub);
  *sub = NULL;
  if (A->kind && A->kind->find_local_block)
    return A->kind->find_local_block(A, rows, columns, sub);
  return create_view(A, rows, columns, sub);
}

PetscErrorCode MatRestoreLocalSubMatrix(Mat A, UNUSED IS rows, UNUSED IS columns, Mat *sub) {
  CHECK_ANY_MAT(A);
  return MatDestroy(sub);
}
