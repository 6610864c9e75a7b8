/* Refilling matrices whose entries are a selection of another's, by moving only values.

   When a selection is repeated, it is made from a copy of the matrix in which each value says where
   it lies. The values of the results then tell what a halo needs to know. */
#include "mat/general/general.h"

#include <limits.h>

typedef struct {
  uint64_t key;      /* of the selection, the matrix and the results, with their patterns */
  double generation; /* the ranks' halos belong together if it is the same on all */
  Halo halo;
} Plan;

static PetscErrorCode forget(void *data) {
  PetscCall(halo_destroy(&((Plan *)data)->halo));
  return PetscFree(data);
}

/* Is 0 if there can be no plan. */
static uint64_t key_of(Mat A, uint64_t selection, int count, const Mat *results) {
  uint64_t key = hash_with(selection, mat_pattern_hash(A));
  double entries = split_entries(&A->csr);
  for (int s = 0; s < count; s++) {
    if (!results[s] || results[s]->kind != &general_kind || results[s]->family != MAT_AIJ ||
        !results[s]->assembled)
      return 0;
    key = hash_with(key, mat_pattern_hash(results[s]));
    entries += split_entries(&results[s]->csr);
  }
  return count > 0 && entries <= INT_MAX ? key : 0;
}

/* Copies the values of matrices, one part after another, into a list or out of it. */
static void list_values(int count, const Mat *matrices, bool into_list, double *list) {
  for (int k = 0; k < 2 * count; k++) {
    const Csr *part = split_part(&matrices[k / 2]->csr, k % 2);
    (void)PetscArraycpy(into_list ? list : part->value, into_list ? part->value : list,
                        csr_entries(part));
    list += csr_entries(part);
  }
}

static int count_values(int count, const Mat *matrices) {
  int entries = 0;
  for (int s = 0; s < count; s++)
    entries += (int)split_entries(&matrices[s]->csr);
  return entries;
}

static PetscErrorCode move_values(Mat A, Halo halo, int count, const Mat *results) {
  SCRATCH(double, given, count_values(1, &A));
  SCRATCH(double, taken, count_values(count, results));
  list_values(1, &A, true, given);
  PetscCall(halo_begin(halo, HALO_TO_COPIES, ON_HOST, given));
  PetscCall(halo_end(halo, INSERT_VALUES, taken));
  list_values(count, results, false, taken);
  for (int s = 0; s < count; s++)
    PetscCall(mat_changed(results[s]));
  return PETSC_SUCCESS;
}

PetscErrorCode refill_begin(Mat A, uint64_t selection, int count, const Mat *results, Mat *source) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  const uint64_t key = key_of(A, selection, count, results);
  const Plan *plan = key ? object_attached(*results, "refill") : NULL;
  const bool repeated = plan && plan->key == key;
  const double generation = repeated ? plan->generation : 0;
  double most[] = {!repeated, generation, -generation};
  PetscCall(comm_max(A->object.comm, 3, most));
  if (!repeated || most[0])
    return object_assign(source, A);
  if (generation > 0 && most[1] == -most[2])
    return move_values(A, plan->halo, count, results);
  SplitCsr places;
  PetscCall(split_copy(csr, &places));
  for (int which = 0, place = 0; which < 2; which++) {
    const Csr *part = split_part(&places, which);
    for (int k = 0; k < csr_entries(part); k++)
      part->value[k] = 0x1p31 * A->object.rank + place++;
  }
  return mat_from_split(A->object.comm, &A->rows, &A->columns, A->place, &places, source);
}

PetscErrorCode refill_end(Mat A, uint64_t selection, int count, const Mat *results, Mat source) {
  if (count == 0 || !selection)
    return PETSC_SUCCESS;
  Plan *plan;
  PetscCall(PetscNew(&plan));
  plan->key = key_of(A, selection, count, results);
  PetscCall(object_attach(*results, "refill", plan, forget));
  if (source == A)
    return PETSC_SUCCESS;
  const int entries = count_values(count, results);
  SCRATCH(double, place, entries);
  SCRATCH(int, owner, entries);
  SCRATCH(int, position, entries);
  list_values(count, results, true, place);
  for (int k = 0; k < entries; k++) {
    owner[k] = (int)((uint64_t)place[k] >> 31U);
    position[k] = (int)((uint64_t)place[k] & INT_MAX);
  }
  plan->generation = ++A->refill_plans;
  PetscCall(halo_create(A->object.comm, 1, entries, owner, position, NULL, &plan->halo));
  return move_values(A, plan->halo, count, results);
}
