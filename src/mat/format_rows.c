/* Dividing a Csr's rows into groups and batches. */
#include "mat/format_rows.h"

#include <limits.h>
#include <string.h>

/* Rows are reordered only within a window, whose values stay in the nearest caches. */
enum { WINDOW_ROWS = 240, LONGEST_BATCHED = 127 };

/* A chunk costs about as much as this many single entries. */
static const double CHUNK_COST = 2.4;

static int row_length(const Csr *A, int row) {
  return A->start[row + 1] - A->start[row];
}

static int rows_sharing_pattern(const Csr *A, int first, int end) {
  const int length = row_length(A, first);
  int rows = 1;
  while (rows < MAX_GROUP_ROWS && first + rows < end && row_length(A, first + rows) == length &&
         !memcmp(A->column + A->start[first], A->column + A->start[first + rows],
                 (size_t)length * sizeof(int)))
    rows++;
  return rows;
}

/* Gives false if the rows' chunks would cost more than they save. Chunks read four entries whatever
   their width, so rows that would read past the end of x or of the values are marked as `left`. */
static bool add_groups(const Csr *A, int first, int end, RowIndex *index, bool *left) {
  uint32_t *chunk = index->chunk + index->chunks;
  const uint32_t *limit = chunk + (size_t)((A->start[end] - A->start[first]) / CHUNK_COST);
  int groups = index->groups;
  for (int row = first, rows; row < end; row += rows) {
    rows = rows_sharing_pattern(A, row, end);
    const int *column = A->column + A->start[row];
    const int length = row_length(A, row);
    const bool overruns =
        !length || column[length - 1] > A->columns - 4 || A->start[row + rows] > csr_entries(A) - 3;
    memset(left + (row - first), overruns, (size_t)rows);
    if (overruns)
      continue;
    const uint32_t *begin = chunk;
    for (int e = 0, width; e < length; e += width) {
      for (width = 1; width < 4 && e + width < length && column[e + width] == column[e] + width;)
        width++;
      if (chunk == limit)
        return false;
      *chunk++ = (uint32_t)column[e] * 4 + (uint32_t)width - 1;
    }
    index->group[groups++] = (RowGroup){row, rows, (int)(chunk - begin)};
  }
  index->groups = groups;
  index->chunks = (size_t)(chunk - index->chunk);
  return true;
}

static void add_batch(const Csr *A, const int *row, int rows, RowIndex *index) {
  const int length = row_length(A, row[0]);
  int low = INT_MAX, high = 0;
  for (int r = 0; r < rows && length; r++) {
    low = PetscMin(low, A->column[A->start[row[r]]]);
    high = PetscMax(high, A->column[A->start[row[r]] + length - 1]);
  }
  const bool narrow = length && high - low <= UINT16_MAX;
  index->batch[index->batches++] = (RowBatch){rows, length, narrow ? low : -1};
  index->index_bytes += (double)rows * (8 + length * (narrow ? 2.0 : 4.0));
  for (int r = 0; r < rows && narrow; r++) {
    const int *column = A->column + A->start[row[r]];
    for (int e = 0; e < length; e++)
      index->narrow[index->narrows + e] = (uint16_t)(column[e] - low);
    index->narrows += (size_t)length;
  }
}

/* Sorts the rows by counting; each very long one is a batch of its own. */
static void add_batches(const Csr *A, int first, int end, const bool *left, RowIndex *index) {
  int place[LONGEST_BATCHED + 3] = {0};
  int *sorted = index->batched_row + index->batched_rows;
  int wanted[WINDOW_ROWS];
  int rows = 0;
  for (int row = first; row < end; row++) {
    const int length = row_length(A, row);
    if (left[row - first] && (length || !index->omits_empty_rows)) {
      wanted[rows++] = row;
      place[PetscMin(length, LONGEST_BATCHED + 1) + 1]++;
    }
  }
  for (int length = 0; length <= LONGEST_BATCHED && rows; length++)
    place[length + 1] += place[length];
  for (int r = 0; r < rows; r++)
    sorted[place[PetscMin(row_length(A, wanted[r]), LONGEST_BATCHED + 1)]++] = wanted[r];
  for (int r = 0, next; r < rows; r = next) {
    for (next = r + 1; next < rows && row_length(A, sorted[next]) == row_length(A, sorted[r]);)
      next++;
    add_batch(A, sorted + r, next - r, index);
  }
  index->batched_rows += rows;
}

/* The arrays start at their largest, of which the untouched part costs nothing. */
PetscErrorCode row_index_create(const Csr *A, RowIndex *index) {
  int filled = 0;
  for (int row = 0; row < A->rows; row++)
    filled += row_length(A, row) > 0;
  *index = (RowIndex){.omits_empty_rows = filled < A->rows / 2};
  const int listed = index->omits_empty_rows ? filled : A->rows;
  PetscCall(PetscMalloc1(filled, &index->group));
  PetscCall(PetscMalloc1((size_t)(csr_entries(A) / CHUNK_COST) + 1, &index->chunk));
  PetscCall(PetscMalloc1(listed, &index->batch));
  PetscCall(PetscMalloc1(listed, &index->batched_row));
  PetscCall(PetscMalloc1(csr_entries(A), &index->narrow));
  for (int first = 0, end; first < A->rows; first = end) {
    end = first + PetscMin(WINDOW_ROWS, A->rows - first);
    bool left[WINDOW_ROWS];
    if (A->start[first] == A->start[end] || A->columns > INT_MAX / 2 ||
        !add_groups(A, first, end, index, left))
      memset(left, true, sizeof left);
    add_batches(A, first, end, left, index);
  }
  index->index_bytes += 4.0 * (double)index->chunks + (double)index->groups * sizeof(RowGroup);
  return PETSC_SUCCESS;
}

PetscErrorCode row_index_destroy(RowIndex *index) {
  PetscCall(PetscFree(index->group));
  PetscCall(PetscFree(index->chunk));
  PetscCall(PetscFree(index->batch));
  PetscCall(PetscFree(index->batched_row));
  PetscCall(PetscFree(index->narrow));
  *index = (RowIndex){0};
  return PETSC_SUCCESS;
}
