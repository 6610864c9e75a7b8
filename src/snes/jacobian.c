/* The Jacobian: its matrices, the ways of filling them, lags, and a test against differences. */
#include "base/sort.h"
#include "comm/comm.h"
#include "snes/snes.h"

PetscErrorCode snes_create_matrix(SNES snes, Vec x, Mat *A) {
  const Layout *layout = &x->layout;
  PetscCall(MatCreate(snes->object.comm, A));
  PetscCall(MatSetSizes(*A, layout->local, layout->local, layout->global, layout->global));
  PetscCall(MatSetType(*A, mat_type_for(x->place)));
  return MatSetUp(*A);
}

static PetscErrorCode use_matrix_free(SNES snes) {
  if (!snes->A || !mat_is_matrix_free(snes->A)) {
    PetscCall(MatDestroy(&snes->A));
    PetscCall(MatCreateSNESMF(snes, &snes->A));
    /* Secant sweeps are differences themselves, whose noise would swamp the usual short step. */
    if (snes_is_left_preconditioned(snes) && snes->npc->method == &snes_ngs &&
        !snes_problem(snes->npc)->sweep.call)
      PetscCall(MatMFFDSetFunctionError(snes->A, 1e-5));
  }
  if (snes->from_options)
    PetscCall(matrix_free_options(snes->A, snes));
  PC pc = snes->ksp->pc;
  if (snes->settings.matrix_free_operator)
    return PETSC_SUCCESS;
  if (!pc->object.type)
    PetscCall(PCSetType(pc, PCNONE));
  return snes->settings.matrix_free || pc->method == &pc_none ? object_assign(&snes->P, snes->A)
                                                              : PETSC_SUCCESS;
}

PetscErrorCode snes_setup_matrices(SNES snes) {
  KSP ksp;
  PetscCall(SNESGetKSP(snes, &ksp));
  if (!snes->P && snes->A && !mat_is_matrix_free(snes->A))
    PetscCall(object_assign(&snes->P, snes->A));
  /* The Jacobian of x - N(x) can only be had by differences. That of F does not resemble it, and is
     made only for a preconditioner that the user asks for. */
  if (snes->settings.matrix_free || snes_is_left_preconditioned(snes))
    PetscCall(use_matrix_free(snes));
  if (!snes->P && DM_CAN(snes->dm, create_matrix))
    PetscCall(DMCreateMatrix(snes->dm, &snes->P));
  if (!snes->P)
    PetscCall(snes_create_matrix(snes, snes->f, &snes->P));
  return snes->A ? PETSC_SUCCESS : object_assign(&snes->A, snes->P);
}

PetscErrorCode MatMFFDComputeJacobian(SNES snes, Vec x, Mat A, Mat P, void *ctx) {
  (void)snes, (void)P, (void)ctx;
  return matrix_free_follow(A, x);
}

/* Sets one column of P to the differences (moved - f) / step. */
static PetscErrorCode set_column(Mat P, PetscInt column, Vec moved, Vec f, double step) {
  const double *after = vec_read(moved, ON_HOST);
  const double *before = vec_read(f, ON_HOST);
  for (int i = 0; i < f->layout.local; i++) {
    const PetscInt row = f->layout.first + i;
    if (after[i] != before[i] || row == column)
      PetscCall(MatSetValue(P, row, column, (after[i] - before[i]) / step, INSERT_VALUES));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode SNESComputeJacobianDefault(SNES snes, Vec x, Mat A, Mat P, void *ctx) {
  (void)A, (void)ctx;
  CHECK_SNES(snes);
  CHECK_VEC(x);
  CHECK_OBJECT(P, mat_class);
  TEMPORARY(Vec, moved_x);
  TEMPORARY(Vec, moved_f);
  TEMPORARY(Vec, f);
  KrillPointStep step;
  PetscCall(PROVIDE_ALL(x, &moved_x, &moved_f, &f));
  PetscCall(differencing_step(&snes->settings.differencing, x, &step));
  PetscCall(snes_function(snes, x, f, NULL));
  PetscCall(MatSetOption(P, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetOption(P, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  if (P->assembled)
    PetscCall(MatZeroEntries(P));
  for (PetscInt column = 0; column < x->layout.global; column++) {
    const bool mine = layout_owns(&x->layout, column);
    const PetscInt i = column - x->layout.first;
    double h = mine ? KrillPointStepAt_(&step, vec_read(x, ON_HOST)[i]) : 0;
    PetscCall(comm_sum(snes->object.comm, 1, &h));
    PetscCall(VecCopy(x, moved_x));
    double *entry = vec_update(moved_x, ON_HOST);
    if (mine)
      entry[i] += h;
    PetscCall(snes_function(snes, moved_x, moved_f, NULL));
    PetscCall(set_column(P, column, moved_f, f, h));
  }
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY);
}

SNESJacobianFn *snes_jacobian_source(SNES snes) {
  return snes->settings.differences ? snes->settings.differences
                                    : snes_problem(snes)->jacobian.call;
}

/* Without a grid the pattern is P's own. If P has none yet, the program's Jacobian gives it. */
static PetscErrorCode make_coloring(SNES snes, Vec x, Mat P) {
  const Problem *problem = snes_problem(snes);
  if (!P->assembled && problem->jacobian.call &&
      problem->jacobian.call != SNESComputeJacobianDefaultColor)
    PetscCall(problem->jacobian.call(snes, x, P, P, problem->jacobian.context));
  PetscCheck(P->assembled, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Coloured differences need the Jacobian's pattern: assemble the matrix first, set a "
             "DMDA, or use -snes_fd or -snes_mf");
  TEMPORARY(ISColoring, colors);
  PetscCall(color_columns(P, &colors));
  if (DM_CAN(snes->dm, refine_coloring) && dm_has_rows(snes->dm, P->columns.global))
    PetscCall(snes->dm->method->refine_coloring(snes->dm, colors));
  PetscCall(MatFDColoringCreate(P, colors, &snes->setup.coloring));
  PetscCall(MatFDColoringSetFunction(snes->setup.coloring, snes_function, NULL));
  const Differencing *how = &snes->settings.differencing;
  PetscCall(MatFDColoringSetType(snes->setup.coloring, how->by_entry ? MATMFFD_DS : MATMFFD_WP));
  return MatFDColoringSetParameters(snes->setup.coloring, how->error, how->least);
}

Vec snes_known_function(SNES snes, Vec x) {
  const bool known = x == snes->x && snes->run.f_is_current && !snes->run.reason && !snes->b &&
                     !snes_is_left_preconditioned(snes);
  return known ? snes->f : NULL;
}

PetscErrorCode SNESComputeJacobianDefaultColor(SNES snes, Vec x, Mat A, Mat P, void *ctx) {
  (void)A;
  CHECK_SNES(snes);
  CHECK_VEC(x);
  CHECK_OBJECT(P, mat_class);
  /* A stage keeps its TS as the context if the program gives none. */
  if (ctx && !(snes->stage_callbacks && !strcmp(((PetscObject)ctx)->class_of->name, "TS")))
    return MatFDColoringApply(P, ctx, x, snes);
  if (snes_has_point_function(snes))
    return dmda_point_jacobian(snes->dm, &(PointState){POINT_STEADY, .x = x},
                               &snes->settings.differencing, P);
  Vec f = snes_known_function(snes, x);
  if (dm_is_grid(snes->dm)) {
    const GridFunction function = snes_grid_function(snes);
    return dmda_difference_jacobian(snes->dm, &function, &snes->settings.differencing, x, f, P);
  }
  if (!snes->setup.coloring)
    PetscCall(make_coloring(snes, x, P));
  PetscCall(MatFDColoringSetF(snes->setup.coloring, f));
  return MatFDColoringApply(P, snes->setup.coloring, x, snes);
}

PetscErrorCode snes_copy_differences(Mat A, Mat P) {
  return A != P && mat_has_entries(A) ? MatCopy(P, A, DIFFERENT_NONZERO_PATTERN) : PETSC_SUCCESS;
}

PetscErrorCode snes_difference_jacobian(SNES snes, Vec x, Mat A, Mat P) {
  if (mat_is_matrix_free(P))
    return PETSC_SUCCESS;
  /* A pattern that differences have found may lack entries that happened to be zero. */
  snes->setup.has_no_pattern |= !dm_is_grid(snes->dm) && (!P->assembled || P->family == MAT_DENSE);
  PetscCall(snes->setup.has_no_pattern ? SNESComputeJacobianDefault(snes, x, A, P, NULL)
                                       : SNESComputeJacobianDefaultColor(snes, x, A, P, NULL));
  return snes_copy_differences(A, P);
}

static PetscErrorCode fill(SNES snes, Vec x, Mat A, Mat P) {
  void *context = snes->settings.differences ? NULL : snes_problem(snes)->jacobian.context;
  SNESJacobianFn *source = snes_jacobian_source(snes);
  LOG_EVENT("SNESJacobianEval");
  PetscCall(VecLockReadPush(x));
  const PetscErrorCode code =
      source ? source(snes, x, A, P, context) : snes_difference_jacobian(snes, x, A, P);
  PetscCall(VecLockReadPop(x));
  PetscCall(code);
  const bool differenced =
      source == SNESComputeJacobianDefault || source == SNESComputeJacobianDefaultColor;
  return differenced ? snes_copy_differences(A, P) : PETSC_SUCCESS;
}

PetscErrorCode SNESComputeJacobian(SNES snes, Vec x, Mat A, Mat P) {
  DM dm;
  PetscCall(SNESGetDM(snes, &dm));
  CHECK_VEC(x);
  CHECK_OBJECT(A, mat_class);
  CHECK_OBJECT(P, mat_class);
  snes->run.outside_domain = false;
  PetscCall(matrix_free_follow(A, x));
  const bool own_matrix_free = snes->settings.matrix_free || snes_is_left_preconditioned(snes);
  if (mat_is_matrix_free(P) && (own_matrix_free || !snes_jacobian_source(snes)))
    return PETSC_SUCCESS;
  return fill(snes, x, A, P);
}

static PetscErrorCode test_jacobian(SNES snes) {
  PetscViewer out = PETSC_VIEWER_STDOUT_(snes->object.comm);
  PetscCall(PetscViewerASCIIAddTab(out, snes->object.tab_level + 1));
  PetscCall(PetscViewerASCIIPrintf(out, "---------- Testing Jacobian -------------\n"));
  if (snes->run.iteration == 0)
    PetscCall(PetscViewerASCIIPrintf(out, "A correct Jacobian has a ratio near 1e-8.\n"));
  Mat J = mat_has_entries(snes->A) ? snes->A : snes->P;
  TEMPORARY(Mat, gap);
  double norm;
  double gap_norm;
  PetscCall(snes_create_matrix(snes, snes->x, &gap));
  PetscCall(SNESComputeJacobianDefault(snes, snes->x, gap, gap, NULL));
  if (snes->settings.view_jacobian_test) {
    PetscCall(
        PetscViewerASCIIPrintf(out, "Hand-coded Jacobian, finite differences, and the gap\n"));
    PetscCall(MatView(J, out));
    PetscCall(MatView(gap, out));
  }
  PetscCall(MatAYPX(gap, -1, J, DIFFERENT_NONZERO_PATTERN));
  if (snes->settings.view_jacobian_test)
    PetscCall(MatView(gap, out));
  PetscCall(MatNorm(J, NORM_FROBENIUS, &norm));
  PetscCall(MatNorm(gap, NORM_FROBENIUS, &gap_norm));
  PetscCall(PetscViewerASCIIPrintf(out, "||J - Jfd||_F/||J||_F = %g, ||J - Jfd||_F = %g\n",
                                   gap_norm / (norm > 0 ? norm : 1), gap_norm));
  return PetscViewerASCIISubtractTab(out, snes->object.tab_level + 1);
}

/* For multigrid. The callbacks find the coarser grid where they found the fine one. */
static PetscErrorCode rediscretize(void *context, DM grid, Vec state, Mat A) {
  SNES snes = context;
  DM fine = snes->dm;
  Vec b = snes->b;
  const bool has_no_pattern = snes->setup.has_no_pattern;
  TEMPORARY(MatFDColoring, coloring); /* without a DMDA, each level's matrix has its own */
  snes->dm = grid;
  snes->b = NULL;
  SWAP(snes->setup.coloring, coloring);
  const PetscErrorCode code = fill(snes, state, A, A);
  SWAP(snes->setup.coloring, coloring);
  snes->setup.has_no_pattern = has_no_pattern;
  snes->dm = fine;
  snes->b = b;
  return code;
}

/* Counts a step, and says whether a rebuild is due at it. */
static bool is_due(Lag *lag, bool first_step) {
  const bool due = lag->age == 0 || lag->every == -2 ||
                   (lag->every > 0 && (lag->age >= lag->every || (first_step && !lag->persists)));
  lag->every = lag->every == -2 ? -1 : lag->every;
  lag->age = due || lag->every < 0 ? 1 : lag->age + 1;
  return due;
}

PetscErrorCode snes_linearize(SNES snes) {
  PC pc = snes->ksp->pc;
  const bool first_step = snes->run.iteration == 0;
  snes->run.keeps_preconditioner = false;
  snes->run.enough_rtol = 0;
  if (snes->keeps_jacobian && snes->settings.jacobian_lag.age > 0)
    return PETSC_SUCCESS;
  const bool rebuild = is_due(&snes->settings.preconditioner_lag, first_step);
  pc->reuse = !rebuild;
  pc->rediscretize.state = snes->x;
  if (!is_due(&snes->settings.jacobian_lag, first_step))
    return matrix_free_follow(snes->A, snes->x);
  PetscCall(SNESComputeJacobian(snes, snes->x, snes->A, snes->P));
  /* As in PETSc, the lag overrides KSPSetReusePreconditioner. */
  pc->reuse = !rebuild || snes->run.keeps_preconditioner;
  PetscCall(comm_any(snes->object.comm, &snes->run.outside_domain));
  if (snes->run.outside_domain) {
    snes->run.reason = SNES_DIVERGED_JACOBIAN_DOMAIN;
    return PETSC_SUCCESS;
  }
  if (snes->after_jacobian.call)
    PetscCall(snes->after_jacobian.call(snes, snes->after_jacobian.context));
  const bool other_grids = snes_works_on_any_grid(snes) && !snes->lower;
  pc->rediscretize = (Rediscretization){other_grids ? rediscretize : NULL, snes, snes->x};
  if (snes->settings.test_jacobian && mat_has_entries(snes->P))
    PetscCall(test_jacobian(snes));
  return snes->lower ? PETSC_SUCCESS : KSPSetOperators(snes->ksp, snes->A, snes->P);
}
