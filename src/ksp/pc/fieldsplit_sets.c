/* What the splits of a fieldsplit preconditioner are. */
#include "comm/comm.h"
#include "dm/dm.h"
#include "ksp/pc/fieldsplit.h"

/* Adds the split of a set or, if that is NULL, of some fields. */
static PetscErrorCode append(PC pc, const char *name, IS set, PetscInt count,
                             const PetscInt *fields) {
  FieldSplit *fs = pc->data;
  char number[16];
  char suffix[256];
  PetscCall(PetscSNPrintf(number, sizeof number, "%d", fs->count));
  PetscCall(PetscSNPrintf(suffix, sizeof suffix, "fieldsplit_%s_", name ? name : number));
  PetscCall(GROW(fs->splits, fs->count + 1));
  Split *split = &fs->splits[fs->count++];
  *split = (Split){.field_count = (int)count};
  PetscCall(PetscStrallocpy(name ? name : number, &split->name));
  PetscCall(pc_inner_create(pc, pc->object.comm, suffix, &split->solver));
  if (set)
    return object_assign(&split->set, set);
  PetscCall(PetscMalloc1(count, &split->fields));
  PetscCall(PetscArraycpy(split->fields, fields, count));
  return PetscSortInt(count, split->fields);
}

PetscErrorCode split_destroy(Split *split) {
  PetscCall(DESTROY_ALL(&split->set, &split->solver));
  return PetscFree2(split->name, split->fields);
}

static bool has_grid(PC pc) {
  return pc->dm && pc->dm->is_grid && !((FieldSplit *)pc->data)->block;
}

static const char *field_name(PC pc, PetscInt field) {
  return has_grid(pc) && pc->dm->field_names && field >= 0 && field < pc->dm->fields
             ? pc->dm->field_names[field]
             : NULL;
}

PetscErrorCode splits_from_options(PC pc) {
  FieldSplit *fs = pc->data;
  for (int k = 0; fs->count == k; k++) {
    enum { MOST_FIELDS = 256 };
    PetscInt fields[MOST_FIELDS];
    PetscInt count = MOST_FIELDS;
    char option[64];
    PetscCall(PetscSNPrintf(option, sizeof option, "-pc_fieldsplit_%d_fields", k));
    PetscCall(option_ints(pc, option, "The fields of this split", fields, &count));
    if (count == 0)
      break;
    PetscCall(append(pc, count == 1 ? field_name(pc, fields[0]) : NULL, NULL, count, fields));
  }
  return PETSC_SUCCESS;
}

/* Appends the split of this rank's rows whose mark is `wanted`. */
static PetscErrorCode append_marked(PC pc, const bool *mark, bool wanted) {
  const Layout *rows = &pc->P->rows;
  PetscInt *index;
  PetscInt count = 0;
  TEMPORARY(IS, set);
  PetscCall(PetscMalloc1(rows->local, &index));
  for (int i = 0; i < rows->local; i++) {
    index[count] = rows->first + i;
    count += mark[i] == wanted;
  }
  PetscCall(ISCreateGeneral(pc->object.comm, count, index, PETSC_OWN_POINTER, &set));
  return append(pc, NULL, set, 0, NULL);
}

static PetscErrorCode split_saddle_point(PC pc) {
  TEMPORARY(Vec, diagonal);
  PetscCall(MatCreateVecs(pc->P, NULL, &diagonal));
  PetscCall(MatGetDiagonal(pc->P, diagonal));
  SCRATCH(bool, is_zero, pc->P->rows.local);
  const double *value = vec_read(diagonal, ON_HOST);
  for (int i = 0; i < pc->P->rows.local; i++)
    is_zero[i] = value[i] == 0;
  PetscCall(append_marked(pc, is_zero, false));
  return append_marked(pc, is_zero, true);
}

/* The fields of the matrix: a nest's rows of blocks, or else the entries of a point block. */
static PetscErrorCode find_fields(PC pc, PetscInt *count, IS **bands) {
  const FieldSplit *fs = pc->data;
  PetscBool is_nest;
  PetscCall(PetscObjectTypeCompare(&pc->P->object, MATNEST, &is_nest));
  *count = fs->block ? fs->block : has_grid(pc) ? pc->dm->fields : pc->P->rows.block;
  if (!is_nest || fs->block)
    return PETSC_SUCCESS;
  PetscCall(MatNestGetSize(pc->P, count, NULL));
  PetscCall(PetscMalloc1(*count, bands));
  return MatNestGetISs(pc->P, *bands, NULL);
}

/* With a grid of its own, a split can be solved by geometric multigrid. */
static PetscErrorCode give_grid(PC pc, const Split *split) {
  TEMPORARY(DM, grid);
  PetscCall(DMDACreateCompatibleDMDA(pc->dm, split->field_count, &grid));
  for (int f = 0; f < split->field_count; f++) {
    if (field_name(pc, split->fields[f]))
      PetscCall(DMDASetFieldName(grid, f, field_name(pc, split->fields[f])));
  }
  PetscCall(KSPSetDM(split->solver, grid));
  return KSPSetDMActive(split->solver, KSP_DMACTIVE_ALL, PETSC_FALSE);
}

static PetscErrorCode set_from_fields(PC pc, Split *split, PetscInt block, const IS *bands) {
  const Layout *rows = &pc->P->rows;
  const int width = split->field_count;
  for (int f = 0; f < width; f++)
    PetscCheck(split->fields[f] >= 0 && split->fields[f] < block, pc->object.comm,
               PETSC_ERR_ARG_OUTOFRANGE,
               "Split %s names field %" PetscInt_FMT ", but there are %" PetscInt_FMT
               ": see -pc_fieldsplit_block_size",
               split->name, split->fields[f], block);
  if (bands && width == 1)
    return object_assign(&split->set, bands[split->fields[0]]);
  PetscInt *index = NULL;
  if (bands) {
    PetscInt count = 0;
    for (int f = 0; f < width; f++) {
      IS band = bands[split->fields[f]];
      PetscCall(GROW(index, count + band->layout.local));
      for (int k = 0; k < band->layout.local; k++)
        index[count++] = is_at(band, k);
    }
    return ISCreateGeneral(pc->object.comm, count, index, PETSC_OWN_POINTER, &split->set);
  }
  for (int rank = 0; rank <= rows->ranks; rank++)
    PetscCheck(rows->range[rank] % block == 0, pc->object.comm, PETSC_ERR_ARG_SIZ,
               "The block size %" PetscInt_FMT " must divide the rows of each rank", block);
  const PetscInt nodes = rows->local / block;
  PetscCall(PetscMalloc1(nodes * width, &index));
  for (PetscInt node = 0; node < nodes; node++) {
    for (int f = 0; f < width; f++)
      index[node * width + f] = rows->first + node * block + split->fields[f];
  }
  PetscCall(ISCreateGeneral(pc->object.comm, nodes * width, index, PETSC_OWN_POINTER, &split->set));
  PetscCall(ISSetBlockSize(split->set, width));
  return pc->dm && pc->dm->is_grid && pc->dm->fields == block ? give_grid(pc, split)
                                                              : PETSC_SUCCESS;
}

/* A lone split gets the other rows for a second. */
static PetscErrorCode complete(PC pc) {
  FieldSplit *fs = pc->data;
  const Layout *rows = &pc->P->rows;
  SCRATCH_ZEROS(bool, covered, rows->local);
  bool foreign = false;
  for (int k = 0; k < fs->count; k++) {
    for (int at = 0; at < fs->splits[k].set->layout.local; at++) {
      const PetscInt row = is_at(fs->splits[k].set, at);
      foreign |= !layout_owns(rows, row);
      if (layout_owns(rows, row))
        covered[row - rows->first] = true;
    }
  }
  /* Sets that name other ranks' rows are taken on trust. */
  PetscCall(comm_any(pc->object.comm, &foreign));
  bool gap = !foreign && rows->local && memchr(covered, false, rows->local);
  PetscCall(comm_any(pc->object.comm, &gap));
  if (gap && fs->count == 1) {
    PetscCall(append_marked(pc, covered, false));
    fs->splits[1].by_default = true;
    gap = false;
  }
  PetscCheck(!gap, pc->object.comm, PETSC_ERR_ARG_WRONG,
             "Some rows of the matrix are in no split, so the preconditioner would be singular");
  PetscCheck(fs->count >= 2, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "fieldsplit needs at least two splits: give them with PCFieldSplitSetIS, "
             "-pc_fieldsplit_block_size or -pc_fieldsplit_detect_saddle_point");
  return PETSC_SUCCESS;
}

PetscErrorCode splits_settle(PC pc) {
  FieldSplit *fs = pc->data;
  const int given = fs->count;
  if (fs->count == 0 && fs->detect_saddle_point)
    PetscCall(split_saddle_point(pc));
  if (pc->from_options)
    PetscCall(splits_from_options(pc));
  PetscInt block;
  SCOPED IS *bands = NULL;
  PetscCall(find_fields(pc, &block, &bands));
  for (PetscInt field = 0, count = fs->count ? 0 : block; field < count; field++)
    PetscCall(append(pc, field_name(pc, field), NULL, 1, &field));
  for (int k = given; k < fs->count; k++)
    fs->splits[k].by_default = true;
  for (int k = 0; k < fs->count; k++) {
    if (!fs->splits[k].set)
      PetscCall(set_from_fields(pc, &fs->splits[k], block, bands));
  }
  return complete(pc);
}

/* Whether a new split is wanted: one that is given again under its name is not. */
static PetscErrorCode make_room(PC pc, const char *name, bool *wanted) {
  CHECK_OBJECT(pc, pc_class);
  const FieldSplit *fs = pc_data(pc, &pc_fieldsplit);
  *wanted = fs;
  for (int k = 0; fs && name && k < fs->count; k++)
    *wanted &= fs->splits[k].by_default || strcmp(fs->splits[k].name, name) != 0;
  return *wanted && (fs->coupling || (fs->count && fs->splits[fs->count - 1].by_default))
             ? pc_invalidate(pc)
             : PETSC_SUCCESS;
}

PetscErrorCode PCFieldSplitSetIS(PC pc, const char name[], IS rows) {
  CHECK_IS(rows);
  bool wanted;
  PetscCall(make_room(pc, name, &wanted));
  CHECK_SAME_COMM(pc, rows);
  return wanted ? append(pc, name, rows, 0, NULL) : PETSC_SUCCESS;
}

PetscErrorCode PCFieldSplitSetFields(PC pc, const char name[], PetscInt count,
                                     const PetscInt fields[], const PetscInt column_fields[]) {
  PetscCheck(count >= 1 && fields, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "A split needs at least one field");
  PetscCheck(!column_fields || !memcmp(fields, column_fields, count * sizeof *fields),
             PETSC_COMM_SELF, PETSC_ERR_SUP,
             "A split must have the same fields in its rows and its columns");
  bool wanted;
  PetscCall(make_room(pc, name, &wanted));
  return wanted ? append(pc, name, NULL, count, fields) : PETSC_SUCCESS;
}

PetscErrorCode PCFieldSplitGetIS(PC pc, const char name[], IS *rows) {
  PetscCall(pc_check_type(pc, &pc_fieldsplit));
  CHECK_POINTER(name);
  CHECK_POINTER(rows);
  const FieldSplit *fs = pc->data;
  *rows = NULL;
  for (int k = 0; k < fs->count; k++) {
    if (!strcmp(fs->splits[k].name, name))
      *rows = fs->splits[k].set;
  }
  return PETSC_SUCCESS;
}
