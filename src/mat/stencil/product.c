/* Products with a stencil matrix: the box, while the halo travels, and then the rim. */
#include "mat/format/format_kernels.h"
#include "mat/format/runs.h"
#include "mat/general/general.h"
#include "mat/stencil/inside.h"

#include <stdlib.h>
#include <string.h>

/* With several fields the host works on strips of nodes, one field at a time. It reads x through a
   window, a copy of part of it with the fields apart. */
enum { STRIP_NODES = 264, LONGEST_RUN = 2048, LEAST_WINDOW_STEP = 1024 };

/* A box with shorter lines than these is taken as one long line. */
enum { SHORT_LINE = 24, SHORT_LINE_OF_FIELDS = 64 };
enum { LEAST_SYMMETRIC_NODES = 10000 };

typedef struct {
  int first_node;
  int nodes;
  int first_run;
  int window_first;
} Strip;

/* A term that has a plane, as the product (perhaps the transposed one) uses it. */
typedef struct {
  const double *plane;
  int number; /* among the stencil's terms */
  int row_field;
  int column_field;
  int offset[3];
  int distance;
  int shift; /* from a row's node to the node whose coefficient it takes */
  bool strays;
  bool varies; /* it did along the last run */
} BoxTerm;

typedef struct BoxProduct {
  uint64_t version; /* of the store, plus one */
  int terms;
  BoxTerm *term; /* ascending by row field or, on the device, by launch and point */
  int planes;    /* distinct ones among them */
  RunTerm *run_term;
  int size[3]; /* of the box, or of the one line that it is taken as */
  int masks;
  double *masked; /* room for `masks` planes */
  Runs runs;
  RowLists lists;
  int strips;
  Strip *strip;
  int reach; /* the largest distance */
  int window_nodes;
  double *window;
  double *sums;
} BoxProduct;

PetscErrorCode box_product_destroy(BoxProduct **handle) {
  BoxProduct *box = *handle;
  if (!box)
    return PETSC_SUCCESS;
  row_lists_destroy(&box->lists);
  PetscCall(runs_destroy(&box->runs));
  PetscCall(PetscFree(box->term));
  PetscCall(PetscFree(box->run_term));
  PetscCall(PetscFree(box->masked));
  PetscCall(PetscFree(box->strip));
  PetscCall(PetscFree(box->window));
  PetscCall(PetscFree(box->sums));
  return PetscFree(*handle);
}

static PetscErrorCode box_product_create(const Stencil *stencil, BoxProduct **handle) {
  const int fields = stencil->shape.fields;
  PetscCall(PetscNew(handle));
  BoxProduct *box = *handle;
  PetscCall(PetscMalloc1(stencil_terms(&stencil->shape), &box->term));
  PetscCall(PetscMalloc1(stencil->shape.points * fields, &box->run_term));
  if (fields == 1 || stencil->place == ON_DEVICE)
    return PETSC_SUCCESS;
  for (int p = 0; p < stencil->shape.points; p++)
    box->reach = PetscMax(box->reach, PetscAbs(stencil->inside->distance[p]));
  const int64_t step = PetscMax(6 * (int64_t)box->reach, LEAST_WINDOW_STEP);
  box->window_nodes = (int)PetscMin(2 * (int64_t)box->reach + STRIP_NODES + step, stencil->nodes);
  PetscCall(PetscMalloc1((size_t)box->window_nodes * fields, &box->window));
  PetscCall(PetscCalloc1((size_t)STRIP_NODES * (2 * fields + 4), &box->sums));
  /* Any two strips in a row hold more nodes than one can. */
  return PetscMalloc1(2 * (stencil->nodes / STRIP_NODES) + 2, &box->strip);
}

static void list_terms(const Stencil *stencil, bool transpose, Place on, BoxProduct *box) {
  const int fields = stencil->shape.fields, sign = transpose ? -1 : 1;
  box->terms = 0;
  for (int f = 0; f < fields; f++) {
    for (int p = 0; p < stencil->shape.points; p++) {
      const int *offset = stencil->shape.offset[p];
      const int distance = sign * stencil->inside->distance[p];
      for (int g = 0; g < fields; g++) {
        const int term = p * fields * fields + (transpose ? g * fields + f : f * fields + g);
        const double *plane = stencil_plane_read(stencil, term, on);
        if (plane)
          box->term[box->terms++] =
              (BoxTerm){.plane = plane,
                        .number = term,
                        .row_field = f,
                        .column_field = g,
                        .offset = {sign * offset[0], sign * offset[1], sign * offset[2]},
                        .distance = distance,
                        .shift = transpose ? distance : 0};
      }
    }
  }
}

/* The strip that takes these nodes, which follow those of the last one. */
static const Strip *extend_strip(const Stencil *stencil, BoxProduct *box, int node, int nodes) {
  Strip *last = box->strips ? &box->strip[box->strips - 1] : NULL;
  if (last && last->nodes + nodes <= STRIP_NODES) {
    last->nodes += nodes;
    return last;
  }
  int window_first = last ? last->window_first : 0;
  if (PetscMin((int64_t)STRIP_NODES + box->reach, stencil->nodes - node) >
      window_first - node + box->window_nodes)
    window_first = PetscMax(node - box->reach, 0);
  box->strip[box->strips] = (Strip){node, nodes, box->runs.count, window_first};
  return &box->strip[box->strips++];
}

/* Adds a run for each field of some nodes of a line that all have the same points in the box. */
static PetscErrorCode add_runs(const Stencil *stencil, BoxProduct *box, const int position[3],
                               int nodes) {
  const int *size = box->size;
  const int node = (position[2] * size[1] + position[1]) * size[0] + position[0];
  const Strip *strip = box->strip ? extend_strip(stencil, box, node, nodes) : &(Strip){0};
  BoxTerm *term = box->term;
  for (int f = 0; f < stencil->shape.fields; f++) {
    Run run = {.rows = nodes,
               .output = f * STRIP_NODES + node - strip->first_node,
               .input = node - strip->window_first,
               .position = node};
    for (; term < box->term + box->terms && term->row_field == f; term++) {
      if (!box_holds(size, position, term->offset))
        continue;
      const double *values = term->plane + (node + term->shift);
      const int offset = term->column_field * box->window_nodes + term->distance;
      if (nodes > 1)
        term->varies = !values_are_constant(values, nodes, 1);
      const BoxTerm *opposite = box->term + box->terms - 1 - (term - box->term);
      const int across = opposite->shift + term->distance;
      if (term->varies && stencil->shape.fields == 1 && term < opposite &&
          opposite->distance == -term->distance &&
          !memcmp(values, opposite->plane + (node + across), (size_t)nodes * sizeof(double)))
        box->run_term[run.terms++] = (RunTerm){opposite->plane, 0, offset, across};
      else if (term->varies)
        box->run_term[run.terms++] = (RunTerm){term->plane, 0, offset, term->shift};
      else if (*values != 0)
        box->run_term[run.terms++] = (RunTerm){NULL, *values, offset, 0};
    }
    PetscCall(runs_append(&box->runs, run, box->run_term));
  }
  return PETSC_SUCCESS;
}

/* Whether a term is nonzero where it leaves the box but, counted along one long line, would come
   back in. If so, and `masked` is a copy of its plane, those values are zeroed there. */
static bool mask_strays(const Stencil *stencil, const BoxTerm *term, double *masked) {
  const int *size = stencil->shape.size;
  const int from = PetscMax(-term->distance, 0), to = stencil->nodes - PetscMax(term->distance, 0);
  const int stray = PetscMin(PetscAbs(term->offset[0]), size[0]);
  bool found = false;
  for (int k = 0, line = 0; k < size[2]; k++) {
    for (int j = 0; j < size[1]; j++, line += size[0]) {
      const bool line_stays =
          box_holds(size, (int[]){0, j, k}, (int[]){0, term->offset[1], term->offset[2]});
      const int count = line_stays ? stray : size[0];
      const int first = term->offset[0] > 0 ? line + size[0] - count : line;
      for (int node = PetscMax(first, from); node < PetscMin(first + count, to); node++) {
        found |= term->plane[node + term->shift] != 0;
        if (masked)
          masked[node + term->shift] = 0;
      }
    }
  }
  return found;
}

static PetscErrorCode join_lines(const Stencil *stencil, BoxProduct *box) {
  int masks = 0;
  for (BoxTerm *term = box->term; term < box->term + box->terms; term++) {
    term->strays = mask_strays(stencil, term, NULL);
    masks += term->strays;
  }
  if (masks > box->masks) {
    PetscCall(PetscFree(box->masked));
    PetscCall(PetscMalloc1((size_t)masks * stencil->nodes, &box->masked));
    box->masks = masks;
  }
  double *masked = box->masked;
  for (BoxTerm *term = box->term; term < box->term + box->terms; term++) {
    if (term->strays) {
      PetscCall(PetscArraycpy(masked, term->plane, stencil->nodes));
      mask_strays(stencil, term, masked);
      term->plane = masked;
      masked += stencil->nodes;
    }
    term->offset[0] = term->distance;
    term->offset[1] = term->offset[2] = 0;
  }
  box->size[0] = stencil->nodes;
  box->size[1] = box->size[2] = 1;
  return PETSC_SUCCESS;
}

/* A run ends where a term enters or leaves the line. That also sets apart the line's ends, which
   often hold boundary conditions. */
static int end_of_run(const BoxProduct *box, int i) {
  int end = i + PetscMin(box->strip ? STRIP_NODES - 8 : LONGEST_RUN, box->size[0] - i);
  for (int t = 0; t < box->terms; t++) {
    const int offset = box->term[t].offset[0];
    const int change = offset < 0 ? -offset : box->size[0] - offset;
    end = change > i ? PetscMin(end, change) : end;
  }
  return end;
}

static PetscErrorCode find_runs(const Stencil *stencil, BoxProduct *box) {
  const int *size = box->size;
  const int short_line = stencil->shape.fields == 1 ? SHORT_LINE : SHORT_LINE_OF_FIELDS;
  PetscCall(PetscArraycpy(box->size, stencil->shape.size, 3));
  if (size[0] < short_line && stencil->place == ON_HOST)
    PetscCall(join_lines(stencil, box));
  runs_clear(&box->runs);
  box->strips = 0;
  for (int k = 0; k < size[2]; k++) {
    for (int j = 0; j < size[1]; j++) {
      for (int i = 0, end; i < size[0]; i = end) {
        end = end_of_run(box, i);
        PetscCall(add_runs(stencil, box, (int[]){i, j, k}, end - i));
      }
    }
  }
  return PETSC_SUCCESS;
}

static bool planes_are_on_host(const Stencil *stencil) {
  for (int t = 0; t < stencil_terms(&stencil->shape); t++) {
    if (stencil->plane[t].bytes && !stencil->plane[t].valid[ON_HOST])
      return false;
  }
  return true;
}

static PlaneTerm plane_term(const BoxTerm *term, int fields) {
  return (PlaneTerm){.plane = term->plane,
                     .shift = term->shift,
                     .input = term->distance * fields + term->column_field,
                     .offset_i = term->offset[0],
                     .offset_j = (short)term->offset[1],
                     .offset_k = (short)term->offset[2],
                     .sum = term->row_field % MAX_PLANE_SUMS};
}

/* Where the matrix is symmetric, half of its planes stand in for the others, from the cache. */
static PetscErrorCode use_symmetry(const Stencil *stencil, BoxProduct *box) {
  const int *size = stencil->shape.size;
  box->planes = box->terms;
  if (stencil->shape.fields > 1 || stencil->nodes < LEAST_SYMMETRIC_NODES)
    return PETSC_SUCCESS;
  for (int t = 0; t < box->terms / 2; t++) {
    const BoxTerm *opposite = &box->term[box->terms - 1 - t];
    BoxTerm mirrored = box->term[t];
    mirrored.plane = opposite->plane;
    mirrored.shift = opposite->shift + mirrored.distance;
    if (opposite->distance != -mirrored.distance)
      break;
    const PlaneArgs args = {.size = {size[0], size[1], size[2]},
                            .term = {plane_term(&box->term[t], 1), plane_term(&mirrored, 1)}};
    double unequal;
    PetscCall(launch_reduction(ON_DEVICE, &count_unequal_terms, stencil->nodes, &args, &unequal));
    if (unequal > 0)
      break;
    box->term[t] = mirrored;
    box->planes--;
  }
  return PETSC_SUCCESS;
}

static int compare_by_launch(const void *left, const void *right) {
  const BoxTerm *a = left, *b = right;
  if (a->row_field / MAX_PLANE_SUMS != b->row_field / MAX_PLANE_SUMS)
    return a->row_field - b->row_field;
  return a->number - b->number;
}

static PetscErrorCode box_product_prepare(const Stencil *stencil, bool transpose, BoxProduct *box) {
  const bool on_host = stencil->place == ON_HOST;
  box->lists.rows = 0;
  /* Constant coefficients that were set on the host need never be uploaded. */
  if (on_host || (stencil->shape.fields == 1 && planes_are_on_host(stencil))) {
    list_terms(stencil, transpose, ON_HOST, box);
    PetscCall(find_runs(stencil, box));
    if (!on_host)
      PetscCall(row_lists_fill(&box->lists, &box->runs, stencil->nodes));
  }
  if (!on_host && !box->lists.rows) {
    list_terms(stencil, transpose, ON_DEVICE, box);
    PetscCall(use_symmetry(stencil, box));
    qsort(box->term, box->terms, sizeof(BoxTerm), compare_by_launch);
  }
  box->version = stencil->inside->store->version + 1;
  return PETSC_SUCCESS;
}

static void multiply_strips(const Stencil *stencil, const BoxProduct *box, const Product *product) {
  const int fields = stencil->shape.fields;
  const Product by_field = {.x = box->window, .alpha = 1, .y = box->sums};
  for (int s = 0; s < box->strips; s++) {
    const Strip *strip = &box->strip[s];
    const int first = strip->window_first;
    const int end_run = s + 1 < box->strips ? strip[1].first_run : box->runs.count;
    if (s == 0 || strip[-1].window_first != first)
      fields_separate(PetscMin(box->window_nodes, stencil->nodes - first), fields,
                      product->x + (size_t)first * fields, box->window_nodes, box->window);
    runs_product(&box->runs, strip->first_run, end_run - strip->first_run, &by_field);
    fields_merge(strip->nodes, fields, box->sums, STRIP_NODES, strip->first_node * fields, product);
  }
}

/* Takes as many terms at a launch as its arguments hold. */
static PetscErrorCode multiply_planes(const Stencil *stencil, const BoxProduct *box,
                                      const Product *product) {
  const int *size = stencil->shape.size;
  const int fields = stencil->shape.fields;
  PlaneArgs args = {
      .to = PRODUCT_ARGS(product), .size = {size[0], size[1], size[2]}, .fields = fields};
  const BoxTerm *term = box->term, *end = term + box->terms;
  for (; args.first_field < fields; args.first_field += MAX_PLANE_SUMS) {
    const int end_field = PetscMin(args.first_field + MAX_PLANE_SUMS, fields);
    args.sums = end_field - args.first_field;
    args.to.b = product->b;
    do {
      for (args.terms = 0;
           term < end && term->row_field < end_field && args.terms < MAX_PLANE_TERMS; term++)
        args.term[args.terms++] = plane_term(term, fields);
      PetscCall(launch_grid(ON_DEVICE, &product_by_planes, size, &args));
      args.to.b = product->y;
    } while (term < end && term->row_field < end_field);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply_box(const Stencil *stencil, bool transpose, const Product *product) {
  StencilStore *store = stencil->inside->store;
  if (!stencil->nodes)
    return PETSC_SUCCESS;
  if (!store->product[transpose])
    PetscCall(box_product_create(stencil, &store->product[transpose]));
  BoxProduct *box = store->product[transpose];
  if (box->version != store->version + 1)
    PetscCall(box_product_prepare(stencil, transpose, box));
  const double vectors = (product->b ? 24.0 : 16.0) * stencil->nodes * stencil->shape.fields;
  if (stencil->place == ON_DEVICE && !box->lists.rows) {
    const double entries = (double)box->terms * stencil->nodes;
    log_work(ON_DEVICE, 2 * entries, 8.0 * box->planes * stencil->nodes + vectors);
    return multiply_planes(stencil, box, product);
  }
  log_work(stencil->place, 2 * box->runs.entries, 8 * box->runs.varying_entries + vectors);
  if (box->lists.rows)
    return row_lists_product(&box->lists, product);
  if (box->strip)
    multiply_strips(stencil, box, product);
  else
    runs_product(&box->runs, 0, box->runs.count, product);
  return PETSC_SUCCESS;
}

/* The rim needs no plane of the centre. The table is uploaded again only if a plane has moved. */
PetscErrorCode stencil_rim_args(Stencil *stencil, Buffer *links, RimArgs *args) {
  Buffer *table = &stencil->inside->plane_table;
  const int terms = stencil_terms(&stencil->shape);
  const int block = stencil->shape.fields * stencil->shape.fields;
  if (!table->bytes) {
    PetscCall(buffer_create(table, ON_HOST, (size_t)terms * sizeof(double *)));
    memory_zero(ON_HOST, buffer_write(table, ON_HOST), table->bytes);
  }
  const double *const *known = buffer_read(table, ON_HOST);
  const int centre = stencil->inside->centre * block;
  for (int t = 0; t < terms; t++) {
    const bool needed = t < centre || t >= centre + block;
    const double *plane = needed ? stencil_plane_read(stencil, t, stencil->place) : NULL;
    if (known[t] != plane)
      ((const double **)buffer_update(table, ON_HOST))[t] = plane;
  }
  args->links = stencil->links;
  args->link = buffer_read(links, stencil->place);
  args->fields = stencil->shape.fields;
  args->plane = buffer_read(table, stencil->place);
  return PETSC_SUCCESS;
}

PetscErrorCode stencil_multiply(Mat A, MatProductArgs *args) {
  Stencil *stencil = A->data;
  const Place on = stencil->place;
  const Product product = mat_product_arrays(args, on);
  PetscCall(halo_begin(stencil->halo, HALO_TO_COPIES, on, product.x));
  PetscCall(multiply_box(stencil, false, &product));
  double *ghost_values = buffer_write(&stencil->inside->ghost_values, on);
  PetscCall(halo_end(stencil->halo, INSERT_VALUES, ghost_values));
  if (!stencil->links)
    return PETSC_SUCCESS;
  RimArgs rim = {.alpha = product.alpha, .x = ghost_values, .y = product.y, .w = product.w};
  PetscCall(stencil_rim_args(stencil, &stencil->rim, &rim));
  if (!product.dot)
    return launch(on, &rim_product, rim.links, &rim);
  double dot;
  PetscCall(launch_reduction(on, &rim_product_dot, rim.links, &rim, &dot));
  *product.dot += dot;
  return PETSC_SUCCESS;
}

static int compare_by_ghost(const void *left, const void *right) {
  const RimLink *a = left, *b = right;
  if (a->ghost != b->ghost)
    return a->ghost - b->ghost;
  return a->node != b->node ? a->node - b->node : a->point - b->point;
}

PetscErrorCode stencil_multiply_transpose(Mat A, MatProductArgs *args) {
  Stencil *stencil = A->data;
  const Place on = stencil->place;
  const Product product = mat_product_arrays(args, on);
  double *ghost_values = buffer_write(&stencil->inside->ghost_values, on);
  if (stencil->links) {
    Buffer *links = &stencil->inside->rim_by_ghost;
    if (!links->bytes) {
      PetscCall(buffer_create_from(links, ON_HOST, stencil->rim.bytes,
                                   buffer_read(&stencil->rim, ON_HOST)));
      qsort(buffer_update(links, ON_HOST), stencil->links, sizeof(RimLink), compare_by_ghost);
    }
    RimArgs rim = {.alpha = product.alpha, .x = product.x, .y = ghost_values};
    PetscCall(stencil_rim_args(stencil, links, &rim));
    PetscCall(launch(on, &rim_product_transpose, rim.links, &rim));
  }
  PetscCall(halo_begin(stencil->halo, HALO_TO_OWNERS, on, ghost_values));
  PetscCall(multiply_box(stencil, true, &product));
  return halo_end(stencil->halo, ADD_VALUES, product.y);
}
