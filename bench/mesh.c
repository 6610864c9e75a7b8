/* A user's whole program on a mesh of its own, written in PETSc's API alone so that it builds with
   either library. It solves -div(k grad u) = 1 by linear elements, assembled by COO, several times
   with a coefficient that changes.

     mpiexec -n 2 mesh -dim 3 -n 80 -steps 3 -ksp_type cg -pc_type gamg -ksp_rtol 1e-8
     mesh -dim 2 -n 500 -shuffle -steps 1 -ksp_type cg -pc_type icc -ksp_rtol 1e-8

   The mesh is a lattice whose nodes are moved at random. Each square has two triangles, cut along a
   random diagonal, and each cube six tetrahedra. The lowest layer of nodes is held at zero. */
#include <petscksp.h>
#include <stdint.h>

static const char help[] = "Solves diffusion on an unstructured mesh.\n"
                           "  -dim D       2 for triangles, 3 for tetrahedra (3)\n"
                           "  -n N         cells along each axis (20)\n"
                           "  -contrast C  the largest coefficient over the least (100)\n"
                           "  -steps S     solves, each with new coefficients (3)\n"
                           "  -shuffle     number each rank's nodes at random\n";

typedef struct {
  PetscInt dim, n, nodes, held; /* the first `held` nodes are no unknowns */
  PetscInt first, elements;     /* this rank's */
  PetscInt *corner;             /* dim + 1 nodes for each element */
  double (*x)[3];
} Mesh;

/* A number in [0, 1) that depends only on the key. */
static double uniform(uint64_t key) {
  for (int round = 0; round < 3; round++)
    key = (key ^ key >> 29) * 0x9E3779B97F4A7C15U + 1;
  return (double)(key >> 11) * 0x1p-53;
}

/* An element's corners lie on a path along the edges from one corner of its cell to the opposite.
 */
static void find_corners(const Mesh *mesh, PetscInt element, PetscInt *corner) {
  const PetscInt n = mesh->n, per_cell = mesh->dim == 2 ? 2 : 6;
  const PetscInt cell = element / per_cell, path = element % per_cell;
  PetscInt step[3] = {1, n + 1, (n + 1) * (n + 1)};
  corner[0] = cell % n + step[1] * (cell / n % n) + step[2] * (cell / n / n);
  if (mesh->dim == 2 && uniform(~(uint64_t)cell) < 0.5) {
    corner[0]++;
    step[0] = -1;
  }
  for (int edge = 0; edge < mesh->dim; edge++) {
    const PetscInt axis =
        mesh->dim == 2 ? (path + edge) % 2 : (path / 2 + (path % 2 ? edge : 2 * edge)) % 3;
    corner[edge + 1] = corner[edge] + step[axis];
  }
}

static PetscErrorCode make_mesh(Mesh *mesh) {
  const PetscInt n = mesh->n;
  PetscInt all = mesh->dim == 2 ? 2 * n * n : 6 * n * n * n;
  mesh->held = mesh->dim == 2 ? n + 1 : (n + 1) * (n + 1);
  mesh->nodes = mesh->held * (n + 1);
  mesh->elements = PETSC_DECIDE;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &mesh->elements, &all));
  PetscCallMPI(MPI_Scan(&mesh->elements, &mesh->first, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  mesh->first -= mesh->elements;
  PetscCall(PetscCalloc2(mesh->elements * (mesh->dim + 1), &mesh->corner, mesh->nodes, &mesh->x));
  for (PetscInt e = 0; e < mesh->elements; e++)
    find_corners(mesh, mesh->first + e, mesh->corner + e * (mesh->dim + 1));
  for (PetscInt node = 0; node < mesh->nodes; node++) {
    for (PetscInt axis = 0, rest = node; axis < mesh->dim; axis++, rest /= n + 1) {
      const PetscInt at = rest % (n + 1);
      const double moved = at == 0 || at == n ? 0 : uniform(3 * (uint64_t)node + axis) - 0.5;
      mesh->x[node][axis] = ((double)at + 0.3 * moved) / (double)n;
    }
  }
  return PETSC_SUCCESS;
}

/* Gives each node its row, or -1. A shuffle keeps the rows of each rank together. */
static PetscErrorCode number_nodes(const Mesh *mesh, Mat A, PetscBool shuffle, PetscInt *row) {
  const PetscInt *range;
  PetscCall(MatGetOwnershipRanges(A, &range));
  for (PetscInt node = 0; node < mesh->nodes; node++)
    row[node] = PetscMax(node - mesh->held, -1);
  row += mesh->held;
  for (PetscInt i = 0; i < mesh->nodes - mesh->held && shuffle; i++) {
    while (i >= range[1])
      range++;
    const PetscInt j = range[0] + (PetscInt)(uniform(i) * (double)(i - range[0] + 1));
    row[i] = row[j];
    row[j] = i;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode set_pattern(const Mesh *mesh, PetscBool shuffle, Mat A) {
  const size_t corners = mesh->dim + 1, count = mesh->elements * corners * corners;
  PetscInt *number, *row, *column;
  PetscCall(PetscMalloc3(mesh->nodes, &number, count, &row, count, &column));
  PetscCall(number_nodes(mesh, A, shuffle, number));
  for (size_t e = 0, k = 0; k < count; e += corners) {
    for (size_t v = 0; v < corners; v++) {
      for (size_t w = 0; w < corners; w++, k++) {
        row[k] = number[mesh->corner[e + v]];
        column[k] = number[mesh->corner[e + w]];
      }
    }
  }
  PetscCall(MatSetPreallocationCOO(A, (PetscCount)count, row, column));
  return PetscFree3(number, row, column);
}

/* K_vw = k (g_v . g_w) / (dim! |J|), where g_v is |J| times the gradient of v's function. A
   triangle gets a third edge along z. */
static inline void element_matrix(int dim, const Mesh *mesh, const PetscInt *corner, double k,
                                  double *K) {
  double edge[3][3] = {[2] = {0, 0, 1}}, g[4][3] = {{0}};
  for (int v = 0; v < dim; v++) {
    for (int a = 0; a < 3; a++)
      edge[v][a] = mesh->x[corner[v + 1]][a] - mesh->x[corner[0]][a];
  }
  for (int v = 0; v < dim; v++) {
    const double *p = edge[(v + 1) % 3], *q = edge[(v + 2) % 3];
    for (int a = 0; a < 3; a++) {
      g[v + 1][a] = p[(a + 1) % 3] * q[(a + 2) % 3] - p[(a + 2) % 3] * q[(a + 1) % 3];
      g[0][a] -= g[v + 1][a];
    }
  }
  k /=
      (dim == 2 ? 2 : 6) * fabs(g[1][0] * edge[0][0] + g[1][1] * edge[0][1] + g[1][2] * edge[0][2]);
  for (int v = 0; v <= dim; v++) {
    for (int w = 0; w <= dim; w++)
      *K++ = k * (g[v][0] * g[w][0] + g[v][1] * g[w][1] + g[v][2] * g[w][2]);
  }
}

static void find_values(const Mesh *mesh, double contrast, PetscInt step, double *value) {
  const double spread = log(contrast);
  for (ptrdiff_t e = 0; e < mesh->elements; e++) {
    const double k = exp(spread * uniform(((uint64_t)(step + 1) << 40) + mesh->first + e));
    if (mesh->dim == 2)
      element_matrix(2, mesh, mesh->corner + 3 * e, k, value + 9 * e);
    else
      element_matrix(3, mesh, mesh->corner + 4 * e, k, value + 16 * e);
  }
}

int main(int argc, char **argv) {
  Mesh mesh = {.dim = 3, .n = 20};
  PetscInt steps = 3;
  PetscReal contrast = 100;
  PetscBool shuffle = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-dim", &mesh.dim, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &mesh.n, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-contrast", &contrast, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-steps", &steps, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-shuffle", &shuffle, NULL));
  PetscCheck((mesh.dim == 2 || mesh.dim == 3) && mesh.n >= 1 &&
                 mesh.n <= (mesh.dim == 2 ? 10000 : 280) && contrast >= 1,
             PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "-dim must be 2 or 3, -n from 1 to 10000 or 280, and -contrast at least 1");
  PetscCall(make_mesh(&mesh));

  Mat A;
  Vec u, b;
  KSP ksp;
  double *value;
  const PetscInt size = mesh.nodes - mesh.held;
  PetscCall(
      MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, size, size, &A));
  PetscCall(MatSetUp(A));
  PetscCall(set_pattern(&mesh, shuffle, A));
  PetscCall(MatCreateVecs(A, &u, &b));
  PetscCall(VecSet(b, 1 / (double)size));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(PetscMalloc1((size_t)mesh.elements * PetscSqr(mesh.dim + 1), &value));
  for (PetscInt step = 0; step < steps; step++) {
    PetscReal largest;
    find_values(&mesh, contrast, step, value);
    PetscCall(MatSetValuesCOO(A, value, INSERT_VALUES));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(KSPSolve(ksp, b, u));
    PetscCall(VecMax(u, NULL, &largest));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "largest u %.5g\n", largest));
  }
  PetscCall(PetscFree(value));
  PetscCall(PetscFree2(mesh.corner, mesh.x));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&u));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
