/* Solves with many right-hand sides.

   Each column ends with an ordinary solve, which tests, verifies and reports it. Before that it
   may get a head start, which leaves that solve nothing to do but judge:

     - With preonly, the preconditioner is applied to all columns at once.
     - A method that has `resume` runs on several columns side by side, each in a solver of its
       own, and their products with A are formed in one pass over it. The iterates are those of
       separate solves, so columns that are dependent do no harm, as they would in a block method.
 */
#include "base/fast_path.h"
#include "ksp/ksp.h"
#include "mat/dense.h"

/* Columns in flight, unless the program says. Each has the method's work vectors. */
enum { USUAL_BATCH = 8 };

typedef struct {
  KSP solver;
  Vec b, x;
  PetscInt column; /* -1 if it is idle */
} Lane;

typedef struct {
  KSP ksp;
  bool transpose;
  Mat B, X;
  Vec b, x;
  int lanes;
  Lane *lane;
  KSPConvergedReason reason; /* of the worst column so far */
  PetscInt iterations;
  double norm;
  char cause[sizeof((KSP)NULL)->cause];
} Columns;

static PetscErrorCode release(Columns *c) {
  for (int k = 0; k < c->lanes; k++)
    PetscCall(DESTROY_ALL(&c->lane[k].solver, &c->lane[k].b, &c->lane[k].x));
  PetscCall(PetscFree(c->lane));
  return DESTROY_ALL(&c->b, &c->x);
}

static void load_column(const Columns *c, PetscInt j, bool with_x, Vec b, Vec x) {
  dense_get_column(c->B, j, b);
  if (with_x)
    dense_get_column(c->X, j, x);
}

static PetscErrorCode finish_column(Columns *c, PetscInt j, PetscInt head_start, Vec b, Vec x) {
  KSP ksp = c->ksp;
  const KSPRun *run = &ksp->run;
  /* Only the first failure is kept for the user, who cannot read a reason between two. */
  const KSPRequest request = {.owner_reports = c->reason < 0, .head_start = head_start};
  PetscCall(ksp_check_and_solve(ksp, request, c->transpose, b, x));
  dense_set_column(c->X, j, x);
  if (c->reason >= 0 && (run->reason < 0 || run->iterations >= c->iterations)) {
    c->reason = run->reason;
    c->iterations = run->iterations;
    c->norm = run->norm;
    const char *cause = "";
    if (run->reason < 0)
      PetscCall(ksp_explain_failure(ksp, &cause));
    PetscCall(PetscStrncpy(c->cause, cause, sizeof c->cause));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode solve_in_turn(Columns *c, PetscInt head_start) {
  for (PetscInt j = 0; j < c->B->columns.global; j++) {
    load_column(c, j, head_start > 0 || c->ksp->settings.nonzero_guess, c->b, c->x);
    PetscCall(finish_column(c, j, head_start, c->b, c->x));
  }
  return PETSC_SUCCESS;
}

/* Whether nothing needs to see the solves from their start. */
static bool may_start_ahead(KSP ksp) {
  return !ksp->monitors && !ksp->test && !ksp->history.norms && !ksp->settings.keeps_spectrum &&
         !ksp->settings.relative_to_first && !ksp->pc->method->drive && !ksp->pc->built.failed;
}

static bool applies_to_all(KSP ksp) {
  Mat A = ksp->pc->A;
  return ksp->method == &ksp_preonly && ksp->pc->method->apply_many && may_start_ahead(ksp) &&
         !ksp->settings.nonzero_guess && !A->null_space && !A->transpose_null_space;
}

/* The work vectors of several columns leave the cache, so sharing pays only if the matrix is the
   larger part of the traffic. With CG and Jacobi on one core, it lost on 7 entries a row and on
   280,000 entries, and gained on 27 a row and 2.4 million. */
static PetscErrorCode shares_products(const Columns *c, bool *shares) {
  const double least_per_row = 20, least_per_rank = 1e6;
  KSP ksp = c->ksp;
  Mat A = ksp->pc->A;
  MatInfo info;
  *shares = !c->transpose && ksp->method->resume && A->kind->multiply_dense &&
            may_start_ahead(ksp) && c->B->columns.global > 1 && ksp->settings.batch_size != 1;
  if (!*shares)
    return PETSC_SUCCESS;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  const bool pays = info.nz_used >=
                    fmax(least_per_row * (double)A->rows.global, least_per_rank * A->object.ranks);
  *shares = fast_path("shared_products", pays || ksp->settings.batch_size > 1);
  return PETSC_SUCCESS;
}

static PetscErrorCode create_lanes(Columns *c) {
  KSP ksp = c->ksp;
  const PetscInt batch = ksp->settings.batch_size > 0 ? ksp->settings.batch_size : USUAL_BATCH;
  const int count = (int)PetscMin(batch, c->B->columns.global);
  PetscCall(PetscCalloc1(count, &c->lane));
  c->lanes = count;
  PetscCall(ksp_release_work(ksp)); /* which leaves only settings in the method's data */
  for (Lane *lane = c->lane; lane < c->lane + count; lane++) {
    lane->column = -1;
    PetscCall(MatCreateVecs(ksp->pc->A, &lane->x, &lane->b));
    PetscCall(KSPCreate(ksp->object.comm, &lane->solver));
    PetscCall(ksp_set_method(lane->solver, ksp->method));
    PetscCall(object_assign(&lane->solver->pc, ksp->pc));
    memcpy(lane->solver->data, ksp->data, ksp->method->data_bytes);
    lane->solver->settings = ksp->settings;
  }
  return PETSC_SUCCESS;
}

/* A column whose pass went wrong, or whose tolerance is relative to its guess, starts again. */
static PetscErrorCode retire(Columns *c, Lane *lane) {
  const KSPRun *run = &lane->solver->run;
  const bool is_sound = (run->reason > 0 || run->reason == KSP_DIVERGED_ITS) &&
                        (run->b_norm > 0 || !c->ksp->settings.nonzero_guess);
  const PetscInt j = lane->column;
  lane->column = -1;
  if (!is_sound)
    load_column(c, j, c->ksp->settings.nonzero_guess, lane->b, lane->x);
  return finish_column(c, j, is_sound ? run->iterations : 0, lane->b, lane->x);
}

/* Runs a lane until it wants a product, or no column is left for it. */
static PetscErrorCode run_lane(Columns *c, Lane *lane, PetscInt *next) {
  KSP solver = lane->solver;
  while (lane->column >= 0 || *next < c->B->columns.global) {
    if (lane->column < 0) {
      lane->column = (*next)++;
      load_column(c, lane->column, solver->settings.nonzero_guess, lane->b, lane->x);
      PetscCall(ksp_start_resumable(solver, lane->b, lane->x));
    }
    PetscCall(solver->method->resume(solver));
    if (!solver->run.reason)
      break;
    PetscCall(retire(c, lane));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode solve_side_by_side(Columns *c) {
  PetscCall(create_lanes(c));
  SCRATCH(Vec, in, c->lanes);
  SCRATCH(Vec, out, c->lanes);
  for (PetscInt next = 0;;) {
    int waiting = 0;
    for (Lane *lane = c->lane; lane < c->lane + c->lanes; lane++) {
      PetscCall(run_lane(c, lane, &next));
      in[waiting] = lane->solver->run.wanted.x;
      out[waiting] = lane->solver->run.wanted.y;
      waiting += lane->column >= 0;
    }
    if (waiting == 0)
      return PETSC_SUCCESS;
    PetscCall(mat_multiply_many(c->ksp->pc->A, waiting, in, out));
  }
}

static PetscErrorCode solve_columns(KSP ksp, bool transpose, Mat B, Mat X) {
  PetscCall(KSPSetUp(ksp));
  PetscCheck(!ksp->run.solving, ksp->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The KSP is in the middle of a solve: a callback needs a KSP of its own");
  PetscCall(KSPSetUpOnBlocks(ksp));
  Mat A = ksp->pc->A;
  PetscCall(pc_check_columns(A, transpose, B, X));
  LOG_EVENT("KSPMatSolve");
  SCOPED_BY(release) Columns c = {ksp, transpose, B, X, .reason = KSP_CONVERGED_ITS};
  PetscCall(transpose ? MatCreateVecs(A, &c.b, &c.x) : MatCreateVecs(A, &c.x, &c.b));
  if (applies_to_all(ksp)) {
    PetscCall(transpose ? PCMatApplyTranspose(ksp->pc, B, X) : PCMatApply(ksp->pc, B, X));
    PetscCall(solve_in_turn(&c, ksp->pc->failure ? 0 : 1));
  } else {
    bool shares;
    PetscCall(shares_products(&c, &shares));
    PetscCall(shares ? solve_side_by_side(&c) : solve_in_turn(&c, 0));
  }
  ksp->run.reason = c.reason;
  ksp->run.iterations = c.iterations;
  ksp->run.norm = c.norm;
  memcpy(ksp->cause, c.cause, sizeof c.cause);
  return dense_end_write(X);
}

PetscErrorCode KSPMatSolve(KSP ksp, Mat B, Mat X) {
  return solve_columns(ksp, false, B, X);
}

PetscErrorCode KSPMatSolveTranspose(KSP ksp, Mat B, Mat X) {
  return solve_columns(ksp, true, B, X);
}
