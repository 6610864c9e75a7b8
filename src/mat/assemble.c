/* MatAssemblyBegin and MatAssemblyEnd: entries go to the ranks that own their rows, and the kind
   makes them part of its storage. */
#include "mat/private.h"

/* Collective. If any rank's kind has refused an entry, all become general and take them. */
static PetscErrorCode place_refused(Mat A, bool add) {
  if (!A->kind->set_row)
    return PETSC_SUCCESS;
  bool refused = A->stash.count > 0;
  PetscCall(comm_any(A->object.comm, &refused));
  if (!refused)
    return PETSC_SUCCESS;
  if (A->whole) {
    PetscCall(entries_destroy(&A->stash));
    return mat_check_not_part(A);
  }
  if (A->kind->assemble)
    PetscCall(A->kind->assemble(A));
  A->object.state++;
  PetscCall(mat_make_general(A));
  for (const MatEntry *e = A->stash.entry; e < A->stash.entry + A->stash.count; e++) {
    bool missing;
    const bool ignorable = !add && mat_ignores_entry(A, e->row, e->column, e->value);
    PetscCall(A->kind->set_entry(A, (int)(e->row - A->rows.first), e->column, e->value, add,
                                 ignorable ? &missing : NULL));
  }
  return entries_destroy(&A->stash);
}

static PetscErrorCode conclude(Mat A) {
  PetscCall(mat_check_complete(A));
  if (A->kind->assemble)
    PetscCall(A->kind->assemble(A));
  A->assembled = true;
  PetscCall(mat_changed(A));
  A->assemblies++;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_finish(Mat A, bool add) {
  PetscCall(mat_irreversible(A, place_refused(A, add)));
  return conclude(A);
}

static PetscErrorCode deliver(Mat A, MatEntries *list, bool add) {
  PetscCall(entries_route(A->object.comm, &A->rows, list));
  if (A->kind->begin_setting)
    PetscCall(A->kind->begin_setting(A));
  for (const MatEntry *e = list->entry; e < list->entry + list->count; e++)
    PetscCall(mat_set_own_entry(A, e->row, e->column, e->value, add));
  return place_refused(A, add);
}

/* Collective. Empties the stash: sends other ranks' entries to them, and sets those that arrive. */
static PetscErrorCode exchange_entries(Mat A) {
  enum { INSERTED = 1, ADDED = 2, STASHED = 4 };
  int seen = (A->insert_mode == INSERT_VALUES) * INSERTED | (A->insert_mode == ADD_VALUES) * ADDED |
             (A->stash.count > 0) * STASHED;
  PetscCall(comm_allreduce(A->object.comm, &seen, 1, MPI_INT, MPI_BOR));
  /* The modes are forgotten whatever follows, so that an error does not block the next assembly. */
  A->insert_mode = NOT_SET_VALUES;
  if (seen) {
    A->assembled = false;
    A->touched = true;
  }
  if (seen & STASHED) {
    SCOPED_BY(entries_destroy) MatEntries list = A->stash;
    A->stash = (MatEntries){0};
    PetscCheck(
        !(seen & INSERTED) || !(seen & ADDED), A->object.comm, PETSC_ERR_ARG_WRONGSTATE,
        "Cannot mix INSERT_VALUES on some ranks with ADD_VALUES on others, so the values for "
        "other ranks have not been set: call MatAssemblyBegin/End with MAT_FLUSH_ASSEMBLY "
        "between them");
    PetscCall(mat_irreversible(A, deliver(A, &list, seen & ADDED)));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatAssemblyBegin(Mat A, MatAssemblyType type) {
  CHECK_MAT_SET_UP(A);
  PetscCall(mat_check_complete(A));
  if (A->block && !A->block->assembled)
    PetscCall(MatAssemblyEnd(A->block, MAT_FINAL_ASSEMBLY));
  LOG_EVENT("MatAssemblyBegin");
  if (A->assembled && A->kind->take_in_arrays)
    A->kind->take_in_arrays(A);
  /* With these options PETSc's Begin waits for no other rank, and a program may rely on that. The
     stash may still hold an sbaij matrix's mirror images, or entries outside a grid's stencil. */
  A->exchange_postponed =
      A->option[MAT_NO_OFF_PROC_ENTRIES] || A->option[MAT_IGNORE_OFF_PROC_ENTRIES];
  if (!A->exchange_postponed)
    PetscCall(exchange_entries(A));
  PetscErrorCode (*user)(Mat, MatAssemblyType) = mat_user_operation(A, MATOP_ASSEMBLY_BEGIN);
  if (user)
    PetscCall(user(A, type));
  A->assembling = true;
  return PETSC_SUCCESS;
}

PetscErrorCode MatAssemblyEnd(Mat A, MatAssemblyType type) {
  CHECK_OBJECT(A, mat_class);
  if (!A->assembling || (A->stash.count && A->object.ranks == 1))
    PetscCall(MatAssemblyBegin(A, type));
  LOG_EVENT("MatAssemblyEnd");
  A->assembling = false;
  if (A->exchange_postponed)
    PetscCall(exchange_entries(A));
  PetscCheck(!A->stash.count, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Values for other ranks, or outside the grid's stencil, were set between "
             "MatAssemblyBegin and MatAssemblyEnd: set them before the Begin");
  A->insert_mode = NOT_SET_VALUES;
  PetscErrorCode (*user)(Mat, MatAssemblyType) = mat_user_operation(A, MATOP_ASSEMBLY_END);
  if (user)
    PetscCall(user(A, type));
  if (type == MAT_FLUSH_ASSEMBLY)
    return PETSC_SUCCESS;
  PetscCall(conclude(A));
  return mat_show_assembled(A);
}

GETTER(MatAssembled, Mat, mat_class, PetscBool, assembled)
