/* What a sample of a grid matrix's rows says about its equations, from which multigrid chooses the
   axes to coarsen and whether to upwind the finest level.

   At a node, let c- and c+ be the couplings of a field to itself at the two nearest nodes along an
   axis, with signs such that diffusion makes them positive. Over the sampled nodes and all fields:

   strength      For each axis, the sum of its share k / (k_x + k_y + k_z), where
                 k = min(|c-|, |c+|) is the part that is not upwinded convection. Since each node
                 counts once, a patch of large coefficients does not decide for the whole grid.
   log_coupling  The mean of log2(|c-| + |c+|). The constant in it cancels between two grids.
   asymmetry     The mean of q^4, to the power 1/4, where q = (c+ - b) / (|c+| + |b|) and b is the
                 next node's coupling back. For central differences |q| = Pe / 2, up to Pe = 2.
   high_peclet   Whether anywhere |c- - c+| > 1.02 (c- + c+) >= 0. For central differences that is
                 Pe > 2.04. The 2% is a choice, which keeps rounding errors from counting. */
#include "comm/comm.h"
#include "stencil/multigrid/private.h"

#include <alloca.h>

/* About how many nodes each rank samples: a choice, which makes the cost negligible. */
enum { SAMPLED_NODES = 1000 };

PetscErrorCode stencil_statistics(Mat A, StencilStatistics *statistics) {
  const Stencil *stencil = mat_stencil(A);
  const int *size = stencil->shape.size;
  /* A step that divides the lines' length would sample the same few columns. */
  int step = stencil->nodes / SAMPLED_NODES + 1;
  while (step > 1 && size[0] % step == 0)
    step++;
  const int results = stencil->shape.fields * STATISTICS_SUMS;
  double *sums = alloca(results * sizeof *sums);
  double total[STATISTICS_SUMS] = {0}, *gathered;
  PetscCall(results_open(A->place, results, sums, &gathered));
  for (int f = 0; f < stencil->shape.fields; f++) {
    const StatisticsArgs args = {
        star_arrays(stencil, f, f, A->place), {size[0], size[1], size[2]}, step};
    PetscCall(launch_reduction_in_place(A->place, &sum_statistics, stencil->nodes / step, &args,
                                        gathered + (ptrdiff_t)f * STATISTICS_SUMS));
  }
  PetscCall(results_collect(A->place, results, sums));
  for (int n = 0; n < results; n++)
    total[n % STATISTICS_SUMS] += sums[n] * step;
  PetscCall(comm_sum(A->object.comm, STATISTICS_SUMS, total));
  const double samples = fmax(total[SUM_COUPLED_AXES], 1);
  *statistics = (StencilStatistics){.strength = {total[0], total[1], total[2]},
                                    .log_coupling = total[SUM_LOG_COUPLING] / samples,
                                    .asymmetry = sqrt(sqrt(total[SUM_ASYMMETRY] / samples)),
                                    .high_peclet = total[SUM_HIGH_PECLET] > 0};
  return PETSC_SUCCESS;
}
