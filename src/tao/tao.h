/* The inside of a minimiser and of its line search. */
#pragma once

#include "snes/snes.h"
#include "solver/quasi_newton.h"
#include <petsctao.h>

typedef PetscErrorCode TaoObjectiveFn(Tao, Vec, PetscReal *, void *);
typedef PetscErrorCode TaoGradientFn(Tao, Vec, Vec, void *);
typedef PetscErrorCode TaoBothFn(Tao, Vec, PetscReal *, Vec, void *);
typedef PetscErrorCode TaoWatchFn(Tao, void *);

/* What the program and the options ask for. */
typedef struct {
  double gatol, grtol, gttol;
  double fmin;
  PetscInt max_it, max_funcs;
  double difference_step; /* 0 for one that follows each unknown */
  bool uses_differences;
  bool gatol_given, grtol_given, max_it_given, max_funcs_given;
} TaoSettings;

/* What is built for a problem of one size. */
typedef struct {
  Vec last_x, last_g;
  Vec direction; /* a step is along -direction */
  Vec free_g;    /* with bounds: g, but 0 where it presses x against one */
  Vec lower;     /* NULL without bounds; infinite where the program gave none */
  Vec upper;
  Vec usual_x; /* for differences: the first x of a solve */
} TaoSetup;

/* The solve in progress, or the last one. */
typedef struct {
  TaoConvergedReason reason;
  TaoConvergedReason withheld; /* by a default tolerance that the gradient met without falling */
  PetscInt iteration;
  PetscInt evaluations;
  double f;
  double gnorm;
  double first_gnorm;
  double first_f;
  double first_sensitivity;
  double rescaled_f; /* when H was last scaled to the unknowns' own sizes */
  bool rescale_is_due;
  double step;
  bool has_fallen;   /* at the end: the gradient is small beside that of the guess */
  bool is_unbounded; /* f still fell steeply at the longest step */
  /* Against iterating on rounding errors. */
  double least_gnorm;
  int idle_steps;
} TaoRun;

struct _p_Tao {
  struct _p_PetscObject object;
  TaoLineSearch search;
  QuasiNewton H;
  Vec x, g;
  Vec lower, upper; /* the program's */
  CALLBACK_OF(TaoObjectiveFn) objective;
  CALLBACK_OF(TaoGradientFn) gradient, bounds;
  CALLBACK_OF(TaoBothFn) both;
  CALLBACK_OF(TaoWatchFn) test;
  Callback *monitors;
  void *user_context;

  TaoSettings settings;
  TaoSetup setup;
  TaoRun run;
};

typedef enum { SEARCH_MORE_THUENTE, SEARCH_ARMIJO, SEARCH_UNIT } TaoSearchMethod;

struct _p_TaoLineSearch {
  struct _p_PetscObject object;
  TaoSearchMethod method;
  double ftol, gtol, rtol;
  double first_step, min_step, max_step;
  PetscInt max_funcs;
  PetscViewer monitor;
};

extern const ObjectClass tao_class;
extern const char *const tao_scalings[]; /* the names of SecantScaling */

#define USUAL_TOLERANCE 1e-8

#define CHECK_TAO(tao) CHECK_OBJECT(tao, tao_class)
#define TAO_GETTER(name, Type, field) GETTER(name, Tao, tao_class, Type, field)

/* Changes of f below this share of it may be rounding errors. It allows for a sum of many terms. */
static const double objective_noise = 1e-12;

/* solve.c */
PetscErrorCode tao_release_setup(Tao tao);

/* lmvm.c */
/* Moves x inside the bounds, and brings f and g up to date. */
PetscErrorCode tao_evaluate(Tao tao);
/* Runs one of tao_kernels.h. `out` and `sums` are NULL if it has none. */
PetscErrorCode tao_run_kernel(Tao tao, const KrillKernel *kernel, Vec out, double *sums);
/* Finds the norm of the gradient. */
PetscErrorCode tao_measure(Tao tao);
/* The norm of the products x_i g_i, which does not depend on the units of the unknowns. */
PetscErrorCode tao_sensitivity(Tao tao, double *norm);
/* Improves x, or leaves it and sets a reason for failure. */
PetscErrorCode tao_step(Tao tao);

/* line_search.c */
PetscErrorCode tao_search_create(Tao tao, TaoLineSearch *search);
/* Moves x from last_x along -direction, on which f starts to fall with this slope. If no step is
 *found, x, f and g are as they were. */
PetscErrorCode tao_search(Tao tao, double slope, bool *found);

/* view.c */
PetscErrorCode tao_monitor_options(Tao tao);
/* Prints what the options ask for after a solve, and records a failure. */
PetscErrorCode tao_report(Tao tao);
