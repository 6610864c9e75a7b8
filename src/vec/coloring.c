/* A colour for each column of a matrix. */
#include "vec/private.h"

const char *const ISColoringTypes[] = {"global", "ghosted", "ISColoringType", "IS_COLORING_", NULL};

static PetscErrorCode release(PetscObject object) {
  return PetscFree(((ISColoring)object)->color);
}

const ObjectClass coloring_class = {.name = "ISColoring", .release = release};

PetscErrorCode ISColoringCreate(MPI_Comm comm, PetscInt colors, PetscInt n,
                                const ISColoringValue color[], PetscCopyMode mode,
                                ISColoring *coloring) {
  CHECK_POINTER(coloring);
  CHECK_COUNT(n);
  CHECK_COUNT(colors);
  for (PetscInt k = 0; color && k < n; k++)
    PetscCheck(color[k] < colors, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Colour %d is out of range for %" PetscInt_FMT " colours", color[k], colors);
  ISColoringValue *kept;
  PetscCall(keep_list((size_t)n * sizeof *color, color, mode, &kept));
  PetscCall(object_create(comm, &coloring_class, sizeof **coloring, coloring));
  (*coloring)->colors = (int)colors;
  (*coloring)->count = (int)n;
  (*coloring)->color = kept;
  return comm_allreduce(comm, &(*coloring)->colors, 1, MPI_INT, MPI_MAX);
}

PetscErrorCode ISColoringDestroy(ISColoring *coloring) {
  return object_destroy(&coloring_class, coloring);
}

GETTER(ISColoringGetType, ISColoring, coloring_class, ISColoringType, type)
SETTER(ISColoringSetType, ISColoring, coloring_class, ISColoringType, type)

PetscErrorCode ISColoringGetColors(ISColoring coloring, PetscInt *n, PetscInt *colors,
                                   const ISColoringValue **color) {
  CHECK_OBJECT(coloring, coloring_class);
  GIVE(n, coloring->count);
  GIVE(colors, coloring->colors);
  GIVE(color, coloring->color);
  return PETSC_SUCCESS;
}
