/* The preconditioner sor: successive over-relaxation within each rank's diagonal block B. With M
   for one sweep on B (sparse/factor/sor.c), it applies two nested iterations, each from a zero
   guess:

       `iterations` times:         z += y,   where y approximates B^-1 (r - P z) by
       `local_iterations` times:   y += M^-1 (r - P z - B y).

   Only the outer one exchanges values between the ranks. MatSOR is the same, from any guess. */
#include "sparse/factor/sor.h"
#include "ksp/pc/factor/private.h"

typedef struct {
  MatSORType sweep;
  double omega;
  double shift;
  PetscInt iterations;
  PetscInt local_iterations;
  bool analysed;
  SorPattern pattern;
  LocalFactors factors;
  VecList work;
  Vec window[3]; /* on the local parts of vectors */
} Sor;

/* The bits of the SOR_LOCAL_ types lie two above those of the plain ones, and mean the same. */
static bool sweeps(const Sor *sor, MatSORType direction) {
  return (sor->sweep | sor->sweep >> 2) & direction;
}

/* As in PETSc, a block matrix relaxes its blocks, and another sparse matrix its inodes if omega is
   1 and there is no shift. */
static int group_size(PC pc) {
  const Sor *sor = pc->data;
  if (pc->P->family == MAT_BAIJ || pc->P->family == MAT_SBAIJ)
    return pc->P->rows.block;
  return sor->omega == 1 && sor->shift == 0 && pc->P->family != MAT_DENSE ? SOR_INODES : 1;
}

static PetscErrorCode factor_sparse(PC pc, SorSweep sweep) {
  Sor *sor = pc->data;
  SCOPED_BY(mat_blocks_destroy) MatBlocks blocks = {0};
  FactorInput A;
  PetscCall(local_factors_get_input(pc, &blocks, &A));
  if (!sor->analysed)
    PetscCall(sor_symbolic(A, group_size(pc), sweep.shift != 0, &sor->pattern));
  sor->analysed = true;
  BadPivot bad;
  PetscCall(sor_numeric(A, &sor->pattern, sweep, pc_may_round(pc), &sor->factors.sparse, &bad));
  return local_factors_end(pc, bad);
}

static PetscErrorCode reset(PC pc) {
  Sor *sor = pc->data;
  PetscCall(vec_list_clear(&sor->work));
  PetscCall(DESTROY_ALL(&sor->window[0], &sor->window[1], &sor->window[2]));
  sor->analysed = false;
  PetscCall(sor_pattern_destroy(&sor->pattern));
  return local_factors_destroy(&sor->factors);
}

/* A grid matrix has a symmetric sweep of its own. Where that declines, sparse factors take over. */
static PetscErrorCode setup(PC pc, bool new_pattern) {
  Sor *sor = pc->data;
  const SorSweep sweep = {.forward = sweeps(sor, SOR_FORWARD_SWEEP),
                          .backward = sweeps(sor, SOR_BACKWARD_SWEEP),
                          .omega = sor->omega,
                          .shift = sor->shift};
  PetscCall(factor_check_matrix(pc));
  if (new_pattern)
    PetscCall(reset(pc));
  if (sweep.forward && sweep.backward && sweep.shift == 0)
    PetscCall(stencil_factor_sor(pc->P, sweep.omega, pc_may_round(pc), &sor->factors.stencil));
  return sor->factors.stencil ? triangular_destroy(&sor->factors.sparse) : factor_sparse(pc, sweep);
}

/* r = b - B x */
static PetscErrorCode block_residual(PC pc, bool transpose, Vec b, Vec x, Vec r) {
  Sor *sor = pc->data;
  Mat block;
  PetscCall(MatGetDiagonalBlock(pc->P, &block));
  const Vec whole[] = {b, x, r};
  for (int k = 0; k < 3; k++) {
    if (!sor->window[k])
      PetscCall(vec_create_window(PETSC_COMM_SELF, &block->rows, &sor->window[k]));
    PetscCall(vec_window_open(sor->window[k], whole[k], 0));
  }
  PetscCall(mat_multiply_add(block, transpose, -1, sor->window[1], sor->window[0], sor->window[2]));
  for (int k = 0; k < 3; k++)
    PetscCall(vec_window_close(sor->window[k]));
  return PETSC_SUCCESS;
}

/* The outer iteration or, if `local`, the inner one. */
static PetscErrorCode iterate(PC pc, bool transpose, bool local, Vec b, Vec x) {
  Sor *sor = pc->data;
  const PetscInt steps = local ? sor->local_iterations : sor->iterations;
  if (steps > 1)
    PetscCall(vec_list_grow(&sor->work, b, pc->P->place, local ? 4 : 2));
  for (PetscInt step = 0; step < steps; step++) {
    Vec r = step ? sor->work.at[local ? 2 : 0] : b;
    Vec change = step ? sor->work.at[local ? 3 : 1] : x;
    if (step)
      PetscCall(local ? block_residual(pc, transpose, b, x, r)
                      : mat_multiply_add(pc->P, transpose, -1, x, b, r));
    if (step && sor->shift != 0)
      PetscCall(VecAXPY(r, -sor->shift, x));
    PetscCall(local ? local_factors_solve(pc, &sor->factors, transpose, r, change)
                    : iterate(pc, transpose, true, r, change));
    if (step)
      PetscCall(VecAXPY(x, 1, change));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  LOG_EVENT("MatSOR");
  return iterate(pc, transpose, false, r, z);
}

static PetscErrorCode create(PC pc) {
  *(Sor *)pc->data =
      (Sor){.sweep = SOR_LOCAL_SYMMETRIC_SWEEP, .omega = 1, .iterations = 1, .local_iterations = 1};
  return PETSC_SUCCESS;
}

static PetscErrorCode options(PC pc) {
  Sor *sor = pc->data;
  Sor wanted = *sor;
  PetscCall(
      option_real(pc, "-pc_sor_omega", "Relaxation factor, between 0 and 2", &wanted.omega, NULL));
  PetscCall(option_real(pc, "-pc_sor_diagonal_shift", "Added to the diagonal that sor sees",
                        &wanted.shift, NULL));
  PetscCall(option_int(pc, "-pc_sor_its", "Iterations of sor", &wanted.iterations, NULL));
  PetscCall(option_int(pc, "-pc_sor_lits", "Sweeps in each iteration of sor",
                       &wanted.local_iterations, NULL));
  bool asked[SOR_LOCAL_SYMMETRIC_SWEEP + 1] = {0};
  PetscCall(option_bool(pc, "-pc_sor_forward", "Sweep forward", &asked[SOR_FORWARD_SWEEP], NULL));
  PetscCall(
      option_bool(pc, "-pc_sor_backward", "Sweep backward", &asked[SOR_BACKWARD_SWEEP], NULL));
  PetscCall(
      option_bool(pc, "-pc_sor_symmetric", "Sweep both ways", &asked[SOR_SYMMETRIC_SWEEP], NULL));
  PetscCall(option_bool(pc, "-pc_sor_local_forward", "The same as -pc_sor_forward",
                        &asked[SOR_LOCAL_FORWARD_SWEEP], NULL));
  PetscCall(option_bool(pc, "-pc_sor_local_backward", "The same as -pc_sor_backward",
                        &asked[SOR_LOCAL_BACKWARD_SWEEP], NULL));
  PetscCall(option_bool(pc, "-pc_sor_local_symmetric", "The same as -pc_sor_symmetric",
                        &asked[SOR_LOCAL_SYMMETRIC_SWEEP], NULL));
  for (int type = SOR_FORWARD_SWEEP; type <= SOR_LOCAL_SYMMETRIC_SWEEP; type++) {
    if (asked[type])
      PetscCall(PCSORSetSymmetric(pc, type));
  }
  PetscCall(CHANGE(pc, sor->shift, wanted.shift));
  PetscCall(PCSORSetOmega(pc, wanted.omega));
  return PCSORSetIterations(pc, wanted.iterations, wanted.local_iterations);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Sor *sor = pc->data;
  const char *direction = !sweeps(sor, SOR_BACKWARD_SWEEP)  ? "forward"
                          : !sweeps(sor, SOR_FORWARD_SWEEP) ? "backward"
                                                            : "symmetric";
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "type = %s%s, iterations = %" PetscInt_FMT
                                   ", local iterations = %" PetscInt_FMT ", omega = %g\n",
                                   sor->sweep > SOR_SYMMETRIC_SWEEP ? "local_" : "", direction,
                                   sor->iterations, sor->local_iterations, sor->omega));
  return local_factors_view(&sor->factors, viewer);
}

const PCMethod pc_sor = {.name = PCSOR,
                         .data_bytes = sizeof(Sor),
                         .create = create,
                         .options = options,
                         .setup = setup,
                         .apply = apply,
                         .view = view,
                         .reset = reset};

PC_GETTER(PCSORGetOmega, pc_sor, Sor, PetscReal, omega)
PC_GETTER(PCSORGetSymmetric, pc_sor, Sor, MatSORType, sweep)

PetscErrorCode PCSORSetOmega(PC pc, PetscReal omega) {
  TO_SET(Sor, sor, pc, pc_data(pc, &pc_sor));
  PetscCheck(omega > 0 && omega < 2, pc->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The relaxation factor must lie between 0 and 2, not at %g", omega);
  return CHANGE(pc, sor->omega, omega);
}

PetscErrorCode PCSORSetSymmetric(PC pc, MatSORType type) {
  TO_SET(Sor, sor, pc, pc_data(pc, &pc_sor));
  CHECK_ENUM(type, SOR_FORWARD_SWEEP, SOR_LOCAL_SYMMETRIC_SWEEP);
  return CHANGE(pc, sor->sweep, type);
}

static PetscInt count_or_default(PetscInt given, PetscInt current) {
  return given == PETSC_CURRENT ? current : given == PETSC_DETERMINE ? 1 : given;
}

PetscErrorCode PCSORSetIterations(PC pc, PetscInt iterations, PetscInt local) {
  TO_SET(Sor, sor, pc, pc_data(pc, &pc_sor));
  iterations = count_or_default(iterations, sor->iterations);
  local = count_or_default(local, sor->local_iterations);
  PetscCheck(iterations > 0 && local > 0, pc->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "SOR needs at least one iteration and one local iteration");
  sor->iterations = iterations;
  sor->local_iterations = local;
  return PETSC_SUCCESS;
}

PetscErrorCode PCSORGetIterations(PC pc, PetscInt *iterations, PetscInt *local) {
  PetscCall(pc_check_type(pc, &pc_sor));
  const Sor *sor = pc->data;
  GIVE(iterations, sor->iterations);
  GIVE(local, sor->local_iterations);
  return PETSC_SUCCESS;
}

/* MatSOR keeps one PC on the matrix for each sweep, since programs alternate between them. A PC has
   the matrix only during a call, or neither would ever be freed. */
static PetscErrorCode get_relaxer(Mat A, MatSORType sweep, PC *pc) {
  char key[32];
  (void)snprintf(key, sizeof key, "MatSOR %d", sweep);
  PetscCall(PetscObjectQuery(&A->object, key, (PetscObject *)pc));
  if (*pc)
    return PETSC_SUCCESS;
  TEMPORARY(PC, made);
  PetscCall(PCCreate(A->object.comm, &made));
  PetscCall(PCSetType(made, PCSOR));
  PetscCall(PCSORSetSymmetric(made, sweep));
  made->only_double = true;
  *pc = made;
  return PetscObjectCompose(&A->object, key, &made->object);
}

/* From a guess, the sweeps are those from zero for its error. */
static PetscErrorCode relax_matrix(PC pc, bool zero_guess, Vec b, Vec x) {
  Sor *sor = pc->data;
  PetscCall(PCSetUp(pc));
  PetscCheck(!pc->built.failed, pc->object.comm, PETSC_ERR_MAT_LU_ZRPVT, "MatSOR failed: %s",
             pc->cause);
  if (zero_guess)
    return apply(pc, false, b, x);
  PetscCall(vec_list_grow(&sor->work, b, pc->P->place, 6));
  Vec r = sor->work.at[4];
  Vec change = sor->work.at[5];
  PetscCall(mat_multiply_add(pc->P, false, -1, x, b, r));
  if (sor->shift != 0)
    PetscCall(VecAXPY(r, -sor->shift, x));
  PetscCall(apply(pc, false, r, change));
  return VecAXPY(x, 1, change);
}

PetscErrorCode MatSOR(Mat A, Vec b, PetscReal omega, MatSORType flags, PetscReal shift,
                      PetscInt iterations, PetscInt local, Vec x) {
  CHECK_MAT(A);
  CHECK_VEC(b);
  CHECK_VEC_WRITABLE(x);
  CHECK_DISTINCT(b, x);
  CHECK_VEC_FITS(b, A, &A->rows, "the rows of A");
  CHECK_VEC_FITS(x, A, &A->columns, "the columns of A");
  const MatSORType sweep = flags & ~SOR_ZERO_INITIAL_GUESS;
  PetscCheck(sweep >= SOR_FORWARD_SWEEP && sweep <= SOR_LOCAL_SYMMETRIC_SWEEP, A->object.comm,
             PETSC_ERR_SUP,
             "MatSOR takes a forward, backward or symmetric sweep, with or without "
             "SOR_ZERO_INITIAL_GUESS, not the flags %d",
             flags);
  PC pc;
  PetscCall(get_relaxer(A, sweep, &pc));
  PetscCall(PCSORSetOmega(pc, omega));
  PetscCall(PCSORSetIterations(pc, iterations, local));
  PetscCall(CHANGE(pc, ((Sor *)pc->data)->shift, shift));
  PetscCall(PCSetOperators(pc, A, A));
  const PetscErrorCode status = relax_matrix(pc, flags & SOR_ZERO_INITIAL_GUESS, b, x);
  PetscCall(PCSetOperators(pc, NULL, NULL));
  PetscCall(status);
  return vec_refresh_held_arrays(x);
}
