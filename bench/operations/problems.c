/* The matrices: grids, and meshes of several kinds. */
#include "operations.h"

enum { MOST_FIELDS = 6, MOST_NEIGHBORS = 27, DENSE_ROWS = 8 };

PetscErrorCode fill_vector(Vec x, int seed) {
  PetscInt first, end;
  PetscScalar *entry;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArrayWrite(x, &entry));
  for (PetscInt i = first; i < end; i++)
    entry[i - first] = 0.5 + uniform((uint64_t)i * 64 + (uint64_t)seed);
  return VecRestoreArrayWrite(x, &entry);
}

PetscErrorCode create_grid(PetscInt dimension, PetscInt fields, DM *da) {
  double cells = pow((double)wanted_rows / (double)fields, 1 / (double)dimension) - 1;
  int refinements = 0;
  for (; cells >= 8; refinements++)
    cells /= 2;
  const PetscInt n = PetscMax((PetscInt)lround(cells) + 1, 3);
  char option[32];
  PetscCall(PetscSNPrintf(option, sizeof option, "%d", refinements));
  PetscCall(PetscOptionsSetValue(NULL, "-da_refine", option));
  PetscCall(DMDACreate(PETSC_COMM_WORLD, da));
  PetscCall(DMSetDimension(*da, dimension));
  PetscCall(DMDASetSizes(*da, n, n, dimension > 2 ? n : 1));
  PetscCall(DMDASetDof(*da, fields));
  PetscCall(DMDASetStencilType(*da, DMDA_STENCIL_STAR));
  PetscCall(DMDASetStencilWidth(*da, 1));
  PetscCall(DMSetFromOptions(*da));
  return DMSetUp(*da);
}

/* Each field diffuses, and is coupled to the others at its own node. The matrix is symmetric. */
static PetscErrorCode add_grid_row(const Problem *problem, const DMDALocalInfo *grid,
                                   MatStencil row) {
  MatStencil column[6 + MOST_FIELDS];
  double value[6 + MOST_FIELDS];
  double diagonal = 0;
  PetscInt count = 0;
  for (int side = 0; side < 2 * grid->dim; side++) {
    MatStencil to = row;
    *(side < 2 ? &to.i : side < 4 ? &to.j : &to.k) += side % 2 ? 1 : -1;
    const PetscInt edge = 5 * (row.i + to.i) + 7 * (row.j + to.j) + 11 * (row.k + to.k) + row.c;
    column[count] = to;
    value[count] = -1 - problem->variation * (double)(edge & 63) / 64;
    diagonal -= value[count];
    count += to.i >= 0 && to.i < grid->mx && to.j >= 0 && to.j < grid->my && to.k >= 0 &&
             to.k < grid->mz;
  }
  const double coupling = 0.01 + problem->variation * (double)(row.i & 7) / 100;
  for (PetscInt c = 0; c < grid->dof; c++, count++) {
    column[count] = row;
    column[count].c = c;
    value[count] = c == row.c ? diagonal + coupling * (double)(grid->dof - 1) : -coupling;
  }
  return MatSetValuesStencil(problem->A, 1, &row, count, column, value, INSERT_VALUES);
}

static PetscErrorCode fill_grid(const Problem *problem) {
  DMDALocalInfo grid;
  MatStencil row;
  PetscCall(DMDAGetLocalInfo(problem->da, &grid));
  for (row.k = grid.zs; row.k < grid.zs + grid.zm; row.k++) {
    for (row.j = grid.ys; row.j < grid.ys + grid.ym; row.j++) {
      for (row.i = grid.xs; row.i < grid.xs + grid.xm; row.i++) {
        for (row.c = 0; row.c < grid.dof; row.c++)
          PetscCall(add_grid_row(problem, &grid, row));
      }
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode problem_add(Problem *problem, PetscInt m, const PetscInt *rows, PetscInt n,
                           const PetscInt *columns, const PetscScalar *values) {
  if (problem->way == BY_PIECE)
    return (problem->block > 1 ? MatSetValuesBlocked : MatSetValues)(problem->A, m, rows, n,
                                                                     columns, values, ADD_VALUES);
  for (PetscInt i = 0; i < m; i++) {
    for (PetscInt j = 0; j < n; j++, values++, problem->entries++) {
      if (problem->way == BY_VALUE) {
        PetscCall(MatSetValue(problem->A, rows[i], columns[j], *values, ADD_VALUES));
      } else if (problem->value) {
        problem->row[problem->entries] = rows[i];
        problem->column[problem->entries] = columns[j];
        problem->value[problem->entries] = *values;
      }
    }
  }
  return PETSC_SUCCESS;
}

/* A banded node has the six neighbours of a lattice. An unstructured one has about 15, like one of
   a mesh that is numbered front by front; a shuffled one has them anywhere. */
static PetscInt neighbors_of(const Problem *problem, PetscInt node, PetscInt *neighbor) {
  static const int star[] = {4, 10, 12, 13, 14, 16, 22};
  const PetscInt side = problem->side;
  const bool banded = problem->shape == BANDED;
  PetscInt count = 0;
  for (int q = 0; q < (banded ? 7 : MOST_NEIGHBORS); q++) {
    const int p = banded ? star[q] : q;
    PetscInt to = node + ((p / 9 - 1) * side + p / 3 % 3 - 1) * side + p % 3 - 1;
    const double draw = banded || p == 13 ? 0 : uniform((uint64_t)node * 32 + (uint64_t)p) / 0.55;
    if (draw > 0 && problem->shape == SHUFFLED)
      to = (PetscInt)(draw * (double)problem->nodes);
    else if (draw > 0)
      to += (PetscInt)((draw - 0.5) * (double)side);
    neighbor[count] = to;
    count += (draw < 1) & (to >= 0) & (to < problem->nodes);
  }
  return count;
}

static bool is_dense(const Problem *problem, PetscInt node) {
  return problem->shape == SKEWED && node % (problem->nodes / DENSE_ROWS + 1) == 0;
}

/* The rows are diagonally dominant. */
static PetscErrorCode add_mesh_row(Problem *problem, PetscInt node) {
  PetscInt neighbor[MOST_NEIGHBORS];
  double value[MOST_NEIGHBORS * MOST_FIELDS * MOST_FIELDS];
  const PetscInt block = problem->block;
  for (PetscInt column = 0; is_dense(problem, node) && column < problem->nodes; column += 2)
    PetscCall(problem_add(problem, 1, &node, 1, &column, &(double){1 / (double)problem->nodes}));
  const PetscInt count = neighbors_of(problem, node, neighbor);
  for (PetscInt e = 0; e < count * block * block; e++)
    value[e] = -1 + problem->variation * (double)((node + 7 * e) & 63) / 64;
  for (PetscInt k = 0; k < count; k++) {
    for (PetscInt c = 0; c < block && neighbor[k] == node; c++)
      value[(c * count + k) * block + c] +=
          (double)((problem->shape == BANDED ? 7 : count + 1) * block);
  }
  return problem_add(problem, 1, &node, count, neighbor, value);
}

/* The cell of a lattice whose first corner is this node. Its matrix is symmetric and dominant. */
static PetscErrorCode add_hexahedron(Problem *problem, PetscInt node, const double *element) {
  const PetscInt n = problem->side;
  if (node % n == n - 1 || node / n % n == n - 1 || node / (n * n) == n - 1)
    return PETSC_SUCCESS;
  const PetscInt top = node + n * n;
  const PetscInt corner[] = {node, node + 1, node + n + 1, node + n,
                             top,  top + 1,  top + n + 1,  top + n};
  return problem_add(problem, 8, corner, 8, corner, element);
}

static PetscErrorCode fill_hexahedra(Problem *problem) {
  double element[64 * MOST_FIELDS * MOST_FIELDS];
  const PetscInt size = 8 * problem->block;
  for (PetscInt i = 0; i < size; i++) {
    for (PetscInt j = 0; j < size; j++)
      element[i * size + j] = i == j ? (double)size : -uniform((uint64_t)i * (uint64_t)j);
  }
  for (PetscInt node = problem->first; node < problem->end; node++)
    PetscCall(add_hexahedron(problem, node, element));
  return PETSC_SUCCESS;
}

PetscErrorCode problem_fill(Problem *problem) {
  problem->entries = 0;
  if (problem->shape == GRID) {
    PetscCall(fill_grid(problem));
  } else if (problem->shape == TETRAHEDRA) {
    PetscCall(tetrahedra_fill(problem));
  } else if (problem->shape == HEXAHEDRA) {
    PetscCall(fill_hexahedra(problem));
  } else {
    for (PetscInt node = problem->first; node < problem->end; node++)
      PetscCall(add_mesh_row(problem, node));
  }
  if (problem->way == BY_COORDINATES)
    return PETSC_SUCCESS;
  PetscCall(MatAssemblyBegin(problem->A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(problem->A, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode problem_create(Problem *problem) {
  static const char *const shapes[] = {"grid",   "banded",     "unstructured", "shuffled",
                                       "skewed", "tetrahedra", "hexahedra"};
  PetscInt shape = GRID, dimension = 3, local = PETSC_DECIDE;
  *problem = (Problem){.block = 1, .variation = 0.5};
  PetscCall(PetscOptionsGetEList(NULL, NULL, "-shape", shapes, HEXAHEDRA + 1, &shape, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-dimension", &dimension, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-block", &problem->block, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-variation", &problem->variation, NULL));
  PetscCheck(problem->block >= 1 && problem->block <= MOST_FIELDS, PETSC_COMM_WORLD,
             PETSC_ERR_ARG_OUTOFRANGE, "-block must be from 1 to %d", MOST_FIELDS);
  problem->shape = (Shape)shape;
  if (shape == GRID)
    return create_grid(dimension, problem->block, &problem->da);
  problem->nodes = wanted_rows / problem->block;
  problem->side = (PetscInt)lround(cbrt((double)problem->nodes));
  if (shape == HEXAHEDRA)
    problem->nodes = problem->side * problem->side * problem->side;
  if (shape == TETRAHEDRA)
    PetscCall(tetrahedra_number(problem, option_given("-shuffle")));
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &local, &problem->nodes));
  PetscCallMPI(MPI_Scan(&local, &problem->end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  problem->first = problem->end - local;
  return PETSC_SUCCESS;
}

PetscErrorCode problem_create_matrix(Problem *problem, bool preallocate) {
  PetscCall(MatDestroy(&problem->A));
  if (problem->da)
    return DMCreateMatrix(problem->da, &problem->A);
  const PetscInt local = problem->end - problem->first, block = problem->block;
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, block, local * block, local * block,
                                 PETSC_DETERMINE, PETSC_DETERMINE, &problem->A));
  if (!preallocate)
    return PETSC_SUCCESS;
  PetscInt *own, *other;
  PetscCall(PetscMalloc2(local, &own, local, &other));
  for (PetscInt i = 0; i < local; i++) {
    const PetscInt room = is_dense(problem, problem->first + i) ? problem->nodes
                          : problem->shape == BANDED            ? 7
                                                                : MOST_NEIGHBORS;
    own[i] = PetscMin(room, local);
    other[i] = PetscMin(room, problem->nodes - local);
  }
  PetscCall(MatXAIJSetPreallocation(problem->A, block, own, other, NULL, NULL));
  return PetscFree2(own, other);
}

PetscErrorCode problem_assemble(Problem *problem, Vec *x, Vec *y) {
  PetscCall(problem_create(problem));
  PetscCall(problem_create_matrix(problem, true));
  PetscCall(problem_fill(problem));
  PetscCall(MatCreateVecs(problem->A, x, y));
  return fill_vector(*x, 0);
}

PetscErrorCode problem_destroy(Problem *problem, Vec *x, Vec *y) {
  PetscCall(VecDestroy(x));
  PetscCall(VecDestroy(y));
  PetscCall(MatDestroy(&problem->A));
  PetscCall(DMDestroy(&problem->da));
  PetscCall(PetscFree(problem->number));
  return PetscFree3(problem->row, problem->column, problem->value);
}
