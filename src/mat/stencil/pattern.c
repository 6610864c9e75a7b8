/* A stencil's pattern spelt out: the rim, and the export to compressed rows. */
#include "mat/stencil/inside.h"

/* Where an offset from a node of the box leads, or false if that is beyond the grid. */
static bool grid_position(const StencilShape *shape, const int node[3], const int offset[3],
                          PetscInt position[3]) {
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt size = shape->grid_size[axis];
    position[axis] = shape->start[axis] + node[axis] + offset[axis];
    if (position[axis] >= 0 && position[axis] < size)
      continue;
    if (!shape->periodic[axis])
      return false;
    position[axis] = (position[axis] % size + size) % size;
  }
  return true;
}

typedef struct {
  NodeNumberFn number;
  const void *context;
  int links;
  RimLink *link;    /* NULL while counting */
  PetscInt *target; /* the global node of each link */
} RimWalk;

static void walk_node(const StencilShape *shape, const int node[3], RimWalk *walk) {
  for (int p = 0; p < shape->points; p++) {
    PetscInt position[3];
    if (box_holds(shape->size, node, shape->offset[p]) ||
        !grid_position(shape, node, shape->offset[p], position))
      continue;
    if (walk->link) {
      walk->link[walk->links] = (RimLink){.node = box_index(shape->size, node), .point = p};
      walk->target[walk->links] = walk->number(walk->context, position);
    }
    walk->links++;
  }
}

/* Visits only the nodes near a face of the box that has more of the grid behind it. */
static void walk_rim(const Stencil *stencil, RimWalk *walk) {
  const StencilShape *shape = &stencil->shape;
  int low[3], high[3];
  for (int axis = 0; axis < 3; axis++) {
    const int reach = stencil->reach[axis];
    const bool at_end = shape->start[axis] + shape->size[axis] == shape->grid_size[axis];
    low[axis] = shape->periodic[axis] || shape->start[axis] > 0 ? reach : 0;
    high[axis] = shape->size[axis] - (shape->periodic[axis] || !at_end ? reach : 0);
  }
  walk->links = 0;
  for (int k = 0; k < shape->size[2]; k++) {
    for (int j = 0; j < shape->size[1]; j++) {
      const bool inner_line = j >= low[1] && j < high[1] && k >= low[2] && k < high[2];
      for (int i = 0; i < shape->size[0]; i++) {
        if (inner_line && i >= low[0] && i < high[0])
          i = high[0] - 1;
        else
          walk_node(shape, (int[]){i, j, k}, walk);
      }
    }
  }
}

PetscErrorCode stencil_find_rim(Stencil *stencil, NodeNumberFn number, const void *context) {
  RimWalk walk = {.number = number, .context = context};
  walk_rim(stencil, &walk);
  stencil->links = walk.links;
  if (!walk.links)
    return PETSC_SUCCESS;
  PetscCall(buffer_create(&stencil->rim, ON_HOST, (size_t)walk.links * sizeof(RimLink)));
  PetscCall(PetscMalloc1(walk.links, &stencil->ghost_node));
  PetscCall(PetscMalloc1(walk.links, &walk.target));
  walk.link = buffer_write(&stencil->rim, ON_HOST);
  walk_rim(stencil, &walk);
  PetscInt ghosts = walk.links;
  PetscCall(PetscArraycpy(stencil->ghost_node, walk.target, walk.links));
  PetscCall(PetscSortRemoveDupsInt(&ghosts, stencil->ghost_node));
  stencil->ghosts = (int)ghosts;
  PetscInt ghost = -1;
  for (int l = 0; l < walk.links; l++) {
    if (++ghost == ghosts || stencil->ghost_node[ghost] != walk.target[l])
      PetscCall(PetscFindInt(walk.target[l], ghosts, stencil->ghost_node, &ghost));
    walk.link[l].ghost = (int)ghost;
  }
  return PetscFree(walk.target);
}

int stencil_first_link(Stencil *stencil, int node) {
  const RimLink *link = buffer_read(&stencil->rim, ON_HOST);
  int low = 0;
  for (int high = stencil->links; low < high;) {
    const int middle = low + (high - low) / 2;
    if (link[middle].node < node)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The nodes that one node is coupled to in one block of the matrix, in ascending order. */
typedef struct {
  int count;
  struct Neighbour {
    int column;
    int point;
  } * item;
} Neighbours;

static void neighbours_insert(Neighbours *list, int column, int point) {
  int at = list->count++;
  for (; at > 0 && list->item[at - 1].column > column; at--)
    list->item[at] = list->item[at - 1];
  list->item[at] = (struct Neighbour){column, point};
}

/* Points that lead to the same node are summed. */
KRILL_INLINE void append_rows(const int fields, const double *const *plane, int node,
                              const Neighbours *list, Csr *A) {
  int end = A->start[node * fields];
  for (int f = 0; f < fields; f++) {
    for (int n = 0; n < list->count; n++) {
      const struct Neighbour to = list->item[n];
      const bool repeated = n > 0 && list->item[n - 1].column == to.column;
      end -= repeated ? fields : 0;
      for (int g = 0; g < fields; g++, end++) {
        const double *values = plane[(to.point * fields + f) * fields + g];
        const double value = values ? values[node] : 0;
        A->column[end] = to.column * fields + g;
        A->value[end] = repeated ? A->value[end] + value : value;
      }
    }
    A->start[node * fields + f + 1] = end;
  }
}

/* The ghosts from `own_begin` to `own_end` are nodes of this box, reached by wrapping around. */
typedef struct {
  PetscInt first_node;
  int own_begin;
  int own_end;
  const double **plane;
  Neighbours own;
  Neighbours foreign;
} Export;

KRILL_INLINE void export_rows(const int fields, Stencil *stencil, Export *export, SplitCsr *csr) {
  const StencilShape shape = stencil->shape;
  const RimLink *link = buffer_read(&stencil->rim, ON_HOST);
  const int *distance = stencil->distance;
  Neighbours own = export->own, foreign = export->foreign;
  int position[3] = {0};
  for (int node = 0, l = 0; node < stencil->nodes; node++, box_advance(shape.size, position)) {
    own.count = foreign.count = 0;
    for (int p = 0; p < shape.points; p++) {
      if (box_holds(shape.size, position, shape.offset[p]))
        own.item[own.count++] = (struct Neighbour){node + distance[p], p};
    }
    for (; l < stencil->links && link[l].node == node; l++) {
      const int ghost = link[l].ghost;
      if (ghost < export->own_begin)
        neighbours_insert(&foreign, ghost, link[l].point);
      else if (ghost >= export->own_end)
        neighbours_insert(&foreign, ghost - (export->own_end - export->own_begin), link[l].point);
      else
        neighbours_insert(&own, (int)(stencil->ghost_node[ghost] - export->first_node),
                          link[l].point);
    }
    append_rows(fields, export->plane, node, &own, &csr->diagonal);
    append_rows(fields, export->plane, node, &foreign, &csr->off_diagonal);
  }
}

PetscErrorCode stencil_export_csr(Mat A, SplitCsr *csr) {
  Stencil *stencil = A->data;
  const int fields = stencil->shape.fields, points = stencil->shape.points;
  const size_t block = (size_t)fields * fields;
  Export export = {.first_node = A->rows.first / fields};
  int columns = 0;
  PetscCall(
      csr_create(A->rows.local, A->rows.local, block * points * stencil->nodes, &csr->diagonal));
  PetscCall(PetscMalloc1((size_t)stencil->ghosts * fields, &csr->ghost_column));
  for (int g = 0; g < stencil->ghosts; g++) {
    const PetscInt column = stencil->ghost_node[g] * fields;
    export.own_begin += column < A->rows.first;
    export.own_end += column < A->rows.first + A->rows.local;
    for (int f = 0; f < fields && !layout_owns(&A->rows, column); f++)
      csr->ghost_column[columns++] = column + f;
  }
  PetscCall(csr_create(A->rows.local, columns, block * stencil->links, &csr->off_diagonal));
  SCRATCH(const double *, plane, stencil_terms(&stencil->shape));
  SCRATCH(struct Neighbour, neighbours, 2 * points);
  for (int t = 0; t < stencil_terms(&stencil->shape); t++)
    plane[t] = stencil_plane_read(stencil, t, ON_HOST);
  export.plane = plane;
  export.own.item = neighbours;
  export.foreign.item = neighbours + points;
  if (fields == 1)
    export_rows(1, stencil, &export, csr);
  else
    export_rows(fields, stencil, &export, csr);
  return PETSC_SUCCESS;
}
