/* What a checkpoint says of its problem, and what it holds of the march and of the program. */
#include "ts/io/io.h"

DM ts_solution_dm(TS ts) {
  return (!ts->dm || ts->dm->method == &dm_shell) && ts->u->grid ? (DM)ts->u->grid : ts->dm;
}

static PetscErrorCode describe_grid(TS ts, Text *text) {
  DM dm = ts_solution_dm(ts);
  if (!dm_is_grid(dm))
    return text_append(text, "no DMDA");
  PetscInt dimension;
  PetscInt nodes[3];
  PetscInt fields;
  DMBoundaryType ends[3];
  PetscCall(DMDAGetInfo(dm, &dimension, &nodes[0], &nodes[1], &nodes[2], NULL, NULL, NULL, &fields,
                        NULL, &ends[0], &ends[1], &ends[2], NULL));
  for (int axis = 0; axis < dimension; axis++)
    PetscCall(text_append(text, "%s%" PetscInt_FMT "%s", axis ? " x " : "", nodes[axis],
                          ends[axis] == DM_BOUNDARY_PERIODIC ? " periodic" : ""));
  return text_append(text, " points, dof %" PetscInt_FMT, fields);
}

static PetscErrorCode archive_problem(TS ts, Archive *archive) {
  DM dm = ts_solution_dm(ts);
  SCOPED Text grid = {0};
  char size[32];
  PetscCall(describe_grid(ts, &grid));
  PetscCall(PetscSNPrintf(size, sizeof size, "%" PetscInt_FMT " unknowns", ts->u->layout.global));
  PetscCall(archive_fact(archive, "grid", grid.data));
  PetscCall(archive_fact(archive, "size", size));
  PetscInt ranks = ts->object.ranks;
  PetscCall(archive_int(archive, "ranks", &ranks));
  if (ranks == ts->object.ranks || dm_is_grid(dm))
    return PETSC_SUCCESS;
  PetscCheck(!dm || !dm->object.type || dm->method == &dm_shell ||
                 (ts->u->hooks && ts->u->hooks->load),
             archive->comm, PETSC_ERR_FILE_UNEXPECTED,
             "Cannot restart from %s: the numbering of a %s DM depends on the ranks. Run on the "
             "%" PetscInt_FMT " that wrote it",
             archive->path, dm->object.type, ranks);
  return PetscFPrintf(archive->comm, stderr,
                      "Krill: %s was written on %" PetscInt_FMT
                      " ranks, and is read on %d. That is "
                      "right only if the program numbers its unknowns alike on both.\n",
                      archive->path, ranks, ts->object.ranks);
}

PetscErrorCode state_archive_vector(TS ts, Archive *archive, const char *name, Vec x) {
  DM dm = ts_solution_dm(ts);
  if (x->hooks || !dm_is_grid(dm) || !dm_has_rows(dm, x->layout.global))
    return archive_vector(archive, name, x);
  TEMPORARY(Vec, on_grid);
  PetscCall(DMCreateGlobalVector(dm, &on_grid));
  if (!layout_equal(&x->layout, &on_grid->layout))
    return archive_vector(archive, name, x);
  if (!archive->reads)
    PetscCall(VecCopy(x, on_grid));
  PetscCall(archive_vector(archive, name, on_grid));
  return archive->reads ? VecCopy(on_grid, x) : PETSC_SUCCESS;
}

static PetscErrorCode archive_own(TS ts, Archive *archive, const ProgramState *own) {
  for (; own; own = own->next) {
    SCOPED Text name = {0};
    PetscCall(text_append(&name, "program's %s", own->name));
    PetscCall(own->vector ? state_archive_vector(ts, archive, name.data, own->vector)
                          : archive_reals(archive, name.data, own->count, own->values));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode archive_carried(TS ts, Archive *archive, const Carried *item) {
  if (item->kind == CARRIED_REALS)
    return archive_reals(archive, item->name, item->count, item->at);
  if (item->kind == CARRIED_INTS)
    return archive_ints(archive, item->name, item->count, item->at);
  if (item->kind == CARRIED_FLAGS)
    return archive_flags(archive, item->name, item->count, item->at);
  for (int k = 0; k < item->count; k++)
    PetscCall(state_archive_vector(ts, archive, item->name, ((Vec *)item->at)[k]));
  return PETSC_SUCCESS;
}

/* The solutions at the evaluation times that have passed. Later times may be added. */
static PetscErrorCode archive_evaluations(TS ts, Archive *archive) {
  static const char name[] = "evaluation times";
  PetscInt count, passed = 0;
  const double *wanted;
  double *times;
  Vec *solutions;
  PetscCall(TSGetEvaluationSolutions(ts, &count, &wanted, &solutions));
  if (archive->reads ? !archive_has(archive, name) : !count)
    return PETSC_SUCCESS;
  PetscCall(archive_int(archive, "evaluations", &count));
  SCRATCH(double, reached, count);
  PetscCall(PetscArraycpy(reached, wanted, archive->reads ? 0 : count));
  PetscCall(archive_reals(archive, name, count, reached));
  if (archive->reads) {
    PetscInt all;
    PetscCall(TSGetEvaluationTimes(ts, &all, &wanted));
    for (PetscInt k = 0; k < all && passed < count; k++)
      passed += wanted[k] == reached[passed];
    PetscCheck(passed == count, archive->comm, PETSC_ERR_FILE_UNEXPECTED,
               "Cannot restart from %s: it was written with the evaluation time %g. Keep the times "
               "that have passed, or give -ts_restart_solution_only",
               archive->path, reached[passed]);
    PetscCall(evaluations_reserve(ts, count, &times, &solutions));
    PetscCall(PetscArraycpy(times, reached, count));
  }
  for (PetscInt k = 0; k < count; k++)
    PetscCall(state_archive_vector(ts, archive, "evaluation", solutions[k]));
  return PETSC_SUCCESS;
}

PetscErrorCode state_archive(TS ts, const ProgramState *own, bool solution_only, Archive *archive) {
  PetscCall(archive_problem(ts, archive));
  PetscCall(archive_own(ts, archive, own));
  if (!solution_only) {
    archive->cure = "To change the method or its settings, give -ts_restart_solution_only";
    PetscCall(archive_fact(archive, "method", ts->object.type));
  }
  CarriedList list;
  ts_list_carried(ts, &list);
  for (const Carried *item = list.item; item < list.item + list.count; item++) {
    const bool places_solution =
        item->at == &ts->u || item->at == &ts->run.time || item->at == &ts->run.steps;
    if (!solution_only || places_solution)
      PetscCall(archive_carried(ts, archive, item));
  }
  if (archive->reads)
    ts_adopt_carried(ts);
  return solution_only ? PETSC_SUCCESS : archive_evaluations(ts, archive);
}
