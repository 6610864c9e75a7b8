/* Orderings that reduce the bandwidth of a matrix, or the fill of its factors. All work on the
   graph of A + A'.

   Reverse Cuthill-McKee numbers the nodes breadth first, from a pseudo-peripheral node and taking
   neighbours by rising degree, and then reverses the numbers. Approximate minimum degree always
   eliminates next the node with about the fewest neighbours; it is SuiteSparse's AMD. Nested
   dissection cuts the graph in two by a small separator, numbers that last, and recurses; it is
   METIS_NodeND.

   Source for AMD: Amestoy, Davis and Duff, SIAM J. Matrix Anal. Appl. 17 (1996), as its header
   amd.h describes and cites it. */
#include "sparse/factor/ordering.h"
#include "base/sort.h"
#include "sparse/locality.h"

#include <amd.h>
#include <metis.h>
#include <signal.h>

_Static_assert(sizeof(idx_t) == sizeof(int), "METIS must be built with 32-bit indices");

PetscErrorCode adjacency_graph(const Csr *A, Csr *graph) {
  SCOPED_BY(csr_destroy) Csr T = {0};
  PetscCall(csr_transpose(A, &T));
  PetscCall(PetscFree(T.value));
  PetscCall(csr_create(A->rows, A->rows, 2 * (size_t)csr_entries(A), graph));
  PetscCall(PetscFree(graph->value));
  int next = 0;
  for (int i = 0; i < A->rows; i++) {
    int a = A->start[i];
    int t = T.start[i];
    while (a < A->start[i + 1] || t < T.start[i + 1]) {
      const int in_row = a < A->start[i + 1] ? A->column[a] : A->rows;
      const int in_column = t < T.start[i + 1] ? T.column[t] : A->rows;
      const int j = PetscMin(in_row, in_column);
      a += in_row == j;
      t += in_column == j;
      if (j != i)
        graph->column[next++] = j;
    }
    graph->start[i + 1] = next;
  }
  return PETSC_SUCCESS;
}

typedef struct {
  int reached;
  int depth;
  int farthest; /* the node of least degree in the last level */
} Search;

/* Breadth first from `root`, taking neighbours by rising degree. `keys` is work space. */
static PetscErrorCode search_from(const Csr *graph, int root, bool *seen, int *queue, int *keys,
                                  Search *search) {
  *search = (Search){.reached = 1};
  queue[0] = root;
  seen[root] = true;
  for (int head = 0; head < search->reached; search->depth++) {
    search->farthest = queue[head];
    for (const int level_end = search->reached; head < level_end; head++) {
      const int node = queue[head];
      if (csr_row_length(graph, node) < csr_row_length(graph, search->farthest))
        search->farthest = node;
      int found = 0;
      for (int k = graph->start[node]; k < graph->start[node + 1]; k++) {
        const int neighbour = graph->column[k];
        if (seen[neighbour])
          continue;
        seen[neighbour] = true;
        keys[found] = csr_row_length(graph, neighbour);
        queue[search->reached + found++] = neighbour;
      }
      if (found > 1)
        PetscCall(sort_ints_with(found, keys, queue + search->reached, sizeof(int)));
      search->reached += found;
    }
  }
  return PETSC_SUCCESS;
}

/* In each connected component, the search starts again from its farthest node while that makes it
   deeper. The last root is then pseudo-peripheral. */
static PetscErrorCode reverse_cuthill_mckee(const Csr *graph, int *order) {
  SCRATCH_ZEROS(bool, seen, graph->rows);
  SCRATCH(int, keys, graph->rows);
  int *queue = order;
  for (int root = 0; root < graph->rows; root++) {
    if (seen[root])
      continue;
    Search search;
    PetscCall(search_from(graph, root, seen, queue, keys, &search));
    for (int depth = 0; search.depth > depth;) {
      depth = search.depth;
      for (int k = 0; k < search.reached; k++)
        seen[queue[k]] = false;
      PetscCall(search_from(graph, search.farthest, seen, queue, keys, &search));
    }
    for (int low = 0, high = search.reached - 1; low < high; low++, high--)
      SWAP(queue[low], queue[high]);
    queue += search.reached;
  }
  return PETSC_SUCCESS;
}

void shield_from_metis(void (*call)(void *), void *context) {
  struct sigaction on_abort;
  struct sigaction on_termination;
  sigaction(SIGABRT, NULL, &on_abort);
  sigaction(SIGTERM, NULL, &on_termination);
  int32_t own_state[32]; /* the size of the usual one, so METIS draws its usual numbers */
  char *programs_state = initstate(1, (char *)own_state, sizeof own_state);
  call(context);
  setstate(programs_state);
  sigaction(SIGABRT, &on_abort, NULL);
  sigaction(SIGTERM, &on_termination, NULL);
}

typedef struct {
  const Csr *graph;
  int *order;
  int *inverse;
  int status;
} Dissection;

static void call_metis(void *context) {
  Dissection *job = context;
  job->status = METIS_NodeND(&(idx_t){job->graph->rows}, job->graph->start, job->graph->column,
                             NULL, NULL, job->order, job->inverse);
}

/* METIS swallows a SIGTERM that arrives meanwhile, and returns METIS_ERROR. The
   signal is then passed on and, if the program survives it, the ordering starts again. */
static bool nested_dissection(const Csr *graph, int *order, int *inverse) {
  enum { MOST_TRIES = 3 };
  Dissection job = {graph, order, inverse, METIS_ERROR};
  for (int tries = 0; job.status == METIS_ERROR && tries < MOST_TRIES; tries++) {
    shield_from_metis(call_metis, &job);
    if (job.status == METIS_ERROR)
      (void)raise(SIGTERM);
  }
  return job.status == METIS_OK;
}

PetscErrorCode ordering_of_graph(const Csr *graph, OrderingType type, int *order) {
  const int rows = graph->rows;
  for (int i = 0; i < rows; i++)
    order[i] = i;
  if (type == ORDERING_NATURAL || csr_entries(graph) == 0)
    return PETSC_SUCCESS;
  if (type == ORDERING_RCM)
    return reverse_cuthill_mckee(graph, order);

  SCRATCH(int, work, rows);
  bool done = true;
  if (type == ORDERING_AMD) {
    done = amd_order(rows, graph->start, graph->column, order, NULL, NULL) == AMD_OK;
  } else if (type == ORDERING_ND) {
    done = nested_dissection(graph, order, work);
  } else {
    for (int i = 0; i < rows; i++)
      work[i] = csr_row_length(graph, i);
    PetscCall(sort_ints_with(rows, work, order, sizeof(int)));
  }
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_MEM, "Out of memory for the %s ordering of %d rows",
             type == ORDERING_AMD ? "amd" : "nd", rows);
  return PETSC_SUCCESS;
}

PetscErrorCode ordering_of_matrix(const Csr *A, OrderingType type, int *order) {
  SCOPED_BY(csr_destroy) Csr graph = {0};
  PetscCall(adjacency_graph(A, &graph));
  return ordering_of_graph(&graph, type, order);
}

PetscErrorCode permute_symmetrically(const Csr *A, const int *order, Csr *B) {
  SCRATCH(int, position, A->rows);
  invert_order(A->rows, order, position);
  PetscCall(csr_create(A->rows, A->rows, csr_entries(A), B));
  for (int i = 0, at = 0; i < A->rows; i++) {
    for (int k = A->start[order[i]], end = A->start[order[i] + 1]; k < end; k++) {
      B->column[at] = position[A->column[k]];
      B->value[at++] = A->value[k];
    }
    B->start[i + 1] = at;
  }
  return csr_tidy(B, true);
}
