/* What the files of this layer share with each other. */
#pragma once

#include "comm/comm.h"
#include "dm/dm.h"
#include "mat/mat.h"
#include "mat/stencil/stencil.h"

/* A vector that the DM lends. While it waits it holds no reference to the DM, which owns it. */
typedef struct Spare {
  struct Spare *next;
  Vec vector;
  bool is_local;
  bool is_lent;
} Spare;

/* The row pointers through which DMDAVecGetArray() shows one array. */
typedef struct ArrayView {
  struct ArrayView *next;
  const Box *box;
  bool by_field;
  const double *data;
  void *handle; /* what the user gets */
  int loans;
  void *pointers[];
} ArrayView;

struct DMCache {
  bool wants_device;
  char *asked_mat_type;
  Layout layout[2];   /* of global and of local vectors */
  Halo ghost_halo[2]; /* from global and from local vectors */
  bool fills_all_ghosts;
  Halo natural_halo;
  int open_updates; /* Begins that await their End */
  Spare *spares;
  ArrayView *views;
  ISLocalToGlobalMapping mapping;
  AO ao;
  PetscInt *elements;
  DM coordinate_dm;
  struct Coloring *coloring;
  struct DifferenceWork *difference_work;
  struct PointWork *point_work;
};

/* Refuses anything but a DMDA, set up or not. */
#define CHECK_DMDA(argument) PetscCall(dm_check_dmda(argument, #argument))
PetscErrorCode dm_check_dmda(DM dm, const char *argument);

/* The position in the grid of the n-th node of a box. */
static inline void box_position(const Box *box, int n, PetscInt position[3]) {
  position[0] = box->start[0] + n % box->size[0];
  position[1] = box->start[1] + n / box->size[0] % box->size[1];
  position[2] = box->start[2] + n / box->size[0] / box->size[1];
}

/* The reverse. */
static inline ptrdiff_t box_index(const Box *box, const PetscInt position[3]) {
  const ptrdiff_t line = (position[2] - box->start[2]) * box->size[1] + position[1] - box->start[1];
  return line * box->size[0] + position[0] - box->start[0];
}

/* The distance between neighbours along an axis. */
static inline ptrdiff_t box_stride(const Box *box, int axis) {
  return (ptrdiff_t)(axis > 0 ? box->size[0] : 1) * (axis > 1 ? box->size[1] : 1);
}

static inline Box box_overlap(const Box *a, const Box *b) {
  Box box;
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt end = PetscMin(a->start[axis] + a->size[axis], b->start[axis] + b->size[axis]);
    box.start[axis] = PetscMax(a->start[axis], b->start[axis]);
    box.size[axis] = (int)PetscMax(end - box.start[axis], 0);
  }
  return box;
}

static inline int stencil_term(const Stencil *stencil, int point, int f, int g) {
  return (point * stencil->shape.fields + f) * stencil->shape.fields + g;
}

/* dm.c: a new DM, not set up, with the description, types and context of `from`. */
PetscErrorCode dm_describe_like(DM from, DM *like);

/* partition.c */
PetscErrorCode dmda_partition(DM da);
/* The rank that owns a node, and the node's place in that rank's global or local vectors. */
void dmda_locate(DM da, const PetscInt position[3], bool is_local, int *rank, int *index);

/* levels.c: the same grid with `fields` unnamed fields, and without coordinates or callbacks. */
PetscErrorCode dmda_create_bare(DM da, int fields, DM *bare);
PetscInt dmda_refined_nodes(DM da, int axis);
/* Where node i of `to` lies on an axis of `from`, in nodes of `from`: at *first + i * *step. */
void dmda_axis_overlay(DM from, DM to, int axis, double *first, double *step);

/* vectors.c */
/* A vector that does not keep its grid alive, so the grid may own it. */
PetscErrorCode dmda_create_unbound(DM da, bool is_local, Vec *x);
/* Frees the vectors that are not lent or, with `all`, every one. */
PetscErrorCode dm_drop_spares(DM dm, bool all);
/* Refuses a vector that has not the size of a global, or of a local, vector of the grid. */
#define CHECK_GRID_VEC(da, x, is_local) PetscCall(dmda_check_vec(da, x, is_local, #x))
PetscErrorCode dmda_check_vec(DM da, Vec x, bool is_local, const char *argument);

/* ghosts.c: a plan that gives node (i, j, k) of an array of `size` the values of the grid's node
   (source[0][i], source[1][j], source[2][k]), unless one of these is negative. */
PetscErrorCode dmda_sample_halo(DM da, const int size[3], PetscInt *const source[3], int width,
                                Halo *halo);
/* Collective. A plan from an array over the owned box to one over any `box`, with `width` doubles
   for each node. It leaves out the owned nodes themselves, and those with no image in the grid. */
PetscErrorCode dmda_rim_halo(DM da, const Box *box, int width, Halo *halo);
/* DMGlobalToLocal() between arrays on side `on`. */
PetscErrorCode dmda_fill_ghosted(DM da, Place on, InsertMode mode, const double *global,
                                 double *local);
PetscErrorCode dm_check_mode(InsertMode mode);
PetscErrorCode dm_update_begun(DM dm);
PetscErrorCode dm_update_end(DM dm, Vec from, InsertMode mode, Vec to);

/* natural.c: a new vector with the entries of x in natural order. */
PetscErrorCode dmda_natural_copy(DM da, Vec x, Vec *natural);
/* Whether global vectors are in natural order already. */
bool dmda_is_natural(DM da);

/* coordinates.c */
PetscErrorCode coordinates_inherit(DM from, DM to);
PetscErrorCode coordinates_destroy(DM dm);
/* Whether node i of each axis lies at origin + i * spacing. A grid without coordinates fills the
   unit box. */
bool coordinates_uniform(DM da, double origin[3], double spacing[3]);

/* view.c, vtk.c and picture.c */
PetscErrorCode dmda_view_vec(Vec x, PetscViewer viewer);
PetscErrorCode dmda_load_vec(Vec x, PetscViewer viewer);
PetscErrorCode dmda_view_mat(Mat A, PetscViewer viewer);
/* The name of a field, after that of the vector if it has one. */
void dmda_field_label(DM da, Vec x, int field, char *label, size_t size);
PetscErrorCode dmda_write_vtk(DM da, Vec x, PetscViewer viewer);
PetscErrorCode dmda_write_picture(DM da, Vec x, PetscViewer viewer);

/* matrix.c: the offsets of a stencil, ascending by (k, j, i). The caller frees them. */
PetscErrorCode dmda_stencil_offsets(DM da, DMDAStencilType stencil, const int width[3], int *points,
                                    int (**offset)[3]);
/* The matrix whose planes receive a Jacobian: J if it has the grid's stencil, else a new one. */
PetscErrorCode dmda_jacobian_begin(DM da, Mat J, Mat *planes);
PetscErrorCode dmda_jacobian_end(Mat J, Mat *planes);

/* coloring.c, difference.c and point.c */
PetscErrorCode difference_work_destroy(DM dm);
PetscErrorCode coloring_destroy(DM dm);
void point_function_inherit(DM from, DM to);
PetscErrorCode point_function_destroy(DM dm);
