/* Products with vectors. */
#include "mat/mat_kernels.h"
#include "mat/private.h"

typedef PetscErrorCode (*MultiplyFn)(Mat A, MatProductArgs *product);

/* y = b + alpha op(A) x through a function that gives only op(A) x. */
static PetscErrorCode complete_product(Mat A, MultiplyFn multiply, int side, MatProductArgs *args) {
  MatProductArgs plain = {.x = args->x, .alpha = 1, .y = args->y};
  if (args->b == args->y)
    PetscCall(mat_work_vector(A, side, &plain.y));
  PetscCall(multiply(A, &plain));
  if (!args->b)
    return VecScale(args->y, args->alpha);
  return args->b == args->y ? VecAXPY(args->y, args->alpha, plain.y)
                            : VecAYPX(args->y, args->alpha, args->b);
}

static PetscErrorCode apply(Mat A, bool transpose, MatProductArgs *args) {
  if (A->family != MAT_OTHER)
    PLACE_FOLLOWS(A, A->place, args->x, args->b, args->y);
  const MultiplyFn multiply = transpose ? A->kind->multiply_transpose : A->kind->multiply;
  if (!multiply) {
    if (!A->transposed || A->transposed_state != mat_state(A))
      PetscCall(
          MatTranspose(A, A->transposed ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &A->transposed));
    A->transposed_state = A->object.state;
    return apply(A->transposed, false, args);
  }
  if (A->kind->plain_products && (args->b || args->alpha != 1))
    return complete_product(A, multiply, transpose ? COLUMNS : ROWS, args);
  return multiply(A, args);
}

PetscErrorCode mat_multiply_add(Mat A, bool transpose, double alpha, Vec x, Vec b, Vec y) {
  MatProductArgs args = {.x = x, .b = b, .alpha = alpha, .y = y};
  static const char *const names[] = {"MatMult", "MatMultAdd", "MatMultTranspose", "MatMultTrAdd"};
  static PetscLogEvent ids[] = {-1, -1, -1, -1};
  const int which = 2 * transpose + (b && alpha != -1);
  __attribute__((cleanup(event_leave), unused)) const PetscLogEvent event =
      event_enter(&ids[which], names[which]);
  return apply(A, transpose, &args);
}

PetscErrorCode mat_multiply(Mat A, bool transpose, Vec x, Vec y) {
  return mat_multiply_add(A, transpose, 1, x, NULL, y);
}

PetscErrorCode mat_multiply_dot(Mat A, Vec x, Vec y, Place on, double *dot) {
  LOG_EVENT("MatMult");
  MatProductArgs args = {.x = x, .alpha = 1, .y = y, .dot = on == A->place ? dot : NULL};
  PetscCall(apply(A, false, &args));
  if (on == A->place && !args.dot)
    return PETSC_SUCCESS;
  const ProductDotArgs vectors = {vec_read(x, on), vec_read(y, on)};
  log_work(on, 2.0 * A->rows.local, 16.0 * A->rows.local);
  return launch_reduction_in_place(on, &product_dot, A->rows.local, &vectors, dot);
}

static PetscErrorCode checked_product(Mat A, bool transpose, double alpha, Vec x, Vec b, Vec y) {
  CHECK_MAT(A);
  CHECK_VEC(x);
  CHECK_VEC_WRITABLE(y);
  CHECK_DISTINCT(x, y);
  static const char *const what[] = {"the rows of the matrix", "the columns of the matrix"};
  const int out = transpose ? COLUMNS : ROWS;
  CHECK_VEC_FITS(x, A, mat_layout(A, !out), what[!out]);
  CHECK_VEC_FITS(y, A, mat_layout(A, out), what[out]);
  if (b)
    CHECK_VEC_FITS(b, A, mat_layout(A, out), what[out]);
  PetscCall(mat_multiply_add(A, transpose, alpha, x, b, y));
  vec_settle(y);
  return PETSC_SUCCESS;
}

PetscErrorCode MatMult(Mat A, Vec x, Vec y) {
  return checked_product(A, false, 1, x, NULL, y);
}

PetscErrorCode MatMultTranspose(Mat A, Vec x, Vec y) {
  return checked_product(A, true, 1, x, NULL, y);
}

PetscErrorCode MatMultAdd(Mat A, Vec x, Vec y, Vec z) {
  CHECK_VEC(y);
  return checked_product(A, false, 1, x, y, z);
}

PetscErrorCode MatMultTransposeAdd(Mat A, Vec x, Vec y, Vec z) {
  CHECK_VEC(y);
  return checked_product(A, true, 1, x, y, z);
}

PetscErrorCode MatResidual(Mat A, Vec b, Vec x, Vec r) {
  CHECK_VEC(b);
  return checked_product(A, false, -1, x, b, r);
}

PetscErrorCode MatInterpolate(Mat A, Vec x, Vec y) {
  CHECK_MAT(A);
  CHECK_VEC(y);
  const bool fits = y->layout.global == A->rows.global;
  return checked_product(A, !fits, 1, x, NULL, y);
}

PetscErrorCode MatRestrict(Mat A, Vec x, Vec y) {
  return MatInterpolate(A, x, y);
}
