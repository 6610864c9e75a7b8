/* The parts of a DMComposite's vectors, which are windows on them, and its ghost updates. */
#include "dm/composite_private.h"
#include <stdarg.h>

/* Declares `list`, an array of the variable arguments that follow `last`: one for each part. */
#define PER_PART_ARGUMENTS(Type, list, last)                                                       \
  COMPOSITE_OF(self, dm);                                                                          \
  SCRATCH(Type, list, self->count);                                                                \
  va_list arguments;                                                                               \
  va_start(arguments, last);                                                                       \
  for (int k = 0; k < self->count; k++)                                                            \
    (list)[k] = va_arg(arguments, Type);                                                           \
  va_end(arguments)

static PetscErrorCode open_part(DM dm, Vec whole, bool is_local, PetscInt k, Vec *window) {
  COMPOSITE_OF(self, dm);
  PetscCall(composite_check_part(dm, k));
  PetscCall(DMSetUp(dm));
  PetscCall(vec_check(whole, false, is_local ? "local" : "global"));
  PetscCheck(
      is_local ? whole->layout.local == self->layout[true].local
               : layout_equal(&whole->layout, &self->layout[false]),
      PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
      "The vector does not have the sizes of the DMComposite: make it with DMCreate%sVector()",
      is_local ? "Local" : "Global");
  const Part *part = &self->part[k];
  const Layout *layout = &part->layout[is_local];
  PetscCall(vec_create_window(is_local && layout->ranks == 1 ? PETSC_COMM_SELF : dm->object.comm,
                              layout, window));
  PetscCall(vec_window_open(*window, whole, part->offset[is_local]));
  (*window)->locks = whole->locks > 0;
  return dm_attach(*window, part->dm, !is_local);
}

static PetscErrorCode close_part(Vec whole, Vec *window) {
  if (!*window)
    return PETSC_SUCCESS;
  CHECK_OBJECT(*window, vec_class);
  PetscCheck((*window)->owner && (*window)->owner == whole, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "A vector that is restored did not come from DMCompositeGetAccess() on this vector");
  PetscCall(vec_window_close(*window));
  return VecDestroy(window);
}

PetscErrorCode DMCompositeGetAccess(DM dm, Vec global, ...) {
  PER_PART_ARGUMENTS(Vec *, vectors, global);
  for (int k = 0; k < self->count; k++) {
    if (vectors[k])
      PetscCall(open_part(dm, global, false, k, vectors[k]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode DMCompositeRestoreAccess(DM dm, Vec global, ...) {
  PER_PART_ARGUMENTS(Vec *, vectors, global);
  for (int k = 0; k < self->count; k++) {
    if (vectors[k])
      PetscCall(close_part(global, vectors[k]));
  }
  return PETSC_SUCCESS;
}

/* As in PETSc, a count beyond the number of parts means all of them. */
static PetscErrorCode access_array(DM dm, Vec whole, bool is_local, bool opens, PetscInt count,
                                   const PetscInt wanted[], Vec vectors[]) {
  COMPOSITE_OF(self, dm);
  CHECK_POINTER(vectors);
  for (PetscInt n = 0; n < count && (wanted || n < self->count); n++)
    PetscCall(opens ? open_part(dm, whole, is_local, wanted ? wanted[n] : n, &vectors[n])
                    : close_part(whole, &vectors[n]));
  return PETSC_SUCCESS;
}

PetscErrorCode DMCompositeGetAccessArray(DM dm, Vec global, PetscInt count, const PetscInt wanted[],
                                         Vec vectors[]) {
  return access_array(dm, global, false, true, count, wanted, vectors);
}

PetscErrorCode DMCompositeRestoreAccessArray(DM dm, Vec global, PetscInt count,
                                             const PetscInt wanted[], Vec vectors[]) {
  return access_array(dm, global, false, false, count, wanted, vectors);
}

PetscErrorCode DMCompositeGetLocalAccessArray(DM dm, Vec local, PetscInt count,
                                              const PetscInt wanted[], Vec vectors[]) {
  return access_array(dm, local, true, true, count, wanted, vectors);
}

PetscErrorCode DMCompositeRestoreLocalAccessArray(DM dm, Vec local, PetscInt count,
                                                  const PetscInt wanted[], Vec vectors[]) {
  return access_array(dm, local, true, false, count, wanted, vectors);
}

static PetscErrorCode for_each_given(const Composite *self, PetscErrorCode (*call)(DM, Vec *),
                                     Vec *locals[]) {
  for (int k = 0; k < self->count; k++) {
    if (locals[k])
      PetscCall(call(self->part[k].dm, locals[k]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode DMCompositeGetLocalVectors(DM dm, ...) {
  PER_PART_ARGUMENTS(Vec *, locals, dm);
  return for_each_given(self, DMGetLocalVector, locals);
}

PetscErrorCode DMCompositeRestoreLocalVectors(DM dm, ...) {
  PER_PART_ARGUMENTS(Vec *, locals, dm);
  return for_each_given(self, DMRestoreLocalVector, locals);
}

/* The parts take turns, since one DM may be several of them and has one halo. */
static PetscErrorCode update_part(DM dm, int k, bool to_global, Vec global, InsertMode mode,
                                  Vec local) {
  DM part = ((Composite *)dm->data)->part[k].dm;
  TEMPORARY(Vec, window);
  PetscCall(open_part(dm, global, false, k, &window));
  PetscCall(to_global ? DMLocalToGlobal(part, local, mode, window)
                      : DMGlobalToLocal(part, window, mode, local));
  return close_part(global, &window);
}

static PetscErrorCode update_given(DM dm, bool to_global, Vec global, InsertMode mode,
                                   Vec locals[]) {
  COMPOSITE_OF(self, dm);
  CHECK_POINTER(locals);
  for (int k = 0; k < self->count; k++) {
    if (locals[k])
      PetscCall(update_part(dm, k, to_global, global, mode, locals[k]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode DMCompositeScatterArray(DM dm, Vec global, Vec locals[]) {
  return update_given(dm, false, global, INSERT_VALUES, locals);
}

PetscErrorCode DMCompositeScatter(DM dm, Vec global, ...) {
  PER_PART_ARGUMENTS(Vec, locals, global);
  return DMCompositeScatterArray(dm, global, locals);
}

PetscErrorCode DMCompositeGatherArray(DM dm, InsertMode mode, Vec global, Vec locals[]) {
  return update_given(dm, true, global, mode, locals);
}

PetscErrorCode DMCompositeGather(DM dm, InsertMode mode, Vec global, ...) {
  PER_PART_ARGUMENTS(Vec, locals, global);
  return DMCompositeGatherArray(dm, mode, global, locals);
}

static PetscErrorCode update_whole(DM dm, bool to_global, Vec global, InsertMode mode, Vec local) {
  for (int k = 0; k < ((Composite *)dm->data)->count; k++) {
    TEMPORARY(Vec, window);
    PetscCall(open_part(dm, local, true, k, &window));
    PetscCall(update_part(dm, k, to_global, global, mode, window));
    PetscCall(close_part(local, &window));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode composite_global_to_local(DM dm, Vec global, InsertMode mode, Vec local) {
  return update_whole(dm, false, global, mode, local);
}

PetscErrorCode composite_local_to_global(DM dm, Vec local, InsertMode mode, Vec global) {
  return update_whole(dm, true, global, mode, local);
}

PetscErrorCode composite_local_to_local(DM dm, Vec from, InsertMode mode, Vec to) {
  const Composite *self = dm->data;
  for (int k = 0; k < self->count; k++) {
    TEMPORARY(Vec, source);
    TEMPORARY(Vec, target);
    PetscCall(open_part(dm, to, true, k, &target));
    if (from != to)
      PetscCall(open_part(dm, from, true, k, &source));
    PetscCall(DMLocalToLocalBegin(self->part[k].dm, source ? source : target, mode, target));
    PetscCall(DMLocalToLocalEnd(self->part[k].dm, source ? source : target, mode, target));
    PetscCall(close_part(from, &source));
    PetscCall(close_part(to, &target));
  }
  return PETSC_SUCCESS;
}
