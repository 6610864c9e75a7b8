/* Printing, saving and loading vectors and index sets. */
#include "vec/binary.h"
#include "vec/private.h"

/* Prints a line for each of this rank's entries; the ranks' lines appear in order. */
static PetscErrorCode print_entries(Vec x, PetscViewer viewer) {
  const double *entry = vec_read(x, ON_HOST);
  const PetscViewerFormat format = viewer->format;
  const bool is_exact = format == PETSC_VIEWER_ASCII_MATLAB ||
                        format == PETSC_VIEWER_ASCII_MATRIXMARKET ||
                        format == PETSC_VIEWER_ASCII_SYMMODU;
  const char *style = is_exact ? "%.16e\n" : "%g\n";
  for (int k = 0; k < x->layout.local; k++) {
    if (format == PETSC_VIEWER_ASCII_INDEX)
      PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "%" PetscInt_FMT ": %g\n",
                                                   x->layout.first + k, entry[k]));
    else
      PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, style, entry[k]));
  }
  return PetscViewerFlush(viewer);
}

static PetscErrorCode print_vector(Vec x, PetscViewer viewer) {
  const char *name;
  switch (viewer->format) {
  case PETSC_VIEWER_ASCII_INFO:
  case PETSC_VIEWER_ASCII_INFO_DETAIL:
    PetscCall(viewer_print_header(viewer, x));
    if (x->layout.block == 1)
      return PetscViewerASCIIPrintf(viewer, "  length=%" PetscInt_FMT "\n", x->layout.global);
    return PetscViewerASCIIPrintf(viewer, "  length=%" PetscInt_FMT ", bs=%d\n", x->layout.global,
                                  x->layout.block);
  case PETSC_VIEWER_ASCII_MATRIXMARKET:
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "%%%%MatrixMarket matrix array real general\n%" PetscInt_FMT " 1\n",
        x->layout.global));
    return print_entries(x, viewer);
  case PETSC_VIEWER_ASCII_MATLAB:
    PetscCall(viewer_print_header(viewer, x));
    PetscCall(PetscObjectGetName(&x->object, &name));
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s = [\n", name));
    PetscCall(print_entries(x, viewer));
    return PetscViewerASCIIPrintf(viewer, "];\n");
  case PETSC_VIEWER_ASCII_SYMMODU:
    PetscCall(viewer_print_header(viewer, x));
    return print_entries(x, viewer);
  default:
    PetscCall(viewer_print_header(viewer, x));
    if (x->object.type[0] == VECMPI[0] && viewer->format != PETSC_VIEWER_ASCII_COMMON)
      PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "Process [%d]\n", x->object.rank));
    return print_entries(x, viewer);
  }
}

PetscErrorCode vec_view_plain(Vec x, PetscViewer viewer) {
  if (viewer->kind == VIEWER_ASCII)
    return print_vector(x, viewer);
  if (viewer_shows_nothing(viewer))
    return PETSC_SUCCESS;
  if (viewer->kind == VIEWER_HDF5)
    return vec_view_hdf5(x, viewer);
  PetscCheck(viewer->kind == VIEWER_BINARY, x->object.comm, PETSC_ERR_SUP,
             "Only a vector made by a DMDA can be written as VTK or drawn. Use a binary or an "
             "ASCII viewer");
  PetscCall(binary_write_header(viewer, BINARY_VEC, x->layout.global));
  return viewer_write_all(viewer, vec_read(x, ON_HOST), x->layout.local, sizeof(double));
}

PetscErrorCode VecView(Vec x, PetscViewer viewer) {
  CHECK_VEC(x);
  PetscCall(viewer_prepare(x, &viewer));
  LOG_EVENT("VecView");
  if (viewer_shows_nothing(viewer))
    return PETSC_SUCCESS;
  if (viewer->format != PETSC_VIEWER_ASCII_INFO)
    PetscCall(vec_prepare(x, ON_HOST, true));
  return WHOLE_OBJECT(viewer, x,
                      (x->hooks && x->hooks->view ? x->hooks->view : vec_view_plain)(x, viewer));
}

PetscErrorCode VecViewFromOptions(Vec x, PetscObject prefixed, const char option[]) {
  CHECK_OBJECT(x, vec_class);
  return PetscObjectViewFromOptions(&x->object, prefixed, option);
}

PetscErrorCode PetscOptionsGetVec(PetscOptions options, const char prefix[], const char name[],
                                  Vec x, PetscBool *given) {
  CHECK_VEC_WRITABLE(x);
  PetscBool found;
  PetscCall(PetscOptionsHasName(options, prefix, name, &found));
  GIVE(given, found);
  if (!found)
    return PETSC_SUCCESS;
  PetscInt count = x->layout.global;
  SCRATCH(double, values, count);
  PetscCall(PetscOptionsGetRealArray(options, prefix, name, values, &count, NULL));
  const PetscInt own = PetscMin(count - x->layout.first, x->layout.local);
  if (own > 0)
    PetscCall(PetscArraycpy(vec_update(x, ON_HOST), values + x->layout.first, own));
  return vec_refresh_held_arrays(x);
}

PetscErrorCode vec_adopt_size(Vec x, PetscInt size, const char *path) {
  if (!x->layout.range && x->asked_global == PETSC_DECIDE && x->asked_local == PETSC_DECIDE)
    PetscCall(VecSetSizes(x, PETSC_DECIDE, size));
  PetscCall(VecSetUp(x));
  PetscCheck(x->layout.global == size, x->object.comm, PETSC_ERR_FILE_UNEXPECTED,
             "%s: the file's vector has %" PetscInt_FMT " entries, but %" PetscInt_FMT
             " are needed",
             path, size, x->layout.global);
  CHECK_VEC_WRITABLE(x);
  return PETSC_SUCCESS;
}

PetscErrorCode vec_load_plain(Vec x, PetscViewer viewer) {
  if (viewer->kind == VIEWER_HDF5)
    return vec_load_hdf5(x, viewer);
  BinaryObject object;
  if (viewer->skips_header && (x->asked_global != PETSC_DECIDE || x->asked_local != PETSC_DECIDE))
    PetscCall(VecSetUp(x));
  PetscCall(
      binary_read_header(viewer, BINARY_VEC, x->layout.range ? x->layout.global : -1, &object));
  PetscCall(vec_adopt_size(x, (PetscInt)object.size[0], viewer->path));
  PetscCall(vec_prepare(x, ON_HOST, false));
  return viewer_read_all(viewer, vec_write(x, ON_HOST), x->layout.local, sizeof(double));
}

/* Each rank may read all of an HDF5 dataset into a sequential object. */
static bool reads_copies(const struct _p_PetscObject *object, PetscViewer viewer) {
  return viewer->kind == VIEWER_HDF5 && object->ranks == 1;
}

PetscErrorCode VecLoad(Vec x, PetscViewer viewer) {
  CHECK_OBJECT(x, vec_class);
  CHECK_OBJECT(viewer, viewer_class);
  if (!reads_copies(&x->object, viewer))
    CHECK_SAME_COMM(x, viewer);
  LOG_EVENT("VecLoad");
  PetscCall(x->hooks && x->hooks->load ? x->hooks->load(x, viewer) : vec_load_plain(x, viewer));
  return vec_refresh_held_arrays(x);
}

static PetscErrorCode print_blocks(IS is, PetscViewer viewer) {
  const int blocks = is->layout.local / is->layout.block;
  PetscCall(PetscViewerASCIISynchronizedPrintf(
      viewer,
      "Block size %d\nNumber of block indices in set %d\nThe first indices of each block are\n",
      is->layout.block, blocks));
  for (int b = 0; b < blocks; b++)
    PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "Block %d Index %" PetscInt_FMT "\n", b,
                                                 is->blocks[b]));
  return PETSC_SUCCESS;
}

static PetscErrorCode print_indices(IS is, PetscViewer viewer) {
  char rank[16] = "";
  if (is->object.ranks > 1)
    PetscCall(PetscSNPrintf(rank, sizeof rank, "[%d] ", is->object.rank));
  else if (is->declared_permutation)
    PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "Index set is permutation\n"));
  PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "%sNumber of indices in %sset %d\n", rank,
                                               is_of_type(is, ISSTRIDE) ? "(stride) " : "",
                                               is->layout.local));
  for (int k = 0; k < is->layout.local; k++)
    PetscCall(PetscViewerASCIISynchronizedPrintf(viewer, "%s%d %" PetscInt_FMT "\n", rank, k,
                                                 is_at(is, k)));
  return PETSC_SUCCESS;
}

static PetscErrorCode view_set(IS is, PetscViewer viewer) {
  if (viewer->kind == VIEWER_HDF5)
    return is_view_hdf5(is, viewer);
  if (viewer->kind == VIEWER_BINARY) {
    const PetscInt *index;
    PetscCall(ISGetIndices(is, &index));
    PetscCall(binary_write_header(viewer, BINARY_IS, is->layout.global));
    return viewer_write_all(viewer, index, is->layout.local, sizeof *index);
  }
  if (viewer_shows_nothing(viewer))
    return PETSC_SUCCESS;
  PetscCall(viewer_print_header(viewer, is));
  PetscCall(is->blocks ? print_blocks(is, viewer) : print_indices(is, viewer));
  return PetscViewerFlush(viewer);
}

PetscErrorCode ISView(IS is, PetscViewer viewer) {
  CHECK_IS(is);
  PetscCall(viewer_prepare(is, &viewer));
  return WHOLE_OBJECT(viewer, is, view_set(is, viewer));
}

PetscErrorCode ISViewFromOptions(IS is, PetscObject prefixed, const char option[]) {
  CHECK_IS(is);
  return PetscObjectViewFromOptions(&is->object, prefixed, option);
}

PetscErrorCode ISLoad(IS is, PetscViewer viewer) {
  CHECK_OBJECT(is, is_class);
  CHECK_OBJECT(viewer, viewer_class);
  if (!reads_copies(&is->object, viewer))
    CHECK_SAME_COMM(is, viewer);
  if (viewer->kind == VIEWER_HDF5)
    return is_load_hdf5(is, viewer);
  BinaryObject object;
  PetscCall(
      binary_read_header(viewer, BINARY_IS, is->layout.range ? is->layout.global : -1, &object));
  PetscInt global = (PetscInt)object.size[0];
  PetscInt local =
      is->layout.range && is->layout.global == global ? is->layout.local : PETSC_DECIDE;
  PetscCall(PetscSplitOwnership(is->object.comm, &local, &global));
  SCRATCH(PetscInt, index, local);
  PetscCall(binary_read_integers(&object, local, index));
  return ISGeneralSetIndices(is, local, index, PETSC_COPY_VALUES);
}
