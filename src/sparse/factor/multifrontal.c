/* The symbolic phase of the multifrontal method (see multifrontal_private.h): the elimination tree,
   its postorder, and the supernodes with their rows. Then the tables of its two methods. */
#include "base/scratch.h"
#include "base/sort.h"
#include "sparse/factor/multifrontal_private.h"

/* Finds the elimination tree, and puts F->order in its postorder: each subtree is a run of
   consecutive pivots that ends with its root. Gives each pivot's number of children.

   An entry (p, q) with q < p makes p an ancestor of q, and so the parent of the root that q has at
   that time. `ancestor` compresses the paths to the roots. Node n is the parent of all roots. */
static PetscErrorCode postorder(const Csr *graph, const int *order, Fronts *F, int *children) {
  const int n = graph->rows;
  SCRATCH(int, parent, n);
  SCRATCH(int, ancestor, n + 1);
  SCRATCH(int, size, n);
  for (int p = 0; p < n; p++)
    F->position[order[p]] = p;
  for (int p = 0; p < n; p++) {
    parent[p] = ancestor[p] = n;
    size[p] = 1;
    for (int k = graph->start[order[p]]; k < graph->start[order[p] + 1]; k++) {
      for (int q = F->position[graph->column[k]]; q < p;) {
        const int next = ancestor[q];
        ancestor[q] = p;
        if (next == n) {
          parent[q] = p;
          size[p] += size[q];
        }
        q = next;
      }
    }
  }
  int *end = ancestor; /* of the positions that a node still has free for its descendants */
  end[n] = n;
  for (int p = n - 1; p >= 0; p--) {
    end[p] = end[parent[p]] - 1;
    end[parent[p]] -= size[p];
    F->position[order[p]] = end[p];
    F->order[end[p]] = order[p];
    children[end[p]] = 0;
    if (parent[p] < n)
      children[F->position[order[parent[p]]]]++;
  }
  return PETSC_SUCCESS;
}

typedef struct {
  int *mark;    /* for each row, the number of the front that last listed it */
  int *added;   /* the rows of the next pivot's column that the newest front lacks */
  double zeros; /* how many entries of the newest front are there only because of amalgamation */
} Planner;

/* Relaxed amalgamation: a supernode may take in columns with other rows while no more than this
   share of its entries are zeros. The shares are choices. Narrow fronts get more, since they cost
   more in overhead than in arithmetic, and panels are four columns wide. */
static double allowed_zeros(double width) {
  return width < 4 ? 0.4 : width < 16 ? 0.15 : 0.04;
}

/* The rows of column p of L are those of column p of A and those of its children, from p on. If p
   has children, the newest supernode ends with the last of them, and p joins it if amalgamation
   allows. Otherwise p starts a new supernode. A front's rows are sorted afterwards. */
static PetscErrorCode add_to_supernode(const Csr *graph, Fronts *F, int p, int children,
                                       Planner *plan) {
  Front *newest = F->front + F->count - 1;
  const int stamp = children ? F->count - 1 : F->count;
  const int node = F->order[p];
  int added = 0;
  int below = children ? newest->below : F->count - 1;
  for (int child = 0; child < PetscMax(children, 1); child++) {
    const Front *other = F->front + below;
    const int *rows = child ? F->list + other->rows : graph->column + graph->start[node];
    for (int k = 0, count = child ? other->height : csr_row_length(graph, node); k < count; k++) {
      const int row = child ? rows[k] : F->position[rows[k]];
      plan->added[added] = row;
      added += (row > p) & (plan->mark[row] != stamp);
      plan->mark[row] = stamp;
    }
    below = child ? other->below : below;
  }

  const size_t used = newest->rows + in_strips(newest->height);
  PetscCall(GROW(F->list, used + newest->height + added + 4));
  const double width = newest->width;
  Front *front = newest;
  plan->zeros += width * added;
  if (!children ||
      plan->zeros > allowed_zeros(width) * width * (newest->height - width / 2 + added)) {
    plan->zeros = 0;
    *++front = (Front){.height = 1, .rows = used};
    F->list[used] = p;
    for (int k = 0; k < newest->height && children; k++) {
      plan->added[added] = F->list[newest->rows + k];
      added += plan->added[added] > p;
    }
    F->count++;
  }
  front->width++;
  front->below = below;
  for (int k = 0; k < added; k++) {
    F->list[front->rows + front->height++] = plan->added[k];
    plan->mark[plan->added[k]] = F->count - 1;
  }
  return PETSC_SUCCESS;
}

static size_t end_of_update(const Front *front) {
  const size_t rest = front->height - front->width;
  return front->update + rest * rest;
}

static PetscErrorCode analyse(const DirectInput *input, void **state, DirectCost *cost) {
  const Csr *graph = input->graph;
  const int n = graph->rows;
  PetscCall(PetscMalloc(sizeof(Fronts), state));
  Fronts *F = *state;
  *F = (Fronts){.rows = n, .count = 1};
  PetscCall(PetscMalloc4(n, &F->order, n, &F->position, n + 1, &F->front, 4 * (size_t)n, &F->list));
  *F->front = (Front){0};
  SCRATCH(int, children, n);
  SCRATCH(int, added, n + 1);
  SCRATCH_ZEROS(int, mark, n);
  Planner plan = {mark, added, 0};
  PetscCall(postorder(graph, input->order, F, children));
  for (int p = 0; p < n; p++)
    PetscCall(add_to_supernode(graph, F, p, children[p], &plan));
  for (Front *front = F->front + 1; front < F->front + F->count; front++) {
    const size_t pitch = in_strips(front->height);
    const double width = front->width;
    sort_ints(front->height, F->list + front->rows);
    for (int r = front->height; r < (int)pitch; r++)
      F->list[front->rows + r] = n + (int)((front->rows + r) % SPARE_ROWS);
    for (int r = 0; r < front->height; r += 4)
      F->entries += (size_t)4 * PetscMin(r + 4, front->width);
    F->flops += 2 * width * (width * width / 3 + front->height * (front->height - width));
    front->update = end_of_update(F->front + front->below);
    F->stack_size = PetscMax(F->stack_size, end_of_update(front - 1) + pitch * pitch);
  }
  *cost = (DirectCost){.flops = F->flops, .entries = (double)F->entries};
  return PetscMalloc4(n, &F->swaps, n, &F->pivot, n, &F->inverse, n + SPARE_ROWS, &F->work);
}

static PetscErrorCode factor_cholesky(void *state, const DirectInput *input, bool *done) {
  return fronts_factor(state, input->A, NULL, done);
}

static PetscErrorCode factor_lu(void *state, const DirectInput *input, bool *done) {
  return fronts_factor(state, input->A, input->transpose, done);
}

static void solve(void *state, bool transpose, double *x) {
  fronts_solve(state, transpose, x);
}

static void solve_many(void *state, bool transpose, double *x, double *work) {
  fronts_solve_many(state, transpose, x, work);
}

static void get_pivots(void *state, Pivots *pivots) {
  const Fronts *F = state;
  int *row = memcpy(pivots->row, F->order, F->rows * sizeof(int));
  for (int f = 1, first = 0; f < F->count; first += F->front[f++].width) {
    for (int c = 0; c < F->front[f].width && F->front[f].swapped; c++)
      SWAP(row[first + c], row[first + F->swaps[first + c]]);
  }
  pivots->value = F->pivot;
  pivots->column = F->order;
  pivots->unrestricted = F->front[F->count - 1].width;
  pivots->entries = (F->symmetric ? 1 : 2) * (double)F->entries;
}

static PetscErrorCode destroy(void *state) {
  Fronts *F = state;
  PetscCall(PetscFree5(F->order, F->position, F->front, F->list, F->triangle[0]));
  PetscCall(PetscFree5(F->triangle[1], F->swaps, F->pivot, F->inverse, F->work));
  return PetscFree(F);
}

#define SHARED_PARTS                                                                               \
  .may_decline = true, .bytes_per_entry = 8, .analyse = analyse, .solve = solve,                   \
  .solve_many = solve_many, .get_pivots = get_pivots, .destroy = destroy

const DirectMethod multifrontal_cholesky = {
    .name = "multifrontal Cholesky", .is_stable = true, .factor = factor_cholesky, SHARED_PARTS};
const DirectMethod multifrontal_lu = {
    .name = "multifrontal LU", .needs_transpose = true, .factor = factor_lu, SHARED_PARTS};
