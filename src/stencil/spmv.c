/* SpMV with a grid matrix: y = b + alpha A x, or the same with the transpose.

   A = B + C, where B holds the couplings within the rank's box and C the off-process ones. B x is
   computed while the halo brings the ghost values, and C x is added afterwards.

   SpMV waits on memory, so B x reads as few coefficients as it can. A plan for that is made at the
   first product after the values have changed:

   - An entry that is constant along a grid line is held as one number (spmv_host.c).
   - If A is symmetric, the entry at offset -d is read from the array of the entry at +d, a part of
     which has just been used and is still in the cache. Symmetry is checked, not assumed. */
#include "mat/dense.h"
#include "stencil/spmv_private.h"

/* A smaller matrix stays in the cache anyway. Measured with CG and Jacobi on one AMD EPYC core, a
   solve that does not use symmetry takes 2% longer on 100^2 nodes (50,000 coefficients), 23% longer
   on 700^2 and 53% longer on 64^3. */
enum { FEWEST_COEFFICIENTS_FOR_SYMMETRY = 30000 };
/* On the device the check costs a wait. A choice: a third of an H100's cache. */
enum { FEWEST_DEVICE_COEFFICIENTS_FOR_SYMMETRY = 2000000 };

PetscErrorCode spmv_plan_destroy(SpmvPlan **handle) {
  SpmvPlan *plan = *handle;
  if (!plan)
    return PETSC_SUCCESS;
  PetscCall(dia_segments_destroy(&plan->segments));
  PetscCall(PetscFree3(plan->was_unsymmetric, plan->candidate, plan->unequal));
  PetscCall(PetscFree3(plan->entry, plan->window, plan->sums));
  return PetscFree(*handle);
}

/* Only the earlier of two opposite entries names the other, so that one of the arrays is read. */
void spmv_list_entries(const Stencil *stencil, bool transpose, Place on, SpmvPlan *plan) {
  const StencilShape *shape = &stencil->shape;
  const int fields = shape->fields, sign = transpose ? -1 : 1;
  plan->entries = 0;
  for (int f = 0; f < fields; f++) {
    for (int p = 0; p < shape->points; p++) {
      const int *offset = shape->offset[p], distance = sign * stencil->distance[p];
      for (int g = 0; g < fields; g++) {
        const int row = transpose ? g : f, column = transpose ? f : g; /* the fields in A */
        const int entry = stencil_entry(stencil, p, row, column);
        const int opposite = stencil_entry(stencil, shape->points - 1 - p, column, row);
        if (!stencil_has_array(stencil, entry))
          continue;
        plan->entry[plan->entries++] = (SpmvEntry){
            .entry = entry,
            .row_field = f,
            .column_field = g,
            .offset = {sign * offset[0], sign * offset[1], sign * offset[2]},
            .distance = distance,
            .array = stencil_array_read(stencil, entry, on),
            .shift = transpose ? distance : 0,
            .opposite = opposite > entry ? stencil_array_read(stencil, opposite, on) : NULL};
      }
    }
  }
  const double coefficients = (double)plan->entries * stencil->nodes;
  const double fewest =
      on == ON_HOST ? FEWEST_COEFFICIENTS_FOR_SYMMETRY : FEWEST_DEVICE_COEFFICIENTS_FOR_SYMMETRY;
  if (fast_path("stencil_spmv_symmetry", coefficients >= fewest))
    return;
  for (int e = 0; e < plan->entries; e++)
    plan->entry[e].opposite = NULL;
}

/* It may run out of memory, so it comes before the halo exchange, which cannot be left unfinished.
 */
static PetscErrorCode update_plan(const Stencil *stencil, bool transpose, Place on) {
  StencilValues *values = stencil->values;
  if (!stencil->nodes)
    return PETSC_SUCCESS;
  if (!values->spmv[on][transpose])
    PetscCall(PetscNew(&values->spmv[on][transpose]));
  SpmvPlan *plan = values->spmv[on][transpose];
  if (!stamp_is_current(values, plan->stamp)) {
    if (!plan->entry)
      PetscCall(PetscMalloc1(stencil_entries(&stencil->shape), &plan->entry));
    PetscCall((on == ON_HOST ? spmv_host_plan : spmv_device_plan)(stencil, transpose, plan));
    plan->stamp = values->stamp;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply_in_box(const Stencil *stencil, bool transpose, Place on,
                                      const Product *product) {
  SpmvPlan *plan = stencil->values->spmv[on][transpose];
  if (!stencil->nodes)
    return PETSC_SUCCESS;
  if (on == ON_DEVICE)
    return spmv_device(stencil, plan, product);
  spmv_host(stencil, plan, product);
  return PETSC_SUCCESS;
}

PetscErrorCode stencil_multiply(Mat A, MatProductArgs *args) {
  Stencil *stencil = A->data;
  OffProcess *off = stencil->off_process;
  const Place on = A->place;
  PetscCall(update_plan(stencil, false, on));
  const Product product = mat_product_arrays(args, on);
  PetscCall(halo_begin(off->halo, HALO_TO_COPIES, on, product.x));
  PetscCall(multiply_in_box(stencil, false, on, &product));
  double *ghost_values = buffer_write(&off->ghost_values, on);
  PetscCall(halo_end(off->halo, INSERT_VALUES, ghost_values));
  if (!off->count)
    return PETSC_SUCCESS;
  OffProcessArgs rest = {.alpha = product.alpha, .x = ghost_values, .y = product.y, .w = product.w};
  PetscCall(off_process_args(stencil, on, &rest));
  if (!product.dot)
    return launch(on, &off_process_spmv, off->count, &rest);
  double dot;
  PetscCall(launch_reduction(on, &off_process_spmv_dot, off->count, &rest, &dot));
  *product.dot += dot;
  return PETSC_SUCCESS;
}

PetscErrorCode stencil_multiply_dense(Mat A, const Spmm *product) {
  Stencil *stencil = A->data;
  OffProcess *off = stencil->off_process;
  const Place on = A->place;
  DenseHalo halo;
  Spmm outer = *product;
  PetscCall(update_plan(stencil, false, on));
  PetscCall(
      dense_halo_begin(A, off->ghosts, off->ghost_node, stencil->shape.fields, product, &halo));
  if (stencil->nodes)
    PetscCall((on == ON_HOST ? spmm_host : spmm_device)(stencil, stencil->values->spmv[on][false],
                                                        product));
  PetscCall(dense_halo_end(halo, on, &outer));
  for (int c = 0; c < product->columns && off->count; c++) {
    OffProcessArgs rest = {.alpha = 1, .x = outer.x[c], .y = outer.y[c]};
    PetscCall(off_process_args(stencil, on, &rest));
    PetscCall(launch(on, &off_process_spmv, off->count, &rest));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode stencil_multiply_transpose(Mat A, MatProductArgs *args) {
  Stencil *stencil = A->data;
  OffProcess *off = stencil->off_process;
  const Place on = A->place;
  PetscCall(update_plan(stencil, true, on));
  const Product product = mat_product_arrays(args, on);
  double *ghost_values = buffer_write(&off->ghost_values, on);
  if (off->count) {
    OffProcessArgs outward = {.alpha = product.alpha, .x = product.x, .y = ghost_values};
    PetscCall(off_process_args(stencil, on, &outward));
    PetscCall(off_process_by_ghost(off, on, &outward.by_ghost));
    PetscCall(launch(on, &off_process_spmv_transposed, off->count, &outward));
  }
  PetscCall(halo_begin(off->halo, HALO_TO_OWNERS, on, ghost_values));
  PetscCall(multiply_in_box(stencil, true, on, &product));
  return halo_end(off->halo, ADD_VALUES, product.y);
}
