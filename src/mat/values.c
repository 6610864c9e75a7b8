/* MatSetValues and its variants with local, block and grid indices.

   Entries reach a general matrix by one of three paths:
   1. one at a time, by a search in the row. This path knows every option, and takes what the others
      leave. Other ranks' entries go from here to the stash.
   2. a whole row, if it is empty or has just the given columns: finite differences.
   3. an element, whose columns are looked up together in each row or block row: finite elements. */
#include "mat/private.h"

/* Whether an earlier call of this assembly has made the checks below. */
KRILL_INLINE bool is_setting(Mat A, InsertMode mode) {
  return A && A->object.class_of == &mat_class && A->insert_mode == mode && mode != NOT_SET_VALUES;
}

PetscErrorCode mat_check_mode(InsertMode mode) {
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The mode must be INSERT_VALUES or ADD_VALUES");
  return PETSC_SUCCESS;
}

static PetscErrorCode begin_setting(Mat A, InsertMode mode) {
  CHECK_MAT_SET_UP(A);
  PetscCall(mat_check_mode(mode));
  PetscCheck(A->insert_mode == NOT_SET_VALUES, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Cannot mix INSERT_VALUES and ADD_VALUES: call MatAssemblyBegin/End with "
             "MAT_FLUSH_ASSEMBLY between them");
  PetscCheck(A->kind->set_entry || A->kind->set_row, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Cannot set entries in a matrix of type %s: convert it with MatConvert",
             A->object.type);
  if (A->assembled && A->kind->take_in_arrays)
    A->kind->take_in_arrays(A);
  if (A->kind->begin_setting)
    PetscCall(A->kind->begin_setting(A));
  A->insert_mode = mode;
  A->assembled = false;
  A->touched = true;
  return PETSC_SUCCESS;
}

/* Starts a call that sets m by n entries. */
KRILL_INLINE PetscErrorCode check_call(Mat A, PetscInt m, const void *rows, PetscInt n,
                                       const void *columns, InsertMode mode) {
  PetscCheck(m >= 0 && n >= 0 && m == (int)m && n == (int)n, PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE, "Cannot set %" PetscInt_FMT " by %" PetscInt_FMT " entries",
             m, n);
  PetscCheck((rows && columns) || !m || !n, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "Arguments rows and columns must not be NULL");
  return is_setting(A, mode) ? PETSC_SUCCESS : begin_setting(A, mode);
}

inline PetscErrorCode mat_check_indices(Mat A, int side, size_t count, const PetscInt *index) {
  const PetscInt size = side == ROWS ? A->rows.global : A->columns.global;
  int beyond = 0;
#pragma omp simd reduction(| : beyond)
  for (size_t k = 0; k < count; k++)
    beyond |= index[k] >= size;
  for (size_t k = 0; beyond && k < count; k++)
    PetscCheck(index[k] < size, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "%s %" PetscInt_FMT " is out of range: the matrix is %" PetscInt_FMT
               " by %" PetscInt_FMT,
               side == ROWS ? "Row" : "Column", index[k], A->rows.global, A->columns.global);
  return PETSC_SUCCESS;
}

/* Whether values may go straight into the rows, as far as those have places for them. */
static inline bool is_plain(Mat A, const double *values) {
  return values && A->option[MAT_ROW_ORIENTED] && A->family != MAT_SBAIJ;
}

/* The error, if any, in the result of a kind's set_row or set_stencil_row. */
static PetscErrorCode error_in(int taken) {
  return taken < 0 ? (PetscErrorCode)-taken : PETSC_SUCCESS;
}

PetscErrorCode mat_set_entry(Mat A, int row, PetscInt column, double value, bool add) {
  if (A->kind->set_entry)
    return mat_irreversible(A, A->kind->set_entry(A, row, column, value, add, NULL));
  const int taken = A->kind->set_row(A, row, 1, &column, &value, add);
  return mat_irreversible(A, taken ? error_in(taken)
                                   : entries_append(&A->stash, A->rows.first + row, column, value));
}

/* Sets an entry only if the pattern has it. */
static PetscErrorCode set_if_present(Mat A, PetscInt row, PetscInt column, double value, bool add) {
  const int local = (int)(row - A->rows.first);
  const bool ignorable = mat_ignores_entry(A, row, column, value);
  bool missing = false;
  if (A->kind->set_entry) {
    PetscCall(A->kind->set_entry(A, local, column, value, add, &missing));
  } else {
    const int taken = A->kind->set_row(A, local, 1, &column, &value, add);
    PetscCall(error_in(taken));
    missing = !taken;
    /* An entry of the same assembly may be waiting in the stash, for this zero to replace. */
    if (missing && ignorable && !add && A->stash.count)
      PetscCall(entries_append(&A->stash, row, column, 0));
  }
  PetscCheck(!missing || ignorable || !A->option[MAT_NEW_NONZERO_LOCATION_ERR], PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE,
             "Entry (%" PetscInt_FMT ", %" PetscInt_FMT
             ") is a new nonzero, which MAT_NEW_NONZERO_LOCATION_ERR forbids",
             row, column);
  return PETSC_SUCCESS;
}

KRILL_INLINE PetscErrorCode set_own_entry(Mat A, PetscInt row, PetscInt column, double value,
                                          bool add) {
  const bool locked = A->assemblies > 0 && (A->option[MAT_NEW_NONZERO_LOCATION_ERR] ||
                                            !A->option[MAT_NEW_NONZERO_LOCATIONS]);
  if (locked || mat_ignores_entry(A, row, column, value))
    return set_if_present(A, row, column, value, add);
  return mat_set_entry(A, (int)(row - A->rows.first), column, value, add);
}

PetscErrorCode mat_set_own_entry(Mat A, PetscInt row, PetscInt column, double value, bool add) {
  return set_own_entry(A, row, column, value, add);
}

static inline PetscErrorCode set_or_stash(Mat A, PetscInt row, PetscInt column, double value,
                                          bool add) {
  return layout_owns(&A->rows, row) ? set_own_entry(A, row, column, value, add)
                                    : entries_append(&A->stash, row, column, value);
}

/* An sbaij matrix takes the entries of the upper triangle, and their mirror images. */
static PetscErrorCode set_mirrored(Mat A, PetscInt row, PetscInt column, double value, bool add) {
  PetscCheck(
      column >= row || A->option[MAT_IGNORE_LOWER_TRIANGULAR], PETSC_COMM_SELF, PETSC_ERR_USER,
      "Entry (%" PetscInt_FMT ", %" PetscInt_FMT ") is below the diagonal of an sbaij matrix", row,
      column);
  if (column >= row)
    PetscCall(set_or_stash(A, row, column, value, add));
  return column > row ? set_or_stash(A, column, row, value, add) : PETSC_SUCCESS;
}

PetscErrorCode mat_set_singly(Mat A, const MatPatch *given, int i, int first, int end) {
  const MatPatch patch = *given;
  const PetscInt row = patch.rows[i];
  const bool foreign = !layout_owns(&A->rows, row);
  const bool mirrored = A->family == MAT_SBAIJ && !patch.complete;
  if (row < 0 || (foreign && A->option[MAT_IGNORE_OFF_PROC_ENTRIES]))
    return PETSC_SUCCESS;
  const bool forbidden = foreign && A->option[MAT_NO_OFF_PROC_ENTRIES];
  const bool by_rows = A->option[MAT_ROW_ORIENTED] || patch.complete;
  const size_t step = by_rows ? 1 : patch.m;
  const size_t start = by_rows ? (size_t)i * patch.n * patch.width : (size_t)i;
  for (size_t j = first; j < (size_t)end; j++) {
    const PetscInt run = patch.columns[j];
    for (int c = 0; c < patch.width && run >= 0; c++) {
      const double value = patch.values ? patch.values[start + (j * patch.width + c) * step] : 0;
      PetscCheck(
          !forbidden || (mirrored && run + c < row), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
          "Row %" PetscInt_FMT " belongs to another rank, and MAT_NO_OFF_PROC_ENTRIES is set", row);
      PetscCall(mirrored  ? set_mirrored(A, row, run + c, value, patch.add)
                : foreign ? entries_append(&A->stash, row, run + c, value)
                          : set_own_entry(A, row, run + c, value, patch.add));
    }
  }
  return PETSC_SUCCESS;
}

/* Completes an element of an sbaij matrix, whose rows are its columns, from its upper triangle. */
static PetscErrorCode mirror_element(Mat A, MatPatch *patch) {
  const size_t m = patch->m;
  const bool *option = A->option;
  bool is_element = m == (size_t)patch->n * patch->width && patch->values &&
                    option[MAT_ROW_ORIENTED] && option[MAT_IGNORE_LOWER_TRIANGULAR] &&
                    !option[MAT_IGNORE_OFF_PROC_ENTRIES] && !option[MAT_NO_OFF_PROC_ENTRIES];
  const size_t width = patch->width;
  for (size_t j = 0; is_element && j < (size_t)patch->n; j++) {
    for (size_t c = 0; c < width; c++)
      is_element &= patch->rows[j * width + c] == patch->columns[j] + (PetscInt)c;
  }
  if (!is_element)
    return PETSC_SUCCESS;
  PetscCall(GROW(A->patch_values, m * m));
  for (size_t i = 0; i < m; i++) {
    for (size_t j = 0; j < m; j++)
      A->patch_values[i * m + j] =
          patch->values[patch->rows[i] <= patch->rows[j] ? i * m + j : j * m + i];
  }
  patch->values = A->patch_values;
  patch->complete = true;
  return PETSC_SUCCESS;
}

/* The indices are in range, or negative. Only a kind with set_patch gets runs of more than one
 * column.
 */
static inline PetscErrorCode set_patch(Mat A, MatPatch *patch) {
  const int n = patch->n;
  if (patch->m == 0 || n == 0)
    return PETSC_SUCCESS;
  if (A->family == MAT_SBAIJ && !patch->complete)
    PetscCall(mirror_element(A, patch));
  const bool plain = is_plain(A, patch->values) || patch->complete;
  if (plain && A->kind->set_patch)
    return A->kind->set_patch(A, patch);
  for (int i = 0; i < patch->m; i++) {
    const bool offered = plain && layout_owns(&A->rows, patch->rows[i]);
    if (!offered)
      PetscCall(mat_set_singly(A, patch, i, 0, n));
    for (int j = 0; offered && j < n; j++) {
      const int taken =
          A->kind->set_row(A, (int)(patch->rows[i] - A->rows.first), n - j, patch->columns + j,
                           patch->values + (size_t)i * n + j, patch->add);
      if (taken == n - j)
        break;
      PetscCall(error_in(taken));
      j += taken;
      PetscCall(mat_set_singly(A, patch, i, j, j + 1));
    }
  }
  return PETSC_SUCCESS;
}

static __attribute__((noinline)) PetscErrorCode set_checked(Mat A, PetscInt m, const PetscInt *rows,
                                                            PetscInt n, const PetscInt *columns,
                                                            const double *values, InsertMode mode) {
  PetscCall(check_call(A, m, rows, n, columns, mode));
  PetscCall(mat_check_indices(A, ROWS, n ? m : 0, rows));
  PetscCall(mat_check_indices(A, COLUMNS, m ? n : 0, columns));
  return set_patch(
      A, &(MatPatch){(int)m, rows, (int)n, columns, 1, values, mode == ADD_VALUES, false});
}

/* Whether a call for one row needs no further checks of the matrix or the row. */
KRILL_INLINE bool is_direct(Mat A, PetscInt row, InsertMode mode) {
  return is_setting(A, mode) && A->family != MAT_SBAIJ && layout_owns(&A->rows, row);
}

PetscErrorCode MatSetValue(Mat A, PetscInt row, PetscInt column, PetscScalar value,
                           InsertMode mode) {
  if (!is_direct(A, row, mode) || column < 0 || column >= A->columns.global)
    return set_checked(A, 1, (PetscInt[]){row}, 1, (PetscInt[]){column}, (double[]){value}, mode);
  return set_own_entry(A, row, column, value, mode == ADD_VALUES);
}

PetscErrorCode MatSetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                            const PetscInt columns[], const PetscScalar values[], InsertMode mode) {
  bool done = false;
  if (m == 1 && n == 1 && rows && columns && values)
    return MatSetValue(A, *rows, *columns, *values, mode);
  if (m == 1 && n > 1 && n == (int)n && rows && columns && values && is_direct(A, *rows, mode) &&
      A->kind->set_whole_row)
    PetscCall(A->kind->set_whole_row(A, (int)(*rows - A->rows.first), (int)n, columns, values,
                                     mode == ADD_VALUES, &done));
  return done ? PETSC_SUCCESS : set_checked(A, m, rows, n, columns, values, mode);
}

PetscErrorCode mat_number(Mat A) {
  if (!A->mapping[ROWS] && A->hooks && A->hooks->number)
    PetscCall(A->hooks->number(A));
  PetscCheck(A->mapping[ROWS], PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix has no local numbering: make it with DMCreateMatrix, or call "
             "MatSetLocalToGlobalMapping");
  return PETSC_SUCCESS;
}

/* Turns indices, local or not, of blocks or not, into the global indices of the first `listed`
   entries of each. */
KRILL_INLINE PetscErrorCode translate(Mat A, int side, bool local, int block, int listed, int count,
                                      const PetscInt *index, PetscInt *global) {
  ISLocalToGlobalMapping map = A->mapping[side];
  if (local && block == 1) {
    PetscCall(ISLocalToGlobalMappingApply(map, count, index, global));
    return mat_check_indices(A, side, count, global);
  }
  if (local) {
    PetscCheck(map->block == block, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
               "The matrix has blocks of %d, but its local-to-global map has blocks of %d", block,
               map->block);
    PetscCall(ISLocalToGlobalMappingApplyBlock(map, count, index, global));
    index = global;
  }
  const PetscInt blocks = mat_layout(A, side)->global / block;
  for (int k = count - 1; k >= 0; k--) {
    const PetscInt which = index[k];
    PetscCheck(which < blocks, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "%s block %" PetscInt_FMT " is out of range: there are %" PetscInt_FMT,
               side == ROWS ? "Row" : "Column", which, blocks);
    for (int c = 0; c < listed; c++)
      global[(size_t)k * listed + c] = which < 0 ? -1 : which * block + c;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode set_translated(Mat A, bool local, bool blocked, PetscInt m,
                                     const PetscInt *rows, PetscInt n, const PetscInt *columns,
                                     const double *values, InsertMode mode) {
  if (PetscUnlikely(local && !is_setting(A, mode))) {
    CHECK_ANY_MAT(A);
    if (is_local_submatrix(A))
      return local_submatrix_set(A, blocked, m, rows, n, columns, values, mode);
  }
  PetscCall(check_call(A, m, rows, n, columns, mode));
  if (m == 0 || n == 0)
    return PETSC_SUCCESS;
  if (local)
    PetscCall(mat_number(A));
  const int height = blocked ? A->rows.block : 1;
  const int width = blocked ? A->columns.block : 1;
  PetscCall(GROW(A->scratch, (size_t)m * height + (size_t)n * width));
  PetscInt *global = A->scratch + m * height;
  const int listed = A->kind->set_patch ? 1 : width;
  PetscCall(translate(A, ROWS, local, height, height, (int)m, rows, A->scratch));
  PetscCall(listed == 1 ? translate(A, COLUMNS, local, width, 1, (int)n, columns, global)
                        : translate(A, COLUMNS, local, width, width, (int)n, columns, global));
  return set_patch(A, &(MatPatch){(int)m * height, A->scratch, (int)n * listed, global,
                                  width / listed, values, mode == ADD_VALUES, false});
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

static PetscErrorCode local_grid_index(Mat A, const MatStencil *point, bool strict,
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
  const PetscInt field = A->box.fields == 1 ? 0 : point->c;
  PetscCheck(field < A->box.fields, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Field c = %" PetscInt_FMT " is out of range: the grid has %" PetscInt_FMT, field,
             A->box.fields);
  *index = field < 0 ? -1 : local * A->box.fields + field;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_grid_index(Mat A, const MatStencil *point, bool strict, PetscInt *index) {
  PetscCall(local_grid_index(A, point, strict, index));
  return ISLocalToGlobalMappingApply(A->mapping[ROWS], 1, index, index);
}

static PetscErrorCode set_points_of_view(Mat A, bool blocked, PetscInt m, const MatStencil *rows,
                                         PetscInt n, const MatStencil *columns,
                                         const double *values, InsertMode mode) {
  if (m <= 0 || n <= 0)
    return PETSC_SUCCESS;
  CHECK_POINTER(rows);
  CHECK_POINTER(columns);
  PetscCall(mat_number(A));
  PetscCall(require_box(A));
  const PetscInt fields = blocked ? A->box.fields : 1;
  SCRATCH(PetscInt, index, (m + n) * fields);
  for (PetscInt k = 0; k < (m + n) * fields; k++) {
    MatStencil point = k / fields < m ? rows[k / fields] : columns[k / fields - m];
    point.c = blocked ? k % fields : point.c;
    PetscCall(local_grid_index(A, &point, true, &index[k]));
  }
  return MatSetValuesLocal(A, m * fields, index, n * fields, index + m * fields, values, mode);
}

/* Sets entries through the local numbering. */
static PetscErrorCode set_points(Mat A, int m, const MatStencil *rows, int n,
                                 const MatStencil *columns, const double *values) {
  PetscCall(GROW(A->scratch, (size_t)m + n));
  for (int k = 0; k < m + n; k++) {
    const MatStencil *point = k < m ? &rows[k] : &columns[k - m];
    PetscCall(mat_grid_index(A, point, true, &A->scratch[k]));
  }
  return set_checked(A, m, A->scratch, n, A->scratch + m, values, A->insert_mode);
}

PetscErrorCode MatSetValuesStencil(Mat A, PetscInt m, const MatStencil rows[], PetscInt n,
                                   const MatStencil columns[], const PetscScalar values[],
                                   InsertMode mode) {
  if (PetscUnlikely(!is_setting(A, mode))) {
    CHECK_ANY_MAT(A);
    if (is_local_submatrix(A))
      return set_points_of_view(A, false, m, rows, n, columns, values, mode);
  }
  PetscCall(check_call(A, m, rows, n, columns, mode));
  const bool add = mode == ADD_VALUES;
  if (m == 0 || n == 0)
    return PETSC_SUCCESS;
  if (!A->kind->set_stencil_row || !is_plain(A, values))
    return set_points(A, (int)m, rows, (int)n, columns, values);
  for (int i = 0; i < m; i++) {
    const double *value = values + (size_t)i * n;
    const int taken = A->kind->set_stencil_row(A, &rows[i], (int)n, columns, value, add);
    if (taken == n)
      continue;
    PetscCall(error_in(taken));
    PetscCall(set_points(A, 1, &rows[i], (int)n - taken, columns + taken, value + taken));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatSetValuesBlockedStencil(Mat A, PetscInt m, const MatStencil rows[], PetscInt n,
                                          const MatStencil columns[], const PetscScalar values[],
                                          InsertMode mode) {
  if (PetscUnlikely(!is_setting(A, mode))) {
    CHECK_ANY_MAT(A);
    if (is_local_submatrix(A))
      return set_points_of_view(A, true, m, rows, n, columns, values, mode);
  }
  PetscCall(check_call(A, m, rows, n, columns, mode));
  if (m == 0 || n == 0)
    return PETSC_SUCCESS;
  if (!A->kind->set_stencil_row)
    PetscCall(require_box(A));
  const PetscInt fields = A->kind->set_stencil_row ? A->rows.block : A->box.fields;
  PetscCall(GROW(A->points, (m + n) * fields));
  MatStencil *point = A->points;
  for (int k = 0; k < m + n; k++) {
    for (int c = 0; c < fields; c++, point++) {
      *point = k < m ? rows[k] : columns[k - m];
      point->c = c;
    }
  }
  return MatSetValuesStencil(A, m * fields, A->points, n * fields, A->points + m * fields, values,
                             mode);
}
