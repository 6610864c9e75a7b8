/* The SpMV within a rank's box, on the host.

   Each grid line is cut into DIA segments: consecutive nodes that have the same stencil points
   inside the box. Within a segment, each entry is a diagonal without indices, or one number if it
   is constant there, or nothing if it is zero. Measured with CG and Jacobi on one AMD EPYC core, a
   Laplacian's solve takes 1.3 (100^2 nodes) to 2.3 (700^2) times as long if its constants are read
   as arrays.

   Vectors interleave the fields, and SIMD loops want them apart. So with several fields the product
   goes strip by strip: it separates the fields of x, multiplies, and interleaves the sums. */
#include "base/sort.h"
#include "stencil/spmv_private.h"

#include <string.h>

/* Both are choices. A strip's sums should stay in the first-level cache, and a short segment limits
   how much one varying coefficient can cost a long line of constants. */
enum { STRIP_NODES = 1024, LONGEST_SEGMENT = 2048 };

static size_t window_length(const Stencil *stencil, const SpmvPlan *plan) {
  return (plan->step + 2 * (size_t)plan->reach) * stencil->shape.fields;
}

static PetscErrorCode reserve_windows(const Stencil *stencil, int count, SpmvPlan *plan) {
  if (count <= plan->windows)
    return PETSC_SUCCESS;
  SCRATCH_ZEROS(double, larger, count *window_length(stencil, plan));
  SWAP(plan->window, larger);
  plan->windows = count;
  return PETSC_SUCCESS;
}

/* The window moves by about six times its reach, so that only a third of x is copied twice. */
static PetscErrorCode create_window(const Stencil *stencil, SpmvPlan *plan) {
  const int fields = stencil->shape.fields;
  for (int p = 0; p < stencil->shape.points; p++)
    plan->reach = PetscMax(plan->reach, PetscAbs(stencil->distance[p]));
  const int64_t step = PetscMax(6 * (int64_t)plan->reach & -STRIP_NODES, STRIP_NODES);
  plan->step = (int)PetscMin(step, stencil->nodes);
  plan->stride = (PetscMin(stencil->nodes, STRIP_NODES) + 8) & -4;
  if (!plan->sums)
    PetscCall(PetscCalloc1(plan->stride * (2 * fields + 4), &plan->sums));
  return reserve_windows(stencil, 1, plan);
}

/* Adds one segment for each field, of `nodes` nodes from position `at` on. */
static PetscErrorCode add_segments(const Stencil *stencil, bool finds_constants, const int at[3],
                                   int nodes, SpmvPlan *plan) {
  const int *size = stencil->shape.size;
  const int node = node_at(size, at), fields = stencil->shape.fields;
  SpmvEntry *entry = plan->entry;
  for (int f = 0; f < fields; f++) {
    DiaSegment segment = {.rows = nodes,
                          .output = fields > 1 ? f * plan->stride + node % STRIP_NODES : node,
                          .input = fields > 1 ? node % plan->step + plan->reach : node,
                          .position = node};
    DiaTerm *diagonal;
    PetscCall(dia_segments_reserve(&plan->segments, stencil->shape.points * fields, &diagonal));
    for (; entry < plan->entry + plan->entries && entry->row_field == f; entry++) {
      if (!neighbor_is_in_box(size, at, entry->offset))
        continue;
      const double *values = entry->array + (node + entry->shift);
      const int offset = entry->column_field * (plan->step + 2 * plan->reach) + entry->distance;
      const int opposite_shift = entry->distance - entry->shift;
      /* A single node follows the segment before it, so that all lines can share their lists. */
      if (nodes > 1 || !finds_constants)
        entry->varies = !finds_constants || !values_are_constant(values, nodes, 1);
      if (!entry->varies) {
        diagonal[segment.terms] = (DiaTerm){NULL, *values, offset, 0};
        segment.terms += *values != 0;
      } else if (entry->opposite && !memcmp(values, entry->opposite + (node + opposite_shift),
                                            nodes * sizeof(double))) {
        diagonal[segment.terms++] = (DiaTerm){entry->opposite, 0, offset, opposite_shift};
      } else {
        diagonal[segment.terms++] = (DiaTerm){entry->array, 0, offset, entry->shift};
        plan->segments.values += nodes;
      }
    }
    PetscCall(dia_segments_append(&plan->segments, segment));
  }
  return PETSC_SUCCESS;
}

/* A segment ends where an entry enters or leaves the line. That also sets apart the line's ends,
   which often hold boundary conditions. */
static int end_of_segment(const SpmvPlan *plan, int line_length, int i, int longest) {
  int end = i + PetscMin(longest, line_length - i);
  for (int e = 0; e < plan->entries; e++) {
    const int offset = plan->entry[e].offset[0];
    const int change = offset < 0 ? -offset : line_length - offset;
    end = change > i ? PetscMin(end, change) : end;
  }
  return end;
}

PetscErrorCode spmv_host_plan(const Stencil *stencil, bool transpose, SpmvPlan *plan) {
  const int *size = stencil->shape.size;
  const bool has_strips = stencil->shape.fields > 1;
  const bool finds_constants = fast_path("stencil_spmv_constants", true);
  if (has_strips && !plan->window)
    PetscCall(create_window(stencil, plan));
  spmv_list_entries(stencil, transpose, ON_HOST, plan);
  dia_segments_clear(&plan->segments);
  for (int k = 0, first = 0; k < size[2]; k++) {
    for (int j = 0; j < size[1]; j++, first += size[0]) {
      for (int i = 0, end; i < size[0]; i = end) {
        const int longest = has_strips ? STRIP_NODES - (first + i) % STRIP_NODES : LONGEST_SEGMENT;
        end = end_of_segment(plan, size[0], i, longest);
        PetscCall(add_segments(stencil, finds_constants, (int[]){i, j, k}, end - i, plan));
      }
    }
  }
  return PETSC_SUCCESS;
}

/* Does several products, each with a window of its own, while a strip's values are in the cache. */
static void multiply_strips(const Stencil *stencil, const SpmvPlan *plan, int count,
                            const Product *product) {
  const int fields = stencil->shape.fields;
  for (int node = 0, nodes, next = 0; node < stencil->nodes; node += nodes) {
    nodes = PetscMin(STRIP_NODES, stencil->nodes - node);
    const int first = next, before = PetscMin(plan->reach, node);
    while (next < plan->segments.count && plan->segments.segment[next].position < node + nodes)
      next++;
    for (int c = 0; c < count; c++) {
      double *window = plan->window + c * window_length(stencil, plan);
      if (node % plan->step == 0)
        fields_separate(before + PetscMin(plan->step + plan->reach, stencil->nodes - node), fields,
                        product[c].x + (size_t)(node - before) * fields,
                        plan->step + 2 * plan->reach, window + plan->reach - before);
      dia_segments_spmv(&plan->segments, first, next - first,
                        &(Product){.x = window, .alpha = 1, .y = plan->sums});
      fields_merge(nodes, fields, plan->sums, plan->stride, node * fields, &product[c]);
    }
  }
}

void spmv_host(const Stencil *stencil, const SpmvPlan *plan, const Product *product) {
  log_work(ON_HOST, 2 * plan->segments.entries,
           8 * plan->segments.values + spmv_vector_bytes(stencil, product));
  if (stencil->shape.fields > 1)
    multiply_strips(stencil, plan, 1, product);
  else
    dia_segments_spmv(&plan->segments, 0, plan->segments.count, product);
}

PetscErrorCode spmm_host(const Stencil *stencil, SpmvPlan *plan, const Spmm *product) {
  log_work(ON_HOST, 2 * plan->segments.entries * product->columns,
           8 * plan->segments.values +
               product->columns * spmv_vector_bytes(stencil, &(Product){0}));
  if (stencil->shape.fields == 1) {
    dia_segments_spmm(&plan->segments, product);
    return PETSC_SUCCESS;
  }
  Product column[MOST_SPMM_COLUMNS];
  for (int c = 0; c < product->columns; c++)
    column[c] = spmm_column(product, c);
  PetscCall(reserve_windows(stencil, product->columns, plan));
  multiply_strips(stencil, plan, product->columns, column);
  return PETSC_SUCCESS;
}
