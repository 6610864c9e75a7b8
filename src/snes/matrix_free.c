/* Matrix-free products with a Jacobian, by a finite difference: J(u) v = (F(u + h v) - F(u)) / h.

   With e for the relative step, the two formulas for h are those of PETSc's manual pages for
   MATMFFD_WP and MATMFFD_DS, which cite:

     wp (Pernice and Walker, 1998): h = e sqrt(1 + |u|_2) / |v|_2
     ds (Dennis and Schnabel):      h = e sign(u.v) max(|u.v|, umin |v|_1) / |v|_2^2 */
#include "snes/snes.h"

typedef struct {
  MatMFFDFn *function;
  void *context;
  SNES snes; /* whose residual F is, or NULL; not held */
  Differencing differencing;
  Vec u;
  Vec f;
  Vec moved;
  bool f_is_due;
  double u_norm; /* negative until the first product, since setting the base is not collective */
  double h;
} MatrixFree;

/* A zero direction gives h = 0. */
static PetscErrorCode choose_step(MatrixFree *mf, Vec v) {
  const Differencing *how = &mf->differencing;
  double norm;
  PetscCall(VecNorm(v, NORM_2, &norm));
  if (mf->u_norm < 0)
    PetscCall(VecNorm(mf->u, NORM_2, &mf->u_norm));
  double scale = sqrt(1 + mf->u_norm);
  if (how->by_entry && norm > 0) {
    double dot;
    double sum;
    PetscCall(VecDot(mf->u, v, &dot));
    PetscCall(VecNorm(v, NORM_1, &sum));
    scale = copysign(fmax(fabs(dot), how->least * sum), dot) / norm;
  }
  mf->h = norm == 0 ? 0 : how->error * scale / norm;
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply(Mat J, MatProductArgs *product) {
  MatrixFree *mf = J->data;
  if (!mf->u && mf->snes && mf->snes->x)
    PetscCall(matrix_free_follow(J, mf->snes->x));
  PetscCheck(mf->u && mf->function, J->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "A matrix-free Jacobian needs MatMFFDSetFunction() and MatMFFDSetBase() before use");
  if (mf->f_is_due)
    PetscCall(mf->function(mf->context, mf->u, mf->f));
  mf->f_is_due = false;
  PetscCall(choose_step(mf, product->x));
  if (mf->h == 0)
    return VecSet(product->y, 0);
  PetscCall(VecWAXPY(mf->moved, mf->h, product->x, mf->u));
  PetscCall(mf->function(mf->context, mf->moved, product->y));
  return VecAXPBY(product->y, -1 / mf->h, 1 / mf->h, mf->f);
}

static PetscErrorCode destroy(Mat J) {
  MatrixFree *mf = J->data;
  PetscCall(DESTROY_ALL(&mf->u, &mf->f, &mf->moved));
  return PetscFree(J->data);
}

static const MatKind matrix_free = {
    .name = MATMFFD, .plain_products = true, .multiply = multiply, .destroy = destroy};

bool mat_is_matrix_free(Mat A) {
  return A->kind == &matrix_free;
}

#define CHECK_MATRIX_FREE(J) PetscCall(check_matrix_free(J))
static PetscErrorCode check_matrix_free(Mat J) {
  CHECK_OBJECT(J, mat_class);
  PetscCheck(mat_is_matrix_free(J), J->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument J must come from MatCreateMFFD() or MatCreateSNESMF()");
  return PETSC_SUCCESS;
}

static PetscErrorCode create(MPI_Comm comm, const Layout *rows, const Layout *columns, Mat *J) {
  MatrixFree *mf;
  PetscCall(PetscNew(&mf));
  mf->differencing = (Differencing){.error = PETSC_SQRT_MACHINE_EPSILON, .least = 1e-6};
  return mat_create_kind(comm, &matrix_free, mf, NULL, rows, columns, J);
}

PetscErrorCode MatCreateMFFD(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                             Mat *J) {
  CHECK_POINTER(J);
  SCOPED_BY(layout_destroy) Layout rows = {0};
  SCOPED_BY(layout_destroy) Layout columns = {0};
  PetscCall(layout_create(comm, m, M, 1, &rows));
  PetscCall(layout_create(comm, n, N, 1, &columns));
  return create(comm, &rows, &columns, J);
}

/* Products do not count against -snes_max_funcs, as the KSP has a limit of its own. */
static PetscErrorCode residual(void *context, Vec x, Vec f) {
  SNES snes = context;
  const PetscInt evaluations = snes->run.evaluations;
  PetscCall(snes_residual(snes, x, f));
  snes->run.evaluations = evaluations;
  return PETSC_SUCCESS;
}

PetscErrorCode MatCreateSNESMF(SNES snes, Mat *J) {
  Vec f;
  PetscCall(SNESGetFunction(snes, &f, NULL, NULL));
  CHECK_POINTER(J);
  PetscCheck(f, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Call SNESSetFunction() or SNESSetDM() before MatCreateSNESMF()");
  PetscCall(create(snes->object.comm, &f->layout, &f->layout, J));
  (*J)->place = (*J)->vec_place = f->place;
  ((MatrixFree *)(*J)->data)->snes = snes;
  return MatMFFDSetFunction(*J, residual, snes);
}

PetscErrorCode MatMFFDSetBase(Mat J, Vec u, Vec f) {
  CHECK_MATRIX_FREE(J);
  MatrixFree *mf = J->data;
  CHECK_VEC(u);
  CHECK_VEC_FITS(u, J, &J->columns, "the columns of J");
  if (!mf->u) {
    J->place = J->vec_place = u->place;
    PetscCall(PROVIDE_ALL(u, &mf->u, &mf->moved));
    PetscCall(layout_equal(&J->rows, &u->layout) ? VecDuplicate(u, &mf->f)
                                                 : MatCreateVecs(J, NULL, &mf->f));
  }
  PetscCall(VecCopy(u, mf->u));
  mf->u_norm = -1;
  mf->f_is_due = !f;
  if (f)
    PetscCall(VecCopy(f, mf->f));
  return mat_changed(J);
}

PetscErrorCode matrix_free_follow(Mat A, Vec x) {
  const bool follows = mat_is_matrix_free(A) && ((MatrixFree *)A->data)->snes;
  return follows ? MatMFFDSetBase(A, x, NULL) : PETSC_SUCCESS;
}

PetscErrorCode MatMFFDSetFunction(Mat J, MatMFFDFn *function, void *ctx) {
  CHECK_MATRIX_FREE(J);
  MatrixFree *mf = J->data;
  mf->function = function;
  mf->context = ctx;
  return PETSC_SUCCESS;
}

PetscErrorCode MatMFFDSetType(Mat J, MatMFFDType type) {
  CHECK_MATRIX_FREE(J);
  MatrixFree *mf = J->data;
  return differencing_set_type(J->object.comm, type, &mf->differencing);
}

PetscErrorCode MatMFFDSetFunctionError(Mat J, PetscReal error) {
  CHECK_MATRIX_FREE(J);
  MatrixFree *mf = J->data;
  mf->differencing.error = error > 0 ? error : mf->differencing.error;
  return PETSC_SUCCESS;
}

PetscErrorCode MatMFFDDSSetUmin(Mat J, PetscReal umin) {
  CHECK_MATRIX_FREE(J);
  MatrixFree *mf = J->data;
  mf->differencing.least = umin;
  return PETSC_SUCCESS;
}

CHECKED_GETTER(MatMFFDGetH, Mat, J, CHECK_MATRIX_FREE(J), PetscScalar, ((MatrixFree *)J->data)->h)

PetscErrorCode matrix_free_options(Mat A, const void *object) {
  Differencing *how = &((MatrixFree *)A->data)->differencing;
  const char *type = how->by_entry ? MATMFFD_DS : MATMFFD_WP;
  PetscCall(option_string(object, "-mat_mffd_type", "Step of matrix-free products: wp or ds", &type,
                          NULL));
  PetscCall(MatMFFDSetType(A, type));
  PetscCall(option_real(object, "-mat_mffd_err",
                        "Relative size of the step of matrix-free products", &how->error, NULL));
  return option_real(object, "-mat_mffd_umin", "ds: least size that an entry counts as",
                     &how->least, NULL);
}
