/* The normal equations by Cholesky's method, scaled to a unit diagonal. A shift at the level of
   their rounding errors keeps them definite. */
#include "solver/least_squares.h"
#include "base/lapack.h"
#include <math.h>

bool solve_normal_equations(int n, const double *gram, int stride, bool regularize, double *w) {
  double scale[MOST_COLUMNS];
  double normal[MOST_COLUMNS * MOST_COLUMNS];
  for (int i = 0; i < n; i++) {
    const double square = gram[i * stride + i];
    scale[i] = square > 0 && isfinite(square) ? 1 / sqrt(square) : 0;
    w[i] *= scale[i];
    for (int j = 0; j < i; j++)
      normal[i * n + j] = scale[i] * gram[i * stride + j] * scale[j];
    normal[i * n + i] = regularize ? 1 + 1e-12 : 1;
  }
  int info = 0;
  if (n > 0)
    dposv_("U", &n, &(int){1}, normal, &n, w, &n, &info, 1);
  for (int i = 0; i < n; i++)
    w[i] = info == 0 ? w[i] * scale[i] : 0;
  return info == 0;
}
