/* The symbolic side of incomplete factorisation. */
#include "ksp/pc/factor/elimination.h"

int rows_alike(const Csr *A, int row, int limit) {
  const int length = A->start[row + 1] - A->start[row];
  const int *columns = A->column + A->start[row];
  int count = 1;
  for (; count < limit && row + count < A->rows; count++) {
    const int *other = A->column + A->start[row + count];
    if (A->start[row + count + 1] - A->start[row + count] != length ||
        (length > 0 && (*other != *columns || memcmp(other, columns, length * sizeof(int)) != 0)))
      break;
  }
  return count;
}

bool has_full_blocks(const Csr *A, int size) {
  if (A->rows % size)
    return false;
  for (int row = 0; row < A->rows; row += size) {
    if ((A->start[row + 1] - A->start[row]) % size || rows_alike(A, row, size) < size)
      return false;
    for (int k = A->start[row]; k < A->start[row + 1]; k += size) {
      if (A->column[k] % size || A->column[k + size - 1] != A->column[k] + size - 1)
        return false;
    }
  }
  return true;
}

int full_block_size(const Csr *A) {
  int size = LARGEST_BLOCK;
  while (size > 1 && !has_full_blocks(A, size))
    size--;
  return size;
}

static bool has_diagonal(const Csr *A) {
  for (int i = 0; i < A->rows; i++) {
    int k = A->start[i];
    while (k < A->start[i + 1] && A->column[k] < i)
      k++;
    if (k == A->start[i + 1] || A->column[k] != i)
      return false;
  }
  return true;
}

/* One row, as a list of ascending columns that starts at next[end] and ends with `end`. */
typedef struct {
  int *next;
  int *level;
  int end;
  int length;
} Row;

/* Searches on from `cursor`, a lower column of the row, and returns the column. */
static int row_add(Row *row, int cursor, int column, int level) {
  while (row->next[cursor] < column)
    cursor = row->next[cursor];
  if (row->next[cursor] == column) {
    row->level[column] = PetscMin(row->level[column], level);
  } else {
    row->next[column] = row->next[cursor];
    row->next[cursor] = column;
    row->level[column] = level;
    row->length++;
  }
  return column;
}

PetscErrorCode fill_pattern(const Csr *A, int size, int levels, Csr *pattern) {
  *pattern = (Csr){0};
  if (size == 1 && levels == 0 && has_diagonal(A))
    return PETSC_SUCCESS;
  const int nodes = A->rows / size;
  size_t capacity = (size_t)csr_entries(A) / size / size + nodes;
  Row row = {.end = nodes};
  int *level;
  int *upper; /* where each row goes on after its diagonal */
  *pattern = (Csr){.rows = nodes, .columns = nodes};
  PetscCall(PetscMalloc2(nodes + 1, &pattern->start, capacity, &pattern->column));
  PetscCall(PetscMalloc4(nodes + 1, &row.next, nodes, &row.level, capacity, &level, nodes, &upper));
  pattern->start[0] = 0;
  for (int i = 0; i < nodes; i++) {
    row.next[nodes] = nodes;
    row.length = 0;
    for (int k = A->start[i * size], last = nodes; k < A->start[i * size + 1]; k++) {
      if (A->column[k] / size != last)
        last = row_add(&row, last, A->column[k] / size, 0);
    }
    row_add(&row, nodes, i, 0);
    for (int pivot = row.next[nodes]; pivot < i; pivot = row.next[pivot]) {
      const int allowed = levels - row.level[pivot];
      for (int k = upper[pivot], last = pivot; allowed > 0 && k < pattern->start[pivot + 1]; k++) {
        if (level[k] < allowed)
          last = row_add(&row, last, pattern->column[k], row.level[pivot] + level[k] + 1);
      }
    }

    const size_t needed = (size_t)pattern->start[i] + row.length;
    PetscCheck(needed <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
               "The factors have over 2^31 entries: use fewer levels of fill, or more ranks");
    if (needed > capacity) {
      capacity = 2 * needed;
      PetscCall(PetscRealloc(capacity * sizeof(int), &pattern->column));
      PetscCall(PetscRealloc(capacity * sizeof(int), &level));
    }
    int k = pattern->start[i];
    for (int column = row.next[nodes]; column < nodes; column = row.next[column], k++) {
      pattern->column[k] = column;
      level[k] = row.level[column];
      if (column == i)
        upper[i] = k + 1;
    }
    pattern->start[i + 1] = k;
  }
  return PetscFree4(row.next, row.level, level, upper);
}

PetscErrorCode factors_create(const Csr *A, int size, const Csr *pattern, Factors *F) {
  if (!pattern->start)
    pattern = A;
  *F = (Factors){
      .nodes = pattern->rows, .size = size, .start = pattern->start, .column = pattern->column};
  return PetscMalloc1((size_t)csr_entries(pattern) * size * size, &F->value);
}
