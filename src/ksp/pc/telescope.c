/* The preconditioner telescope: z = P^-1 r by an inner solver on fewer ranks, for a system so small
   that messages cost more than arithmetic. The ranks form runs of `factor`. The first of each run
   takes over the rows of the others, which wait while it solves. */
#include "comm/comm.h"
#include "ksp/ksp.h"

typedef struct {
  PetscInt factor;
  bool split;    /* `comm` has been made */
  MPI_Comm comm; /* of the ranks that solve; MPI_COMM_NULL on the others */
  KSP solver;
  Mat gathered;
  VecScatter gather;
  Vec r; /* this rank's gathered rows, as vectors of its own */
  Vec z;
  Vec inner_r; /* the same entries, as vectors of `comm` */
  Vec inner_z;
} Telescope;

/* Gives the rows that this rank solves for. */
static void gathered_rows(PC pc, PetscInt *first, PetscInt *count) {
  const PetscInt factor = ((Telescope *)pc->data)->factor, rank = pc->object.rank;
  const PetscInt run = rank % factor ? 0 : PetscMin(factor, pc->object.ranks - rank);
  *first = pc->P->rows.first;
  *count = pc->P->rows.range[rank + run] - *first;
}

static PetscErrorCode create_solver(PC pc, Telescope *self) {
  const bool solves = pc->object.rank % self->factor == 0;
  PetscCall(comm_split(pc->object.comm, solves ? 0 : MPI_UNDEFINED, &self->comm));
  self->split = true;
  if (!solves)
    return PETSC_SUCCESS;
  return pc_inner_create(pc, self->comm, "telescope_", &self->solver);
}

static PetscErrorCode create_vectors(PC pc, Telescope *self, PetscInt first, PetscInt count) {
  TEMPORARY(Vec, model);
  TEMPORARY(IS, rows);
  SCOPED_BY(layout_destroy) Layout own = {0};
  PetscCall(MatCreateVecs(pc->P, &model, NULL));
  PetscCall(layout_create(PETSC_COMM_SELF, count, count, 1, &own));
  PetscCall(vec_create_like(PETSC_COMM_SELF, &own, model->place, &self->r));
  PetscCall(VecDuplicate(self->r, &self->z));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, count, first, 1, &rows));
  PetscCall(VecScatterCreate(model, rows, self->r, NULL, &self->gather));
  if (!self->solver)
    return PETSC_SUCCESS;
  PetscCall(vec_create_window(self->comm, &self->gathered->rows, &self->inner_r));
  return vec_create_window(self->comm, &self->gathered->rows, &self->inner_z);
}

/* Gives the gathered matrix a null space of P, through `attach`. */
static PetscErrorCode gather_space(Telescope *self, MatNullSpace space,
                                   PetscErrorCode (*attach)(Mat, MatNullSpace)) {
  if (!space || (!space->has_constant && !space->count))
    return self->solver ? attach(self->gathered, NULL) : PETSC_SUCCESS;
  SCRATCH_ZEROS(Vec, vectors, space->count);
  for (int k = 0; k < space->count; k++) {
    PetscCall(
        vec_scatter(self->gather, space->vectors[k], self->r, INSERT_VALUES, SCATTER_FORWARD));
    if (!self->solver)
      continue;
    PetscCall(MatCreateVecs(self->gathered, &vectors[k], NULL));
    PetscCall(vec_window_open(self->inner_r, self->r, 0));
    PetscCall(VecCopy(self->inner_r, vectors[k]));
    PetscCall(vec_window_close(self->inner_r));
  }
  if (!self->solver)
    return PETSC_SUCCESS;
  TEMPORARY(MatNullSpace, gathered);
  PetscCall(MatNullSpaceCreate(self->comm, space->has_constant, space->count, vectors, &gathered));
  for (int k = 0; k < space->count; k++)
    PetscCall(VecDestroy(&vectors[k]));
  return attach(self->gathered, gathered);
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  Telescope *self = pc->data;
  const bool is_new = !self->split;
  PetscInt first, count;
  gathered_rows(pc, &first, &count);
  bool too_many = count >= INT32_MAX;
  PetscCall(comm_any(pc->object.comm, &too_many));
  PetscCheck(!too_many, pc->object.comm, PETSC_ERR_SUP,
             "A rank can gather under 2^31 rows: lower -pc_telescope_reduction_factor");
  if (is_new)
    PetscCall(create_solver(pc, self));
  PetscCall(mat_gather(pc->P, self->comm, first, (int)count, &self->gathered));
  if (!self->gather)
    PetscCall(create_vectors(pc, self, first, count));
  PetscCall(gather_space(self, pc->P->null_space, MatSetNullSpace));
  PetscCall(gather_space(self, pc->P->transpose_null_space, MatSetTransposeNullSpace));
  PetscCall(gather_space(self, pc->P->near_null_space, MatSetNearNullSpace));
  if (!self->solver)
    return PETSC_SUCCESS;
  return pc_inner_connect(pc, self->solver, self->gathered, self->gathered, is_new);
}

static PetscErrorCode setup_inner(PC pc) {
  KSP solver = ((Telescope *)pc->data)->solver;
  return solver ? pc_inner_setup(pc, solver) : PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  const Telescope *self = pc->data;
  PetscCall(vec_scatter(self->gather, r, self->r, INSERT_VALUES, SCATTER_FORWARD));
  if (self->solver) {
    PetscCall(vec_window_open(self->inner_r, self->r, 0));
    PetscCall(vec_window_open(self->inner_z, self->z, 0));
    PetscCall(pc_inner_apply(pc, self->solver, transpose, self->inner_r, self->inner_z));
    PetscCall(vec_window_close(self->inner_z));
    PetscCall(vec_window_close(self->inner_r));
  }
  return vec_scatter(self->gather, self->z, z, INSERT_VALUES, SCATTER_REVERSE);
}

static PetscErrorCode options(PC pc) {
  PetscInt factor = ((Telescope *)pc->data)->factor;
  PetscCall(option_int(pc, "-pc_telescope_reduction_factor", "One rank in so many solves", &factor,
                       NULL));
  return PCTelescopeSetReductionFactor(pc, factor);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Telescope *self = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "reduction factor = %" PetscInt_FMT "\n", self->factor));
  return self->split ? pc_inner_view(pc, self->solver, viewer) : PETSC_SUCCESS;
}

static PetscErrorCode reset(PC pc) {
  Telescope *self = pc->data;
  if (self->solver)
    PetscCall(KSPReset(self->solver));
  return DESTROY_ALL(&self->gathered, &self->gather, &self->inner_r, &self->inner_z, &self->r,
                     &self->z);
}

static PetscErrorCode destroy(PC pc) {
  Telescope *self = pc->data;
  PetscCall(KSPDestroy(&self->solver));
  if (self->split && self->comm != MPI_COMM_NULL)
    PetscCallMPI(MPI_Comm_free(&self->comm));
  self->split = false;
  return PETSC_SUCCESS;
}

const PCMethod pc_telescope = {
    .name = PCTELESCOPE,
    .data_bytes = sizeof(Telescope),
    .defaults = &(Telescope){.factor = 1},
    .options = options,
    .setup = setup,
    .setup_inner = setup_inner,
    .apply = apply,
    .view = view,
    .reset = reset,
    .destroy = destroy,
};

PetscErrorCode PCTelescopeSetReductionFactor(PC pc, PetscInt factor) {
  TO_SET(Telescope, self, pc, pc_data(pc, &pc_telescope));
  PetscCheck(factor >= 1, pc->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The reduction factor of telescope must be 1 or more, not %" PetscInt_FMT, factor);
  if (factor == self->factor)
    return PETSC_SUCCESS;
  PetscCall(pc_invalidate(pc));
  self->factor = factor;
  return destroy(pc);
}

PC_GETTER(PCTelescopeGetReductionFactor, pc_telescope, Telescope, PetscInt, factor)
PC_GETTER(PCTelescopeGetKSP, pc_telescope, Telescope, KSP, solver)
