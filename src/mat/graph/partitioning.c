/* MatPartitioning: its settings, and the gathering of the graph for METIS. The unknowns of one
   block are one vertex, so that they stay together. */
#include "base/sort.h"
#include "mat/graph/private.h"
#include "sys/options.h"
#include "sys/report.h"
#include "sys/viewer.h"

struct _p_MatPartitioning {
  struct _p_PetscObject object;
  Mat A;
  int type; /* in type_names */
  int parts;
  int weights; /* for each row */
  PetscInt *weight;
  double *share;
  bool uses_edge_weights;
  int edges_cut; /* by the last partition that METIS made, or -1 */
};

static const char *const type_names[] = {MATPARTITIONINGCURRENT,
                                         MATPARTITIONINGAVERAGE,
                                         MATPARTITIONINGPARMETIS,
                                         MATPARTITIONINGPTSCOTCH,
                                         MATPARTITIONINGCHACO,
                                         MATPARTITIONINGPARTY,
                                         NULL};
enum { TYPE_CURRENT, TYPE_AVERAGE, TYPE_METIS };

static PetscErrorCode release(PetscObject object) {
  MatPartitioning partitioning = (MatPartitioning)object;
  PetscCall(PetscFree2(partitioning->weight, partitioning->share));
  return MatDestroy(&partitioning->A);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return MatPartitioningView((MatPartitioning)object, viewer);
}

static const ObjectClass partitioning_class = {"MatPartitioning", release, view};
#define CHECK_PARTITIONING(partitioning) CHECK_OBJECT(partitioning, partitioning_class)

PetscErrorCode MatPartitioningCreate(MPI_Comm comm, MatPartitioning *partitioning) {
  CHECK_POINTER(partitioning);
  PetscCall(object_create(comm, &partitioning_class, sizeof **partitioning, partitioning));
  (*partitioning)->parts = (*partitioning)->object.ranks;
  (*partitioning)->weights = 1;
  return MatPartitioningSetType(*partitioning, MATPARTITIONINGPARMETIS);
}

PetscErrorCode MatPartitioningDestroy(MatPartitioning *partitioning) {
  return object_destroy(&partitioning_class, partitioning);
}

PetscErrorCode MatPartitioningSetType(MatPartitioning partitioning, MatPartitioningType type) {
  CHECK_PARTITIONING(partitioning);
  CHECK_POINTER(type);
  PetscCall(type_lookup(partitioning->object.comm, "MatPartitioning type", type, type_names,
                        &partitioning->type));
  partitioning->object.type = type_names[partitioning->type];
  partitioning->edges_cut = -1;
  return PETSC_SUCCESS;
}

GETTER(MatPartitioningGetType, MatPartitioning, partitioning_class, MatPartitioningType,
       object.type)
GETTER(MatPartitioningGetUseEdgeWeights, MatPartitioning, partitioning_class, PetscBool,
       uses_edge_weights)
SETTER(MatPartitioningSetUseEdgeWeights, MatPartitioning, partitioning_class, PetscBool,
       uses_edge_weights)

PetscErrorCode MatPartitioningSetAdjacency(MatPartitioning partitioning, Mat A) {
  CHECK_PARTITIONING(partitioning);
  CHECK_ANY_MAT(A);
  CHECK_SAME_COMM(partitioning, A);
  return object_assign(&partitioning->A, A);
}

static PetscErrorCode set_count(const char *what, PetscInt count, int *field) {
  PetscCheck(count >= 1 && count == (int)count, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The number of %s must be positive, not %" PetscInt_FMT, what, count);
  *field = (int)count;
  return PETSC_SUCCESS;
}

PetscErrorCode MatPartitioningSetNParts(MatPartitioning partitioning, PetscInt parts) {
  CHECK_PARTITIONING(partitioning);
  return set_count("parts", parts, &partitioning->parts);
}

PetscErrorCode MatPartitioningSetNumberVertexWeights(MatPartitioning partitioning, PetscInt count) {
  CHECK_PARTITIONING(partitioning);
  return set_count("weights of a vertex", count, &partitioning->weights);
}

PetscErrorCode MatPartitioningSetVertexWeights(MatPartitioning partitioning,
                                               const PetscInt weights[]) {
  CHECK_PARTITIONING(partitioning);
  if (weights != partitioning->weight)
    PetscCall(PetscFree(partitioning->weight));
  partitioning->weight = (PetscInt *)weights;
  return PETSC_SUCCESS;
}

PetscErrorCode MatPartitioningSetPartitionWeights(MatPartitioning partitioning,
                                                  const PetscReal shares[]) {
  CHECK_PARTITIONING(partitioning);
  if (shares != partitioning->share)
    PetscCall(PetscFree(partitioning->share));
  partitioning->share = (double *)shares;
  return PETSC_SUCCESS;
}

PetscErrorCode MatPartitioningSetFromOptions(MatPartitioning partitioning) {
  CHECK_PARTITIONING(partitioning);
  const char *type = partitioning->object.type;
  PetscInt parts = partitioning->parts;
  PetscCall(option_string(partitioning, "-mat_partitioning_type",
                          "parmetis, which is METIS; current or average", &type, NULL));
  PetscCall(MatPartitioningSetType(partitioning, type));
  PetscCall(option_int(partitioning, "-mat_partitioning_nparts",
                       "The number of parts (the number of ranks)", &parts, NULL));
  PetscCall(MatPartitioningSetNParts(partitioning, parts));
  return option_bool(partitioning, "-mat_partitioning_use_edge_weights",
                     "Cutting an edge costs the magnitudes of its entries",
                     &partitioning->uses_edge_weights, NULL);
}

PetscErrorCode MatPartitioningView(MatPartitioning partitioning, PetscViewer viewer) {
  CHECK_PARTITIONING(partitioning);
  PetscCall(viewer_prepare(partitioning, &viewer));
  if (viewer->kind != VIEWER_ASCII)
    return PETSC_SUCCESS;
  PetscCall(viewer_print_header(viewer, partitioning));
  PRINT("  %d parts%s\n", partitioning->parts,
        partitioning->type >= TYPE_METIS ? ", by METIS on the first rank" : "");
  if (partitioning->edges_cut >= 0)
    PRINT("  Number of cuts found %d\n", partitioning->edges_cut);
  return PETSC_SUCCESS;
}

/* Collective. Makes the graph of the blocks of |A| + |A'|, without loops. */
static PetscErrorCode make_block_graph(Mat A, const Layout *vertices, Mat *graph) {
  const int block = A->rows.block;
  SCOPED_BY(split_csr_destroy) SplitCsr both = {0};
  PetscCall(graph_symmetrize(A, &both));
  GlobalCsr rows;
  PetscCall(global_csr_create(vertices->local, (size_t)split_entries(&both), &rows));
  for (int i = 0, kept = 0; i < A->rows.local; i++) {
    const int end =
        kept + split_get_row(&both, A->columns.first, i, rows.column + kept, rows.value + kept);
    for (int k = kept; k < end; k++) {
      rows.column[kept] = rows.column[k] / block;
      rows.value[kept] = rows.value[k];
      kept += rows.column[kept] != vertices->first + i / block;
    }
    rows.start[i / block + 1] = kept;
  }
  return mat_from_global(A->object.comm, vertices, vertices, ON_HOST, &rows, graph);
}

/* Collective. The first rank gets the whole graph, and the others none. */
static PetscErrorCode gather_graph(MatPartitioning partitioning, const Layout *vertices,
                                   Csr *whole) {
  MPI_Comm comm = partitioning->object.comm;
  TEMPORARY(Mat, graph);
  MatInfo info;
  PetscCall(make_block_graph(partitioning->A, vertices, &graph));
  PetscCall(MatGetInfo(graph, MAT_GLOBAL_SUM, &info));
  PetscCheck(fmax(info.nz_used, (double)vertices->global) <= 0x1p30, comm, PETSC_ERR_INT_OVERFLOW,
             "METIS takes up to 2^30 vertices and 2^29 edges, but the graph has %" PetscInt_FMT
             " and %.0f: partition a coarser mesh",
             vertices->global, info.nz_used / 2);
  double norm = 0;
  if (partitioning->uses_edge_weights)
    PetscCall(MatNorm(graph, NORM_INFINITY, &norm));
  PetscCheck(isfinite(norm), comm, PETSC_ERR_FP,
             "The weights of the edges must be finite, but the matrix has an Inf or a NaN");
  SCOPED_BY(global_csr_destroy) GlobalCsr rows = {0};
  PetscCall(mat_fetch_run(graph, 0, partitioning->object.rank ? 0 : (int)vertices->global, &rows));
  PetscCall(MatDestroy(&graph));
  const int entries = rows.start[rows.rows];
  *whole = (Csr){.rows = rows.rows, .columns = rows.rows};
  SWAP(whole->start, rows.start);
  if (partitioning->uses_edge_weights)
    SWAP(whole->value, rows.value);
  PetscCall(PetscMalloc1(entries, &whole->column));
  for (int k = 0; k < entries; k++)
    whole->column[k] = (int)rows.column[k];
  return PETSC_SUCCESS;
}

/* Collective. A halo whose owner is the first rank, and whose copies are each rank's vertices. */
static PetscErrorCode link_to_first_rank(MPI_Comm comm, const Layout *vertices, Halo *halo) {
  SCRATCH_ZEROS(int, owner, vertices->local);
  SCRATCH(int, index, vertices->local);
  for (int v = 0; v < vertices->local; v++)
    index[v] = (int)vertices->first + v;
  return halo_create(comm, 1, vertices->local, owner, index, NULL, halo);
}

/* Collective. Gives the first rank the weights of all `count` vertices, or NULL if there are none.
   A rank without rows need not have set any. */
static PetscErrorCode gather_weights(MatPartitioning partitioning, Halo halo, int count,
                                     double **all) {
  const Layout *rows = &partitioning->A->rows;
  const size_t weights = partitioning->weights;
  enum { GIVEN = 1, MISSING = 2, NEGATIVE = 4 };
  int seen = partitioning->weight ? GIVEN : rows->local ? MISSING : 0;
  SCRATCH_ZEROS(double, own, rows->local / rows->block * weights);
  for (size_t k = 0; partitioning->weight && k < rows->local * weights; k++) {
    own[k / weights / rows->block * weights + k % weights] += (double)partitioning->weight[k];
    seen |= partitioning->weight[k] < 0 ? NEGATIVE : 0;
  }
  MPI_Comm comm = partitioning->object.comm;
  PetscCall(comm_allreduce(comm, &seen, 1, MPI_INT, MPI_BOR));
  if (!(seen & GIVEN))
    return PETSC_SUCCESS;
  PetscCheck(seen == GIVEN, comm, PETSC_ERR_ARG_WRONG,
             "The weights of the vertices must not be negative, and every rank with rows must set "
             "them if one does");
  PetscCall(PetscMalloc1(count * weights, all));
  return halo_move(halo, HALO_TO_OWNERS, weights * sizeof *own, own, *all);
}

/* Collective. The first rank's shares count. */
static PetscErrorCode check_shares(MatPartitioning partitioning) {
  const size_t weights = partitioning->weights;
  bool wrong = false;
  for (size_t w = 0; partitioning->share && w < weights; w++) {
    double sum = 0;
    for (int p = 0; p < partitioning->parts; p++) {
      sum += partitioning->share[p * weights + w];
      wrong |= partitioning->share[p * weights + w] < 0;
    }
    wrong |= !(sum > 0 && isfinite(sum));
  }
  PetscCall(comm_any(partitioning->object.comm, &wrong));
  PetscCheck(!wrong, partitioning->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The shares of the parts must be finite and not negative, and not all zero");
  return PETSC_SUCCESS;
}

static int count_cut_edges(const Csr *graph, const int *part) {
  int ends = 0;
  for (int v = 0; v < graph->rows; v++) {
    for (int k = graph->start[v]; k < graph->start[v + 1]; k++)
      ends += part[graph->column[k]] != part[v];
  }
  return ends / 2;
}

static PetscErrorCode partition_by_metis(MatPartitioning partitioning, const Layout *vertices,
                                         int *part) {
  MPI_Comm comm = partitioning->object.comm;
  SCOPED_BY(csr_destroy) Csr graph = {0};
  SCOPED_BY(halo_destroy) Halo halo = NULL;
  SCOPED double *weight = NULL;
  if (partitioning->type != TYPE_METIS)
    notice(NOTICE_PARTITIONER_STAND_IN, "Krill has no %s, so METIS partitions the graph",
           partitioning->object.type);
  PetscCall(check_shares(partitioning));
  PetscCall(gather_graph(partitioning, vertices, &graph));
  PetscCall(link_to_first_rank(comm, vertices, &halo));
  PetscCall(gather_weights(partitioning, halo, graph.rows, &weight));
  SCRATCH(int, all, graph.rows);
  const PartitionProblem problem = {graph, partitioning->parts, partitioning->weights, weight,
                                    partitioning->share};
  const PetscErrorCode failure = metis_partition(&problem, all);
  partitioning->edges_cut = failure ? -1 : count_cut_edges(&graph, all);
  PetscCall(comm_broadcast(comm, 0, &partitioning->edges_cut, sizeof partitioning->edges_cut));
  PetscCall(failure);
  PetscCheck(partitioning->edges_cut >= 0, comm, PETSC_ERR_LIB, "METIS failed on the first rank");
  return halo_move(halo, HALO_TO_COPIES, sizeof *all, all, part);
}

/* The first runs are one longer than the others. */
static int run_of(PetscInt index, PetscInt count, int runs) {
  const PetscInt length = count / runs;
  const PetscInt longer = count % runs;
  return (int)(index < longer * (length + 1) ? index / (length + 1) : (index - longer) / length);
}

PetscErrorCode MatPartitioningApply(MatPartitioning partitioning, IS *parts) {
  CHECK_PARTITIONING(partitioning);
  CHECK_POINTER(parts);
  MPI_Comm comm = partitioning->object.comm;
  Mat A = partitioning->A;
  PetscCheck(A, comm, PETSC_ERR_ARG_WRONGSTATE,
             "There is no graph to partition: call MatPartitioningSetAdjacency");
  CHECK_MAT(A);
  PetscCheck(partitioning->type != TYPE_CURRENT || partitioning->parts == A->object.ranks, comm,
             PETSC_ERR_SUP, "Type current makes one part for each rank, not %d",
             partitioning->parts);
  LOG_EVENT("MatPartitioning");
  const int block = A->rows.block;
  SCOPED_BY(layout_destroy) Layout vertices = {0};
  PetscCall(layout_create(comm, A->rows.local / block, PETSC_DECIDE, 1, &vertices));
  SCRATCH(int, part, vertices.local);
  for (int v = 0; v < vertices.local; v++)
    part[v] = partitioning->type == TYPE_CURRENT
                  ? A->object.rank
                  : run_of(vertices.first + v, vertices.global, partitioning->parts);
  if (partitioning->type >= TYPE_METIS) {
    PetscCall(mat_check_square(A, "Partitioning"));
    PetscCall(partition_by_metis(partitioning, &vertices, part));
  }
  SCRATCH(PetscInt, of_row, A->rows.local);
  for (int i = 0; i < A->rows.local; i++)
    of_row[i] = part[i / block];
  PetscCall(ISCreateGeneral(comm, A->rows.local, of_row, PETSC_COPY_VALUES, parts));
  return option_view(partitioning, "-mat_partitioning_view",
                     "View each MatPartitioning when it has been applied", partitioning);
}
