/* A mesh generator may number its nodes in no order at all. Then each entry of a product misses the
   cache, and it is cheaper to copy x into a good numbering, work there, and copy the result back.

   The numbering is breadth first, as in Cuthill and McKee's method, from wherever row 0 lies. To
   keep the triangles, a node is put off until all its neighbours with lower old numbers have their
   new ones: a topological sort by depth-first search, which starts from the nodes in that order. */
#include "sparse/locality.h"
#include "base/fast_path.h"
#include "base/scratch.h"
#include "base/sort.h"

/* These are choices. A shorter x stays in a core's own cache. Locality is measured by the cache
   lines of x that some stretches of rows touch. The two copies cost about two lines for each row.
 */
enum { FEWEST_ROWS = 60000, STRETCHES = 4, STRETCH_ROWS = 512, LINE = 8, FETCH_AHEAD = 8 };
static const double MANY_LINES_FOR_A_ROW = 4;

void invert_order(int count, const int *order, int *position) {
  for (int i = 0; i < count; i++)
    position[order[i]] = i;
}

void gather_vector(int count, const int *index, const double *from, double *to) {
  _Pragma("GCC unroll 4") for (int i = 0; i < count; i++) to[i] = from[index[i]];
}

/* In the numbering `order`, whose inverse is `position`; both are NULL for A's own. */
static PetscErrorCode count_lines(const Csr *A, const int *order, const int *position,
                                  double *for_each_row) {
  SCRATCH_ZEROS(uint8_t, seen_in, A->columns / LINE + 1);
  size_t lines = 0;
  for (int stretch = 1; stretch <= STRETCHES; stretch++) {
    const int first = A->rows / (STRETCHES + 1) * stretch;
    for (int r = first; r < PetscMin(first + STRETCH_ROWS, A->rows); r++) {
      const int i = order ? order[r] : r;
      for (int k = A->start[i]; k < A->start[i + 1]; k++) {
        const int line = (position ? position[A->column[k]] : A->column[k]) / LINE;
        lines += seen_in[line] != stretch;
        seen_in[line] = (uint8_t)stretch;
      }
    }
  }
  *for_each_row = (double)lines / (STRETCHES * STRETCH_ROWS);
  return PETSC_SUCCESS;
}

/* `queue` has room for one more than the rows. */
static PetscErrorCode breadth_first(const Csr *A, int *queue) {
  SCRATCH_ZEROS(bool, seen, A->rows);
  for (int head = 0, tail = 0, root = 0; head < A->rows; head++) {
    for (; head == tail; root++) {
      queue[tail] = root;
      tail += !seen[root];
      seen[root] = true;
    }
    __builtin_prefetch(A->start + queue[PetscMin(head + 2 * FETCH_AHEAD, tail - 1)]);
    __builtin_prefetch(A->column + A->start[queue[PetscMin(head + FETCH_AHEAD, tail - 1)]]);
    for (int k = A->start[queue[head]], end = A->start[queue[head] + 1]; k < end; k++) {
      const int j = queue[tail] = A->column[k];
      tail += !seen[j];
      seen[j] = true;
    }
  }
  return PETSC_SUCCESS;
}

/* Numbers the nodes as they come in `wanted`, but each after those in its row of the lower
   triangle. The numbers along a path of the search fall, so it meets no node twice. */
static PetscErrorCode sort_topologically(const Csr *A, const int *wanted, int *order) {
  SCRATCH_ZEROS(bool, done, A->rows);
  SCOPED struct { int node, next; } *path = NULL;
  PetscCall(PetscMalloc1(A->rows, &path));
  for (int w = 0, count = 0; w < A->rows; w++) {
    int depth = done[wanted[w]] ? -1 : 0;
    path[0].node = wanted[w];
    path[0].next = A->start[wanted[w]];
    while (depth >= 0) {
      const int i = path[depth].node, end = A->start[i + 1];
      int k = path[depth].next;
      while (k < end && A->column[k] < i && done[A->column[k]])
        k++;
      if (k < end && A->column[k] < i) {
        path[depth++].next = k + 1;
        path[depth].node = A->column[k];
        path[depth].next = A->start[A->column[k]];
      } else {
        done[i] = true;
        order[count++] = i;
        depth--;
      }
    }
  }
  return PETSC_SUCCESS;
}

/* The sort sees only the lower triangle, which is enough if the pattern is symmetric. */
static bool triangles_are_kept(const Csr *A, const int *position) {
  bool kept = true;
  for (int i = 0; i < A->rows; i++) {
    for (int k = A->start[i], end = A->start[i + 1]; k < end; k++)
      kept &= (A->column[k] < i) == (position[A->column[k]] < position[i]);
  }
  return kept;
}

PetscErrorCode locality_order(const Csr *A, bool keeps_triangles, int **order) {
  double before = 0, after;
  *order = NULL;
  if (A->rows != A->columns || A->rows == 0)
    return PETSC_SUCCESS;
  if (A->rows >= FEWEST_ROWS)
    PetscCall(count_lines(A, NULL, NULL, &before));
  if (!fast_path("renumbering_search", before > MANY_LINES_FOR_A_ROW))
    return PETSC_SUCCESS;
  SCRATCH(int, made, A->rows + 1UL);
  SCRATCH(int, other, A->rows + 1UL);
  PetscCall(breadth_first(A, keeps_triangles ? other : made));
  if (keeps_triangles)
    PetscCall(sort_topologically(A, other, made));
  int *position = other;
  invert_order(A->rows, made, position);
  PetscCall(count_lines(A, made, position, &after));
  if ((!keeps_triangles || triangles_are_kept(A, position)) &&
      fast_path("renumbering", after < before / 3))
    SWAP(*order, made);
  return PETSC_SUCCESS;
}
