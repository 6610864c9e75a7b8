/* How the values of a list of coordinates (COO) add up to the entries of a general matrix. */
#pragma once

#include "mat/general/coo_kernels.h"
#include "mat/general/private.h"

/* An entry is the sum of this rank's values for it, in the order of its list, and then of the other
   ranks', in the order of the ranks. A zeroed plan may be destroyed. */
typedef struct {
  size_t count; /* of this rank's coordinates */
  Halo halo;    /* brings the values that other ranks have for this one; NULL on one rank */
  int arriving;
  Buffer arrived;
  EntrySources sources[2]; /* for D and O; position count + k is that of arrived[k] */
} CooPlan;

PetscErrorCode coo_plan_destroy(CooPlan *plan);

/* Collective. Refuses more coordinates on one rank than a kernel can count. */
PetscErrorCode coo_check_count(MPI_Comm comm, PetscInt64 count, int *narrow);
/* Collective. Sends coordinates to the owners of their rows, and makes the plan's halo. */
PetscErrorCode coo_plan_exchange(MPI_Comm comm, const Layout *rows, size_t count,
                                 const Coordinate *foreign, CooPlan *plan, Parcels *arrived);
/* Copies the rows of the `count` coordinates that have arrived to `index`, and then their columns.
 */
void coo_unpack(const Parcels *arrived, size_t count, PetscInt *index);
/* Collective. Makes a plan, and blocks of zeros, from coordinates in device memory. These are in
   range, or negative and then ignored. */
PetscErrorCode coo_plan_on_device(MPI_Comm comm, const Layout *rows, const Layout *columns,
                                  int count, CooIndices indices, CooPlan *plan, MatBlocks *blocks);

/* Collective. Fills plan->arrived on side `on`, where the values are. */
PetscErrorCode coo_plan_send(CooPlan *plan, Place on, const double *values);
/* Sums the values, and those that have arrived, into the two blocks. */
PetscErrorCode coo_plan_sum(CooPlan *plan, Place on, const double *values, bool add,
                            LocalMatrix *block);
