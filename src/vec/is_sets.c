/* Index sets in order, as sets, and as permutations. */
#include "vec/private.h"

/* A sorted copy of this rank's indices. */
static PetscErrorCode sorted_copy(IS is, PetscInt **copy) {
  PetscCall(PetscMalloc1(is->layout.local, copy));
  for (int k = 0; k < is->layout.local; k++)
    (*copy)[k] = is_at(is, k);
  return PetscSortInt(is->layout.local, *copy);
}

PetscErrorCode ISSort(IS is) {
  PetscBool sorted;
  PetscCall(ISSorted(is, &sorted));
  if (sorted)
    return PETSC_SUCCESS;
  is->object.state++;
  if (is_of_type(is, ISSTRIDE)) {
    is->first = is_at(is, is->layout.local - 1);
    is->step = -is->step;
  }
  if (is->blocks)
    PetscCall(PetscSortInt(is->layout.local / is->layout.block, is->blocks));
  return is->index ? PetscSortInt(is->layout.local, is->index) : PETSC_SUCCESS;
}

PetscErrorCode ISEqual(IS a, IS b, PetscBool *equal) {
  CHECK_IS(a);
  CHECK_IS(b);
  CHECK_POINTER(equal);
  SCOPED PetscInt *left = NULL;
  SCOPED PetscInt *right = NULL;
  PetscCall(sorted_copy(a, &left));
  PetscCall(sorted_copy(b, &right));
  bool differ = a->layout.local != b->layout.local ||
                memcmp(left, right, a->layout.local * sizeof *left) != 0;
  PetscCall(comm_any(a->object.comm, &differ));
  *equal = !differ;
  return PETSC_SUCCESS;
}

PetscErrorCode ISSortRemoveDups(IS is) {
  CHECK_IS(is);
  if (is_of_type(is, ISSTRIDE) && is->step)
    return ISSort(is);
  const int bs = is->blocks ? is->layout.block : 1;
  PetscInt count = is->layout.local / bs;
  SCRATCH(PetscInt, list, count);
  for (int k = 0; k < count; k++)
    list[k] = is_at(is, k * bs) / bs;
  PetscCall(PetscSortRemoveDupsInt(&count, list));
  return is_of_type(is, ISBLOCK) ? ISBlockSetIndices(is, bs, count, list, PETSC_COPY_VALUES)
                                 : ISGeneralSetIndices(is, count, list, PETSC_COPY_VALUES);
}

PetscErrorCode ISConcatenate(MPI_Comm comm, PetscInt count, const IS sets[], IS *all) {
  CHECK_ARRAY(sets, count);
  SCOPED PetscInt *list = NULL;
  PetscInt length = 0;
  for (PetscInt s = 0; s < count; s++) {
    if (!sets[s])
      continue;
    CHECK_IS(sets[s]);
    PetscCall(GROW(list, (size_t)length + sets[s]->layout.local));
    for (int k = 0; k < sets[s]->layout.local; k++)
      list[length++] = is_at(sets[s], k);
  }
  return ISCreateGeneral(comm, length, list, PETSC_COPY_VALUES, all);
}

enum { ONLY_A = 1, ONLY_B = 2, IN_BOTH = 4 };

/* Merges two sorted lists, and keeps the indices from `least` on that are of the `wanted` kinds. */
static PetscErrorCode merge(IS a, IS b, unsigned wanted, PetscInt least, IS *result) {
  CHECK_IS(a);
  CHECK_IS(b);
  SCOPED PetscInt *left = NULL;
  SCOPED PetscInt *right = NULL;
  PetscInt m = a->layout.local;
  PetscInt n = b->layout.local;
  PetscCall(sorted_copy(a, &left));
  PetscCall(sorted_copy(b, &right));
  PetscCall(PetscSortRemoveDupsInt(&m, left));
  PetscCall(PetscSortRemoveDupsInt(&n, right));
  SCRATCH(PetscInt, list, (size_t)m + n);
  PetscInt count = 0;
  for (PetscInt i = 0, j = 0; i < m || j < n;) {
    const bool in_a = j == n || (i < m && left[i] <= right[j]);
    const bool in_b = i == m || (j < n && right[j] <= left[i]);
    list[count] = in_a ? left[i] : right[j];
    count += wanted & (!in_b ? ONLY_A : !in_a ? ONLY_B : IN_BOTH) && list[count] >= least;
    i += in_a;
    j += in_b;
  }
  return ISCreateGeneral(a->object.comm, count, list, PETSC_COPY_VALUES, result);
}

PetscErrorCode ISDifference(IS a, IS b, IS *rest) {
  return merge(a, b, ONLY_A, 0, rest);
}

PetscErrorCode ISIntersect(IS a, IS b, IS *both) {
  return merge(a, b, IN_BOTH, PETSC_INT_MIN, both);
}

PetscErrorCode ISSum(IS a, IS b, IS *either) {
  return merge(a, b, ONLY_A | ONLY_B | IN_BOTH, PETSC_INT_MIN, either);
}

PetscErrorCode ISExpand(IS a, IS b, IS *either) {
  TEMPORARY(IS, all);
  CHECK_IS(a ? a : b);
  PetscCall(ISConcatenate((a ? a : b)->object.comm, 2, (IS[]){a, b}, &all));
  SCRATCH(PetscInt, list, all->layout.local);
  PetscInt count = 0;
  for (int k = 0; k < all->layout.local; k++) {
    PetscInt first;
    PetscCall(ISLocate(all, is_at(all, k), &first));
    list[count] = is_at(all, k);
    count += first == k && list[count] >= 0;
  }
  return ISCreateGeneral(all->object.comm, count, list, PETSC_COPY_VALUES, either);
}

PetscErrorCode ISComplement(IS is, PetscInt begin, PetscInt end, IS *rest) {
  CHECK_IS(is);
  TEMPORARY(IS, all);
  PetscCall(ISCreateStride(is->object.comm, end - begin, begin, 1, &all));
  return merge(all, is, ONLY_A, begin, rest);
}

/* The indices in ascending order, each with its position, kept on a set that is searched. */
typedef struct {
  uint64_t state;
  PetscInt lists[];
} Directory;

static PetscErrorCode directory_destroy(void *directory) {
  return PetscFree(directory);
}

PetscErrorCode ISLocate(IS is, PetscInt index, PetscInt *position) {
  CHECK_IS(is);
  CHECK_POINTER(position);
  const int n = is->layout.local;
  Directory *directory = object_attached(is, "directory");
  if (!directory || directory->state != is->object.state) {
    PetscCall(PetscMalloc(sizeof *directory + 2 * sizeof(PetscInt) * n, &directory));
    PetscCall(object_attach(is, "directory", directory, directory_destroy));
    for (int k = 0; k < n; k++) {
      directory->lists[k] = is_at(is, k);
      directory->lists[(size_t)n + k] = k;
    }
    PetscCall(PetscSortIntWithArray(n, directory->lists, directory->lists + n));
    directory->state = is->object.state;
  }
  PetscCall(PetscFindInt(index, n, directory->lists, position));
  *position = *position < 0 ? -1 : directory->lists[(size_t)n + *position];
  return PETSC_SUCCESS;
}

PetscErrorCode ISAllGather(IS is, IS *all) {
  const PetscInt *mine;
  PetscInt *index;
  PetscCall(ISGetIndices(is, &mine));
  const Layout *layout = &is->layout;
  PetscCall(PetscMalloc1(layout->global, &index));
  PetscCall(PetscArraycpy(index + layout->first, mine, layout->local));
  for (int r = 0; r < layout->ranks; r++)
    PetscCall(comm_broadcast(is->object.comm, r, index + layout->range[r],
                             (layout->range[r + 1] - layout->range[r]) * sizeof *index));
  return ISCreateGeneral(PETSC_COMM_SELF, layout->global, index, PETSC_OWN_POINTER, all);
}

/* Fills this rank's part of the inverse, laid out by `layout`, if the set is a permutation. */
static PetscErrorCode invert(IS is, const Layout *layout, PetscInt *inverse, bool *permutation) {
  const int count = is->layout.local;
  PetscInt(*pair)[2];
  int *owner;
  Parcels arrived;
  PetscCall(PetscMalloc2(count, &pair, count, &owner));
  for (int k = 0; k < count; k++) {
    pair[k][0] = is_at(is, k);
    pair[k][1] = is->layout.first + k;
    owner[k] =
        pair[k][0] >= 0 && pair[k][0] < layout->global ? layout_owner(layout, pair[k][0]) : -1;
  }
  PetscCall(comm_route(is->object.comm, count, owner, sizeof *pair, pair, &arrived));
  PetscCall(PetscFree2(pair, owner));
  pair = arrived.items;
  for (int k = 0; k < layout->local; k++)
    inverse[k] = -1;
  for (size_t k = 0; k < parcels_items(&arrived); k++)
    inverse[pair[k][0] - layout->first] = pair[k][1];
  bool gap = false;
  for (int k = 0; k < layout->local; k++)
    gap = gap || inverse[k] < 0;
  PetscCall(comm_any(is->object.comm, &gap));
  *permutation = !gap;
  return parcels_destroy(&arrived);
}

PetscErrorCode ISInvertPermutation(IS is, PetscInt n, IS *inverse) {
  CHECK_IS(is);
  SCOPED_BY(layout_destroy) Layout layout = {0};
  PetscCall(layout_create(is->object.comm, n == PETSC_DECIDE ? is->layout.local : n,
                          is->layout.global, 1, &layout));
  SCRATCH(PetscInt, index, layout.local);
  bool permutation;
  PetscCall(invert(is, &layout, index, &permutation));
  PetscCheck(permutation, is->object.comm, PETSC_ERR_ARG_WRONG,
             "The indices are not a permutation: each of 0 to %" PetscInt_FMT " must appear once",
             is->layout.global - 1);
  PetscCall(ISCreateGeneral(is->object.comm, layout.local, index, PETSC_COPY_VALUES, inverse));
  return ISSetPermutation(*inverse);
}

PetscErrorCode is_test_permutation(IS is, bool *permutation) {
  SCRATCH(PetscInt, inverse, is->layout.local);
  return invert(is, &is->layout, inverse, permutation);
}

CHECKED_GETTER(ISPermutation, IS, is, CHECK_IS(is), PetscBool, is->declared_permutation)

PetscErrorCode ISSetPermutation(IS is) {
  CHECK_IS(is);
  is->declared_permutation = true;
  return PETSC_SUCCESS;
}
