/* What a few products tell about an operator, whatever its storage. */
#include "ksp/ksp.h"

enum { X, Y, AX, AY, VECTORS };

static PetscErrorCode multiply_two(Mat A, bool constant, Vec v[VECTORS]) {
  for (int k = 0; k < VECTORS; k++)
    PetscCall(MatCreateVecs(A, &v[k], NULL));
  PetscCall(vec_fill_noise(v[X], 0));
  PetscCall(constant ? VecSet(v[Y], 1) : vec_fill_noise(v[Y], 1));
  PetscCall(mat_multiply(A, false, v[X], v[AX]));
  return mat_multiply(A, false, v[Y], v[AY]);
}

static PetscErrorCode destroy_all(Vec v[VECTORS]) {
  for (int k = 0; k < VECTORS; k++)
    PetscCall(VecDestroy(&v[k]));
  return PETSC_SUCCESS;
}

PetscErrorCode mat_seems_symmetric(Mat A, bool *symmetric) {
  Vec v[VECTORS];
  double dots[2], size;
  PetscCall(multiply_two(A, false, v));
  PetscCall(vec_dots(2, (Vec[]){v[X], v[Y]}, (Vec[]){v[AY], v[AX]}, dots));
  PetscCall(VecNorm(v[AX], NORM_2, &size));
  *symmetric = !(fabs(dots[0] - dots[1]) > 1e-11 * size);
  return destroy_all(v);
}

PetscErrorCode mat_annuls_constants(Mat A, bool *annuls) {
  Vec v[VECTORS];
  double typical, constant;
  PetscCall(multiply_two(A, true, v));
  PetscCall(VecNorm(v[AX], NORM_INFINITY, &typical));
  PetscCall(VecNorm(v[AY], NORM_INFINITY, &constant));
  *annuls = constant < 1e-14 * typical;
  return destroy_all(v);
}
