/* A vector's entries as an array of one to four indices, each of which starts where the program
 * says. */
#include "vec/private.h"

/* The tiers of pointers lie one after another, the outermost first, and the last points at the
 * entries. */
static PetscErrorCode get(Vec x, bool read_only, int axes, const PetscInt length[],
                          const PetscInt start[], void *array) {
  CHECK_VEC_SIZED(x);
  CHECK_POINTER(array);
  double entries = 1;
  size_t pointers = 0;
  for (int axis = 0; axis < axes; axis++) {
    CHECK_COUNT(length[axis]);
    entries *= (double)length[axis];
    pointers += axis < axes - 1 ? (size_t)fmin(entries, INT_MAX) : 0;
  }
  PetscCheck(entries == x->layout.local, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "The array's lengths make %.0f entries, but vector x has %d on this rank", entries,
             x->layout.local);
  SCOPED void **table = NULL;
  double *data;
  if (axes > 1)
    PetscCall(PetscMalloc1(pointers, &table));
  PetscCall(read_only ? VecGetArrayRead(x, (const double **)&data) : VecGetArray(x, &data));
  void **tier = array;
  void **next = table;
  size_t count = 1;
  for (int axis = 0; axis < axes; axis++) {
    const bool is_last = axis == axes - 1;
    const size_t bytes = is_last ? sizeof *data : sizeof *next;
    for (size_t n = 0; n < count; n++)
      tier[n] = rebased(is_last ? (void *)data : (void *)next,
                        start[axis] - (ptrdiff_t)n * length[axis], bytes);
    count *= (size_t)length[axis];
    tier = next;
    next = is_last || !count ? next : next + count;
  }
  table = NULL;
  return PETSC_SUCCESS;
}

static PetscErrorCode restore(Vec x, bool read_only, int axes, const PetscInt start[],
                              void *array) {
  CHECK_POINTER(array);
  void *table = axes > 1 ? rebased(*(void **)array, -start[0], sizeof(void *)) : NULL;
  *(void **)array = NULL;
  PetscCall(PetscFree(table));
  return read_only ? VecRestoreArrayRead(x, NULL) : VecRestoreArray(x, NULL);
}

#define LIST(...) ((const PetscInt[]){__VA_ARGS__})
#define UNPACK(...) __VA_ARGS__
#define ARRAY_PAIR(name, read_only, axes, parameters, lengths, starts)                             \
  PetscErrorCode VecGet##name(Vec x, UNPACK parameters) {                                          \
    return get(x, read_only, axes, lengths, starts, array);                                        \
  }                                                                                                \
  PetscErrorCode VecRestore##name(Vec x, UNPACK parameters) {                                      \
    (void)lengths;                                                                                 \
    return restore(x, read_only, axes, starts, array);                                             \
  }
#define ARRAY_CALLS(axes, ...)                                                                     \
  ARRAY_PAIR(Array##axes##d, false, axes, __VA_ARGS__)                                             \
  ARRAY_PAIR(Array##axes##dRead, true, axes, __VA_ARGS__)

ARRAY_CALLS(1, (PetscInt m, PetscInt m_start, PetscScalar *array[]), LIST(m), LIST(m_start))
ARRAY_CALLS(2, (PetscInt m, PetscInt n, PetscInt m_start, PetscInt n_start, PetscScalar **array[]),
            LIST(m, n), LIST(m_start, n_start))
ARRAY_CALLS(3,
            (PetscInt m, PetscInt n, PetscInt p, PetscInt m_start, PetscInt n_start,
             PetscInt p_start, PetscScalar ***array[]),
            LIST(m, n, p), LIST(m_start, n_start, p_start))
ARRAY_CALLS(4,
            (PetscInt m, PetscInt n, PetscInt p, PetscInt q, PetscInt m_start, PetscInt n_start,
             PetscInt p_start, PetscInt q_start, PetscScalar ****array[]),
            LIST(m, n, p, q), LIST(m_start, n_start, p_start, q_start))
