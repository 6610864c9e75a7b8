/* Dividing a Csr's rows into groups and loose ones. */
#include "mat/format/rows.h"

#include <limits.h>
#include <string.h>

enum { MAX_GROUP_ROWS = 6, SAMPLES = 32 };

/* Groups pay if a chunk stands for at least this many entries. */
static const double CHUNK_WORTH = 3.5;

static int rows_sharing_pattern(const Csr *A, int first) {
  const int length = csr_row_length(A, first);
  int rows = 1;
  while (rows < MAX_GROUP_ROWS && first + rows < A->rows &&
         csr_row_length(A, first + rows) == length &&
         !memcmp(A->column + A->start[first], A->column + A->start[first + rows],
                 (size_t)length * sizeof(int)))
    rows++;
  return rows;
}

/* Counts a row's chunks, and lists them unless `chunk` is NULL. */
static int find_chunks(const Csr *A, int row, uint32_t *chunk) {
  const int *column = A->column + A->start[row];
  const int length = csr_row_length(A, row);
  int chunks = 0;
  for (int e = 0, width; e < length; e += width, chunks++) {
    for (width = 1; width < 4 && e + width < length && column[e + width] == column[e] + width;)
      width++;
    if (chunk)
      chunk[chunks] = (uint32_t)column[e] * 4 + (uint32_t)width - 1;
  }
  return chunks;
}

/* Looks at the group that follows each of some rows. */
static bool groups_pay(const Csr *A) {
  double entries = 0, chunks = 0;
  for (int64_t row = 0; row < A->rows; row += A->rows / SAMPLES + 1) {
    const int next = (int)row + rows_sharing_pattern(A, (int)row);
    const int first = next < A->rows ? next : (int)row;
    entries += (double)rows_sharing_pattern(A, first) * csr_row_length(A, first);
    chunks += find_chunks(A, first, NULL);
  }
  return entries > CHUNK_WORTH * chunks && A->columns <= INT_MAX / 2;
}

/* The arrays start at their largest, of which the untouched part costs nothing. */
PetscErrorCode row_index_create_groups(const Csr *A, RowIndex *index) {
  if (!groups_pay(A))
    return PETSC_SUCCESS;
  PetscCall(PetscMalloc1(A->rows, &index->group));
  PetscCall(PetscMalloc1(csr_entries(A), &index->chunk));
  PetscCall(PetscMalloc1(A->rows, &index->loose_row));
  for (int row = 0, rows; row < A->rows; row += rows) {
    rows = rows_sharing_pattern(A, row);
    /* Four entries are read whatever the width, so rows near the end of x or of A stay loose. */
    if ((csr_row_length(A, row) && A->column[A->start[row + 1] - 1] > A->columns - 4) ||
        A->start[row + rows] > csr_entries(A) - 4) {
      for (int r = 0; r < rows; r++)
        index->loose_row[index->loose_rows++] = row + r;
    } else {
      const int chunks = find_chunks(A, row, index->chunk + index->chunks);
      index->group[index->groups++] = (RowGroup){row, rows, chunks};
      index->chunks += (size_t)chunks;
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode row_index_create_loose(const Csr *A, int length, RowIndex *index) {
  const int most = length ? PetscMin(A->rows, csr_entries(A) / length) : A->rows;
  PetscCall(PetscMalloc1(most, &index->loose_row));
  for (int row = 0; row < A->rows; row++) {
    if (csr_row_length(A, row) >= length)
      index->loose_row[index->loose_rows++] = row;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode row_index_destroy(RowIndex *index) {
  PetscCall(PetscFree3(index->group, index->chunk, index->loose_row));
  *index = (RowIndex){0};
  return PETSC_SUCCESS;
}
