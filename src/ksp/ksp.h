/* What a Krylov method is made of. A type is one file with one KSPMethod, and one line in the list
   KSP_METHODS below. */
#pragma once

#include "ksp/pc/pc.h"
#include "solver/criterion.h"

/* Sets of norm types. Every method can also run without a norm. */
enum {
  PRECONDITIONED = 1 << KSP_NORM_PRECONDITIONED,
  UNPRECONDITIONED = 1 << KSP_NORM_UNPRECONDITIONED,
  NATURAL = 1 << KSP_NORM_NATURAL,
  ANY_NORM = PRECONDITIONED | UNPRECONDITIONED | NATURAL
};

#define DEFAULT_RTOL 1e-5
enum { DEFAULT_MAX_IT = 10000 };

/* Any function but `solve` may be NULL. */
typedef struct {
  const char *name;
  size_t data_bytes;       /* of ksp->data */
  const void *defaults;    /* its first contents; NULL for zeros */
  unsigned norms[2];       /* that it can test on each side; the first of a set is the default */
  PCSide side;             /* the default */
  bool tests_natural_norm; /* whatever the norm is called */
  bool symmetric;          /* it needs symmetric operators */
  bool least_squares;      /* it takes rectangular and inconsistent systems */
  bool overwrites;         /* with a zero guess, x need not be cleared for it */
  bool keeps_basis;        /* so each iteration applies B to other vectors */
  /* Reads the type's options. */
  PetscErrorCode (*options)(KSP ksp);
  /* Runs before a solve if the operators or the preconditioner have changed. */
  PetscErrorCode (*setup)(KSP ksp);
  /* Improves ksp->run.x: ksp_begin, then ksp_step for each iteration, until ksp->run.reason is set.
   */
  PetscErrorCode (*solve)(KSP ksp);
  /* `solve` in pieces, so that several solves can share their products with A (mat_solve.c). Each
     call runs until the pass ends or needs the product in ksp->run.wanted, which the caller forms.
   */
  PetscErrorCode (*resume)(KSP ksp);
  /* During a solve, adds to x the part of the iterate that is not yet in ksp->run.x. */
  PetscErrorCode (*add_pending)(KSP ksp, Vec x);
  /* Eigenvalues or singular values of the projected operator, at most one an iteration. */
  PetscErrorCode (*spectrum)(KSP ksp, bool singular, int *count, double *real, double *imaginary);
  PetscErrorCode (*view)(KSP ksp, PetscViewer viewer);
  /* Frees work space and keeps the settings. */
  PetscErrorCode (*reset)(KSP ksp);
} KSPMethod;

/* What the caller of a solve wants beyond the settings. A program's KSPSolve wants none of it. */
typedef struct {
  bool owner_reports;  /* a nonlinear solver answers for a failure */
  bool owner_judges;   /* it also tests the outcome itself, so an inexact x will do */
  bool equilibrated;   /* its own norm is the row-equilibrated one */
  PetscInt head_start; /* iterations that x has had, in KSPMatSolve, from the true guess */
} KSPRequest;

/* Is called after each iteration, and may end the pass by setting a reason for failure. */
typedef PetscErrorCode KSPWatchFn(KSP ksp, void *context);

/* One pass of the method, from the present x until it stops. A zeroed one is PETSc's whole solve;
   a driver (src/auto) may ask for more. */
typedef struct {
  /* If not 0, the pass ends when its first norm has fallen to this share, whatever the tolerances.
   */
  double reduction;
  /* If not NULL, gain |W r| with these weights W stands in for the unpreconditioned norm |r|. */
  Vec weights;
  double gain;
  KSPWatchFn *watch; /* may be NULL */
  void *watch_context;
  bool ignores_dtol;
} KSPPass;

/* What a driver has found out about x, for reports. */
typedef struct {
  double of_guess; /* |W r| of the guess, if the tolerance is relative to that; else 0 */
  bool is_known;   /* the verdict is on the present x */
  Verdict verdict;
  bool refutes_method; /* the solve failed although the method saw convergence */
} TrueResidual;

/* What the program and the options ask for. */
typedef struct {
  double rtol;
  double atol;
  double dtol;
  PetscInt max_it;
  bool type_given;
  bool rtol_given;
  bool atol_given;
  bool max_it_given;
  bool relative_to_first; /* residual, not to b */
  KSPNormType asked_norm;
  PCSide asked_side;
  PetscBool strict; /* the true residual gets no slack */
  PetscBool nonzero_guess;
  PetscBool raise_on_failure;
  PetscBool keeps_spectrum;
  PetscInt batch_size; /* of KSPMatSolve */
} KSPSettings;

/* What is derived from the settings and the operators, and lasts from one solve to the next. */
typedef struct {
  KSPNormType norm_type;
  PCSide side;
  uint64_t seen[3]; /* the PC's count of set-ups, and the identity and state of A */
  Place place;      /* of the vectors below */
  uint64_t work_layout;
  VecList work;     /* shaped like x; the method's */
  VecList row_work; /* shaped like b, for rectangular systems */
  Vec rhs_copy;
  Vec guess_copy;
  Vec iterate;    /* for KSPBuildSolution */
  Vec unweighted; /* what the preconditioner is given in a pass with weights */
  Vec fixed_in;   /* see apply_pc in steps.c */
  Vec fixed_out;
  bool pc_launches_many;
  Equilibration rows;
  Vec given_b; /* references to the last solve's vectors */
  Vec given_x;
} KSPSetup;

/* The solve in progress, or the last one; each solve starts with a new one. The method sees a
   system whose b and x are divided by `scale`. */
typedef struct {
  KSPRequest request;
  Mat A;
  Vec b;
  Vec x;
  MatNullSpace null_space;
  MatNullSpace left_null_space;
  bool transpose;
  bool zero_guess;
  bool solving;
  bool outermost;
  bool begun;        /* the first norm has been tested */
  bool by_tolerance; /* it was the default test that saw convergence */
  int rescalings;
  double rescale_by; /* if not 0, the method was stopped so that the system can be scaled */
  double scale;
  double b_norm;    /* in the tested norm */
  double reference; /* what rtol and dtol are relative to */
  double first_norm;

  KSPPass pass;
  PetscInt pass_start; /* the iteration at which it began */
  bool pass_begun;     /* its first norm has been tested */
  double pass_target;  /* the norm at which it ends, if it has a reduction */
  double strictness;   /* the product of the reductions so far */
  struct {
    Vec x, y;
  } wanted; /* y = A x, by a method's `resume`; NULL before its first call */

  TrueResidual true_residual;
  KSPConvergedReason reason;
  PetscInt iterations;
  double norm;
} KSPRun;

struct _p_KSP {
  struct _p_PetscObject object;
  const KSPMethod *method;
  void *data;
  PC pc;
  bool inner; /* part of a preconditioner: no checks on the true residual, no report of failure */
  bool borrows_pc; /* the PC's options and prefix are another solver's business */

  KSPSettings settings;
  KSPSetup setup;
  KSPRun run;
  PetscInt total_iterations;
  char cause[3 * CAUSE_LENGTH]; /* of the last solve's failure, once it has been sought */

  void *user_context;
  Callback *test; /* NULL for the default */
  Callback *monitors;
  Callback *reason_views;
  Callback *reports; /* what options asked to have printed after a solve */
  History history;

  /* A system that callbacks fill in on the PC's grid. */
  struct {
    unsigned active; /* a set of KSPDMActive */
    KSPComputeOperatorsFn *operators;
    KSPComputeRHSFn *rhs;
    KSPComputeInitialGuessFn *guess;
    void *operators_context;
    void *rhs_context;
    void *guess_context;
    bool operators_due;
    bool guess_due;
    DM other_grid; /* what KSPGetDM gives while the operator is made on a coarser grid */
  } grid;
};

extern const ObjectClass ksp_class;
extern Registry ksp_types, pc_types;

#define KSP_GETTER(name, Type, field) GETTER(name, KSP, ksp_class, Type, field)
#define KSP_SETTER(name, Type, field) SETTER(name, KSP, ksp_class, Type, field)

/* Opens a setter, and declares `name`, the type's data. It does nothing for another type. */
#define KSP_TO_SET(Type, name, ksp, method)                                                        \
  CHECK_OBJECT(ksp, ksp_class);                                                                    \
  Type *name = ksp_data(ksp, &(method));                                                           \
  if (!name)                                                                                       \
  return PETSC_SUCCESS

/* ksp->data if the KSP has this type, else NULL. */
static inline void *ksp_data(KSP ksp, const KSPMethod *method) {
  return ksp->method == method ? ksp->data : NULL;
}

/* After a failed solve, collectively: what went wrong and what to try, for a message. The text
   belongs to the KSP. */
PetscErrorCode ksp_explain_failure(KSP ksp, const char **text);

/* The steps that methods are made of (steps.c). A and B are transposed in a transposed solve. In a
   pass with weights, a method on the right is given the system G A x = G b, with G = gain W, and
   the preconditioner B / G. */

/* Makes sure of ksp->setup.work.at[0] to ksp->setup.work.at[count - 1]. */
PetscErrorCode ksp_work(KSP ksp, int count);
/* Makes a work vector, unless *x is one already. */
PetscErrorCode ksp_provide(KSP ksp, Vec model, Vec *x);
/* A work vector shaped like b: the first of ksp->setup.work, but for a least-squares method. */
PetscErrorCode ksp_spare_residual(KSP ksp, Vec *r);
/* Frees all work space. */
PetscErrorCode ksp_release_work(KSP ksp);
/* y = A x */
static inline PetscErrorCode ksp_multiply(KSP ksp, Vec x, Vec y) {
  return mat_multiply(ksp->run.A, ksp->run.transpose, x, y);
}
/* The same, with x . y. */
PetscErrorCode ksp_multiply_dot(KSP ksp, Vec x, Vec y, double *dot);
/* Whether B is a product with *diagonal or, if that is NULL, with *scale. If not, they stand for
   the identity. */
bool ksp_is_diagonal(KSP ksp, Vec *diagonal, double *scale);
/* z = B r, less its part in the null space. */
PetscErrorCode ksp_precondition(KSP ksp, Vec r, Vec z);
/* y = B A x or y = A B x, by the side. `work` is left with the inner product. */
PetscErrorCode ksp_apply_both(KSP ksp, Vec x, Vec y, Vec work);
/* r = b - A x, for any x, and for the first guess. */
static inline PetscErrorCode ksp_residual(KSP ksp, Vec x, Vec r) {
  return mat_multiply_add(ksp->run.A, ksp->run.transpose, -1, x, ksp->run.b, r);
}
PetscErrorCode ksp_first_residual(KSP ksp, Vec r);
/* ksp_begin with the norm of r, which it sets to B (b - A x) on the left, else to b - A x. */
PetscErrorCode ksp_begin_sided(KSP ksp, Vec r, Vec work, double *norm);
/* d = a d + b u + c v, then x += step d, in one pass. v may be NULL. */
PetscErrorCode ksp_advance(KSP ksp, Vec x, double step, Vec d, double a, double b, Vec u, double c,
                           Vec v);
/* x += B y on the right, where a method's iterate y is not yet the solution. */
PetscErrorCode ksp_add_preconditioned(KSP ksp, Vec y, Vec x, Vec work);
/* Runs a method that works on either side through ksp_apply_both, with `vectors` work vectors of
   which the first is scratch. It adds to the vector given; ksp_add_sided is its add_pending. */
PetscErrorCode ksp_iterate_sided(KSP ksp, int vectors, PetscErrorCode (*iterate)(KSP, Vec));
PetscErrorCode ksp_add_sided(KSP ksp, Vec x);
/* The tested norm of r, given z = B r unless that norm is the unpreconditioned one. */
PetscErrorCode ksp_measure(KSP ksp, Vec r, Vec z, double *norm);
/* The unpreconditioned norm of r, given r . r. */
PetscErrorCode ksp_measure_from_square(KSP ksp, Vec r, double square, double *norm);
/* Runs a reduction kernel over the vectors' entries, and sums its results over the ranks. */
PetscErrorCode ksp_reduce(KSP ksp, const KrillKernel *kernel, const void *args, double *sums);
/* Records a pass that does `flops` and moves `streams` doubles for each entry. */
void ksp_log_pass(KSP ksp, int flops, int streams);

/* Convergence (converge.c). Each of these may set ksp->run.reason. */

/* Tests the norm of the first residual, also after a restart. */
PetscErrorCode ksp_begin(KSP ksp, double norm);
/* Counts an iteration, and monitors and tests its norm. */
PetscErrorCode ksp_step(KSP ksp, double norm);
/* The same in the middle of an iteration, which counts only if the solve ends there. */
PetscErrorCode ksp_half_step(KSP ksp, double norm);
/* Ends the solve because `divisor` is no good: as NaN if it is that, else as `reason`. */
PetscErrorCode ksp_break_down(KSP ksp, double divisor, KSPConvergedReason reason);

/* The value of ksp->run.norm at which the default test ends the pass. */
double ksp_target(KSP ksp);
/* Records ksp->run.norm and shows it to the monitors, without a test. */
PetscErrorCode ksp_monitor(KSP ksp);

/* Whether anything wants the norm of each iteration. */
static inline bool ksp_is_watched(KSP ksp) {
  return ksp->setup.norm_type != KSP_NORM_NONE || ksp->monitors ||
         (ksp->test && ksp->test->function != (PetscVoidFn *)KSPConvergedSkip);
}

/* Whether products of a few numbers of this size stay well inside the range of a double. */
static inline bool is_moderate(double size) {
  return size > 1e-30 && size < 1e30;
}

static inline bool can_divide_by(double value) {
  return value != 0 && isfinite(value);
}

/* Iterates d = keep d + gain B (b - A x), x += d, with weights that depend only on the step. */
typedef void WeightsFn(KSP ksp, int step, double *keep, double *gain);
PetscErrorCode ksp_iterate_polynomial(KSP ksp, WeightsFn *weights, bool has_memory);

/* The least and the greatest singular value, or real part of an eigenvalue, from the last solve. */
PetscErrorCode ksp_spectrum_bounds(KSP ksp, bool singular, double *least, double *greatest);

/* clang-format off */
#define KSP_METHODS(X) \
  X(gmres) X(fgmres) X(cg) X(pipecg) X(bcgs) X(minres) X(gcr) X(tfqmr) X(lsqr) X(richardson) \
  X(chebyshev) X(preonly) X(lgmres) X(bcgsl) X(fcg)
/* clang-format on */
#define DECLARE_KSP(name) extern const KSPMethod ksp_##name;
KSP_METHODS(DECLARE_KSP)

/* For the owner of a smoother. Whether a solve is max_it steps of x += B (b - A x) that nobody
   watches, so that the owner may do them itself. */
bool ksp_is_plain_relaxation(KSP ksp);

/* The rest is shared by the files of the interface. */

PetscErrorCode ksp_set_method(KSP ksp, const KSPMethod *method);
/* Chooses the side and the norm from what was asked and what the method can do. If nothing was
   asked, `prefers_true_norm` takes the unpreconditioned one. */
PetscErrorCode ksp_choose_norm_and_side(KSP ksp, bool prefers_true_norm);
/* Makes the operators, b and x that an active DM is to provide. */
PetscErrorCode ksp_operators_from_dm(KSP ksp);
PetscErrorCode ksp_vectors_from_dm(KSP ksp, Vec *b, Vec *x);
/* KSPSolve or KSPSolveTranspose without the checks. */
PetscErrorCode ksp_solve(KSP ksp, bool transpose, Vec b, Vec x);
/* KSPSolve or KSPSolveTranspose with a request. */
PetscErrorCode ksp_check_and_solve(KSP ksp, KSPRequest request, bool transpose, Vec b, Vec x);
/* KSPSolve for a step of a nonlinear solver. */
PetscErrorCode ksp_solve_for_owner(KSP ksp, KSPRequest request, Vec b, Vec x);
/* Prepares a first pass that the caller drives through the method's `resume`. */
PetscErrorCode ksp_start_resumable(KSP ksp, Vec b, Vec x);
/* Sets up the method, and runs one pass of it. */
PetscErrorCode ksp_run_pass(KSP ksp, const KSPPass *pass);
/* An inner solve is one pass. Any other is handed to a driver, which lies above this layer and asks
   for passes until it is content: the PC's own if it has one, or else this (auto/verify.c). */
PetscErrorCode ksp_default_driver(KSP ksp);
/* Whether the system holds NaN or Inf, so that no other solver would do better. */
PetscErrorCode ksp_data_is_bad(KSP ksp, bool *bad);
/* Whether x . A y and y . A x agree for random vectors. Given A's inverse diagonal, the vectors are
   zero in rows that hold only a diagonal entry, so a boundary condition does not count. */
PetscErrorCode mat_seems_symmetric(Mat A, Vec inverse_diagonal, bool *symmetric);
/* Whether A takes a constant to zero. */
PetscErrorCode mat_annihilates_constants(Mat A, bool *annihilates);
/* Reads the options that ask for monitors and reports. */
PetscErrorCode ksp_output_from_options(KSP ksp);
