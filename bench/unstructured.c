static const char help[] =
    "Times a solve of diffusion by linear elements on an irregular tetrahedral mesh. It uses only\n"
    "PETSc's API, so it builds against either library.\n"
    "  -n N      nodes along each side (64)\n"
    "  -shuffle  number the nodes at random, not along a space-filling curve\n";

#include <petscksp.h>

/* The mesh comes from a lattice whose nodes are moved at random. Each cell is cut into six
   tetrahedra around one of its diagonals, which is mirrored at random from slab to slab, so the
   mesh conforms and nodes have from 6 to 26 neighbours. The conductivity varies 100-fold. */
typedef struct {
  PetscInt n;
  PetscInt *number; /* of each node of the lattice */
} Mesh;

static double uniform(uint64_t key) {
  key = (key + 1) * 0x9E3779B97F4A7C15U;
  key = (key ^ key >> 31) * 0xBF58476D1CE4E5B9U;
  return (double)((key ^ key >> 29) >> 11) / 9007199254740992.0;
}

static PetscErrorCode number_nodes(Mesh *mesh, PetscBool shuffle) {
  const PetscInt n = mesh->n;
  PetscCall(PetscMalloc1(n * n * n, &mesh->number));
  for (PetscInt code = 0, next = 0; next < n * n * n; code++) {
    PetscInt at[3] = {0, 0, 0};
    for (int bit = 0; code >> bit; bit++)
      at[bit % 3] |= (code >> bit & 1) << bit / 3;
    if (at[0] < n && at[1] < n && at[2] < n)
      mesh->number[(at[2] * n + at[1]) * n + at[0]] = next++;
  }
  for (PetscInt i = 1; shuffle && i < n * n * n; i++) {
    const PetscInt j = (PetscInt)(uniform(~(uint64_t)i) * (double)(i + 1));
    const PetscInt moved = mesh->number[j];
    mesh->number[j] = mesh->number[i];
    mesh->number[i] = moved;
  }
  return PETSC_SUCCESS;
}

static double tetrahedron(double x[4][3], double K[4][4]) {
  double normal[4][3] = {{0}};
  double volume = 0;
  for (int v = 1; v < 4; v++) {
    const double *p = x[v % 3 + 1];
    const double *q = x[(v + 1) % 3 + 1];
    for (int a = 0; a < 3; a++) {
      const int b = (a + 1) % 3;
      const int c = (a + 2) % 3;
      normal[v][a] = (p[b] - x[0][b]) * (q[c] - x[0][c]) - (p[c] - x[0][c]) * (q[b] - x[0][b]);
      normal[0][a] -= normal[v][a];
      volume += normal[v][a] * (x[v][a] - x[0][a]) / 18;
    }
  }
  const double conductivity = 1 + 1584 * x[0][0] * (1 - x[0][0]) * x[0][1] * (1 - x[0][1]);
  for (int v = 0; v < 4; v++) {
    for (int w = 0; w < 4; w++)
      K[v][w] =
          conductivity / (36 * fabs(volume)) *
          (normal[v][0] * normal[w][0] + normal[v][1] * normal[w][1] + normal[v][2] * normal[w][2]);
  }
  return fabs(volume);
}

/* The face z = 0 is cooled, and the others are insulated. */
static PetscErrorCode add_cell(const Mesh *mesh, const PetscInt cell[3], Mat A, Vec b) {
  const PetscInt n = mesh->n;
  for (int path = 0; path < 6; path++) {
    PetscInt at[3], node[4];
    double x[4][3], K[4][4], load[4];
    bool cooled[4];
    for (int a = 0; a < 3; a++)
      at[a] = cell[a] + (uniform(3 * (uint64_t)cell[a] + a) < 0.5);
    for (int v = 0; v < 4; v++) {
      const PetscInt index = (at[2] * n + at[1]) * n + at[0];
      node[v] = mesh->number[index];
      cooled[v] = at[2] == 0;
      for (int a = 0; a < 3; a++)
        x[v][a] = ((double)at[a] + 0.1 + 0.35 * uniform(3 * (uint64_t)index + a)) / (double)n;
      const int axis = (path / 2 + (path % 2 ? v : 2 * v)) % 3;
      at[axis] = 2 * cell[axis] + 1 - at[axis];
    }
    const double volume = tetrahedron(x, K);
    for (int v = 0; v < 4; v++) {
      K[v][v] *= cooled[v] ? 2 : 1;
      load[v] = volume / 4;
    }
    PetscCall(MatSetValues(A, 4, node, 4, node, *K, ADD_VALUES));
    PetscCall(VecSetValues(b, 4, node, load, ADD_VALUES));
  }
  return PETSC_SUCCESS;
}

int main(int argc, char **argv) {
  Mesh mesh = {64, NULL};
  PetscBool shuffle = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &mesh.n, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-shuffle", &shuffle, NULL));
  PetscCheck(mesh.n >= 2 && mesh.n <= 512, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "-n must be from 2 to 512");
  PetscCall(number_nodes(&mesh, shuffle));
  const PetscInt n = mesh.n;

  Mat A;
  Vec x, b;
  PetscInt first, end;
  PetscLogDouble times[4];
  PetscCall(PetscTime(&times[0]));
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, n * n * n,
                                 n * n * n, &A));
  PetscCall(MatSeqAIJSetPreallocation(A, 27, NULL));
  PetscCall(MatMPIAIJSetPreallocation(A, 27, NULL, 27, NULL));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = 0; i < n * n * n; i++) {
    const PetscInt cell[3] = {i % n, i / n % n, i / (n * n)};
    const bool inside = cell[0] < n - 1 && cell[1] < n - 1 && cell[2] < n - 1;
    if (inside && mesh.number[i] >= first && mesh.number[i] < end)
      PetscCall(add_cell(&mesh, cell, A, b));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(VecAssemblyBegin(b));
  PetscCall(VecAssemblyEnd(b));
  PetscCall(MatSetOption(A, MAT_SPD, PETSC_TRUE));
  PetscCall(PetscFree(mesh.number));

  KSP ksp;
  PC pc;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(PetscTime(&times[1]));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPSetUpOnBlocks(ksp));
  PetscCall(PetscTime(&times[2]));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(PetscTime(&times[3]));

  PetscInt iterations;
  PetscReal hottest;
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecMax(x, NULL, &hottest));
  PetscCall(PetscPrintf(
      PETSC_COMM_WORLD,
      "maximum %.6f, iterations %" PetscInt_FMT ", assembly %.3f s, set-up %.3f s, solve %.3f s\n",
      hottest, iterations, times[1] - times[0], times[2] - times[1], times[3] - times[2]));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
