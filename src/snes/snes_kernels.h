#pragma once

#include <krillstep.h>

/* out = 0 where f presses x against a bound, and 1 elsewhere. */
typedef struct {
  double *out;
  const double *x;
  const double *f;
  const double *lower;
  const double *upper;
} FreeArgs;
extern const KrillKernel snes_find_free;

/* out = Phi of bounds.c, with c = gain / weight, and its derivatives. `weight` is NULL for c = 1,
   and `by_f` and `by_x` are if they are not wanted. */
typedef struct {
  const double *x;
  const double *f;
  const double *lower;
  const double *upper;
  const double *weight;
  double gain;
  double *out;
  double *by_f;
  double *by_x;
} SemismoothArgs;
extern const KrillKernel snes_semismooth;

/* out = x, plus a step in the entries of one colour. */
typedef struct {
  double *out;
  const double *x;
  const double *color;
  double which;
  KrillPointStep step;
} PerturbArgs;
extern const KrillKernel snes_perturb;

/* One secant step for each entry in which `moved` differs from x. */
typedef struct {
  double *x;
  const double *f;
  const double *moved;
  const double *moved_f;
} SecantArgs;
extern const KrillKernel snes_secant;

/* Given F at three evenly spaced points, flag = 0 in the rows where it is linear, else 1. */
typedef struct {
  double *flag;
  const double *before;
  const double *middle;
  const double *after;
} NonlinearRowsArgs;
extern const KrillKernel snes_flag_nonlinear_rows;
