/* The fields of a DM, as -pc_type fieldsplit takes them. */
#include "dm/private.h"

PetscErrorCode field_decomposition_destroy(FieldDecomposition *fields) {
  for (PetscInt f = 0; f < fields->count; f++) {
    if (fields->names)
      PetscCall(PetscFree(fields->names[f]));
    if (fields->rows)
      PetscCall(ISDestroy(&fields->rows[f]));
    if (fields->dms)
      PetscCall(DMDestroy(&fields->dms[f]));
  }
  fields->count = 0;
  return PetscFree3(fields->names, fields->rows, fields->dms);
}

PetscErrorCode DMCreateFieldDecomposition(DM dm, PetscInt *count, char ***names, IS **rows,
                                          DM **dms) {
  CHECK_DM(dm);
  SCOPED_BY(field_decomposition_destroy) FieldDecomposition all = {0};
  if (dm->method->create_field_decomposition)
    PetscCall(
        dm->method->create_field_decomposition(dm, &all.count, &all.names, &all.rows, &all.dms));
  GIVE(count, all.count);
  GIVE(names, all.names);
  GIVE(rows, all.rows);
  GIVE(dms, all.dms);
  /* What the caller declined goes. */
  all.names = names ? NULL : all.names;
  all.rows = rows ? NULL : all.rows;
  all.dms = dms ? NULL : all.dms;
  return PETSC_SUCCESS;
}

PetscErrorCode DMCreateFieldIS(DM dm, PetscInt *count, char ***names, IS **rows) {
  return DMCreateFieldDecomposition(dm, count, names, rows, NULL);
}

PetscErrorCode DMCreateSubDM(DM dm, PetscInt count, const PetscInt fields[], IS *rows, DM *sub) {
  CHECK_DM_CAN(dm, create_sub_dm, "DMShellSetCreateSubDM");
  PetscCheck(count >= 1 && fields, dm->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "A sub-DM needs at least one field");
  TEMPORARY(IS, made_rows);
  TEMPORARY(DM, made);
  PetscCall(dm->method->create_sub_dm(dm, count, fields, &made_rows, &made));
  GIVE(rows, made_rows);
  GIVE(sub, made);
  made_rows = rows ? NULL : made_rows;
  made = sub ? NULL : made;
  return PETSC_SUCCESS;
}

DM_GETTER(DMGetBlockSize, CHECK_DM, PetscInt,
          dm->method->block_size ? dm->method->block_size(dm) : 1)

PetscErrorCode interlaced_field_rows(MPI_Comm comm, const Layout *layout, PetscInt block,
                                     PetscInt count, const PetscInt fields[], IS *rows) {
  for (int rank = 0; rank <= layout->ranks; rank++)
    PetscCheck(layout->range[rank] % block == 0, comm, PETSC_ERR_ARG_SIZ,
               "The block size %" PetscInt_FMT " must divide the rows of each rank", block);
  const PetscInt nodes = layout->local / block;
  PetscInt *index;
  PetscCall(PetscMalloc1(nodes * count, &index));
  for (PetscInt node = 0; node < nodes; node++) {
    for (PetscInt f = 0; f < count; f++)
      index[node * count + f] = layout->first + node * block + fields[f];
  }
  PetscCall(ISCreateGeneral(comm, nodes * count, index, PETSC_OWN_POINTER, rows));
  return ISSetBlockSize(*rows, count);
}
