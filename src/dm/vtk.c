/* Writes vectors as a VTK XML structured grid (.vts), with one named array for each field. */
#include "dm/grid.h"
#include "sys/viewer.h"
#include <inttypes.h>
#include <string.h>

/* One array of the file: this rank's part, in natural order. */
typedef struct Array {
  struct Array *next;
  char *name; /* NULL for the points */
  int components;
  size_t count;
  double values[];
} Array;

/* The header lists all arrays before the data of any, so the viewer keeps what it has been given,
   and each further vector writes the file anew. */
typedef struct {
  PetscInt nodes[3];
  int vectors;
  Array *arrays;
} Contents;

static PetscErrorCode destroy_contents(void *data) {
  Contents *contents = data;
  while (contents->arrays) {
    Array *array = contents->arrays;
    contents->arrays = array->next;
    PetscCall(PetscFree2(array->name, array));
  }
  return PetscFree(contents);
}

static PetscErrorCode add_array(Contents *contents, const char *name, int nodes, int components,
                                double **values) {
  Array **link = &contents->arrays;
  while (*link)
    link = &(*link)->next;
  PetscCall(PetscCalloc(sizeof **link + sizeof(double) * nodes * components, link));
  (*link)->components = components;
  (*link)->count = (size_t)nodes * components;
  *values = (*link)->values;
  return PetscStrallocpy(name, &(*link)->name);
}

static PetscErrorCode add_points(Contents *contents, DM da) {
  const int nodes = box_nodes(&da->owned);
  TEMPORARY(DM, placed); /* so that the user's grid gains no coordinates */
  PetscCall(DMClone(da, &placed));
  PetscCall(DMSetVecType(placed, VECSTANDARD));
  if (!placed->coordinates)
    PetscCall(DMDASetUniformCoordinates(placed, 0, 1, 0, 1, 0, 1));
  Vec global;
  TEMPORARY(Vec, natural);
  PetscCall(DMGetCoordinates(placed, &global));
  PetscCall(dmda_natural_copy(placed->coordinate_dm, global, &natural));
  double *points;
  PetscCall(add_array(contents, NULL, nodes, 3, &points));
  const double *given = vec_read(natural, ON_HOST);
  for (size_t n = 0; n < (size_t)nodes; n++) {
    for (int axis = 0; axis < da->dimension; axis++)
      points[3 * n + axis] = *given++;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode add_fields(Contents *contents, DM da, Vec x) {
  const int nodes = box_nodes(&da->owned);
  TEMPORARY(Vec, natural);
  PetscCall(dmda_natural_copy(da, x, &natural));
  const double *given = vec_read(natural, ON_HOST);
  for (int field = 0; field < da->fields; field++) {
    char label[256];
    char name[300];
    dmda_field_label(da, x, field, label, sizeof label);
    snprintf(name, sizeof name, "%s", label);
    for (const Array *array = contents->arrays; array; array = array->next) {
      if (array->name && strcmp(array->name, label) == 0)
        snprintf(name, sizeof name, "%s (%d)", label, contents->vectors * da->fields + field);
    }
    double *values;
    PetscCall(add_array(contents, name, nodes, 1, &values));
    for (size_t n = 0; n < (size_t)nodes; n++)
      values[n] = given[n * da->fields + field];
  }
  contents->vectors++;
  return PETSC_SUCCESS;
}

static void print_escaped(FILE *file, const char *text) {
  for (; *text; text++) {
    if (strchr("&<>\"'", *text))
      fprintf(file, "&#%d;", *text);
    else
      fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
  }
}

static uint64_t array_bytes(const Contents *contents, const Array *array) {
  const PetscInt *nodes = contents->nodes;
  return sizeof(double) * array->components * nodes[0] * nodes[1] * nodes[2];
}

static void print_header(FILE *file, const Contents *contents) {
  char extent[80];
  snprintf(extent, sizeof extent, "0 %" PetscInt_FMT " 0 %" PetscInt_FMT " 0 %" PetscInt_FMT,
           contents->nodes[0] - 1, contents->nodes[1] - 1, contents->nodes[2] - 1);
  fprintf(file,
          "<?xml version=\"1.0\"?>\n"
          "<VTKFile type=\"StructuredGrid\" version=\"1.0\" byte_order=\"BigEndian\" "
          "header_type=\"UInt64\">\n"
          "<StructuredGrid WholeExtent=\"%s\">\n<Piece Extent=\"%s\">\n<Points>\n",
          extent, extent);
  uint64_t offset = 0;
  for (const Array *array = contents->arrays; array; array = array->next) {
    fputs("<DataArray type=\"Float64\" Name=\"", file);
    print_escaped(file, array->name ? array->name : "Position");
    fprintf(file, "\" NumberOfComponents=\"%d\" format=\"appended\" offset=\"%" PRIu64 "\"/>\n%s",
            array->components, offset, array->name ? "" : "</Points>\n<PointData>\n");
    offset += sizeof offset + array_bytes(contents, array);
  }
  fputs("</PointData>\n</Piece>\n</StructuredGrid>\n<AppendedData encoding=\"raw\">\n_", file);
}

PetscErrorCode dmda_write_vtk(DM da, Vec x, PetscViewer viewer) {
  static const char ending[] = "\n</AppendedData>\n</VTKFile>\n";
  const char *suffix = strrchr(viewer->path, '.');
  PetscCheck(suffix && strcasecmp(suffix, ".vts") == 0, da->object.comm, PETSC_ERR_SUP,
             "VTK output is a structured grid, so the name %s must end in .vts", viewer->path);
  Contents *contents = object_attached(viewer, "vtk");
  if (!contents) {
    PetscCall(PetscNew(&contents));
    PetscCall(PetscArraycpy(contents->nodes, da->nodes, 3));
    PetscCall(object_attach(viewer, "vtk", contents, destroy_contents));
    PetscCall(add_points(contents, da));
  }
  PetscCheck(memcmp(contents->nodes, da->nodes, sizeof da->nodes) == 0, da->object.comm,
             PETSC_ERR_ARG_INCOMP, "%s already holds a grid of another size: use another file",
             viewer->path);
  PetscCall(add_fields(contents, da, x));

  PetscCall(viewer_restart(viewer));
  if (viewer->file)
    print_header(viewer->file, contents);
  for (const Array *array = contents->arrays; array; array = array->next) {
    PetscCall(
        viewer_write(viewer, (uint64_t[]){array_bytes(contents, array)}, 1, sizeof(uint64_t)));
    PetscCall(viewer_write_all(viewer, array->values, array->count, sizeof(double)));
  }
  return viewer_write(viewer, ending, sizeof ending - 1, 1);
}
