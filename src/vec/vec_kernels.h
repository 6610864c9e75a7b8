#pragma once

#include "comm/transfer_kernels.h"

/* w is written; a kernel that updates in place reads w too. */
typedef struct {
  double *w;
  const double *x;
  const double *y;
  double a;
  double b;
  double c;
} VecArgs;

extern const KrillKernel vec_set;            /* w = a */
extern const KrillKernel vec_scale;          /* w = a x */
extern const KrillKernel vec_shift;          /* w = x + a */
extern const KrillKernel vec_axpby;          /* w = a x + b y */
extern const KrillKernel vec_axpbypcz;       /* w = a x + b y + c w */
extern const KrillKernel vec_swap;           /* w <-> x */
extern const KrillKernel vec_multiply;       /* w = x y */
extern const KrillKernel vec_divide;         /* w = x / y */
extern const KrillKernel vec_larger;         /* w = a max(a x, a y), for a = 1 or -1 */
extern const KrillKernel vec_larger_size;    /* w = max(|x|, |y|) */
extern const KrillKernel vec_root;           /* w = sqrt |x| */
extern const KrillKernel vec_reciprocal;     /* w = 1 / x, or 0 */
extern const KrillKernel vec_exp;            /* w = exp x */
extern const KrillKernel vec_log;            /* w = log x */
extern const KrillKernel vec_power;          /* w = x to the a */
extern const KrillKernel vec_filter;         /* w = x, or 0 if |x| < a */
extern const KrillKernel vec_sum;            /* sum of x */
extern const KrillKernel vec_sum_sizes;      /* sum of |x| */
extern const KrillKernel vec_sum_squares;    /* sum of (a x)^2 */
extern const KrillKernel vec_dot;            /* sum of x y */
extern const KrillKernel vec_dot_and_square; /* sums of x y and of y^2 */
extern const KrillKernel vec_count_unequal;  /* how often x != y */
extern const KrillKernel vec_largest;        /* largest a x */
extern const KrillKernel vec_largest_size;   /* largest |x| */
extern const KrillKernel vec_first_match;    /* minus the first index where x is a, or NaN */

/* For entries w[i * w_stride] and x[i * x_stride]. */
typedef struct {
  double *w;
  const double *x;
  int w_stride;
  int x_stride;
  Meeting meeting;
  double a;
} StrideArgs;

extern const KrillKernel vec_stride_move;  /* x meets w */
extern const KrillKernel vec_stride_scale; /* w = a w */
extern const KrillKernel vec_stride_set;   /* w = a */

/* The kernels below take up to this many vectors in one pass. */
enum { VEC_GROUP = 8 };

typedef struct {
  double *w;
  const double *y;
  const double *x[VEC_GROUP];
  double a[VEC_GROUP];
  double b;
} GroupArgs;

/* dots_n gives y . x[k] for k < n. */
extern const KrillKernel vec_dots_1, vec_dots_2, vec_dots_3, vec_dots_4, vec_dots_5, vec_dots_6,
    vec_dots_7, vec_dots_8;
/* combine_n makes w = b y + the sum of a[k] x[k] for k < n, and gives w . w. */
extern const KrillKernel vec_combine_1, vec_combine_2, vec_combine_3, vec_combine_4, vec_combine_5,
    vec_combine_6, vec_combine_7, vec_combine_8;
