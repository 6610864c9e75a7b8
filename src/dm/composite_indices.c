/* Where the parts of a DMComposite lie in its vectors: index sets, local numberings and fields. */
#include "dm/composite_private.h"
#include <string.h>

static PetscErrorCode create_set(DM dm, int k, bool is_local, IS *set) {
  const Composite *self = dm->data;
  const Part *part = &self->part[k];
  PetscCall(ISCreateStride(is_local ? PETSC_COMM_SELF : dm->object.comm,
                           part->layout[is_local].local,
                           self->layout[is_local].first + part->offset[is_local], 1, set));
  return is_local ? ISSetBlockSize(*set, part->layout[true].block) : PETSC_SUCCESS;
}

static PetscErrorCode create_sets(DM dm, bool is_local, IS *sets[]) {
  COMPOSITE_OF(self, dm);
  CHECK_POINTER(sets);
  PetscCall(DMSetUp(dm));
  PetscCall(PetscCalloc1(self->count, sets));
  for (int k = 0; k < self->count; k++)
    PetscCall(create_set(dm, k, is_local, &(*sets)[k]));
  return PETSC_SUCCESS;
}

PetscErrorCode DMCompositeGetGlobalISs(DM dm, IS *sets[]) {
  return create_sets(dm, false, sets);
}

PetscErrorCode DMCompositeGetLocalISs(DM dm, IS *sets[]) {
  return create_sets(dm, true, sets);
}

static PetscInt owned_by(const Part *part, int rank) {
  return part->layout[false].range[rank + 1] - part->layout[false].range[rank];
}

/* The composite's global index for each entry of a local vector of part k. */
static PetscErrorCode number_part(DM dm, int k, PetscInt *index) {
  const Composite *self = dm->data;
  const Part *part = &self->part[k];
  const int count = part->layout[true].local;
  ISLocalToGlobalMapping own;
  PetscCheck(DM_CAN(part->dm, get_mapping), PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Part %d of the DMComposite, a %s, has no local numbering: use global indices", k,
             part->dm->object.type);
  PetscCall(DMGetLocalToGlobalMapping(part->dm, &own));
  for (int i = 0; i < count; i++)
    index[i] = i;
  PetscCall(ISLocalToGlobalMappingApply(own, count, index, index));
  SCRATCH(PetscInt, shift, dm->object.ranks);
  for (int rank = 0; rank < dm->object.ranks; rank++) {
    shift[rank] = self->layout[false].range[rank] - part->layout[false].range[rank];
    for (int earlier = 0; earlier < k; earlier++)
      shift[rank] += owned_by(&self->part[earlier], rank);
  }
  for (int i = 0; i < count; i++)
    index[i] = index[i] < 0 ? -1 : index[i] + shift[layout_owner(&part->layout[false], index[i])];
  return PETSC_SUCCESS;
}

PetscErrorCode composite_get_mapping(DM dm, ISLocalToGlobalMapping *mapping) {
  Composite *self = dm->data;
  PetscCall(DMSetUp(dm));
  if (!self->mapping) {
    SCRATCH(PetscInt, index, self->layout[true].local);
    for (int k = 0; k < self->count; k++)
      PetscCall(number_part(dm, k, index + self->part[k].offset[true]));
    PetscCall(ISLocalToGlobalMappingCreate(dm->object.comm, 1, self->layout[true].local, index,
                                           PETSC_COPY_VALUES, &self->mapping));
  }
  *mapping = self->mapping;
  return PETSC_SUCCESS;
}

PetscErrorCode DMCompositeGetISLocalToGlobalMappings(DM dm, ISLocalToGlobalMapping *maps[]) {
  COMPOSITE_OF(self, dm);
  CHECK_POINTER(maps);
  ISLocalToGlobalMapping whole;
  PetscCall(composite_get_mapping(dm, &whole));
  PetscCall(PetscCalloc1(self->count, maps));
  for (int k = 0; k < self->count; k++)
    PetscCall(ISLocalToGlobalMappingCreate(dm->object.comm, 1, self->part[k].layout[true].local,
                                           whole->global_block + self->part[k].offset[true],
                                           PETSC_COPY_VALUES, &(*maps)[k]));
  return PETSC_SUCCESS;
}

/* A part is called by its name, or else by its options prefix, or else by its number. */
static PetscErrorCode create_name(DM dm, int k, char **name) {
  const struct _p_PetscObject *part = &((Composite *)dm->data)->part[k].dm->object;
  char number[16];
  PetscCall(PetscSNPrintf(number, sizeof number, "%d", k));
  const bool by_prefix = !part->name && part->prefix && *part->prefix;
  PetscCall(PetscStrallocpy(by_prefix ? part->prefix : part->name ? part->name : number, name));
  if (by_prefix && (*name)[strlen(*name) - 1] == '_')
    (*name)[strlen(*name) - 1] = '\0';
  return PETSC_SUCCESS;
}

PetscErrorCode composite_create_fields(DM dm, PetscInt *count, char ***names, IS **rows, DM **dms) {
  const Composite *self = dm->data;
  *count = self->count;
  PetscCall(create_sets(dm, false, rows));
  PetscCall(PetscCalloc1(self->count, names));
  PetscCall(PetscCalloc1(self->count, dms));
  for (int k = 0; k < self->count; k++) {
    PetscCall(create_name(dm, k, &(*names)[k]));
    PetscCall(object_assign(&(*dms)[k], self->part[k].dm));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode composite_create_sub_dm(DM dm, PetscInt count, const PetscInt fields[], IS *rows,
                                       DM *sub) {
  const Composite *self = dm->data;
  PetscCall(DMSetUp(dm));
  PetscCall(dm_create_like(dm, sub));
  SCOPED PetscInt *index = NULL;
  PetscInt used = 0;
  for (PetscInt f = 0; f < count; f++) {
    PetscCall(composite_check_part(dm, fields[f]));
    const Part *part = &self->part[fields[f]];
    PetscCall(DMCompositeAddDM(*sub, part->dm));
    PetscCall(GROW(index, used + part->layout[false].local));
    for (int i = 0; i < part->layout[false].local; i++)
      index[used++] = self->layout[false].first + part->offset[false] + i;
  }
  PetscCall(count == 1 ? object_assign(sub, self->part[fields[0]].dm) : DMSetUp(*sub));
  return ISCreateGeneral(dm->object.comm, used, index, PETSC_COPY_VALUES, rows);
}

PetscErrorCode composite_describe_row(DM dm, PetscInt row, char *text, size_t size) {
  const Composite *self = dm->data;
  const int owner = layout_owner(&self->layout[false], row);
  int k = 0;
  for (row -= self->layout[false].range[owner]; row >= owned_by(&self->part[k], owner); k++)
    row -= owned_by(&self->part[k], owner);
  row += self->part[k].layout[false].range[owner];
  DM part = self->part[k].dm;
  SCOPED char *name = NULL;
  char place[256];
  PetscCall(create_name(dm, k, &name));
  PetscCall(DM_CAN(part, describe_row)
                ? part->method->describe_row(part, row, place, sizeof place)
                : PetscSNPrintf(place, sizeof place, "entry %" PetscInt_FMT, row));
  return PetscSNPrintf(text, size, "part %s, %s", name, place);
}
