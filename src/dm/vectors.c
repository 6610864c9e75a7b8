/* A DM's vectors and matrices: making them, lending work vectors, and ghost updates. */
#include "base/event.h"
#include "dm/private.h"
#include "mat/mat.h"
#include <string.h>

bool dm_has_rows(DM dm, PetscInt rows) {
  const Layout *layout;
  return DM_CAN(dm, get_layout) && dm->is_set_up &&
         dm->method->get_layout(dm, &layout) == PETSC_SUCCESS && layout->global == rows;
}

PetscErrorCode dm_attach(Vec x, DM dm, bool is_global) {
  static const VecHooks plain = {NULL, NULL, NULL};
  return vec_set_grid(x, dm,
                      is_global && dm->method->vector_hooks ? dm->method->vector_hooks : &plain);
}

PetscErrorCode VecSetDM(Vec x, DM dm) {
  CHECK_OBJECT(x, vec_class);
  if (dm)
    CHECK_DM(dm);
  return dm_attach(x, dm, dm_has_rows(dm, x->layout.global) && x->object.ranks == dm->object.ranks);
}

PetscErrorCode VecGetDM(Vec x, DM *dm) {
  CHECK_OBJECT(x, vec_class);
  GIVE(dm, (DM)x->grid);
  return PETSC_SUCCESS;
}

PetscErrorCode dm_number_vector(Vec x) {
  ISLocalToGlobalMapping mapping;
  PetscCall(DMGetLocalToGlobalMapping((DM)x->grid, &mapping));
  return VecSetLocalToGlobalMapping(x, mapping);
}

static PetscErrorCode number_matrix(Mat A) {
  ISLocalToGlobalMapping mapping;
  PetscCall(DMGetLocalToGlobalMapping((DM)A->grid, &mapping));
  return MatSetLocalToGlobalMapping(A, mapping, mapping);
}

PetscErrorCode dm_adopt_matrix(DM dm, Mat A) {
  static const MatHooks hooks = {.number = number_matrix};
  A->vec_place = dm->place;
  return mat_set_grid(A, dm, &hooks);
}

PetscErrorCode dm_create_empty_matrix(DM dm, const Layout *rows, const Layout *columns,
                                      MatType type, Mat *A) {
  PetscCall(MatCreate(dm->object.comm, A));
  PetscCall(MatSetSizes(*A, rows->local, columns->local, rows->global, columns->global));
  PetscCall(MatSetBlockSizes(*A, rows->block, columns->block));
  PetscCall(MatSetType(*A, type));
  return MatSetUp(*A);
}

PetscErrorCode MatSetDM(Mat A, DM dm) {
  static const MatHooks no_hooks = {NULL, NULL};
  CHECK_OBJECT(A, mat_class);
  if (dm)
    CHECK_OBJECT(dm, dm_class);
  if (A->grid == (PetscObject)dm)
    return PETSC_SUCCESS;
  /* The numbering outlives the grid that it came from. */
  if (A->hooks && A->hooks->number)
    PetscCall(A->hooks->number(A));
  return mat_set_grid(A, dm, &no_hooks);
}

PetscErrorCode MatGetDM(Mat A, DM *dm) {
  CHECK_OBJECT(A, mat_class);
  GIVE(dm, (DM)A->grid);
  return PETSC_SUCCESS;
}

static PetscErrorCode create_vector(DM dm, bool is_local, Vec *vector) {
  CHECK_POINTER(vector);
  if (is_local) {
    CHECK_DM_CAN(dm, create_local_vector, "DMShellSetCreateLocalVector");
    PetscCall(dm->method->create_local_vector(dm, vector));
  } else {
    CHECK_DM_CAN(dm, create_global_vector, "DMShellSetCreateGlobalVector");
    PetscCall(dm->method->create_global_vector(dm, vector));
  }
  return dm_attach(*vector, dm, !is_local);
}

PetscErrorCode DMCreateGlobalVector(DM dm, Vec *global) {
  return create_vector(dm, false, global);
}

PetscErrorCode DMCreateLocalVector(DM dm, Vec *local) {
  return create_vector(dm, true, local);
}

PetscErrorCode DMCreateMatrix(DM dm, Mat *A) {
  CHECK_DM_CAN(dm, create_matrix, "DMShellSetCreateMatrix");
  CHECK_POINTER(A);
  return dm->method->create_matrix(dm, A);
}

PetscErrorCode DMSetMatrixPreallocateOnly(DM dm, PETSC_UNUSED PetscBool only) {
  CHECK_DM(dm);
  return PETSC_SUCCESS;
}

PetscErrorCode DMCreateColoring(DM dm, ISColoringType type, ISColoring *coloring) {
  CHECK_DM_CAN(dm, create_coloring, "");
  CHECK_POINTER(coloring);
  return dm->method->create_coloring(dm, type, coloring);
}

PetscErrorCode DMGetLocalToGlobalMapping(DM dm, ISLocalToGlobalMapping *map) {
  CHECK_DM_CAN(dm, get_mapping, "");
  CHECK_POINTER(map);
  return dm->method->get_mapping(dm, map);
}

/* A vector that the DM owns and lends. It refers to the DM only while it is lent, so that the two
   do not keep each other alive. */
typedef struct WorkVector {
  struct WorkVector *next;
  Vec vector;
  char *name; /* NULL unless it is from DMGetNamedGlobalVector() or DMGetNamedLocalVector() */
  bool is_local;
  bool is_lent;
} WorkVector;

static bool serves(const WorkVector *work, bool is_local, const char *name) {
  if (work->is_local != is_local)
    return false;
  return name ? work->name && strcmp(work->name, name) == 0 : !work->name && !work->is_lent;
}

static PetscErrorCode lend(DM dm, bool is_local, const char *name, Vec *vector) {
  CHECK_DM(dm);
  CHECK_POINTER(vector);
  WorkVector **link = &dm->work_vectors;
  while (*link && !serves(*link, is_local, name))
    link = &(*link)->next;
  WorkVector *work = *link;
  if (!work) {
    TEMPORARY(Vec, made);
    SCOPED char *copy = NULL;
    PetscCall(create_vector(dm, is_local, &made));
    PetscCall(PetscStrallocpy(name, &copy));
    PetscCall(PetscNew(&work));
    *work = (WorkVector){.vector = made, .name = copy, .is_local = is_local};
    made = NULL;
    copy = NULL;
    while (*link) /* a shell's callback may have borrowed a vector too */
      link = &(*link)->next;
    *link = work;
  }
  PetscCheck(!work->is_lent, dm->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The vector named %s is already in use: restore it first", name);
  work->is_lent = true;
  *vector = work->vector;
  return dm_attach(*vector, dm, !is_local);
}

/* As in PETSc, any Restore takes any kind of vector, and one that was not lent is left alone. */
static PetscErrorCode take_back(DM dm, Vec *vector) {
  CHECK_DM(dm);
  CHECK_POINTER(vector);
  WorkVector *work = dm->work_vectors;
  while (work && work->vector != *vector)
    work = work->next;
  *vector = NULL;
  if (!work)
    return PETSC_SUCCESS;
  work->is_lent = false;
  if (work->vector->loans.count)
    PetscCall(vec_end_loans(work->vector));
  return dm_attach(work->vector, NULL, false);
}

PetscErrorCode dm_drop_work_vectors(DM dm, bool all) {
  for (WorkVector **link = &dm->work_vectors; *link;) {
    WorkVector *work = *link;
    if (!all && (work->is_lent || work->name)) {
      link = &work->next;
      continue;
    }
    *link = work->next;
    if (!work->is_lent) /* a lent one outlives its DM only if the user has destroyed it */
      PetscCall(VecDestroy(&work->vector));
    PetscCall(PetscFree2(work->name, work));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode DMClearGlobalVectors(DM dm) {
  CHECK_DM(dm);
  return dm_drop_work_vectors(dm, false);
}

PetscErrorCode DMGetGlobalVector(DM dm, Vec *global) {
  return lend(dm, false, NULL, global);
}

PetscErrorCode DMRestoreGlobalVector(DM dm, Vec *global) {
  return take_back(dm, global);
}

PetscErrorCode DMGetLocalVector(DM dm, Vec *local) {
  return lend(dm, true, NULL, local);
}

PetscErrorCode DMRestoreLocalVector(DM dm, Vec *local) {
  return take_back(dm, local);
}

PetscErrorCode DMGetNamedGlobalVector(DM dm, const char *name, Vec *global) {
  CHECK_POINTER(name);
  return lend(dm, false, name, global);
}

PetscErrorCode DMRestoreNamedGlobalVector(DM dm, PETSC_UNUSED const char *name, Vec *global) {
  return take_back(dm, global);
}

PetscErrorCode DMGetNamedLocalVector(DM dm, const char *name, Vec *local) {
  CHECK_POINTER(name);
  return lend(dm, true, name, local);
}

PetscErrorCode DMRestoreNamedLocalVector(DM dm, PETSC_UNUSED const char *name, Vec *local) {
  return take_back(dm, local);
}

static PetscErrorCode has_named(DM dm, bool is_local, const char *name, PetscBool *has) {
  CHECK_DM(dm);
  CHECK_POINTER(name);
  const WorkVector *work = dm->work_vectors;
  while (work && !serves(work, is_local, name))
    work = work->next;
  GIVE(has, work != NULL);
  return PETSC_SUCCESS;
}

PetscErrorCode DMHasNamedGlobalVector(DM dm, const char *name, PetscBool *has) {
  return has_named(dm, false, name, has);
}

PetscErrorCode DMHasNamedLocalVector(DM dm, const char *name, PetscBool *has) {
  return has_named(dm, true, name, has);
}

PetscErrorCode dm_update_is_done(PETSC_UNUSED DM dm, PETSC_UNUSED Vec from,
                                 PETSC_UNUSED InsertMode mode, PETSC_UNUSED Vec to) {
  return PETSC_SUCCESS;
}

PetscErrorCode DMGlobalToLocalBegin(DM dm, Vec global, InsertMode mode, Vec local) {
  LOG_EVENT("DMGlobalToLocal");
  CHECK_DM_CAN(dm, global_to_local.begin, "DMShellSetGlobalToLocal");
  return dm->method->global_to_local.begin(dm, global, mode, local);
}

PetscErrorCode DMGlobalToLocalEnd(DM dm, Vec global, InsertMode mode, Vec local) {
  LOG_EVENT("DMGlobalToLocalEnd");
  CHECK_DM_CAN(dm, global_to_local.end, "DMShellSetGlobalToLocal");
  return dm->method->global_to_local.end(dm, global, mode, local);
}

PetscErrorCode DMGlobalToLocal(DM dm, Vec global, InsertMode mode, Vec local) {
  LOG_EVENT("DMGlobalToLocal");
  CHECK_DM_CAN(dm, global_to_local.begin, "DMShellSetGlobalToLocal");
  PetscCall(dm->method->global_to_local.begin(dm, global, mode, local));
  return dm->method->global_to_local.end(dm, global, mode, local);
}

PetscErrorCode DMLocalToGlobalBegin(DM dm, Vec local, InsertMode mode, Vec global) {
  LOG_EVENT("DMLocalToGlobal");
  CHECK_DM_CAN(dm, local_to_global.begin, "DMShellSetLocalToGlobal");
  return dm->method->local_to_global.begin(dm, local, mode, global);
}

PetscErrorCode DMLocalToGlobalEnd(DM dm, Vec local, InsertMode mode, Vec global) {
  LOG_EVENT("DMLocalToGlobalEnd");
  CHECK_DM_CAN(dm, local_to_global.end, "DMShellSetLocalToGlobal");
  return dm->method->local_to_global.end(dm, local, mode, global);
}

PetscErrorCode DMLocalToGlobal(DM dm, Vec local, InsertMode mode, Vec global) {
  LOG_EVENT("DMLocalToGlobal");
  CHECK_DM_CAN(dm, local_to_global.begin, "DMShellSetLocalToGlobal");
  PetscCall(dm->method->local_to_global.begin(dm, local, mode, global));
  return dm->method->local_to_global.end(dm, local, mode, global);
}

PetscErrorCode DMLocalToLocalBegin(DM dm, Vec from, InsertMode mode, Vec to) {
  LOG_EVENT("DMLocalToLocal");
  CHECK_DM_CAN(dm, local_to_local.begin, "DMShellSetLocalToLocal");
  return dm->method->local_to_local.begin(dm, from, mode, to);
}

PetscErrorCode DMLocalToLocalEnd(DM dm, Vec from, InsertMode mode, Vec to) {
  LOG_EVENT("DMLocalToLocalEnd");
  CHECK_DM_CAN(dm, local_to_local.end, "DMShellSetLocalToLocal");
  return dm->method->local_to_local.end(dm, from, mode, to);
}
