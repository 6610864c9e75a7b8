/* The inside of a DMComposite. Arrays of two are indexed by `is_local`. */
#pragma once

#include "dm/private.h"
#include <petscdmcomposite.h>

typedef struct {
  DM dm;
  Layout layout[2]; /* of its own vectors; a local one is empty if it has none */
  int offset[2];    /* of its entries among this rank's in the composite's vectors */
} Part;

typedef struct {
  DMMethod method; /* dm_composite, less what some part cannot do */
  int count;
  Part *part;
  Layout layout[2];
  ISLocalToGlobalMapping mapping; /* made on first use */
  PetscErrorCode (*couple)(DM, Mat, PetscInt *, PetscInt *, PetscInt, PetscInt, PetscInt, PetscInt);
} Composite;

/* Opens a public function: refuses a DM of another type. */
#define COMPOSITE_OF(name, dm)                                                                     \
  PetscCall(composite_check(dm));                                                                  \
  Composite *name = (dm)->data
PetscErrorCode composite_check(DM dm);

PetscErrorCode composite_global_to_local(DM dm, Vec global, InsertMode mode, Vec local);
PetscErrorCode composite_local_to_global(DM dm, Vec local, InsertMode mode, Vec global);
PetscErrorCode composite_local_to_local(DM dm, Vec from, InsertMode mode, Vec to);

PetscErrorCode composite_get_mapping(DM dm, ISLocalToGlobalMapping *mapping);
PetscErrorCode composite_describe_row(DM dm, PetscInt row, char *text, size_t size);
PetscErrorCode composite_create_fields(DM dm, PetscInt *count, char ***names, IS **rows, DM **dms);
PetscErrorCode composite_create_sub_dm(DM dm, PetscInt count, const PetscInt fields[], IS *rows,
                                       DM *sub);
PetscErrorCode composite_check_part(DM dm, PetscInt part);
