/* Greedy colouring: each column in turn takes the first colour that none of its neighbours has.

   At distance 2, a column's neighbours are the columns of the rows in which it has an entry. They
   are visited through A' and A, so the graph of A' A is never stored. The order of the turns is
   - largest first: by falling degree;
   - smallest last: the column of least degree is taken out of the graph and put last, repeatedly;
   - incidence degree: next comes the column with the most neighbours that have had their turn.

   All ranks colour their columns at once. Where two have given neighbours the same colour, the
   higher rank tries again (Gebremedhin and Manne, 2000). */
#include "base/sort.h"
#include "mat/graph/private.h"

/* Columns are numbered locally: this rank's, and then the ghosts. */
typedef struct {
  int count;
  int ghosts;
  int lower_ghosts; /* the first ones, which belong to lower ranks */
  int distance;
  SplitCsr rows;     /* of A' at distance 2, and of A + A' at distance 1 */
  Neighborhood near; /* at distance 2, the rows of A that those name */
  Halo halo;
  int *neighbor; /* the list that list_neighbors() made last */
  bool *is_listed;
} Graph;

static PetscErrorCode graph_destroy(Graph *graph) {
  PetscCall(split_csr_destroy(&graph->rows));
  PetscCall(neighborhood_destroy(&graph->near));
  PetscCall(halo_destroy(&graph->halo));
  return PetscFree2(graph->neighbor, graph->is_listed);
}

static PetscErrorCode graph_create(Mat A, Graph *graph) {
  PetscCall((graph->distance == 1 ? graph_symmetrize : split_transpose)(A, &graph->rows));
  const PetscInt *ghost = graph->rows.ghost_column;
  graph->count = A->columns.local;
  graph->ghosts = graph->rows.off_diagonal.columns;
  if (graph->distance == 2) {
    PetscCall(neighborhood_create(A, graph->ghosts, ghost, &graph->near));
    ghost = graph->near.ghost_column;
    graph->ghosts = graph->near.off_diagonal[0].columns;
  }
  while (graph->lower_ghosts < graph->ghosts && ghost[graph->lower_ghosts] < A->columns.first)
    graph->lower_ghosts++;
  PetscCall(PetscMalloc1(graph->count + graph->ghosts + 1, &graph->neighbor));
  PetscCall(PetscCalloc1(graph->count + graph->ghosts, &graph->is_listed));
  return layout_create_halo(A->object.comm, &A->columns, 1, graph->ghosts, ghost, &graph->halo);
}

static inline int list_row(const Graph *graph, const Csr *part, int row, int offset, int listed) {
  for (int k = part->start[row], end = part->start[row + 1]; k < end; k++) {
    const int column = offset + part->column[k];
    graph->neighbor[listed] = column;
    listed += !graph->is_listed[column];
    graph->is_listed[column] = true;
  }
  return listed;
}

/* Lists each of v's neighbours once, and returns their number. */
static int list_neighbors(const Graph *graph, int v) {
  int listed = 0;
  graph->is_listed[v] = true;
  for (int which = 0; which < 2; which++) {
    const Csr *part = split_part(&graph->rows, which);
    if (graph->distance == 1) {
      listed = list_row(graph, part, v, which * graph->count, listed);
      continue;
    }
    for (int k = part->start[v]; k < part->start[v + 1]; k++) {
      const int row = part->column[k];
      listed = list_row(graph, &graph->near.diagonal[which], row, 0, listed);
      listed = list_row(graph, &graph->near.off_diagonal[which], row, graph->count, listed);
    }
  }
  graph->is_listed[v] = false;
  for (int k = 0; k < listed; k++)
    graph->is_listed[graph->neighbor[k]] = false;
  return listed;
}

/* A priority queue for small whole keys: a doubly linked ring for each key. Items from `count` on
   are the rings' heads. */
typedef struct {
  int count;
  int *next;
  int *previous;
  int *key; /* -1 once the item has left */
  int least;
} Buckets;

static void buckets_insert(Buckets *queue, int v) {
  const int head = queue->count + queue->key[v];
  queue->next[v] = queue->next[head];
  queue->previous[v] = head;
  queue->next[head] = queue->previous[queue->next[v]] = v;
  queue->least = PetscMin(queue->least, queue->key[v]);
}

static void buckets_remove(const Buckets *queue, int v) {
  queue->next[queue->previous[v]] = queue->next[v];
  queue->previous[queue->next[v]] = queue->previous[v];
}

/* Takes out the column of least key, which lowers its neighbours' keys by one, until none is left.
   No key starts below its column's degree, or above `most`. */
static PetscErrorCode peel(const Graph *graph, int *key, int most, int *order) {
  const int count = graph->count;
  SCRATCH(int, next, (size_t)count + most + 1);
  SCRATCH(int, previous, (size_t)count + most + 1);
  Buckets queue = {count, next, previous, key, most};
  for (int head = count; head <= count + most; head++)
    next[head] = previous[head] = head;
  for (int v = count - 1; v >= 0; v--)
    buckets_insert(&queue, v);
  for (int turn = 0; turn < count; turn++) {
    while (next[count + queue.least] >= count)
      queue.least++;
    const int v = order[turn] = next[count + queue.least];
    buckets_remove(&queue, v);
    key[v] = -1;
    for (int k = list_neighbors(graph, v) - 1; k >= 0; k--) {
      const int w = graph->neighbor[k];
      if (w < count && key[w] >= 0) {
        buckets_remove(&queue, w);
        key[w]--;
        buckets_insert(&queue, w);
      }
    }
  }
  return PETSC_SUCCESS;
}

static int scramble(uint64_t key) {
  for (int round = 0; round < 2; round++)
    key = (key ^ key >> 29U) * 0x9e3779b97f4a7c15U + 1;
  return (int)(key >> 33U);
}

static PetscErrorCode choose_order(const Graph *graph, ColorOrder how, int *order) {
  const int count = graph->count;
  for (int v = 0; v < count; v++)
    order[v] = v;
  if (how == COLOR_AS_NUMBERED)
    return PETSC_SUCCESS;
  SCRATCH(int, key, count);
  int most = 0;
  for (int v = 0; v < count; v++) {
    key[v] = how == COLOR_AT_RANDOM ? scramble(v) : list_neighbors(graph, v);
    most = PetscMax(most, key[v]);
  }
  for (int v = 0; v < count && how != COLOR_SMALLEST_LAST; v++)
    key[v] = how == COLOR_INCIDENCE_DEGREE ? most : most - key[v];
  if (how == COLOR_LARGEST_FIRST || how == COLOR_AT_RANDOM)
    return sort_ints_with(count, key, order, sizeof *order);
  PetscCall(peel(graph, key, most, order));
  for (int low = 0, high = count - 1; how == COLOR_SMALLEST_LAST && low < high; low++, high--)
    SWAP(order[low], order[high]);
  return PETSC_SUCCESS;
}

/* `color` is -1 for none. `taken` has room for every colour that this rank can choose. */
static void take_first_free(const Graph *graph, int v, int *color, bool *taken) {
  const int degree = list_neighbors(graph, v);
  memset(taken, 0, (size_t)degree + 1);
  for (int k = 0; k < degree; k++) {
    const int other = color[graph->neighbor[k]];
    if (other >= 0 && other <= degree)
      taken[other] = true;
  }
  for (color[v] = 0; taken[color[v]];)
    color[v]++;
}

static bool clashes_with_lower_rank(const Graph *graph, int v, const int *color) {
  for (int k = graph->lower_ghosts ? list_neighbors(graph, v) - 1 : -1; k >= 0; k--) {
    const int ghost = graph->neighbor[k] - graph->count;
    if (ghost >= 0 && ghost < graph->lower_ghosts && color[graph->neighbor[k]] == color[v])
      return true;
  }
  return false;
}

/* Collective. All columns of a row need different colours at distance 2. */
static PetscErrorCode longest_row(Mat A, int *length) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  *length = 0;
  for (int i = 0; i < A->rows.local; i++)
    *length = PetscMax(*length, split_row_length(csr, i));
  return comm_allreduce(A->object.comm, length, 1, MPI_INT, MPI_MAX);
}

PetscErrorCode graph_color(Mat A, int distance, ColorOrder order, int most, int *color,
                           int *colors) {
  MPI_Comm comm = A->object.comm;
  *colors = 0;
  if (distance == 2)
    PetscCall(longest_row(A, colors));
  if (*colors > most)
    return PETSC_SUCCESS;
  SCOPED_BY(graph_destroy) Graph graph = {.distance = distance};
  PetscCall(graph_create(A, &graph));
  const int known = graph.count + graph.ghosts;
  SCRATCH(int, local, known);
  SCRATCH(bool, taken, known + 1);
  SCRATCH(int, waiting, graph.count);
  PetscCall(choose_order(&graph, order, waiting));
  for (int v = 0; v < known; v++)
    local[v] = -1;
  int count = graph.count;
  for (bool again = true; again;) {
    for (int k = 0; k < count; k++)
      take_first_free(&graph, waiting[k], local, taken);
    PetscCall(halo_move(graph.halo, HALO_TO_COPIES, sizeof *local, local, local + graph.count));
    const int tried = count;
    count = 0;
    for (int k = 0; k < tried; k++) {
      if (clashes_with_lower_rank(&graph, waiting[k], local)) {
        local[waiting[k]] = -1;
        waiting[count++] = waiting[k];
      }
    }
    again = count > 0;
    PetscCall(comm_any(comm, &again));
    /* A colour that has been given up is free for the other ranks too. */
    if (again)
      PetscCall(halo_move(graph.halo, HALO_TO_COPIES, sizeof *local, local, local + graph.count));
  }
  for (int v = 0; v < graph.count; v++) {
    color[v] = local[v];
    *colors = PetscMax(*colors, color[v] + 1);
  }
  PetscCall(mat_release_csr(A));
  return comm_allreduce(comm, colors, 1, MPI_INT, MPI_MAX);
}
