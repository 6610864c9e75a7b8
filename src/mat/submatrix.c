/* Parts of a matrix, chosen by index sets. */
#include "mat/private.h"

static PetscErrorCode check_set(IS set, const Layout *layout, const char *what) {
  PetscCall(is_check(set, what));
  for (int k = 0; k < set->layout.local; k++) {
    const PetscInt index = is_at(set, k);
    PetscCheck(index >= 0 && index < layout->global, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Index %" PetscInt_FMT " is out of range: the matrix has %" PetscInt_FMT " %s",
               index, layout->global, what);
  }
  return PETSC_SUCCESS;
}

/* The layout of a submatrix's rows or columns. The set may be on another communicator. */
static PetscErrorCode layout_of_set(Mat A, IS set, const Layout *whole, Layout *layout) {
  if (!set) {
    layout_copy(whole, layout);
    return PETSC_SUCCESS;
  }
  return layout_create(A->object.comm, set->layout.local, PETSC_DECIDE, set->layout.block, layout);
}

/* For each column that this rank owns, its number in the submatrix, or -1. */
static PetscErrorCode renumber_columns(Mat A, IS set, const Layout *chosen, PetscInt **number) {
  MatEntries foreign = {0};
  PetscCall(PetscMalloc1(A->columns.local, number));
  memset(*number, -1, A->columns.local * sizeof(PetscInt));
  bool repeated = false;
  for (int k = 0; k < chosen->local; k++) {
    const PetscInt column = set ? is_at(set, k) : A->columns.first + k;
    if (layout_owns(&A->columns, column)) {
      repeated |= (*number)[column - A->columns.first] >= 0;
      (*number)[column - A->columns.first] = chosen->first + k;
    } else {
      PetscCall(entries_append(&foreign, column, chosen->first + k, 0));
    }
  }
  PetscCall(entries_route(A->object.comm, &A->columns, &foreign));
  for (size_t k = 0; k < foreign.count; k++) {
    PetscInt *slot = &(*number)[foreign.entry[k].row - A->columns.first];
    repeated |= *slot >= 0;
    *slot = foreign.entry[k].column;
  }
  PetscCall(entries_destroy(&foreign));
  PetscCall(comm_any(A->object.comm, &repeated));
  if (repeated)
    PetscCall(PetscFree(*number));
  PetscCheck(!repeated, A->object.comm, PETSC_ERR_ARG_WRONG,
             "The set of columns names one of them twice");
  return PETSC_SUCCESS;
}

/* Takes rows that this rank owns, or all of them, and renumbers their columns. */
static PetscErrorCode select_entries(Mat A, IS rows, const PetscInt *number, GlobalCsr *selected) {
  const SplitCsr *csr;
  PetscInt *ghost_number;
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(mat_column_values(A, number, sizeof *number, &ghost_number));
  const int count = rows ? rows->layout.local : A->rows.local;
  size_t bound = 1;
  for (int i = 0; i < count; i++)
    bound += split_row_length(csr, rows ? (int)(is_at(rows, i) - A->rows.first) : i);
  PetscCall(global_csr_create(count, bound, selected));
  PetscInt *column = selected->column;
  double *value = selected->value;
  for (int i = 0, at = 0; i < count; i++) {
    const int row = rows ? (int)(is_at(rows, i) - A->rows.first) : i;
    for (int which = 0; which < 2; which++) {
      const Csr part = *split_part(csr, which);
      const PetscInt *renamed = which ? ghost_number : number;
      for (int k = part.start[row], end = part.start[row + 1]; k < end; k++) {
        const PetscInt kept = renamed[part.column[k]];
        column[at] = kept;
        value[at] = part.value[k];
        at += kept >= 0;
      }
    }
    selected->start[i + 1] = at;
  }
  return PetscFree(ghost_number);
}

/* If any rank names another's rows, makes a matrix in which each rank has those that it names. */
static PetscErrorCode move_rows(Mat A, IS rows, const Layout *layout, Mat *moved) {
  bool foreign = false;
  for (int i = 0; rows && i < layout->local; i++)
    foreign |= !layout_owns(&A->rows, is_at(rows, i));
  PetscCall(comm_any(A->object.comm, &foreign));
  if (!foreign)
    return PETSC_SUCCESS;
  const PetscInt *index;
  GlobalCsr fetched;
  PetscCall(ISGetIndices(rows, &index));
  PetscCall(mat_fetch_rows(A, layout->local, index, &fetched));
  PetscCall(ISRestoreIndices(rows, &index));
  return mat_from_global(A->object.comm, layout, &A->columns, ON_HOST, &fetched, moved);
}

static PetscErrorCode extract(Mat A, IS rows, IS columns, Layout layout[2], Mat *result) {
  PetscCall(layout_of_set(A, rows, &A->rows, &layout[ROWS]));
  PetscCall(layout_of_set(A, columns, &A->columns, &layout[COLUMNS]));
  const SplitCsr *whole;
  PetscInt *number;
  Mat moved = NULL;
  GlobalCsr selected;
  SplitCsr csr;
  PetscCall(mat_get_csr(A, &whole));
  PetscCall(renumber_columns(A, columns, &layout[COLUMNS], &number));
  PetscCall(move_rows(A, rows, &layout[ROWS], &moved));
  PetscCall(select_entries(moved ? moved : A, moved ? NULL : rows, number, &selected));
  PetscCall(MatDestroy(&moved));
  PetscCall(PetscFree(number));
  PetscCall(split_from_global(&layout[COLUMNS], &selected, true, &csr));
  return mat_result(A, &layout[ROWS], &layout[COLUMNS], &csr, result);
}

PetscErrorCode MatCreateSubMatrix(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B) {
  CHECK_MAT(A);
  if (rows)
    PetscCall(check_set(rows, &A->rows, "rows"));
  if (columns)
    PetscCall(check_set(columns, &A->columns, "columns"));
  Mat result;
  PetscCall(mat_result_for(reuse, NULL, B, &result));
  LOG_EVENT("MatCreateSubMat");
  Mat block = NULL;
  if (A->kind == &nest_kind && rows && columns)
    PetscCall(nest_find_block(A, rows, columns, &block));
  if (block) {
    PetscCall(MatDestroy(&result));
    *B = block;
    return PETSC_SUCCESS;
  }
  Layout layout[2] = {0};
  const PetscErrorCode status = extract(A, rows, columns, layout, &result);
  layout_destroy(&layout[ROWS]);
  layout_destroy(&layout[COLUMNS]);
  PetscCall(status);
  if (rows == columns)
    mat_inherit_symmetry(A, result);
  *B = result;
  return PETSC_SUCCESS;
}

PetscErrorCode MatPermute(Mat A, IS rows, IS columns, Mat *B) {
  CHECK_MAT(A);
  CHECK_IS(rows);
  CHECK_IS(columns);
  PetscCheck(rows->layout.local == A->rows.local && columns->layout.local == A->columns.local,
             PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "Each rank must give one index for each of its %d rows and %d columns, not %d and %d",
             A->rows.local, A->columns.local, rows->layout.local, columns->layout.local);
  return MatCreateSubMatrix(A, rows, columns, MAT_INITIAL_MATRIX, B);
}

/* Fetches, in one step, the rows of other ranks that the sets name, in their order. */
static PetscErrorCode fetch_foreign_rows(Mat A, PetscInt count, const IS *sets,
                                         GlobalCsr *fetched) {
  size_t total = 0;
  for (PetscInt s = 0; s < count; s++)
    total += sets[s]->layout.local;
  PetscInt *row;
  PetscCall(PetscMalloc1(total, &row));
  int foreign = 0;
  for (PetscInt s = 0; s < count; s++) {
    for (int k = 0; k < sets[s]->layout.local; k++) {
      row[foreign] = is_at(sets[s], k);
      foreign += !layout_owns(&A->rows, row[foreign]);
    }
  }
  PetscCall(mat_fetch_rows(A, foreign, row, fetched));
  return PetscFree(row);
}

/* The positions of columns in a set. */
typedef struct {
  const Layout *layout;
  int *of_owned; /* -1 for those not in the set */
  int foreign_count;
  PetscInt *foreign; /* ascending */
  PetscInt *of_foreign;
} Positions;

static inline int position_of(const Positions *positions, PetscInt column) {
  if (layout_owns(positions->layout, column))
    return positions->of_owned[column - positions->layout->first];
  PetscInt at;
  (void)PetscFindInt(column, positions->foreign_count, positions->foreign, &at);
  return at < 0 ? -1 : (int)positions->of_foreign[at];
}

static PetscErrorCode enter_positions(Positions *positions, IS set) {
  PetscCall(PetscMalloc2(set->layout.local, &positions->foreign, set->layout.local,
                         &positions->of_foreign));
  positions->foreign_count = 0;
  for (int k = 0; k < set->layout.local; k++) {
    const PetscInt column = is_at(set, k);
    if (layout_owns(positions->layout, column)) {
      positions->of_owned[column - positions->layout->first] = k;
    } else {
      positions->foreign[positions->foreign_count] = column;
      positions->of_foreign[positions->foreign_count++] = k;
    }
  }
  return PetscSortIntWithArray(positions->foreign_count, positions->foreign, positions->of_foreign);
}

static PetscErrorCode clear_positions(Positions *positions, IS set) {
  for (int k = 0; k < set->layout.local; k++) {
    if (layout_owns(positions->layout, is_at(set, k)))
      positions->of_owned[is_at(set, k) - positions->layout->first] = -1;
  }
  return PetscFree2(positions->foreign, positions->of_foreign);
}

/* Walks through the rows of sets, taking those of other ranks from what was fetched. */
typedef struct {
  Mat A;
  const SplitCsr *csr;
  GlobalCsr fetched;
  int next;
  PetscInt *own_column;
  double *own_value;
  const PetscInt *column; /* of the last row that was read */
  const double *value;
} RowReader;

static PetscErrorCode reader_open(Mat A, PetscInt count, const IS *sets, RowReader *reader) {
  *reader = (RowReader){.A = A};
  PetscCall(mat_get_csr(A, &reader->csr));
  PetscCall(fetch_foreign_rows(A, count, sets, &reader->fetched));
  const int longest = split_longest_row(reader->csr);
  return PetscMalloc2(longest, &reader->own_column, longest, &reader->own_value);
}

static PetscErrorCode reader_close(RowReader *reader) {
  PetscCall(global_csr_destroy(&reader->fetched));
  return PetscFree2(reader->own_column, reader->own_value);
}

static inline int reader_next(RowReader *reader, PetscInt row) {
  Mat A = reader->A;
  if (layout_owns(&A->rows, row)) {
    reader->column = reader->own_column;
    reader->value = reader->own_value;
    return split_get_row(reader->csr, A->columns.first, (int)(row - A->rows.first),
                         reader->own_column, reader->own_value);
  }
  const int *start = reader->fetched.start + reader->next++;
  reader->column = reader->fetched.column + start[0];
  reader->value = reader->fetched.value + start[0];
  return start[1] - start[0];
}

/* How many entries the next rows hold. */
static size_t reader_peek(const RowReader *reader, IS rows) {
  const Layout *own = &reader->A->rows;
  size_t entries = 0;
  int next = reader->next;
  for (int i = 0; i < rows->layout.local; i++) {
    const PetscInt row = is_at(rows, i);
    if (layout_owns(own, row))
      entries += split_row_length(reader->csr, (int)(row - own->first));
    else
      next++;
  }
  return entries + reader->fetched.start[next] - reader->fetched.start[reader->next];
}

static PetscErrorCode read_submatrix(RowReader *reader, IS rows, const Positions *positions,
                                     int columns, Csr *part) {
  PetscCall(csr_create(rows->layout.local, columns, reader_peek(reader, rows) + 1, part));
  for (int i = 0, at = 0; i < part->rows; i++) {
    const int length = reader_next(reader, is_at(rows, i));
    int last = -1;
    bool ascending = true;
    for (int k = 0; k < length; k++) {
      const int position = position_of(positions, reader->column[k]);
      if (position >= 0) {
        ascending &= position > last;
        part->column[at] = last = position;
        part->value[at++] = reader->value[k];
      }
    }
    if (!ascending)
      csr_sort_row(at - part->start[i], part->column + part->start[i],
                   part->value + part->start[i]);
    part->start[i + 1] = at;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatCreateSubMatrices(Mat A, PetscInt count, const IS rows[], const IS columns[],
                                    MatReuse reuse, Mat *B[]) {
  CHECK_MAT(A);
  CHECK_POINTER(B);
  PetscCheck(count == 0 || (count > 0 && rows && columns), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "Arguments rows and columns must hold %" PetscInt_FMT " sets", count);
  for (PetscInt s = 0; s < count; s++) {
    PetscCall(check_set(rows[s], &A->rows, "rows"));
    PetscCall(check_set(columns[s], &A->columns, "columns"));
  }
  LOG_EVENT("MatCreateSubMats");
  RowReader reader;
  PetscCall(reader_open(A, count, rows, &reader));
  if (reuse != MAT_REUSE_MATRIX)
    PetscCall(PetscCalloc1(count, B));
  Positions positions = {.layout = &A->columns};
  PetscCall(PetscMalloc1(A->columns.local, &positions.of_owned));
  memset(positions.of_owned, -1, A->columns.local * sizeof(int));
  for (PetscInt s = 0; s < count; s++) {
    Csr part;
    PetscCall(enter_positions(&positions, columns[s]));
    PetscCall(read_submatrix(&reader, rows[s], &positions, columns[s]->layout.local, &part));
    PetscCall(clear_positions(&positions, columns[s]));
    PetscCall(mat_from_csr(&part, rows[s]->layout.block, A->place, &(*B)[s]));
    if (rows[s] == columns[s])
      mat_inherit_symmetry(A, (*B)[s]);
  }
  PetscCall(PetscFree(positions.of_owned));
  return reader_close(&reader);
}

PetscErrorCode MatDestroyMatrices(PetscInt count, Mat *B[]) {
  CHECK_POINTER(B);
  for (PetscInt s = 0; *B && s < count; s++)
    PetscCall(MatDestroy(&(*B)[s]));
  return PetscFree(*B);
}

PetscErrorCode MatDestroySubMatrices(PetscInt count, Mat *B[]) {
  return MatDestroyMatrices(count, B);
}

/* Replaces a set by one that also holds the columns of its rows. `seen` is false on entry and exit.
 */
static PetscErrorCode widen_set(RowReader *reader, bool *seen, IS *set) {
  const Layout own = reader->A->rows;
  const int size = (*set)->layout.local;
  PetscInt *member;
  PetscInt count = 0;
  PetscCall(PetscMalloc1(reader_peek(reader, *set) + size, &member));
  for (int i = 0; i < size; i++) {
    const PetscInt row = is_at(*set, i);
    const int length = reader_next(reader, row);
    for (int k = -1; k < length; k++) {
      const PetscInt index = k < 0 ? row : reader->column[k];
      const bool owned = layout_owns(&own, index);
      if (!owned || !seen[index - own.first])
        member[count++] = index;
      if (owned)
        seen[index - own.first] = true;
    }
  }
  PetscCall(PetscSortRemoveDupsInt(&count, member));
  const int block = own.block;
  bool whole_blocks = count % block == 0;
  for (PetscInt k = 0; k < count; k++) {
    whole_blocks &= block == 1 || member[k] - member[k - k % block] == k % block;
    if (layout_owns(&own, member[k]))
      seen[member[k] - own.first] = false;
  }
  PetscCall(ISDestroy(set));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, count, member, PETSC_COPY_VALUES, set));
  PetscCall(ISSetBlockSize(*set, whole_blocks ? block : 1));
  return PetscFree(member);
}

PetscErrorCode MatIncreaseOverlap(Mat A, PetscInt count, IS sets[], PetscInt overlap) {
  CHECK_MAT(A);
  PetscCall(mat_check_square(A, "MatIncreaseOverlap"));
  if (count > 0)
    CHECK_POINTER(sets);
  for (PetscInt s = 0; s < count; s++)
    PetscCall(check_set(sets[s], &A->rows, "rows"));
  LOG_EVENT("MatIncreaseOvrlp");
  for (PetscInt step = 0; step < overlap; step++) {
    RowReader reader;
    bool *seen;
    PetscCall(reader_open(A, count, sets, &reader));
    PetscCall(PetscCalloc1(A->rows.local, &seen));
    for (PetscInt s = 0; s < count; s++)
      PetscCall(widen_set(&reader, seen, &sets[s]));
    PetscCall(PetscFree(seen));
    PetscCall(reader_close(&reader));
  }
  return PETSC_SUCCESS;
}
