/* Times matrix products, and the default preconditioner of grids. It also builds against PETSc.

     products [-rows 1000000] [-seconds 0.2] [-only unstructured]

   Each line gives a name and the best time of one operation, in seconds. */
#include <petscdmda.h>
#include <petscksp.h>
#include <stdint.h>
#include <string.h>

static PetscInt rows = 1000000;
static PetscReal seconds = 0.2;
static char only[64];

/* A number in [0, 1) that depends only on the index. */
static double hash(uint64_t index) {
  index = (index + 1) * 0x9E3779B97F4A7C15U;
  index = (index ^ (index >> 31)) * 0xBF58476D1CE4E5B9U;
  return (double)((index ^ (index >> 29)) >> 11) * 0x1p-53;
}

/* Applies pc, or A if that is NULL, `repeats` times. The norm waits for a device. */
static PetscErrorCode time_repeats(Mat A, PC pc, Vec x, Vec y, int repeats, double *time) {
  PetscReal norm;
  const double start = MPI_Wtime();
  for (int r = 0; r < repeats; r++)
    PetscCall(pc ? PCApply(pc, x, y) : MatMult(A, x, y));
  PetscCall(VecNorm(y, NORM_2, &norm));
  *time = MPI_Wtime() - start;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, time, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  return PETSC_SUCCESS;
}

static PetscErrorCode report(const char *name, Mat A, PC pc) {
  Vec x, y;
  double first, time, best = HUGE_VAL;
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecSetRandom(x, NULL));
  PetscCall(VecCopy(x, y));
  PetscCall(time_repeats(A, pc, x, y, 1, &first));
  PetscCall(time_repeats(A, pc, x, y, 1, &time));
  const int repeats = 1 + (int)(seconds / 4 / time);
  for (int trial = 0; trial < 4; trial++) {
    PetscCall(time_repeats(A, pc, x, y, repeats, &time));
    best = PetscMin(best, time / repeats);
  }
  const char *operation = pc ? "ilu" : "product";
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "first-%s-%s %.3e\n%s-%s %.3e\n", operation, name, first,
                        operation, name, best));
  PetscCall(VecDestroy(&x));
  return VecDestroy(&y);
}

static PetscErrorCode assemble(Mat A) {
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

/* Each field diffuses, and is coupled to the others at its own node. */
static PetscErrorCode set_grid_row(Mat A, const DMDALocalInfo *info, MatStencil row, double noise) {
  MatStencil column[16];
  double value[16];
  PetscInt count = 0;
  for (int side = 0; side < 2 * info->dim; side++) {
    MatStencil to = row;
    *(side < 2 ? &to.i : side < 4 ? &to.j : &to.k) += side % 2 ? 1 : -1;
    column[count] = to;
    value[count] = -1 + noise;
    count += to.i >= 0 && to.i < info->mx && to.j >= 0 && to.j < info->my && to.k >= 0 &&
             to.k < info->mz;
  }
  for (PetscInt c = 0; c < info->dof; c++, count++) {
    column[count] = row;
    column[count].c = c;
    value[count] = c == row.c ? 2 * (double)info->dim + noise : noise / 8;
  }
  return MatSetValuesStencil(A, 1, &row, count, column, value, INSERT_VALUES);
}

static PetscErrorCode time_grid(const char *name, int dimension, PetscInt fields,
                                double variation) {
  if (!strstr(name, only))
    return PETSC_SUCCESS;
  const PetscInt n = (PetscInt)pow((double)rows / (double)fields, 1.0 / dimension) + 1;
  DM da;
  DMDALocalInfo info;
  Mat A;
  PC pc;
  PetscCall(DMDACreate(PETSC_COMM_WORLD, &da));
  PetscCall(DMSetDimension(da, dimension));
  PetscCall(DMDASetSizes(da, n, n, dimension > 2 ? n : 1));
  PetscCall(DMDASetDof(da, fields));
  PetscCall(DMDASetStencilType(da, DMDA_STENCIL_STAR));
  PetscCall(DMDASetStencilWidth(da, 1));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDAGetLocalInfo(da, &info));
  PetscCall(DMCreateMatrix(da, &A));
  for (PetscInt r = 0; r < info.xm * info.ym * info.zm * fields; r++) {
    const PetscInt node = r / fields;
    const MatStencil row = {.k = info.zs + node / info.xm / info.ym,
                            .j = info.ys + node / info.xm % info.ym,
                            .i = info.xs + node % info.xm,
                            .c = r % fields};
    PetscCall(set_grid_row(A, &info, row, variation * hash((uint64_t)r)));
  }
  PetscCall(assemble(A));
  PetscCall(report(name, A, NULL));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(report(name, A, pc));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  return DMDestroy(&da);
}

typedef enum { BANDED, UNSTRUCTURED, SHUFFLED, SKEWED } Mesh;

enum { DENSE_ROWS = 8, MOST_NEIGHBOURS = 27 };

/* An unstructured node has about 15 neighbours, like one of a mesh of tetrahedra that is numbered
   front by front; a shuffled one has them anywhere. */
static PetscInt neighbours_of(Mesh mesh, PetscInt node, PetscInt nodes, PetscInt *neighbour) {
  const PetscInt side = (PetscInt)cbrt((double)nodes);
  PetscInt count = 0;
  for (int p = 0; p < MOST_NEIGHBOURS; p++) {
    const uint64_t link = (uint64_t)node * MOST_NEIGHBOURS + (uint64_t)p;
    PetscInt to = node + ((p / 9 - 1) * side + p / 3 % 3 - 1) * side + p % 3 - 1;
    if (p != 13 && (mesh == BANDED ? p != 4 && p != 10 && p != 12 && p != 14 && p != 16 && p != 22
                                   : hash(link) > 0.55))
      continue;
    if (p != 13 && mesh != BANDED)
      to = mesh == SHUFFLED ? (PetscInt)(hash(~link) * (double)nodes)
                            : to + (PetscInt)((hash(~link) - 0.5) * (double)side);
    neighbour[count] = to;
    count += to >= 0 && to < nodes;
  }
  return count;
}

static PetscErrorCode add_dense_rows(Mat A, PetscInt first, PetscInt end, PetscInt size) {
  for (PetscInt row = first; row < end; row++) {
    for (PetscInt column = 0; column < size && row % (size / DENSE_ROWS + 1) == 0; column += 2)
      PetscCall(MatSetValue(A, row, column, hash((uint64_t)column), ADD_VALUES));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode time_mesh(const char *name, Mesh mesh, PetscInt block, double variation) {
  if (!strstr(name, only))
    return PETSC_SUCCESS;
  const PetscInt nodes = rows / block / block + 1, size = nodes * block;
  PetscInt first, end, local = PETSC_DECIDE, *room;
  Mat A;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &local, &(PetscInt){nodes}));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, local * block, local * block, size, size));
  PetscCall(MatSetBlockSize(A, block));
  PetscCall(MatSetFromOptions(A));
  PetscCallMPI(MPI_Scan(&local, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  first = end - local;
  PetscCall(PetscMalloc1(local, &room));
  for (PetscInt node = first; node < end; node++) {
    const PetscBool is_dense = mesh == SKEWED && node % (size / DENSE_ROWS + 1) == 0;
    room[node - first] = is_dense ? local : PetscMin(MOST_NEIGHBOURS, local);
  }
  PetscCall(MatXAIJSetPreallocation(A, block, room, room, NULL, NULL));
  PetscCall(PetscFree(room));
  if (mesh == SKEWED)
    PetscCall(add_dense_rows(A, first, end, size));
  for (PetscInt node = first; node < end; node++) {
    PetscInt neighbour[MOST_NEIGHBOURS];
    double value[MOST_NEIGHBOURS * 36];
    const PetscInt count = neighbours_of(mesh, node, nodes, neighbour);
    for (PetscInt e = 0; e < count * block * block; e++)
      value[e] = 1 + variation * hash((uint64_t)(node + e));
    PetscCall(MatSetValuesBlocked(A, 1, &node, count, neighbour, value, ADD_VALUES));
  }
  PetscCall(assemble(A));
  PetscCall(report(name, A, NULL));
  return MatDestroy(&A);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-rows", &rows, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-seconds", &seconds, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", only, sizeof only, NULL));
  PetscCall(time_grid("grid-2d-constant", 2, 1, 0));
  PetscCall(time_grid("grid-3d-constant", 3, 1, 0));
  PetscCall(time_grid("grid-3d-1-field", 3, 1, 0.1));
  PetscCall(time_grid("grid-3d-3-fields", 3, 3, 0.1));
  PetscCall(time_grid("grid-2d-4-fields", 2, 4, 0.1));
  PetscCall(time_grid("grid-2d-5-fields", 2, 5, 0.1));
  PetscCall(time_mesh("banded-constant", BANDED, 1, 0));
  PetscCall(time_mesh("banded-varying", BANDED, 1, 1));
  PetscCall(time_mesh("unstructured", UNSTRUCTURED, 1, 1));
  PetscCall(time_mesh("shuffled", SHUFFLED, 1, 1));
  PetscCall(time_mesh("skewed", SKEWED, 1, 1));
  PetscCall(time_mesh("blocks-of-3", UNSTRUCTURED, 3, 1));
  PetscCall(time_mesh("blocks-of-6", UNSTRUCTURED, 6, 1));
  PetscCall(PetscFinalize());
  return 0;
}
