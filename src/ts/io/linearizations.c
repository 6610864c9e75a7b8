/* The state that a march keeps inside its solver. A lagged Jacobian or preconditioner belongs to an
   earlier stage, and so do the choices that outlast new values, such as the prolongators of
   algebraic multigrid or the pivots of an LU factorisation. A checkpoint holds none of these, but
   the stages at which they were made, and a restart makes them again in the same order. */
#include "base/choices.h"
#include "comm/comm.h"
#include "ts/io/io.h"

/* What was made at a stage, from the earliest to the latest. */
enum { CHOICES, PRECONDITIONER, JACOBIAN, USES };
enum { ITERATE, Z, UDOT, B, PARTS };
enum { NO_POINT = -1 };

typedef struct {
  double time;
  double shift;
  bool imex;
  bool has[PARTS];
  Vec part[PARTS];
} Point;

typedef struct Linearizations {
  Point points[USES];
  PetscInt point_of[USES];
  uint64_t seen_builds;
  uint64_t seen_choices;
  bool has_begun;
} Linearizations;

static PetscErrorCode clear(Linearizations *kept) {
  for (int use = 0; use < USES; use++) {
    Vec *part = kept->points[use].part;
    PetscCall(DESTROY_ALL(&part[ITERATE], &part[Z], &part[UDOT], &part[B]));
    kept->point_of[use] = NO_POINT;
  }
  kept->has_begun = false;
  return PETSC_SUCCESS;
}

static PetscErrorCode provide(TS ts) {
  if (ts->linearizations)
    return PETSC_SUCCESS;
  PetscCall(PetscNew(&ts->linearizations));
  return clear(ts->linearizations);
}

PetscErrorCode linearizations_destroy(TS ts) {
  if (!ts->linearizations)
    return PETSC_SUCCESS;
  if (ts->snes)
    SET_CALLBACK(ts->snes->after_jacobian, NULL, NULL);
  PetscCall(clear(ts->linearizations));
  return PetscFree(ts->linearizations);
}

/* Whether the next stage may go on with the last Jacobian or preconditioner. */
static bool may_keep_matrix(TS ts) {
  const StageMatrix *last = &ts->setup.matrix;
  return snes_has_lags(ts->snes) || last->is_constant || (last->has_product && !last->changes);
}

static void mark_as_seen(TS ts) {
  ts->linearizations->seen_builds = ts->snes->ksp->pc->built.count;
  ts->linearizations->seen_choices = lasting_choices;
}

/* Notes what has been built from the last Jacobian. */
static PetscErrorCode note_builds(TS ts) {
  Linearizations *kept = ts->linearizations;
  if (kept->seen_builds != ts->snes->ksp->pc->built.count) {
    bool has_chosen = kept->seen_choices != lasting_choices;
    PetscCall(comm_any(ts->object.comm, &has_chosen));
    kept->point_of[PRECONDITIONER] = kept->point_of[JACOBIAN];
    if (has_chosen)
      kept->point_of[CHOICES] = kept->point_of[JACOBIAN];
  }
  mark_as_seen(ts);
  return PETSC_SUCCESS;
}

/* Only the first Jacobian tells whether the preconditioner makes lasting choices. If it makes none
   and nothing lags, the later ones are not kept. */
static PetscErrorCode keep_point(SNES snes, void *stepper) {
  TS ts = stepper;
  Linearizations *kept = ts->linearizations;
  PetscCall(note_builds(ts));
  kept->point_of[JACOBIAN] = NO_POINT;
  if (kept->has_begun && kept->point_of[CHOICES] == NO_POINT && !snes_has_lags(snes)) {
    PetscCall(clear(kept));
    kept->has_begun = true;
    return PETSC_SUCCESS;
  }
  kept->has_begun = true;
  PetscInt unused = 0;
  while (unused == kept->point_of[CHOICES] || unused == kept->point_of[PRECONDITIONER])
    unused++;
  kept->point_of[JACOBIAN] = unused;
  Point *point = &kept->points[unused];
  const Stage *stage = &ts->attempt.stage;
  const Vec parts[PARTS] = {snes->x, stage->z, stage->udot, stage->b};
  point->time = stage->time;
  point->shift = stage->shift;
  point->imex = stage->imex;
  for (int k = 0; k < PARTS; k++) {
    point->has[k] = parts[k];
    if (parts[k]) {
      PetscCall(PROVIDE_ALL(ts->u, &point->part[k]));
      PetscCall(VecCopy(parts[k], point->part[k]));
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode linearizations_follow(TS ts) {
  if (!ts->method->is_implicit)
    return PETSC_SUCCESS;
  PetscCall(provide(ts));
  SET_CALLBACK(ts->snes->after_jacobian, keep_point, ts);
  return PETSC_SUCCESS;
}

static PetscErrorCode archive_point(TS ts, Archive *archive, int number, Point *point) {
  static const char *const part_names[PARTS] = {"iterate", "z", "udot", "b"};
  char name[64];
  double numbers[3 + PARTS] = {point->time, point->shift, point->imex};
  for (int k = 0; k < PARTS; k++)
    numbers[3 + k] = point->has[k];
  PetscCall(PetscSNPrintf(name, sizeof name, "stage %d", number));
  PetscCall(archive_reals(archive, name, 3 + PARTS, numbers));
  point->time = numbers[0];
  point->shift = numbers[1];
  point->imex = numbers[2] != 0;
  for (int k = 0; k < PARTS; k++) {
    point->has[k] = numbers[3 + k] != 0;
    if (!point->has[k])
      continue;
    PetscCall(PetscSNPrintf(name, sizeof name, "stage %d %s", number, part_names[k]));
    PetscCall(PROVIDE_ALL(ts->u, &point->part[k]));
    PetscCall(state_archive_vector(ts, archive, name, point->part[k]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode linearize_again(TS ts, const Point *point, bool builds_preconditioner) {
  SNES snes = ts->snes;
  const Stage stage = {.time = point->time,
                       .shift = point->shift,
                       .z = point->part[Z],
                       .udot = point->has[UDOT] ? point->part[UDOT] : NULL,
                       .b = point->has[B] ? point->part[B] : NULL,
                       .imex = point->imex};
  PetscCall(ts_prepare_stage(ts, &stage, point->part[ITERATE]));
  PetscCall(object_assign(&snes->x, point->part[ITERATE]));
  PetscCall(object_assign(&snes->b, stage.b));
  PetscCall(SNESSetUp(snes));
  if (!snes->method->uses_jacobian)
    return PETSC_SUCCESS;
  snes->run.f_is_current = false;
  PetscCall(snes_refresh(snes));
  snes->settings.jacobian_lag.age = snes->settings.preconditioner_lag.age = 0;
  PetscCall(snes_linearize(snes));
  if (!builds_preconditioner)
    return PETSC_SUCCESS;
  PetscCall(KSPSetUp(snes->ksp));
  PetscCall(KSPSetUpOnBlocks(snes->ksp));
  /* Some of a set-up waits for the first use, as the eigenvalue estimates of smoothers do. */
  return snes->ksp->pc->failure ? PETSC_SUCCESS : PCApply(snes->ksp->pc, snes->f, snes->setup.y);
}

static PetscErrorCode replay(TS ts, const PetscInt ages[2]) {
  const Linearizations *kept = ts->linearizations;
  SNES snes = ts->snes;
  SET_CALLBACK(snes->after_jacobian, NULL, NULL);
  PetscInt last = NO_POINT;
  for (int use = 0; use < USES; use++) {
    const PetscInt point = kept->point_of[use];
    if (point != NO_POINT && point != last)
      PetscCall(linearize_again(ts, &kept->points[point], use != JACOBIAN));
    last = point;
  }
  const bool has_jacobian = kept->point_of[JACOBIAN] != NO_POINT;
  snes->settings.jacobian_lag.age = has_jacobian ? ages[0] : 0;
  snes->settings.preconditioner_lag.age = has_jacobian ? ages[1] : 0;
  return has_jacobian && snes->run.reason >= 0 ? linear_note_matrix(ts) : PETSC_SUCCESS;
}

/* It decides when the lasting choices are made anew. */
static PetscErrorCode archive_wear(Archive *archive, PC pc) {
  double wear[] = {pc->wear.setup == pc->built.count, pc->wear.iterations_per_digit,
                   pc->wear.extra_iterations};
  if (!archive->reads || archive_has(archive, "wear"))
    PetscCall(archive_reals(archive, "wear", 3, wear));
  if (archive->reads)
    pc->wear = (Wear){wear[0] != 0 ? pc->built.count : 0, wear[1], wear[2]};
  return PETSC_SUCCESS;
}

/* A restart may use another type, which then starts afresh. */
static PetscErrorCode archive_learning(Archive *archive, PC pc) {
  if (!pc->method || !pc->method->numbers ||
      (archive->reads && !archive_has(archive, pc->method->name)))
    return PETSC_SUCCESS;
  int count;
  double *numbers = pc->method->numbers(pc, &count);
  return archive_reals(archive, pc->method->name, count, numbers);
}

PetscErrorCode linearizations_archive(TS ts, Archive *archive) {
  SNES snes = ts->snes;
  Linearizations *kept = ts->linearizations;
  const bool has_linearized = kept && kept->has_begun && snes->settings.jacobian_lag.age > 0;
  if (!ts->method->is_implicit || !(archive->reads ? archive_has(archive, "lags") : has_linearized))
    return PETSC_SUCCESS;
  PetscInt ages[] = {snes->settings.jacobian_lag.age, snes->settings.preconditioner_lag.age};
  PetscInt point_of[USES] = {NO_POINT, NO_POINT, NO_POINT};
  if (!archive->reads) {
    PetscCall(note_builds(ts));
    PetscCall(PetscArraycpy(point_of, kept->point_of, may_keep_matrix(ts) ? USES : 1));
  }
  PetscCall(provide(ts));
  kept = ts->linearizations;
  PetscCall(archive_ints(archive, "lags", 2, ages));
  PetscCall(archive_ints(archive, "stages", USES, point_of));
  for (int number = 0; number < USES; number++) {
    if (point_of[CHOICES] == number || point_of[PRECONDITIONER] == number ||
        point_of[JACOBIAN] == number)
      PetscCall(archive_point(ts, archive, number, &kept->points[number]));
  }
  if (snes->ksp)
    PetscCall(archive_learning(archive, snes->ksp->pc));
  if (!archive->reads)
    return snes->ksp ? archive_wear(archive, snes->ksp->pc) : PETSC_SUCCESS;
  for (int use = 0; use < USES; use++)
    kept->point_of[use] = point_of[use] >= 0 && point_of[use] < USES ? point_of[use] : NO_POINT;
  kept->has_begun = kept->point_of[CHOICES] != NO_POINT || kept->point_of[JACOBIAN] != NO_POINT;
  PetscCall(replay(ts, ages));
  if (!kept->has_begun || !snes->ksp)
    return PETSC_SUCCESS;
  mark_as_seen(ts);
  return archive_wear(archive, snes->ksp->pc);
}
