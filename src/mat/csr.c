/* Sequential algorithms on compressed rows. */
#include "mat/csr.h"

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

/* Shell's sort, which is an insertion sort on short rows and needs no memory. */
void csr_sort_row(int count, int *column, double *value) {
  int gap = 1;
  while (gap < count / 12)
    gap = 3 * gap + 1;
  for (; gap > 0; gap /= 3) {
    for (int k = gap; k < count; k++) {
      const int key = column[k];
      const double carried = value[k];
      int at = k;
      for (; at >= gap && column[at - gap] > key; at -= gap) {
        column[at] = column[at - gap];
        value[at] = value[at - gap];
      }
      column[at] = key;
      value[at] = carried;
    }
  }
}

PetscErrorCode csr_copy(const Csr *A, Csr *B) {
  const int entries = csr_entries(A);
  PetscCall(csr_create(A->rows, A->columns, entries, B));
  PetscCall(PetscArraycpy(B->start, A->start, (size_t)A->rows + 1));
  PetscCall(PetscArraycpy(B->column, A->column, entries));
  PetscCall(PetscArraycpy(B->value, A->value, entries));
  return PETSC_SUCCESS;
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

PetscErrorCode csr_submatrix(const Csr *A, int rows, const int *row, int columns,
                             const int *new_column, Csr *B) {
  /* Pages beyond the entries that are kept are never touched. */
  size_t bound = 1;
  for (int i = 0; i < rows; i++) {
    const int from = row ? row[i] : i;
    bound += A->start[from + 1] - A->start[from];
  }
  PetscCall(csr_create(rows, columns, bound, B));
  int at = 0;
  for (int i = 0; i < rows; i++) {
    const int from = row ? row[i] : i;
    const int begin = at;
    for (int k = A->start[from], end = A->start[from + 1]; k < end; k++) {
      const int column = new_column[A->column[k]];
      B->column[at] = column;
      B->value[at] = A->value[k];
      at += column >= 0;
    }
    bool ascending = true;
    for (int k = begin + 1; k < at; k++)
      ascending &= B->column[k - 1] < B->column[k];
    if (!ascending)
      csr_sort_row(at - begin, B->column + begin, B->value + begin);
    B->start[i + 1] = at;
  }
  return PETSC_SUCCESS;
}
