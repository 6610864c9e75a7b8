/* Showing a grid, and its vectors and matrices in natural order. */
#include "dm/da/private.h"
#include "sys/viewer.h"

#define PRINT(...) PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, __VA_ARGS__))

PetscErrorCode dmda_view(DM da, PetscViewer viewer) {
  char sizes[128];
  char ranges[256];
  int used = 0;
  for (int axis = 0; axis < da->dimension; axis++)
    used += snprintf(sizes + used, sizeof sizes - used, " %c %" PetscInt_FMT, "MNP"[axis],
                     da -> grid -> nodes[axis]);
  for (int axis = 0; axis < da->dimension; axis++)
    used += snprintf(sizes + used, sizeof sizes - used, " %c %d", "mnp"[axis],
                     da -> grid -> ranks[axis]);
  used = 0;
  for (int axis = 0, rest = da->object.rank; axis < da->dimension;
       rest /= da->grid->ranks[axis++]) {
    const PetscInt *start = &da->grid->start[axis][rest % da->grid->ranks[axis]];
    used += snprintf(ranges + used, sizeof ranges - used,
                     "%s%c range of indices: %" PetscInt_FMT " %" PetscInt_FMT, axis ? ", " : "",
                     "XYZ"[axis], start[0], start[1]);
  }
  PRINT("Processor [%d]%s w %d s %d\n", da->object.rank, sizes, da->grid->fields, da->grid->width);
  PRINT("%s\n", ranges);
  if (da->dimension == 3 && da->grid->coordinates) {
    double low[3];
    double high[3];
    PetscCall(DMGetLocalBoundingBox(da, low, high));
    PRINT("Lower left corner %g %g %g : Upper right %g %g %g\n", low[0], low[1], low[2], high[0],
          high[1], high[2]);
  }
  return PetscViewerFlush(viewer);
}

/* Whether a viewer is to get the entries in the order in which they are held. */
static bool keeps_order(DM da, PetscViewer viewer) {
  return dmda_is_natural(da) || viewer->format == PETSC_VIEWER_NATIVE ||
         viewer->format == PETSC_VIEWER_ASCII_INFO ||
         viewer->format == PETSC_VIEWER_ASCII_INFO_DETAIL;
}

static PetscErrorCode name_like(PetscObject original, PetscObject copy) {
  if (original->name)
    PetscCall(PetscObjectSetName(copy, original->name));
  return PetscObjectSetOptionsPrefix(copy, original->prefix);
}

PetscErrorCode dmda_view_vec(Vec x, PetscViewer viewer) {
  DM da = (DM)x->grid;
  if (viewer->kind == VIEWER_VTK)
    return dmda_write_vtk(da, x, viewer);
  if (viewer->kind == VIEWER_HDF5)
    return dmda_write_hdf5(da, x, viewer);
  if (viewer->kind == VIEWER_PNG)
    return dmda_write_picture(da, x, viewer);
  if (keeps_order(da, viewer))
    return vec_view_plain(x, viewer);
  TEMPORARY(Vec, natural);
  PetscCall(dmda_natural_copy(da, x, &natural));
  PetscCall(name_like(&x->object, &natural->object));
  return vec_view_plain(natural, viewer);
}

PetscErrorCode dmda_load_vec(Vec x, PetscViewer viewer) {
  DM da = (DM)x->grid;
  if (viewer->kind == VIEWER_HDF5)
    return dmda_read_hdf5(da, x, viewer);
  if (keeps_order(da, viewer))
    return vec_load_plain(x, viewer);
  TEMPORARY(Vec, natural);
  PetscCall(VecDuplicate(x, &natural));
  PetscCall(vec_load_plain(natural, viewer));
  PetscCall(DMDANaturalToGlobalBegin(da, natural, INSERT_VALUES, x));
  return DMDANaturalToGlobalEnd(da, natural, INSERT_VALUES, x);
}

PetscErrorCode dmda_view_mat(Mat A, PetscViewer viewer) {
  DM da = (DM)A->grid;
  if (keeps_order(da, viewer) || viewer_shows_nothing(viewer) || !mat_has_entries(A))
    return mat_view_plain(A, viewer);
  SCRATCH(PetscInt, row, A->rows.local);
  for (int n = 0; n < A->rows.local; n++)
    row[n] = A->rows.first + n;
  AO ao;
  TEMPORARY(IS, order);
  TEMPORARY(Mat, natural);
  PetscCall(DMDAGetAO(da, &ao));
  PetscCall(AOApplicationToPetsc(ao, A->rows.local, row));
  PetscCall(ISCreateGeneral(A->object.comm, A->rows.local, row, PETSC_USE_POINTER, &order));
  PetscCall(MatPermute(A, order, order, &natural));
  PetscCall(name_like(&A->object, &natural->object));
  return mat_view_plain(natural, viewer);
}

void dmda_field_label(DM da, Vec x, int field, char *label, size_t size) {
  const char *vector = x->object.name;
  const char *name = da->grid->field_names[field];
  char numbered[32];
  snprintf(numbered, sizeof numbered, "field%d", field);
  if (vector && (name || da->grid->fields > 1))
    snprintf(label, size, "%s.%s", vector, name ? name : numbered);
  else
    snprintf(label, size, "%s", vector ? vector : name ? name : numbered);
}
