/* Converts CSR to diagonal storage (DIA), which needs no column indices: with offsets d_1 to d_k,

     (A x)_i = sum over t of a_t[i] x[i + d_t].

   DIA segments apply this to each stretch of consecutive rows that has one set of offsets, such as
   the inside of a grid line, and keep a single number for a diagonal that is constant there. The
   device's whole diagonals cover all rows, with zeros where a row lacks an entry. */
#include "sparse/format/private.h"

#include <string.h>

/* Both are choices. The shortest fills one SIMD vector. The longest gives long streams and, being
   no multiple of 512, starts the diagonals at different places in a page. */
enum { SHORTEST_SEGMENT = 4, LONGEST_SEGMENT = 4112 };

/* How many rows from `first` on have their entries on the same diagonals. */
static int segment_rows(const Csr *A, int first) {
  const int length = csr_row_length(A, first), most = PetscMin(LONGEST_SEGMENT, A->rows - first);
  int rows = 1;
  for (; rows < most && csr_row_length(A, first + rows) == length; rows++) {
    const int *column = A->column + A->start[first + rows];
    for (int e = 0; e < length; e++) {
      if (column[e] != column[e - length] + 1)
        return rows;
    }
  }
  return rows;
}

bool csr_suits_dia_segments(const Csr *A) {
  int allowance = csr_entries(A) / 4; /* of entries outside segments */
  int empty_rows = 0;
  for (int row = 0, rows; row < A->rows && allowance >= 0; row += rows) {
    rows = segment_rows(A, row);
    const int entries = A->start[row + rows] - A->start[row];
    allowance -= rows < SHORTEST_SEGMENT ? entries : 0;
    empty_rows += entries ? 0 : rows;
  }
  return allowance >= 0 && empty_rows <= A->rows / 2;
}

bool dia_segments_are_constant(const Csr *A) {
  for (int row = 0, rows; row < A->rows; row += rows) {
    rows = segment_rows(A, row);
    for (int e = A->start[row]; e < A->start[row + 1]; e++) {
      if (!values_are_constant(A->value + e, rows, csr_row_length(A, row)))
        return false;
    }
  }
  return true;
}

/* Copies the segment's diagonals that vary to `values`, one after another. */
static PetscErrorCode add_segment(const Csr *A, int row, int rows, DiaSegments *segments,
                                  Buffer *values) {
  const int length = csr_row_length(A, row);
  DiaSegment segment = {
      .rows = rows, .output = row, .input = row, .position = (int)segments->values};
  DiaTerm *term;
  PetscCall(dia_segments_reserve(segments, length, &term));
  for (int e = A->start[row], shift = 0; e < A->start[row + 1]; e++) {
    const double *value = A->value + e;
    if (values_are_constant(value, rows, length)) {
      if (*value != 0)
        term[segment.terms++] = (DiaTerm){NULL, *value, A->column[e] - row, 0};
      continue;
    }
    PetscCall(buffer_resize(values, ON_HOST, csr_entries(A) * sizeof(double)));
    double *packed = buffer_write(values, ON_HOST);
    term[segment.terms++] = (DiaTerm){packed, 0, A->column[e] - row, shift};
    for (ptrdiff_t r = 0; r < rows; r++)
      packed[segment.position + shift + r] = value[r * length];
    shift += rows;
    segment.packed++;
    segments->values += rows;
  }
  return dia_segments_append(segments, segment);
}

PetscErrorCode dia_find_segments(const Csr *A, DiaSegments *segments, Buffer *values) {
  dia_segments_clear(segments);
  for (int row = 0, rows; row < A->rows; row += rows) {
    rows = segment_rows(A, row);
    PetscCall(add_segment(A, row, rows, segments, values));
  }
  return PETSC_SUCCESS;
}
