/* A grid's vectors in HDF5 files: arrays indexed by z, y, x and the field. Each rank reads and
   writes one consecutive part, which file systems take much faster than the many short rows of its
   box. */
#include "sys/hdf5/hdf5.h"
#include "dm/da/private.h"

static Hdf5Shape shape_of(DM da, int axes) {
  Hdf5Shape shape = {0};
  for (int axis = axes - 1; axis >= 0; axis--)
    shape.size[shape.axes++] = da->grid->nodes[axis];
  return shape;
}

static Hdf5Range range_of(Vec natural, const double *entries) {
  return (Hdf5Range){natural->layout.first, natural->layout.local, PETSC_DOUBLE, (void *)entries};
}

static PetscErrorCode in_natural_order(DM da, Vec x, Vec *natural) {
  return dmda_is_natural(da) ? object_assign((void *)natural, x)
                             : dmda_natural_copy(da, x, natural);
}

static PetscErrorCode write_coordinates(DM da, Vec global, PetscViewer viewer) {
  TEMPORARY(Vec, natural);
  PetscCall(in_natural_order(da->grid->coordinate_dm, global, &natural));
  const PetscInt64 nodes = natural->layout.local / da->dimension;
  const double *given = vec_read(natural, ON_HOST);
  SCRATCH_ZEROS(double, points, 3 * nodes);
  for (PetscInt64 n = 0; n < nodes; n++)
    PetscCall(PetscArraycpy(&points[3 * n], &given[da->dimension * n], da->dimension));
  Hdf5Shape shape = shape_of(da, 3);
  hdf5_add_block_axis(viewer, 3, &shape);
  const PetscInt64 first = natural->layout.first / da->dimension;
  return hdf5_write_coordinates(viewer, global, &shape,
                                (Hdf5Range){3 * first, 3 * nodes, PETSC_DOUBLE, points});
}

static PetscErrorCode describe_geometry(DM da, PetscViewer viewer, XdmfGrid *grid) {
  PetscCall(PetscArraycpy(grid->nodes, da->grid->nodes, 3));
  if (coordinates_uniform(da, grid->origin, grid->spacing)) {
    for (int axis = 0; axis < 3; axis++) {
      grid->origin[axis] = axis < da->dimension ? grid->origin[axis] : 0;
      grid->spacing[axis] = grid->nodes[axis] > 1 ? grid->spacing[axis] : 1;
    }
    return PETSC_SUCCESS;
  }
  Vec global;
  PetscCall(DMGetCoordinates(da, &global));
  bool is_missing = !hdf5_find_coordinates(viewer, global);
  PetscCall(comm_any(da->object.comm, &is_missing));
  if (is_missing)
    PetscCall(write_coordinates(da, global, viewer));
  grid->coordinates = hdf5_find_coordinates(viewer, global);
  return PETSC_SUCCESS;
}

static PetscErrorCode add_to_index(DM da, Vec x, const Hdf5Shape *shape, XdmfGrid *grid,
                                   PetscViewer viewer) {
  enum { LABEL_BYTES = 256 };
  SCRATCH(char, text, (size_t)da->grid->fields *LABEL_BYTES);
  SCRATCH(const char *, labels, da->grid->fields);
  for (int field = 0; field < da->grid->fields; field++) {
    char *label = &text[(size_t)field * LABEL_BYTES];
    dmda_field_label(da, x, field, label, LABEL_BYTES);
    labels[field] = label;
  }
  grid->fields = da->grid->fields;
  grid->labels = labels;
  return hdf5_index(viewer, x, shape, grid);
}

PetscErrorCode dmda_write_hdf5(DM da, Vec x, PetscViewer viewer) {
  TEMPORARY(Vec, natural);
  XdmfGrid grid = {0};
  Hdf5Shape shape = shape_of(da, da->dimension);
  hdf5_add_block_axis(viewer, da->grid->fields, &shape);
  PetscCall(in_natural_order(da, x, &natural));
  PetscCall(hdf5_write(viewer, x, &shape, range_of(natural, vec_read(natural, ON_HOST))));
  if (!hdf5_has_index(viewer))
    return PETSC_SUCCESS;
  PetscCall(describe_geometry(da, viewer, &grid));
  return add_to_index(da, x, &shape, &grid, viewer);
}

PetscErrorCode dmda_read_hdf5(DM da, Vec x, PetscViewer viewer) {
  Hdf5Shape found;
  Hdf5Shape needed = shape_of(da, da->dimension);
  hdf5_add_block_axis(viewer, da->grid->fields, &needed);
  PetscCall(hdf5_find(viewer, x, PETSC_DOUBLE, &found));
  PetscCall(hdf5_check_shape(viewer, x, &found, &needed));
  TEMPORARY(Vec, natural);
  PetscCall(VecDuplicate(x, &natural));
  PetscCall(vec_prepare(natural, ON_HOST, false));
  PetscCall(hdf5_read(viewer, x, range_of(natural, vec_write(natural, ON_HOST))));
  PetscCall(DMDANaturalToGlobalBegin(da, natural, INSERT_VALUES, x));
  return DMDANaturalToGlobalEnd(da, natural, INSERT_VALUES, x);
}
