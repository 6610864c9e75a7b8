/* Diffusion by linear elements on an irregular mesh, from a lattice whose nodes are moved at
   random.

   Each cell is cut into six tetrahedra around one of its diagonals, which is mirrored at random
   from slab to slab, so the mesh conforms and nodes have from 6 to 26 neighbours. The conductivity
   varies 100-fold. */
#include "operations.h"

/* Along a space-filling curve, or at random. */
PetscErrorCode tetrahedra_number(Problem *problem, bool shuffle) {
  const PetscInt n = problem->side;
  problem->nodes = n * n * n;
  PetscCall(PetscMalloc1(problem->nodes, &problem->number));
  for (PetscInt code = 0, next = 0; next < problem->nodes; code++) {
    PetscInt at[3] = {0, 0, 0};
    for (int bit = 0; code >> bit; bit++)
      at[bit % 3] |= (code >> bit & 1) << bit / 3;
    if (at[0] < n && at[1] < n && at[2] < n)
      problem->number[(at[2] * n + at[1]) * n + at[0]] = next++;
  }
  for (PetscInt i = 1; shuffle && i < problem->nodes; i++) {
    const PetscInt j = (PetscInt)(uniform(~(uint64_t)i) * (double)(i + 1));
    const PetscInt moved = problem->number[j];
    problem->number[j] = problem->number[i];
    problem->number[i] = moved;
  }
  return PETSC_SUCCESS;
}

static void stiffness(double x[4][3], double K[4][4]) {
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
}

/* The face z = 0 is cooled, and the others are insulated. */
static PetscErrorCode add_cell(Problem *problem, const PetscInt cell[3]) {
  const PetscInt n = problem->side;
  for (int path = 0; path < 6; path++) {
    PetscInt at[3], node[4];
    double x[4][3], K[4][4];
    bool cooled[4];
    for (int a = 0; a < 3; a++)
      at[a] = cell[a] + (uniform(3 * (uint64_t)cell[a] + a) < 0.5);
    for (int v = 0; v < 4; v++) {
      const PetscInt index = (at[2] * n + at[1]) * n + at[0];
      node[v] = problem->number[index];
      cooled[v] = at[2] == 0;
      for (int a = 0; a < 3; a++)
        x[v][a] = ((double)at[a] + 0.1 + 0.35 * uniform(3 * (uint64_t)index + a)) / (double)n;
      const int axis = (path / 2 + (path % 2 ? v : 2 * v)) % 3;
      at[axis] = 2 * cell[axis] + 1 - at[axis];
    }
    stiffness(x, K);
    for (int v = 0; v < 4; v++)
      K[v][v] *= cooled[v] ? 2 : 1;
    PetscCall(problem_add(problem, 4, node, 4, node, *K));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode tetrahedra_fill(Problem *problem) {
  const PetscInt n = problem->side;
  for (PetscInt i = 0; i < problem->nodes; i++) {
    const PetscInt cell[3] = {i % n, i / n % n, i / (n * n)};
    const bool inside = cell[0] < n - 1 && cell[1] < n - 1 && cell[2] < n - 1;
    if (inside && problem->number[i] >= problem->first && problem->number[i] < problem->end)
      PetscCall(add_cell(problem, cell));
  }
  return PETSC_SUCCESS;
}
