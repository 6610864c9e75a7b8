/* Dividing a Csr's rows into groups and batches. */
#include "mat/format_rows.h"

#include <limits.h>
#include <string.h>

/* The processor learns where the rows of a smaller matrix end. */
enum { LEAST_BATCHED_ENTRIES = 4000 };

/* A chunk costs about as much as this many single entries. */
static const double CHUNK_COST = 2.4;

static int rows_sharing_pattern(const Csr *A, int first, int end) {
  const int length = csr_row_length(A, first);
  int rows = 1;
  while (rows < MAX_GROUP_ROWS && first + rows < end && csr_row_length(A, first + rows) == length &&
         !memcmp(A->column + A->start[first], A->column + A->start[first + rows],
                 (size_t)length * sizeof(int)))
    rows++;
  return rows;
}

/* Four entries are read whatever the width, so rows near the end of x or of the values are loose.
 */
static bool overruns_values(const Csr *A, int end_row) {
  return A->start[end_row] > csr_entries(A) - 4;
}

/* Gives false if the rows' chunks would cost more than they save. */
static bool add_groups(const Csr *A, int first, int end, RowIndex *index) {
  uint32_t *chunk = index->chunk + index->chunks;
  const uint32_t *limit = chunk + (size_t)((A->start[end] - A->start[first]) / CHUNK_COST);
  int groups = index->groups, loose_rows = index->loose_rows;
  for (int row = first, rows; row < end; row += rows) {
    rows = rows_sharing_pattern(A, row, end);
    const int *column = A->column + A->start[row];
    const int length = csr_row_length(A, row);
    if ((length && column[length - 1] > A->columns - 4) || overruns_values(A, row + rows)) {
      for (int r = 0; r < rows; r++)
        index->loose_row[loose_rows++] = row + r;
      continue;
    }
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
  index->loose_rows = loose_rows;
  index->chunks = (size_t)(chunk - index->chunk);
  return true;
}

static void add_batch(const Csr *A, int first, int end, RowIndex *index) {
  while (end > first && (overruns_values(A, end) || csr_entries(A) < LEAST_BATCHED_ENTRIES))
    index->loose_row[index->loose_rows++] = --end;
  uint8_t *step = index->step + index->steps;
  int steps = 0, low = INT_MAX, high = 0;
  for (int row = first; row < end; row++) {
    int length = csr_row_length(A, row);
    if (length) {
      low = PetscMin(low, A->column[A->start[row]]);
      high = PetscMax(high, A->column[A->start[row + 1] - 1]);
    }
    for (; length > 4; length -= 4)
      step[steps++] = 4;
    step[steps++] = (uint8_t)(length + STEP_ENDS_ROW);
  }
  const int entries = A->start[end] - A->start[first];
  const bool is_narrow = entries && high - low <= UINT16_MAX;
  index->batch[index->batches++] = (RowBatch){first, end - first, steps, is_narrow ? low : -1};
  index->steps += (size_t)steps;
  index->index_bytes += steps + (is_narrow ? 2.0 : 4.0) * entries;
  if (!is_narrow)
    return;
  const int *column = A->column + A->start[first];
  uint16_t *narrow = index->narrow + index->narrows;
#pragma omp simd
  for (int e = 0; e < entries; e++)
    narrow[e] = (uint16_t)(column[e] - low);
  memset(narrow + entries, 0, 4 * sizeof *narrow);
  index->narrows += (size_t)entries + 4;
}

/* Whether a sample of the rows promises chunks that pay. */
static bool may_form_groups(const Csr *A, int first, int end) {
  const int *column = A->column + A->start[first];
  const int sampled = PetscMin(A->start[end] - A->start[first], 64);
  int adjacent = 0;
  for (int e = 1; e < sampled; e++)
    adjacent += column[e] == column[e - 1] + 1;
  return A->columns <= INT_MAX / 2 && sampled > 0 &&
         (2 * adjacent > sampled || rows_sharing_pattern(A, first, end) > 1);
}

static PetscErrorCode list_filled_rows(const Csr *A, int filled, RowIndex *index) {
  PetscCall(PetscMalloc1(filled, &index->loose_row));
  for (int row = 0; row < A->rows; row++) {
    if (csr_row_length(A, row))
      index->loose_row[index->loose_rows++] = row;
  }
  index->index_bytes = 4.0 * csr_entries(A) + 12.0 * filled;
  return PETSC_SUCCESS;
}

/* The arrays start at their largest, of which the untouched part costs nothing. */
PetscErrorCode row_index_create(const Csr *A, RowIndex *index) {
  int filled = 0;
  for (int row = 0; row < A->rows; row++)
    filled += csr_row_length(A, row) > 0;
  *index = (RowIndex){.omits_empty_rows = filled < A->rows / 4};
  if (index->omits_empty_rows)
    return list_filled_rows(A, filled, index);
  const size_t entries = (size_t)csr_entries(A), batches = (size_t)A->rows / BATCH_ROWS + 1;
  PetscCall(PetscMalloc1(A->rows, &index->group));
  PetscCall(PetscMalloc1((size_t)((double)entries / CHUNK_COST) + 1, &index->chunk));
  PetscCall(PetscMalloc1(batches, &index->batch));
  PetscCall(PetscMalloc1(entries / 4 + A->rows, &index->step));
  PetscCall(PetscMalloc1(entries + 4 * batches, &index->narrow));
  PetscCall(PetscMalloc1(A->rows, &index->loose_row));
  for (int first = 0, end; first < A->rows; first = end) {
    end = first + PetscMin(BATCH_ROWS, A->rows - first);
    if (!may_form_groups(A, first, end) || !add_groups(A, first, end, index))
      add_batch(A, first, end, index);
  }
  index->index_bytes += 4.0 * (double)index->chunks + (double)index->groups * sizeof(RowGroup);
  return PETSC_SUCCESS;
}

PetscErrorCode row_index_destroy(RowIndex *index) {
  PetscCall(PetscFree(index->group));
  PetscCall(PetscFree(index->chunk));
  PetscCall(PetscFree(index->batch));
  PetscCall(PetscFree(index->step));
  PetscCall(PetscFree(index->loose_row));
  PetscCall(PetscFree(index->narrow));
  *index = (RowIndex){0};
  return PETSC_SUCCESS;
}
