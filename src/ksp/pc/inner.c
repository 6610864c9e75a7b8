/* Solvers inside a preconditioner. */
#include "comm/comm.h"
#include "ksp/ksp.h"

PetscErrorCode pc_inner_create(PC pc, MPI_Comm comm, const char *suffix, KSP *inner) {
  PetscCall(KSPCreate(comm, inner));
  (*inner)->inner = true;
  (*inner)->pc->only_double = pc->only_double;
  PetscCall(object_adopt(pc, *inner, suffix));
  PetscCall(object_adopt(pc, (*inner)->pc, suffix));
  return KSPSetType(*inner, KSPPREONLY);
}

PetscErrorCode pc_inner_connect(PC pc, KSP inner, Mat A, Mat P, bool is_new) {
  PetscCall(KSPSetOperators(inner, A, P));
  return is_new && pc->from_options ? KSPSetFromOptions(inner) : PETSC_SUCCESS;
}

static void inherit_failure(PC pc, KSP inner) {
  const char *prefix = prefix_of(inner);
  if (inner->pc->failure == PC_SUBPC_ERROR)
    pc_fail(pc, PC_SUBPC_ERROR, "%s", inner->pc->cause);
  else if (inner->pc->failure)
    pc_fail(pc, PC_SUBPC_ERROR, "%s (in -%spc_type %s, on rank %d)", inner->pc->cause, prefix,
            inner->pc->object.type, pc->object.rank);
  else
    pc_fail(pc, PC_SUBPC_ERROR, "the inner solver -%sksp_type %s ended with %s", prefix,
            inner->object.type, KSPConvergedReasons[inner->run.reason]);
}

PetscErrorCode pc_inner_setup(PC pc, KSP inner) {
  inner->pc->frozen = false;
  if (pc->renewing && inner->pc->built.keeps_old_parts && !inner->pc->reuse)
    PetscCall(pc_renew(inner->pc));
  PetscCall(KSPSetUp(inner));
  PetscCall(KSPSetUpOnBlocks(inner));
  pc->built.keeps_old_parts |= inner->pc->built.keeps_old_parts && !inner->pc->reuse;
  if (inner->pc->built.failed)
    inherit_failure(pc, inner);
  return PETSC_SUCCESS;
}

PetscErrorCode pc_inner_solve(PC pc, KSP inner, bool transpose, Vec b, Vec x) {
  inner->pc->frozen = pc->reuse || pc->frozen;
  PetscCall(ksp_solve(inner, transpose, b, x));
  if (inner->run.reason < 0 && inner->run.reason != KSP_DIVERGED_ITS)
    inherit_failure(pc, inner);
  return PETSC_SUCCESS;
}

PetscErrorCode pc_inner_apply(PC pc, KSP inner, bool transpose, Vec b, Vec x) {
  if (inner->settings.nonzero_guess)
    PetscCall(VecZeroEntries(x));
  return pc_inner_solve(pc, inner, transpose, b, x);
}

PetscErrorCode pc_inner_view(PC pc, KSP inner, PetscViewer viewer) {
  if (inner && inner->object.ranks == pc->object.ranks)
    return KSPView(inner, viewer);
  MPI_Comm comm = inner ? inner->object.comm : PETSC_COMM_SELF;
  int first = pc->object.rank;
  PetscViewer part;
  PetscCall(comm_broadcast(comm, 0, &first, sizeof first));
  PetscCall(PetscViewerGetSubViewer(viewer, comm, &part));
  if (inner && first == 0)
    PetscCall(KSPView(inner, part));
  return PetscViewerRestoreSubViewer(viewer, comm, &part);
}
