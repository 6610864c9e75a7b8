/* Setting the entries of a general matrix. */
#include "mat/general/general.h"

enum { SHORT_ROW = 128, SMALL_ELEMENT = 8 };

PetscErrorCode general_reserve(Mat A, int block, PetscInt each_row, const PetscInt *per_row) {
  General *general = A->data;
  if (!per_row && each_row <= 0)
    return PETSC_SUCCESS;
  PetscCall(pool_destroy(&general->pool));
  PetscCall(pool_open(&general->pool, A->rows.local));
  return pool_reserve(&general->pool, A->columns.local, block, each_row, per_row);
}

PetscErrorCode general_settle(Mat A) {
  General *general = A->data;
  if (!general->pool.row && !general->fresh.count)
    return PETSC_SUCCESS;
  PetscCall(general_unshare(A, true));
  if (general->pool.row) {
    PetscCall(csr_destroy(&A->csr.diagonal));
    PetscCall(pool_close(&general->pool, A->columns.local, &A->csr.diagonal));
  }
  if (!general->fresh.count)
    return PETSC_SUCCESS;
  SplitCsr fresh;
  PetscCall(split_from_entries(&A->rows, &A->columns, &general->fresh, general->adding, &fresh));
  if (general->drop_zeros) {
    csr_drop_zeros(&fresh.diagonal, A->rows.first - A->columns.first, NULL);
    csr_drop_zeros(&fresh.off_diagonal, fresh.off_diagonal.columns, NULL);
    PetscCall(split_trim_ghosts(&fresh));
  }
  general->drop_zeros = false;
  PetscCall(split_accumulate(&A->csr, 1, &fresh));
  return split_csr_destroy(&fresh);
}

static inline PetscErrorCode prepare(Mat A, bool add) {
  General *general = A->data;
  if (add != general->adding && general->fresh.count)
    PetscCall(general_settle(A));
  general->adding = add;
  if (!general->pool.row && A->assemblies == 0 && csr_entries(&A->csr.diagonal) == 0)
    PetscCall(pool_open(&general->pool, A->rows.local));
  return PETSC_SUCCESS;
}

PetscErrorCode general_set_entry(Mat A, int row, PetscInt column, double value, bool add,
                                 bool create, bool *missing) {
  General *general = A->data;
  RowPool *pool = &general->pool;
  PetscCall(prepare(A, add));
  if (layout_owns(&A->columns, column)) {
    const int local = (int)(column - A->columns.first);
    if (general_set_quickly(A, row, local, value, add, create))
      return PETSC_SUCCESS;
    if (create && pool->row && pool->row[row].length == pool->row[row].capacity) {
      PetscCall(pool_widen(pool, row, pool->row[row].length + 1));
      return general_set_entry(A, row, column, value, add, create, missing);
    }
  } else {
    double *stored = split_find(&A->csr, &A->columns, row, column);
    if (stored) {
      *stored = add ? *stored + value : value;
      return PETSC_SUCCESS;
    }
  }
  if (create)
    return entries_append(&general->fresh, A->rows.first + row, column, value);
  *missing = true;
  return PETSC_SUCCESS;
}

/* Sorts the columns that are not negative into sorted->global, with their places in `source`. */
static PetscErrorCode sort_columns(SortedColumns *sorted, int n, const PetscInt *columns,
                                   int *count) {
  /* The arrays are read and written eight items at a time. */
  const size_t room = (size_t)n + 8;
  if (room > sorted->capacity) {
    PetscCall(PetscFree2(sorted->global, sorted->local));
    PetscCall(PetscCalloc2(2 * room, &sorted->global, 4 * room, &sorted->local));
    sorted->capacity = room;
  }
  PetscInt *global = sorted->global;
  PetscInt *source = global + sorted->capacity;
  const bool few = n <= 96;
  int kept = 0;
  for (int j = 0; j < n; j++) {
    if (columns[j] < 0)
      continue;
    int at = kept++;
    for (; few && at > 0 && global[at - 1] > columns[j]; at--) {
      global[at] = global[at - 1];
      source[at] = source[at - 1];
    }
    global[at] = columns[j];
    source[at] = j;
  }
  *count = kept;
  return few ? PETSC_SUCCESS : PetscSortIntWithArray(kept, global, source);
}

/* How many of a row's columns come before each of eight wanted ones, without any branch. */
KRILL_INLINE void count_before(const int *column, int length, const int *wanted, int *position) {
  typedef int Four __attribute__((vector_size(16)));
  Four key[2];
  Four before[2] = {0};
  memcpy(key, wanted, sizeof key);
  for (int at = 0; at < length; at++) {
    before[0] -= key[0] > column[at];
    before[1] -= key[1] > column[at];
  }
  memcpy(position, before, sizeof before);
}

/* A small element whose rows and columns this rank owns needs no sorting. */
static PetscErrorCode set_element(Mat A, int m, const PetscInt *rows, int n,
                                  const PetscInt *columns, const double *values, bool add,
                                  bool *done) {
  int wanted[SMALL_ELEMENT] = {0};
  int position[SMALL_ELEMENT][SMALL_ELEMENT];
  *done = true;
  for (int j = 0; j < n; j++) {
    *done &= layout_owns(&A->columns, columns[j]);
    wanted[j] = (int)(columns[j] - A->columns.first);
  }
  for (int i = 0; i < m && *done; i++) {
    *done = layout_owns(&A->rows, rows[i]);
    const OwnRow row = *done ? general_row(A, (int)(rows[i] - A->rows.first)) : (OwnRow){0};
    count_before(row.column, PetscMin(row.length, SHORT_ROW), wanted, position[i]);
  }
  /* The positions are only guesses: insertions move entries. */
  for (int i = 0; i < m && *done; i++, values += n) {
    const int local = (int)(rows[i] - A->rows.first);
    const OwnRow row = general_row(A, local);
    unsigned missed = 0;
    for (int j = 0; j < n; j++) {
      const int at = position[i][j];
      if (at < row.length && row.column[at] == wanted[j])
        row.value[at] = add ? row.value[at] + values[j] : values[j];
      else
        missed |= 1U << j;
    }
    for (; missed; missed &= missed - 1) {
      const int j = __builtin_ctz(missed);
      if (!general_set_quickly(A, local, wanted[j], values[j], add, true))
        PetscCall(general_set_entry(A, local, columns[j], values[j], add, true, NULL));
    }
  }
  return PETSC_SUCCESS;
}

/* For each run, how many of a sorted row's columns come before it. */
static inline void find_positions(const int *column, int length, const RowUpdate *update) {
  for (int k = 0; k < update->count && length <= SHORT_ROW; k += 8)
    count_before(column, length, update->column + k, update->position + k);
  for (int k = 0, at = 0; k < update->count && length > SHORT_ROW; k++) {
    if (at < length && column[at] < update->column[k])
      at = csr_search(column, at + 1, length, update->column[k]);
    update->position[k] = at;
  }
}

/* Returns how many of the runs the row lacks, or -1 if it has only a part of one. */
KRILL_INLINE int locate(const int *column, int length, const RowUpdate *update, int width) {
  find_positions(column, length, update);
  int missing = 0;
  for (int k = 0, count = update->count; k < count; k++) {
    const int wanted = update->column[k];
    const int at = update->position[k];
    if (at + width <= length && column[at + width - 1] == wanted + width - 1)
      continue;
    if (width > 1 && at < length && column[at] < wanted + width)
      return -1;
    update->missing[missing++] = k;
  }
  return missing;
}

static PetscErrorCode set_singly(Mat A, int row, const RowUpdate *update, const double *value,
                                 bool add) {
  for (int k = 0; k < update->count; k++) {
    for (int c = 0; c < update->width; c++)
      PetscCall(general_set_entry(A, row, A->columns.first + update->column[k] + c,
                                  value[update->source[k] + c], add, true, NULL));
  }
  return PETSC_SUCCESS;
}

/* Sets the runs from `first` to `end`, which the row has. */
KRILL_INLINE void set_runs(double *restrict stored, const RowUpdate *update, int first, int end,
                           int width, const double *restrict value, bool add) {
  for (int k = first; k < end && add; k++) {
    _Pragma("GCC unroll 3") for (int c = 0; c < width; c++) stored[update->position[k] + c] +=
        value[update->source[k] + c];
  }
  for (int k = first; k < end && !add; k++) {
    _Pragma("GCC unroll 3") for (int c = 0; c < width; c++) stored[update->position[k] + c] =
        value[update->source[k] + c];
  }
}

/* Sets entries in the diagonal part of `rows` rows from `row` on, whose values lie `stride` apart.
   The rows of a block mostly have one pattern, so their positions are found once. */
KRILL_INLINE PetscErrorCode set_owned(Mat A, int row, int rows, const RowUpdate *update, int width,
                                      const double *value, int stride, bool add) {
  RowPool *pool = &((General *)A->data)->pool;
  const int *located = NULL;
  int located_length = 0;
  for (const int end = row + rows; row < end; row++, value += stride) {
    const OwnRow own = general_row(A, row);
    const int length = own.length;
    const int *column = own.column;
    const bool known = located && length == located_length && length < LONG_ROW &&
                       !memcmp(column, located, length * sizeof *column);
    const int missing = known ? 0 : locate(column, length, update, width);
    located = missing ? NULL : column;
    located_length = length;
    if (missing < 0 ||
        (missing > 0 &&
         (!pool->row || length - update->position[update->missing[0]] >= LONG_ROW))) {
      PetscCall(set_singly(A, row, update, value, add));
      continue;
    }
    for (int gap = 0; gap <= missing; gap++)
      set_runs(own.value, update, gap ? update->missing[gap - 1] + 1 : 0,
               gap < missing ? update->missing[gap] : update->count, width, value, add);
    if (missing)
      PetscCall(pool_insert(pool, row, update, missing, value));
  }
  return PETSC_SUCCESS;
}

/* Sets a column's entries in the rows that this rank owns. */
static PetscErrorCode set_column(Mat A, int m, const PetscInt *rows, PetscInt column,
                                 const double *value, int stride, bool add) {
  const Csr *off = &A->csr.off_diagonal;
  const int ghost = split_find_ghost(&A->csr, column);
  for (int i = 0; i < m; i++) {
    if (!layout_owns(&A->rows, rows[i]))
      continue;
    const int row = (int)(rows[i] - A->rows.first);
    const double given = value[(size_t)i * stride];
    const int at = ghost < 0 ? -1 : csr_find(off, row, ghost);
    if (at >= 0)
      off->value[at] = add ? off->value[at] + given : given;
    else
      PetscCall(general_set_entry(A, row, column, given, add, true, NULL));
  }
  return PETSC_SUCCESS;
}

/* If the columns and their values come in runs of `width`, keeps only the first of each. */
static int form_runs(int width, int *count, int *column, int *source) {
  bool regular = width > 1 && *count % width == 0;
  for (int k = 0; regular && k < *count; k += width) {
    for (int c = 1; c < width; c++)
      regular &= column[k + c] == column[k] + c && source[k + c] == source[k] + c;
  }
  if (!regular)
    return 1;
  *count /= width;
  for (int k = 1; k < *count; k++) {
    column[k] = column[(size_t)k * width];
    source[k] = source[(size_t)k * width];
  }
  return width;
}

PetscErrorCode general_set_block(Mat A, int m, const PetscInt *rows, int n, const PetscInt *columns,
                                 const double *values, bool add) {
  General *general = A->data;
  SortedColumns *sorted = &general->sorted;
  int count;
  bool done = false;
  PetscCall(prepare(A, add));
  if (m > 1 && m <= SMALL_ELEMENT && n <= SMALL_ELEMENT)
    PetscCall(set_element(A, m, rows, n, columns, values, add, &done));
  if (done)
    return PETSC_SUCCESS;
  PetscCall(sort_columns(sorted, n, columns, &count));

  /* The first use of each owned column goes into the update. The others are moved to the front. */
  PetscInt *global = sorted->global;
  PetscInt *source = global + sorted->capacity;
  int *owned_column = sorted->local;
  int *owned_source = owned_column + sorted->capacity;
  int *position = owned_source + sorted->capacity;
  const Layout own = A->columns;
  int owned = 0;
  int others = 0;
  for (int k = 0; k < count; k++) {
    if (layout_owns(&own, global[k]) &&
        (!owned || owned_column[owned - 1] != global[k] - own.first)) {
      owned_column[owned] = (int)(global[k] - own.first);
      owned_source[owned++] = (int)source[k];
    } else {
      global[others] = global[k];
      source[others++] = source[k];
    }
  }

  const int width = form_runs(A->columns.block, &owned, owned_column, owned_source);
  const RowUpdate update = {owned,        width,    owned_column,
                            owned_source, position, position + sorted->capacity};
  for (int i = 0, run; i < m; i += run) {
    run = 1;
    if (!layout_owns(&A->rows, rows[i]))
      continue;
    const int row = (int)(rows[i] - A->rows.first);
    const double *value = values + (size_t)i * n;
    while (run < width && i + run < m && rows[i + run] == rows[i] + run &&
           row + run < A->rows.local)
      run++;
    if (width == 1)
      PetscCall(set_owned(A, row, 1, &update, 1, value, n, add));
    else if (width == 3)
      PetscCall(set_owned(A, row, run, &update, 3, value, n, add));
    else
      PetscCall(set_owned(A, row, run, &update, width, value, n, add));
  }
  for (int k = 0; k < others; k++)
    PetscCall(set_column(A, m, rows, global[k], values + source[k], n, add));
  return PETSC_SUCCESS;
}

/* Whether the rows from `row` on hold whole blocks in one part. */
static bool blocks_are_whole(const Csr *part, const PetscInt *ghost, int row, int height,
                             int width) {
  const int *column = part->column + part->start[row];
  const int length = part->start[row + 1] - part->start[row];
  bool whole = length % width == 0;
  for (int k = 0; whole && k < length; k += width) {
    const PetscInt first = ghost ? ghost[column[k]] : column[k];
    const PetscInt last = ghost ? ghost[column[k + width - 1]] : column[k + width - 1];
    whole = first % width == 0 && last == first + width - 1;
  }
  for (int i = row + 1; whole && i < row + height; i++)
    whole = part->start[i + 1] - part->start[i] == length &&
            !memcmp(column, part->column + part->start[i], length * sizeof(int));
  return whole;
}

/* Adds zeros to the pattern wherever a block is incomplete. */
static PetscErrorCode complete_blocks(Mat A) {
  const int height = A->rows.block;
  const int width = A->columns.block;
  MatEntries zeros = {0};
  for (int which = 0; which < 2; which++) {
    const Csr *part = split_part(&A->csr, which);
    const PetscInt *ghost = which ? A->csr.ghost_column : NULL;
    for (int row = 0; row < part->rows; row += height) {
      if (blocks_are_whole(part, ghost, row, height, width))
        continue;
      PetscInt last = -1;
      for (int k = part->start[row]; k < part->start[row + height]; k++) {
        const PetscInt column = ghost ? ghost[part->column[k]] : A->columns.first + part->column[k];
        const PetscInt first = column - column % width;
        for (int entry = 0; first != last && entry < height * width; entry++)
          PetscCall(entries_append(&zeros, A->rows.first + row + entry / width,
                                   first + entry % width, 0));
        last = first;
      }
    }
  }
  return split_add_entries(&A->rows, &A->columns, &zeros, true, &A->csr);
}

PetscErrorCode general_finish(Mat A) {
  General *general = A->data;
  PetscCall(general_settle(A));
  bool changed = general->new_pattern;
  if (changed && (A->family == MAT_BAIJ || A->family == MAT_SBAIJ) &&
      A->rows.block * A->columns.block > 1) {
    PetscCall(general_unshare(A, true));
    PetscCall(complete_blocks(A));
  }
  PetscCall(comm_any(A->object.comm, &changed));
  general->new_pattern = false;
  A->pattern_state += changed;
  return PETSC_SUCCESS;
}
