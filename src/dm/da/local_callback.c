/* Calling a program's callbacks that work on a rank's part of a grid, as arrays indexed by
 * position. */
#include "dm/da/private.h"

/* A vector's array, which goes back when its block ends, also after an error. */
typedef struct {
  DM da;
  Vec vec;
  bool writes;
  void *array;
} Loan;

static PetscErrorCode borrow(DM da, Vec vec, bool writes, Loan *loan) {
  if (vec)
    PetscCall((writes ? DMDAVecGetArray : DMDAVecGetArrayRead)(da, vec, &loan->array));
  *loan = (Loan){da, vec, writes, loan->array};
  return PETSC_SUCCESS;
}

static PetscErrorCode end_loan(Loan *loan) {
  if (!loan->vec)
    return PETSC_SUCCESS;
  return (loan->writes ? DMDAVecRestoreArray : DMDAVecRestoreArrayRead)(loan->da, loan->vec,
                                                                        &loan->array);
}

PetscErrorCode local_vector_get(DM da, Vec global, LocalVector *local) {
  local->da = da;
  PetscCall(DMGetLocalVector(da, &local->vec));
  return global ? DMGlobalToLocal(da, global, INSERT_VALUES, local->vec) : PETSC_SUCCESS;
}

PetscErrorCode local_vector_restore(LocalVector *local) {
  return local->vec ? DMRestoreLocalVector(local->da, &local->vec) : PETSC_SUCCESS;
}

static PetscErrorCode call_on_arrays(DM da, const LocalCallback *callback, Vec x, Vec rate, Vec f) {
  DMDALocalInfo info;
  SCOPED_BY(end_loan) Loan in = {0};
  SCOPED_BY(end_loan) Loan in_rate = {0};
  SCOPED_BY(end_loan) Loan out = {0};
  PetscCall(DMDAGetLocalInfo(da, &info));
  PetscCall(borrow(da, x, false, &in));
  PetscCall(borrow(da, rate, false, &in_rate));
  PetscCall(borrow(da, f, true, &out));
  return callback->call(callback->context, &info, in.array, in_rate.array, out.array);
}

PetscErrorCode dmda_call_on_ghosted(DM da, const LocalCallback *callback, Vec x, Vec rate, Vec f) {
  if (callback->mode != ADD_VALUES)
    return call_on_arrays(da, callback, x, rate, f);
  SCOPED_BY(local_vector_restore) LocalVector sums = {0};
  PetscCall(local_vector_get(da, NULL, &sums));
  PetscCall(VecSet(sums.vec, 0));
  PetscCall(call_on_arrays(da, callback, x, rate, sums.vec));
  PetscCall(VecSet(f, 0));
  return DMLocalToGlobal(da, sums.vec, ADD_VALUES, f);
}

PetscErrorCode dmda_call_on_global(DM da, const LocalCallback *callback, Vec x, Vec rate, Vec f) {
  CHECK_GRID(da);
  SCOPED_BY(local_vector_restore) LocalVector ghosted = {0};
  SCOPED_BY(local_vector_restore) LocalVector ghosted_rate = {0};
  PetscCall(local_vector_get(da, x, &ghosted));
  if (rate)
    PetscCall(local_vector_get(da, rate, &ghosted_rate));
  return dmda_call_on_ghosted(da, callback, ghosted.vec, ghosted_rate.vec, f);
}

PetscErrorCode local_callback_check_mode(DM da, InsertMode mode) {
  PetscCheck(mode == INSERT_VALUES || mode == ADD_VALUES, da->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument mode must be INSERT_VALUES or ADD_VALUES");
  return PETSC_SUCCESS;
}
