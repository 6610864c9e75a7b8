/* Vector algebra, scatters and ghost updates, and the bandwidth to hold them against. */
#include "operations.h"

enum { GROUP = 6 };

static PetscErrorCode create_vector(PetscInt rows, int seed, Vec *x) {
  PetscCall(VecCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, rows, x));
  return fill_vector(*x, seed);
}

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
triad(PetscInt n, double *restrict a, const double *b, const double *c) {
#pragma omp simd
  for (PetscInt i = 0; i < n; i++)
    a[i] = b[i] + 3 * c[i];
}

/* STREAM's triad, which moves 24 bytes for each entry. */
PetscErrorCode time_triad(void) {
  Vec x[3];
  PetscScalar *entry[3];
  PetscInt local;
  for (int k = 0; k < 3; k++) {
    PetscCall(create_vector(wanted_rows, k, &x[k]));
    PetscCall(VecGetArray(x[k], &entry[k]));
  }
  PetscCall(VecGetLocalSize(x[0], &local));
  TIME triad(local, entry[0], entry[1], entry[2]);
  PetscCall(report("triad", x[0], false));
  for (int k = 0; k < 3; k++) {
    PetscCall(VecRestoreArray(x[k], &entry[k]));
    PetscCall(VecDestroy(&x[k]));
  }
  return PETSC_SUCCESS;
}

/* An array is taken and given back first, or PETSc would answer from its cache of norms. */
static PetscErrorCode fresh_norm(Vec x, NormType type) {
  PetscScalar *entry;
  PetscReal norm;
  PetscCall(VecGetArray(x, &entry));
  PetscCall(VecRestoreArray(x, &entry));
  return VecNorm(x, type, &norm);
}

static PetscErrorCode create_and_fill(Vec x) {
  Vec copy;
  PetscCall(VecDuplicate(x, &copy));
  PetscCall(VecCopy(x, copy));
  return VecDestroy(&copy);
}

static PetscErrorCode set_each_value(Vec x) {
  PetscInt first, end;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  for (PetscInt i = first; i < end; i++)
    PetscCall(VecSetValue(x, i, (double)i, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(x));
  return VecAssemblyEnd(x);
}

/* The result, in w, is compared only if it does not depend on the number of repeats. */
#define TIME_CALL(what, comparable, call)                                                          \
  do {                                                                                             \
    TIME PetscCall(call);                                                                          \
    PetscCall(report(what, w, comparable));                                                        \
  } while (0)

PetscErrorCode time_vectors(void) {
  Vec w, x[GROUP];
  PetscScalar dots[GROUP];
  const PetscScalar weights[GROUP] = {1e-3, -1e-3, 2e-3, -2e-3, 3e-3, -3e-3};
  PetscCall(create_vector(wanted_rows, GROUP, &w));
  for (int k = 0; k < GROUP; k++)
    PetscCall(create_vector(wanted_rows, k, &x[k]));
  TIME_CALL("VecSet", true, VecSet(w, 2));
  TIME_CALL("VecCopy", true, VecCopy(x[0], w));
  TIME_CALL("VecScale", true, VecScale(w, -1));
  TIME_CALL("VecWAXPY", true, VecWAXPY(w, 0.5, x[0], x[1]));
  TIME_CALL("VecPointwiseMult", true, VecPointwiseMult(w, x[0], x[1]));
  TIME_CALL("VecPointwiseDivide", true, VecPointwiseDivide(w, x[0], x[1]));
  TIME_CALL("VecAXPY", false, VecAXPY(w, 1e-3, x[0]));
  TIME_CALL("VecAYPX", false, VecAYPX(w, 0.5, x[0]));
  TIME_CALL("VecAXPBYPCZ", false, VecAXPBYPCZ(w, 0.5, 0.25, 0.125, x[0], x[1]));
  TIME_CALL("VecMAXPY", false, VecMAXPY(w, GROUP, weights, x));
  TIME_CALL("VecDot", false, VecDot(w, x[0], dots));
  TIME_CALL("VecMDot", false, VecMDot(w, GROUP, x, dots));
  TIME_CALL("VecNorm", false, fresh_norm(w, NORM_2));
  TIME_CALL("VecNorm-infinity", false, fresh_norm(w, NORM_INFINITY));
  TIME_CALL("VecMax", false, VecMax(w, NULL, dots));
  TIME_CALL("VecSetValue", true, set_each_value(w));
  TIME_CALL("VecDuplicate", false, create_and_fill(w));
  for (int k = 0; k < GROUP; k++)
    PetscCall(VecDestroy(&x[k]));
  return VecDestroy(&w);
}

static PetscErrorCode scatter(VecScatter plan, Vec x, Vec y, InsertMode mode, ScatterMode way) {
  PetscCall(VecScatterBegin(plan, x, y, mode, way));
  return VecScatterEnd(plan, x, y, mode, way);
}

/* A library may put work off until the first use, so that counts as part of the creation. */
static PetscErrorCode plan_and_scatter(Vec x, IS from, Vec y, IS to, VecScatter *plan) {
  PetscCall(VecScatterDestroy(plan));
  PetscCall(VecScatterCreate(x, from, y, to, plan));
  return scatter(*plan, x, y, INSERT_VALUES, SCATTER_FORWARD);
}

/* Permutes a vector: with -shuffle at random, else by a rotation. */
PetscErrorCode time_scatters(void) {
  Vec x, w;
  IS from, to;
  VecScatter plan = NULL;
  PetscInt first, end, *index;
  PetscCall(create_vector(wanted_rows, 0, &x));
  PetscCall(VecDuplicate(x, &w));
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(PetscMalloc1(wanted_rows, &index));
  const bool shuffle = option_given("-shuffle");
  for (PetscInt i = 0; i < wanted_rows; i++) {
    const PetscInt j = shuffle ? (PetscInt)(uniform((uint64_t)i) * (double)(i + 1)) : i;
    index[i] = j < i ? index[j] : 0;
    index[j] = (i + wanted_rows / 3) % wanted_rows;
  }
  PetscCall(
      ISCreateGeneral(PETSC_COMM_WORLD, end - first, index + first, PETSC_COPY_VALUES, &from));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, end - first, first, 1, &to));
  PetscCall(PetscFree(index));
  TIME_CALL("create", true, plan_and_scatter(x, from, w, to, &plan));
  TIME_CALL("insert", true, scatter(plan, x, w, INSERT_VALUES, SCATTER_FORWARD));
  TIME_CALL("add-back", false, scatter(plan, x, w, ADD_VALUES, SCATTER_REVERSE));
  PetscCall(VecScatterDestroy(&plan));
  PetscCall(ISDestroy(&from));
  PetscCall(ISDestroy(&to));
  PetscCall(VecDestroy(&x));
  return VecDestroy(&w);
}

static PetscErrorCode update_ghosts(Vec x) {
  PetscCall(VecGhostUpdateBegin(x, INSERT_VALUES, SCATTER_FORWARD));
  return VecGhostUpdateEnd(x, INSERT_VALUES, SCATTER_FORWARD);
}

/* Each rank copies every tenth entry of the next rank's. */
static PetscErrorCode time_ghosted_vector(void) {
  Vec w;
  PetscMPIInt rank, ranks;
  PetscInt *ghost;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  const PetscInt local = wanted_rows / ranks, count = local / 10;
  PetscCall(PetscMalloc1(count, &ghost));
  for (PetscInt k = 0; k < count; k++)
    ghost[k] = (rank + 1) % ranks * local + 10 * k;
  PetscCall(VecCreateGhost(PETSC_COMM_WORLD, local, PETSC_DECIDE, count, ghost, &w));
  PetscCall(PetscFree(ghost));
  PetscCall(fill_vector(w, 0));
  TIME_CALL("VecGhostUpdate", true, update_ghosts(w));
  return VecDestroy(&w);
}

PetscErrorCode time_ghosts(void) {
  DM da;
  Vec w, local;
  PetscCall(create_grid(3, 3, &da));
  PetscCall(DMCreateGlobalVector(da, &w));
  PetscCall(DMCreateLocalVector(da, &local));
  PetscCall(fill_vector(w, 0));
  TIME_CALL("DMGlobalToLocal", true, DMGlobalToLocal(da, w, INSERT_VALUES, local));
  TIME_CALL("DMLocalToGlobal", false, DMLocalToGlobal(da, local, ADD_VALUES, w));
  PetscCall(VecDestroy(&w));
  PetscCall(VecDestroy(&local));
  PetscCall(DMDestroy(&da));
  return time_ghosted_vector();
}
