/* Maximum product matching, by shortest augmenting paths (the method of Duff and Koster). The
   order of the rows that maximises the product of the diagonal entries solves the assignment
   problem with the costs

       c_ij = log max_k |a_ik| - log |a_ij|,

   so the units of the rows and columns do not change it. Dual variables keep the reduced costs
   c_ij - u_i - v_j at 0 on matched entries, and at 0 or more on the others. A greedy pass matches
   what it can at no cost. From each row that is left, Dijkstra's algorithm finds the cheapest path
   to a free column whose entries are in turn unmatched and matched; those change their roles, and
   the distances update u and v.

   Where many orders are about as good, as for a saddle point, the last searches cover the whole
   matrix. So once they have done much work, a reduced cost up to a tolerance counts as none. */
#include "sparse/factor/matching.h"
#include "base/scratch.h"

#include <math.h>

/* The work of all searches together, in passes over the matrix, after which the tolerance starts to
 * rise, and at which they give up. These are choices. */
static const double EXACT_PASSES = 20;
static const double TOLERANCE_PER_PASS = 0.05;
static const double MOST_PASSES = 300;

typedef struct {
  double distance;
  int column;
} Candidate;

typedef struct {
  const Csr *A;
  double *cost; /* infinite for an entry that is zero or not finite */
  double *u;
  double *v;
  int *row_of;    /* each column, or -1 */
  int *column_of; /* each row, or -1 */
  double entries_read;
  double tolerance;

  /* One search. */
  double *distance; /* of each column; infinite until it has been reached */
  int *parent;      /* the row from which it was reached */
  int *reached;
  int reached_count;
  int free_column; /* the nearest so far, or -1 */
  double shortest; /* its distance */
  Candidate *heap; /* a binary heap, in which a column may also have outdated items */
  size_t heap_count;
} Assignment;

static void heap_push(Assignment *S, Candidate item) {
  size_t at = S->heap_count++;
  for (; at > 0 && S->heap[(at - 1) / 2].distance > item.distance; at = (at - 1) / 2)
    S->heap[at] = S->heap[(at - 1) / 2];
  S->heap[at] = item;
}

static Candidate heap_pop(Assignment *S) {
  const Candidate top = S->heap[0];
  const Candidate last = S->heap[--S->heap_count];
  size_t at = 0;
  for (size_t child = 1; child < S->heap_count; at = child, child = 2 * at + 1) {
    child += child + 1 < S->heap_count && S->heap[child + 1].distance < S->heap[child].distance;
    if (S->heap[child].distance >= last.distance)
      break;
    S->heap[at] = S->heap[child];
  }
  S->heap[at] = last;
  return top;
}

static double reduced_cost(const Assignment *S, int i, int k) {
  return S->cost[k] - S->v[S->A->column[k]] - S->u[i];
}

/* v_j = min_i c_ij. Returns false if a column has no entry that can be matched. */
static bool set_costs(Assignment *S) {
  const Csr *A = S->A;
  for (int j = 0; j < A->rows; j++)
    S->v[j] = INFINITY;
  for (int i = 0; i < A->rows; i++) {
    double least = INFINITY;
    for (int k = A->start[i]; k < A->start[i + 1]; k++) {
      S->cost[k] = isfinite(A->value[k]) && A->value[k] != 0 ? -log(fabs(A->value[k])) : INFINITY;
      least = PetscMin(least, S->cost[k]);
    }
    if (isinf(least))
      return false;
    for (int k = A->start[i]; k < A->start[i + 1]; k++) {
      S->cost[k] -= least;
      S->v[A->column[k]] = PetscMin(S->v[A->column[k]], S->cost[k]);
    }
  }
  for (int j = 0; j < A->rows; j++) {
    if (isinf(S->v[j]))
      return false;
  }
  return true;
}

static void match(Assignment *S, int i, int j) {
  S->row_of[j] = i;
  S->column_of[i] = j;
}

/* u_i = min_j (c_ij - v_j). Among entries of no reduced cost, those on the diagonal come first. */
static void match_greedily(Assignment *S) {
  const Csr *A = S->A;
  for (int i = 0; i < A->rows; i++) {
    S->u[i] = INFINITY;
    for (int k = A->start[i]; k < A->start[i + 1]; k++)
      S->u[i] = PetscMin(S->u[i], S->cost[k] - S->v[A->column[k]]);
    const int diagonal = csr_find(A, i, i);
    S->row_of[i] = S->column_of[i] = diagonal >= 0 && reduced_cost(S, i, diagonal) <= 0 ? i : -1;
  }
  for (int i = 0; i < A->rows; i++) {
    for (int k = A->start[i]; k < A->start[i + 1] && S->column_of[i] < 0; k++) {
      if (S->row_of[A->column[k]] < 0 && reduced_cost(S, i, k) <= 0)
        match(S, i, A->column[k]);
    }
  }
}

/* Goes on from row i, which lies at this distance, to its columns. */
static void scan_row(Assignment *S, int i, double distance) {
  const Csr *A = S->A;
  S->entries_read += csr_row_length(A, i);
  for (int k = A->start[i]; k < A->start[i + 1]; k++) {
    const int j = A->column[k];
    const double cost = reduced_cost(S, i, k) - S->tolerance;
    const double further = distance + PetscMax(cost, 0);
    if (further >= S->distance[j] || further >= S->shortest)
      continue;
    if (isinf(S->distance[j]))
      S->reached[S->reached_count++] = j;
    S->distance[j] = further;
    S->parent[j] = i;
    if (S->row_of[j] >= 0) {
      heap_push(S, (Candidate){further, j});
    } else {
      S->free_column = j;
      S->shortest = further;
    }
  }
}

/* Matches one more row. Returns false if no path leads from it to a free column. */
static bool augment(Assignment *S, int root) {
  S->reached_count = 0;
  S->heap_count = 0;
  S->free_column = -1;
  S->shortest = INFINITY;
  scan_row(S, root, 0);
  while (S->heap_count > 0 && S->heap[0].distance < S->shortest) {
    const Candidate next = heap_pop(S);
    if (next.distance == S->distance[next.column])
      scan_row(S, S->row_of[next.column], next.distance);
  }
  if (S->free_column < 0)
    return false;
  S->u[root] += S->shortest;
  for (int k = 0; k < S->reached_count; k++) {
    const int j = S->reached[k];
    const double slack = S->shortest - S->distance[j];
    if (slack > 0) {
      S->v[j] -= slack;
      S->u[S->row_of[j]] += slack;
    }
    S->distance[j] = INFINITY;
  }
  for (int j = S->free_column; j >= 0;) {
    const int i = S->parent[j];
    const int given_up = S->column_of[i];
    match(S, i, j);
    j = given_up;
  }
  return true;
}

static bool match_all(Assignment *S) {
  const Csr *A = S->A;
  if (!set_costs(S))
    return false;
  match_greedily(S);
  for (int j = 0; j < A->rows; j++)
    S->distance[j] = INFINITY;
  for (int i = 0; i < A->rows; i++) {
    if (S->column_of[i] >= 0)
      continue;
    const double passes = S->entries_read / csr_entries(A);
    S->tolerance = TOLERANCE_PER_PASS * fmax(passes - EXACT_PASSES, 0);
    if (passes > MOST_PASSES || !augment(S, i))
      return false;
  }
  return true;
}

static PetscErrorCode assignment_destroy(Assignment *S) {
  PetscCall(PetscFree5(S->cost, S->u, S->v, S->row_of, S->column_of));
  return PetscFree4(S->distance, S->parent, S->reached, S->heap);
}

PetscErrorCode matching_find(const Csr *A, Matching *matching) {
  const int n = A->rows;
  SCOPED_BY(assignment_destroy) Assignment S = {.A = A};
  PetscCall(PetscMalloc5(csr_entries(A), &S.cost, n, &S.u, n, &S.v, n, &S.row_of, n, &S.column_of));
  PetscCall(PetscMalloc4(n, &S.distance, n, &S.parent, n, &S.reached, csr_entries(A), &S.heap));
  if (!match_all(&S))
    return PETSC_SUCCESS;
  bool moves_rows = false;
  for (int j = 0; j < n; j++)
    moves_rows |= S.row_of[j] != j;
  if (!moves_rows)
    return PETSC_SUCCESS;
  /* Programs store zeros on the diagonal, since PETSc asks for that. Once their rows have moved,
     those would couple unknowns that have nothing to do with each other. */
  PetscCall(PetscMalloc1(n, &matching->omits));
  for (int i = 0; i < n; i++) {
    const int diagonal = csr_find(A, i, i);
    matching->omits[i] = diagonal >= 0 && A->value[diagonal] == 0;
  }
  matching->row = S.row_of;
  S.row_of = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode matching_apply(Matching *matching, const Csr *A, Csr *B, bool *grew) {
  *grew = false;
  PetscCall(csr_create(A->rows, A->rows, csr_entries(A), B));
  for (int j = 0, next = 0; j < A->rows; j++) {
    const int i = matching->row[j];
    for (int k = A->start[i]; k < A->start[i + 1]; k++) {
      if (A->column[k] == i && matching->omits[i]) {
        if (A->value[k] == 0)
          continue;
        matching->omits[i] = false;
        *grew = true;
      }
      B->column[next] = A->column[k];
      B->value[next++] = A->value[k];
    }
    B->start[j + 1] = next;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode matching_destroy(Matching *matching) {
  return PetscFree2(matching->row, matching->omits);
}
