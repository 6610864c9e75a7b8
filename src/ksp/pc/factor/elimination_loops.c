/* The numerical side of incomplete factorisation, row by row. */
#include "base/event.h"
#include "ksp/pc/factor/elimination.h"

enum { LARGEST_AREA = LARGEST_BLOCK * LARGEST_BLOCK };

/* A row is rough if it loses this much of its diagonal: a thousand times fp32's rounding. */
static const double ROUGH = 1e-4;

typedef struct {
  const Csr *A;
  const Elimination *how;
  Factors *F;
  int *position; /* of each column in the present row, if that is not before the row's start */
  int *upper;    /* where each row goes on after its diagonal */
  double products;
} Work;

/* C = keep C + sign A B, where C may be B. */
KRILL_INLINE void multiply(int size, bool keep, double sign, const double *A, const double *B,
                           double *C) {
  for (int c = 0; c < size; c++) {
    double sum[LARGEST_BLOCK];
    for (int r = 0; r < size; r++)
      sum[r] = A[r] * B[c * size];
    for (int k = 1; k < size; k++) {
      for (int r = 0; r < size; r++)
        sum[r] += A[k * size + r] * B[c * size + k];
    }
    for (int r = 0; r < size; r++)
      C[c * size + r] = keep ? C[c * size + r] + sign * sum[r] : sign * sum[r];
  }
}

/* Whether A B is large beside `diagonal` in some place on its diagonal. */
KRILL_INLINE bool matters(int size, const double *A, const double *B, const double *diagonal) {
  bool large = false;
  for (int r = 0; r < size; r++) {
    double sum = 0;
    for (int k = 0; k < size; k++)
      sum += A[k * size + r] * B[r * size + k];
    large |= fabs(sum) > ROUGH * diagonal[r];
  }
  return large;
}

/* Gauss-Jordan elimination that refuses any pivot within limit[] of zero. If `positive`, it keeps
   to the diagonal and refuses negative pivots too. */
KRILL_INLINE bool invert(int size, bool positive, const double *limit, double *B) {
  int swapped[LARGEST_BLOCK];
  for (int k = 0; k < size; k++) {
    int best = k;
    for (int c = k + 1; c < size && !positive; c++)
      best = fabs(B[c * size + k]) > fabs(B[best * size + k]) ? c : best;
    swapped[k] = best;
    for (int r = 0; r < size && best != k; r++) {
      const double value = B[k * size + r];
      B[k * size + r] = B[best * size + r];
      B[best * size + r] = value;
    }
    const double pivot = B[k * size + k];
    if (!((positive ? pivot : fabs(pivot)) > limit[k]))
      return false;
    const double reciprocal = 1 / pivot;
    B[k * size + k] = 1;
    for (int r = 0; r < size; r++)
      B[k * size + r] *= reciprocal;
    for (int c = 0; c < size; c++) {
      if (c == k)
        continue;
      const double factor = B[c * size + k];
      B[c * size + k] = 0;
      for (int r = 0; r < size; r++)
        B[c * size + r] -= factor * B[k * size + r];
    }
  }
  for (int k = size - 2; k >= 0; k--) {
    for (int c = 0; c < size && swapped[k] != k; c++) {
      const double value = B[c * size + k];
      B[c * size + k] = B[c * size + swapped[k]];
      B[c * size + swapped[k]] = value;
    }
  }
  return true;
}

/* Copies node i's rows of A into F, and gives the sum of each one's magnitudes. */
KRILL_INLINE void load(const Work *work, int size, int i, double *sum) {
  const Csr *A = work->A;
  const Factors *F = work->F;
  const size_t area = (size_t)size * size;
  if (size == 1 && F->start == A->start) {
    double total = 0;
    for (int k = A->start[i], end = A->start[i + 1]; k < end; k++) {
      work->position[A->column[k]] = k;
      total += fabs(F->value[k] = A->value[k]);
    }
    *sum = total;
    return;
  }
  for (int k = F->start[i]; k < F->start[i + 1]; k++) {
    work->position[F->column[k]] = k;
    for (size_t e = 0; e < area; e++)
      F->value[k * area + e] = 0;
  }
  for (int r = 0; r < size; r++) {
    double total = 0;
    for (int k = A->start[i * size + r]; k < A->start[i * size + r + 1]; k++) {
      const unsigned column = A->column[k];
      F->value[work->position[column / size] * area + (column % size) * size + r] = A->value[k];
      total += fabs(A->value[k]);
    }
    sum[r] = total;
  }
}

/* Subtracts the earlier rows from row i, and returns whether the row is rough. */
KRILL_INLINE bool eliminate(Work *work, int size, int i, const double *diagonal) {
  const Factors *F = work->F;
  const size_t area = (size_t)size * size;
  const int first = F->start[i];
  bool rough = false;
  int products = 0;
  for (int k = first; F->column[k] < i; k++) {
    const int pivot = F->column[k];
    double left[LARGEST_AREA];
    for (size_t e = 0; e < area; e++)
      left[e] = F->value[k * area + e];
    for (int u = work->upper[pivot]; u < F->start[pivot + 1]; u++) {
      const int target = work->position[F->column[u]];
      if (target >= first && work->how->eliminate) {
        multiply(size, true, -1, left, F->value + u * area, F->value + target * area);
        products++;
      } else if (!rough) {
        rough = matters(size, left, F->value + u * area, diagonal);
      }
    }
    if (rough && !work->how->eliminate)
      break;
  }
  work->products += products;
  return rough;
}

/* The same for points, with no branch on whether an entry is kept, which is unpredictable. */
KRILL_INLINE bool eliminate_points(Work *work, int i, double diagonal) {
  const Factors F = *work->F;
  const int first = F.start[i];
  const int *position = work->position;
  double dropped = 0;
  double sink;
  for (int k = F.start[i]; F.column[k] < i; k++) {
    if (!work->how->eliminate) { /* one of the terms that it leaves out tells enough */
      const int u = work->upper[F.column[k]];
      if (u < F.start[F.column[k] + 1] && fabs(F.value[k] * F.value[u]) > ROUGH * diagonal)
        return true;
      continue;
    }
    const double left = F.value[k];
    const int begin = work->upper[F.column[k]];
    const int end = F.start[F.column[k] + 1];
    for (int u = begin; u < end; u++) {
      const int target = position[F.column[u]];
      const int kept = target >= first;
      const double product = left * F.value[u];
      double *const place[2] = {&sink, F.value + target * kept};
      *place[kept] = *place[1] - product;
      dropped += (1 - kept) * fabs(product);
    }
    work->products += end - begin;
  }
  return dropped > ROUGH * diagonal;
}

KRILL_INLINE int factor_rows(Work *work, int size) {
  const Elimination how = *work->how;
  Factors *F = work->F;
  const size_t area = (size_t)size * size;
  const bool positive = how.shift_type == MAT_SHIFT_POSITIVE_DEFINITE;
  for (int i = 0; i < F->nodes; i++) {
    double limit[LARGEST_BLOCK];
    double diagonal[LARGEST_BLOCK];
    load(work, size, i, limit);
    const int middle = work->position[i];
    double *pivot = F->value + middle * area;
    work->upper[i] = middle + 1;
    for (int r = 0; r < size; r++) {
      pivot[r * size + r] += how.shift;
      diagonal[r] = fabs(pivot[r * size + r]);
      limit[r] = how.tolerance * (how.shift_type == MAT_SHIFT_NONE ? diagonal[r] : limit[r]);
    }
    F->rough +=
        size == 1 ? eliminate_points(work, i, *diagonal) : eliminate(work, size, i, diagonal);
    if (size == 1 && how.shift_type == MAT_SHIFT_INBLOCKS && fabs(*pivot) <= limit[0])
      *pivot += fmax(how.amount, 4 * limit[0]);
    double inverse[LARGEST_AREA];
    for (size_t e = 0; e < area; e++)
      inverse[e] = pivot[e];
    if (!invert(size, positive, limit, inverse))
      return i * size;
    for (int k = F->start[i]; k < F->start[i + 1]; k++)
      multiply(size, false, 1, inverse, F->value + k * area, F->value + k * area);
    for (size_t e = 0; e < area; e++)
      pivot[e] = inverse[e];
  }
  return -1;
}

KRILL_VECTORIZED static int factor(Work *work) {
  switch (work->F->size) {
  case 1:
    return factor_rows(work, 1);
  case 2:
    return factor_rows(work, 2);
  case 3:
    return factor_rows(work, 3);
  case 4:
    return factor_rows(work, 4);
  default:
    return factor_rows(work, work->F->size);
  }
}

PetscErrorCode factors_compute(const Csr *A, const Elimination *how, Factors *F, int *bad_row) {
  Work work = {.A = A, .how = how, .F = F};
  PetscCall(PetscMalloc2(F->nodes, &work.position, F->nodes, &work.upper));
  memset(work.position, -1, F->nodes * sizeof(int));
  F->rough = 0;
  *bad_row = factor(&work);
  const double blocks = F->start[F->nodes];
  log_work(ON_HOST, 2 * (work.products + blocks) * F->size * F->size * F->size,
           12.0 * csr_entries(A) + 8 * blocks * F->size * F->size);
  return PetscFree2(work.position, work.upper);
}
