/* MatSetValues and its kin, and assembly. */
#include "mat/general/general.h"

static const char *const side_name[] = {"Row", "Column"};

enum { FEW_ENTRIES = 9 };

/* Whether an earlier call of this assembly has made the checks below. */
KRILL_INLINE bool is_setting(Mat A, InsertMode mode) {
  return A && A->object.class_of == &mat_class && A->insert_mode == mode && mode != NOT_SET_VALUES;
}

/* Starts a call that sets values. */
static PetscErrorCode begin_setting(Mat A, InsertMode mode) {
  CHECK_MAT_SET_UP(A);
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The mode must be INSERT_VALUES or ADD_VALUES");
  PetscCheck(A->insert_mode == NOT_SET_VALUES, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Cannot mix INSERT_VALUES and ADD_VALUES: call MatAssemblyBegin/End with "
             "MAT_FLUSH_ASSEMBLY between them");
  PetscCheck(!A->assembling, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Cannot set values between MatAssemblyBegin and MatAssemblyEnd");
  PetscCheck(!A->row_loan.out, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Cannot set values while a row is on loan: call MatRestoreRow first");
  PetscCheck(A->kind == &general_kind || A->kind->set_row, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Cannot set entries in a matrix of type %s: convert it with MatConvert",
             A->object.type);
  A->insert_mode = mode;
  A->assembled = false;
  A->touched = true;
  return PETSC_SUCCESS;
}

static inline PetscErrorCode check_indices(Mat A, int side, PetscInt count, const PetscInt *index) {
  const PetscInt size = mat_layout(A, side)->global;
  for (PetscInt k = 0; k < count; k++)
    PetscCheck(index[k] < size, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "%s %" PetscInt_FMT " is out of range: the matrix is %" PetscInt_FMT
               " by %" PetscInt_FMT,
               side_name[side], index[k], A->rows.global, A->columns.global);
  return PETSC_SUCCESS;
}

static inline PetscErrorCode check_arrays(PetscInt m, const void *rows, PetscInt n,
                                          const void *columns) {
  PetscCheck(m >= 0 && n >= 0 && m == (int)m && n == (int)n, PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE, "Cannot set %" PetscInt_FMT " by %" PetscInt_FMT " entries",
             m, n);
  PetscCheck((rows && columns) || !m || !n, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "Arguments rows and columns must not be NULL");
  return PETSC_SUCCESS;
}

/* Whether entries may be set a row at a time, with no option that looks at each. */
static inline bool takes_plain_input(Mat A) {
  const bool *option = A->option;
  return option[MAT_ROW_ORIENTED] & option[MAT_NEW_NONZERO_LOCATIONS] &
         !option[MAT_IGNORE_ZERO_ENTRIES] & (A->family != MAT_SBAIJ);
}

static bool pattern_is_locked(Mat A) {
  return A->assemblies > 0 &&
         (A->option[MAT_NEW_NONZERO_LOCATION_ERR] || !A->option[MAT_NEW_NONZERO_LOCATIONS]);
}

static PetscErrorCode refuse_new_entry(Mat A, int row, PetscInt column) {
  PetscCheck(!A->option[MAT_NEW_NONZERO_LOCATION_ERR], PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Entry (%" PetscInt_FMT ", %" PetscInt_FMT
             ") is a new nonzero, which MAT_NEW_NONZERO_LOCATION_ERR forbids",
             A->rows.first + row, column);
  return PETSC_SUCCESS;
}

/* Gives a kind a row's entries, and stashes those that it refuses. */
static PetscErrorCode offer_row(Mat A, int row, int count, const PetscInt *column,
                                const double *value, bool add, bool locked) {
  for (int k = 0; k < count; k++) {
    k += A->kind->set_row(A, row, count - k, column + k, value + k, add);
    if (k < count && column[k] >= 0)
      PetscCall(locked ? refuse_new_entry(A, row, column[k])
                       : entries_append(&A->stash, A->rows.first + row, column[k], value[k]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode mat_set_row(Mat A, int row, int count, const PetscInt *column, const double *value,
                           bool add) {
  if (A->kind != &general_kind)
    return offer_row(A, row, count, column, value, add, false);
  const PetscInt global_row = A->rows.first + row;
  if (count == 1)
    return general_set_entry(A, row, *column, *value, add, true, NULL);
  return general_set_block(A, 1, &global_row, count, column, value, add);
}

static PetscErrorCode stash_entry(Mat A, PetscInt row, PetscInt column, double value) {
  PetscCheck(!A->option[MAT_NO_OFF_PROC_ENTRIES], PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Row %" PetscInt_FMT " belongs to another rank, and MAT_NO_OFF_PROC_ENTRIES is set",
             row);
  return A->option[MAT_IGNORE_OFF_PROC_ENTRIES] ? PETSC_SUCCESS
                                                : entries_append(&A->stash, row, column, value);
}

/* Sets one entry in range, in any rank's row, as the options say. */
static PetscErrorCode set_entry(Mat A, PetscInt row, PetscInt column, double value, bool add) {
  if (!layout_owns(&A->rows, row))
    return stash_entry(A, row, column, value);
  const int local = (int)(row - A->rows.first);
  const bool locked = pattern_is_locked(A);
  const bool ignorable = value == 0 && row != column && A->option[MAT_IGNORE_ZERO_ENTRIES];
  if (A->kind != &general_kind) {
    if (!ignorable)
      return offer_row(A, local, 1, &column, &value, add, locked);
    (void)A->kind->set_row(A, local, 1, &column, &value, add);
    return PETSC_SUCCESS;
  }
  bool missing = false;
  PetscCall(general_set_entry(A, local, column, value, add, !locked && !ignorable, &missing));
  /* An entry of the same assembly may be waiting outside the pattern, for this zero to replace. */
  General *general = A->data;
  if (missing && ignorable && !add && general->fresh.count)
    PetscCall(entries_append(&general->fresh, row, column, 0));
  general->drop_zeros |= ignorable;
  return missing && !ignorable ? refuse_new_entry(A, local, column) : PETSC_SUCCESS;
}

/* The options on other ranks' entries speak of the caller's entry, not of its image. */
static PetscErrorCode set_mirror_image(Mat A, PetscInt row, PetscInt column, double value,
                                       bool add) {
  if (!layout_owns(&A->rows, row) && A->option[MAT_IGNORE_OFF_PROC_ENTRIES])
    return PETSC_SUCCESS;
  return layout_owns(&A->rows, column) ? set_entry(A, column, row, value, add)
                                       : entries_append(&A->stash, column, row, value);
}

static PetscErrorCode set_one_by_one(Mat A, int m, const PetscInt *rows, int n,
                                     const PetscInt *columns, const double *values, bool add) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n && rows[i] >= 0; j++) {
      if (columns[j] < 0)
        continue;
      const size_t at = A->option[MAT_ROW_ORIENTED] ? (size_t)i * n + j : (size_t)j * m + i;
      const double value = values ? values[at] : 0;
      if (A->family == MAT_SBAIJ && columns[j] < rows[i]) {
        PetscCheck(A->option[MAT_IGNORE_LOWER_TRIANGULAR], PETSC_COMM_SELF, PETSC_ERR_USER,
                   "Entry (%" PetscInt_FMT ", %" PetscInt_FMT
                   ") is below the diagonal of an sbaij matrix",
                   rows[i], columns[j]);
        continue;
      }
      PetscCall(set_entry(A, rows[i], columns[j], value, add));
      if (A->family == MAT_SBAIJ && columns[j] != rows[i])
        PetscCall(set_mirror_image(A, rows[i], columns[j], value, add));
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode set_values(Mat A, int m, const PetscInt *rows, int n, const PetscInt *columns,
                                 const double *values, bool add) {
  if (m == 0 || n == 0)
    return PETSC_SUCCESS;
  PetscCall(check_indices(A, ROWS, m, rows));
  PetscCall(check_indices(A, COLUMNS, n, columns));
  if (!takes_plain_input(A) || !values || (m == 1 && n == 1))
    return set_one_by_one(A, m, rows, n, columns, values, add);
  const bool general = A->kind == &general_kind;
  const bool locked = pattern_is_locked(A);
  if (general) {
    MatEntries *fresh = &((General *)A->data)->fresh;
    const size_t waiting = fresh->count;
    PetscCall(general_set_block(A, m, rows, n, columns, values, add));
    if (locked && fresh->count > waiting) {
      const MatEntry first = fresh->entry[waiting];
      fresh->count = waiting;
      PetscCall(refuse_new_entry(A, (int)(first.row - A->rows.first), first.column));
    }
  }
  for (int i = 0; i < m; i++) {
    const double *value = values + (size_t)i * n;
    if (layout_owns(&A->rows, rows[i])) {
      if (!general)
        PetscCall(offer_row(A, (int)(rows[i] - A->rows.first), n, columns, value, add, locked));
      continue;
    }
    for (int j = 0; j < n && rows[i] >= 0; j++) {
      if (columns[j] >= 0)
        PetscCall(stash_entry(A, rows[i], columns[j], value[j]));
    }
  }
  return PETSC_SUCCESS;
}

static __attribute__((noinline)) PetscErrorCode set_checked(Mat A, PetscInt m, const PetscInt *rows,
                                                            PetscInt n, const PetscInt *columns,
                                                            const double *values, InsertMode mode) {
  PetscCall(check_arrays(m, rows, n, columns));
  if (!is_setting(A, mode))
    PetscCall(begin_setting(A, mode));
  return set_values(A, (int)m, rows, (int)n, columns, values, mode == ADD_VALUES);
}

/* Most calls set a few entries of one row of a general matrix, and need no sorting and no room.
   Returns how many it has set. */
KRILL_INLINE int set_quickly(Mat A, PetscInt row, int count, const PetscInt *column,
                             const double *value, InsertMode mode) {
  if (!is_setting(A, mode) || A->kind != &general_kind || A->family == MAT_SBAIJ ||
      !layout_owns(&A->rows, row))
    return 0;
  int k = 0;
  while (k < count && layout_owns(&A->columns, column[k]) &&
         general_set_quickly(A, (int)(row - A->rows.first), (int)(column[k] - A->columns.first),
                             value[k], mode == ADD_VALUES, !A->option[MAT_IGNORE_ZERO_ENTRIES]))
    k++;
  return k;
}

PetscErrorCode MatSetValue(Mat A, PetscInt row, PetscInt column, PetscScalar value,
                           InsertMode mode) {
  if (set_quickly(A, row, 1, &column, &value, mode))
    return PETSC_SUCCESS;
  return set_checked(A, 1, (PetscInt[]){row}, 1, (PetscInt[]){column}, (double[]){value}, mode);
}

PetscErrorCode MatSetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                            const PetscInt columns[], const PetscScalar values[], InsertMode mode) {
  if (m != 1 || n < 1 || n > FEW_ENTRIES || !rows || !columns || !values)
    return set_checked(A, m, rows, n, columns, values, mode);
  const int done = n == 1 ? set_quickly(A, *rows, 1, columns, values, mode)
                          : set_quickly(A, *rows, (int)n, columns, values, mode);
  return done == n ? PETSC_SUCCESS
                   : set_checked(A, 1, rows, n - done, columns + done, values + done, mode);
}

/* Room for global indices, which A keeps. */
static inline PetscErrorCode index_space(Mat A, size_t count, PetscInt **space) {
  if (count > A->scratch_capacity) {
    PetscCall(PetscFree(A->scratch));
    PetscCall(PetscMalloc1(count, &A->scratch));
    A->scratch_capacity = count;
  }
  *space = A->scratch;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_number(Mat A) {
  if (!A->mapping[ROWS] && A->hooks && A->hooks->number)
    PetscCall(A->hooks->number(A));
  PetscCheck(A->mapping[ROWS], PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix has no local numbering: make it with DMCreateMatrix, or call "
             "MatSetLocalToGlobalMapping");
  return PETSC_SUCCESS;
}

/* Turns indices, local or not, of blocks or not, into the global indices of entries. */
static PetscErrorCode translate(Mat A, int side, bool local, int block, int count,
                                const PetscInt *index, PetscInt *global) {
  ISLocalToGlobalMapping map = A->mapping[side];
  if (local) {
    PetscCheck(block == 1 || map->block == block, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
               "The matrix has blocks of %d, but its local-to-global map has blocks of %d", block,
               map->block);
    PetscCall(block == 1 ? ISLocalToGlobalMappingApply(map, count, index, global)
                         : ISLocalToGlobalMappingApplyBlock(map, count, index, global));
    index = global;
  }
  const PetscInt blocks = mat_layout(A, side)->global / block;
  for (int k = count - 1; k >= 0 && (block > 1 || !local); k--) {
    const PetscInt which = index[k];
    PetscCheck(which < blocks, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "%s block %" PetscInt_FMT " is out of range: there are %" PetscInt_FMT,
               side_name[side], which, blocks);
    for (int c = 0; c < block; c++)
      global[(size_t)k * block + c] = which < 0 ? -1 : which * block + c;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode set_translated(Mat A, bool local, bool blocked, PetscInt m,
                                     const PetscInt *rows, PetscInt n, const PetscInt *columns,
                                     const double *values, InsertMode mode) {
  PetscCall(check_arrays(m, rows, n, columns));
  if (!is_setting(A, mode))
    PetscCall(begin_setting(A, mode));
  if (m == 0 || n == 0)
    return PETSC_SUCCESS;
  if (local)
    PetscCall(mat_number(A));
  const int height = blocked ? A->rows.block : 1;
  const int width = blocked ? A->columns.block : 1;
  PetscInt *index;
  PetscCall(index_space(A, (size_t)m * height + (size_t)n * width, &index));
  PetscCall(translate(A, ROWS, local, height, (int)m, rows, index));
  PetscCall(translate(A, COLUMNS, local, width, (int)n, columns, index + m * height));
  return set_values(A, (int)m * height, index, (int)n * width, index + m * height, values,
                    mode == ADD_VALUES);
}

PetscErrorCode MatSetValuesBlocked(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                                   const PetscInt columns[], const PetscScalar values[],
                                   InsertMode mode) {
  return set_translated(A, false, true, m, rows, n, columns, values, mode);
}

PetscErrorCode MatSetValuesLocal(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                                 const PetscInt columns[], const PetscScalar values[],
                                 InsertMode mode) {
  return set_translated(A, true, false, m, rows, n, columns, values, mode);
}

PetscErrorCode MatSetValuesBlockedLocal(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                                        const PetscInt columns[], const PetscScalar values[],
                                        InsertMode mode) {
  return set_translated(A, true, true, m, rows, n, columns, values, mode);
}

PetscErrorCode MatSetValueLocal(Mat A, PetscInt row, PetscInt column, PetscScalar value,
                                InsertMode mode) {
  return set_translated(A, true, false, 1, &row, 1, &column, &value, mode);
}

static PetscErrorCode require_box(Mat A) {
  if (A->box.dimension == 0 && A->hooks && A->hooks->number)
    PetscCall(A->hooks->number(A));
  PetscCheck(A->box.dimension > 0 && A->mapping[ROWS], PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix knows no grid: make it with DMCreateMatrix, or call MatSetStencil and "
             "MatSetLocalToGlobalMapping");
  return PETSC_SUCCESS;
}

PetscErrorCode mat_grid_index(Mat A, const MatStencil *point, PetscInt field, bool strict,
                              PetscInt *index) {
  PetscCall(require_box(A));
  const PetscInt at[3] = {point->i, point->j, point->k};
  PetscInt local = 0;
  *index = -1;
  for (int axis = A->box.dimension - 1; axis >= 0; axis--) {
    const PetscInt start = A->box.start[axis];
    if (at[axis] < start || at[axis] - start >= A->box.size[axis]) {
      PetscCheck(!strict || at[axis] < 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
                 "Grid index %c = %" PetscInt_FMT
                 " is out of range: this rank reaches %" PetscInt_FMT " to %" PetscInt_FMT
                 ", ghost points included",
                 "ijk"[axis], at[axis], start, start + A->box.size[axis] - 1);
      return PETSC_SUCCESS;
    }
    local = local * A->box.size[axis] + at[axis] - start;
  }
  if (A->box.fields == 1)
    field = 0;
  PetscCheck(field < A->box.fields, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Field c = %" PetscInt_FMT " is out of range: the grid has %" PetscInt_FMT, field,
             A->box.fields);
  local = field < 0 ? -1 : local * A->box.fields + field;
  return ISLocalToGlobalMappingApply(A->mapping[ROWS], 1, &local, index);
}

/* Sets entries through the local numbering. With `block` 1 the points name their fields. */
static PetscErrorCode set_points(Mat A, int block, int m, const MatStencil *rows, int n,
                                 const MatStencil *columns, const double *values, bool add) {
  PetscInt *index;
  PetscCall(index_space(A, ((size_t)m + n) * block, &index));
  for (int k = 0; k < m + n; k++) {
    const MatStencil *point = k < m ? &rows[k] : &columns[k - m];
    PetscInt first;
    PetscCall(mat_grid_index(A, point, block > 1 ? 0 : point->c, true, &first));
    for (int c = 0; c < block; c++)
      index[k * block + c] = first < 0 ? -1 : first + c;
  }
  return set_values(A, m * block, index, n * block, index + m * block, values, add);
}

PetscErrorCode MatSetValuesStencil(Mat A, PetscInt m, const MatStencil rows[], PetscInt n,
                                   const MatStencil columns[], const PetscScalar values[],
                                   InsertMode mode) {
  PetscCall(check_arrays(m, rows, n, columns));
  if (!is_setting(A, mode))
    PetscCall(begin_setting(A, mode));
  const bool add = mode == ADD_VALUES;
  if (m == 0 || n == 0)
    return PETSC_SUCCESS;
  if (!A->kind->set_stencil_row || !takes_plain_input(A) || !values)
    return set_points(A, 1, (int)m, rows, (int)n, columns, values, add);
  for (int i = 0; i < m; i++) {
    const double *value = values + (size_t)i * n;
    const int taken = A->kind->set_stencil_row(A, &rows[i], (int)n, columns, value, add);
    if (taken < n)
      PetscCall(set_points(A, 1, 1, &rows[i], (int)n - taken, columns + taken, value + taken, add));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatSetValuesBlockedStencil(Mat A, PetscInt m, const MatStencil rows[], PetscInt n,
                                          const MatStencil columns[], const PetscScalar values[],
                                          InsertMode mode) {
  PetscCall(check_arrays(m, rows, n, columns));
  if (!is_setting(A, mode))
    PetscCall(begin_setting(A, mode));
  if (m == 0 || n == 0)
    return PETSC_SUCCESS;
  enum { MOST_COLUMNS = 256 };
  const int block = A->rows.block;
  if (!A->kind->set_stencil_row || !takes_plain_input(A) || !values || n * block > MOST_COLUMNS) {
    PetscCall(require_box(A));
    return set_points(A, (int)A->box.fields, (int)m, rows, (int)n, columns, values,
                      mode == ADD_VALUES);
  }
  MatStencil entries[MOST_COLUMNS];
  for (int j = 0, at = 0; j < n; j++) {
    for (int c = 0; c < block; c++) {
      entries[at] = columns[j];
      entries[at++].c = c;
    }
  }
  for (int i = 0; i < m; i++) {
    MatStencil row = rows[i];
    for (row.c = 0; row.c < block; row.c++, values += n * block)
      PetscCall(MatSetValuesStencil(A, 1, &row, n * block, entries, values, mode));
  }
  return PETSC_SUCCESS;
}

/* Sets the stashed entries, which are in this rank's rows. Those that the kind refuses return. */
static PetscErrorCode drain_stash(Mat A, bool add, bool obey_options) {
  MatEntries list = A->stash;
  A->stash = (MatEntries){0};
  enum { RUN = 128 };
  PetscErrorCode status = PETSC_SUCCESS;
  for (size_t k = 0; k < list.count && !status;) {
    const PetscInt row = list.entry[k].row;
    PetscInt column[RUN];
    double value[RUN];
    int count = 0;
    for (; k < list.count && count < (obey_options ? 1 : RUN) && list.entry[k].row == row; k++) {
      column[count] = list.entry[k].column;
      value[count++] = list.entry[k].value;
    }
    status = obey_options ? set_entry(A, row, column[0], value[0], add)
                          : mat_set_row(A, (int)(row - A->rows.first), count, column, value, add);
  }
  PetscCall(entries_destroy(&list));
  return status;
}

/* Collective. If any rank's kind has refused an entry, all become general and take them. */
static PetscErrorCode place_refused(Mat A, bool add) {
  if (!A->kind->set_row)
    return PETSC_SUCCESS;
  bool refused = A->stash.count > 0;
  PetscCall(comm_any(A->object.comm, &refused));
  if (!refused)
    return PETSC_SUCCESS;
  if (A->kind->assemble)
    PetscCall(A->kind->assemble(A));
  A->object.state++;
  PetscCall(mat_make_general(A));
  return drain_stash(A, add, false);
}

static PetscErrorCode conclude(Mat A) {
  if (A->kind->assemble)
    PetscCall(A->kind->assemble(A));
  A->assembled = true;
  PetscCall(mat_changed(A));
  A->assemblies++;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_finish(Mat A, bool add) {
  PetscCall(place_refused(A, add));
  return conclude(A);
}

PetscErrorCode MatAssemblyBegin(Mat A, MatAssemblyType type) {
  CHECK_MAT_SET_UP(A);
  PetscCheck(!A->assembling, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "MatAssemblyBegin was called twice without MatAssemblyEnd");
  LOG_EVENT("MatAssemblyBegin");
  enum { INSERTED = 1, ADDED = 2, STASHED = 4 };
  int seen = (A->insert_mode == INSERT_VALUES) * INSERTED | (A->insert_mode == ADD_VALUES) * ADDED |
             (A->stash.count > 0) * STASHED;
  PetscCall(comm_allreduce(A->object.comm, &seen, 1, MPI_INT, MPI_BOR));
  PetscCheck(!(seen & INSERTED) || !(seen & ADDED), A->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "Cannot mix INSERT_VALUES on some ranks with ADD_VALUES on others: call "
             "MatAssemblyBegin/End with MAT_FLUSH_ASSEMBLY between them");
  if (seen & STASHED) {
    PetscCall(entries_route(A->object.comm, &A->rows, &A->stash));
    PetscCall(
        drain_stash(A, seen & ADDED, pattern_is_locked(A) || A->option[MAT_IGNORE_ZERO_ENTRIES]));
    PetscCall(place_refused(A, seen & ADDED));
  }
  if (seen) {
    A->assembled = false;
    A->touched = true;
  }
  A->insert_mode = NOT_SET_VALUES;
  A->assembling = true;
  PetscErrorCode (*user)(Mat, MatAssemblyType) = (void *)shell_function(A, MATOP_ASSEMBLY_BEGIN);
  return user ? user(A, type) : PETSC_SUCCESS;
}

PetscErrorCode MatAssemblyEnd(Mat A, MatAssemblyType type) {
  CHECK_OBJECT(A, mat_class);
  PetscCheck(A->assembling, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "MatAssemblyEnd was called without MatAssemblyBegin");
  LOG_EVENT("MatAssemblyEnd");
  A->assembling = false;
  PetscErrorCode (*user)(Mat, MatAssemblyType) = (void *)shell_function(A, MATOP_ASSEMBLY_END);
  if (user)
    PetscCall(user(A, type));
  if (type == MAT_FLUSH_ASSEMBLY)
    return PETSC_SUCCESS;
  PetscCall(conclude(A));
  return mat_show_assembled(A);
}

PetscErrorCode MatAssembled(Mat A, PetscBool *assembled) {
  CHECK_OBJECT(A, mat_class);
  CHECK_POINTER(assembled);
  *assembled = A->assembled;
  return PETSC_SUCCESS;
}
