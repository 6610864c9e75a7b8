/* -pc_type auto: the solvers that it may try, and what each is expected to cost.

   Cost is work, which is computed from counts alone, so that runs repeat. Its unit is about a
   nanosecond of one processor core. */
#pragma once

#include "ksp/ksp.h"

/* Of two solvers with the same estimate, the earlier is tried first. */
typedef enum {
  CG_JACOBI,
  MINRES_JACOBI,
  BCGS_JACOBI,
  GMRES_JACOBI,
  CG_ICC,
  BCGS_ILU,
  BCGS_FILLED_ILU,
  CG_MG,
  GMRES_MG,
  CG_GAMG,
  GMRES_GAMG,
  GMRES_SCHUR,
  DIRECT,
  GMRES_ILU,
  PINNED_DIRECT,
  SVD,
  LONG_GMRES,
  LSQR,
  SOLVERS
} SolverIndex;

typedef struct {
  const KSPMethod *method;
  PCType pc;
  int restart; /* for gmres */
  int fill;    /* of the incomplete factors */
  bool shift;  /* the factors go on past a zero pivot */
  const char *why;
} Solver;

extern const Solver auto_solvers[SOLVERS];

typedef struct {
  double setup;
  double iteration;
  double iterations; /* that a solve takes; infinite if the solver is ruled out */
  double credit;     /* what it would have saved in earlier solves, towards its set-up */
} Estimate;

/* Numbers alone, so that a checkpoint can hold it. */
typedef struct {
  Estimate of[SOLVERS];
  double work_per_flop; /* of a factorisation; 0 if there is no plan */
  double has_entries;
  double is_doomed;    /* exact factors have failed */
  double has_diagonal; /* if 0, no preconditioner stands in for Jacobi's */
  double at;           /* the solver that was chosen last */
} Plan;

static inline bool is_multilevel(SolverIndex solver) {
  return solver >= CG_MG && solver <= GMRES_SCHUR;
}

static inline bool is_factorization(SolverIndex solver) {
  return solver == DIRECT || solver == PINNED_DIRECT;
}

/* What a look at the operator has found (properties.c). */
typedef struct {
  double rows;
  double entries;
  double product; /* its work, in the format that the matrix has */
  bool on_grid;
  double zeros;    /* on the diagonal */
  bool one_sign;   /* the rest of the diagonal has */
  double contrast; /* between its largest and its least nonzero entry */
  bool symmetric;
  double dominance; /* a row's sum over its diagonal entry, on average */
  /* About r^dimension rows lie within r couplings of a row, and all within `radius`. */
  double dimension;
  double radius;
  bool is_network; /* a few couplings lead from any row to most others */
} Properties;

PetscErrorCode auto_examine(PC pc, Properties *found);

/* plan.c. The description says in words what was found. */
PetscErrorCode auto_plan(PC pc, Plan *plan, char *description, size_t size);
/* The work of a factorisation, once its symbolic phase has counted the flops. */
double auto_factorization_work(PC pc, const Plan *plan, double flops);

/* choice.c */
typedef struct {
  SolverIndex built; /* whose preconditioner is ready, or SOLVERS */
  double
      iterations_left; /* negative if auto is a mere preconditioner, and cannot change its mind */
} Situation;

typedef struct {
  double iterations;
  double best;
} Milestone;

/* One turn of a solver. Its counts are of iterations. */
typedef struct {
  PetscInt start;
  double budget; /* as dear as the cheapest other solver */
  double least;  /* before it is judged */
  double most;
  int cycle;    /* it fails if this many gain nothing; 0 if it never does */
  double to_go; /* the latest forecast */
  double best;  /* the least norm of the pass */
  double best_before_cycle;
  Milestone milestones[2];
} Trial;

bool auto_share_pc(SolverIndex first, SolverIndex second);
/* Gives SOLVERS if all are ruled out. */
SolverIndex auto_cheapest(const Plan *plan, const Situation *now, SolverIndex except, double *work);
/* These concern the solver plan->at. The context of auto_watch() is the Trial. */
Trial auto_begin_trial(KSP ksp, const Plan *plan, const Situation *now);
KSPWatchFn auto_watch;
void auto_learn_from_failure(KSP ksp, const Trial *trial, Plan *plan);
void auto_learn_from_success(KSP ksp, const Trial *trial, bool had_new_values, Plan *plan);

/* range.c. During a solve: whether no x can meet the tolerance. */
PetscErrorCode auto_proves_no_solution(KSP ksp, bool *proves);
