/* Stable sorts of integer keys: insertion sort for short lists, and least-significant-digit radix
   sort for long ones. */
#include "base/sort.h"

/* SHORT_LIST is a choice: about there, the count^2 / 4 moves of an insertion sort cost as much as
   two passes over DIGITS counters. Work space of up to STACK_BYTES is not allocated. */
enum { SHORT_LIST = 48, STACK_BYTES = 4096, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/* Keys are ints or 64-bit integers, and the constant widths fold away where this is inlined. */
#define INLINED static inline __attribute__((always_inline))

typedef struct {
  char *keys;
  char *values;
} Lists;

INLINED int64_t key_at(const char *keys, size_t key_bytes, size_t k) {
  return key_bytes == sizeof(int) ? ((const int *)keys)[k] : ((const int64_t *)keys)[k];
}

INLINED void move(Lists to, size_t t, Lists from, size_t f, size_t key_bytes, size_t value_bytes) {
  memcpy(to.keys + t * key_bytes, from.keys + f * key_bytes, key_bytes);
  if (value_bytes)
    copy_item(to.values, t, from.values, f, value_bytes);
}

INLINED void insertion_sort(size_t count, Lists lists, Lists spare, size_t key_bytes,
                            size_t value_bytes) {
  for (size_t k = 1; k < count; k++) {
    const int64_t key = key_at(lists.keys, key_bytes, k);
    move(spare, 0, lists, k, key_bytes, value_bytes);
    size_t place = k;
    for (; place && key_at(lists.keys, key_bytes, place - 1) > key; place--)
      move(lists, place, lists, place - 1, key_bytes, value_bytes);
    move(lists, place, spare, 0, key_bytes, value_bytes);
  }
}

/* One counting pass for each digit of the keys' range, lowest first. */
INLINED void radix_sort(size_t count, Lists lists, Lists spare, size_t key_bytes,
                        size_t value_bytes) {
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;
  for (size_t k = 0; k < count; k++) {
    least = PetscMin(least, key_at(lists.keys, key_bytes, k));
    most = PetscMax(most, key_at(lists.keys, key_bytes, k));
  }
  const uint64_t base = (uint64_t)least;
  Lists from = lists;
  Lists to = spare;
  for (unsigned shift = 0; shift < 64 && ((uint64_t)most - base) >> shift; shift += DIGIT_BITS) {
    size_t next[DIGITS + 1] = {0};
    for (size_t k = 0; k < count; k++)
      next[1 + ((key_at(from.keys, key_bytes, k) - base) >> shift) % DIGITS]++;
    for (int digit = 1; digit < DIGITS; digit++)
      next[digit] += next[digit - 1];
    for (size_t k = 0; k < count; k++) {
      const size_t digit = ((key_at(from.keys, key_bytes, k) - base) >> shift) % DIGITS;
      move(to, next[digit]++, from, k, key_bytes, value_bytes);
    }
    const Lists filled = to;
    to = from;
    from = filled;
  }
  PetscMemcpy(lists.keys, from.keys, count * key_bytes);
  PetscMemcpy(lists.values, from.values, count * value_bytes);
}

INLINED bool is_sorted(size_t count, const char *keys, size_t key_bytes) {
  size_t sorted = 1;
  while (sorted < count && key_at(keys, key_bytes, sorted - 1) <= key_at(keys, key_bytes, sorted))
    sorted++;
  return sorted >= count;
}

INLINED PetscErrorCode sort(size_t count, void *keys, size_t key_bytes, void *values,
                            size_t value_bytes) {
  if (is_sorted(count, keys, key_bytes))
    return PETSC_SUCCESS;
  int64_t nearby[STACK_BYTES / sizeof(int64_t)];
  const size_t slots = count <= SHORT_LIST ? 1 : count;
  SCOPED char *room = NULL;
  if (slots * (key_bytes + value_bytes) > sizeof nearby)
    PetscCall(PetscMalloc1(slots * (key_bytes + value_bytes), &room));
  char *space = room ? room : (char *)nearby;
  const Lists lists = {keys, values};
  const Lists spare = {space, space + slots * key_bytes};
  if (count <= SHORT_LIST)
    insertion_sort(count, lists, spare, key_bytes, value_bytes);
  else
    radix_sort(count, lists, spare, key_bytes, value_bytes);
  return PETSC_SUCCESS;
}

static int compare_ints(const void *a, const void *b) {
  return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* This must not fail, so without memory for the radix sort it leaves the work to qsort(). */
void sort_ints(size_t count, int *values) {
  if (count * sizeof(int) <= STACK_BYTES) {
    (void)sort(count, values, sizeof(int), NULL, 0);
    return;
  }
  if (is_sorted(count, (char *)values, sizeof(int)))
    return;
  char *spare = malloc(count * sizeof(int));
  if (spare)
    radix_sort(count, (Lists){(char *)values, NULL}, (Lists){spare, NULL}, sizeof(int), 0);
  else
    qsort(values, count, sizeof(int), compare_ints);
  free(spare);
}

PetscErrorCode sort_ints_with(size_t count, int *keys, void *values, size_t value_bytes) {
  return sort(count, keys, sizeof(int), values, value_bytes);
}

static PetscErrorCode check_list(PetscCount count, const void *list) {
  PetscCheck(count == 0 || (count > 0 && list), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Cannot sort %td items: the count is negative or the array is NULL", count);
  return PETSC_SUCCESS;
}

static PetscErrorCode sort_indices_with(PetscCount count, PetscInt *keys, void *values,
                                        size_t value_bytes) {
  PetscCall(check_list(count, keys));
  PetscCall(check_list(count, values));
  return sort((size_t)count, keys, sizeof *keys, values, value_bytes);
}

PetscErrorCode PetscSortInt(PetscCount count, PetscInt values[]) {
  PetscCall(check_list(count, values));
  return sort((size_t)count, values, sizeof *values, NULL, 0);
}

PetscErrorCode PetscSortIntWithArray(PetscCount count, PetscInt keys[], PetscInt values[]) {
  return sort_indices_with(count, keys, values, sizeof *values);
}

PetscErrorCode PetscSortIntWithScalarArray(PetscCount count, PetscInt keys[],
                                           PetscScalar values[]) {
  return sort_indices_with(count, keys, values, sizeof *values);
}

/* The sort is stable, so equal lists of keys move both arrays alike. */
PetscErrorCode PetscSortIntWithArrayPair(PetscCount count, PetscInt keys[], PetscInt first[],
                                         PetscInt second[]) {
  PetscCall(check_list(count, keys));
  SCRATCH(PetscInt, copy, count);
  PetscCall(PetscArraycpy(copy, keys, count));
  PetscCall(PetscSortIntWithArray(count, copy, first));
  return PetscSortIntWithArray(count, keys, second);
}

PetscErrorCode PetscSortMPIInt(PetscCount count, PetscMPIInt values[]) {
  PetscCall(check_list(count, values));
  sort_ints((size_t)count, values);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscSortedInt(PetscCount count, const PetscInt values[], PetscBool *sorted) {
  PetscCall(check_list(count, values));
  *sorted = is_sorted((size_t)count, (const char *)values, sizeof *values);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscSortRemoveDupsInt(PetscInt *count, PetscInt values[]) {
  PetscCall(PetscSortInt(*count, values));
  PetscInt kept = 0;
  for (PetscInt k = 0; k < *count; k++) {
    if (!kept || values[k] != values[kept - 1])
      values[kept++] = values[k];
  }
  *count = kept;
  return PETSC_SUCCESS;
}

static int compare_reals(const void *a, const void *b) {
  const double x = *(const double *)a;
  const double y = *(const double *)b;
  return (x > y) - (x < y);
}

PetscErrorCode PetscSortReal(PetscCount count, PetscReal values[]) {
  PetscCall(check_list(count, values));
  if (count)
    qsort(values, (size_t)count, sizeof *values, compare_reals);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscSortIntWithPermutation(PetscInt count, const PetscInt values[],
                                           PetscInt order[]) {
  PetscCall(check_list(count, values));
  PetscCall(check_list(count, order));
  SCRATCH(PetscInt, keys, count);
  for (PetscInt k = 0; k < count; k++)
    keys[k] = values[order[k]];
  return PetscSortIntWithArray(count, keys, order);
}

/* Equal values keep the order of their positions. */
static int compare_positions(const void *a, const void *b, void *values) {
  const PetscInt i = *(const PetscInt *)a;
  const PetscInt j = *(const PetscInt *)b;
  const int by_value = compare_reals((double *)values + i, (double *)values + j);
  return by_value ? by_value : (i > j) - (i < j);
}

PetscErrorCode PetscSortRealWithPermutation(PetscInt count, const PetscReal values[],
                                            PetscInt order[]) {
  PetscCall(check_list(count, values));
  PetscCall(check_list(count, order));
  if (count)
    qsort_r(order, (size_t)count, sizeof *order, compare_positions, (void *)values);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscSortRealWithArrayInt(PetscCount count, PetscReal keys[], PetscInt values[]) {
  PetscCall(check_list(count, values));
  SCRATCH(PetscInt, order, count);
  for (PetscInt k = 0; k < count; k++)
    order[k] = k;
  PetscCall(PetscSortRealWithPermutation((PetscInt)count, keys, order));
  for (PetscInt k = 0; k < count; k++)
    order[k] = values[order[k]];
  PetscCall(PetscArraycpy(values, order, count));
  return PetscSortReal(count, keys);
}

PetscErrorCode PetscFindInt(PetscInt key, PetscCount count, const PetscInt values[],
                            PetscInt *position) {
  PetscCount low = 0;
  /* Without a branch, which would be mispredicted half of the time. */
  for (PetscCount left = count; left > 0; left /= 2)
    low += (values[low + left / 2] < key) * ((left + 1) / 2);
  *position = (PetscInt)(low < count && values[low] == key ? low : -(low + 1));
  return PETSC_SUCCESS;
}
