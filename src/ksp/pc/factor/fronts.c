#include "ksp/pc/factor/fronts.h"
#include "base/sort.h"
#include "device/device.h"
#include "ksp/lapack.h"
#include "mat/format/quad.h"
#include <cblas.h>

/* Consecutive pivots, and the later rows that they touch. */
typedef struct {
  int first;
  int width;
  int rest;
  int children; /* the fronts whose updates, on top of the stack, it takes */
  size_t rows;  /* where its later rows start in the list */
} Front;

struct Fronts {
  int rows;
  int *order;
  int *position; /* the inverse of `order` */
  int count;
  Front *front;
  int *later_rows;
  bool symmetric;
  /* For each front in turn, by columns: its diagonal block with L's rows below; for LU, then the
     transpose of U's later columns. */
  double *factors;
  size_t entries;
  int *swaps; /* LAPACK's, within each front */
  double *work[2];
};

/* Orders the nodes so that each subtree of the elimination tree is a run, and gives each node's
   number of children. The last child comes just before its parent. */
static PetscErrorCode postorder(const Csr *graph, const int *order, Fronts F, int *children) {
  const int n = graph->rows;
  int *parent;
  int *ancestor;
  int *size;
  PetscCall(PetscMalloc3(n, &parent, n + 1, &ancestor, n + 1, &size));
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
  int *end = ancestor; /* of the room that a node still has for its descendants */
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
  return PetscFree3(parent, ancestor, size);
}

typedef struct {
  int *mark; /* the number of the front that last listed a row */
  int *list; /* rows that the next pivot touches and the newest front does not */
  int *stack;
  int depth;
  size_t capacity;
  double zeros; /* that the newest front stores for the sake of width */
} Planner;

/* Adds pivot p to the newest front, if that is its child and few zeros come of it, or starts a new
   one. A front's later rows are sorted afterwards. */
static PetscErrorCode plan_pivot(const Csr *graph, Fronts F, int p, int children, Planner *plan) {
  Front *front = F->front + PetscMax(F->count - 1, 0);
  const int stamp = children ? F->count - 1 : F->count;
  int added = 0;
  const int node = F->order[p];
  for (int child = 0; child < PetscMax(children, 1); child++) {
    const Front *other = child ? F->front + plan->stack[plan->depth - 1 - child] : NULL;
    const int *rows = child ? F->later_rows + other->rows : graph->column + graph->start[node];
    const int count = child ? other->rest : graph->start[node + 1] - graph->start[node];
    for (int k = 0; k < count; k++) {
      const int row = child ? rows[k] : F->position[rows[k]];
      if (row > p && plan->mark[row] != stamp) {
        plan->mark[row] = stamp;
        plan->list[added++] = row;
      }
    }
  }

  const size_t used = F->count ? front->rows + front->rest : 0;
  const int inherited = children ? front->rest : 0;
  if (used + inherited + added > plan->capacity) {
    plan->capacity = 2 * (used + inherited + added);
    PetscCall(PetscRealloc(plan->capacity * sizeof(int), &F->later_rows));
  }
  const double width = children ? front->width : 0;
  const double zeros = plan->zeros + width * added;
  const double share = width < 4 ? 0.4 : width < 16 ? 0.15 : 0.04;
  if (children && zeros <= share * width * (width / 2 + inherited + added)) {
    plan->zeros = zeros;
    plan->stack[plan->depth - children] = F->count - 1;
    plan->depth -= children - 1;
    front->children += children - 1;
    front->width++;
  } else {
    front = F->front + F->count;
    *front = (Front){.first = p, .width = 1, .rest = inherited, .children = children, .rows = used};
    PetscCall(PetscArraycpy(F->later_rows + used, F->later_rows + used - inherited, inherited));
    plan->zeros = 0;
    plan->depth -= children;
    plan->stack[plan->depth++] = F->count++;
  }

  int *rows = F->later_rows + front->rows;
  int kept = 0;
  for (int k = 0; k < inherited + added; k++) {
    const int row = k < inherited ? rows[k] : plan->list[k - inherited];
    plan->mark[row] = F->count - 1;
    rows[kept] = row;
    kept += row != p;
  }
  front->rest = kept;
  /* A root leaves nothing for later fronts. */
  plan->depth -= kept == 0;
  return PETSC_SUCCESS;
}

PetscErrorCode fronts_create(const Csr *graph, const int *order, Fronts *fronts, double *flops) {
  const int n = graph->rows;
  PetscCall(PetscNew(fronts));
  Fronts F = *fronts;
  F->rows = n;
  int *children;
  Planner plan = {.capacity = n};
  PetscCall(PetscMalloc4(n, &F->order, n, &F->position, n, &F->front, n, &F->later_rows));
  PetscCall(PetscMalloc4(n, &children, n, &plan.mark, n, &plan.list, n, &plan.stack));
  PetscCall(postorder(graph, order, F, children));
  memset(plan.mark, -1, n * sizeof(int));
  for (int p = 0; p < n; p++)
    PetscCall(plan_pivot(graph, F, p, children[p], &plan));
  *flops = 0;
  for (Front *front = F->front; front < F->front + F->count; front++) {
    const double width = front->width;
    sort_ints(front->rest, F->later_rows + front->rows);
    F->entries += (size_t)(width * (width + 2.0 * front->rest));
    *flops += 2 * width * (width * width / 3 + (width + front->rest) * front->rest);
  }
  PetscCall(PetscMalloc3(n, &F->swaps, n, &F->work[0], n, &F->work[1]));
  return PetscFree4(children, plan.mark, plan.list, plan.stack);
}

PetscErrorCode fronts_destroy(Fronts *fronts) {
  Fronts F = *fronts;
  if (!F)
    return PETSC_SUCCESS;
  PetscCall(PetscFree4(F->order, F->position, F->front, F->later_rows));
  PetscCall(PetscFree4(F->factors, F->swaps, F->work[0], F->work[1]));
  return PetscFree(*fronts);
}

static size_t panel_entries(Fronts F, const Front *front) {
  return (size_t)front->width * (front->width + (size_t)front->rest * (F->symmetric ? 1 : 2));
}

/* A front while it is assembled, in three parts. */
typedef struct {
  int width;
  int height;
  double *left;   /* height x width */
  double *top;    /* the transpose of the rest of the first rows; NULL for Cholesky */
  double *update; /* the rest */
} Panels;

static void add_entries(Fronts F, const Front *front, const Csr *A, const Csr *transpose,
                        const int *local, const Panels *panels) {
  const Csr *columns = transpose ? transpose : A;
  for (int c = 0; c < front->width; c++) {
    const int node = F->order[front->first + c];
    for (int k = columns->start[node]; k < columns->start[node + 1]; k++) {
      const int row = F->position[columns->column[k]];
      if (row >= front->first)
        panels->left[(size_t)c * panels->height + local[row]] = columns->value[k];
    }
    for (int k = A->start[node]; k < A->start[node + 1] && transpose; k++) {
      const int column = F->position[A->column[k]];
      if (column >= front->first + front->width)
        panels->top[(size_t)c * front->rest + local[column] - front->width] = A->value[k];
    }
  }
}

/* Adds a child's update, whose row k is the front's row target[k]. */
static void add_update(int count, const int *target, const double *update, const Panels *panels) {
  const int width = panels->width;
  const size_t rest = panels->height - width;
  for (int c = 0; c < count; c++, update += count) {
    int r = panels->top ? 0 : c;
    const bool left = target[c] < width;
    for (; !left && r < count && target[r] < width; r++)
      panels->top[target[r] * rest + target[c] - width] += update[r];
    double *column = left ? panels->left + (size_t)target[c] * panels->height
                          : panels->update + (target[c] - width) * rest;
    for (const int offset = left ? 0 : width; r < count; r++)
      column[target[r] - offset] += update[r];
  }
}

static bool eliminate(const Panels *panels, int *swaps) {
  const int width = panels->width;
  const int height = panels->height;
  const int rest = height - width;
  double *L = panels->left + width;
  int info;
  if (!panels->top) {
    dpotrf_("L", &width, panels->left, &height, &info, 1);
    if (info != 0 || rest == 0)
      return info == 0;
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rest, width, 1,
                panels->left, height, L, height);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, rest, width, -1, L, height, 1,
                panels->update, rest);
    return true;
  }
  dgetrf_(&width, &width, panels->left, &height, swaps, &info);
  for (int c = 0; c < width; c++) {
    if (--swaps[c] != c)
      cblas_dswap(rest, panels->top + (size_t)c * rest, 1, panels->top + (size_t)swaps[c] * rest,
                  1);
  }
  if (rest == 0 || info != 0)
    return rest == 0;
  cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, rest, width, 1,
              panels->left, height, L, height);
  cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasUnit, rest, width, 1,
              panels->left, height, panels->top, rest);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, rest, rest, width, -1, L, height,
              panels->top, rest, 1, panels->update, rest);
  return true;
}

/* Finds room for the factors, and the most that the stack of updates must hold. */
static PetscErrorCode allocate(Fronts F, bool symmetric, int *waiting, size_t *peak) {
  if (F->symmetric != symmetric)
    PetscCall(PetscFree(F->factors));
  F->symmetric = symmetric;
  F->entries = *peak = 0;
  size_t used = 0;
  for (int f = 0, depth = 0; f < F->count; f++) {
    const Front *front = F->front + f;
    F->entries += panel_entries(F, front);
    used += (size_t)front->rest * front->rest;
    *peak = PetscMax(*peak, used);
    for (int child = 0; child < front->children; child++) {
      const size_t rest = F->front[waiting[--depth]].rest;
      used -= rest * rest;
    }
    if (front->rest)
      waiting[depth++] = f;
  }
  return F->factors ? PETSC_SUCCESS : PetscMalloc1(F->entries, &F->factors);
}

PetscErrorCode fronts_factor(Fronts F, const Csr *A, const Csr *transpose, bool *done) {
  int *waiting;
  int *local;
  int *target;
  double *stack;
  size_t peak;
  PetscCall(PetscMalloc3(F->count, &waiting, F->rows, &local, F->rows, &target));
  PetscCall(allocate(F, !transpose, waiting, &peak));
  PetscCall(PetscMalloc1(peak, &stack));
  double *top = stack;
  double *factors = F->factors;
  *done = true;
  for (int f = 0, depth = 0; f < F->count && *done; f++) {
    const Front *front = F->front + f;
    const size_t area = (size_t)front->rest * front->rest;
    Panels panels = {front->width, front->width + front->rest, factors, NULL, top};
    if (transpose)
      panels.top = factors + (size_t)panels.width * panels.height;
    memset(factors, 0, panel_entries(F, front) * sizeof(double));
    memset(top, 0, area * sizeof(double));
    for (int r = 0; r < panels.height; r++)
      local[r < front->width ? front->first + r : F->later_rows[front->rows + r - front->width]] =
          r;
    add_entries(F, front, A, transpose, local, &panels);
    for (int k = 0; k < front->children; k++) {
      const Front *child = F->front + waiting[--depth];
      for (int r = 0; r < child->rest; r++)
        target[r] = local[F->later_rows[child->rows + r]];
      top -= (size_t)child->rest * child->rest;
      add_update(child->rest, target, top, &panels);
    }
    *done = eliminate(&panels, F->swaps + front->first);
    memmove(top, panels.update, area * sizeof(double));
    top += area;
    factors += panel_entries(F, front);
    if (front->rest)
      waiting[depth++] = f;
    log_work(ON_HOST,
             (transpose ? 2.0 : 1.0) * panels.width *
                 (panels.width / 3.0 * panels.width + (double)panels.height * front->rest),
             32.0 * panels.height * panels.height);
  }
  return PetscFree4(waiting, local, target, stack);
}

static void swap_rows(const Front *front, const int *swaps, bool undo, double *x) {
  for (int step = 0; step < front->width; step++) {
    const int r = undo ? front->width - 1 - step : step;
    SWAP(x[r], x[swaps[r]]);
  }
}

/* y -= a x, and the dot product. Most fronts are too small to repay calls of the BLAS. */
KRILL_INLINE void subtract(int count, double a, const double *restrict x, double *restrict y) {
  int k = 0;
  for (; k + 4 <= count; k += 4)
    *(Quad *)(y + k) -= a * *(const Quad *)(x + k);
  for (; k < count; k++)
    y[k] -= a * x[k];
}

KRILL_INLINE double dot(int count, const double *x, const double *y) {
  Quad sums = {0};
  int k = 0;
  for (; k + 4 <= count; k += 4)
    sums += *(const Quad *)(x + k) * *(const Quad *)(y + k);
  double sum = QUAD_SUM(sums);
  for (; k < count; k++)
    sum += x[k] * y[k];
  return sum;
}

/* The front's part of a solve with L, U, U' or L'. */
KRILL_INLINE void solve_front(Fronts F, const Front *front, const double *panel, bool transpose,
                              bool forward) {
  const int width = front->width;
  const int rest = front->rest;
  const size_t height = width + rest;
  const int *rows = F->later_rows + front->rows;
  const bool uses_L = F->symmetric || forward != transpose;
  const bool unit = uses_L && !F->symmetric;
  const double *coupling = uses_L ? panel + width : panel + width * height;
  const size_t leading = uses_L ? height : (size_t)rest;
  double *x = F->work[0] + front->first;
  double *later = F->work[1];
  for (int r = 0; r < rest; r++)
    later[r] = F->work[0][rows[r]];
  if (unit && forward)
    swap_rows(front, F->swaps + front->first, false, x);
  for (int c = 0; c < width && !forward; c++)
    x[c] -= dot(rest, coupling + c * leading, later);
  for (int step = 0; step < width; step++) {
    const int c = forward ? step : width - 1 - step;
    const double *column = panel + c * height;
    const int first = uses_L ? c + 1 : 0;
    const int count = uses_L ? width - first : c;
    if (uses_L != forward)
      x[c] -= dot(count, column + first, x + first);
    if (!unit)
      x[c] *= 1 / column[c];
    if (uses_L == forward)
      subtract(count, x[c], column + first, x + first);
    if (forward)
      subtract(rest, x[c], coupling + c * leading, later);
  }
  if (unit && !forward)
    swap_rows(front, F->swaps + front->first, true, x);
  for (int r = 0; r < rest && forward; r++)
    F->work[0][rows[r]] = later[r];
}

KRILL_VECTORIZED static void solve(Fronts F, bool transpose, double *x) {
  for (int p = 0; p < F->rows; p++)
    F->work[0][p] = x[F->order[p]];
  const double *panel = F->factors;
  for (int f = 0; f < F->count; f++) {
    solve_front(F, F->front + f, panel, transpose, true);
    panel += panel_entries(F, F->front + f);
  }
  for (int f = F->count - 1; f >= 0; f--) {
    panel -= panel_entries(F, F->front + f);
    solve_front(F, F->front + f, panel, transpose, false);
  }
  for (int p = 0; p < F->rows; p++)
    x[F->order[p]] = F->work[0][p];
}

void fronts_solve(Fronts F, bool transpose, double *x) {
  solve(F, transpose, x);
}

int fronts_pivots(Fronts F, double *pivot, int *row, int *column) {
  memcpy(row, F->order, F->rows * sizeof(int));
  memcpy(column, F->order, F->rows * sizeof(int));
  const double *panel = F->factors;
  for (const Front *front = F->front; front < F->front + F->count; front++) {
    for (int c = 0, p = front->first; c < front->width; c++, p++) {
      const double value = panel[(size_t)c * (front->width + front->rest) + c];
      pivot[p] = F->symmetric ? value * value : value;
      if (!F->symmetric)
        SWAP(row[p], row[front->first + F->swaps[p]]);
    }
    panel += panel_entries(F, front);
  }
  return F->front[F->count - 1].width;
}

double fronts_entries(Fronts F) {
  return (double)F->entries;
}
