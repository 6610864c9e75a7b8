/* FILE.xmf, the XDMF index through which ParaView and VisIt read the grid vectors of an HDF5 file.

   It is one temporal collection of grids, each with its time and its fields. A comment of fixed
   length ends it, and says where the last time and the last grid begin. So any viewer, of this run
   or a later one, adds a vector by reading only the last time's text and rewriting the ending. */
#include "base/encode.h"
#include "sys/hdf5/private.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define CLOSING "</Grid>\n</Grid>\n</Domain>\n</Xdmf>\n<!-- Krill XDMF index 1:"
enum { ENDING_BYTES = sizeof CLOSING - 1 + 21 + 21 + 26 + 5 };

static const char opening[] = "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n"
                              "<Grid GridType=\"Collection\" CollectionType=\"Temporal\">\n";

typedef struct {
  int descriptor;
  off_t end; /* of the last grid's fields; 0 in an empty file, and -1 in one that is not ours */
  long long frame;
  long long grid;
  double time;
} Index;

static void close_index(const Index *index) {
  if (index->descriptor >= 0)
    (void)close(index->descriptor);
}

static PetscErrorCode open_index(PetscViewer viewer, int flags, Text *name, Index *index) {
  char ending[ENDING_BYTES + 1] = "";
  PetscCall(text_append(name, "%s.xmf", viewer->path));
  index->descriptor = open(name->data, flags | O_CLOEXEC, DEFFILEMODE);
  index->end = index->descriptor < 0 ? -1 : lseek(index->descriptor, 0, SEEK_END);
  if (index->end <= 0)
    return PETSC_SUCCESS;
  index->end -= ENDING_BYTES;
  if (pread(index->descriptor, ending, ENDING_BYTES, index->end) != ENDING_BYTES ||
      strncmp(ending, CLOSING, strlen(CLOSING)) != 0) {
    index->end = -1;
    return PETSC_SUCCESS;
  }
  char *at = ending + strlen(CLOSING);
  index->frame = strtoll(at, &at, 10);
  index->grid = strtoll(at, &at, 10);
  index->time = string_to_double(at, &at);
  if (index->frame < 0 || index->frame > index->grid || index->grid > index->end)
    index->end = -1;
  return PETSC_SUCCESS;
}

static PetscErrorCode write_with_ending(const Index *index, Text *text, int *number) {
  SCOPED Text time = {0};
  PetscCall(text_append_exact(&time, index->time));
  PetscCall(
      text_append(text, CLOSING " %20lld %20lld %25s -->\n", index->frame, index->grid, time.data));
  *number = lseek(index->descriptor, index->end, SEEK_SET) < 0
                ? errno
                : write_fully(index->descriptor, text->data, text->length, &(off_t){0});
  return PETSC_SUCCESS;
}

PetscErrorCode hdf5_mark_index(PetscViewer viewer, double mark[XDMF_MARK_NUMBERS]) {
  SCOPED Text name = {0};
  SCOPED_BY(close_index) Index index = {.descriptor = -1};
  if (!viewer->object.rank)
    PetscCall(open_index(viewer, O_RDONLY, &name, &index));
  const double place[] = {(double)index.end, (double)index.frame, (double)index.grid, index.time};
  return PetscArraycpy(mark, place, XDMF_MARK_NUMBERS);
}

PetscErrorCode hdf5_resume(PetscViewer viewer, const double mark[XDMF_MARK_NUMBERS]) {
  if (viewer->hdf5->id < 0) {
    viewer->mode = FILE_MODE_APPEND;
    PetscCall(hdf5_open(viewer));
  }
  SCOPED Text name = {0};
  SCOPED Text ending = {0};
  SCOPED_BY(close_index) Index index = {.descriptor = -1};
  int number = 0;
  if (!viewer->object.rank)
    PetscCall(open_index(viewer, O_RDWR, &name, &index));
  if (mark[0] > 0 && (double)index.end > mark[0]) {
    index = (Index){index.descriptor, (off_t)mark[0], llround(mark[1]), llround(mark[2]), mark[3]};
    PetscCall(write_with_ending(&index, &ending, &number));
    if (!number && ftruncate(index.descriptor, index.end + ENDING_BYTES))
      number = errno;
  }
  return check_file(viewer->object.comm, number, PETSC_ERR_FILE_WRITE,
                    name.data ? name.data : "the XDMF index");
}

PetscErrorCode xdmf_remove(PetscViewer viewer) {
  SCOPED Text name = {0};
  SCOPED_BY(close_index) Index index = {.descriptor = -1};
  if (!viewer->object.rank)
    PetscCall(open_index(viewer, O_RDONLY, &name, &index));
  if (index.end > 0)
    (void)unlink(name.data);
  return PETSC_SUCCESS;
}

static PetscErrorCode append_source(Text *xml, PetscViewer viewer, const char *dataset,
                                    const char *dimensions) {
  const char *slash = strrchr(viewer->path, '/');
  PetscCall(
      text_append(xml, "<DataItem Format=\"HDF\" Precision=\"8\" Dimensions=\"%s\">", dimensions));
  PetscCall(text_append_xml(xml, slash ? slash + 1 : viewer->path));
  PetscCall(text_append(xml, ":"));
  PetscCall(text_append_xml(xml, dataset));
  return text_append(xml, "</DataItem>");
}

static PetscErrorCode append_triple(Text *xml, const double values[3]) {
  PetscCall(text_append(xml, "<DataItem Precision=\"8\" Dimensions=\"3\">"));
  for (int axis = 2; axis >= 0; axis--) {
    PetscCall(text_append_exact(xml, values[axis]));
    PetscCall(text_append(xml, "%s", axis ? " " : "</DataItem>"));
  }
  return PETSC_SUCCESS;
}

/* Every grid has three axes here, since readers put one of two axes in the y-z plane. */
static PetscErrorCode describe_grid(Text *xml, PetscViewer viewer, const XdmfGrid *grid,
                                    const char *nodes) {
  PetscCall(text_append(
      xml, "<Topology TopologyType=\"%s\" Dimensions=\"%s\"/>\n<Geometry GeometryType=\"%s\">",
      grid->coordinates ? "3DSMesh" : "3DCoRectMesh", nodes,
      grid->coordinates ? "XYZ" : "ORIGIN_DXDYDZ"));
  if (grid->coordinates) {
    SCOPED Text dimensions = {0};
    PetscCall(text_append(&dimensions, "%s 3", nodes));
    PetscCall(append_source(xml, viewer, grid->coordinates, dimensions.data));
  } else {
    PetscCall(append_triple(xml, grid->origin));
    PetscCall(append_triple(xml, grid->spacing));
  }
  return text_append(xml, "</Geometry>\n");
}

/* A field is a hyperslab of the dataset: one step of its first axis, and one item of its last. */
static PetscErrorCode describe_field(Text *xml, PetscViewer viewer, const char *dataset,
                                     const Hdf5Shape *shape, const XdmfGrid *grid,
                                     const char *nodes, int field) {
  const Hdf5File *file = viewer->hdf5;
  SCOPED Text start = {0};
  SCOPED Text stride = {0};
  SCOPED Text count = {0};
  SCOPED Text whole = {0};
  for (int axis = -file->is_stepping; axis < shape->axes; axis++) {
    const bool is_block = axis == shape->axes - 1 && grid->fields > 1;
    const PetscInt64 size = axis < 0 ? file->step + 1 : shape->size[axis];
    PetscCall(text_append(&start, " %" PetscInt64_FMT, axis < 0 ? size - 1 : is_block ? field : 0));
    PetscCall(text_append(&stride, " 1"));
    PetscCall(text_append(&count, " %" PetscInt64_FMT, axis < 0 || is_block ? 1 : size));
    PetscCall(text_append(&whole, " %" PetscInt64_FMT, size));
  }
  PetscCall(text_append(xml, "<Attribute Name=\""));
  PetscCall(text_append_xml(xml, grid->labels[field]));
  PetscCall(
      text_append(xml,
                  "\" Center=\"Node\"><DataItem ItemType=\"HyperSlab\" Dimensions=\"%s\"><DataItem "
                  "NumberType=\"Int\" Dimensions=\"3 %d\">%s%s%s</DataItem>",
                  nodes, shape->axes + file->is_stepping, start.data + 1, stride.data, count.data));
  PetscCall(append_source(xml, viewer, dataset, whole.data + 1));
  return text_append(xml, "</DataItem></Attribute>\n");
}

/* Whether the text names the first of these fields. */
static bool has_name(const char *text, const Text *fields) {
  const char *end = strstr(fields->data, " Center=");
  return memmem(text, strlen(text), fields->data, (size_t)(end - fields->data));
}

/* A vector joins the last grid if that is its own and has its time. Outside a series, the time goes
   up by one whenever a name comes again. */
static PetscErrorCode add_fields(PetscViewer viewer, Index *index, const Text *grid,
                                 const Text *fields, int *number) {
  const Hdf5File *file = viewer->hdf5;
  /* An object that was overwritten may be listed anywhere. */
  const off_t from = file->was_new ? index->frame : 0;
  SCRATCH_ZEROS(char, old, (size_t)(index->end - from) + 1);
  *number = pread(index->descriptor, old, (size_t)(index->end - from), from) < 0 ? errno : 0;
  if (*number || (!file->was_new && strstr(old, fields->data)))
    return PETSC_SUCCESS;
  const double time = !isnan(file->time) ? file->time
                      : file->is_stepping
                          ? (double)file->step
                          : index->time + has_name(old + index->frame - from, fields);
  const bool is_same_time = index->end && time == index->time;
  SCOPED Text spelled = {0};
  SCOPED Text added = {0};
  PetscCall(text_append_exact(&spelled, time));
  PetscCall(text_append(&added, "%s", index->end ? "" : opening));
  if (!is_same_time || !strstr(old + index->grid - from, grid->data)) {
    PetscCall(text_append(&added, "%s", index->end ? "</Grid>\n" : ""));
    index->grid = index->end + (off_t)added.length;
    index->frame = is_same_time ? index->frame : index->grid;
    PetscCall(text_append(&added, "<Grid GridType=\"Uniform\">\n<Time Value=\"%s\"/>\n%s",
                          spelled.data, grid->data));
  }
  PetscCall(text_append(&added, "%s", fields->data));
  index->time = time;
  return write_with_ending(index, &added, number);
}

static PetscErrorCode enter(PetscViewer viewer, const char *dataset, const Hdf5Shape *shape,
                            const XdmfGrid *grid, Text *name, int *number) {
  SCOPED_BY(close_index) Index index = {.descriptor = -1};
  SCOPED Text nodes = {0};
  SCOPED Text described = {0};
  SCOPED Text fields = {0};
  PetscCall(open_index(viewer, O_RDWR | O_CREAT, name, &index));
  *number = index.descriptor < 0 ? errno : 0;
  if (index.end < 0) /* the program's own file of that name stays */
    return PETSC_SUCCESS;
  PetscCall(text_append(&nodes, "%" PetscInt_FMT " %" PetscInt_FMT " %" PetscInt_FMT,
                        grid->nodes[2], grid->nodes[1], grid->nodes[0]));
  PetscCall(describe_grid(&described, viewer, grid, nodes.data));
  for (int field = 0; field < grid->fields; field++)
    PetscCall(describe_field(&fields, viewer, dataset, shape, grid, nodes.data, field));
  return add_fields(viewer, &index, &described, &fields, number);
}

bool hdf5_has_index(PetscViewer viewer) {
  return viewer->hdf5->has_index;
}

PetscErrorCode hdf5_index(PetscViewer viewer, void *object, const Hdf5Shape *shape,
                          const XdmfGrid *grid) {
  SCOPED Text dataset = {0};
  SCOPED Text name = {0};
  int number = 0;
  PetscCall(hdf5_object_path(viewer, object, &dataset));
  if (!viewer->object.rank)
    PetscCall(enter(viewer, dataset.data, shape, grid, &name, &number));
  return check_file(viewer->object.comm, number, PETSC_ERR_FILE_WRITE,
                    name.data ? name.data : "the XDMF index");
}
