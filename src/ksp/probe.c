/* What a few products tell about an operator, whatever its storage. */
#include "ksp/ksp.h"

PetscErrorCode mat_seems_symmetric(Mat A, Vec inverse_diagonal, bool *symmetric) {
  Vec x[2], product;
  double dots[2], size;
  PetscCall(MatCreateVecs(A, NULL, &product));
  for (int k = 0; k < 2; k++) {
    PetscCall(MatCreateVecs(A, &x[k], NULL));
    PetscCall(vec_fill_noise(x[k], k));
    if (!inverse_diagonal)
      continue;
    PetscCall(mat_multiply(A, false, x[k], product));
    PetscCall(VecPointwiseMult(product, product, inverse_diagonal));
    PetscCall(VecAXPY(x[k], -1, product));
  }
  for (int k = 0; k < 2; k++) {
    PetscCall(mat_multiply(A, false, x[k], product));
    PetscCall(VecDot(product, x[1 - k], &dots[k]));
  }
  PetscCall(VecPointwiseMult(product, product, x[0]));
  PetscCall(VecNorm(product, NORM_2, &size));
  *symmetric = !(fabs(dots[0] - dots[1]) > 1e-10 * size);
  PetscCall(VecDestroy(&x[0]));
  PetscCall(VecDestroy(&x[1]));
  return VecDestroy(&product);
}

PetscErrorCode mat_annuls_constants(Mat A, bool *annuls) {
  Vec x, product;
  double sizes[2];
  PetscCall(MatCreateVecs(A, &x, &product));
  for (int k = 0; k < 2; k++) {
    PetscCall(k == 0 ? VecSet(x, 1) : vec_fill_noise(x, 0));
    PetscCall(mat_multiply(A, false, x, product));
    PetscCall(VecNorm(product, NORM_INFINITY, &sizes[k]));
  }
  *annuls = sizes[0] < 1e-14 * sizes[1];
  PetscCall(VecDestroy(&x));
  return VecDestroy(&product);
}
