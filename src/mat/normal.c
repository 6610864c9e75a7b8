/* The normal matrix A' A, which is not formed and follows A. After scalings and shifts it is

     N = factor diag(left) A' A diag(right) + diag(added). */
#include "mat/private.h"

typedef struct {
  Mat source;
  double factor;
  Vec side[2]; /* left and right; NULL stands for ones */
  Vec added;   /* NULL stands for zeros */
  Vec image;   /* A x */
  Vec work;
} Normal;

static const MatKind normal_kind;

static PetscErrorCode destroy(Mat N) {
  Normal *normal = N->data;
  PetscCall(DESTROY_ALL(&normal->source, &normal->side[ROWS], &normal->side[COLUMNS],
                        &normal->added, &normal->image, &normal->work));
  return PetscFree(N->data);
}

static uint64_t sum_over_inner(Mat N, uint64_t (*term)(Mat)) {
  return term(((Normal *)N->data)->source);
}

/* Makes a vector with this value everywhere, unless it exists. */
static PetscErrorCode provide(Mat N, double value, Vec *v) {
  if (*v)
    return PETSC_SUCCESS;
  PetscCall(MatCreateVecs(N, v, NULL));
  return VecSet(*v, value);
}

static PetscErrorCode multiply(Mat N, MatProductArgs *args) {
  Normal *normal = N->data;
  Vec before = normal->side[args->transpose ? ROWS : COLUMNS];
  Vec after = normal->side[args->transpose ? COLUMNS : ROWS];
  CHECK_MAT(normal->source);
  if (!normal->image)
    PetscCall(MatCreateVecs(normal->source, NULL, &normal->image));
  if (before || normal->added)
    PetscCall(provide(N, 0, &normal->work));
  if (before)
    PetscCall(VecPointwiseMult(normal->work, before, args->x));
  PetscCall(mat_multiply(normal->source, false, before ? normal->work : args->x, normal->image));
  PetscCall(mat_multiply_add(normal->source, true, normal->factor, normal->image, NULL, args->y));
  if (after)
    PetscCall(VecPointwiseMult(args->y, after, args->y));
  if (!normal->added)
    return PETSC_SUCCESS;
  PetscCall(VecPointwiseMult(normal->work, normal->added, args->x));
  return VecAXPY(args->y, 1, normal->work);
}

static PetscErrorCode get_diagonal(Mat N, Vec diagonal) {
  const Normal *normal = N->data;
  CHECK_MAT(normal->source);
  PetscCall(mat_square_columns(normal->source, diagonal));
  PetscCall(VecScale(diagonal, normal->factor));
  for (int side = 0; side < 2; side++) {
    if (normal->side[side])
      PetscCall(VecPointwiseMult(diagonal, normal->side[side], diagonal));
  }
  return normal->added ? VecAXPY(diagonal, 1, normal->added) : PETSC_SUCCESS;
}

static PetscErrorCode form(Mat N, Mat *formed) {
  const Normal *normal = N->data;
  if (!mat_has_entries(normal->source))
    return PETSC_SUCCESS;
  PetscCall(MatTransposeMatMult(normal->source, normal->source, MAT_INITIAL_MATRIX, PETSC_DETERMINE,
                                formed));
  PetscCall(MatScale(*formed, normal->factor));
  PetscCall(MatDiagonalScale(*formed, normal->side[ROWS], normal->side[COLUMNS]));
  return normal->added ? MatDiagonalSet(*formed, normal->added, ADD_VALUES) : PETSC_SUCCESS;
}

static PetscErrorCode scale(Mat N, double factor) {
  Normal *normal = N->data;
  normal->factor *= factor;
  return normal->added ? VecScale(normal->added, factor) : PETSC_SUCCESS;
}

static PetscErrorCode shift(Mat N, double amount) {
  Normal *normal = N->data;
  PetscCall(provide(N, 0, &normal->added));
  return VecShift(normal->added, amount);
}

static PetscErrorCode set_diagonal(Mat N, Vec diagonal, bool add, bool *done) {
  Normal *normal = N->data;
  *done = true;
  PetscCall(provide(N, 0, &normal->added));
  if (!add) {
    PetscCall(provide(N, 0, &normal->work));
    PetscCall(get_diagonal(N, normal->work));
    PetscCall(VecAXPY(normal->added, -1, normal->work));
  }
  return VecAXPY(normal->added, 1, diagonal);
}

static PetscErrorCode diagonal_scale(Mat N, Vec left, Vec right) {
  Normal *normal = N->data;
  for (int side = 0; side < 2; side++) {
    Vec by = side == ROWS ? left : right;
    if (!by)
      continue;
    PetscCall(provide(N, 1, &normal->side[side]));
    PetscCall(VecPointwiseMult(normal->side[side], by, normal->side[side]));
    if (normal->added)
      PetscCall(VecPointwiseMult(normal->added, by, normal->added));
  }
  return PETSC_SUCCESS;
}

/* A duplicate follows the same A. */
static PetscErrorCode create_duplicate(Mat N, MatDuplicateOption option, Mat *B) {
  const Normal *normal = N->data;
  PetscCall(MatCreateNormal(normal->source, B));
  if (option != MAT_COPY_VALUES)
    return MatScale(*B, 0);
  PetscCall(scale(*B, normal->factor));
  PetscCall(diagonal_scale(*B, normal->side[ROWS], normal->side[COLUMNS]));
  (*B)->symmetric = N->symmetric;
  return normal->added ? set_diagonal(*B, normal->added, true, &(bool){false}) : PETSC_SUCCESS;
}

static const MatKind normal_kind = {
    .name = MATNORMAL,
    .plain_products = true,
    .multiply = multiply,
    .multiply_transpose = multiply,
    .get_diagonal = get_diagonal,
    .form = form,
    .scale = scale,
    .shift = shift,
    .set_diagonal = set_diagonal,
    .diagonal_scale = diagonal_scale,
    .is_composite = true,
    .sum_over_inner = sum_over_inner,
    .create_duplicate = create_duplicate,
    .destroy = destroy,
};

PetscErrorCode MatCreateNormal(Mat A, Mat *N) {
  CHECK_MAT_SET_UP(A);
  CHECK_POINTER(N);
  Normal *normal;
  PetscCall(PetscNew(&normal));
  normal->factor = 1;
  PetscCall(object_assign(&normal->source, A));
  PetscCall(
      mat_create_kind(A->object.comm, &normal_kind, normal, NULL, &A->columns, &A->columns, N));
  (*N)->place = A->place;
  (*N)->vec_place = A->vec_place;
  (*N)->symmetric = PETSC_BOOL3_TRUE;
  return PETSC_SUCCESS;
}

PetscErrorCode MatNormalGetMat(Mat N, Mat *A) {
  CHECK_ANY_MAT(N);
  CHECK_POINTER(A);
  PetscCheck(N->kind == &normal_kind, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Argument N must come from MatCreateNormal");
  *A = ((Normal *)N->data)->source;
  return PETSC_SUCCESS;
}
