/* The program's access to the CSR arrays of a general matrix, on the host or on the device.

   Values that the program may write are a loan. While it lasts, each change that Krill makes is
   copied to the side that is lent (local_matrix_changed), so the program's array is always the
   truth. A loan ends with a Restore, except that of MatSeqAIJGetCSRAndMemType, which has none. */
#include "device/replay.h"
#include "mat/general/private.h"

static void count_device_loans(LocalMatrix block, int change) {
  block->device_loans += change;
  replay_count_shared_arrays(change);
}

/* A grid's matrix is converted, which is collective. */
static PetscErrorCode require_rows(Mat A) {
  CHECK_MAT(A);
  if (A->kind->set_stencil_row && A->family == MAT_AIJ) {
    PetscCall(mat_make_general(A));
    PetscCall(mat_finish(A, false));
  }
  PetscCheck(general_blocks(A) && A->family == MAT_AIJ, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "This %s matrix is not stored as compressed rows: use MatConvert to make one of "
             "type aij or aijcusparse",
             A->object.type);
  return PETSC_SUCCESS;
}

static PetscErrorCode find_block(Mat A, Place on, LocalMatrix *block) {
  PetscCall(require_rows(A));
  PetscCheck(A->object.ranks == 1, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "A matrix on several ranks has two sets of arrays on each: get its blocks with "
             "MatMPIAIJGetSeqAIJ");
  PetscCheck(on == ON_HOST || A->wants_device, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Only a matrix of type aijcusparse has arrays on the device, not one of type %s",
             A->object.type);
  general_take_in(A);
  *block = general_blocks(A)[DIAGONAL];
  return PETSC_SUCCESS;
}

static PetscErrorCode lend_values(Mat A, Place on, bool writable, const PetscScalar *array[]) {
  LocalMatrix block;
  PetscCall(find_block(A, on, &block));
  CHECK_POINTER(array);
  PetscCheck(!writable || on == ON_HOST || !general_shares_values(A), PETSC_COMM_SELF,
             PETSC_ERR_SUP,
             "The values are those of the array that MatCreateSeqAIJWithArrays was given: write "
             "them there, or use a duplicate of the matrix");
  PetscCheck(!writable || !block->loans[!on], PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The values are lent for writing on the %s, and cannot be written on both sides: "
             "restore that array first, or write through it",
             on == ON_HOST ? "device" : "host");
  if (block->values_are_volatile)
    local_matrix_changed(block);
  local_matrix_take_in_loans(block);
  PetscCall(buffer_prepare(&block->values, on, true));
  *array = writable ? buffer_update(&block->values, on) : buffer_read(&block->values, on);
  block->loans[on] += writable;
  if (on == ON_DEVICE)
    count_device_loans(block, 1);
  return PETSC_SUCCESS;
}

static PetscErrorCode take_back_values(Mat A, Place on, bool writable, const PetscScalar *array[]) {
  CHECK_ANY_MAT(A);
  GIVE(array, NULL);
  LocalMatrix block = general_blocks(A) ? general_blocks(A)[DIAGONAL] : NULL;
  if (on == ON_DEVICE && block && block->device_loans)
    count_device_loans(block, -1);
  if (!writable)
    return PETSC_SUCCESS;
  PetscCheck(block && block->loans[on], PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix's values are not lent for writing on the %s: each Restore needs its own "
             "Get, and the sparsity pattern must not change between them",
             on == ON_HOST ? "host" : "device");
  if (A->assembled)
    local_matrix_take_in_loans(block);
  PetscCall(mat_changed(A));
  block->loans[on]--;
  return PETSC_SUCCESS;
}

#define DEFINE_LOAN(get, restore, Array, on, writable)                                             \
  PetscErrorCode get(Mat A, Array array) {                                                         \
    return lend_values(A, on, writable, (const PetscScalar **)array);                              \
  }                                                                                                \
  PetscErrorCode restore(Mat A, Array array) {                                                     \
    return take_back_values(A, on, writable, (const PetscScalar **)array);                         \
  }

DEFINE_LOAN(MatSeqAIJGetArray, MatSeqAIJRestoreArray, PetscScalar **, ON_HOST, true)
DEFINE_LOAN(MatSeqAIJGetArrayWrite, MatSeqAIJRestoreArrayWrite, PetscScalar **, ON_HOST, true)
DEFINE_LOAN(MatSeqAIJGetArrayRead, MatSeqAIJRestoreArrayRead, const PetscScalar **, ON_HOST, false)
DEFINE_LOAN(MatSeqAIJCUSPARSEGetArray, MatSeqAIJCUSPARSERestoreArray, PetscScalar **, ON_DEVICE,
            true)
DEFINE_LOAN(MatSeqAIJCUSPARSEGetArrayWrite, MatSeqAIJCUSPARSERestoreArrayWrite, PetscScalar **,
            ON_DEVICE, true)
DEFINE_LOAN(MatSeqAIJCUSPARSEGetArrayRead, MatSeqAIJCUSPARSERestoreArrayRead, const PetscScalar **,
            ON_DEVICE, false)

/* Other forms of a pattern's indices. Each is made when the program first asks for it. */
typedef enum { FILLED_STARTS, WIDE_STARTS, WIDE_COLUMNS } IndexForm;

static PetscErrorCode make_filled_starts(Sparsity pattern, Buffer *made) {
  const int *start = buffer_read(&pattern->start, ON_DEVICE);
  int count;
  DEVICE_SCRATCH(int, flag, (size_t)pattern->rows + 2);
  PetscCall(launch(ON_DEVICE, &flag_filled_rows, pattern->rows + 1,
                   &(FilledRowsArgs){start, pattern->rows, flag}));
  PetscCall(list_flagged(pattern->rows + 1, flag, made, &count));
  int *row = buffer_update(made, ON_DEVICE);
  return launch(ON_DEVICE, &gather_ints, count, &(GatherIntsArgs){row, start, row});
}

static PetscErrorCode make_wide(Buffer *narrow, Place on, Buffer *made) {
  const size_t count = narrow->bytes / sizeof(int);
  PetscCall(buffer_create(made, on, count * sizeof(PetscInt)));
  return launch(on, &widen_indices, (int)count,
                &(WidenArgs){buffer_read(narrow, on), buffer_write(made, on)});
}

static PetscErrorCode free_indices(void *indices) {
  buffer_destroy(indices);
  return PetscFree(indices);
}

static PetscErrorCode get_indices(Sparsity pattern, IndexForm form, Place on, const void **array) {
  static const AttachmentKey key = {free_indices};
  Buffer *source = form == WIDE_COLUMNS ? &pattern->column : &pattern->start;
  PetscCall(buffer_prepare(source, on, true));
  const bool is_own = form != FILLED_STARTS && sizeof(PetscInt) == sizeof(int);
  Buffer *kept = is_own ? source : attachment_find(pattern->attachments, &key, 2 * form + on);
  if (!kept) {
    SCOPED_BY(buffer_destroy) Buffer made = {0};
    PetscCall(form == FILLED_STARTS ? make_filled_starts(pattern, &made)
                                    : make_wide(source, on, &made));
    PetscCall(PetscNew(&kept));
    SWAP(*kept, made);
    PetscCall(attachment_set(&pattern->attachments, &key, 2 * form + on, kept));
  }
  *array = buffer_read(kept, on);
  return PETSC_SUCCESS;
}

PetscErrorCode MatSeqAIJCUSPARSEGetIJ(Mat A, PetscBool compressed, const int **i, const int **j) {
  LocalMatrix block;
  DeviceCsr view;
  PetscCall(find_block(A, ON_DEVICE, &block));
  PetscCall(sparsity_on_device(block->pattern, &view));
  if (compressed && i)
    PetscCall(get_indices(block->pattern, FILLED_STARTS, ON_DEVICE, (const void **)&view.start));
  GIVE(i, view.start);
  GIVE(j, view.column);
  return PETSC_SUCCESS;
}

PetscErrorCode MatSeqAIJCUSPARSERestoreIJ(Mat A, UNUSED PetscBool compressed, const int **i,
                                          const int **j) {
  CHECK_ANY_MAT(A);
  GIVE(i, NULL);
  GIVE(j, NULL);
  return PETSC_SUCCESS;
}

PetscErrorCode MatSeqAIJGetCSRAndMemType(Mat A, const PetscInt *i[], const PetscInt *j[],
                                         PetscScalar *a[], PetscMemType *type) {
  CHECK_ANY_MAT(A);
  const Place on = A->place;
  LocalMatrix block;
  PetscCall(find_block(A, on, &block));
  GIVE(type, on == ON_DEVICE ? PETSC_MEMTYPE_CUDA : PETSC_MEMTYPE_HOST);
  if (i)
    PetscCall(get_indices(block->pattern, WIDE_STARTS, on, (const void **)i));
  if (j)
    PetscCall(get_indices(block->pattern, WIDE_COLUMNS, on, (const void **)j));
  return a ? lend_values(A, on, true, (const PetscScalar **)a) : PETSC_SUCCESS;
}

PetscErrorCode MatMPIAIJGetSeqAIJ(Mat A, Mat *diagonal, Mat *off_diagonal,
                                  const PetscInt *ghost_columns[]) {
  PetscCall(require_rows(A));
  Mat part[2] = {A};
  PetscCall(MatGetDiagonalBlock(A, &part[DIAGONAL]));
  PetscCall(general_make_part(A, OFF_DIAGONAL));
  part[OFF_DIAGONAL] = general_of(A)->off_diagonal;
  for (int which = 0; which < 2; which++) {
    if (part[which] == A)
      continue;
    part[which]->whole = A;
    part[which]->vec_place = A->vec_place;
    part[which]->wants_device = A->wants_device;
    mat_name_type(part[which]);
  }
  PetscCall(MatSetOption(part[OFF_DIAGONAL], MAT_NEW_NONZERO_LOCATION_ERR, PETSC_TRUE));
  GIVE(diagonal, part[DIAGONAL]);
  GIVE(off_diagonal, part[OFF_DIAGONAL]);
  GIVE(ghost_columns, general_of(A)->rows.ghost_column);
  return PETSC_SUCCESS;
}
