/* What a time stepper for F(t, u, u') = G(t, u) is made of. A type is one TSMethod in methods/, and
   one entry in TS_METHODS. A method only tries a step; the loop, the adaptor and the events decide
   what becomes of it. */
#pragma once

#include "snes/snes.h"
#include "ts/combination.h"
#include <petscts.h>

/* The user's callbacks. They hang on the DM, so other grids have them too. */
typedef struct {
  CALLBACK_OF(TSRHSFunctionFn) rhs;
  CALLBACK_OF(TSRHSJacobianFn) rhs_jacobian;
  CALLBACK_OF(TSIFunctionFn) implicit;
  CALLBACK_OF(TSIJacobianFn) implicit_jacobian;
  CALLBACK_OF(TSSolutionFn) solution;
  PetscInt edition; /* rises when the program gives the DM new functions or parameters */
} Equations;

/* One of the things that a march carries from step to step. */
typedef struct {
  const char *name;
  enum { CARRIED_REALS, CARRIED_INTS, CARRIED_FLAGS, CARRIED_VECS } kind;
  void *at; /* `count` of double, PetscInt, bool or Vec */
  int count;
} Carried;

/* All of them. To write and read these is to save and restore a march. The list's names and counts
   depend only on the settings, and its vectors exist once the stepper is set up. */
typedef struct {
  int count;
  Carried item[48];
} CarriedList;

/* Adds `count` values, from the address `at` on: CARRY(list, "bdf_times", bdf->time, 7). */
#define CARRY(list, name, at, n)                                                                   \
  ((list)->item[(list)->count++] = (Carried){name,                                                 \
                                             _Generic(*(at), double                                \
                                                      : CARRIED_REALS, PetscInt                    \
                                                      : CARRIED_INTS, bool                         \
                                                      : CARRIED_FLAGS, Vec                         \
                                                      : CARRIED_VECS),                             \
                                             at, n})

/* Any function but `step` may be NULL. */
typedef struct {
  size_t data_bytes;        /* of ts->data */
  const void *defaults;     /* its first contents; NULL for zeros */
  bool is_implicit;         /* and so uses the SNES */
  bool solves_once;         /* a stage is one linear solve, so the SNES is ksponly unless set */
  bool adapts;              /* by default, if it has an estimate of the error */
  bool carries_only_states; /* and no slope, which new parameters would make stale */
  double most_growth; /* of the step, if its ratio to earlier ones must be kept small; else 0 */
  /* Whether, with the present settings, `step` can estimate its error. NULL means no. */
  bool (*has_estimate)(TS ts);
  PetscErrorCode (*options)(TS ts);
  /* Makes work space like ts->u. After a change of settings, call ts_unset(). */
  PetscErrorCode (*setup)(TS ts);
  /* Tries a step of run.dt from ts->u at run.time, and leaves ts->u as it is. The result goes to
     setup.next. With attempt.wants_error, it sets attempt.error and attempt.order. It returns early
     once ts_has_failed(). If run.restart is set, nothing that it carries is valid. */
  PetscErrorCode (*step)(TS ts);
  /* The step stands: ts->u is now its result at run.time, and ts_previous() the state at
     run.previous_time, which was run.previous_dt earlier. Updates what the method carries. */
  PetscErrorCode (*accept)(TS ts);
  /* Undoes `accept`. Without it, the step after a roll-back is a restart. */
  PetscErrorCode (*roll_back)(TS ts);
  /* After `accept`, the state at a time within that step. Without it, ts_interpolate_hermite(). */
  PetscErrorCode (*interpolate)(TS ts, double t, Vec u);
  /* Lists what `step` needs of earlier steps. */
  void (*carry)(TS ts, CarriedList *list);
  PetscErrorCode (*view)(TS ts, PetscViewer viewer);
  /* Frees what `setup` and the steps built, and keeps the settings. */
  PetscErrorCode (*reset)(TS ts);
} TSMethod;

/* clang-format off */
#define TS_METHODS(X) \
  X(euler) X(rk) X(ssp) X(arkimex) X(rosw) \
  X(beuler) X(cn) X(theta) X(bdf) X(pseudo)
/* clang-format on */
#define DECLARE_TS(name) extern const TSMethod ts_##name;
TS_METHODS(DECLARE_TS)

/* The equation of an implicit stage, for the unknown U:

       F(time, U, U') - G(time, U) = b,    U' = udot + shift (U - z). */
typedef struct {
  double time;
  double shift;
  Vec z;
  Vec udot;            /* NULL for zero */
  Vec b;               /* NULL for zero */
  bool imex;           /* G is left out */
  bool keeps_jacobian; /* and preconditioner, of the last stage */
} Stage;

/* What the program and the options ask for. */
typedef struct {
  double max_time;
  PetscInt max_steps;
  PetscInt run_steps;
  TSExactFinalTimeOption final_time;
  TSProblemType problem_type;
  TSEquationType equation_type;
  ErrorWeights tolerances;
  bool atol_is_given;
  PetscInt max_rejections;     /* of one step */
  PetscInt max_solve_failures; /* negative if not given */
  bool error_if_step_fails;
  bool has_constant_jacobian;
} TSSettings;

/* What linear.c knows of the last stage's matrix. */
enum { STAMPED_MATRICES = 5 };
typedef struct {
  bool is_constant; /* at this shift, while the stamps hold */
  double shift;
  bool imex;
  MatStamp stamps[STAMPED_MATRICES];
  bool has_product;
  Vec product[2]; /* with a random vector, and room for the next */
  double product_shift;
  int changes;
} StageMatrix;

/* What is built for a problem of one size, and lasts until TSReset. */
typedef struct {
  bool is_set_up;
  bool mass_is_checked; /* for an explicit method */
  Vec next;             /* the result of an attempt; see ts_previous() */
  bool is_displaced;    /* it has the array of ts->u */
  VecList work;         /* the method's */
  Vec udot;             /* of a stage */
  Vec g;                /* G, on its way into F - G */
  Vec unknown;          /* of ts_linear_stage() */
  Vec slopes[2];        /* of ts_interpolate_hermite() */
  bool has_slopes;      /* they are those of the last step */
  Mat rhs_differences;  /* dG/du on a grid, on its way into the stage's matrix */
  uint64_t stages;      /* how many solves have begun */
  StageMatrix matrix;
} TSSetup;

typedef enum {
  ATTEMPT_OK,
  ATTEMPT_SOLVE_FAILED,
  ATTEMPT_OUTSIDE_DOMAIN,
  ATTEMPT_NOT_FINITE,
  ATTEMPT_INACCURATE
} AttemptOutcome;

/* What reuse.c knows of the matrix of the last stage. */
typedef struct {
  double shift;
  bool imex;
  double fnorm;  /* at the last iteration */
  bool serves;   /* no iteration but the first has needed a new one */
  bool was_used; /* an iteration of this stage has kept a matrix, or solved more loosely */
} KeptJacobian;

/* When dG/du was last made. */
typedef struct {
  double time;
  MatStamp A, P;
} RhsMatrix;

/* The try at a step that is in progress, or the last one. */
typedef struct {
  bool is_running;
  double dt;
  double retry_dt;    /* if the method knows how to go on after a failure; else 0 */
  const char *scheme; /* for -ts_adapt_monitor; may be NULL */
  RhsMatrix rhs_matrix;
  bool wants_error;
  double error; /* in the norm of settings.tolerances, so 1 is just allowed; negative if unknown */
  int order;    /* the error is taken to grow as dt^order */
  AttemptOutcome outcome;
  int retries; /* earlier attempts from the same point */
  Stage stage; /* that is being solved */
  KeptJacobian kept;
  bool refuses_reuse; /* since a solve has failed with it */
} Attempt;

/* The march. It outlasts a TSSolve, since the next one goes on from there. */
typedef struct {
  TSConvergedReason reason;
  PetscInt steps;
  double time;
  double time_rounding; /* what the sum of the steps has beyond `time` */
  double dt;            /* of the attempt in progress, or else of the next */
  double wanted_dt;     /* the same before it was shortened to meet a given time */
  double previous_time;
  double previous_dt;
  bool restart;     /* the next step may use nothing of earlier ones */
  bool was_restart; /* the last step */
  bool was_rolled_back;
  bool is_solving;        /* within TSSolve */
  bool can_roll_back;     /* ts_previous() is valid */
  uint64_t known_state;   /* of ts->u, when the stepper last wrote it */
  PetscInt known_edition; /* of the equations, at the last step */
  double solve_time;
  PetscInt first_step; /* of this TSSolve */
  double first_dt;
  PetscInt rejections;
  PetscInt solve_failures;
  PetscInt nonlinear_iterations;
  PetscInt linear_iterations;
  struct {
    PetscInt64 function, jacobian;
  } rhs_calls, implicit_calls;
} TSRun;

struct _p_TS {
  struct _p_PetscObject object;
  const TSMethod *method; /* NULL until set */
  void *data;
  DM dm; /* a shell if the user gave none; a coarser grid while the callbacks run on that */
  SNES snes;
  const SNESMethod *default_solver; /* the type that it was last given for want of another */
  bool solver_options_are_due;      /* since the method was explicit when the options were read */
  TSAdapt adapt;

  Vec u;
  Mat rhs_A; /* dG/du */
  Mat rhs_P;
  Mat mass; /* for TSComputeIJacobianConstant() and TSComputeIFunctionLinear() */

  TSSettings settings;
  TSSetup setup;
  TSRun run;
  Attempt attempt;

  void *user_context;
  PetscErrorCode (*pre_step)(TS);
  PetscErrorCode (*pre_stage)(TS, PetscReal);
  PetscErrorCode (*post_stage)(TS, PetscReal, PetscInt, Vec *);
  PetscErrorCode (*post_evaluate)(TS);
  PetscErrorCode (*post_step)(TS);
  PetscErrorCode (*domain_check)(TS, PetscReal, Vec, PetscBool *);
  Callback *monitors;
  bool has_own_monitor; /* of the program's, which may end the march */

  struct Events *events; /* NULL if there are none */
  struct Evaluations *evaluations;

  /* Private to io/, and NULL until needed. */
  struct Checkpoints *checkpoints;
  struct Linearizations *linearizations;
  struct Watch *watch;
};

extern const ObjectClass ts_class;
extern const ObjectClass adapt_class;
extern Registry ts_types;

#define CHECK_TS(ts) CHECK_OBJECT(ts, ts_class)
#define TS_GETTER(name, Type, field) GETTER(name, TS, ts_class, Type, field)
#define TS_SETTER(name, Type, field) SETTER(name, TS, ts_class, Type, field)

/* ts->data if the stepper has this type, else NULL. */
static inline void *ts_data(TS ts, const TSMethod *method) {
  return ts->method == method ? ts->data : NULL;
}

/* The state before the last step, until the next attempt begins. */
static inline Vec ts_previous(TS ts) {
  return ts->setup.next;
}

static inline bool ts_has_failed(TS ts) {
  return ts->attempt.outcome != ATTEMPT_OK;
}

/* Whether the last step has neither failed nor been taken back. */
static inline bool ts_step_stands(TS ts) {
  return ts->run.reason >= 0 && !ts->run.was_rolled_back;
}

static inline bool snes_has_lags(SNES snes) {
  return snes->settings.jacobian_lag.every != 1 || snes->settings.preconditioner_lag.every != 1;
}

/* ts.c */
/* Refuses a stepper of another type than `method`, whose name that is. */
PetscErrorCode ts_check_type(TS ts, const TSMethod *method, const char *name);
/* Frees the method's work space, so that the next step sets it up again and restarts. */
PetscErrorCode ts_unset(TS ts);
/* Gives the stepper its default type, if it has none. */
PetscErrorCode ts_choose_type(TS ts);
/* Gives the SNES the type that suits the method and the problem, unless the program has chosen. */
PetscErrorCode ts_choose_solver(TS ts);
/* The same ahead of time, if there is a SNES and its default is ksponly: the program may call
   SNESSetFromOptions() on it, which would choose newtonls. */
PetscErrorCode ts_offer_solver(TS ts);
/* Makes sure of ts->setup.work.at[0] to ts->setup.work.at[count - 1]. */
PetscErrorCode ts_work(TS ts, int count);

/* settings.c */
PetscErrorCode ts_solver_options(TS ts);

/* equations.c */
const Equations *ts_equations(TS ts);
PetscErrorCode equations_edit(DM dm, Equations **equations);
PetscErrorCode ts_edit_equations(TS ts, Equations **equations);
/* For an explicit method: u' = G(t, u) - F(t, u, 0), which takes dF/du' to be the identity. */
PetscErrorCode ts_slope(TS ts, double t, Vec u, Vec slope);

/* F - G, or F alone, without the checks of TSComputeIFunction(). */
PetscErrorCode ts_residual(TS ts, double t, Vec u, Vec udot, Vec f, bool imex);

/* jacobian.c */
/* Whether callbacks give the stage's matrix, so that it needs no finite differences. */
bool ts_has_jacobian(TS ts);
/* Before a stage is solved: gives the SNES its matrices, and a way to fill them. */
PetscErrorCode ts_prepare_jacobian(TS ts, Vec u);

/* grid.c */
bool ts_has_point_function(TS ts);
/* Whether the stage's matrix, or dG/du in it, is to come from differences on a DMDA. */
bool ts_grid_has_jacobian(TS ts);
PetscErrorCode ts_grid_jacobian(TS ts, SNES snes, Vec u, Vec udot, Mat A, Mat P);

/* levels.c */
/* What the stepper sets aside on a coarser grid. Declare it SCOPED_BY(ts_leave_grid), as zeros. */
typedef struct {
  TS ts;
  DM dm;
  Vec z, udot, rate;
  Mat rhs_differences;
} GridVisit;
/* Moves the stage to the solver's grid, if u is a state on another than the stepper's. */
PetscErrorCode ts_enter_grid(TS ts, SNES snes, Vec u, GridVisit *visit);
PetscErrorCode ts_leave_grid(GridVisit *visit);

/* reuse.c */
/* Call it when attempt.stage is new, before its solve. */
void ts_reuse_begin(TS ts);
/* Whether P may stay as it is. If not, it tells the solver whether the preconditioner may. */
bool ts_keeps_jacobian(TS ts, SNES snes, Vec u, Mat P);

/* linear.c */
/* Before a stage's solve: whether the last matrix and preconditioner are known to be its own. */
PetscErrorCode linear_matrix_serves(TS ts, bool *serves);
PetscErrorCode linear_note_solve(TS ts);
/* The part of that for a matrix that has just been made. */
PetscErrorCode linear_note_matrix(TS ts);
/* After P has been filled: lets the solver keep its preconditioner if P is as it was. */
PetscErrorCode linear_compare_matrix(TS ts, SNES snes, Mat P);
PetscErrorCode linear_reset(TS ts);

/* stage.c */
/* Call these around each stage, explicit or implicit. They run the program's hooks, which may
   change the stage or fail the attempt. stages[index] is the stage's state. */
PetscErrorCode ts_stage_begin(TS ts, double t);
PetscErrorCode ts_stage_end(TS ts, double t, int index, Vec stages[]);
/* Fails the attempt if the program does not allow this state. */
PetscErrorCode ts_check_domain(TS ts, double t, Vec u);
/* Gives the SNES the stage's equation, for an unknown like u. */
PetscErrorCode ts_prepare_stage(TS ts, const Stage *stage, Vec u);
/* Solves the stage's equation from the guess in u, or fails the attempt. */
PetscErrorCode ts_solve_stage(TS ts, const Stage *stage, Vec u);
/* For a Rosenbrock method: one Newton step y from U = z, so that with the shifted Jacobian J,
   J y = b - (F - G)(time, z, udot). */
PetscErrorCode ts_linear_stage(TS ts, const Stage *stage, Vec y);

/* adapt.c and adapt_settings.c */
PetscErrorCode adapt_create(TS ts, TSAdapt *adapt);
PetscErrorCode adapt_options(TSAdapt adapt);
/* Whether steps follow the estimate of the error. */
bool ts_is_adaptive(TS ts);
/* Judges the attempt, which may fail it, and sets run.wanted_dt for the next. */
void adapt_choose(TS ts);
/* Shows that verdict, once it has been acted on. */
PetscErrorCode adapt_monitor(TS ts);
void adapt_carry(TSAdapt adapt, CarriedList *list);

/* events.c. These do nothing for a stepper without events. */
void events_begin(TS ts);
PetscErrorCode events_before_step(TS ts);
/* Shortens the step just taken if it has passed an event, and handles those that it ends on. */
PetscErrorCode events_after_step(TS ts);
/* The next time on which a step is to end, or infinity. */
double events_next_stop(TS ts);
void events_carry(TS ts, CarriedList *list);
PetscErrorCode events_destroy(TS ts);

/* evaluation_times.c */
PetscErrorCode evaluations_options(TS ts);
/* The first after the present time, or infinity. */
double evaluations_next(TS ts);
/* Keeps the solution if the present time is one of them. */
PetscErrorCode evaluations_record(TS ts);
/* For a restart: makes room for `count` solutions that were reached earlier, and gives it. */
PetscErrorCode evaluations_reserve(TS ts, PetscInt count, double **times, Vec **solutions);
PetscErrorCode evaluations_destroy(TS ts);

/* solve.c */
/* TSStep(), and then the hook of TSSetPostEvaluate(). */
PetscErrorCode ts_step_and_evaluate(TS ts);

/* step.c */
/* Sets run.dt to run.wanted_dt, or to less if the final time or the like is near. */
void ts_fit_step(TS ts);
/* Shortens run.dt only if it would pass such a time. */
void ts_clip_step(TS ts);
/* Whether the attempt in progress reaches the final time or an evaluation time. */
bool ts_gives_result(TS ts);
/* Unless the program has set a limit, a failed solve is tried again only where the steps are not
 * the program's own. */
PetscInt ts_most_solve_failures(TS ts);
/* All that the march carries, with the solution, once the stepper is set up. */
void ts_list_carried(TS ts, CarriedList *list);
/* After those have been given values from elsewhere: the next step goes on from them. */
void ts_adopt_carried(TS ts);
/* A cubic through the last step's ends and their slopes or, for an implicit function, a line. */
PetscErrorCode ts_interpolate_hermite(TS ts, double t, Vec u);

/* exchange.c */
/* Whether code of the program's runs between the steps of a TSSolve. */
bool ts_shows_steps(TS ts);
/* Exchanges the values of ts->u and setup.next. */
PetscErrorCode ts_exchange_solution(TS ts);
/* Gives ts->u the array that it had before those exchanges. */
PetscErrorCode ts_return_storage(TS ts);

/* view.c */
/* For a method's view: prints each line of the text, indented. */
PetscErrorCode ts_view_lines(PetscViewer viewer, const char *format, ...)
    PETSC_ATTRIBUTE_FORMAT(2, 3);
PetscErrorCode ts_monitor_options(TS ts);
/* Shows the end of a TSSolve, as the options ask. */
PetscErrorCode ts_view_outcome(TS ts);
