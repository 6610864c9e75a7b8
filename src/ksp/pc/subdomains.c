#include "ksp/pc/subdomains.h"

PetscErrorCode subdomains_create(PC pc, PetscInt count) {
  Subdomains *all = pc->data;
  SCOPED_BY(layout_destroy) Layout numbering = {0};
  PetscCall(layout_create(pc->object.comm, count, PETSC_DECIDE, 1, &numbering));
  *all = (Subdomains){.count = count, .first = numbering.first, .total = numbering.global};
  PetscCall(PetscCalloc2(count, &all->part, count, &all->solver));
  return PetscCalloc2(count, &all->A, count, &all->P);
}

PetscErrorCode subdomains_setup(PC pc, ExtractFn *extract) {
  const Subdomains *all = pc->data;
  const bool two_matrices = pc->use_A && pc->A != pc->P;
  PetscCall(extract(pc, pc->P, all->P));
  if (two_matrices)
    PetscCall(extract(pc, pc->A, all->A));
  for (PetscInt k = 0; k < all->count; k++) {
    Mat P = all->P[k];
    const bool is_new = !all->solver[k];
    if (is_new) {
      PetscCall(pc_inner_create(pc, P->object.comm, "sub_", &all->solver[k]));
      PetscCall(vec_create_window(P->object.comm, &P->rows, &all->part[k].r));
      PetscCall(vec_create_window(P->object.comm, &P->rows, &all->part[k].z));
    }
    PetscCall(pc_inner_connect(pc, all->solver[k], two_matrices ? all->A[k] : P, P, is_new));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode subdomains_setup_inner(PC pc) {
  const Subdomains *all = pc->data;
  for (PetscInt k = 0; k < all->count; k++)
    PetscCall(pc_inner_setup(pc, all->solver[k]));
  return PETSC_SUCCESS;
}

PetscErrorCode subdomains_solve(PC pc, bool transpose, Vec r, Vec z) {
  const Subdomains *all = pc->data;
  vec_write(z, z->place);
  for (PetscInt k = 0; k < all->count; k++) {
    const Subdomain *part = &all->part[k];
    PetscCall(vec_window_open(part->r, r, part->offset));
    PetscCall(vec_window_open(part->z, z, part->offset));
    const PetscErrorCode status = pc_inner_apply(pc, all->solver[k], transpose, part->r, part->z);
    PetscCall(vec_window_close(part->z));
    PetscCall(vec_window_close(part->r));
    PetscCall(status);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode subdomains_view(PC pc, PetscViewer viewer) {
  const Subdomains *all = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "Local solver information for first block is in the "
                                           "following KSP and PC objects on rank 0:\n"));
  return pc_inner_view(pc, all->count > 0 ? all->solver[0] : NULL, viewer);
}

PetscErrorCode subdomains_reset(PC pc) {
  Subdomains *all = pc->data;
  for (PetscInt k = 0; all->part && k < all->count; k++)
    PetscCall(DESTROY_ALL(&all->solver[k], &all->part[k].r, &all->part[k].z));
  PetscCall(MatDestroyMatrices(all->count, &all->A));
  PetscCall(MatDestroyMatrices(all->count, &all->P));
  return PetscFree2(all->part, all->solver);
}

PetscErrorCode subdomains_get_solvers(PC pc, const PCMethod *method, PetscInt *count,
                                      PetscInt *first, KSP **solvers) {
  PetscCall(pc_check_type(pc, method));
  const Subdomains *all = pc->data;
  PetscCheck(all->part, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There are no blocks yet: call KSPSetUp or PCSetUp first");
  GIVE(count, all->count);
  GIVE(first, all->first);
  GIVE(solvers, all->solver);
  return PETSC_SUCCESS;
}
