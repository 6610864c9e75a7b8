/* MatColoring: its settings, and the colours as index sets. */
#include "mat/graph/private.h"
#include "sys/options.h"
#include "sys/viewer.h"

struct _p_MatColoring {
  struct _p_PetscObject object;
  Mat A;
  int type; /* in type_names */
  PetscInt distance;
  PetscInt most_colors;
};

/* By ColorOrder, and then two more. */
static const char *const type_names[] = {MATCOLORINGSL,      MATCOLORINGLF, MATCOLORINGID,
                                         MATCOLORINGGREEDY,  MATCOLORINGJP, MATCOLORINGPOWER,
                                         MATCOLORINGNATURAL, NULL};
enum { TYPE_POWER = COLOR_AT_RANDOM + 1, TYPE_NATURAL };

static PetscErrorCode release(PetscObject object) {
  return MatDestroy(&((MatColoring)object)->A);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return MatColoringView((MatColoring)object, viewer);
}

static const ObjectClass mat_coloring_class = {"MatColoring", release, view};
#define CHECK_COLORING(coloring) CHECK_OBJECT(coloring, mat_coloring_class)

PetscErrorCode MatColoringCreate(Mat A, MatColoring *coloring) {
  CHECK_ANY_MAT(A);
  CHECK_POINTER(coloring);
  PetscCall(object_create(A->object.comm, &mat_coloring_class, sizeof **coloring, coloring));
  (*coloring)->distance = 2;
  (*coloring)->most_colors = IS_COLORING_MAX;
  PetscCall(MatColoringSetType(*coloring, MATCOLORINGSL));
  return object_assign(&(*coloring)->A, A);
}

PetscErrorCode MatColoringDestroy(MatColoring *coloring) {
  return object_destroy(&mat_coloring_class, coloring);
}

PetscErrorCode MatColoringSetType(MatColoring coloring, MatColoringType type) {
  CHECK_COLORING(coloring);
  CHECK_POINTER(type);
  PetscCall(
      type_lookup(coloring->object.comm, "MatColoring type", type, type_names, &coloring->type));
  coloring->object.type = type_names[coloring->type];
  return PETSC_SUCCESS;
}

PetscErrorCode MatColoringSetDistance(MatColoring coloring, PetscInt distance) {
  CHECK_COLORING(coloring);
  PetscCheck(distance == 1 || distance == 2, coloring->object.comm, PETSC_ERR_SUP,
             "The distance of a colouring must be 1 or 2, not %" PetscInt_FMT
             ": for more, colour a power of the matrix",
             distance);
  coloring->distance = distance;
  return PETSC_SUCCESS;
}

PetscErrorCode MatColoringSetMaxColors(MatColoring coloring, PetscInt most) {
  CHECK_COLORING(coloring);
  coloring->most_colors = most > 0 ? PetscMin(most, IS_COLORING_MAX) : IS_COLORING_MAX;
  return PETSC_SUCCESS;
}

GETTER(MatColoringGetDistance, MatColoring, mat_coloring_class, PetscInt, distance)
GETTER(MatColoringGetMaxColors, MatColoring, mat_coloring_class, PetscInt, most_colors)

PetscErrorCode MatColoringSetFromOptions(MatColoring coloring) {
  CHECK_COLORING(coloring);
  const char *type = coloring->object.type;
  PetscInt distance = coloring->distance;
  PetscInt most = coloring->most_colors;
  PetscCall(option_string(coloring, "-mat_coloring_type",
                          "sl, lf, id, greedy, power, jp or natural", &type, NULL));
  PetscCall(MatColoringSetType(coloring, type));
  PetscCall(option_int(coloring, "-mat_coloring_distance",
                       "1: coupled unknowns differ in colour. 2: columns that share a row do",
                       &distance, NULL));
  PetscCall(MatColoringSetDistance(coloring, distance));
  PetscCall(option_int(coloring, "-mat_coloring_maxcolors", "It is an error to need more colours",
                       &most, NULL));
  return MatColoringSetMaxColors(coloring, most);
}

PetscErrorCode MatColoringView(MatColoring coloring, PetscViewer viewer) {
  CHECK_COLORING(coloring);
  PetscCall(viewer_prepare(coloring, &viewer));
  if (viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  PetscCall(viewer_print_header(viewer, coloring));
  PRINT("  Distance %" PetscInt_FMT ", Max. Colors %" PetscInt_FMT "\n", coloring->distance,
        coloring->most_colors);
  return PETSC_SUCCESS;
}

PetscErrorCode MatColoringApply(MatColoring coloring, ISColoring *colors) {
  CHECK_COLORING(coloring);
  CHECK_POINTER(colors);
  Mat A = coloring->A;
  CHECK_MAT(A);
  LOG_EVENT("MatColoringApply");
  if (coloring->distance == 1)
    PetscCall(mat_check_square(A, "A colouring at distance 1"));
  const int count = A->columns.local;
  const bool all_differ =
      coloring->type == TYPE_NATURAL || (A->family == MAT_DENSE && A->rows.global > 0);
  const ColorOrder order = coloring->type == TYPE_POWER ? COLOR_AS_NUMBERED : coloring->type;
  SCRATCH(int, color, count);
  int needed = (int)PetscMin(A->columns.global, INT_MAX);
  if (!all_differ)
    PetscCall(
        graph_color(A, (int)coloring->distance, order, (int)coloring->most_colors, color, &needed));
  PetscCheck(needed <= coloring->most_colors, A->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The colouring of type %s needs %d colours or more, but at most %" PetscInt_FMT
             " are allowed. Each entry of a row needs its own: leave a dense row out, or use "
             "matrix-free products",
             coloring->object.type, needed, coloring->most_colors);
  SCRATCH(ISColoringValue, narrow, count);
  for (int j = 0; j < count; j++)
    narrow[j] = (ISColoringValue)(all_differ ? A->columns.first + j : color[j]);
  PetscCall(ISColoringCreate(A->object.comm, needed, count, narrow, PETSC_COPY_VALUES, colors));
  return option_view(coloring, "-mat_coloring_view", "View each MatColoring when it is applied",
                     coloring);
}

static const char SETS_KEY[] = "columns of each colour";

/* The list ends with NULL. */
static PetscErrorCode sets_destroy(void *sets) {
  for (IS *set = sets; *set; set++)
    PetscCall(ISDestroy(set));
  return PetscFree(sets);
}

static PetscErrorCode make_sets(ISColoring coloring, IS *sets) {
  MPI_Comm comm = coloring->object.comm;
  PetscInt first = 0;
  if (coloring->type == IS_COLORING_GLOBAL)
    PetscCall(comm_sum_before(comm, 1, &(PetscInt){coloring->count}, &first));
  SCRATCH_ZEROS(int, start, coloring->colors + 2);
  SCRATCH(PetscInt, column, coloring->count);
  for (int j = 0; j < coloring->count; j++)
    start[coloring->color[j] + 2]++;
  for (int c = 0; c < coloring->colors; c++)
    start[c + 2] += start[c + 1];
  for (int j = 0; j < coloring->count; j++)
    column[start[coloring->color[j] + 1]++] = first + j;
  for (int c = 0; c < coloring->colors; c++)
    PetscCall(ISCreateGeneral(comm, start[c + 1] - start[c], column + start[c], PETSC_COPY_VALUES,
                              &sets[c]));
  return PETSC_SUCCESS;
}

PetscErrorCode ISColoringGetIS(ISColoring coloring, PetscCopyMode mode, PetscInt *count,
                               IS *sets[]) {
  CHECK_OBJECT(coloring, coloring_class);
  GIVE(count, coloring->colors);
  if (!sets)
    return PETSC_SUCCESS;
  const bool lends = mode != PETSC_OWN_POINTER;
  *sets = lends ? object_attached(coloring, SETS_KEY) : NULL;
  if (*sets)
    return PETSC_SUCCESS;
  PetscCall(PetscCalloc1(coloring->colors + 1, sets));
  if (lends)
    PetscCall(object_attach(coloring, SETS_KEY, *sets, sets_destroy));
  return make_sets(coloring, *sets);
}

PetscErrorCode ISColoringRestoreIS(ISColoring coloring, UNUSED PetscCopyMode mode,
                                   UNUSED IS *sets[]) {
  CHECK_OBJECT(coloring, coloring_class);
  return PETSC_SUCCESS;
}

PetscErrorCode ISColoringView(ISColoring coloring, PetscViewer viewer) {
  IS *sets;
  PetscCall(ISColoringGetIS(coloring, PETSC_USE_POINTER, NULL, &sets));
  PetscCall(viewer_prepare(coloring, &viewer));
  if (viewer->kind == VIEWER_ASCII) {
    const int ranks = coloring->object.ranks;
    PRINT("ISColoring Object: %d MPI processes\n", ranks);
    PRINT("ISColoringType: %s\n", ISColoringTypes[coloring->type]);
    for (int rank = 0; rank < ranks; rank++)
      PRINT("[%d] Number of colors %d\n", rank, coloring->colors);
  }
  for (int c = 0; c < coloring->colors; c++)
    PetscCall(ISView(sets[c], viewer));
  return PETSC_SUCCESS;
}
