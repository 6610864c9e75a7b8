/* An order for the rows of a triangular solve in which equally long rows come together.

   On an unstructured mesh the rows of L are short and differ in length at random, so the processor
   mispredicts the end of nearly every one, which costs more than its arithmetic. But a row only has
   to follow those that it refers to. Level scheduling gives row i the level

       level(i) = 1 + max over the entries (i, j) of L of level(j),

   and the rows of one level may go in any order: here, by length. Levels are counted anew in each
   window of consecutive rows, so that a solve still moves through its vectors from end to end.
   The preconditioner is the same as in the natural order.

   Level scheduling is described in the documentation of the crate numr (docs.rs,
   sparse_linalg::levels). */
#include "base/scratch.h"
#include "sparse/factor/triangular_private.h"

/* Both are choices. A window's part of a vector fits the first-level cache. Longer rows than
   LONGEST_SORTED hardly notice a misprediction. */
enum { WINDOW = 4096, LONGEST_SORTED = 15 };
/* Rows that are longer on average do as well when padded to chunks, which needs no set-up.
   Renumbered ones do not: on shuffled tetrahedra the schedule saves an eighth of a solve. */
enum { LONGEST_MEAN = 4 };

/* The steps of a solve count from the first row for L, and from the last for U. */
static int natural_row(const Csr *pattern, bool upper, int step) {
  return upper ? pattern->rows - 1 - step : step;
}

/* A stable counting sort of the places in a window, by keys up to `largest`. */
static void sort_places(int count, const int *from, const int *key, int largest, int *to) {
  int next[WINDOW + 2];
  memset(next, 0, (largest + 2) * sizeof *next);
  for (int k = 0; k < count; k++)
    next[key[k] + 1]++;
  for (int k = 0; k < largest; k++)
    next[k + 1] += next[k];
  for (int k = 0; k < count; k++)
    to[next[key[from[k]]]++] = from[k];
}

typedef struct {
  int count;
  int length[WINDOW]; /* by place, which is a natural step less the window's first */
  int sorted[WINDOW]; /* the places, by level and then by length */
} Window;

static void sort_window(const Csr *pattern, bool upper, int first, Window *window) {
  int level[WINDOW + 1], key[WINDOW], by_length[WINDOW];
  int deepest = 0;
  const int count = window->count = PetscMin(WINDOW, pattern->rows - first);
  level[WINDOW] = 0; /* stands for all entries that do not hold a row back */
  for (int place = 0; place < count; place++) {
    const int i = natural_row(pattern, upper, first + place);
    int length = 0, before = 0;
    for (int k = pattern->start[i], end = pattern->start[i + 1]; k < end; k++) {
      const int other = natural_row(pattern, upper, pattern->column[k]) - first;
      length += other < place;
      before = PetscMax(before, level[(unsigned)other < (unsigned)place ? other : WINDOW]);
    }
    level[place] = before + 1;
    deepest = PetscMax(deepest, before + 1);
    window->length[place] = length;
    key[place] = PetscMin(length, LONGEST_SORTED);
    window->sorted[place] = place;
  }
  sort_places(count, window->sorted, key, LONGEST_SORTED, by_length);
  sort_places(count, by_length, level, deepest, window->sorted);
}

/* The measure is how often a row's length differs from that of the one before, in the middle
   window. The limits are choices: a grid changes at its edges only, and a mesh in most of its rows.
 */
PetscErrorCode schedule_survey(const Csr *pattern, bool is_renumbered, bool *irregular,
                               bool *pays) {
  *irregular = *pays = false;
  if (pattern->rows < WINDOW)
    return PETSC_SUCCESS;
  SCRATCH(Window, window, 1);
  sort_window(pattern, false, (pattern->rows - WINDOW) / 2, window);
  int natural = 0, scheduled = 0, entries = 0;
  for (int k = 1; k < WINDOW; k++) {
    natural += window->length[k] != window->length[k - 1];
    scheduled += window->length[window->sorted[k]] != window->length[window->sorted[k - 1]];
    entries += window->length[k];
  }
  *irregular = natural > WINDOW / 4;
  *pays =
      *irregular && scheduled < natural / 2 && (entries <= LONGEST_MEAN * WINDOW || is_renumbered);
  return PETSC_SUCCESS;
}

PetscErrorCode schedule_rows(const Csr *pattern, Factors *F) {
  SCRATCH(Window, window, 1);
  int entries = 0;
  for (int upper = 0; upper < 2; upper++) {
    PetscCall(PetscMalloc2(F->nodes, &F->row[upper], F->nodes, &F->step[upper]));
    for (int first = 0; first < F->nodes; first += window->count) {
      sort_window(pattern, upper, first, window);
      for (int k = 0; k < window->count; k++) {
        const int i = natural_row(pattern, upper, first + window->sorted[k]);
        F->row[upper][first + k] = i;
        F->step[upper][i] = first + k;
        F->start[upper][first + k] = entries;
        entries += window->length[window->sorted[k]];
      }
    }
    F->start[upper][F->nodes] = entries;
  }
  return PETSC_SUCCESS;
}
