/* Index sets: creation and plain questions. */
#include "vec/private.h"

static PetscErrorCode forget_blocks(IS is) {
  if (is->borrows_blocks)
    is->blocks = NULL;
  is->borrows_blocks = false;
  return PetscFree(is->blocks);
}

static PetscErrorCode forget_indices(IS is) {
  if (!is->borrowed)
    PetscCall(PetscFree(is->index));
  is->index = NULL;
  is->borrowed = is->declared_permutation = false;
  is->object.state++;
  layout_destroy(&is->layout);
  return forget_blocks(is);
}

static PetscErrorCode release(PetscObject object) {
  return forget_indices((IS)object);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return ISView((IS)object, viewer);
}

const ObjectClass is_class = {.name = "IS", .release = release, .view = view};

PetscErrorCode is_check(IS is, const char *argument) {
  PetscCall(object_check(is, &is_class, argument));
  PetscCheck(is->layout.range, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Index set %s has not been given its indices", argument);
  return PETSC_SUCCESS;
}

bool is_of_type(IS is, ISType type) {
  return is->object.type && !strcmp(is->object.type, type);
}

static PetscErrorCode check_type(IS is, ISType type) {
  CHECK_IS(is);
  PetscCheck(is_of_type(is, type), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The index set has type %s, not %s", is->object.type, type);
  return PETSC_SUCCESS;
}

PetscErrorCode ISCreate(MPI_Comm comm, IS *is) {
  return object_create(comm, &is_class, sizeof **is, is);
}

PetscErrorCode ISDestroy(IS *is) {
  return object_destroy(&is_class, is);
}

PetscErrorCode ISSetType(IS is, ISType type) {
  static const char *const known[] = {ISGENERAL, ISSTRIDE, ISBLOCK, NULL};
  int which;
  CHECK_OBJECT(is, is_class);
  PetscCall(type_lookup(is->object.comm, "IS type", type, known, &which));
  if (!is_of_type(is, known[which]))
    PetscCall(forget_indices(is));
  is->object.type = known[which];
  return PETSC_SUCCESS;
}

static PetscErrorCode resize(IS is, ISType type, PetscInt n, PetscInt bs) {
  CHECK_OBJECT(is, is_class);
  CHECK_COUNT(n);
  Layout layout;
  PetscInt size;
  PetscCall(PetscIntCast((PetscInt64)n * PetscMax(bs, 0), &size));
  PetscCall(layout_create(is->object.comm, size, PETSC_DECIDE, bs, &layout));
  PetscCall(forget_indices(is));
  is->layout = layout;
  is->object.type = type;
  return PETSC_SUCCESS;
}

PetscErrorCode keep_list(size_t bytes, const void *given, PetscCopyMode mode, void *kept) {
  PetscCheck(given || !bytes, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "The list of indices must not be NULL");
  if (mode == PETSC_OWN_POINTER && given) {
    *(const void **)kept = given;
    return PETSC_SUCCESS;
  }
  PetscCall(PetscMalloc(bytes, kept));
  return PetscMemcpy(*(void **)kept, given, bytes);
}

PetscErrorCode ISGeneralSetIndices(IS is, PetscInt n, const PetscInt indices[],
                                   PetscCopyMode mode) {
  CHECK_COUNT(n);
  PetscInt *kept = (PetscInt *)indices;
  const bool borrowed = mode == PETSC_USE_POINTER && indices;
  if (!borrowed)
    PetscCall(keep_list((size_t)n * sizeof *indices, indices, mode, &kept));
  PetscCall(resize(is, ISGENERAL, n, 1));
  is->index = kept;
  is->borrowed = borrowed;
  return PETSC_SUCCESS;
}

PetscErrorCode ISStrideSetStride(IS is, PetscInt n, PetscInt first, PetscInt step) {
  PetscInt last;
  PetscCall(PetscIntCast(first + (PetscInt64)PetscMax(n - 1, 0) * step, &last));
  PetscCall(resize(is, ISSTRIDE, n, 1));
  is->first = first;
  is->step = step;
  return PETSC_SUCCESS;
}

PetscErrorCode expand_blocks(int bs, int count, const PetscInt *blocks, PetscInt **indices) {
  PetscCall(PetscMalloc1((size_t)count * bs, indices));
  for (int b = 0; b < count; b++) {
    for (int f = 0; f < bs; f++)
      (*indices)[b * bs + f] = blocks[b] * bs + f;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode ISBlockSetIndices(IS is, PetscInt bs, PetscInt n, const PetscInt blocks[],
                                 PetscCopyMode mode) {
  PetscCall(resize(is, ISBLOCK, n, bs));
  is->borrows_blocks = mode == PETSC_USE_POINTER && blocks;
  if (is->borrows_blocks)
    is->blocks = (PetscInt *)blocks;
  else
    PetscCall(keep_list((size_t)n * sizeof *blocks, blocks, mode, &is->blocks));
  return expand_blocks((int)bs, (int)n, is->blocks, &is->index);
}

/* Destroys a new set if filling it failed. */
static PetscErrorCode filled(PetscErrorCode error, IS *is) {
  if (error)
    PetscCall(ISDestroy(is));
  return error;
}

PetscErrorCode ISCreateGeneral(MPI_Comm comm, PetscInt n, const PetscInt indices[],
                               PetscCopyMode mode, IS *is) {
  PetscCall(ISCreate(comm, is));
  return filled(ISGeneralSetIndices(*is, n, indices, mode), is);
}

PetscErrorCode ISCreateStride(MPI_Comm comm, PetscInt n, PetscInt first, PetscInt step, IS *is) {
  PetscCall(ISCreate(comm, is));
  return filled(ISStrideSetStride(*is, n, first, step), is);
}

PetscErrorCode ISCreateBlock(MPI_Comm comm, PetscInt bs, PetscInt n, const PetscInt blocks[],
                             PetscCopyMode mode, IS *is) {
  PetscCall(ISCreate(comm, is));
  return filled(ISBlockSetIndices(*is, bs, n, blocks, mode), is);
}

/* A set of the same sizes as `model`, without indices. It needs no messages. */
static PetscErrorCode create_like(IS model, ISType type, IS *is) {
  PetscCall(ISCreate(model->object.comm, is));
  layout_copy(&model->layout, &(*is)->layout);
  (*is)->object.type = type;
  return PETSC_SUCCESS;
}

PetscErrorCode is_copy_as_general(IS is, IS *copy) {
  const PetscInt *index;
  PetscCall(ISGetIndices(is, &index));
  PetscCall(create_like(is, ISGENERAL, copy));
  return keep_list(is->layout.local * sizeof *index, index, PETSC_COPY_VALUES, &(*copy)->index);
}

PetscErrorCode ISDuplicate(IS is, IS *copy) {
  CHECK_IS(is);
  if (is_of_type(is, ISSTRIDE)) {
    PetscCall(create_like(is, ISSTRIDE, copy));
    (*copy)->first = is->first;
    (*copy)->step = is->step;
    return PETSC_SUCCESS;
  }
  PetscCall(is_copy_as_general(is, copy));
  if (!is_of_type(is, ISBLOCK))
    return PETSC_SUCCESS;
  (*copy)->object.type = ISBLOCK;
  return keep_list(is->layout.local / is->layout.block * sizeof *is->blocks, is->blocks,
                   PETSC_COPY_VALUES, &(*copy)->blocks);
}

PetscErrorCode ISCopy(IS from, IS to) {
  CHECK_IS(from);
  CHECK_IS(to);
  PetscCheck(from->layout.local == to->layout.local && from->layout.global == to->layout.global,
             PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "The index sets differ in size: %d and %d on this rank", from->layout.local,
             to->layout.local);
  if (from == to)
    return PETSC_SUCCESS;
  to->object.state++;
  to->declared_permutation = from->declared_permutation;
  /* A list that exists is filled in place, since the program may hold it or own it. */
  if (to->blocks && from->blocks && from->layout.block == to->layout.block) {
    PetscCall(PetscArraymove(to->blocks, from->blocks, to->layout.local / to->layout.block));
  } else if (is_of_type(to, ISSTRIDE) && is_of_type(from, ISSTRIDE)) {
    to->first = from->first;
    to->step = from->step;
  } else {
    PetscCall(is_make_general(to));
  }
  for (int k = 0; to->index && k < to->layout.local; k++)
    to->index[k] = is_at(from, k);
  return PETSC_SUCCESS;
}

PetscErrorCode ISToGeneral(IS is) {
  CHECK_IS(is);
  return is_make_general(is);
}

PetscErrorCode ISOnComm(IS is, MPI_Comm comm, PETSC_UNUSED PetscCopyMode mode, IS *copy) {
  const PetscInt *index;
  PetscCall(ISGetIndices(is, &index));
  PetscCall(ISCreateGeneral(comm, is->layout.local, index, PETSC_COPY_VALUES, copy));
  return ISSetBlockSize(*copy, is->layout.block);
}

PetscErrorCode ISStrideGetInfo(IS is, PetscInt *first, PetscInt *step) {
  PetscCall(check_type(is, ISSTRIDE));
  GIVE(first, is->first);
  GIVE(step, is->step);
  return PETSC_SUCCESS;
}

/* Makes is->index, or brings it up to date. */
static PetscErrorCode list_indices(IS is) {
  if (!is->index) {
    PetscCall(PetscMalloc1(is->layout.local, &is->index));
    for (int k = 0; k < is->layout.local; k++)
      is->index[k] = is->first + k * is->step;
  }
  for (int k = 0; is->borrows_blocks && k < is->layout.local; k++)
    is->index[k] = is_at(is, k);
  return PETSC_SUCCESS;
}

PetscErrorCode ISGetIndices(IS is, const PetscInt *indices[]) {
  CHECK_IS(is);
  CHECK_POINTER(indices);
  const bool blocks_are_indices = is->blocks && is->layout.block == 1;
  if (!blocks_are_indices)
    PetscCall(list_indices(is));
  *indices = blocks_are_indices ? is->blocks : is->index;
  return PETSC_SUCCESS;
}

PetscErrorCode is_make_general(IS is) {
  PetscCall(list_indices(is));
  is->object.type = ISGENERAL;
  return forget_blocks(is);
}

const PetscInt *is_borrowed_list(IS is, size_t *bytes) {
  *bytes = sizeof(PetscInt) * (is->layout.local / (is->borrows_blocks ? is->layout.block : 1));
  return is->borrows_blocks ? is->blocks : is->borrowed ? is->index : NULL;
}

PetscErrorCode ISRestoreIndices(IS is, const PetscInt *indices[]) {
  CHECK_IS(is);
  CHECK_POINTER(indices);
  return PETSC_SUCCESS;
}

ALIAS(ISBlockRestoreIndices, ISRestoreIndices);

CHECKED_GETTER(ISBlockGetIndices, IS, is, PetscCall(check_type(is, ISBLOCK)), const PetscInt *,
               is->blocks)
CHECKED_GETTER(ISBlockGetLocalSize, IS, is, CHECK_IS(is), PetscInt,
               is->layout.local / is->layout.block)
CHECKED_GETTER(ISBlockGetSize, IS, is, CHECK_IS(is), PetscInt, is->layout.global / is->layout.block)
CHECKED_GETTER(ISGetLocalSize, IS, is, CHECK_IS(is), PetscInt, is->layout.local)
CHECKED_GETTER(ISGetSize, IS, is, CHECK_IS(is), PetscInt, is->layout.global)
CHECKED_GETTER(ISGetBlockSize, IS, is, CHECK_IS(is), PetscInt, is->layout.block)
GETTER(ISGetType, IS, is_class, ISType, object.type)

PetscErrorCode ISSetBlockSize(IS is, PetscInt bs) {
  CHECK_IS(is);
  PetscCheck(!is_of_type(is, ISBLOCK) || bs == is->layout.block, PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONG, "The block size of a set of blocks cannot change");
  return layout_set_block(&is->layout, bs);
}

PetscErrorCode ISGetMinMax(IS is, PetscInt *min, PetscInt *max) {
  CHECK_IS(is);
  PetscInt least = PETSC_INT_MAX;
  PetscInt greatest = PETSC_INT_MIN;
  const int skip = is->index ? 1 : PetscMax(is->layout.local - 1, 1);
  for (PetscInt64 k = 0; k < is->layout.local; k += skip) {
    least = PetscMin(least, is_at(is, (int)k));
    greatest = PetscMax(greatest, is_at(is, (int)k));
  }
  GIVE(min, least);
  GIVE(max, greatest);
  return PETSC_SUCCESS;
}

PetscErrorCode ISSorted(IS is, PetscBool *sorted) {
  CHECK_IS(is);
  CHECK_POINTER(sorted);
  *sorted = true;
  for (int k = 1; *sorted && k < is->layout.local; k++)
    *sorted = is_at(is, k - 1) <= is_at(is, k);
  return PETSC_SUCCESS;
}
