/* Index sets that say to which part, or rank, each item belongs. */
#include "vec/private.h"

/* Collective. One more than the highest part of any item, which must be below `limit`. */
static PetscErrorCode count_parts(IS partitioning, PetscInt limit, int *parts) {
  PetscInt least;
  PetscInt greatest;
  PetscCall(ISGetMinMax(partitioning, &least, &greatest));
  PetscInt extremes[2] = {least < 0, PetscMax(greatest, -1)};
  PetscCall(comm_allreduce(partitioning->object.comm, extremes, 2, MPIU_INT, MPI_MAX));
  PetscCheck(!extremes[0] && extremes[1] < PetscMin(limit, INT_MAX), partitioning->object.comm,
             PETSC_ERR_ARG_OUTOFRANGE,
             "The parts of a partitioning must lie between 0 and %" PetscInt_FMT, limit - 1);
  *parts = (int)extremes[1] + 1;
  return PETSC_SUCCESS;
}

static PetscErrorCode count_mine(IS partitioning, PetscInt parts, PetscInt *count) {
  PetscCall(PetscArrayzero(count, parts));
  for (int k = 0; k < partitioning->layout.local; k++)
    count[is_at(partitioning, k)]++;
  return PETSC_SUCCESS;
}

PetscErrorCode ISPartitioningCount(IS partitioning, PetscInt parts, PetscInt count[]) {
  int found;
  PetscCall(count_parts(partitioning, parts < 0 ? INT_MAX : parts, &found));
  CHECK_ARRAY(count, found);
  PetscCall(count_mine(partitioning, PetscMax(parts, found), count));
  return comm_allreduce(partitioning->object.comm, count, found, MPIU_INT, MPI_SUM);
}

PetscErrorCode ISPartitioningToNumbering(IS partitioning, IS *numbering) {
  int parts;
  PetscCall(count_parts(partitioning, INT_MAX, &parts));
  MPI_Comm comm = partitioning->object.comm;
  SCRATCH(PetscInt, count, parts);
  SCRATCH(PetscInt, next, parts);
  PetscCall(count_mine(partitioning, parts, count));
  PetscCall(comm_sum_before(comm, parts, count, next));
  PetscCall(comm_allreduce(comm, count, parts, MPIU_INT, MPI_SUM));
  for (PetscInt p = 0, start = 0; p < parts; start += count[p++])
    next[p] += start;
  SCRATCH(PetscInt, number, partitioning->layout.local);
  for (int k = 0; k < partitioning->layout.local; k++)
    number[k] = next[is_at(partitioning, k)]++;
  return ISCreateGeneral(comm, partitioning->layout.local, number, PETSC_COPY_VALUES, numbering);
}

PetscErrorCode ISBuildTwoSided(IS ranks, IS items, IS *received) {
  CHECK_IS(ranks);
  if (items)
    CHECK_IS(items);
  MPI_Comm comm = ranks->object.comm;
  const int n = ranks->layout.local;
  SCRATCH(int, rank, n);
  SCRATCH(PetscInt, item, n);
  bool wrong = items && items->layout.local != n;
  for (int k = 0; !wrong && k < n; k++) {
    wrong = is_at(ranks, k) >= ranks->object.ranks;
    rank[k] = (int)PetscMax(is_at(ranks, k), -1);
    item[k] = items ? is_at(items, k) : ranks->layout.first + k;
  }
  PetscCall(comm_any(comm, &wrong));
  PetscCheck(!wrong, comm, PETSC_ERR_ARG_OUTOFRANGE, "Each item needs one rank, below %d",
             ranks->object.ranks);
  SCOPED_BY(parcels_destroy) Parcels arrived = {0};
  PetscCall(comm_route(comm, n, rank, sizeof *item, item, &arrived));
  PetscCall(ISCreateGeneral(comm, (PetscInt)parcels_items(&arrived), arrived.items,
                            PETSC_COPY_VALUES, received));
  return ISSort(*received);
}
