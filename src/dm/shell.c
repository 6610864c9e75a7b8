/* DMShell: a DM made of the program's functions. Each shell has a method table of its own, which
   the DMShellSet calls fill in, so a solver sees exactly what the program has provided. */
#include "dm/private.h"
#include "mat/mat.h"
#include <petscdmshell.h>

typedef struct {
  DMMethod method;
  void *context;
  PetscCtxDestroyFn *destroy_context;
  /* The program's functions that the table reaches through a wrapper. */
  PetscErrorCode (*create_matrix)(DM dm, Mat *A);
  PetscErrorCode (*create_interpolation)(DM coarse, DM fine, Mat *interpolation, Vec *scale);
  /* Models to copy, and scatters to apply, in place of functions. */
  Vec global;
  Vec local;
  Mat matrix;
  VecScatter global_to_local;
  VecScatter local_to_global;
  VecScatter local_to_local;
} Shell;

static Shell *shell_of(DM dm) {
  return dm->object.type == dm_shell.name ? dm->data : NULL;
}

/* Opens a setter. As in PETSc, it does nothing to a DM of another type. */
#define SHELL_TO_SET(name, dm)                                                                     \
  CHECK_DM(dm);                                                                                    \
  Shell *name = shell_of(dm);                                                                      \
  if (!name)                                                                                       \
  return PETSC_SUCCESS

static PetscErrorCode create(DM dm) {
  Shell *shell = dm->data;
  shell->method = dm_shell;
  dm->method = &shell->method;
  return PETSC_SUCCESS;
}

static PetscErrorCode destroy(DM dm) {
  Shell *shell = dm->data;
  if (shell->destroy_context && shell->context)
    PetscCall(shell->destroy_context(&shell->context));
  return DESTROY_ALL(&shell->global, &shell->local, &shell->matrix, &shell->global_to_local,
                     &shell->local_to_global, &shell->local_to_local);
}

const DMMethod dm_shell = {
    .name = DMSHELL, .data_bytes = sizeof(Shell), .create = create, .destroy = destroy};

PetscErrorCode DMShellCreate(MPI_Comm comm, DM *dm) {
  PetscCall(DMCreate(comm, dm));
  return DMSetType(*dm, DMSHELL);
}

PetscErrorCode DMShellSetContext(DM dm, void *context) {
  SHELL_TO_SET(shell, dm);
  shell->context = context;
  return PETSC_SUCCESS;
}

static PetscErrorCode check_shell(DM dm) {
  CHECK_DM(dm);
  PetscCheck(shell_of(dm), dm->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument dm is not a DMShell: see DMGetApplicationContext()");
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellGetContext(DM dm, void *context) {
  PetscCall(check_shell(dm));
  CHECK_POINTER(context);
  *(void **)context = shell_of(dm)->context;
  return PETSC_SUCCESS;
}

#define SHELL_GETTER(Name, field)                                                                  \
  CHECKED_GETTER(DMShellGet##Name, DM, dm, PetscCall(check_shell(dm)),                             \
                 __typeof__(shell_of(dm)->field), shell_of(dm)->field)
SHELL_GETTER(GlobalVector, global)
SHELL_GETTER(Coarsen, method.coarsen)
SHELL_GETTER(Refine, method.refine)
SHELL_GETTER(CreateInterpolation, create_interpolation)
SHELL_GETTER(CreateRestriction, method.create_restriction)
SHELL_GETTER(CreateInjection, method.create_injection)
SHELL_GETTER(CreateSubDM, method.create_sub_dm)

PetscErrorCode DMShellSetDestroyContext(DM dm, PetscCtxDestroyFn *destroy_context) {
  SHELL_TO_SET(shell, dm);
  shell->destroy_context = destroy_context;
  return PETSC_SUCCESS;
}

/* From the program's function, or like its model matrix, or else to fit the global vectors. */
static PetscErrorCode create_matrix(DM dm, Mat *A) {
  const Shell *shell = dm->data;
  Mat model = shell->matrix;
  TEMPORARY(Vec, x);
  if (shell->create_matrix) {
    PetscCall(shell->create_matrix(dm, A));
  } else if (model && model->assembled) {
    PetscCall(MatDuplicate(model, MAT_DO_NOT_COPY_VALUES, A));
  } else if (model) {
    PetscCall(dm_create_empty_matrix(dm, &model->rows, &model->columns, model->object.type, A));
  } else {
    PetscCall(DMCreateGlobalVector(dm, &x));
    MatType type = dm->asked_mat_type ? dm->mat_type : mat_type_for(x->place);
    PetscCall(dm_create_empty_matrix(dm, &x->layout, &x->layout, type, A));
  }
  /* A matrix from an inner DMDA keeps that DM, and with it MatSetValuesStencil(). */
  return (*A)->grid ? PETSC_SUCCESS : MatSetDM(*A, dm);
}

static PetscErrorCode update_create_matrix(Shell *shell) {
  const bool can = shell->create_matrix || shell->matrix || shell->method.create_global_vector;
  shell->method.create_matrix = can ? create_matrix : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellSetCreateMatrix(DM dm, PetscErrorCode (*function)(DM, Mat *)) {
  SHELL_TO_SET(shell, dm);
  shell->create_matrix = function;
  return update_create_matrix(shell);
}

PetscErrorCode DMShellSetMatrix(DM dm, Mat model) {
  SHELL_TO_SET(shell, dm);
  CHECK_OBJECT(model, mat_class);
  PetscCall(MatSetUp(model));
  if (model->grid == &dm->object) /* or the two would keep each other alive */
    PetscCall(MatSetDM(model, NULL));
  PetscCall(object_assign(&shell->matrix, model));
  return update_create_matrix(shell);
}

PetscErrorCode DMShellSetCreateGlobalVector(DM dm, PetscErrorCode (*function)(DM, Vec *)) {
  SHELL_TO_SET(shell, dm);
  shell->method.create_global_vector = function;
  return update_create_matrix(shell);
}

PetscErrorCode DMShellSetCreateLocalVector(DM dm, PetscErrorCode (*function)(DM, Vec *)) {
  SHELL_TO_SET(shell, dm);
  shell->method.create_local_vector = function;
  return PETSC_SUCCESS;
}

/* Keeps a duplicate without a DM, since the program's vector may refer to this one. */
static PetscErrorCode keep_model(Vec model, Vec *kept) {
  TEMPORARY(Vec, duplicate);
  PetscCall(VecDuplicate(model, &duplicate));
  PetscCall(VecSetDM(duplicate, NULL));
  return object_assign(kept, duplicate);
}

static PetscErrorCode duplicate_global(DM dm, Vec *global) {
  return VecDuplicate(((Shell *)dm->data)->global, global);
}

static PetscErrorCode duplicate_local(DM dm, Vec *local) {
  return VecDuplicate(((Shell *)dm->data)->local, local);
}

PetscErrorCode DMShellSetGlobalVector(DM dm, Vec model) {
  SHELL_TO_SET(shell, dm);
  PetscCall(keep_model(model, &shell->global));
  if (!shell->method.create_global_vector)
    shell->method.create_global_vector = duplicate_global;
  return update_create_matrix(shell);
}

PetscErrorCode DMShellSetLocalVector(DM dm, Vec model) {
  SHELL_TO_SET(shell, dm);
  PetscCall(keep_model(model, &shell->local));
  if (!shell->method.create_local_vector)
    shell->method.create_local_vector = duplicate_local;
  return PETSC_SUCCESS;
}

/* Defines the two ways of giving a ghost update: as a pair of functions, and as a scatter. */
#define GHOST_UPDATE_SETTERS(Name, update)                                                         \
  PetscErrorCode DMShellSet##Name(DM dm, PetscErrorCode (*begin)(DM, Vec, InsertMode, Vec),        \
                                  PetscErrorCode (*end)(DM, Vec, InsertMode, Vec)) {               \
    SHELL_TO_SET(shell, dm);                                                                       \
    CHECK_POINTER(begin);                                                                          \
    CHECK_POINTER(end);                                                                            \
    shell->method.update = (GhostUpdate){begin, end};                                              \
    return PETSC_SUCCESS;                                                                          \
  }                                                                                                \
  static PetscErrorCode begin_##update(DM dm, Vec from, InsertMode mode, Vec to) {                 \
    return VecScatterBegin(((Shell *)dm->data)->update, from, to, mode, SCATTER_FORWARD);          \
  }                                                                                                \
  static PetscErrorCode end_##update(DM dm, Vec from, InsertMode mode, Vec to) {                   \
    return VecScatterEnd(((Shell *)dm->data)->update, from, to, mode, SCATTER_FORWARD);            \
  }                                                                                                \
  PetscErrorCode DMShellSet##Name##VecScatter(DM dm, VecScatter scatter) {                         \
    SHELL_TO_SET(shell, dm);                                                                       \
    CHECK_POINTER(scatter);                                                                        \
    PetscCall(object_assign(&shell->update, scatter));                                             \
    return DMShellSet##Name(dm, begin_##update, end_##update);                                     \
  }
GHOST_UPDATE_SETTERS(GlobalToLocal, global_to_local)
GHOST_UPDATE_SETTERS(LocalToGlobal, local_to_global)
GHOST_UPDATE_SETTERS(LocalToLocal, local_to_local)

PetscErrorCode DMShellSetCoarsen(DM dm, PetscErrorCode (*function)(DM, MPI_Comm, DM *)) {
  SHELL_TO_SET(shell, dm);
  shell->method.coarsen = function;
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellSetRefine(DM dm, PetscErrorCode (*function)(DM, MPI_Comm, DM *)) {
  SHELL_TO_SET(shell, dm);
  shell->method.refine = function;
  return PETSC_SUCCESS;
}

/* The program's function always gets a place for the scale, and need not fill it. */
static PetscErrorCode create_interpolation(DM coarse, DM fine, Mat *interpolation, Vec *scale) {
  TEMPORARY(Vec, given);
  PetscCall(((Shell *)coarse->data)->create_interpolation(coarse, fine, interpolation, &given));
  GIVE(scale, given);
  given = scale ? NULL : given;
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellSetCreateInterpolation(DM dm,
                                             PetscErrorCode (*function)(DM, DM, Mat *, Vec *)) {
  SHELL_TO_SET(shell, dm);
  shell->create_interpolation = function;
  shell->method.create_interpolation = function ? create_interpolation : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellSetCreateRestriction(DM dm, PetscErrorCode (*function)(DM, DM, Mat *)) {
  SHELL_TO_SET(shell, dm);
  shell->method.create_restriction = function;
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellSetCreateInjection(DM dm, PetscErrorCode (*function)(DM, DM, Mat *)) {
  SHELL_TO_SET(shell, dm);
  shell->method.create_injection = function;
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellSetCreateFieldDecomposition(DM dm, PetscErrorCode (*function)(DM, PetscInt *,
                                                                                    char ***, IS **,
                                                                                    DM **)) {
  SHELL_TO_SET(shell, dm);
  shell->method.create_field_decomposition = function;
  return PETSC_SUCCESS;
}

PetscErrorCode DMShellSetCreateSubDM(DM dm,
                                     PetscErrorCode (*function)(DM, PetscInt, const PetscInt[],
                                                                IS *, DM *)) {
  SHELL_TO_SET(shell, dm);
  shell->method.create_sub_dm = function;
  return PETSC_SUCCESS;
}
