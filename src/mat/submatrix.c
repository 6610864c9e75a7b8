/* Parts of a matrix, chosen by index sets.

   All read a Neighborhood through a table that gives a new number, or -1, for each column that
   this rank owns and then for each ghost. */
#include "base/sort.h"
#include "mat/private.h"

PetscErrorCode mat_check_set(Mat A, int side, IS set) {
  const char *what = side == ROWS ? "rows" : "columns";
  const PetscInt size = mat_layout(A, side)->global;
  PetscCall(is_check(set, what));
  for (int k = 0; k < set->layout.local; k++)
    PetscCheck(is_at(set, k) >= 0 && is_at(set, k) < size, PETSC_COMM_SELF,
               PETSC_ERR_ARG_OUTOFRANGE,
               "Index %" PetscInt_FMT " is out of range: the matrix has %" PetscInt_FMT " %s",
               is_at(set, k), size, what);
  return PETSC_SUCCESS;
}

/* The rows of some sets. */
typedef struct {
  Mat A;
  Neighborhood near;
  PetscInt *fetched; /* the rows of other ranks, ascending */
  int ghosts;
  int left_ghosts; /* those before the owned columns */
  PetscInt *number;
} Selector;

static PetscErrorCode selector_close(Selector *selector) {
  PetscCall(neighborhood_destroy(&selector->near));
  return PetscFree2(selector->fetched, selector->number);
}

/* Fetches, in one step, the rows of other ranks that the sets name. No column has a number yet. */
static PetscErrorCode selector_open(Mat A, PetscInt count, const IS *sets, Selector *selector) {
  size_t total = 0;
  for (PetscInt s = 0; s < count; s++)
    total += sets[s]->layout.local;
  PetscCall(PetscMalloc1(total, &selector->fetched));
  PetscInt *row = selector->fetched;
  PetscInt foreign = 0;
  for (PetscInt s = 0; s < count; s++) {
    for (int k = 0; k < sets[s]->layout.local && A->object.ranks > 1; k++) {
      row[foreign] = is_at(sets[s], k);
      foreign += !layout_owns(&A->rows, row[foreign]);
    }
  }
  PetscCall(PetscSortRemoveDupsInt(&foreign, row));
  PetscCall(neighborhood_create(A, (int)foreign, row, &selector->near));
  selector->A = A;
  selector->ghosts = selector->near.off_diagonal->columns;
  while (selector->left_ghosts < selector->ghosts &&
         selector->near.ghost_column[selector->left_ghosts] < A->columns.first)
    selector->left_ghosts++;
  const size_t columns = (size_t)A->columns.local + selector->ghosts;
  PetscCall(PetscMalloc1(columns, &selector->number));
  memset(selector->number, -1, columns * sizeof(PetscInt));
  return PETSC_SUCCESS;
}

/* Is NULL if no row at hand has the column. */
static inline PetscInt *number_of(const Selector *selector, PetscInt column) {
  const Layout *own = &selector->A->columns;
  if (layout_owns(own, column))
    return selector->number + (column - own->first);
  PetscInt at = -1;
  (void)PetscFindInt(column, selector->ghosts, selector->near.ghost_column, &at);
  return at < 0 ? NULL : selector->number + own->local + at;
}

/* Gives a column a number, and returns whether it had one. */
static inline bool renumber(const Selector *selector, PetscInt column, PetscInt number) {
  PetscInt *stored = number_of(selector, column);
  const bool had = stored && *stored >= 0;
  GIVE(stored, number);
  return had;
}

KRILL_INLINE int append_numbered(const Csr *from, int k, int end, const PetscInt *number,
                                 const GlobalCsr *to, int at) {
  for (; k < end; k++) {
    const PetscInt kept = number[from->column[k]];
    to->column[at] = kept;
    to->value[at] = from->value[k];
    at += kept >= 0;
  }
  return at;
}

/* The entries of a set's rows whose columns have numbers, and room for one more in each.
   `ghosts_only` says that no owned column has a number. */
static PetscErrorCode select_entries(Selector *selector, IS rows, bool ghosts_only,
                                     GlobalCsr *selected) {
  const Neighborhood *near = &selector->near;
  const Layout own = selector->A->rows;
  const bool has_ghosts = selector->ghosts > 0;
  /* Pages beyond the entries that are kept are never touched. */
  size_t bound = (size_t)rows->layout.local + 1;
  SCRATCH(PetscInt, place, rows->layout.local); /* among the own rows, and then the fetched */
  for (int i = 0; i < rows->layout.local; i++) {
    const int source = !layout_owns(&own, is_at(rows, i));
    PetscInt row = is_at(rows, i) - own.first;
    if (source)
      PetscCall(PetscFindInt(is_at(rows, i), near->diagonal[1].rows, selector->fetched, &row));
    place[i] = row + source * own.local;
    bound += csr_row_length(&near->diagonal[source], (int)row) +
             (has_ghosts ? csr_row_length(&near->off_diagonal[source], (int)row) : 0);
  }
  PetscCall(global_csr_create(rows->layout.local, bound, selected));
  const GlobalCsr to = *selected;
  const PetscInt *ghost_number = selector->number + near->diagonal->columns;
  for (int i = 0, at = 0; i < selected->rows; i++) {
    const int source = place[i] >= own.local;
    const int row = (int)(place[i] - source * own.local);
    const Csr *diagonal = &near->diagonal[source];
    const Csr *off = &near->off_diagonal[source];
    /* In the order of the global columns, so that a sorted set gives sorted rows. */
    const int off_end = has_ghosts ? off->start[row + 1] : 0;
    int g = has_ghosts ? off->start[row] : 0;
    for (; g < off_end && off->column[g] < selector->left_ghosts; g++)
      at = append_numbered(off, g, g + 1, ghost_number, &to, at);
    if (!ghosts_only)
      at = append_numbered(diagonal, diagonal->start[row], diagonal->start[row + 1],
                           selector->number, &to, at);
    at = append_numbered(off, g, off_end, ghost_number, &to, at);
    selected->start[i + 1] = at;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode layout_of_set(MPI_Comm comm, IS set, Layout *layout) {
  return layout_create(comm, set->layout.local, PETSC_DECIDE, set->layout.block, layout);
}

/* A column that a set names several times has its last place for a number. This fills the others.
 */
static PetscErrorCode copy_repeated_columns(const Selector *selector, IS set, Csr *selected) {
  SCOPED_BY(csr_destroy) Csr source = {0};
  SCOPED_BY(csr_destroy) Csr copies = {0};
  SCOPED_BY(csr_destroy) Csr filled = {0};
  const int count = set->layout.local;
  PetscCall(csr_create(count, count, count, &source));
  for (int k = 0; k < count; k++) {
    const PetscInt *number = number_of(selector, is_at(set, k));
    source.column[k] = number ? (int)*number : k;
    source.value[k] = 1;
    source.start[k + 1] = k + 1;
  }
  PetscCall(csr_transpose(&source, &copies));
  PetscCall(csr_multiply(selected, &copies, &filled));
  SWAP(*selected, filled);
  return PETSC_SUCCESS;
}

/* Makes, or refills, the submatrix of a set's rows, whose columns have their numbers. `repeating`
   is their set, if it names one twice. */
static PetscErrorCode select_rows(Selector *selector, MPI_Comm comm, IS rows, const Layout *columns,
                                  IS repeating, Mat *B) {
  SCOPED_BY(layout_destroy) Layout layout = {0};
  GlobalCsr selected;
  SplitCsr csr;
  PetscCall(layout_of_set(comm, rows, &layout));
  PetscCall(select_entries(selector, rows, false, &selected));
  PetscCall(split_from_global(columns, &selected, true, &csr));
  if (repeating)
    PetscCall(copy_repeated_columns(selector, repeating, &csr.diagonal));
  return mat_result(selector->A, comm, &layout, columns, &csr, B);
}

static PetscErrorCode selection_destroy(Selection *selection) {
  return PetscFree(selection->index);
}

/* Lists each set: its size, and then its indices. */
static PetscErrorCode list_sets(PetscInt count, const IS *rows, const IS *columns,
                                Selection *selection) {
  size_t total = 0;
  for (PetscInt s = 0; s < count; s++)
    total += (size_t)rows[s]->layout.local + columns[s]->layout.local + 2;
  PetscCall(PetscMalloc1(total, &selection->index));
  selection->count = total;
  PetscInt *next = selection->index;
  for (PetscInt s = 0; s < 2 * count; s++) {
    IS set = s % 2 ? columns[s / 2] : rows[s / 2];
    *next++ = set->layout.local;
    for (int k = 0; k < set->layout.local; k++)
      *next++ = is_at(set, k);
  }
  return PETSC_SUCCESS;
}

/* The owners of other ranks' indices are told their numbers. */
PetscErrorCode number_chosen(MPI_Comm comm, const Layout *own, IS set, const Layout *chosen,
                             PetscInt *number, bool *repeated) {
  SCOPED_BY(entries_destroy) MatEntries named = {0};
  bool twice = false;
  for (int k = 0; k < chosen->local; k++) {
    const PetscInt index = is_at(set, k);
    if (layout_owns(own, index)) {
      twice |= number[index - own->first] >= 0;
      number[index - own->first] = chosen->first + k;
    } else {
      PetscCall(entries_append(&named, index, chosen->first + k, 0));
    }
  }
  PetscCall(entries_route(comm, own, &named));
  for (size_t k = 0; k < named.count; k++) {
    twice |= number[named.entry[k].row - own->first] >= 0;
    number[named.entry[k].row - own->first] = named.entry[k].column;
  }
  *repeated = twice;
  return comm_any(comm, repeated);
}

/* Collective. Numbers the columns by their places in all ranks' sets. Their owners tell those that
   have them as ghosts. */
static PetscErrorCode number_columns(Selector *selector, IS set, const Layout *chosen) {
  MPI_Comm comm = selector->A->object.comm;
  const Layout *own = &selector->A->columns;
  bool repeated;
  PetscCall(number_chosen(comm, own, set, chosen, selector->number, &repeated));
  PetscCheck(!repeated, comm, PETSC_ERR_ARG_WRONG, "The set of columns names one of them twice");
  if (own->ranks == 1)
    return PETSC_SUCCESS;
  SCOPED_BY(halo_destroy) Halo halo = NULL;
  PetscCall(layout_create_halo(comm, own, 1, selector->ghosts, selector->near.ghost_column, &halo));
  return halo_move(halo, HALO_TO_COPIES, sizeof(PetscInt), selector->number,
                   selector->number + own->local);
}

static PetscErrorCode select_distributed(Mat A, IS rows, IS columns, Mat *B) {
  SCOPED_BY(selector_close) Selector selector = {0};
  SCOPED_BY(layout_destroy) Layout layout = {0};
  PetscCall(selector_open(A, 1, &rows, &selector));
  PetscCall(layout_of_set(A->object.comm, columns, &layout));
  PetscCall(number_columns(&selector, columns, &layout));
  return select_rows(&selector, A->object.comm, rows, &layout, NULL, B);
}

/* Checks a set, and gives a reference to it or, for NULL, a set of this rank's own indices. */
static PetscErrorCode take_set(Mat A, int side, IS given, IS *set) {
  if (given) {
    PetscCall(mat_check_set(A, side, given));
    return object_assign(set, given);
  }
  const Layout *own = mat_layout(A, side);
  PetscCall(ISCreateStride(PETSC_COMM_SELF, own->local, own->first, 1, set));
  return ISSetBlockSize(*set, own->block);
}

PetscErrorCode MatCreateSubMatrix(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B) {
  CHECK_MAT(A);
  TEMPORARY(IS, row_set);
  TEMPORARY(IS, column_set);
  PetscCall(take_set(A, ROWS, rows, &row_set));
  PetscCall(take_set(A, COLUMNS, columns, &column_set));
  PetscCall(mat_check_reuse(reuse, NULL, B));
  LOG_EVENT("MatCreateSubMat");
  Mat block = NULL;
  if (A->kind->find_block && rows && columns)
    PetscCall(A->kind->find_block(A, rows, columns, &block));
  if (block) {
    PetscCall(MatDestroy(B));
    *B = block;
    return PETSC_SUCCESS;
  }
  TEMPORARY(Mat, source);
  SCOPED_BY(selection_destroy) Selection selection = {0};
  Place on;
  bool done = false;
  PetscCall(mat_agree_on_parts(A));
  PetscCall(mat_agree_on_side(A, &on));
  if (*B || on == ON_DEVICE)
    PetscCall(list_sets(1, &row_set, &column_set, &selection));
  if (on == ON_DEVICE)
    PetscCall(general_submatrix_on_device(A, row_set, column_set, &selection, B, &done));
  if (!done)
    PetscCall(refill_begin(A, selection, 1, B, &source));
  if (source) {
    PetscCall(select_distributed(source, row_set, column_set, B));
    PetscCall(refill_end(A, selection, 1, B, source));
  }
  if (rows == columns)
    mat_inherit_symmetry(A, *B);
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

static PetscErrorCode select_sequential(Mat A, PetscInt count, const IS *rows, const IS *columns,
                                        Mat *B) {
  SCOPED_BY(selector_close) Selector selector = {0};
  PetscCall(selector_open(A, count, rows, &selector));
  for (PetscInt s = 0; s < count; s++) {
    SCOPED_BY(layout_destroy) Layout layout = {0};
    PetscCall(layout_of_set(PETSC_COMM_SELF, columns[s], &layout));
    bool repeated = false;
    for (int k = 0; k < layout.local; k++)
      repeated |= renumber(&selector, is_at(columns[s], k), k);
    PetscCall(select_rows(&selector, PETSC_COMM_SELF, rows[s], &layout,
                          repeated ? columns[s] : NULL, &B[s]));
    for (int k = 0; k < layout.local && s + 1 < count; k++)
      renumber(&selector, is_at(columns[s], k), -1);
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
    PetscCall(mat_check_set(A, ROWS, rows[s]));
    PetscCall(mat_check_set(A, COLUMNS, columns[s]));
  }
  LOG_EVENT("MatCreateSubMats");
  PetscCall(mat_agree_on_parts(A));
  if (reuse != MAT_REUSE_MATRIX)
    PetscCall(PetscCalloc1(count, B));
  TEMPORARY(Mat, source);
  SCOPED_BY(selection_destroy) Selection selection = {0};
  if (count > 0 && **B)
    PetscCall(list_sets(count, rows, columns, &selection));
  PetscCall(refill_begin(A, selection, (int)count, *B, &source));
  if (source) {
    PetscCall(select_sequential(source, count, rows, columns, *B));
    PetscCall(refill_end(A, selection, (int)count, *B, source));
  }
  for (PetscInt s = 0; s < count; s++) {
    if (rows[s] == columns[s])
      mat_inherit_symmetry(A, (*B)[s]);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatDestroyMatrices(PetscInt count, Mat *B[]) {
  CHECK_POINTER(B);
  for (PetscInt s = 0; *B && s < count; s++)
    PetscCall(MatDestroy(&(*B)[s]));
  return PetscFree(*B);
}

ALIAS(MatDestroySubMatrices, MatDestroyMatrices);

/* Replaces a set by one that also holds the columns of its rows, whose numbers are their own. */
static PetscErrorCode widen_set(Selector *selector, IS *set) {
  const int size = (*set)->layout.local;
  SCOPED_BY(global_csr_destroy) GlobalCsr outside = {0};
  const Layout *own = &selector->A->rows;
  int owned = 0;
  for (int k = 0; k < size; k++)
    owned += renumber(selector, is_at(*set, k), -1) && layout_owns(own, is_at(*set, k));
  PetscCall(select_entries(selector, *set, owned == own->local, &outside));
  PetscInt *member = outside.column;
  PetscInt count = outside.start[size];
  for (int k = 0; k < size; k++, count++) {
    member[count] = is_at(*set, k);
    renumber(selector, member[count], member[count]);
  }
  PetscCall(PetscSortRemoveDupsInt(&count, member));
  const int block = own->block;
  bool whole_blocks = count % block == 0;
  for (PetscInt k = 0; k < count && whole_blocks && block > 1; k += block)
    whole_blocks = member[k + block - 1] == member[k] + block - 1;
  PetscCall(ISDestroy(set));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, count, member, PETSC_COPY_VALUES, set));
  return ISSetBlockSize(*set, whole_blocks ? block : 1);
}

PetscErrorCode MatIncreaseOverlap(Mat A, PetscInt count, IS sets[], PetscInt overlap) {
  CHECK_MAT(A);
  PetscCall(mat_check_square(A, "MatIncreaseOverlap"));
  CHECK_ARRAY(sets, count);
  for (PetscInt s = 0; s < count; s++)
    PetscCall(mat_check_set(A, ROWS, sets[s]));
  LOG_EVENT("MatIncreaseOvrlp");
  for (PetscInt step = 0; step < overlap; step++) {
    SCOPED_BY(selector_close) Selector selector = {0};
    PetscCall(selector_open(A, count, sets, &selector));
    for (int j = 0; j < A->columns.local; j++)
      selector.number[j] = A->columns.first + j;
    PetscCall(PetscArraycpy(selector.number + A->columns.local, selector.near.ghost_column,
                            selector.ghosts));
    for (PetscInt s = 0; s < count; s++)
      PetscCall(widen_set(&selector, &sets[s]));
  }
  return PETSC_SUCCESS;
}
