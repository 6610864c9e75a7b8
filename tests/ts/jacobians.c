/* The forms in which a program gives its Jacobians, on u' = A u with A = tridiag(1, -2, 1). The
   first state is an eigenvector, so backward Euler's result is known exactly. A stage is one linear
   solve, which any fault of its matrix spoils. */
#include "problems.h"

enum { N = 9, STEPS = 4 };

typedef enum {
  RHS_CALLBACK,
  RHS_CONSTANT,
  RHS_SHELL,
  RHS_SHELL_AND_ENTRIES,
  IMPLICIT_CALLBACK,
  BOTH_CALLBACKS, /* F = u' + 2 u, so the two patterns have no entry in common */
  BOTH_IN_ONE_MATRIX,
  CONSTANT_MASS,
  MASS_CALLBACK,
  NO_JACOBIAN,
  PATTERN_ONLY,
  OWN_COLORING,
  FORMS
} Way;

typedef struct {
  Way form;
  TS ts;
  Vec u;
  Mat A, neighbours, given, other;
  MatFDColoring coloring;
  int jacobians;
  double slope; /* with RHS_CALLBACK, the matrix is (1 + slope t) A */
} Heat;

static void heat_destroy(Heat *heat) {
  PetscObject *all[] = {(PetscObject *)&heat->ts,         (PetscObject *)&heat->u,
                        (PetscObject *)&heat->A,          (PetscObject *)&heat->given,
                        (PetscObject *)&heat->neighbours, (PetscObject *)&heat->other,
                        (PetscObject *)&heat->coloring};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(all); k++)
    PetscCallVoid(PetscObjectDestroy(all[k]));
}
#define HEAT(name, ...) __attribute__((cleanup(heat_destroy))) Heat name = {__VA_ARGS__}

/* Zeros are left out of the pattern. */
static PetscErrorCode fill(Mat M, double diagonal, double beside) {
  PetscInt first, end;
  PetscCall(MatGetOwnershipRange(M, &first, &end));
  for (PetscInt i = first; i < end; i++)
    for (PetscInt j = PetscMax(i - 1, 0); j < PetscMin(i + 2, N); j++)
      if ((i == j ? diagonal : beside) != 0)
        PetscCall(MatSetValue(M, i, j, i == j ? diagonal : beside, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(M, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(M, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode create(Mat *M) {
  PetscCall(MatCreate(PETSC_COMM_WORLD, M));
  PetscCall(MatSetSizes(*M, PETSC_DECIDE, PETSC_DECIDE, N, N));
  PetscCall(MatSetFromOptions(*M));
  return MatSetUp(*M);
}

static bool is_split(const Heat *heat) {
  return heat->form == BOTH_CALLBACKS || heat->form == BOTH_IN_ONE_MATRIX;
}

static bool has_mass(const Heat *heat) {
  return heat->form == CONSTANT_MASS || heat->form == MASS_CALLBACK;
}

static PetscErrorCode rhs(TS ts, double t, Vec u, Vec g, void *context) {
  (void)ts;
  const Heat *heat = context;
  PetscCall(MatMult(is_split(heat) ? heat->neighbours : heat->A, u, g));
  return VecScale(g, has_mass(heat) ? 2 : 1 + heat->slope * t);
}

static PetscErrorCode rhs_jacobian(TS ts, double t, Vec u, Mat A, Mat P, void *context) {
  (void)ts, (void)u, (void)A;
  Heat *heat = context;
  const double factor = has_mass(heat) ? 2 : 1 + heat->slope * t;
  heat->jacobians++;
  return fill(P, is_split(heat) ? 0 : -2 * factor, factor);
}

static PetscErrorCode implicit(TS ts, double t, Vec u, Vec udot, Vec f, void *context) {
  if (is_split(context))
    return VecWAXPY(f, 2, u, udot);
  PetscCall(rhs(ts, t, u, f, context));
  return VecAYPX(f, -1, udot);
}

static PetscErrorCode implicit_jacobian(TS ts, double t, Vec u, Vec udot, double shift, Mat A,
                                        Mat P, void *context) {
  (void)ts, (void)t, (void)u, (void)udot, (void)A;
  Heat *heat = context;
  heat->jacobians++;
  return has_mass(heat) ? fill(P, 2 * shift, 0) : fill(P, shift + 2, is_split(heat) ? 0 : -1);
}

static PetscErrorCode apply_shell(Mat shell, Vec x, Vec y) {
  Mat A;
  PetscCall(MatShellGetContext(shell, &A));
  return MatMult(A, x, y);
}

static PetscErrorCode give_shell(Heat *heat) {
  PetscInt n;
  PetscCall(VecGetLocalSize(heat->u, &n));
  PetscCall(MatDestroy(&heat->other));
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, n, n, N, N, heat->A, &heat->other));
  PetscCall(MatShellSetOperation(heat->other, MATOP_MULT, apply_shell));
  if (heat->form == RHS_SHELL)
    return TSSetRHSJacobian(heat->ts, heat->other, heat->other, TSComputeRHSJacobianConstant, NULL);
  return TSSetRHSJacobian(heat->ts, heat->other, heat->given, rhs_jacobian, heat);
}

static PetscErrorCode give_coloring(Heat *heat) {
  TEMPORARY(MatColoring, method);
  TEMPORARY(ISColoring, colors);
  SNES snes;
  PetscCall(MatColoringCreate(heat->given, &method));
  PetscCall(MatColoringApply(method, &colors));
  PetscCall(MatFDColoringCreate(heat->given, colors, &heat->coloring));
  PetscCall(
      MatFDColoringSetFunction(heat->coloring, (MatFDColoringFn *)SNESTSFormFunction, heat->ts));
  PetscCall(TSGetSNES(heat->ts, &snes));
  return SNESSetJacobian(snes, heat->given, heat->given, SNESComputeJacobianDefaultColor,
                         heat->coloring);
}

static PetscErrorCode give_jacobians(Heat *heat) {
  TS ts = heat->ts;
  Mat given = heat->given, other = heat->form == BOTH_IN_ONE_MATRIX ? given : heat->other;
  switch (heat->form) {
  case RHS_CALLBACK:
    return TSSetRHSJacobian(ts, given, given, rhs_jacobian, heat);
  case RHS_CONSTANT:
    PetscCall(TSSetRHSFunction(ts, NULL, TSComputeRHSFunctionLinear, NULL));
    return TSSetRHSJacobian(ts, heat->A, heat->A, TSComputeRHSJacobianConstant, NULL);
  case RHS_SHELL:
  case RHS_SHELL_AND_ENTRIES:
    return give_shell(heat);
  case CONSTANT_MASS:
    PetscCall(fill(given, 2, 0));
    PetscCall(TSSetIJacobian(ts, given, given, TSComputeIJacobianConstant, NULL));
    return TSSetRHSJacobian(ts, other, other, rhs_jacobian, heat);
  case BOTH_CALLBACKS:
  case BOTH_IN_ONE_MATRIX:
  case MASS_CALLBACK:
    PetscCall(TSSetRHSJacobian(ts, other, other, rhs_jacobian, heat));
    return TSSetIJacobian(ts, given, given, implicit_jacobian, heat);
  case IMPLICIT_CALLBACK:
    return TSSetIJacobian(ts, given, given, implicit_jacobian, heat);
  case PATTERN_ONLY:
  case OWN_COLORING:
    PetscCall(fill(given, 7, 7));
    return heat->form == OWN_COLORING
               ? give_coloring(heat)
               : TSSetIJacobian(ts, given, given, TSComputeIJacobianDefaultColor, NULL);
  default:
    return PETSC_SUCCESS;
  }
}

static PetscErrorCode heat_create(Heat *heat, const char *options) {
  PetscCall(create(&heat->A));
  PetscCall(create(&heat->neighbours));
  PetscCall(create(&heat->given));
  PetscCall(create(&heat->other));
  PetscCall(fill(heat->A, -2, 1));
  PetscCall(fill(heat->neighbours, 0, 1));
  PetscCall(MatCreateVecs(heat->A, &heat->u, NULL));
  for (PetscInt i = 0; i < N; i++)
    PetscCall(VecSetValue(heat->u, i, sin(3 * PETSC_PI * (i + 1) / (N + 1)), INSERT_VALUES));
  PetscCall(VecAssemblyBegin(heat->u));
  PetscCall(VecAssemblyEnd(heat->u));
  PetscCall(TSCreate(PETSC_COMM_WORLD, &heat->ts));
  TS ts = heat->ts;
  if (heat->form != IMPLICIT_CALLBACK)
    PetscCall(TSSetRHSFunction(ts, NULL, rhs, heat));
  if (heat->form == IMPLICIT_CALLBACK || is_split(heat) || has_mass(heat))
    PetscCall(TSSetIFunction(ts, NULL, has_mass(heat) ? TSComputeIFunctionLinear : implicit, heat));
  PetscCall(give_jacobians(heat));
  PetscCall(TSSetType(ts, TSBEULER));
  PetscCall(TSSetProblemType(ts, TS_LINEAR));
  EXPECT_GIVES(TSGetProblemType, ts, TSProblemType, TS_LINEAR);
  PetscCall(TSSetTimeStep(ts, 0.5));
  PetscCall(TSSetMaxSteps(ts, STEPS));
  PetscCall(PetscOptionsInsertString(NULL, "-ksp_rtol 1e-7"));
  PetscCall(PetscOptionsInsertString(NULL, options));
  return TSSetFromOptions(ts);
}

static PetscErrorCode halve_step_once(TS ts) {
  PetscInt step;
  PetscCall(TSGetStepNumber(ts, &step));
  return step == 2 ? TSSetTimeStep(ts, 0.25) : PETSC_SUCCESS;
}

static PetscErrorCode expect_exact_decay(Heat *heat) {
  const double rate = 2 - 2 * cos(3 * PETSC_PI / (N + 1)), ends[STEPS + 1] = {0, 0.5, 1, 1.25, 1.5};
  double expected = sqrt((N + 1) / 2.0), norm;
  for (int k = 1; k <= STEPS; k++)
    expected /= 1 + (ends[k] - ends[k - 1]) * rate * (1 + heat->slope * ends[k]);
  PetscCall(TSSetPreStep(heat->ts, halve_step_once));
  PetscCall(TSSolve(heat->ts, heat->u));
  PetscCall(VecNorm(heat->u, NORM_2, &norm));
  PetscCheck(fabs(norm / expected - 1) < 1e-5, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
             "Form %d gives %g, not %g", heat->form, norm, expected);
  PetscCall(MatNorm(heat->A, NORM_INFINITY, &norm));
  EXPECT(norm == 4); /* the program's matrix is as it was */
  return PETSC_SUCCESS;
}

TEST(each_form_of_the_jacobian_gives_the_exact_step) {
  for (Way form = RHS_CALLBACK; form < FORMS; form++) {
    HEAT(heat, .form = form);
    PetscCall(heat_create(&heat, ""));
    PetscCall(expect_exact_decay(&heat));
  }
  return PETSC_SUCCESS;
}

TEST(options_replace_each_given_jacobian_by_differences) {
  static const char *const options[] = {"-snes_mf", "-snes_mf_operator", "-snes_fd",
                                        "-snes_fd_color", "-ts_fd_color"};
  static const Way forms[] = {RHS_CALLBACK, RHS_CONSTANT, IMPLICIT_CALLBACK, BOTH_CALLBACKS};
  EACH_CASE(k, PETSC_STATIC_ARRAY_LENGTH(options)) {
    for (size_t f = 0; f < PETSC_STATIC_ARRAY_LENGTH(forms); f++) {
      HEAT(heat, .form = forms[f]);
      PetscCall(heat_create(&heat, options[k]));
      PetscCall(expect_exact_decay(&heat));
    }
    PetscCall(PetscOptionsClearValue(NULL, options[k]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode count_builds(PetscInt *count) {
  PetscLogEvent event;
  PetscEventPerfInfo info;
  PetscCall(PetscLogEventRegister("PCSetUp", 0, &event));
  PetscCall(PetscLogEventGetPerfInfo(PETSC_DETERMINE, event, &info));
  *count = info.count;
  return PETSC_SUCCESS;
}

TEST(a_linear_problem_is_set_up_again_only_when_its_matrix_changes) {
  static const struct {
    Way form;
    double slope;
    bool is_declared;
    int jacobians, builds;
  } cases[] = {{RHS_CONSTANT, 0, false, 0, 2},
               {RHS_CALLBACK, 0, false, STEPS, 2},
               {IMPLICIT_CALLBACK, 0, false, STEPS, 2},
               {IMPLICIT_CALLBACK, 0, true, 2, 2},
               {RHS_CALLBACK, 1, false, STEPS, STEPS}};
  PetscCall(PetscLogDefaultBegin());
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(cases); k++) {
    HEAT(heat, .form = cases[k].form, .slope = cases[k].slope);
    PetscInt before, after;
    PetscCall(heat_create(&heat, "-pc_type jacobi"));
    PetscCall(KrillTSSetConstantJacobian(heat.ts, cases[k].is_declared));
    PetscCall(count_builds(&before));
    PetscCall(expect_exact_decay(&heat));
    PetscCall(count_builds(&after));
    EXPECT_CLOSE(heat.jacobians, cases[k].jacobians, 0);
    EXPECT_CLOSE(after - before, cases[k].builds, 0);
  }
  return PETSC_SUCCESS;
}

TEST(a_constant_matrix_may_be_changed_between_steps) {
  HEAT(heat, .form = RHS_CONSTANT);
  double before, after;
  PetscCall(heat_create(&heat, ""));
  PetscCall(TSSetSolution(heat.ts, heat.u));
  PetscCall(TSStep(heat.ts));
  PetscCall(MatScale(heat.A, 10));
  PetscCall(VecNorm(heat.u, NORM_2, &before));
  PetscCall(TSStep(heat.ts));
  PetscCall(VecNorm(heat.u, NORM_2, &after));
  EXPECT_CLOSE(before / after, 1 + 10 * (1 - cos(3 * PETSC_PI / (N + 1))), 1e-6);
  return PETSC_SUCCESS;
}

TEST(a_program_may_ask_for_the_shifted_jacobian_before_any_step) {
  HEAT(heat, .form = RHS_CONSTANT);
  SNES snes;
  double norm;
  PetscCall(heat_create(&heat, ""));
  PetscCall(TSSetSolution(heat.ts, heat.u));
  PetscCall(TSGetSNES(heat.ts, &snes));
  PetscCall(SNESComputeJacobianDefault(snes, heat.u, heat.other, heat.other, NULL));
  PetscCall(MatNorm(heat.other, NORM_INFINITY, &norm));
  EXPECT_CLOSE(norm, 6, 1e-5);
  for (int shift = 1; shift <= 2; shift++) {
    PetscCall(TSComputeIJacobian(heat.ts, 0, heat.u, heat.u, shift, heat.A, heat.A, PETSC_FALSE));
    PetscCall(MatNorm(heat.A, NORM_INFINITY, &norm));
    EXPECT(norm == 4 + shift);
  }
  return PETSC_SUCCESS;
}

TEST(an_explicit_method_refuses_a_mass_matrix) {
  HEAT(heat, .form = CONSTANT_MASS);
  PetscCall(heat_create(&heat, "-ts_type euler"));
  EXPECT_ERROR(TSSolve(heat.ts, heat.u), "has a mass matrix");
  return PETSC_SUCCESS;
}
