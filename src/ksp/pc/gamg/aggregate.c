/* Aggregation. A root takes its strong neighbours, on whichever rank, and the nodes that are left
   join the aggregate to which they are most strongly tied.

   Each rank picks roots greedily, as one process would. Where picks of different ranks overlap, a
   pseudo-random priority settles it, and the losers try again in the next round. So the aggregates
   hardly depend on how the rows are shared out. */
#include "comm/comm.h"
#include "ksp/pc/gamg/gamg.h"

typedef struct {
  const Nodal *A;
  const Strength *strength;
  bool wide;
  /* For each node and ghost, the priority of the root that has it, or wants it; or 0. */
  double *taken;
  double *claim;
  int *near; /* work space for a row */
} Aggregation;

/* Lists the node and its strong, ordinary neighbours. With `stop`, gives 0 if one is claimed. */
static inline int neighbourhood(const Aggregation *work, int i, bool stop) {
  int count = 0;
  work->near[count++] = i;
  for (int p = 0; p < 2; p++) {
    const Csr *part = &work->A->part[p];
    const uint8_t *weight = work->strength->weight[p];
    for (int k = part->start[i]; k < part->start[i + 1]; k++) {
      const int j = part->column[k] + (p ? work->A->nodes : 0);
      if (!weight[k] || work->strength->role[j] != NODE_ORDINARY)
        continue;
      if (work->claim[j] == 0 || (!stop && work->taken[j] == 0))
        work->near[count++] = j;
      else if (stop && work->wide)
        return 0;
    }
  }
  return count;
}

/* Distinct for all nodes, and exact in a double. */
static double priority(const Nodal *A, int i) {
  const uint64_t node = (uint64_t)(A->A->rows.first / A->size) + i + 1;
  return (double)((node * 0x9E3779B97F4A7C15U >> 53) << 41 | node);
}

/* Gives each node, and its copies, the largest of their values. */
static PetscErrorCode agree_on_largest(const Nodal *A, double *value) {
  PetscCall(halo_begin(A->halo, HALO_TO_OWNERS, ON_HOST, value + A->nodes));
  PetscCall(halo_end(A->halo, MAX_VALUES, value));
  return halo_move(A->halo, HALO_TO_COPIES, sizeof(double), value, value + A->nodes);
}

/* One round. *lost says whether a pick of any rank gave way, so that another is needed. */
static PetscErrorCode pick_roots(Aggregation *work, int *picked, bool *lost) {
  const Nodal *A = work->A;
  PetscCall(PetscArraycpy(work->claim, work->taken, A->nodes + A->ghosts));
  int picks = 0;
  for (int i = 0; i < A->nodes; i++) {
    if (work->claim[i] != 0 || work->strength->role[i] == NODE_ISOLATED)
      continue;
    const int count = neighbourhood(work, i, true);
    const double mine = count ? priority(A, i) : 0;
    for (int k = 0; k < count; k++)
      work->claim[work->near[k]] = mine;
    picked[picks] = i;
    picks += count > 0;
  }
  PetscCall(agree_on_largest(A, work->claim));
  *lost = false;
  for (int pick = 0; pick < picks; pick++) {
    const double mine = priority(A, picked[pick]);
    const int count = neighbourhood(work, picked[pick], false);
    bool won = true;
    for (int k = 0; k < (work->wide ? count : 1); k++)
      won &= work->claim[work->near[k]] == mine;
    for (int k = 0; k < count && won; k++) {
      if (work->claim[work->near[k]] == mine)
        work->taken[work->near[k]] = mine;
    }
    *lost |= !won;
  }
  PetscCall(agree_on_largest(A, work->taken));
  return comm_any(A->A->object.comm, lost);
}

/* Numbers the aggregates in the order of their roots. Leaves in `claim` each member's aggregate,
   plus one. */
static PetscErrorCode number_aggregates(Aggregation *work, int *root, Layout *aggregates) {
  const Nodal *A = work->A;
  int roots = 0;
  for (int i = 0; i < A->nodes; i++) {
    root[roots] = i;
    roots += work->taken[i] == priority(A, i);
  }
  PetscCall(layout_create(A->A->object.comm, roots, PETSC_DECIDE, 1, aggregates));
  PetscCall(PetscArrayzero(work->claim, A->nodes + A->ghosts));
  for (int r = 0; r < roots; r++) {
    const int count = neighbourhood(work, root[r], false);
    for (int k = 0; k < count; k++) {
      if (work->taken[work->near[k]] == work->taken[root[r]])
        work->claim[work->near[k]] = (double)(aggregates->first + r + 1);
    }
  }
  return agree_on_largest(A, work->claim);
}

/* The aggregate, plus one, to which a node's strong entries add up to most. */
static double best_aggregate(const Aggregation *work, int i, double *candidate) {
  int *pull = work->near;
  int count = 0;
  for (int p = 0; p < 2; p++) {
    const Csr *part = &work->A->part[p];
    for (int k = part->start[i]; k < part->start[i + 1]; k++) {
      const int j = part->column[k] + (p ? work->A->nodes : 0);
      const int weight = work->strength->weight[p][k];
      if (!weight || work->claim[j] == 0 || work->strength->role[j] != NODE_ORDINARY)
        continue;
      int c = 0;
      while (c < count && candidate[c] != work->claim[j])
        c++;
      pull[c] = (c < count ? pull[c] : 0) + weight;
      candidate[c] = work->claim[j];
      count += c == count;
    }
  }
  int best = 0;
  for (int c = 1; c < count; c++)
    best = pull[c] > pull[best] ? c : best;
  return count ? candidate[best] : 0;
}

PetscErrorCode aggregate(const Nodal *A, const Strength *strength, bool wide, PetscInt *member_of,
                         Layout *aggregates) {
  LOG_EVENT("GAMG Coarsen");
  const int all = A->nodes + A->ghosts;
  SCRATCH_ZEROS(double, taken, all);
  SCRATCH(double, claim, all);
  SCRATCH(int, near, all + 1);
  SCRATCH(int, roots, A->nodes + 1);
  Aggregation work = {A, strength, wide, taken, claim, near};
  for (bool lost = true; lost;)
    PetscCall(pick_roots(&work, roots, &lost));
  PetscCall(number_aggregates(&work, roots, aggregates));
  for (int i = 0; i < A->nodes; i++) {
    const double number = work.claim[i] != 0 ? work.claim[i] : best_aggregate(&work, i, work.taken);
    member_of[i] = (PetscInt)number - 1;
  }
  return PETSC_SUCCESS;
}
