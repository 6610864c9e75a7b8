/* A matrix as an object: its type, sizes, options and set-up. */
#include "mat/private.h"
#include "sparse/sparsity.h"
#include "sys/options.h"

const char *const MatStructures[] = {"DIFFERENT",    "SUBSET",         "SAME", "UNKNOWN",
                                     "MatStructure", "MAT_STRUCTURE_", NULL};

/* Each type has three names: plain, sequential and parallel. */
#define NAMES(name) name, "seq" name, "mpi" name
static const char *const type_names[] = {NAMES("aij"),
                                         NAMES("aijcusparse"),
                                         NAMES("baij"),
                                         NAMES("sbaij"),
                                         NAMES("sell"),
                                         NAMES("sellcuda"),
                                         NAMES("dense"),
                                         NAMES("densecuda"),
                                         NAMES("adj"),
                                         MATSHELL,
                                         NULL};
static const struct {
  MatFamily family;
  bool on_device;
} types[] = {{MAT_AIJ, false},  {MAT_AIJ, true},   {MAT_BAIJ, false},  {MAT_SBAIJ, false},
             {MAT_SELL, false}, {MAT_SELL, true},  {MAT_DENSE, false}, {MAT_DENSE, true},
             {MAT_AIJ, false},  {MAT_OTHER, false}};

void mat_name_type(Mat A) {
  if (A->family == MAT_OTHER) {
    A->object.type = A->kind ? A->kind->name : MATSHELL;
    return;
  }
  int type = 0;
  while (types[type].family != A->family)
    type++;
  type += A->wants_device && types[type + 1].family == A->family;
  A->object.type = type_names[3 * type + (A->object.ranks > 1 ? 2 : 1)];
}

MatType mat_type_for(Place place) {
  return place == ON_DEVICE ? MATAIJCUSPARSE : MATAIJ;
}

PetscErrorCode mat_drop_kind(Mat A) {
  PetscCall(mat_check_not_part(A));
  if (A->kind && A->data && A->kind->destroy)
    PetscCall(A->kind->destroy(A));
  A->kind = NULL;
  A->data = NULL;
  PetscCall(mat_new_pattern(A));
  PetscCall(split_csr_destroy(&A->exported));
  return mat_drop_part(&A->block);
}

PetscErrorCode mat_forget_entries(Mat A) {
  PetscCall(mat_drop_kind(A));
  A->insert_mode = NOT_SET_VALUES;
  A->assembled = A->touched = false;
  A->assemblies = 0;
  return entries_destroy(&A->stash);
}

static PetscErrorCode release(PetscObject object) {
  Mat A = (Mat)object;
  PetscCall(mat_drop_kind(A));
  PetscCall(entries_destroy(&A->stash));
  PetscCall(mat_free_further_rows(A));
  PetscCall(PetscFree2(A->row_copy.column, A->row_copy.value));
  layout_destroy(&A->rows);
  layout_destroy(&A->columns);
  PetscCall(
      PetscFree5(A->scratch, A->points, A->patch_values, A->row_loan.column, A->row_loan.value));
  return DESTROY_ALL(&A->null_space, &A->transpose_null_space, &A->near_null_space, &A->work[ROWS],
                     &A->work[COLUMNS], &A->mapping[ROWS], &A->mapping[COLUMNS], &A->grid);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return MatView((Mat)object, viewer);
}

const ObjectClass mat_class = {.name = "Mat", .release = release, .view = view};

PetscErrorCode MatCreate(MPI_Comm comm, Mat *A) {
  CHECK_POINTER(A);
  PetscCall(object_create(comm, &mat_class, sizeof **A, A));
  Mat made = *A;
  made->pattern_id = new_pattern_id();
  made->rows = made->columns = (Layout){.local = PETSC_DECIDE, .block = 1, .global = PETSC_DECIDE};
  made->symmetric = made->spd = PETSC_BOOL3_UNKNOWN;
  made->option[MAT_ROW_ORIENTED] = true;
  made->option[MAT_NEW_NONZERO_LOCATIONS] = true;
  made->option[MAT_IGNORE_LOWER_TRIANGULAR] = true;
  made->insert_mode = NOT_SET_VALUES;
  return PETSC_SUCCESS;
}

PetscErrorCode MatDestroy(Mat *A) {
  return object_destroy(&mat_class, A);
}

PetscErrorCode mat_create_kind(MPI_Comm comm, const MatKind *kind, void *data, MatType type,
                               const Layout *rows, const Layout *columns, Mat *A) {
  TEMPORARY(Mat, made);
  *A = NULL;
  PetscCall(MatCreate(comm, &made));
  made->family = MAT_OTHER;
  if (type)
    PetscCall(MatSetType(made, type));
  made->kind = kind;
  made->data = data;
  mat_name_type(made);
  layout_copy(rows, &made->rows);
  layout_copy(columns, &made->columns);
  made->assembled = true;
  made->assemblies = 1;
  return object_assign(A, made);
}

PetscErrorCode mat_check_complete(Mat A) {
  PetscCheck(!A->is_incomplete, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Memory ran out in the middle of a change to this matrix, so its entries are "
             "incomplete: destroy it, and make it again");
  return PETSC_SUCCESS;
}

PetscErrorCode mat_check(Mat A, const char *argument) {
  PetscCall(object_check(A, &mat_class, argument));
  if (PetscUnlikely(!A->assembled))
    PetscCall(mat_check_complete(A));
  PetscCheck(A->assembled && !A->assembling, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Matrix %s is not assembled: call MatAssemblyBegin and MatAssemblyEnd with "
             "MAT_FINAL_ASSEMBLY after setting its values",
             argument);
  if (A->kind && A->kind->note_use)
    A->kind->note_use(A);
  return PETSC_SUCCESS;
}

PetscErrorCode mat_check_square(Mat A, const char *operation) {
  PetscCheck(layout_equal(&A->rows, &A->columns), A->object.comm, PETSC_ERR_ARG_SIZ,
             "%s needs a square matrix whose rows and columns are shared alike among the ranks; "
             "this one is %" PetscInt_FMT " by %" PetscInt_FMT,
             operation, A->rows.global, A->columns.global);
  return PETSC_SUCCESS;
}

PetscErrorCode mat_check_same_shape(Mat A, Mat B) {
  CHECK_SAME_COMM(A, B);
  PetscCheck(layout_equal(&A->rows, &B->rows) && layout_equal(&A->columns, &B->columns),
             A->object.comm, PETSC_ERR_ARG_SIZ,
             "The matrices must have the same sizes and layouts, but are %" PetscInt_FMT
             " by %" PetscInt_FMT " (locally %d by %d) and %" PetscInt_FMT " by %" PetscInt_FMT
             " (locally %d by %d)",
             A->rows.global, A->columns.global, A->rows.local, A->columns.local, B->rows.global,
             B->columns.global, B->rows.local, B->columns.local);
  return PETSC_SUCCESS;
}

void mat_record_change(Mat A) {
  A->object.state++;
  A->part_has_changed = false;
  if (A->kind && A->kind->changed)
    A->kind->changed(A);
  /* A promise about the old values says nothing of the new. */
  if (!A->option[MAT_SYMMETRY_ETERNAL] && !A->option[MAT_SPD_ETERNAL] && A->assemblies > 0)
    A->symmetric = PETSC_BOOL3_UNKNOWN;
  if (!A->option[MAT_SPD_ETERNAL] && A->assemblies > 0)
    A->spd = PETSC_BOOL3_UNKNOWN;
  if (A->family == MAT_SBAIJ)
    A->symmetric = PETSC_BOOL3_TRUE;
}

PetscErrorCode mat_changed(Mat A) {
  mat_record_change(A);
  return A->whole ? mat_part_changed(A) : PETSC_SUCCESS;
}

uint64_t mat_state(Mat A) {
  const uint64_t inner = mat_sum_over_inner(A, mat_state);
  if (inner != A->inner_state) {
    A->inner_state = inner;
    A->object.state++;
    PetscCallAbort(PETSC_COMM_SELF, mat_new_pattern(A));
  }
  return A->object.state;
}

PetscErrorCode mat_look_for_changes(Mat A) {
  if (!A->kind || !A->kind->has_changed_unnoticed)
    return PETSC_SUCCESS;
  bool changed = A->kind->has_changed_unnoticed(A);
  PetscCall(comm_any(A->object.comm, &changed));
  return changed ? mat_changed(A) : PETSC_SUCCESS;
}

PetscErrorCode mat_begin_block_values(Mat A, const SplitCsr **csr) {
  *csr = NULL;
  const bool can_lend = A->kind && A->kind->view_csr && A->family != MAT_SBAIJ;
  return can_lend ? mat_get_csr(A, csr) : PETSC_SUCCESS;
}

PetscErrorCode mat_begin_values(Mat A, const SplitCsr **csr) {
  *csr = NULL;
  return A->family == MAT_BAIJ ? PETSC_SUCCESS : mat_begin_block_values(A, csr);
}

PetscErrorCode mat_end_values(Mat A) {
  return mat_changed(A);
}

/* Moves the products, and the vectors that the matrix makes, to where its settings say. */
static PetscErrorCode update_place(Mat A) {
  const Place place = A->wants_device && !A->bound_to_host ? ON_DEVICE : ON_HOST;
  if (place == A->place)
    return PETSC_SUCCESS;
  if (A->kind && A->kind->set_place)
    PetscCall(A->kind->set_place(A, place));
  else if (A->kind && A->family < MAT_DENSE)
    PetscCall(mat_make_general(A));
  A->place = A->vec_place = place;
  if (A->block)
    A->block->place = place;
  /* Solvers must set up anew on this side. What hangs on the pattern holds on both. */
  A->pattern_id = new_pattern_id();
  A->object.state++;
  return DESTROY_ALL(&A->work[ROWS], &A->work[COLUMNS]);
}

PetscErrorCode MatSetType(Mat A, MatType type) {
  CHECK_OBJECT(A, mat_class);
  CHECK_POINTER(type);
  int name;
  PetscCall(type_lookup(A->object.comm, "Mat type", type, type_names, &name));
  PetscCheck(name % 3 != 1 || A->object.ranks == 1, A->object.comm, PETSC_ERR_ARG_WRONG,
             "Mat type %s is for one rank, but the matrix has %d: use %s", type, A->object.ranks,
             type_names[name - 1]);
  const MatFamily family = types[name / 3].family;
  if (types[name / 3].on_device)
    PetscCall(device_require());
  /* Sparse types share their storage, unless the entries must now be symmetric. Any other change
     starts afresh. */
  const bool may_hold_entries = A->touched || (A->kind && A->kind->view_csr);
  const bool keeps_storage =
      family < MAT_DENSE && A->family < MAT_DENSE && !(family == MAT_SBAIJ && may_hold_entries);
  if (A->kind && !keeps_storage &&
      (family != A->family || (family == MAT_OTHER && !A->kind->user_operation)))
    PetscCall(mat_forget_entries(A));
  A->family = family;
  A->wants_device = types[name / 3].on_device;
  if (family != MAT_OTHER)
    PetscCall(update_place(A));
  mat_name_type(A);
  return PETSC_SUCCESS;
}

GETTER(MatGetType, Mat, mat_class, MatType, object.type)
GETTER(MatGetBlockSize, Mat, mat_class, PetscInt, rows.block)
CHECKED_GETTER(MatBoundToCPU, Mat, A, CHECK_ANY_MAT(A), PetscBool, A->place == ON_HOST)
CHECKED_GETTER(MatGetVecType, Mat, A, CHECK_ANY_MAT(A), VecType,
               A->vec_place == ON_DEVICE ? VECCUDA : VECSTANDARD)

PetscErrorCode MatBindToCPU(Mat A, PetscBool bind) {
  CHECK_OBJECT(A, mat_class);
  A->bound_to_host = bind;
  return A->family == MAT_OTHER ? PETSC_SUCCESS : update_place(A);
}

PetscErrorCode MatSetVecType(Mat A, VecType type) {
  CHECK_OBJECT(A, mat_class);
  PetscCall(vec_type_place(A->object.comm, type, &A->vec_place));
  if (A->family == MAT_OTHER)
    A->place = A->vec_place;
  return DESTROY_ALL(&A->work[ROWS], &A->work[COLUMNS]);
}

PetscErrorCode MatSetSizes(Mat A, PetscInt m, PetscInt n, PetscInt M, PetscInt N) {
  CHECK_OBJECT(A, mat_class);
  const PetscInt local[] = {m, n};
  const PetscInt global[] = {M, N};
  for (int side = 0; side < 2; side++) {
    Layout *layout = mat_layout(A, side);
    PetscCheck(local[side] >= PETSC_DECIDE && local[side] == (int)local[side] &&
                   global[side] >= PETSC_DECIDE &&
                   (global[side] < 0 || local[side] <= global[side]),
               PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "A matrix cannot have local size %" PetscInt_FMT " and global size %" PetscInt_FMT,
               local[side], global[side]);
    PetscCheck(!layout->range || ((local[side] < 0 || local[side] == layout->local) &&
                                  (global[side] < 0 || global[side] == layout->global)),
               PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
               "The sizes of a matrix cannot change once it is set up: make a new one");
    if (!layout->range)
      *layout = (Layout){.local = (int)local[side], .block = layout->block, .global = global[side]};
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatSetBlockSizes(Mat A, PetscInt row_bs, PetscInt column_bs) {
  CHECK_OBJECT(A, mat_class);
  const PetscInt block[] = {row_bs, column_bs};
  for (int side = 0; side < 2; side++) {
    if (block[side] == PETSC_DECIDE)
      continue;
    PetscCheck(block[side] > 0 && block[side] == (int)block[side], PETSC_COMM_SELF,
               PETSC_ERR_ARG_OUTOFRANGE, "The block size must be positive, not %" PetscInt_FMT,
               block[side]);
    if (mat_layout(A, side)->range)
      PetscCall(layout_set_block(mat_layout(A, side), block[side]));
    mat_layout(A, side)->block = (int)block[side];
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatSetBlockSize(Mat A, PetscInt bs) {
  return MatSetBlockSizes(A, bs, bs);
}

PetscErrorCode MatGetBlockSizes(Mat A, PetscInt *row_bs, PetscInt *column_bs) {
  CHECK_OBJECT(A, mat_class);
  GIVE(row_bs, A->rows.block);
  GIVE(column_bs, A->columns.block);
  return PETSC_SUCCESS;
}

PREFIX_FUNCTIONS(Mat, mat_class)

PetscErrorCode MatSetFromOptions(Mat A) {
  CHECK_OBJECT(A, mat_class);
  PetscErrorCode (*user)(Mat) = mat_user_operation(A, MATOP_SET_FROM_OPTIONS);
  if (A->family == MAT_OTHER)
    return user ? user(A) : PETSC_SUCCESS;
  PetscInt block = PETSC_DECIDE;
  PetscCall(option_int(A, "-mat_block_size", "The size of the matrix's blocks", &block, NULL));
  PetscCall(MatSetBlockSize(A, block));
  const char *type = A->object.type ? NULL : MATAIJ;
  PetscCall(option_string(
      A, "-mat_type", "aij, baij, sbaij, sell, dense, or aijcusparse for the device", &type, NULL));
  if (type)
    PetscCall(MatSetType(A, type));
  bool given;
  bool value = false;
  PetscCall(option_bool(A, "-mat_new_nonzero_location_err",
                        "Refuse entries outside the pattern of the first assembly", &value,
                        &given));
  if (given)
    PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, value));
  PetscCall(
      option_bool(A, "-mat_ignore_zero_entries", "Make no new entries for zeros", &value, &given));
  return given ? MatSetOption(A, MAT_IGNORE_ZERO_ENTRIES, value) : PETSC_SUCCESS;
}

static PetscErrorCode set_up_layouts(Mat A) {
  CHECK_OBJECT(A, mat_class);
  for (int side = 0; side < 2; side++) {
    Layout *layout = mat_layout(A, side);
    if (layout->range)
      continue;
    PetscCheck(layout->local >= 0 || layout->global >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
               "The matrix has no sizes: call MatSetSizes with a local or a global size for both "
               "rows and columns");
    PetscCall(layout_create(A->object.comm, layout->local, layout->global, layout->block, layout));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatSetUp(Mat A) {
  PetscCall(set_up_layouts(A));
  A->assembled |= A->kind && A->kind->needs_no_assembly;
  if (A->kind)
    return PETSC_SUCCESS;
  mat_name_type(A);
  if (A->family == MAT_SBAIJ)
    PetscCall(mat_check_square(A, "Type sbaij"));
  if (A->family == MAT_OTHER)
    return shell_create(A);
  return A->family == MAT_DENSE ? dense_create(A, NULL) : general_create(A, NULL);
}

PetscErrorCode MatSetOption(Mat A, MatOption option, PetscBool value) {
  CHECK_OBJECT(A, mat_class);
  CHECK_ENUM(option, 0, MAT_OPTION_MAX - 1);
  const PetscBool3 known = value ? PETSC_BOOL3_TRUE : PETSC_BOOL3_FALSE;
  A->option[option] = value;
  if (option == MAT_SYMMETRIC || option == MAT_HERMITIAN || (option == MAT_SPD && value))
    A->symmetric = known;
  if (option == MAT_SPD)
    A->spd = known;
  if (option == MAT_ERROR_LOWER_TRIANGULAR)
    A->option[MAT_IGNORE_LOWER_TRIANGULAR] = !value;
  /* As in PETSc, the last word on new entries counts. */
  if (option == MAT_NEW_NONZERO_LOCATION_ERR || option == MAT_NEW_NONZERO_ALLOCATION_ERR)
    A->option[MAT_NEW_NONZERO_LOCATIONS] = true;
  if (option == MAT_NEW_NONZERO_LOCATIONS || option == MAT_NEW_NONZERO_ALLOCATION_ERR)
    A->option[MAT_NEW_NONZERO_LOCATION_ERR] = false;
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetOption(Mat A, MatOption option, PetscBool *value) {
  CHECK_OBJECT(A, mat_class);
  CHECK_POINTER(value);
  CHECK_ENUM(option, 0, MAT_OPTION_MAX - 1);
  *value = A->option[option];
  if (option == MAT_SYMMETRIC || option == MAT_HERMITIAN || option == MAT_SPD)
    *value = (option == MAT_SPD ? A->spd : A->symmetric) == PETSC_BOOL3_TRUE;
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetSize(Mat A, PetscInt *M, PetscInt *N) {
  CHECK_OBJECT(A, mat_class);
  GIVE(M, A->rows.global);
  GIVE(N, A->columns.global);
  return PETSC_SUCCESS;
}

/* Before set-up, a size that is left to us is the even share that it will be. */
static PetscInt local_size(Mat A, const Layout *layout) {
  if (layout->local >= 0 || layout->global < 0)
    return layout->local;
  const PetscInt blocks = layout->global / layout->block;
  return layout->block * (blocks / A->object.ranks + (A->object.rank < blocks % A->object.ranks));
}

PetscErrorCode MatGetLocalSize(Mat A, PetscInt *m, PetscInt *n) {
  CHECK_OBJECT(A, mat_class);
  GIVE(m, local_size(A, &A->rows));
  GIVE(n, local_size(A, &A->columns));
  return PETSC_SUCCESS;
}

static PetscErrorCode get_range(Mat A, int side, PetscInt *start, PetscInt *end) {
  PetscCall(set_up_layouts(A));
  const Layout *layout = mat_layout(A, side);
  GIVE(start, layout->first);
  GIVE(end, layout->first + layout->local);
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetOwnershipRange(Mat A, PetscInt *start, PetscInt *end) {
  return get_range(A, ROWS, start, end);
}

PetscErrorCode MatGetOwnershipRangeColumn(Mat A, PetscInt *start, PetscInt *end) {
  return get_range(A, COLUMNS, start, end);
}

#define CHECK_LAYOUTS(A) PetscCall(set_up_layouts(A))
CHECKED_GETTER(MatGetOwnershipRanges, Mat, A, CHECK_LAYOUTS(A), const PetscInt *, A->rows.range)
CHECKED_GETTER(MatGetOwnershipRangesColumn, Mat, A, CHECK_LAYOUTS(A), const PetscInt *,
               A->columns.range)

PetscErrorCode MatGetLayouts(Mat A, PetscLayout *rows, PetscLayout *columns) {
  CHECK_LAYOUTS(A);
  if (rows)
    PetscCall(layout_publish(A, "rows", &A->rows, rows));
  return columns ? layout_publish(A, "columns", &A->columns, columns) : PETSC_SUCCESS;
}

PetscErrorCode MatCreateVecs(Mat A, Vec *right, Vec *left) {
  PetscCall(set_up_layouts(A));
  PetscErrorCode (*user)(Mat, Vec *, Vec *) = mat_user_operation(A, MATOP_CREATE_VECS);
  if (user)
    return user(A, right, left);
  for (int side = 0; side < 2; side++) {
    Vec *x = side == ROWS ? left : right;
    if (x)
      PetscCall(vec_create_like(A->object.comm, mat_layout(A, side), A->vec_place, x));
    if (x && A->mapping[side])
      PetscCall(VecSetLocalToGlobalMapping(*x, A->mapping[side]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode mat_work_vector(Mat A, int side, Vec *work) {
  if (!A->work[side])
    PetscCall(vec_create_like(A->object.comm, mat_layout(A, side), A->vec_place, &A->work[side]));
  *work = A->work[side];
  return PETSC_SUCCESS;
}

PetscErrorCode MatSetLocalToGlobalMapping(Mat A, ISLocalToGlobalMapping rows,
                                          ISLocalToGlobalMapping columns) {
  CHECK_OBJECT(A, mat_class);
  if (rows || columns) {
    CHECK_OBJECT(rows, mapping_class);
    CHECK_OBJECT(columns, mapping_class);
  }
  PetscCall(object_assign(&A->mapping[ROWS], rows));
  return object_assign(&A->mapping[COLUMNS], columns);
}

PetscErrorCode MatGetLocalToGlobalMapping(Mat A, ISLocalToGlobalMapping *rows,
                                          ISLocalToGlobalMapping *columns) {
  CHECK_OBJECT(A, mat_class);
  if (A->hooks && A->hooks->number)
    PetscCall(mat_number(A));
  GIVE(rows, A->mapping[ROWS]);
  GIVE(columns, A->mapping[COLUMNS]);
  return PETSC_SUCCESS;
}

PetscErrorCode MatSetStencil(Mat A, PetscInt dimension, const PetscInt sizes[],
                             const PetscInt starts[], PetscInt fields) {
  CHECK_OBJECT(A, mat_class);
  CHECK_POINTER(sizes);
  CHECK_POINTER(starts);
  PetscCheck(dimension >= 1 && dimension <= 3 && fields >= 1, PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE,
             "A grid has 1 to 3 dimensions and at least one field, not %" PetscInt_FMT
             " and %" PetscInt_FMT,
             dimension, fields);
  A->box.dimension = (int)dimension;
  A->box.fields = fields;
  PetscCall(PetscArraycpy(A->box.size, sizes, dimension));
  return PetscArraycpy(A->box.start, starts, dimension);
}

PetscErrorCode mat_set_grid(Mat A, void *grid, const MatHooks *hooks) {
  A->hooks = hooks;
  return object_assign(&A->grid, grid);
}
