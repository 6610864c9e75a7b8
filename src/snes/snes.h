/* What a nonlinear solver is made of. A type is one SNESMethod, and one entry in SNES_METHODS.
   Most give only a step; the loop, the monitors and the tests are in solve.c. */
#pragma once

#include "base/text.h"
#include "dm/da/dmda.h"
#include "ksp/ksp.h"
#include <petscsnes.h>

#define CALLBACK_OF(Function)                                                                      \
  struct {                                                                                         \
    Function *call;                                                                                \
    void *context;                                                                                 \
  }

#define SET_CALLBACK(callback, function, ctx) ((callback) = (__typeof__(callback)){function, ctx})
/* Replaces those parts of a callback that a program gives. */
#define KEEP(callback, function, ctx)                                                              \
  ((callback).call = (function) ? (function) : (callback).call,                                    \
   (callback).context = (ctx) ? (ctx) : (callback).context)
/* Gives a program those parts of a callback that it asks for. */
#define TELL(callback, function, ctx)                                                              \
  (GIVE(function, (callback).call), GIVE((void **)(ctx), (callback).context))

/* The user's callbacks. They hang on the DM, so other grids and inner solvers have them too. */
typedef struct {
  CALLBACK_OF(SNESFunctionFn) function, picard_rhs;
  CALLBACK_OF(SNESJacobianFn) jacobian, picard_matrix;
  CALLBACK_OF(SNESObjectiveFn) objective;
  CALLBACK_OF(SNESNGSFn) sweep;
  /* Those on a rank's part of a grid; the ones above then lead to them. */
  CALLBACK_OF(DMDASNESFunctionFn) local_function, local_picard_rhs;
  CALLBACK_OF(DMDASNESJacobianFn) local_jacobian, local_picard_matrix;
  CALLBACK_OF(DMDASNESObjectiveFn) local_objective;
  InsertMode local_mode;
} Problem;

/* Any function may be NULL, but a type has either `step` or `solve`. */
typedef struct {
  size_t data_bytes;      /* of snes->data */
  const void *defaults;   /* its first contents; NULL for zeros */
  bool uses_jacobian;     /* and so a KSP */
  bool takes_bounds;      /* others refuse them */
  bool applies_left_npc;  /* by itself; otherwise the residual becomes x - N(x) */
  bool applies_right_npc; /* by itself; otherwise N runs before each step */
  bool stops_at_rounding; /* it has no test on the step, so a residual that stalls is looked at */
  SNESLineSearchType search; /* the default; NULL if it uses none */
  PetscInt max_it;           /* defaults; 0 stands for Newton's */
  PetscInt max_funcs;
  PetscErrorCode (*options)(SNES snes);
  PetscErrorCode (*setup)(SNES snes);
  /* Improves x, or sets a reason for failure. It keeps f and fnorm, or clears `f_is_current`. */
  PetscErrorCode (*step)(SNES snes);
  PetscErrorCode (*solve)(SNES snes);
  PetscErrorCode (*view)(SNES snes, PetscViewer viewer);
  /* Frees what `setup` and the solves built, and keeps the settings. */
  PetscErrorCode (*reset)(SNES snes);
} SNESMethod;

#define SNES_METHODS(X)                                                                            \
  X(newtonls)                                                                                      \
  X(newtontr)                                                                                      \
  X(ksponly)                                                                                       \
  X(vinewtonrsls)                                                                                  \
  X(nrichardson) X(ngmres) X(ngs) X(fas) X(shell) X(auto) X(qn) X(anderson) X(vinewtonssls)
#define DECLARE_SNES(name) extern const SNESMethod snes_##name;
SNES_METHODS(DECLARE_SNES)

typedef struct {
  double atol;
  double rtol;
  double stol;
  PetscInt max_it;
  PetscInt max_funcs;
} Tolerances;

typedef struct {
  PetscInt every;
  bool persists;
  PetscInt age; /* steps since the last rebuild; 0 if one is due */
} Lag;

/* The parameters of Eisenstat and Walker's forcing term. */
typedef struct {
  bool on;
  PetscInt version;
  double first;
  double most;
  double gamma;
  double alpha;
  double alpha2;
  double threshold;
} Forcing;

/* The system with the unknowns at a bound held fixed. In vinewtonssls they are held by degrees. */
typedef struct {
  Vec free; /* 1 where the unknown may move, else 0 */
  Vec held; /* the reverse */
  Vec rhs;
  Vec work;
  Mat A;
  Mat P;
} Reduced;

/* What the program and the options ask for. */
typedef struct {
  Tolerances asked; /* negative where the type's default holds */
  Tolerances limit;
  double divtol;
  PetscInt max_step_failures;
  PetscInt max_linear_failures;
  PetscInt grid_sequence;
  SNESNormSchedule schedule;
  bool force_iteration;
  bool error_if_not_converged;
  Tolerances point_limit; /* for Gauss-Seidel */
  PetscInt sweeps;
  PCSide npc_side;
  Forcing forcing;

  /* How the Jacobian is made. */
  SNESJacobianFn *differences; /* chosen by an option, in place of the problem's */
  Differencing differencing;
  bool matrix_free;
  bool matrix_free_operator;
  bool test_jacobian;
  bool view_jacobian_test;
  Lag jacobian_lag;
  Lag preconditioner_lag;
} SNESSettings;

/* What is built for a problem of one size, and lasts until SNESReset. */
typedef struct {
  bool is_set_up;
  Vec y; /* the last step was along -y */
  Vec work[3];
  Vec first_f; /* the residual of the guess, if the solve is to be verified */
  Mat picard;
  Reduced reduced;
  MatFDColoring coloring;
  bool has_no_pattern; /* so finite differences go column by column */
} SNESSetup;

/* The solve in progress, or the last one; each solve starts with a new one. */
typedef struct {
  SNESConvergedReason reason;
  PetscInt iteration;
  bool f_is_current; /* f and fnorm belong to x */
  double fnorm;
  double xnorm;
  double ynorm;
  double first_fnorm;
  double last_fnorm;
  /* What a TS advises for this iteration, while it makes the Jacobian: see ts/reuse.c. */
  bool keeps_preconditioner;
  double enough_rtol; /* for the linear solve, if that is above its own */
  double least_fnorm;
  PetscInt idle_steps; /* since that was reached */
  Vec weights;         /* if not NULL, the norms above are those of the weighted residual */
  double gain;         /* the weights are this times those that equilibrate the Jacobian */
  bool met_plain_test; /* before the weights came in */
  PetscInt evaluations;
  PetscInt linear_iterations;
  PetscInt step_linear_iterations;
  PetscInt linear_failures;
  PetscInt step_failures;
  bool outside_domain; /* on this rank, in the last callback */
  struct {
    double eta;
    double fnorm;
    double linear_norm; /* |F - J y| */
  } last_step;          /* for the next forcing term */
} SNESRun;

typedef PetscErrorCode JacobianHook(SNES snes, void *context);

struct _p_SNES {
  struct _p_PetscObject object;
  const SNESMethod *method; /* NULL until set */
  void *data;
  bool inner;    /* part of another solver, which answers for its failures */
  bool is_guide; /* it works on a coarser grid, to give -snes_type auto a guess */
  bool from_options;
  /* If not NULL, it solves the stages of a TS, which answers for its failures. The callbacks then
     hang on this DM of its own, so that a steady problem on the same grid keeps its own. */
  DM stage_callbacks;
  CALLBACK_OF(JacobianHook) after_jacobian; /* called when one has been made at x */
  bool step_is_judged; /* by the TS's estimate of its error, so ksponly may be as inexact as Newton
                        */
  bool keeps_jacobian; /* the TS knows that the last one serves */
  DM dm;               /* a shell if the user gave none */
  KSP ksp;
  SNESLineSearch search;
  SNES npc;

  /* The problem's vectors and matrices, which the program may give. */
  Vec x;
  Vec b;
  Vec f;
  Vec lower; /* NULL without bounds */
  Vec upper;
  Mat A;
  Mat P;

  SNESSettings settings;
  SNESSetup setup;
  SNESRun run;

  void *user_context;
  bool context_given; /* by the program, and so not that of an outer solver */
  PetscErrorCode (*compute_context)(SNES, void *);
  PetscCtxDestroyFn *destroy_context;
  PetscErrorCode (*compute_bounds)(SNES, Vec, Vec);
  CALLBACK_OF(SNESInitialGuessFn) guess;
  SNESUpdateFn *update;
  Callback *test; /* NULL for the default */
  Callback *monitors;
  Callback *reason_views;
  History history;
};

struct _p_SNESLineSearch {
  struct _p_PetscObject object;
  SNES snes; /* holds the search, and is not held by it */
  const struct SearchMethod *method;
  bool type_given;
  double damping;
  double min_lambda;
  double max_lambda;
  double rtol;
  double atol;
  double ltol;
  double alpha;
  PetscInt max_it; /* negative for the type's default */
  PetscInt order;
  CALLBACK_OF(SNESLineSearchPreCheckFn) pre_check;
  CALLBACK_OF(SNESLineSearchPostCheckFn) post_check;
  double picard_angle;
  PetscViewer monitor;
  Vec last_y;

  double lambda;
  SNESLineSearchReason reason;
};

extern Registry snes_types;
extern const ObjectClass snes_class;
extern const ObjectClass search_class;

#define CHECK_SNES(snes) CHECK_OBJECT(snes, snes_class)

#define SNES_GETTER(name, Type, field) GETTER(name, SNES, snes_class, Type, field)
#define SNES_SETTER(name, Type, field) SETTER(name, SNES, snes_class, Type, field)

/* snes.c */
/* A solver inside `snes` on the grid `dm`, whose prefix is that of `snes` followed by `suffix`. */
PetscErrorCode snes_inner_create(SNES snes, DM dm, const char *suffix, SNES *inner);

/* view.c */
PetscErrorCode snes_monitor_options(SNES snes);
/* Shows the end of a solve, as the program and the options ask. */
PetscErrorCode snes_view_outcome(SNES snes);

/* problem.c */
/* Gives an inner solver the present context, unless it has one of its own. Returns whether the two
   solvers' residuals are then the same. */
bool snes_share_problem(SNES snes, SNES inner);
/* Whether steps are judged by an objective, and not by the residual's norm. */
bool snes_has_objective(SNES snes);
const Problem *snes_problem(SNES snes);
PetscErrorCode problem_edit(DM dm, Problem **problem);
/* Whether the problem's residual is the DM's point function. */
bool snes_has_point_function(SNES snes);
/* F(x) - b, uncounted; it fits a MatFDColoringFn. */
PetscErrorCode snes_function(void *snes, Vec x, Vec f, void *unused);
/* What the solver drives to zero: F(x) - b, or x - N(x) with a preconditioner on the left. */
PetscErrorCode snes_residual(SNES snes, Vec x, Vec f);
bool snes_is_left_preconditioned(SNES snes);
/* Moves x inside the bounds, if there are any, and gives its residual and the residual's norm. */
PetscErrorCode snes_evaluate(SNES snes, Vec x, Vec f, double *fnorm);

/* grid.c */
/* Whether the function came from DMDASNESSetFunctionLocal(). */
bool snes_has_local_function(SNES snes);
/* Whether the Jacobian, which has just been made, could be made on other grids too. */
bool snes_works_on_any_grid(SNES snes);
/* The problem's function in the form in which a grid differences it fastest. */
GridFunction snes_grid_function(SNES snes);

/* solve.c */
/* Brings f and fnorm up to date, and sets a reason if they are not finite. */
PetscErrorCode snes_refresh(SNES snes);
/* Runs the program's update, which may change x or the function. */
PetscErrorCode snes_update(SNES snes);
/* Makes work[0] the iterate, where work[1] is its residual. */
PetscErrorCode snes_accept(SNES snes, double fnorm);
/* Shows the present iterate to the history, the progress line and the monitors. */
PetscErrorCode snes_observe(SNES snes);
/* Runs an inner solver on x. `f` is its F(x) - b, or NULL if that is not known. A failure that
   leaves x useless becomes one of `snes`. */
PetscErrorCode snes_inner_solve(SNES snes, SNES inner, Vec b, Vec x, Vec f);
/* If the residual that an inner solver ended with applies to snes->x, saves an evaluation. */
PetscErrorCode snes_take_residual(SNES snes, SNES inner, bool applies);
/* Improves snes->x with an inner solver for the same problem. */
PetscErrorCode snes_improve(SNES snes, SNES inner);
/* For a method that can find no better x: ends the solve as converged if x is good enough, or else
   with `failure`. */
PetscErrorCode snes_stall(SNES snes, SNESConvergedReason failure);

/* verify.c */
/* Keeps what is needed of the first residual, and starts with the plain norm. */
PetscErrorCode snes_verify_begin(SNES snes);
/* The norm in use, of a residual. */
PetscErrorCode snes_norm(SNES snes, Vec f, double *norm);
/* Multiplies v by the weights, if there are any. */
PetscErrorCode snes_weigh(SNES snes, Vec v);
/* Whether a residual that has stopped falling is small all the same. */
PetscErrorCode snes_residual_is_small(SNES snes, bool may_be_rounding, bool *small);
/* Once for each step: whether the residual has stalled at the level of rounding. */
PetscErrorCode snes_has_reached_rounding(SNES snes, bool *reached);
/* After the default test has set a reason: withdraws it, or changes it, if it is owed to the units
   of the equations. */
PetscErrorCode snes_verify(SNES snes);
/* For a method whose steps fail: turns to the equilibrated norm, if the scaling may be to blame. */
PetscErrorCode snes_try_equilibrated(SNES snes, bool *turned);

/* failure.c */
/* Collective. Appends the cause of the last solve's failure, and what to try. */
PetscErrorCode snes_explain_failure(SNES snes, Text *text);
/* If the solve failed, raises an error or records why, for a program that never asks. */
PetscErrorCode snes_report_failure(SNES snes);

/* jacobian.c */
/* An empty sparse matrix that fits x, and lives where x does. */
PetscErrorCode snes_create_matrix(SNES snes, Vec x, Mat *A);
PetscErrorCode snes_setup_matrices(SNES snes);
/* What an option or the program has chosen to fill the Jacobian, or NULL. */
SNESJacobianFn *snes_jacobian_source(SNES snes);
/* Fills P by finite differences: by colours if its pattern is known, or else by columns. */
PetscErrorCode snes_difference_jacobian(SNES snes, Vec x, Mat A, Mat P);
/* Gives A those differences too, if it is another matrix with entries. */
PetscErrorCode snes_copy_differences(Mat A, Mat P);
/* The program's function at x, if the solver holds it; else NULL. */
Vec snes_known_function(SNES snes, Vec x);
/* Makes the Jacobian at snes->x, as the lags allow, and gives it to the KSP. */
PetscErrorCode snes_linearize(SNES snes);

/* newton.c */
/* Solves J z = r with the KSP as it is. Too many failures set a reason. */
PetscErrorCode snes_solve_jacobian(SNES snes, Vec r, Vec z);
/* The same for J y = f, within the bounds. */
PetscErrorCode snes_linear_solve(SNES snes);
/* The same, after bringing f and J up to date. */
PetscErrorCode snes_newton_direction(SNES snes);
/* Moves x along -y with the line search. Too many failures set a reason. */
PetscErrorCode snes_search(SNES snes);

/* relaxation.c */
/* Makes y the residual F(x) or, with a preconditioner on either side, x - N(x). It may set a
 * reason. */
PetscErrorCode snes_fixed_point_direction(SNES snes);

/* sequence.c and auto.c */
typedef struct {
  int grids;     /* coarser ones that led to the guess */
  bool needless; /* on the coarsest, Newton's method needed no help */
} Sequence;
/* Replaces x by the solution from a coarser grid, if that promises to be a better guess. A callback
   is called on other grids only if that was `asked` for; a point function works on any. */
PetscErrorCode guess_from_coarser_grid(SNES snes, bool asked, Sequence *sequence);

const Sequence *auto_sequence(SNES snes);
/* As -snes_auto_sequence 1. */
void auto_ask_for_sequence(SNES snes);

/* bounds.c */
PetscErrorCode bounds_check_order(Vec lower, Vec upper, Vec work);
PetscErrorCode bounds_setup(SNES snes);
PetscErrorCode bounds_reset(SNES snes);
/* Whether the bounds are part of a semismooth equation, so that x may leave them on its way. */
static inline bool bounds_are_soft(SNES snes) {
  return snes->lower && snes->method == &snes_vinewtonssls;
}
PetscErrorCode bounds_project(SNES snes, Vec x);
/* The norm of f without the unknowns that are pressed against a bound. */
PetscErrorCode bounds_norm(SNES snes, Vec x, Vec f, double *norm);
/* Gives the KSP the Jacobian, and reduced.rhs the residual, with those unknowns held fixed. */
PetscErrorCode bounds_reduce(SNES snes);
SNESMonitorFn bounds_monitor;

/* search.c */
PetscErrorCode search_create(SNES snes, SNESLineSearch *search);

/* coloring.c and matrix_free.c */
extern const Differencing default_differencing;
PetscErrorCode differencing_options(const void *object, Differencing *differencing);
PetscErrorCode differencing_set_type(MPI_Comm comm, MatMFFDType type, Differencing *how);
/* out = x, with a step in the entries whose `color` is `which`. */
PetscErrorCode perturb_color(Vec x, Vec color, int which, KrillPointStep step, Vec out);
/* Puts the colours in a new vector like x. */
PetscErrorCode colors_to_vec(ISColoring colors, Vec x, Vec *color);
/* Collective. Colours the columns of an assembled matrix so that no two of a colour share a row. */
PetscErrorCode color_columns(Mat A, ISColoring *colors);
bool mat_is_matrix_free(Mat A);
/* Reads the options of a matrix-free Jacobian, with the prefix of `object`. */
PetscErrorCode matrix_free_options(Mat A, const void *object);
/* If A is the matrix-free Jacobian of a SNES, moves it to x. */
PetscErrorCode matrix_free_follow(Mat A, Vec x);
