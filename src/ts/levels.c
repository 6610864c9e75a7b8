/* A stage's equation on the coarser grids of -snes_type fas, and of -pc_type mg if that calls the
   program there.

   Its rate U' = udot + shift (U - z) would need the method's history on every grid. But a constant
   in U' does not change the Jacobian of an F with a constant mass matrix, and FAS's coarse
   right-hand side cancels it; for any other F, it changes only how fast the solver converges. So a
   coarse grid takes U' = shift (U - U_0), where U_0 is the first state that it sees in the stage.
 */
#include "base/sort.h"
#include "ts/ts.h"

/* What a coarse grid keeps. */
typedef struct {
  uint64_t stage; /* that `first` belongs to */
  Vec first;
  Vec rate;
} CoarseStage;

static PetscErrorCode destroy_stage(void *data) {
  SCOPED CoarseStage *coarse = data;
  return DESTROY_ALL(&coarse->first, &coarse->rate);
}

static PetscErrorCode find_stage(DM dm, Vec u, CoarseStage **found) {
  *found = object_attached(dm, "TS stage");
  if (*found)
    return PETSC_SUCCESS;
  PetscCall(PetscNew(found));
  PetscCall(object_attach(dm, "TS stage", *found, destroy_stage));
  PetscCall(PROVIDE_ALL(u, &(*found)->first, &(*found)->rate));
  PetscCall(VecSetDM((*found)->first, NULL)); /* or the grid would keep itself alive */
  return VecSetDM((*found)->rate, NULL);
}

static void exchange(GridVisit *visit) {
  TS ts = visit->ts;
  SWAP(ts->dm, visit->dm);
  SWAP(ts->attempt.stage.z, visit->z);
  SWAP(ts->attempt.stage.udot, visit->udot);
  SWAP(ts->setup.udot, visit->rate);
  SWAP(ts->setup.rhs_differences, visit->rhs_differences);
}

PetscErrorCode ts_enter_grid(TS ts, SNES snes, Vec u, GridVisit *visit) {
  if (!snes || !snes->dm || u->layout.global == ts->attempt.stage.z->layout.global)
    return PETSC_SUCCESS;
  CoarseStage *coarse;
  PetscCall(find_stage(snes->dm, u, &coarse));
  if (coarse->stage != ts->setup.stages)
    PetscCall(VecCopy(u, coarse->first));
  coarse->stage = ts->setup.stages;
  *visit = (GridVisit){ts, snes->dm, coarse->first, .rate = coarse->rate};
  exchange(visit);
  return PETSC_SUCCESS;
}

PetscErrorCode ts_leave_grid(GridVisit *visit) {
  if (visit->ts)
    exchange(visit);
  return MatDestroy(&visit->rhs_differences);
}
