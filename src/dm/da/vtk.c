/* Writes vectors as a VTK XML structured grid (.vts), with one named array for each field.

   The header lists all arrays, and their raw data follows it. Blanks in the header leave room for
   more. So a further vector appends its data and then enters itself in the header, and the file can
   be read at every moment. When the room runs out, the file is copied with several times as much.
 */
#include "base/encode.h"
#include "dm/da/private.h"
#include "sys/viewer.h"
#include <inttypes.h>
#include <search.h>
#include <string.h>

/* The room is the largest of: a least size, a share of the data, and a multiple of the entries. */
enum { LEAST_ROOM = 1 << 14, DATA_PER_ROOM = 64, ROOM_PER_ENTRIES = 8 };

static const char data_opening[] =
    "</PointData>\n</Piece>\n</StructuredGrid>\n<AppendedData encoding=\"raw\">\n_";
static const char ending[] = "\n</AppendedData>\n</VTKFile>\n";

/* What the first rank knows of a file. */
typedef struct {
  PetscInt nodes[3];
  int vectors;
  void *names;   /* of the arrays, as a tree of tsearch() */
  Text header;   /* up to the blanks */
  size_t room;   /* for the header and the blanks */
  uint64_t data; /* bytes that the header's arrays take */
} Contents;

static void free_name(void *name) {
  (void)PetscFree(name);
}

static PetscErrorCode destroy_contents(void *data) {
  Contents *contents = data;
  tdestroy(contents->names, free_name);
  return PetscFree2(contents->header.data, contents);
}

static uint64_t array_bytes(DM da, int components) {
  return sizeof(double) * components * da->grid->nodes[0] * da->grid->nodes[1] * da->grid->nodes[2];
}

static PetscErrorCode list_array(Contents *contents, DM da, const char *name, int components) {
  Text *header = &contents->header;
  PetscCall(text_append(header, "<DataArray type=\"Float64\" Name=\""));
  PetscCall(text_append_xml(header, name));
  PetscCall(text_append(
      header, "\" NumberOfComponents=\"%d\" format=\"appended\" offset=\"%" PRIu64 "\"/>\n",
      components, contents->data));
  contents->data += sizeof(uint64_t) + array_bytes(da, components);
  return PETSC_SUCCESS;
}

static PetscErrorCode list_grid(Contents *contents, DM da) {
  char extent[80];
  snprintf(extent, sizeof extent, "0 %" PetscInt_FMT " 0 %" PetscInt_FMT " 0 %" PetscInt_FMT,
           da->grid->nodes[0] - 1, da->grid->nodes[1] - 1, da->grid->nodes[2] - 1);
  PetscCall(PetscArraycpy(contents->nodes, da->grid->nodes, 3));
  PetscCall(text_append(&contents->header,
                        "<?xml version=\"1.0\"?>\n"
                        "<VTKFile type=\"StructuredGrid\" version=\"1.0\" byte_order=\"BigEndian\" "
                        "header_type=\"UInt64\">\n"
                        "<StructuredGrid WholeExtent=\"%s\">\n<Piece Extent=\"%s\">\n<Points>\n",
                        extent, extent));
  PetscCall(list_array(contents, da, "Position", 3));
  return text_append(&contents->header, "</Points>\n<PointData>\n");
}

static int compare_names(const void *a, const void *b) {
  return strcmp(a, b);
}

/* A name that the file already has gets the number of its array. */
static PetscErrorCode list_fields(Contents *contents, DM da, Vec x) {
  for (int field = 0; field < da->grid->fields; field++) {
    char label[256];
    char *name;
    SCOPED Text unique = {0};
    dmda_field_label(da, x, field, label, sizeof label);
    PetscCall(text_append(&unique, "%s", label));
    while (tfind(unique.data, &contents->names, compare_names))
      PetscCall(text_append(&unique, " (%d)", contents->vectors * da->grid->fields + field));
    PetscCall(PetscStrallocpy(unique.data, &name));
    PetscCheck(tsearch(name, &contents->names, compare_names), PETSC_COMM_SELF, PETSC_ERR_MEM,
               "Out of memory for the name of an array");
    PetscCall(list_array(contents, da, name, 1));
  }
  contents->vectors++;
  return PETSC_SUCCESS;
}

/* Lists the vector's arrays, and brings the file to where their data goes. *unwritten takes the
   length of the end of the header, which is to be written after that data. */
static PetscErrorCode begin_vector(Contents *contents, DM da, Vec x, Output *output,
                                   size_t *unwritten) {
  const size_t old_length = contents->header.length;
  const size_t old_room = contents->room;
  const uint64_t old_data = contents->data;
  if (!contents->vectors)
    PetscCall(list_grid(contents, da));
  PetscCall(list_fields(contents, da, x));
  const size_t length = contents->header.length;
  if (length <= contents->room) {
    *unwritten = length - old_length;
    output_reopen(output, ending);
    return PETSC_SUCCESS;
  }
  contents->room =
      PetscMax(PetscMax(LEAST_ROOM, contents->data / DATA_PER_ROOM), ROOM_PER_ENTRIES * length);
  output_restart(output);
  fprintf(output_stream(output), "%s%*s%s", contents->header.data, (int)(contents->room - length),
          "", data_opening);
  if (old_data)
    output_copy_old(output, (off_t)(old_room + strlen(data_opening)), (off_t)old_data);
  return PETSC_SUCCESS;
}

/* Writes an array of `components` values at each node. The first `taken` come from `given`, where
   the nodes lie `stride` apart, and the rest are zero. */
static PetscErrorCode write_array(DM da, const double *given, int stride, int taken, int components,
                                  PetscViewer viewer) {
  const size_t nodes = (size_t)box_nodes(&da->grid->owned);
  SCRATCH_ZEROS(double, values, nodes *components);
  for (size_t n = 0; n < nodes; n++) {
    for (int k = 0; k < taken; k++)
      values[n * components + k] = given[n * stride + k];
  }
  PetscCall(viewer_write(viewer, (uint64_t[]){array_bytes(da, components)}, 1, sizeof(uint64_t)));
  return viewer_write_all(viewer, values, nodes * components, sizeof(double));
}

static PetscErrorCode natural_coordinates(DM da, Vec *natural) {
  TEMPORARY(DM, placed); /* so that the user's grid gains no coordinates */
  PetscCall(DMClone(da, &placed));
  PetscCall(DMSetVecType(placed, VECSTANDARD));
  if (!placed->grid->coordinates)
    PetscCall(DMDASetUniformCoordinates(placed, 0, 1, 0, 1, 0, 1));
  Vec global;
  PetscCall(DMGetCoordinates(placed, &global));
  return dmda_natural_copy(placed->grid->coordinate_dm, global, natural);
}

PetscErrorCode dmda_write_vtk(DM da, Vec x, PetscViewer viewer) {
  MPI_Comm comm = da->object.comm;
  const char *suffix = strrchr(viewer->path, '.');
  PetscCheck(suffix && strcasecmp(suffix, ".vts") == 0, comm, PETSC_ERR_SUP,
             "VTK output is a structured grid, so the name %s must end in .vts", viewer->path);
  CHECK_SAME_COMM(x, viewer);
  PetscCall(viewer_check_direction(viewer, false));
  Contents *contents = NULL;
  PetscInt nodes[3] = {0}; /* of the file's grid, if it has one */
  if (viewer->output) {
    void **state = output_state(viewer->output, destroy_contents);
    if (!*state)
      PetscCall(PetscCalloc(sizeof *contents, state));
    contents = *state;
    PetscCall(PetscArraycpy(nodes, contents->nodes, 3));
  }
  PetscCall(comm_broadcast(comm, 0, nodes, sizeof nodes));
  PetscCheck(!nodes[0] || memcmp(nodes, da->grid->nodes, sizeof nodes) == 0, comm,
             PETSC_ERR_ARG_INCOMP, "%s already holds a grid of another size: use another file",
             viewer->path);
  TEMPORARY(Vec, points);
  TEMPORARY(Vec, natural);
  if (!nodes[0])
    PetscCall(natural_coordinates(da, &points));
  PetscCall(dmda_natural_copy(da, x, &natural));

  size_t unwritten = 0;
  if (contents)
    PetscCall(begin_vector(contents, da, x, viewer->output, &unwritten));
  if (points)
    PetscCall(write_array(da, vec_read(points, ON_HOST), da->dimension, da->dimension, 3, viewer));
  for (int field = 0; field < da->grid->fields; field++)
    PetscCall(write_array(da, vec_read(natural, ON_HOST) + field, da->grid->fields, 1, 1, viewer));
  PetscCall(viewer_write(viewer, ending, sizeof ending - 1, 1));
  if (unwritten) {
    const size_t start = contents->header.length - unwritten;
    output_patch(viewer->output, (off_t)start, contents->header.data + start);
  }
  return PETSC_SUCCESS;
}
