/* Sequential algorithms on compressed rows. */
#include "mat/csr.h"
#include "base/sort.h"

#include <limits.h>

static PetscErrorCode check_entries(size_t entries) {
  PetscCheck(entries <= INT_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "A matrix would have %zu entries on one rank, and the limit is %d: use more ranks",
             entries, INT_MAX);
  return PETSC_SUCCESS;
}

PetscErrorCode csr_create(int rows, int columns, size_t entries, Csr *A) {
  PetscCall(check_entries(entries));
  *A = (Csr){.rows = rows, .columns = columns};
  PetscCall(PetscMalloc3((size_t)rows + 1, &A->start, entries, &A->column, entries, &A->value));
  A->start[0] = 0;
  return PETSC_SUCCESS;
}

PetscErrorCode csr_create_empty(int rows, int columns, Csr *A) {
  *A = (Csr){.rows = rows, .columns = columns};
  return PetscCalloc3((size_t)rows + 1, &A->start, 0, &A->column, 0, &A->value);
}

PetscErrorCode csr_destroy(Csr *A) {
  PetscCall(PetscFree3(A->start, A->column, A->value));
  *A = (Csr){0};
  return PETSC_SUCCESS;
}

PetscErrorCode global_csr_create(int rows, size_t entries, GlobalCsr *A) {
  PetscCall(check_entries(entries));
  *A = (GlobalCsr){.rows = rows};
  PetscCall(PetscMalloc3((size_t)rows + 1, &A->start, entries, &A->column, entries, &A->value));
  A->start[0] = 0;
  return PETSC_SUCCESS;
}

PetscErrorCode global_csr_destroy(GlobalCsr *A) {
  PetscCall(PetscFree3(A->start, A->column, A->value));
  *A = (GlobalCsr){0};
  return PETSC_SUCCESS;
}

int csr_find(const Csr *A, int row, int column) {
  const int end = A->start[row + 1];
  const int at = csr_search(A->column, A->start[row], end, column);
  return at < end && A->column[at] == column ? at : -1;
}

bool csr_same_pattern(const Csr *A, const Csr *B) {
  return A->rows == B->rows && A->columns == B->columns &&
         !memcmp(A->start, B->start, ((size_t)A->rows + 1) * sizeof(int)) &&
         !memcmp(A->column, B->column, (size_t)csr_entries(A) * sizeof(int));
}

/* A stable sort, so that of repeated entries the last stays the last. */
KRILL_VECTORIZED static PetscErrorCode sort_row(int count, int *column, double *value) {
  if (count > FEW_KEYS)
    return sort_ints_with(count, column, value, sizeof *value);
  int key[FEW_KEYS];
  int rank[FEW_KEYS];
  double given[FEW_KEYS];
  unsigned char repeats[FEW_KEYS] = {0};
  memcpy(key, column, count * sizeof *key);
  memcpy(given, value, count * sizeof *given);
  count_below(column, count, 1, key, count, rank);
  for (int k = 0; k < count; k++) {
    const int at = rank[k] + repeats[rank[k]]++;
    column[at] = key[k];
    value[at] = given[k];
  }
  return PETSC_SUCCESS;
}

PetscErrorCode csr_tidy(Csr *A, bool add) {
  int *column = A->column;
  double *value = A->value;
  for (int i = 0, at = 0, begin = 0; i < A->rows; i++) {
    const int end = A->start[i + 1];
    bool tidy = true;
    for (int k = begin + 1; k < end; k++)
      tidy &= column[k - 1] < column[k];
    if (!tidy)
      PetscCall(sort_row(end - begin, column + begin, value + begin));
    if (tidy && at == begin)
      at = begin = end;
    for (const int first = at; begin < end; begin++) {
      if (at > first && column[begin] == column[at - 1]) {
        value[at - 1] = add ? value[at - 1] + value[begin] : value[begin];
      } else {
        column[at] = column[begin];
        value[at++] = value[begin];
      }
    }
    A->start[i + 1] = at;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode csr_copy(const Csr *A, Csr *B) {
  const int entries = csr_entries(A);
  PetscCall(csr_create(A->rows, A->columns, entries, B));
  PetscCall(PetscArraycpy(B->start, A->start, (size_t)A->rows + 1));
  PetscCall(PetscArraycpy(B->column, A->column, entries));
  return PetscArraycpy(B->value, A->value, entries);
}

PetscErrorCode csr_transpose(const Csr *A, Csr *T) {
  const int entries = csr_entries(A);
  PetscCall(csr_create(A->columns, A->rows, entries, T));
  /* next[j] is where row j's next entry goes; it ends as that row's end. */
  int *next = T->start + 1;
  PetscCall(PetscArrayzero(next, A->columns));
  for (int k = 0; k < entries; k++)
    next[A->column[k]]++;
  for (int j = 0, total = 0; j < A->columns; j++) {
    const int length = next[j];
    next[j] = total;
    total += length;
  }
  for (int i = 0; i < A->rows; i++) {
    for (int k = A->start[i], end = A->start[i + 1]; k < end; k++) {
      const int at = next[A->column[k]]++;
      T->column[at] = i;
      T->value[at] = A->value[k];
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode csr_add(const Csr *A, double beta, const Csr *B, Csr *C) {
  PetscCall(csr_create(A->rows, A->columns, (size_t)csr_entries(A) + csr_entries(B), C));
  int at = 0;
  for (int i = 0; i < A->rows; i++) {
    int a = A->start[i];
    const int a_end = A->start[i + 1];
    for (int b = B->start[i]; b < B->start[i + 1]; b++) {
      const int column = B->column[b];
      for (; a < a_end && A->column[a] < column; a++) {
        C->column[at] = A->column[a];
        C->value[at++] = A->value[a];
      }
      const double addend = beta * B->value[b];
      C->column[at] = column;
      C->value[at++] = a < a_end && A->column[a] == column ? A->value[a++] + addend : addend;
    }
    for (; a < a_end; a++) {
      C->column[at] = A->column[a];
      C->value[at++] = A->value[a];
    }
    C->start[i + 1] = at;
  }
  return PETSC_SUCCESS;
}
