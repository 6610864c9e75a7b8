/* Every rank gathers the whole system and solves it by itself: for small coarse problems. */
#include "ksp/ksp.h"

typedef struct {
  KSP solver;
  Mat whole;
  VecScatter gather;
  Vec r;
  Vec z;
  Vec mine; /* a window on z */
} Redundant;

PetscErrorCode PCRedundantGetKSP(PC pc, KSP *ksp) {
  PetscCall(pc_check_type(pc, &pc_redundant));
  CHECK_POINTER(ksp);
  Redundant *redundant = pc->data;
  if (!redundant->solver) {
    PetscCall(pc_inner_create(pc, PETSC_COMM_SELF, "redundant_", &redundant->solver));
    PetscCall(PCSetType(redundant->solver->pc, PCLU));
  }
  *ksp = redundant->solver;
  return PETSC_SUCCESS;
}

static PetscErrorCode create_vectors(PC pc, Redundant *redundant) {
  Vec model;
  PetscCall(MatCreateVecs(pc->P, &model, NULL));
  PetscCall(VecScatterCreateToAll(model, &redundant->gather, &redundant->r));
  PetscCall(VecDestroy(&model));
  PetscCall(VecDuplicate(redundant->r, &redundant->z));
  return vec_create_window(pc->object.comm, &pc->P->rows, &redundant->mine);
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  Redundant *redundant = pc->data;
  const PetscInt rows = pc->P->rows.global;
  const bool is_new = !redundant->whole;
  KSP solver;
  PetscCheck(rows < INT32_MAX, pc->object.comm, PETSC_ERR_SUP,
             "%" PetscInt_FMT " rows are too many to gather on one rank", rows);
  PetscCall(PCRedundantGetKSP(pc, &solver));
  if (pc->object.ranks == 1)
    PetscCall(object_assign(&redundant->whole, pc->P));
  else
    PetscCall(mat_gather(pc->P, PETSC_COMM_SELF, 0, (int)rows, &redundant->whole));
  if (is_new && pc->object.ranks > 1)
    PetscCall(create_vectors(pc, redundant));
  PetscCall(KSPSetOperators(solver, redundant->whole, redundant->whole));
  return is_new && pc->from_options ? KSPSetFromOptions(solver) : PETSC_SUCCESS;
}

static PetscErrorCode setup_inner(PC pc) {
  return pc_inner_setup(pc, ((Redundant *)pc->data)->solver);
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  const Redundant *redundant = pc->data;
  if (pc->object.ranks == 1)
    return pc_inner_solve(pc, redundant->solver, transpose, r, z);
  PetscCall(VecScatterBegin(redundant->gather, r, redundant->r, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(redundant->gather, r, redundant->r, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(pc_inner_solve(pc, redundant->solver, transpose, redundant->r, redundant->z));
  PetscCall(vec_window_open(redundant->mine, redundant->z, (int)z->layout.first));
  PetscCall(VecCopy(redundant->mine, z));
  return vec_window_close(redundant->mine);
}

static PC delegate(PC pc) {
  KSP solver = ((Redundant *)pc->data)->solver;
  return solver && solver->method == &ksp_preonly ? solver->pc : NULL;
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Redundant *redundant = pc->data;
  if (!redundant->solver)
    return PETSC_SUCCESS;
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "First (color=0) of %d PCs follows\n", pc->object.ranks));
  return pc_inner_view(pc, redundant->solver, viewer);
}

static PetscErrorCode reset(PC pc) {
  Redundant *redundant = pc->data;
  if (redundant->solver)
    PetscCall(KSPReset(redundant->solver));
  PetscCall(MatDestroy(&redundant->whole));
  PetscCall(VecScatterDestroy(&redundant->gather));
  PetscCall(VecDestroy(&redundant->r));
  PetscCall(VecDestroy(&redundant->z));
  return VecDestroy(&redundant->mine);
}

static PetscErrorCode destroy(PC pc) {
  return KSPDestroy(&((Redundant *)pc->data)->solver);
}

const PCMethod pc_redundant = {
    .name = PCREDUNDANT,
    .data_bytes = sizeof(Redundant),
    .setup = setup,
    .setup_inner = setup_inner,
    .apply = apply,
    .delegate = delegate,
    .view = view,
    .reset = reset,
    .destroy = destroy,
};
