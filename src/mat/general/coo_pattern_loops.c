/* The pattern of a list of coordinates (COO), made on the host in time proportional to its length.

   Coordinates mostly come in runs of one row, as the rows of an element matrix do. A counting sort
   brings the runs of each row together. Then each row is made by itself, with an array over all
   columns that tells a new column from a repeated one, and afterwards holds its place. */
#include "mat/general/coo_pattern.h"

/* A run is one word: its position, and then its length in the low bits. Runs are fetched a few
   rows ahead, since those of one row may lie anywhere. */
enum { LENGTH_BITS = 8, LONGEST_RUN = (1 << LENGTH_BITS) - 1, FETCH_AHEAD = 32 };

typedef struct {
  size_t *start; /* by row */
  uint64_t *run;
} Runs;

static PetscErrorCode runs_destroy(Runs *runs) {
  return PetscFree2(runs->start, runs->run);
}

/* Counts the runs of each row in next[row] or, given `run`, puts them where that says. */
KRILL_INLINE void visit_runs(const Layout rows, const CooLists *lists, size_t *next, uint64_t *run,
                             int *slot) {
  for (size_t l = 0, offset = 0; l < 2; offset += lists->count[l++]) {
    const PetscInt *row = lists->index[l].row;
    for (size_t k = 0, count = lists->count[l], length; k < count; k += length) {
      const size_t most = PetscMin(count - k, LONGEST_RUN);
      for (length = 1; length < most && row[k + length] == row[k];)
        length++;
      if (layout_owns(&rows, row[k])) {
        const size_t at = next[row[k] - rows.first]++;
        if (run)
          run[at] = (offset + k) << LENGTH_BITS | length;
      } else if (run) {
        for (size_t e = 0; e < length; e++)
          slot[offset + k + e] = NO_SLOT;
      }
    }
  }
}

static PetscErrorCode sort_runs(const Layout *rows, const CooLists *lists, int *slot, Runs *runs) {
  PetscCall(PetscCalloc1(rows->local + 2UL, &runs->start));
  visit_runs(*rows, lists, runs->start + 2, NULL, slot);
  for (int i = 0; i < rows->local; i++)
    runs->start[i + 2] += runs->start[i + 1];
  const size_t count = runs->start[rows->local + 1];
  PetscCall(PetscMalloc1(count + FETCH_AHEAD, &runs->run));
  PetscCall(PetscArrayzero(runs->run + count, FETCH_AHEAD));
  visit_runs(*rows, lists, runs->start + 1, runs->run, slot);
  return PETSC_SUCCESS;
}

KRILL_INLINE const PetscInt *columns_of(const CooLists *lists, uint64_t run) {
  const size_t k = run >> LENGTH_BITS;
  return k < lists->count[0] ? lists->index[0].column + k
                             : lists->index[1].column + (k - lists->count[0]);
}

/* Fills in D's row starts and columns, and lists the entries of O. `place` has an item for each
   column and one that stands for all others; `found` has room for a row. */
KRILL_VECTORIZED static PetscErrorCode make_coo_rows(const Layout *rows, const Layout *columns,
                                                     const CooLists lists, const Runs runs,
                                                     int *place, int *found, Csr *D,
                                                     MatEntries *others, int *slot) {
  const size_t first_column = columns->first, owned = columns->local;
  for (int i = 0; i < D->rows; i++) {
    const int first = D->start[i];
    const uint64_t *begin = runs.run + runs.start[i], *end = runs.run + runs.start[i + 1];
    int count = 0;
    for (const uint64_t *run = begin; run < end; run++) {
      const PetscInt *column = columns_of(&lists, *run);
      __builtin_prefetch(columns_of(&lists, run[FETCH_AHEAD]));
      __builtin_prefetch(slot + (run[FETCH_AHEAD] >> LENGTH_BITS), 1);
      for (size_t e = 0; e < (*run & LONGEST_RUN); e++) {
        const size_t j = column[e] - first_column;
        if (PetscLikely(j < owned)) {
          found[count] = (int)j;
          count += place[j] < first;
          place[j] = first;
        } else if (column[e] >= 0) {
          PetscCall(entries_append(others, rows->first + i, column[e], 0));
        }
      }
    }
    PetscCall(PetscMPIIntCast((PetscInt64)first + count, &D->start[i + 1]));
    PetscCall(GROW(D->column, (size_t)first + count + 1));
    if (count <= FEW_KEYS)
      sort_few(count, found, found);
    else
      sort_ints(count, found);
    for (int e = 0; e < count; e++) {
      D->column[first + e] = found[e];
      place[found[e]] = first + e;
    }
    for (const uint64_t *run = begin; run < end; run++) {
      const PetscInt *column = columns_of(&lists, *run);
      int *to = slot + (*run >> LENGTH_BITS);
      for (size_t e = 0; e < (*run & LONGEST_RUN); e++)
        to[e] = place[PetscMin(column[e] - first_column, owned)];
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode make_diagonal_block(const Layout *rows, const Layout *columns,
                                          const CooLists *lists, Csr *D, MatEntries *others,
                                          int *slot) {
  SCOPED_BY(runs_destroy) Runs runs = {0};
  SCRATCH(int, place, columns->local + 1UL);
  SCRATCH_ZEROS(int, found, (size_t)columns->local + FEW_KEYS);
  for (int j = 0; j < columns->local; j++)
    place[j] = -1;
  place[columns->local] = UNKNOWN_SLOT;
  PetscCall(sort_runs(rows, lists, slot, &runs));
  PetscCall(csr_create(rows->local, columns->local, 0, D));
  return make_coo_rows(rows, columns, *lists, runs, place, found, D, others, slot);
}

PetscErrorCode coo_pattern_on_host(const Layout *rows, const Layout *columns, const CooLists *lists,
                                   SplitCsr *csr, int *slot) {
  SCOPED_BY(entries_destroy) MatEntries others = {0};
  SCOPED_BY(csr_destroy) Csr D = {0};
  PetscCall(make_diagonal_block(rows, columns, lists, &D, &others, slot));
  PetscCall(PetscRealloc(csr_entries(&D) * sizeof *D.column, &D.column));
  PetscCall(PetscFree(D.value));
  PetscCall(PetscCalloc1(csr_entries(&D), &D.value));
  if (others.count)
    PetscCall(split_from_entries(rows, columns, &others, true, csr));
  SWAP(csr->diagonal, D);
  return PETSC_SUCCESS;
}
