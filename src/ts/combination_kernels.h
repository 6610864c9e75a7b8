/* The pass that completes a step and measures its error. */
#pragma once

#include <krillkernel.h>

enum { MAX_TERMS = 40, UNROLLED_TERMS = 9 };

/* The solution is y = sum of b[k] x[k], and its error estimate e = sum of d[k] x[k]. */
typedef struct {
  double *y; /* NULL: the solution is x[0], and nothing is written */
  const double *x[MAX_TERMS];
  double b[MAX_TERMS];
  double d[MAX_TERMS];
  int count;
  double atol, rtol;
  const double *atols, *rtols; /* if not NULL, they replace the scalars */
  double ignored_size;
} CompletionArgs;

/* With r = e / (atol + rtol max(|y|, |y + e|)), these give the sum of r^2 and the number of entries
   that count, or the largest |r|. The first result is NaN if y or e is not finite. */
extern const KrillKernel error_squares, error_largest;

/* The sum of r^2 alone, for n terms and scalar tolerances with which all entries count. These
   vectorise. complete_n writes y, and estimate_n does not. */
extern const KrillKernel complete_2, complete_3, complete_4, complete_5, complete_6, complete_7,
    complete_8, complete_9;
extern const KrillKernel estimate_2, estimate_3, estimate_4, estimate_5, estimate_6, estimate_7,
    estimate_8, estimate_9;
