/* The SpMV within a rank's box, on the device, in one of two forms.

   - One thread for each node reads the coefficient arrays: point by point with 2 to 4 fields, and
     else entry by entry.
   - A matrix of one field with constant coefficients has few distinct rows. If its values were set
     on the host, they go to the device as a table of those rows, with one byte for each node, and
     the arrays are never uploaded. */
#include "base/scratch.h"
#include "stencil/spmv_kernels.h"
#include "stencil/spmv_private.h"

#include <stdlib.h>

static bool arrays_are_on_host(const Stencil *stencil) {
  for (int entry = 0; entry < stencil_entries(&stencil->shape); entry++) {
    if (stencil_has_array(stencil, entry) && !stencil->coefficients[entry].valid[ON_HOST])
      return false;
  }
  return true;
}

static DiagonalTerm kernel_entry(const SpmvEntry *entry, int fields) {
  return (DiagonalTerm){entry->array,
                        entry->shift,
                        entry->distance * fields + entry->column_field,
                        entry->offset[0],
                        (short)entry->offset[1],
                        (short)entry->offset[2],
                        entry->row_field % MAX_DIAGONAL_SUMS};
}

/* A launch takes some of the row fields. Within it, entries at one point stand together. */
static int compare_by_launch(const void *left, const void *right) {
  const SpmvEntry *a = left, *b = right;
  if (a->row_field / MAX_DIAGONAL_SUMS != b->row_field / MAX_DIAGONAL_SUMS)
    return a->row_field - b->row_field;
  return a->entry - b->entry;
}

static SpmvEntry from_opposite(SpmvEntry entry) {
  entry.array = entry.opposite;
  entry.shift = entry.distance - entry.shift;
  return entry;
}

/* Counts, with one wait, the nodes at which each of these entries differs from its opposite.
   `unequal` has room for whole launches. */
static PetscErrorCode compare_opposites(const Stencil *stencil, int count, SpmvEntry *const *entry,
                                        double *unequal) {
  const int *size = stencil->shape.size, room = count + (-count & (PAIRS_AT_A_LAUNCH - 1));
  double *gathered;
  PetscCall(results_open(ON_DEVICE, room, unequal, &gathered));
  for (int first = 0; first < count; first += PAIRS_AT_A_LAUNCH) {
    ArrayPairArgs args = {.size = {size[0], size[1], size[2]},
                          .pairs = PetscMin(PAIRS_AT_A_LAUNCH, count - first)};
    for (int p = 0; p < args.pairs; p++) {
      const SpmvEntry own = *entry[first + p], other = from_opposite(own);
      args.pair[p].array[0] = own.array + own.shift;
      args.pair[p].array[1] = other.array + other.shift;
      PetscCall(PetscArraycpy(args.pair[p].offset, own.offset, 3));
    }
    PetscCall(launch_reduction_in_place(ON_DEVICE, &count_unequal_coefficients, stencil->nodes,
                                        &args, gathered + first));
  }
  log_work(ON_DEVICE, 0, 16.0 * count * stencil->nodes);
  return results_collect(ON_DEVICE, room, unequal);
}

/* Lets entries read their opposites' arrays, pair by pair, so a system gains from its symmetric
   parts. */
static PetscErrorCode use_symmetry(const Stencil *stencil, SpmvPlan *plan) {
  const int entries = stencil_entries(&stencil->shape);
  if (!plan->was_unsymmetric)
    PetscCall(PetscCalloc3(entries, &plan->was_unsymmetric, entries, &plan->candidate,
                           entries + PAIRS_AT_A_LAUNCH, &plan->unequal));
  SpmvEntry **candidate = plan->candidate;
  double *unequal = plan->unequal;
  int count = 0;
  for (SpmvEntry *entry = plan->entry; entry < plan->entry + plan->entries; entry++) {
    if (entry->opposite && !plan->was_unsymmetric[entry->entry])
      candidate[count++] = entry;
  }
  if (!count)
    return PETSC_SUCCESS;
  PetscCall(compare_opposites(stencil, count, candidate, unequal));
  for (int c = 0; c < count; c++) {
    plan->was_unsymmetric[candidate[c]->entry] = unequal[c] > 0;
    if (unequal[c] > 0)
      continue;
    *candidate[c] = from_opposite(*candidate[c]);
    plan->arrays_read--;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode spmv_device_plan(const Stencil *stencil, bool transpose, SpmvPlan *plan) {
  const bool one_field = stencil->shape.fields == 1;
  plan->uses_row_table = false;
  if (one_field && arrays_are_on_host(stencil)) {
    bool fits;
    PetscCall(spmv_host_plan(stencil, transpose, plan));
    PetscCall(dia_segments_make_row_table(&plan->segments, stencil->nodes, &fits));
    plan->uses_row_table = fits && fast_path("stencil_spmv_row_table", true);
  }
  if (plan->uses_row_table)
    return PETSC_SUCCESS;
  spmv_list_entries(stencil, transpose, ON_DEVICE, plan);
  plan->arrays_read = plan->entries;
  PetscCall(use_symmetry(stencil, plan));
  qsort(plan->entry, plan->entries, sizeof(SpmvEntry), compare_by_launch);
  return PETSC_SUCCESS;
}

/* Takes as many entries at a launch as the kernel's arguments hold. */
static PetscErrorCode multiply_arrays(const Stencil *stencil, const SpmvPlan *plan,
                                      const Product *product) {
  const int *size = stencil->shape.size;
  const int fields = stencil->shape.fields;
  DiagonalArgs args = {
      .to = PRODUCT_ARGS(product), .size = {size[0], size[1], size[2]}, .fields = fields};
  const SpmvEntry *entry = plan->entry, *end = entry + plan->entries;
  for (; args.first_field < fields; args.first_field += MAX_DIAGONAL_SUMS) {
    const int end_field = PetscMin(args.first_field + MAX_DIAGONAL_SUMS, fields);
    args.sums = end_field - args.first_field;
    args.to.b = product->b;
    do {
      for (args.terms = 0;
           entry < end && entry->row_field < end_field && args.terms < MAX_DIAGONAL_TERMS; entry++)
        args.term[args.terms++] = kernel_entry(entry, fields);
      PetscCall(launch_grid(ON_DEVICE, &product_by_diagonals, size, &args));
      args.to.b = product->y;
    } while (entry < end && entry->row_field < end_field);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply_point_blocks(const Stencil *stencil, const SpmvPlan *plan,
                                            const Product *product) {
  static const KrillKernel *const by_fields[MOST_UNROLLED_FIELDS + 1] = {
      [2] = &product_by_2_fields, &product_by_3_fields, &product_by_4_fields};
  const int *size = stencil->shape.size;
  const int fields = stencil->shape.fields, block = fields * fields;
  PointBlockArgs args = {.to = PRODUCT_ARGS(product), .size = {size[0], size[1], size[2]}};
  const SpmvEntry *entry = plan->entry, *end = entry + plan->entries;
  do {
    for (args.points = 0; entry < end && args.points < POINTS_AT_A_LAUNCH; args.points++) {
      PointBlock *point = &args.point[args.points];
      *point = (PointBlock){.distance = entry->distance,
                            .offset = {entry->offset[0], entry->offset[1], entry->offset[2]}};
      for (const int p = entry->entry / block; entry < end && entry->entry / block == p; entry++)
        point->array[entry->row_field][entry->column_field] = entry->array + entry->shift;
    }
    PetscCall(launch_grid(ON_DEVICE, by_fields[fields], size, &args));
    args.to.b = product->y;
  } while (entry < end);
  return PETSC_SUCCESS;
}

PetscErrorCode spmv_device(const Stencil *stencil, SpmvPlan *plan, const Product *product) {
  const double nodes = stencil->nodes, vector_bytes = spmv_vector_bytes(stencil, product);
  if (plan->uses_row_table) {
    log_work(ON_DEVICE, 2 * plan->segments.entries, vector_bytes);
    return dia_segments_spmv_device(&plan->segments, product);
  }
  log_work(ON_DEVICE, 2 * plan->entries * nodes, 8 * plan->arrays_read * nodes + vector_bytes);
  const int fields = stencil->shape.fields;
  const bool by_blocks = fields > 1 && suits_unrolled_fields(fields, product->x) &&
                         suits_unrolled_fields(fields, product->b) &&
                         suits_unrolled_fields(fields, product->y);
  return (by_blocks ? multiply_point_blocks : multiply_arrays)(stencil, plan, product);
}

/* The rows of one field. It takes as many entries at a launch as the kernel's arguments hold. */
static PetscErrorCode multiply_field(const Stencil *stencil, const SpmvPlan *plan, int field,
                                     const Spmm *product) {
  const int *size = stencil->shape.size;
  DiagonalSpmmArgs args = {.to = *product,
                           .size = {size[0], size[1], size[2]},
                           .fields = stencil->shape.fields,
                           .field = field};
  for (int e = 0; e < plan->entries || !args.adds; args.adds = true) {
    for (args.terms = 0; e < plan->entries && args.terms < MAX_DIAGONAL_TERMS; e++) {
      if (plan->entry[e].row_field == field)
        args.term[args.terms++] = kernel_entry(&plan->entry[e], args.fields);
    }
    PetscCall(launch_grid(ON_DEVICE, &spmm_by_diagonals, size, &args));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode spmm_device(const Stencil *stencil, SpmvPlan *plan, const Spmm *product) {
  /* A row table is one byte for each node, so nothing is gained by reading it only once. */
  if (plan->uses_row_table || product->columns == 1) {
    for (int c = 0; c < product->columns; c++) {
      const Product column = spmm_column(product, c);
      PetscCall(spmv_device(stencil, plan, &column));
    }
    return PETSC_SUCCESS;
  }
  const double nodes = stencil->nodes;
  log_work(ON_DEVICE, 2 * plan->entries * nodes * product->columns,
           8 * plan->arrays_read * nodes +
               product->columns * spmv_vector_bytes(stencil, &(Product){0}));
  for (int field = 0; field < stencil->shape.fields; field++)
    PetscCall(multiply_field(stencil, plan, field, product));
  return PETSC_SUCCESS;
}
