/* Small least-squares problems, from the inner products of long vectors. */
#pragma once

#include <stdbool.h>

enum { MOST_COLUMNS = 64 };

/* Finds the weights w that minimise |b - sum of w_i v_i|, for n <= MOST_COLUMNS vectors.
   gram[i * stride + j] is v_i . v_j for j <= i, and `w` holds the v_i . b on entry. With
   `regularize`, vectors that are dependent to within rounding share their weight. Returns false,
   with w = 0, if there is no answer. */
bool solve_normal_equations(int n, const double *gram, int stride, bool regularize, double *w);
