/* Partitions an unstructured mesh with METIS, moves it to its new owners, and solves on it.

     mpiexec -n 4 partition -n 200

   The problem is Laplace's equation on the ring 1 < r < 2, by linear elements on triangles, with
   u = log r on the boundary. That is also the solution. The mesh comes as from a mesh generator's
   file: nodes and triangles are in no useful order, and each rank has read a run of each. */
#include <petscao.h>
#include <petscksp.h>

static const char help[] = "Partitions a mesh of triangles, and solves on it.\n"
                           "  -n N  layers of triangles across the ring (16)\n";

/* This rank's share of a mesh. */
typedef struct {
  PetscInt cells;
  PetscInt *corner; /* the three nodes of each triangle */
  Vec position;     /* x and y of each node */
  IS boundary;      /* nodes, of any ranks */
} Mesh;

/* A permutation of 0 ... count - 1, since the factor is a prime above any count. */
static PetscInt shuffle(PetscInt index, PetscInt count) {
  return (PetscInt)(index * (PetscInt64)1500450271 % count);
}

static PetscErrorCode read_run(PetscInt all, PetscInt *first, PetscInt *count) {
  PetscLayout layout;
  PetscCall(PetscLayoutCreateFromSizes(PETSC_COMM_WORLD, PETSC_DECIDE, all, 1, &layout));
  PetscCall(PetscLayoutGetRange(layout, first, NULL));
  PetscCall(PetscLayoutGetLocalSize(layout, count));
  return PetscLayoutDestroy(&layout);
}

/* Stands for the reading of a file. There are n + 1 circles of 8 n nodes, at uneven angles. */
static PetscErrorCode read_mesh(PetscInt n, Mesh *mesh) {
  const PetscInt around = 8 * n, nodes = (n + 1) * around, cells = 2 * n * around;
  PetscInt first, count, fixed = 0, *boundary;
  PetscCall(read_run(nodes, &first, &count));
  PetscCall(PetscMalloc1(count, &boundary));
  PetscCall(VecCreateFromOptions(PETSC_COMM_WORLD, NULL, 2, 2 * count, 2 * nodes, &mesh->position));
  for (PetscInt k = first; k < first + count; k++) {
    const PetscInt circle = k / around, node = shuffle(k, nodes);
    const double r = 1 + (double)circle / (double)n;
    const double angle = 2 * PETSC_PI * ((double)k + 0.2 * sin((double)k)) / (double)around;
    const double xy[] = {r * cos(angle), r * sin(angle)};
    PetscCall(VecSetValuesBlocked(mesh->position, 1, &node, xy, INSERT_VALUES));
    if (circle == 0 || circle == n)
      boundary[fixed++] = node;
  }
  PetscCall(VecAssemblyBegin(mesh->position));
  PetscCall(VecAssemblyEnd(mesh->position));
  PetscCall(ISCreateGeneral(PETSC_COMM_WORLD, fixed, boundary, PETSC_OWN_POINTER, &mesh->boundary));

  PetscCall(read_run(cells, &first, &mesh->cells));
  PetscCall(PetscMalloc1(3 * mesh->cells, &mesh->corner));
  for (PetscInt c = 0; c < mesh->cells; c++) {
    const PetscInt cell = shuffle(first + c, cells), inner = cell / 2;
    const PetscInt next = inner - inner % around + (inner + 1) % around;
    mesh->corner[3 * c] = shuffle(inner, nodes);
    mesh->corner[3 * c + 1] = shuffle(cell % 2 ? next : inner + around, nodes);
    mesh->corner[3 * c + 2] = shuffle(next + around, nodes);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode create_matrix(const Mesh *mesh, Mat *A) {
  PetscInt size;
  PetscCall(VecGetLocalSize(mesh->position, &size));
  return MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, size / 2, size / 2, PETSC_DETERMINE,
                              PETSC_DETERMINE, A);
}

/* Gives the new rank of each of this rank's nodes. Nodes of one triangle are neighbours. */
static PetscErrorCode partition_nodes(const Mesh *mesh, IS *ranks) {
  Mat graph;
  MatPartitioning partitioning;
  const double ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
  PetscCall(create_matrix(mesh, &graph));
  for (const PetscInt *node = mesh->corner; node < mesh->corner + 3 * mesh->cells; node += 3)
    PetscCall(MatSetValues(graph, 3, node, 3, node, ones, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(graph, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(graph, MAT_FINAL_ASSEMBLY));
  PetscCall(MatPartitioningCreate(PETSC_COMM_WORLD, &partitioning));
  PetscCall(MatPartitioningSetAdjacency(partitioning, graph));
  PetscCall(MatPartitioningSetFromOptions(partitioning));
  PetscCall(MatPartitioningApply(partitioning, ranks));
  PetscCall(MatPartitioningDestroy(&partitioning));
  return MatDestroy(&graph);
}

/* Makes a vector on `comm` whose local blocks are those of `from` that are wanted. */
static PetscErrorCode fetch(Vec from, PetscInt count, const PetscInt *wanted, MPI_Comm comm,
                            Vec *to) {
  IS blocks;
  VecScatter scatter;
  PetscInt block;
  PetscCall(VecGetBlockSize(from, &block));
  PetscCall(VecCreateFromOptions(comm, NULL, block, block * count, PETSC_DETERMINE, to));
  PetscCall(ISCreateBlock(comm, block, count, wanted, PETSC_COPY_VALUES, &blocks));
  PetscCall(VecScatterCreate(from, blocks, *to, NULL, &scatter));
  PetscCall(VecScatterBegin(scatter, from, *to, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(scatter, from, *to, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterDestroy(&scatter));
  return ISDestroy(&blocks);
}

/* Sends each item to its rank. Item k of this rank is block k of `data`, which is replaced. Unless
   it is NULL, *origin gets the former global numbers of the items that have arrived. */
static PetscErrorCode move(IS ranks, Vec *data, IS *origin) {
  IS arrived;
  Vec moved;
  PetscInt count;
  const PetscInt *number;
  PetscCall(ISBuildTwoSided(ranks, NULL, &arrived));
  PetscCall(ISGetLocalSize(arrived, &count));
  PetscCall(ISGetIndices(arrived, &number));
  PetscCall(fetch(*data, count, number, PETSC_COMM_WORLD, &moved));
  PetscCall(ISRestoreIndices(arrived, &number));
  PetscCall(VecDestroy(data));
  *data = moved;
  if (origin)
    *origin = arrived;
  return origin ? PETSC_SUCCESS : ISDestroy(&arrived);
}

/* Moves the nodes, and gives them new numbers, which are consecutive on each rank. */
static PetscErrorCode move_nodes(IS ranks, Mesh *mesh) {
  IS old_numbers;
  AO renumbering;
  PetscCall(move(ranks, &mesh->position, &old_numbers));
  PetscCall(AOCreateBasicIS(old_numbers, NULL, &renumbering));
  PetscCall(AOApplicationToPetsc(renumbering, 3 * mesh->cells, mesh->corner));
  PetscCall(AOApplicationToPetscIS(renumbering, mesh->boundary));
  PetscCall(AODestroy(&renumbering));
  return ISDestroy(&old_numbers);
}

/* A triangle goes to the owner of its first node. Its corners travel in a vector. */
static PetscErrorCode move_cells(Mesh *mesh) {
  PetscLayout layout;
  PetscInt *rank, size;
  IS ranks;
  Vec corners;
  double *value;
  PetscCall(VecGetLayout(mesh->position, &layout));
  PetscCall(PetscMalloc1(mesh->cells, &rank));
  for (PetscInt c = 0; c < mesh->cells; c++) {
    PetscMPIInt owner;
    PetscCall(PetscLayoutFindOwner(layout, 2 * mesh->corner[3 * c], &owner));
    rank[c] = owner;
  }
  PetscCall(ISCreateGeneral(PETSC_COMM_WORLD, mesh->cells, rank, PETSC_OWN_POINTER, &ranks));
  PetscCall(
      VecCreateFromOptions(PETSC_COMM_WORLD, NULL, 3, 3 * mesh->cells, PETSC_DETERMINE, &corners));
  PetscCall(VecGetArray(corners, &value));
  for (PetscInt k = 0; k < 3 * mesh->cells; k++)
    value[k] = (double)mesh->corner[k];
  PetscCall(VecRestoreArray(corners, &value));

  PetscCall(move(ranks, &corners, NULL));

  PetscCall(VecGetLocalSize(corners, &size));
  mesh->cells = size / 3;
  PetscCall(PetscFree(mesh->corner));
  PetscCall(PetscMalloc1(size, &mesh->corner));
  PetscCall(VecGetArray(corners, &value));
  for (PetscInt k = 0; k < size; k++)
    mesh->corner[k] = (PetscInt)value[k];
  PetscCall(VecRestoreArray(corners, &value));
  PetscCall(VecDestroy(&corners));
  return ISDestroy(&ranks);
}

/* A triangle whose nodes are not all on its own rank costs messages. */
static PetscErrorCode report(const char *when, const Mesh *mesh) {
  PetscInt start, end, count[] = {0, mesh->cells};
  PetscCall(VecGetOwnershipRange(mesh->position, &start, &end));
  for (const PetscInt *node = mesh->corner; node < mesh->corner + 3 * mesh->cells; node += 3)
    count[0] += 2 * PetscMin(node[0], PetscMin(node[1], node[2])) < start ||
                2 * PetscMax(node[0], PetscMax(node[1], node[2])) >= end;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, count, 2, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  return PetscPrintf(PETSC_COMM_WORLD,
                     "%s: %" PetscInt_FMT " of %" PetscInt_FMT " triangles need other ranks\n",
                     when, count[0], count[1]);
}

/* K_vw = (e_v . e_w) / (4 area), where e_v is the edge that faces corner v. */
static PetscErrorCode assemble(const Mesh *mesh, Mat A) {
  Vec corner_position;
  const double *xy;
  PetscCall(
      fetch(mesh->position, 3 * mesh->cells, mesh->corner, PETSC_COMM_SELF, &corner_position));
  PetscCall(VecGetArrayRead(corner_position, &xy));
  for (PetscInt c = 0; c < mesh->cells; c++) {
    double e[3][2], K[3][3];
    for (int v = 0; v < 3; v++) {
      for (int a = 0; a < 2; a++)
        e[v][a] = xy[2 * (3 * c + (v + 2) % 3) + a] - xy[2 * (3 * c + (v + 1) % 3) + a];
    }
    const double area = fabs(e[0][0] * e[1][1] - e[0][1] * e[1][0]) / 2;
    for (int v = 0; v < 3; v++) {
      for (int w = 0; w < 3; w++)
        K[v][w] = (e[v][0] * e[w][0] + e[v][1] * e[w][1]) / (4 * area);
    }
    PetscCall(MatSetValues(A, 3, &mesh->corner[3 * c], 3, &mesh->corner[3 * c], K[0], ADD_VALUES));
  }
  PetscCall(VecRestoreArrayRead(corner_position, &xy));
  PetscCall(VecDestroy(&corner_position));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode set_to_solution(const Mesh *mesh, Vec exact) {
  PetscInt count;
  const double *xy;
  double *u;
  PetscCall(VecGetLocalSize(exact, &count));
  PetscCall(VecGetArrayRead(mesh->position, &xy));
  PetscCall(VecGetArrayWrite(exact, &u));
  for (PetscInt k = 0; k < count; k++)
    u[k] = log(hypot(xy[2 * k], xy[2 * k + 1]));
  PetscCall(VecRestoreArrayWrite(exact, &u));
  return VecRestoreArrayRead(mesh->position, &xy);
}

static PetscErrorCode solve(const Mesh *mesh) {
  Mat A;
  Vec u, b, exact;
  KSP ksp;
  PC pc;
  double error;
  PetscCall(create_matrix(mesh, &A));
  PetscCall(assemble(mesh, A));
  PetscCall(MatCreateVecs(A, &u, &b));
  PetscCall(VecDuplicate(u, &exact));
  PetscCall(set_to_solution(mesh, exact));
  PetscCall(MatZeroRowsColumnsIS(A, mesh->boundary, 1, exact, b));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(KSPSetTolerances(ksp, 1e-10, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, u));
  PetscCall(VecAXPY(u, -1, exact));
  PetscCall(VecNorm(u, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "largest error %.2e\n", error));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&exact));
  return MatDestroy(&A);
}

int main(int argc, char **argv) {
  PetscInt n = 16;
  Mesh mesh;
  IS ranks;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCheck(n >= 1 && n <= 4000, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "-n must be from 1 to 4000");
  PetscCall(read_mesh(n, &mesh));
  PetscCall(report("as read", &mesh));
  PetscCall(partition_nodes(&mesh, &ranks));
  PetscCall(move_nodes(ranks, &mesh));
  PetscCall(move_cells(&mesh));
  PetscCall(report("partitioned", &mesh));
  PetscCall(solve(&mesh));

  PetscCall(ISDestroy(&ranks));
  PetscCall(ISDestroy(&mesh.boundary));
  PetscCall(VecDestroy(&mesh.position));
  PetscCall(PetscFree(mesh.corner));
  return PetscFinalize();
}
