/* One rank's rows, split by who owns the columns: making, combining and reading them. */
#include "mat/private.h"

PetscErrorCode split_csr_destroy(SplitCsr *A) {
  PetscCall(csr_destroy(&A->diagonal));
  PetscCall(csr_destroy(&A->off_diagonal));
  PetscCall(PetscFree(A->ghost_column));
  return PETSC_SUCCESS;
}

PetscErrorCode csr_create_empty(int rows, int columns, Csr *A) {
  *A = (Csr){.rows = rows, .columns = columns};
  PetscCall(PetscCalloc3((size_t)rows + 1, &A->start, 0, &A->column, 0, &A->value));
  return PETSC_SUCCESS;
}

PetscErrorCode split_copy(const SplitCsr *A, SplitCsr *B) {
  PetscCall(csr_copy(&A->diagonal, &B->diagonal));
  PetscCall(csr_copy(&A->off_diagonal, &B->off_diagonal));
  PetscCall(PetscMalloc1(A->off_diagonal.columns, &B->ghost_column));
  PetscCall(PetscArraycpy(B->ghost_column, A->ghost_column, A->off_diagonal.columns));
  return PETSC_SUCCESS;
}

void split_scale(const SplitCsr *A, double factor) {
  for (int which = 0; which < 2; which++) {
    double *value = split_part(A, which)->value;
    const int entries = csr_entries(split_part(A, which));
#pragma omp simd
    for (int k = 0; k < entries; k++)
      value[k] *= factor;
    log_work(ON_HOST, entries, 16.0 * entries);
  }
}

/* A stable sort, so that of repeated entries the last stays the last. */
static PetscErrorCode sort_global_row(int count, PetscInt *column, double *value) {
  if (count > 48)
    return PetscSortIntWithScalarArray(count, column, value);
  for (int k = 1; k < count; k++) {
    const PetscInt key = column[k];
    const double carried = value[k];
    int at = k;
    for (; at > 0 && column[at - 1] > key; at--) {
      column[at] = column[at - 1];
      value[at] = value[at - 1];
    }
    column[at] = key;
    value[at] = carried;
  }
  return PETSC_SUCCESS;
}

/* Sorts the rows and merges their repeats. */
static PetscErrorCode tidy_rows(GlobalCsr *A, bool add) {
  int at = 0;
  for (int i = 0, begin = 0; i < A->rows; i++) {
    const int end = A->start[i + 1];
    bool tidy = true;
    for (int k = begin + 1; k < end; k++)
      tidy &= A->column[k - 1] < A->column[k];
    if (tidy && at == begin) {
      at = begin = end;
      continue;
    }
    if (!tidy)
      PetscCall(sort_global_row(end - begin, A->column + begin, A->value + begin));
    for (int k = begin; k < end; k++) {
      if (k > begin && A->column[k] == A->column[at - 1]) {
        A->value[at - 1] = add ? A->value[at - 1] + A->value[k] : A->value[k];
      } else {
        A->column[at] = A->column[k];
        A->value[at++] = A->value[k];
      }
    }
    A->start[i + 1] = at;
    begin = end;
  }
  return PETSC_SUCCESS;
}

/* Numbers the distinct columns of the off-diagonal entries, and uses up `global`. */
static PetscErrorCode number_ghosts(int entries, PetscInt *global, SplitCsr *csr) {
  PetscInt *entry;
  PetscCall(PetscMalloc1(entries, &entry));
  for (int k = 0; k < entries; k++)
    entry[k] = k;
  PetscCall(PetscSortIntWithArray(entries, global, entry));
  int ghosts = 0;
  for (int k = 0; k < entries; k++) {
    if (ghosts == 0 || global[k] != global[ghosts - 1])
      global[ghosts++] = global[k];
    csr->off_diagonal.column[entry[k]] = ghosts - 1;
  }
  csr->off_diagonal.columns = ghosts;
  PetscCall(PetscMalloc1(ghosts, &csr->ghost_column));
  PetscCall(PetscArraycpy(csr->ghost_column, global, ghosts));
  PetscCall(PetscFree2(entry, global));
  return PETSC_SUCCESS;
}

PetscErrorCode split_from_global(const Layout *columns, GlobalCsr *rows, bool add, SplitCsr *csr) {
  PetscCall(tidy_rows(rows, add));
  const Layout own = *columns;
  const int entries = rows->start[rows->rows];
  int off_entries = 0;
  for (int k = 0; k < entries && own.local < own.global; k++)
    off_entries += !layout_owns(&own, rows->column[k]);
  Csr *off = &csr->off_diagonal;
  PetscInt *off_column;
  PetscCall(PetscMalloc1(off_entries, &off_column));
  PetscCall(off_entries ? csr_create(rows->rows, 0, off_entries, off)
                        : csr_create_empty(rows->rows, 0, off));

  /* The diagonal part is packed into the arrays that it came in, unless they are too wide. */
  int *narrow = (void *)rows->column;
  if (sizeof(PetscInt) != sizeof(int))
    PetscCall(PetscMalloc1(entries - off_entries, &narrow));
  const bool as_they_are = narrow == (void *)rows->column && off_entries == 0 && own.first == 0;
  for (int i = 0, k = 0, kept = 0, moved = 0; i < rows->rows && !as_they_are; i++) {
    for (const int end = rows->start[i + 1]; k < end; k++) {
      const PetscInt column = rows->column[k];
      if (layout_owns(&own, column)) {
        narrow[kept] = (int)(column - own.first);
        rows->value[kept++] = rows->value[k];
      } else {
        off_column[moved] = column;
        off->value[moved++] = rows->value[k];
      }
    }
    rows->start[i + 1] = kept;
    if (off_entries)
      off->start[i + 1] = moved;
  }
  if (sizeof(PetscInt) != sizeof(int))
    PetscCall(PetscFree(rows->column));
  csr->diagonal = (Csr){rows->rows, own.local, rows->start, narrow, rows->value};
  *rows = (GlobalCsr){0};
  return number_ghosts(off_entries, off_column, csr);
}

PetscErrorCode split_from_entries(const Layout *rows, const Layout *columns, MatEntries *list,
                                  bool add, SplitCsr *csr) {
  GlobalCsr sorted;
  PetscCall(global_csr_create(rows->local, list->count, &sorted));
  int *next = sorted.start + 1;
  PetscCall(PetscArrayzero(next, rows->local));
  for (size_t k = 0; k < list->count; k++)
    next[list->entry[k].row - rows->first]++;
  for (int i = 0, total = 0; i < rows->local; i++) {
    const int length = next[i];
    next[i] = total;
    total += length;
  }
  for (size_t k = 0; k < list->count; k++) {
    const int at = next[list->entry[k].row - rows->first]++;
    sorted.column[at] = list->entry[k].column;
    sorted.value[at] = list->entry[k].value;
  }
  PetscCall(entries_destroy(list));
  return split_from_global(columns, &sorted, add, csr);
}

PetscErrorCode split_share_ghosts(const SplitCsr *A, const SplitCsr *B, Csr shared[2],
                                  PetscInt **ghost) {
  const int a_count = A->off_diagonal.columns;
  const int b_count = B->off_diagonal.columns;
  int *renamed[2];
  PetscCall(
      PetscMalloc3((size_t)a_count + b_count, ghost, a_count, &renamed[0], b_count, &renamed[1]));
  int count = 0;
  for (int a = 0, b = 0; a < a_count || b < b_count; count++) {
    const bool from_a = b == b_count || (a < a_count && A->ghost_column[a] <= B->ghost_column[b]);
    const PetscInt column = from_a ? A->ghost_column[a] : B->ghost_column[b];
    (*ghost)[count] = column;
    if (from_a)
      renamed[0][a++] = count;
    if (b < b_count && B->ghost_column[b] == column)
      renamed[1][b++] = count;
  }
  for (int which = 0; which < 2; which++) {
    const Csr *off = which ? &B->off_diagonal : &A->off_diagonal;
    shared[which] = *off;
    shared[which].columns = count;
    PetscCall(PetscMalloc1(csr_entries(off), &shared[which].column));
    for (int k = 0; k < csr_entries(off); k++)
      shared[which].column[k] = renamed[which][off->column[k]];
    PetscCall(PetscFree(renamed[which]));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode split_accumulate(SplitCsr *A, double beta, const SplitCsr *B) {
  Csr sum;
  if (csr_entries(&B->diagonal)) {
    PetscCall(csr_add(&A->diagonal, beta, &B->diagonal, &sum));
    PetscCall(csr_destroy(&A->diagonal));
    A->diagonal = sum;
  }
  if (csr_entries(&B->off_diagonal)) {
    Csr shared[2];
    PetscInt *ghost;
    PetscCall(split_share_ghosts(A, B, shared, &ghost));
    PetscCall(csr_add(&shared[0], beta, &shared[1], &sum));
    PetscCall(PetscFree3(shared[0].column, shared[1].column, A->ghost_column));
    PetscCall(csr_destroy(&A->off_diagonal));
    A->off_diagonal = sum;
    A->ghost_column = ghost;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode split_add_entries(const Layout *rows, const Layout *columns, MatEntries *list,
                                 bool add, SplitCsr *csr) {
  if (list->count) {
    SplitCsr more;
    PetscCall(split_from_entries(rows, columns, list, add, &more));
    PetscCall(split_accumulate(csr, 1, &more));
    PetscCall(split_csr_destroy(&more));
  }
  return entries_destroy(list);
}

PetscErrorCode split_trim_ghosts(SplitCsr *csr) {
  Csr *off = &csr->off_diagonal;
  int *renamed;
  PetscCall(PetscCalloc1(off->columns, &renamed));
  for (int k = 0; k < csr_entries(off); k++)
    renamed[off->column[k]] = 1;
  int kept = 0;
  for (int g = 0; g < off->columns; g++) {
    if (renamed[g]) {
      csr->ghost_column[kept] = csr->ghost_column[g];
      renamed[g] = kept++;
    }
  }
  for (int k = 0; k < csr_entries(off); k++)
    off->column[k] = renamed[off->column[k]];
  off->columns = kept;
  return PetscFree(renamed);
}

void csr_drop_zeros(Csr *A, PetscInt diagonal, const bool *chosen) {
  for (int i = 0, k = 0, kept = 0; i < A->rows; i++) {
    const bool keep = chosen && !chosen[i];
    for (const int end = A->start[i + 1]; k < end; k++) {
      A->column[kept] = A->column[k];
      A->value[kept] = A->value[k];
      kept += keep || A->value[k] != 0 || A->column[k] - i == diagonal;
    }
    A->start[i + 1] = kept;
  }
}

bool split_same_pattern(const SplitCsr *A, const SplitCsr *B) {
  const size_t ghosts = A->off_diagonal.columns;
  return csr_same_pattern(&A->diagonal, &B->diagonal) &&
         csr_same_pattern(&A->off_diagonal, &B->off_diagonal) &&
         (!ghosts || !memcmp(A->ghost_column, B->ghost_column, ghosts * sizeof(PetscInt)));
}

int split_find_ghost(const SplitCsr *csr, PetscInt column) {
  PetscInt at;
  (void)PetscFindInt(column, csr->off_diagonal.columns, csr->ghost_column, &at);
  return at < 0 ? -1 : (int)at;
}

double *split_find(const SplitCsr *csr, const Layout *columns, int row, PetscInt column) {
  const bool owned = layout_owns(columns, column);
  const Csr *part = split_part(csr, !owned);
  const int at =
      csr_find(part, row, owned ? (int)(column - columns->first) : split_find_ghost(csr, column));
  return at < 0 ? NULL : part->value + at;
}

int split_longest_row(const SplitCsr *csr) {
  int longest = 0;
  for (int i = 0; i < csr->diagonal.rows; i++)
    longest = PetscMax(longest, split_row_length(csr, i));
  return longest;
}

int split_get_row(const SplitCsr *csr, PetscInt first_column, int row, PetscInt *column,
                  double *value) {
  const Csr *own = &csr->diagonal;
  const Csr *off = &csr->off_diagonal;
  const int off_end = off->start[row + 1];
  int count = 0;
  int g = off->start[row];
  for (; g < off_end && csr->ghost_column[off->column[g]] < first_column; g++) {
    column[count] = csr->ghost_column[off->column[g]];
    value[count++] = off->value[g];
  }
  for (int k = own->start[row], end = own->start[row + 1]; k < end; k++) {
    column[count] = first_column + own->column[k];
    value[count++] = own->value[k];
  }
  for (; g < off_end; g++) {
    column[count] = csr->ghost_column[off->column[g]];
    value[count++] = off->value[g];
  }
  return count;
}
