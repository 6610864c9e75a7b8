/* The DMDA: what the files of this folder share with each other. */
#pragma once

#include "comm/comm.h"
#include "dm/da/dmda.h"
#include "dm/shared.h"
#include "mat/mat.h"
#include "stencil/box.h"
#include "stencil/stencil.h"

/* A DMDA's data, da->grid. Axes beyond da->dimension have one node, one rank and no boundary. The
   rank at (a, b, c) of the process grid is (c * ranks[1] + b) * ranks[0] + a. */
struct Grid {
  int fields;
  int width; /* of the stencil */
  DMDAStencilType stencil;
  DMDAInterpolationType interpolation;
  DMDAElementType element;
  DMBoundaryType boundary[3];
  PetscInt nodes[3];
  int ranks[3];
  int refine_factor[3];
  int overlap[3];
  int fill_fields; /* at the time of DMDASetBlockFills(), or 0 */
  bool *fills;     /* which fields couple: a square within a node, and then one between nodes */

  /* The partition, which DMSetUp() makes. */
  PetscInt *count[3]; /* nodes of each of ranks[axis] positions; any may be 0 */
  PetscInt *start[3]; /* their running sum, ranks[axis] + 1 long */
  /* A rank that owns nothing has size 0 and start 1 on every real axis, so that a user's callback
     does not take it for one on the boundary. It still has ghosts, which a loop over cells reads.
   */
  Box owned;
  Box ghosted;
  char **field_names;            /* fields + 1 long; an unnamed field's is NULL */
  struct Shared *point_function; /* NULL unless one was set through krill.h */

  /* Built on demand. */
  struct Coordinates *coordinates;
  DM coordinate_dm;
  Layout layout[2];   /* of global and of local vectors */
  Halo ghost_halo[2]; /* from global and from local vectors */
  int ghost_tags[2];  /* theirs, reserved at set-up so that one rank can make them by itself */
  bool fills_all_ghosts;
  VecScatter to_natural;
  struct ArrayView *views;
  ISLocalToGlobalMapping mapping;
  AO ao;
  PetscInt *elements;
  struct Coloring *coloring;
};

/* A colouring of the nodes (see coloring.c) in which no stencil holds two nodes of one colour. A
   node's colour is the sum of its three axes' tints, modulo the number of colours. */
typedef struct Coloring {
  int colors;
  int *tint[3]; /* for each position of the ghosted box; -1 where there is no node */
  int tints[];
} Coloring;

/* Refuses anything but a DMDA, set up or not. */
#define CHECK_DMDA(argument) PetscCall(dm_check_dmda(argument, #argument))
PetscErrorCode dm_check_dmda(DM dm, const char *argument);

/* Collective. Makes a grid of `nodes` on the process grid of `da`, where position p of an axis owns
   count[axis][p] nodes: any number, 0 included. All else is inherited, and the grid counts as one
   level coarser than `da` if it has fewer nodes, or finer if it has more. */
PetscErrorCode dmda_create_like(DM da, const PetscInt nodes[3], PetscInt *const count[3], DM *like);

/* The layout of global vectors, which the grid keeps. */
PetscErrorCode dmda_get_layout(DM da, const Layout **layout);

/* The node that a position on an axis stands for: itself, its periodic or mirror image, or -1. */
PetscInt dmda_axis_image(DM da, int axis, PetscInt position);
/* The number, in global vectors, of a node inside the grid; and the reverse. */
PetscInt dmda_node_number(DM da, const PetscInt position[3]);
void dmda_node_position(DM da, PetscInt number, PetscInt position[3]);

/* Collective. DMCreateMatrix() for a stencil other than the grid's own. */
PetscErrorCode dmda_create_stencil_matrix(DM da, DMDAStencilType stencil, const int width[3],
                                          Mat *A);

/* Whether DMDASetBlockFills() has left so few couplings that matrices are to have only those. */
bool fills_are_sparse(DM da);
/* Collective. Fills an empty matrix with their zeros, and assembles it. */
PetscErrorCode fills_set_pattern(DM da, Mat A);
/* Collective. Gives J the values of a grid matrix, within the pattern that J has. */
PetscErrorCode fills_copy_values(Mat from, Mat J);
PetscErrorCode fills_inherit(DM from, DM to);

/* The functions of the table in method.c, which dm.h describes. */
PetscErrorCode dmda_options(DM da);
PetscErrorCode dmda_clone(DM da, DM *clone);
PetscErrorCode dmda_view(DM da, PetscViewer viewer);
PetscErrorCode dmda_create_matrix(DM da, Mat *A);
PetscErrorCode dmda_create_coloring(DM da, ISColoringType type, ISColoring *coloring);
PetscErrorCode dmda_get_mapping(DM da, ISLocalToGlobalMapping *map);
PetscErrorCode dmda_global_to_local_begin(DM da, Vec from, InsertMode mode, Vec to);
PetscErrorCode dmda_global_to_local_end(DM da, Vec from, InsertMode mode, Vec to);
PetscErrorCode dmda_local_to_global_begin(DM da, Vec from, InsertMode mode, Vec to);
PetscErrorCode dmda_local_to_global_end(DM da, Vec from, InsertMode mode, Vec to);
PetscErrorCode dmda_local_to_local_begin(DM da, Vec from, InsertMode mode, Vec to);
PetscErrorCode dmda_local_to_local_end(DM da, Vec from, InsertMode mode, Vec to);
PetscErrorCode dmda_refine(DM da, MPI_Comm comm, DM *fine);
PetscErrorCode dmda_coarsen(DM da, MPI_Comm comm, DM *coarse);
PetscErrorCode dmda_create_interpolation(DM coarse, DM fine, Mat *interpolation, Vec *scale);
PetscErrorCode dmda_create_injection(DM coarse, DM fine, Mat *injection);
int dmda_max_coarsenings(DM da);
PetscErrorCode dmda_create_sub_dm(DM da, PetscInt count, const PetscInt fields[], IS *rows,
                                  DM *sub);
PetscErrorCode dmda_create_field_decomposition(DM da, PetscInt *count, char ***names, IS **rows,
                                               DM **dms);
extern const struct MultigridMethod dmda_multigrid;

/* partition.c */
PetscErrorCode dmda_partition(DM da);
/* The nodes that any rank owns, and such a box with its ghost nodes. */
Box dmda_owned_box(DM da, int rank);
Box dmda_with_ghosts(DM da, Box box);
/* The rank that owns a node, and the node's place in that rank's global or local vectors. */
void dmda_locate(DM da, const PetscInt position[3], bool is_local, int *rank, int *index);

/* levels.c: the same grid with `fields` unnamed fields, and without coordinates or callbacks. */
PetscErrorCode dmda_create_bare(DM da, int fields, DM *bare);
PetscErrorCode dmda_refined_nodes(DM da, int axis, PetscInt *nodes);
/* Where node i of an axis of one grid lies on another: at node first + i * step. */
typedef struct {
  double first[3];
  double step[3];
} Overlay;
Overlay dmda_overlay(DM da, DM on);

/* vectors.c */
/* A vector that does not keep its grid alive, so the grid may own it. */
PetscErrorCode dmda_create_unbound(DM da, bool is_local, Vec *x);
/* Frees the pointer tables of DMDAVecGetArray(). */
PetscErrorCode dmda_destroy_views(DM da);
/* Refuses a vector that has not the size of a global, or of a local, vector of the grid. */
#define CHECK_GRID_VEC(da, x, is_local) PetscCall(dmda_check_vec(da, x, is_local, #x))
PetscErrorCode dmda_check_vec(DM da, Vec x, bool is_local, const char *argument);

/* ghosts.c. These collective plans lead from an array over the owned box to one over any `box`,
   with `width` doubles for each node. They leave out positions that have no image in their grid. */
/* The box is one of `grid`, whose nodes take the nearest ones of `da`. */
PetscErrorCode dmda_sample_halo(DM da, DM grid, const Overlay *overlay, const Box *box, int width,
                                Halo *halo);
/* To several boxes within the ghosted one, whose arrays lie end to end. */
PetscErrorCode dmda_boxes_halo(DM da, int count, const Box boxes[], int width, Halo *halo);
/* DMGlobalToLocal() between arrays on side `on`. */
PetscErrorCode dmda_fill_ghosted(DM da, Place on, InsertMode mode, const double *global,
                                 double *local);

/* natural.c: a new vector with the entries of x in natural order. */
PetscErrorCode dmda_natural_copy(DM da, Vec x, Vec *natural);
/* Whether global vectors are in natural order already. */
bool dmda_is_natural(DM da);

/* coordinates.c */
PetscErrorCode coordinates_inherit(DM from, DM to);
PetscErrorCode coordinates_destroy(DM dm);
/* Whether node i of each axis lies at origin + i * spacing, for the nodes of this rank. A grid
   without coordinates fills the unit box. */
bool coordinates_uniform_here(DM da, double origin[3], double spacing[3]);
/* Collective. The same for the nodes of all ranks. */
bool coordinates_uniform(DM da, double origin[3], double spacing[3]);

/* view.c, vtk.c, hdf5.c and picture.c */
PetscErrorCode dmda_view_vec(Vec x, PetscViewer viewer);
PetscErrorCode dmda_load_vec(Vec x, PetscViewer viewer);
PetscErrorCode dmda_view_mat(Mat A, PetscViewer viewer);
/* The name of a field, after that of the vector if it has one. */
void dmda_field_label(DM da, Vec x, int field, char *label, size_t size);
PetscErrorCode dmda_write_vtk(DM da, Vec x, PetscViewer viewer);
PetscErrorCode dmda_write_hdf5(DM da, Vec x, PetscViewer viewer);
PetscErrorCode dmda_read_hdf5(DM da, Vec x, PetscViewer viewer);
PetscErrorCode dmda_write_picture(DM da, Vec x, PetscViewer viewer);

/* coloring.c: makes sure of da->coloring, with no messages. */
PetscErrorCode dmda_need_coloring(DM da);
