/* Partitions by METIS's multilevel methods. METIS counts in 32-bit integers, so all weights are
   scaled to sums that fit. */
#include "mat/graph/private.h"
#include "sparse/factor/ordering.h"

#include <metis.h>
#include <signal.h>

typedef struct {
  const Csr *graph;
  idx_t weights;
  idx_t parts;
  idx_t *vertex_weight;
  idx_t *edge_weight;
  real_t *share;
  idx_t *part;
  int status;
} Job;

/* The k-way method balances badly when parts have few vertices, and bisection does not. */
static void call_metis(void *context) {
  enum { FEW_VERTICES = 100 };
  Job *job = context;
  const bool bisects = job->graph->rows / job->parts < FEW_VERTICES;
  job->status = (bisects ? METIS_PartGraphRecursive : METIS_PartGraphKway)(
      &(idx_t){job->graph->rows}, &job->weights, job->graph->start, job->graph->column,
      job->vertex_weight, NULL, job->edge_weight, &job->parts, job->share, NULL, NULL, &(idx_t){0},
      job->part);
}

/* Scales numbers that lie `stride` apart to integers of at least `least`, with a sum near 2^28. */
static void to_integers(int count, size_t stride, const double *value, int least, idx_t *integer) {
  double largest = 0;
  double sum = 0;
  for (int k = 0; k < count; k++)
    largest = fmax(largest, value[k * stride]);
  for (int k = 0; k < count && largest > 0; k++)
    sum += value[k * stride] / largest;
  for (int k = 0; k < count; k++)
    integer[k * stride] =
        largest > 0 ? (idx_t)fmax(least, round(value[k * stride] / largest * (0x1p28 / sum))) : 1;
}

/* METIS refuses a share of zero, so a part that is to get nothing is left out. used[] lists the
   others, and their number is returned. */
static int choose_shares(const PartitionProblem *problem, int *used, real_t *share) {
  const size_t weights = problem->weights;
  int count = 0;
  for (int p = 0; p < problem->parts; p++) {
    bool gets_some = !problem->share;
    for (size_t w = 0; w < weights && !gets_some; w++)
      gets_some = problem->share[p * weights + w] > 0;
    if (gets_some)
      used[count++] = p;
  }
  for (size_t w = 0; w < weights && problem->share; w++) {
    double sum = 0;
    for (int k = 0; k < count; k++)
      sum += problem->share[used[k] * weights + w];
    for (int k = 0; k < count; k++)
      share[k * weights + w] = (real_t)fmax(problem->share[used[k] * weights + w] / sum, 1e-9);
  }
  return count;
}

PetscErrorCode metis_partition(const PartitionProblem *problem, int *part) {
  const Csr *graph = &problem->graph;
  const size_t weights = problem->weights;
  SCRATCH(int, used, problem->parts);
  SCRATCH(real_t, share, problem->parts * weights);
  const int parts = choose_shares(problem, used, share);
  /* METIS takes neither case. */
  if (parts == 1 || graph->rows <= parts) {
    for (int v = 0; v < graph->rows; v++)
      part[v] = used[v % parts];
    return PETSC_SUCCESS;
  }
  SCRATCH(idx_t, vertex_weight, problem->weight ? graph->rows * weights : 0);
  SCRATCH(idx_t, edge_weight, graph->value ? csr_entries(graph) : 0);
  for (size_t w = 0; w < weights && problem->weight; w++)
    to_integers(graph->rows, weights, problem->weight + w, 0, vertex_weight + w);
  if (graph->value)
    to_integers(csr_entries(graph), 1, graph->value, 1, edge_weight);
  Job job = {.graph = graph,
             .weights = problem->weights,
             .parts = parts,
             .vertex_weight = problem->weight ? vertex_weight : NULL,
             .edge_weight = graph->value ? edge_weight : NULL,
             .share = problem->share ? share : NULL,
             .part = part};
  shield_from_metis(call_metis, &job);
  const int status = job.status;
  /* That is how METIS swallows a SIGTERM. */
  if (status == METIS_ERROR)
    (void)raise(SIGTERM);
  PetscCheck(status == METIS_OK, PETSC_COMM_SELF,
             status == METIS_ERROR_MEMORY ? PETSC_ERR_MEM : PETSC_ERR_LIB,
             "METIS could not partition a graph of %d vertices and %d edges: its status is %d",
             graph->rows, csr_entries(graph) / 2, status);
  for (int v = 0; v < graph->rows; v++)
    part[v] = used[part[v]];
  return PETSC_SUCCESS;
}
