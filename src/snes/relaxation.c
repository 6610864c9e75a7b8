/* The solvers without a Jacobian: nonlinear Richardson, x -= lambda F(x); nonlinear Gauss-Seidel,
   which solves F_i = 0 for x_i in turn, by the program's sweep or by secant steps; and the
   program's own solver.

   Brune, Knepley, Smith and Tu, "Composing scalable nonlinear algebraic solvers" (2015), as PETSc's
   manual page SNESNGS cites it. */
#include "snes/snes.h"
#include "snes/snes_kernels.h"

PetscErrorCode snes_fixed_point_direction(SNES snes) {
  PetscCall(snes_refresh(snes));
  if (snes->run.reason)
    return PETSC_SUCCESS;
  PetscCall(VecCopy(snes->npc ? snes->x : snes->f, snes->setup.y));
  if (snes->npc) {
    PetscCall(snes_inner_solve(snes, snes->npc, snes->b, snes->setup.y,
                               snes_share_problem(snes, snes->npc) ? snes->f : NULL));
    PetscCall(VecAYPX(snes->setup.y, -1, snes->x));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode richardson_step(SNES snes) {
  PetscCall(snes_fixed_point_direction(snes));
  return snes->run.reason ? PETSC_SUCCESS : snes_search(snes);
}

const SNESMethod snes_nrichardson = {.applies_left_npc = true,
                                     .applies_right_npc = true,
                                     .search = SNESLINESEARCHSECANT,
                                     .max_it = 10000,
                                     .max_funcs = 30000,
                                     .step = richardson_step};

typedef struct {
  bool secant;
  int colors;
  Vec color;
} GaussSeidel;

static PetscErrorCode find_colors(SNES snes, GaussSeidel *gs) {
  TEMPORARY(ISColoring, colors);
  if (dm_is_grid(snes->dm)) {
    PetscCall(DMCreateColoring(snes->dm, IS_COLORING_GLOBAL, &colors));
  } else {
    PetscCall(snes_setup_matrices(snes));
    if (!snes->P->assembled)
      PetscCall(SNESComputeJacobian(snes, snes->x, snes->P, snes->P));
    PetscCall(color_columns(snes->P, &colors));
  }
  gs->colors = colors->colors;
  return colors_to_vec(colors, snes->x, &gs->color);
}

/* For a program with no sweep of its own: one secant step for all unknowns of a colour at once. */
static PetscErrorCode secant_sweep(SNES snes, GaussSeidel *gs) {
  Vec moved = snes->setup.work[0];
  Vec moved_f = snes->setup.work[1];
  const Place on = moved->place;
  for (int c = 0; c < gs->colors; c++) {
    PetscCall(perturb_color(snes->x, gs->color, c,
                            (KrillPointStep){true, PETSC_SQRT_MACHINE_EPSILON, 1}, moved));
    PetscCall(snes_function(snes, moved, moved_f, NULL));
    if (!snes->run.f_is_current || snes_is_left_preconditioned(snes))
      PetscCall(snes_function(snes, snes->x, snes->f, NULL));
    snes->run.f_is_current = false;
    SecantArgs args = {NULL, vec_read(snes->f, on), vec_read(moved, on), vec_read(moved_f, on)};
    args.x = vec_update(snes->x, on);
    PetscCall(launch(on, &snes_secant, moved->layout.local, &args));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode gauss_seidel_step(SNES snes) {
  GaussSeidel *gs = snes->data;
  if (snes_problem(snes)->sweep.call && !gs->secant) {
    snes->run.f_is_current = false;
    return SNESComputeNGS(snes, snes->b, snes->x);
  }
  if (!gs->color)
    PetscCall(find_colors(snes, gs));
  for (PetscInt sweep = 0; sweep < snes->settings.sweeps; sweep++)
    PetscCall(secant_sweep(snes, gs));
  return PETSC_SUCCESS;
}

static PetscErrorCode gauss_seidel_options(SNES snes) {
  Tolerances *limit = &snes->settings.point_limit;
  PetscCall(
      option_int(snes, "-snes_ngs_sweeps", "Sweeps in each step", &snes->settings.sweeps, NULL));
  PetscCall(option_real(snes, "-snes_ngs_atol", "For the program's solve at a point: residual",
                        &limit->atol, NULL));
  PetscCall(option_real(snes, "-snes_ngs_rtol", "For the program's solve at a point: reduction",
                        &limit->rtol, NULL));
  PetscCall(option_real(snes, "-snes_ngs_stol", "For the program's solve at a point: step",
                        &limit->stol, NULL));
  PetscCall(option_int(snes, "-snes_ngs_max_it", "For the program's solve at a point: most steps",
                       &limit->max_it, NULL));
  return option_bool(snes, "-snes_ngs_secant", "Use coloured secant steps, not the program's sweep",
                     &((GaussSeidel *)snes->data)->secant, NULL);
}

static PetscErrorCode gauss_seidel_reset(SNES snes) {
  return VecDestroy(&((GaussSeidel *)snes->data)->color);
}

const SNESMethod snes_ngs = {.data_bytes = sizeof(GaussSeidel),
                             .max_it = 10000,
                             .options = gauss_seidel_options,
                             .step = gauss_seidel_step,
                             .reset = gauss_seidel_reset};

typedef struct {
  PetscErrorCode (*solve)(SNES, Vec);
  void *context;
} Shell;

static PetscErrorCode shell_solve(SNES snes) {
  const Shell *shell = snes->data;
  PetscCheck(shell->solve, snes->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "A shell SNES needs SNESShellSetSolve()");
  snes->run.reason = SNES_CONVERGED_ITS;
  snes->run.f_is_current = false;
  return shell->solve(snes, snes->x);
}

const SNESMethod snes_shell = {.data_bytes = sizeof(Shell), .solve = shell_solve};

/* As with other types' settings, these do nothing if an option has chosen another type. */
PetscErrorCode SNESShellSetSolve(SNES snes, PetscErrorCode (*solve)(SNES, Vec)) {
  CHECK_SNES(snes);
  if (snes->method == &snes_shell)
    ((Shell *)snes->data)->solve = solve;
  return PETSC_SUCCESS;
}

PetscErrorCode SNESShellSetContext(SNES snes, void *ctx) {
  CHECK_SNES(snes);
  if (snes->method == &snes_shell)
    ((Shell *)snes->data)->context = ctx;
  return PETSC_SUCCESS;
}

CONTEXT_GETTER(SNESShellGetContext, SNES, snes_class,
               self->method == &snes_shell ? ((Shell *)self->data)->context : NULL)
