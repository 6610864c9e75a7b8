/* A grid's residual as a function of one node, written once for the host and for CUDA:

     typedef struct {
       double source;
     } Parameters;

     KRILL_POINT_FUNCTION(poisson, Parameters, 1) {
       const double u = KrillValue(point, 0, 0, 0, 0);
       if (point->walls)
         f[0] = u;
       else
         f[0] = 2 * u - KrillValue(point, 0, -1, 0, 0) - KrillValue(point, 0, 1, 0, 0) -
                parameters->source * point->spacing[0] * point->spacing[0];
     }
     ...
     PetscCall(KrillDMDASetPointFunction(da, &poisson, &parameters));

   The body sees `point` and `parameters`, and sets f[field] for each of the fields. For a TS it
   gives a right-hand side or an implicit residual, and also sees point->time and KrillRate().
   Functions that it calls are marked KRILL_INLINE. Compile the file with nvcc -x cu to run it on a
   GPU. */
#pragma once

#include "krillstep.h"
#include "petscdmda.h"

/* The faces of the boundary, as bits of point->walls. A periodic axis has none. */
enum {
  KRILL_WALL_X_LOW = 1,
  KRILL_WALL_X_HIGH = 2,
  KRILL_WALL_Y_LOW = 4,
  KRILL_WALL_Y_HIGH = 8,
  KRILL_WALL_Z_LOW = 16,
  KRILL_WALL_Z_HIGH = 32
};

/* A node of whichever grid is being worked on: multigrid's coarse ones too. */
typedef struct {
  PetscInt index[3];
  PetscInt size[3]; /* nodes of the whole grid */
  unsigned walls;   /* the faces of the boundary that the node lies on; 0 in the interior */
  /* From DMDASetUniformCoordinates(), or else in the unit box. NaN for other coordinates. */
  double position[3];
  double spacing[3];
  double time; /* 0 in a steady problem */

  /* The rest is private. */
  const struct KrillPointGrid_ *grid_;
  ptrdiff_t node_; /* in the arrays of unknowns and of auxiliary data */
  ptrdiff_t row_;  /* among the rank's own nodes */
  int fields_;
  int shifted_[4]; /* the field and the offsets of the one value that is perturbed */
  double shift_;
  unsigned mirrors_; /* the axes on which a reflected node shares that perturbation */
  int checks_;       /* whether reads are checked */
} KrillPoint;

/* Offsets (di, dj, dk) must lie within the grid's stencil. Beyond a DM_BOUNDARY_GHOSTED boundary
   the values are 0. */

/* Gives the unknown `field` at the node (di, dj, dk) away from this one. */
KRILL_INLINE double KrillValue(const KrillPoint *point, int field, int di, int dj, int dk);
/* Gives the time derivative of the unknown `field` at this node. It is 0 in a steady problem, so
   one function can serve both. A right-hand side may not read it. */
KRILL_INLINE double KrillRate(const KrillPoint *point, int field);
/* Gives a field of the auxiliary vector at the node (di, dj, dk) away from this one. */
KRILL_INLINE double KrillAuxiliary(const KrillPoint *point, int field, int di, int dj, int dk);

/* What KRILL_POINT_FUNCTION defines. */
typedef struct {
  int fields;
  size_t parameter_offset;
  size_t parameter_bytes;
  const KrillKernel *residual;
  const KrillKernel *jacobian;
  const KrillKernel *check;
} KrillPointFunction;

/* Makes `function` the residual of a SNES on this grid, and on grids made from it. The parameters
   are copied, and may not point to host memory; call it again when they change. */
PETSC_EXTERN PetscErrorCode KrillDMDASetPointFunction(DM da, const KrillPointFunction *function,
                                                      const void *parameters);
/* Makes `function` the right-hand side G of a TS on this grid, which solves F(t, u, u') = G(t, u).
   Krill forms its Jacobian. Calling this again with new parameters only copies those. */
PETSC_EXTERN PetscErrorCode KrillDMDATSSetRHSPointFunction(DM da,
                                                           const KrillPointFunction *function,
                                                           const void *parameters);
/* Makes `function` the implicit residual F of a TS on this grid, in the same way. */
PETSC_EXTERN PetscErrorCode KrillDMDATSSetIPointFunction(DM da, const KrillPointFunction *function,
                                                         const void *parameters);
/* Gives the point functions data for each node: a global vector of this grid or of a compatible
   one, or NULL. Later changes to the vector are seen. Other levels take the nearest node's values.
 */
PETSC_EXTERN PetscErrorCode KrillDMDASetAuxiliaryVec(DM da, Vec auxiliary);
/* Evaluates the point function at every node. */
PETSC_EXTERN PetscErrorCode KrillDMDAComputePointFunction(DM da, Vec x, Vec f);

/* Defines the point function `name`, with a struct of parameters and this many fields. */
#define KRILL_POINT_FUNCTION(name, Parameters, fields)                                             \
  typedef struct {                                                                                 \
    KrillPointGrid grid;                                                                           \
    Parameters parameters;                                                                         \
  } name##_args;                                                                                   \
  KRILL_POINT_BODY_(name, Parameters);                                                             \
  KRILL_POINT_RESIDUAL_(name, fields)                                                              \
  KRILL_POINT_JACOBIAN_(name, fields)                                                              \
  const KrillPointFunction name = {fields,                                                         \
                                   offsetof(name##_args, parameters),                              \
                                   sizeof(Parameters),                                             \
                                   &name##_residual,                                               \
                                   &name##_jacobian,                                               \
                                   &name##_check};                                                 \
  KRILL_POINT_BODY_(name, Parameters)

/* The rest of this file is the machinery behind that macro. */

/* The arguments that all kernels of a point function share. A launch covers one patch: a box of the
   rank's nodes, whose neighbours lie in a source box around it. */
typedef struct KrillPointGrid_ {
  const double *x; /* over the source box, as is `auxiliary` */
  const double *auxiliary;
  const double *rate; /* over the rank's nodes, as is `f`; NULL for zeros */
  double *f;
  double time;
  int is_right_hand_side;
  int fields;
  int auxiliary_fields;
  int dimension;
  int width;
  int is_star;
  unsigned walls;   /* the faces that the grid has */
  unsigned mirrors; /* a bit for each axis */
  int owned[3];
  int source[3];
  int margin[3];       /* nodes of the source box before the patch */
  PetscInt start[3];   /* of the patch */
  ptrdiff_t first_row; /* the patch's first node among the rank's */
  PetscInt size[3];
  double origin[3];
  double spacing[3];

  /* The stencil's points start with those of the narrowest star: 0, -x, +x, -y, +y, -z, +z. */
  int points;
  int star_points;   /* 0 if the step varies, or if reflections reach nodes inside the grid */
  const int *offset; /* three for each point */
  double *const
      *coefficients; /* for each point, unknown field and residual field; NULL if zero so far */
  int *flags;        /* marks the entries that need an array; or describes a bad read */
  KrillPointStep step;
  double inverse_step;
  double rate_shift; /* a rate moves by this many times the step of its unknown */
} KrillPointGrid;

enum {
  KRILL_BAD_FIELD_,
  KRILL_BAD_AUXILIARY_,
  KRILL_BAD_OFFSET_,
  KRILL_BAD_BOUNDARY_,
  KRILL_BAD_RATE_,
  KRILL_BAD_KINDS_
};

#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
#pragma nv_diag_suppress 1675 /* "unrecognized GCC pragma": the host compiler knows it */
#endif
#ifdef __CUDA_ARCH__
#define KRILL_UNROLL_ _Pragma("unroll")
#define KRILL_NO_UNROLL_ _Pragma("unroll 1")
#elif defined(__clang__)
#define KRILL_UNROLL_ _Pragma("unroll 64")
#define KRILL_NO_UNROLL_ _Pragma("nounroll")
#else
#define KRILL_UNROLL_ _Pragma("GCC unroll 64")
#define KRILL_NO_UNROLL_ _Pragma("GCC unroll 1")
#endif

KRILL_INLINE KrillPoint KrillPointAt_(const KrillPointGrid *grid, ptrdiff_t i, ptrdiff_t j,
                                      ptrdiff_t k) {
  const ptrdiff_t at[3] = {i, j, k};
  KrillPoint point;
  point.walls = 0;
  point.node_ = 0;
  KRILL_UNROLL_
  for (int axis = 2; axis >= 0; axis--) {
    const PetscInt index = grid->start[axis] + (PetscInt)at[axis];
    point.index[axis] = index;
    point.size[axis] = grid->size[axis];
    point.walls |= ((index == 0) + 2U * (index == grid->size[axis] - 1)) << 2 * axis;
    point.position[axis] = grid->origin[axis] + (double)index * grid->spacing[axis];
    point.spacing[axis] = grid->spacing[axis];
    point.node_ = point.node_ * grid->source[axis] + at[axis] + grid->margin[axis];
    point.shifted_[axis + 1] = 0;
  }
  point.walls &= grid->walls;
  point.time = grid->time;
  point.row_ = grid->first_row + (k * grid->owned[1] + j) * grid->owned[0] + i;
  point.grid_ = grid;
  point.shifted_[0] = -1;
  point.shift_ = 0;
  point.mirrors_ = 0;
  point.checks_ = 0;
  return point;
}

/* Whether a read is allowed. If not, it records why. */
KRILL_INLINE int KrillPointAllows_(const KrillPoint *point, int is_auxiliary, int field, int di,
                                   int dj, int dk) {
  const KrillPointGrid *grid = point->grid_;
  const int offset[3] = {di, dj, dk};
  int beyond_stencil = grid->is_star && !!di + !!dj + !!dk > 1;
  int beyond_boundary = 0;
  KRILL_UNROLL_
  for (int axis = 0; axis < 3; axis++) {
    const int width = axis < grid->dimension ? grid->width : 0;
    const PetscInt at = point->index[axis] - grid->start[axis] + grid->margin[axis] + offset[axis];
    beyond_stencil |= offset[axis] < -width || offset[axis] > width;
    beyond_boundary |= at < 0 || at >= grid->source[axis];
  }
  if (field < 0 || field >= (is_auxiliary ? grid->auxiliary_fields : grid->fields))
    grid->flags[is_auxiliary ? KRILL_BAD_AUXILIARY_ : KRILL_BAD_FIELD_] = 1;
  else if (beyond_stencil || beyond_boundary)
    grid->flags[beyond_stencil ? KRILL_BAD_OFFSET_ : KRILL_BAD_BOUNDARY_] = 1;
  else
    return 1;
  return 0;
}

KRILL_INLINE ptrdiff_t KrillPointNode_(const KrillPoint *point, int di, int dj, int dk) {
  const int *size = point->grid_->source;
  return point->node_ + di + ((ptrdiff_t)dk * size[1] + dj) * size[0];
}

KRILL_INLINE int KrillPointIsShifted_(const KrillPoint *point, int axis, int offset) {
  if (!(point->mirrors_ >> axis & 1))
    return offset == point->shifted_[axis + 1];
  const PetscInt last = point->size[axis] - 1;
  PetscInt to = point->index[axis] + offset;
  while (last > 0 && (to < 0 || to > last))
    to = to < 0 ? -to : 2 * last - to;
  return (last > 0 ? to : 0) - point->index[axis] == point->shifted_[axis + 1];
}

KRILL_INLINE double KrillValue(const KrillPoint *point, int field, int di, int dj, int dk) {
  if (point->checks_ && !KrillPointAllows_(point, 0, field, di, dj, dk))
    return 0;
  const double value = point->grid_->x[KrillPointNode_(point, di, dj, dk) * point->fields_ + field];
  const int is_shifted = (field == point->shifted_[0]) & KrillPointIsShifted_(point, 0, di) &
                         KrillPointIsShifted_(point, 1, dj) & KrillPointIsShifted_(point, 2, dk);
  return is_shifted ? value + point->shift_ : value;
}

KRILL_INLINE double KrillRate(const KrillPoint *point, int field) {
  const KrillPointGrid *grid = point->grid_;
  if (point->checks_ && grid->is_right_hand_side)
    grid->flags[KRILL_BAD_RATE_] = 1;
  if (!grid->rate || (point->checks_ && !KrillPointAllows_(point, 0, field, 0, 0, 0)))
    return 0;
  const double rate = grid->rate[point->row_ * point->fields_ + field];
  const int *shifted = point->shifted_;
  const int is_shifted = (field == shifted[0]) & !(shifted[1] | shifted[2] | shifted[3]);
  return is_shifted ? rate + grid->rate_shift * point->shift_ : rate;
}

KRILL_INLINE double KrillAuxiliary(const KrillPoint *point, int field, int di, int dj, int dk) {
  if (point->checks_ && !KrillPointAllows_(point, 1, field, di, dj, dk))
    return 0;
  const KrillPointGrid *grid = point->grid_;
  return grid->auxiliary[KrillPointNode_(point, di, dj, dk) * grid->auxiliary_fields + field];
}

/* Perturbs one value of the neighbourhood. */
KRILL_INLINE void KrillPointShift_(KrillPoint *point, int field, int di, int dj, int dk,
                                   double shift) {
  point->shifted_[0] = field;
  point->shifted_[1] = di;
  point->shifted_[2] = dj;
  point->shifted_[3] = dk;
  point->shift_ = shift;
}

/* The step for a value of the neighbourhood; 0 beyond the boundary, where there is no unknown. */
KRILL_INLINE double KrillPointStepTo_(const KrillPoint *point, int field, const int to[3]) {
  const KrillPointGrid *grid = point->grid_;
  KRILL_UNROLL_
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt at = point->index[axis] + to[axis];
    if (grid->walls >> 2 * axis & 1 && (at < 0 || at >= point->size[axis]))
      return 0;
  }
  const ptrdiff_t node = KrillPointNode_(point, to[0], to[1], to[2]);
  return KrillPointStepAt_(&grid->step, grid->x[node * point->fields_ + field]);
}

/* Comparing bits lets the compiler see that a result which cannot have changed gives zero. */
KRILL_INLINE double KrillPointSlope_(double changed, double base, double scale) {
  union {
    double value;
    uint64_t bits;
  } a, b;
  a.value = changed;
  b.value = base;
  return a.bits == b.bits ? 0 : (changed - base) * scale;
}

KRILL_INLINE void KrillPointStore_(const KrillPointGrid *grid, int entry, ptrdiff_t row,
                                   double slope) {
  double *coefficients = grid->coefficients[entry];
  if (coefficients)
    coefficients[row] = slope;
  else if (slope != 0 && !grid->flags[entry])
    grid->flags[entry] = 1;
}

/* On a GPU, a store of one field would fill only part of each memory sector, so fields go in pairs.
 */
KRILL_INLINE void KrillPointResult_(double *to, const double *f, int fields) {
#ifdef __CUDA_ARCH__
  if (fields % 2 == 0 && (uintptr_t)to % sizeof(double2) == 0) {
    KRILL_UNROLL_
    for (int field = 0; field + 1 < fields; field += 2)
      __stwb((double2 *)&to[field], make_double2(f[field], f[field + 1]));
    return;
  }
#endif
  KRILL_UNROLL_
  for (int field = 0; field < fields; field++)
    to[field] = f[field];
}

#define KRILL_POINT_BODY_(name, Parameters)                                                        \
  KRILL_INLINE void name##_at(__attribute__((unused)) const KrillPoint *point,                     \
                              __attribute__((unused)) const Parameters *parameters, double *f)

#define KRILL_POINT_BEGIN_(fields)                                                                 \
  const KrillPointGrid *grid = &args->grid;                                                        \
  KrillPoint point = KrillPointAt_(grid, i, j, k);                                                 \
  const ptrdiff_t row = point.row_;                                                                \
  point.fields_ = fields

#define KRILL_POINT_EVALUATE_(name, fields, f)                                                     \
  double f[fields] = {0};                                                                          \
  name##_at(&point, &args->parameters, f)

/* A KRILL_GRID_KERNEL whose indices read their neighbours' values. */
#define KRILL_STENCIL_KERNEL_(name, Args)                                                          \
  KRILL_MAP_BODY_(name, Args);                                                                     \
  KRILL_CUDA_TILES_(name, Args)                                                                    \
  KRILL_HOST_MAP_(name, Args)                                                                      \
  KRILL_MAP_BODY_(name, Args)
#ifndef __CUDACC__
#define KRILL_CUDA_TILES_(name, Args)
#endif

#define KRILL_POINT_RESIDUAL_KERNEL_(name, kind, fields, checks)                                   \
  KRILL_STENCIL_KERNEL_(name##kind, name##_args) {                                                 \
    KRILL_POINT_BEGIN_(fields);                                                                    \
    point.checks_ = checks;                                                                        \
    KRILL_POINT_EVALUATE_(name, fields, f);                                                        \
    if (!(checks))                                                                                 \
      KrillPointResult_(grid->f + row * (fields), f, fields);                                      \
  }

#define KRILL_POINT_RESIDUAL_(name, fields)                                                        \
  KRILL_POINT_RESIDUAL_KERNEL_(name, _residual, fields, 0)                                         \
  KRILL_POINT_RESIDUAL_KERNEL_(name, _check, fields, 1)

/* Inside the grid, the narrowest star takes its finite differences in straight-line code, in which
   the compiler shares whatever a perturbation leaves alone. All else takes a loop. */
#define KRILL_POINT_JACOBIAN_(name, fields)                                                        \
  KRILL_GRID_KERNEL(name##_jacobian, name##_args) {                                                \
    enum { unrolled = (fields) <= 6 ? 7 * (fields) : 1 };                                          \
    KRILL_POINT_BEGIN_(fields);                                                                    \
    int done = 0;                                                                                  \
    if (unrolled > 1 && !point.walls && grid->star_points) {                                       \
      point.walls = 0;                                                                             \
      done = grid->star_points * (fields);                                                         \
      KRILL_POINT_EVALUATE_(name, fields, base);                                                   \
      double slope[unrolled][fields];                                                              \
      KRILL_UNROLL_                                                                                \
      for (int n = 0; n < unrolled; n++) {                                                         \
        const int p = n / (fields);                                                                \
        KrillPointShift_(&point, n % (fields), (p == 2) - (p == 1), (p == 4) - (p == 3),           \
                         (p == 6) - (p == 5), grid->step.size);                                    \
        KRILL_POINT_EVALUATE_(name, fields, f);                                                    \
        KRILL_UNROLL_                                                                              \
        for (int field = 0; field < (fields); field++)                                             \
          slope[n][field] = KrillPointSlope_(f[field], base[field], grid->inverse_step);           \
      }                                                                                            \
      KRILL_UNROLL_                                                                                \
      for (int n = 0; n < unrolled; n++) {                                                         \
        KRILL_UNROLL_                                                                              \
        for (int field = 0; field < (fields); field++) {                                           \
          if (n - n % (fields) < done)                                                             \
            KrillPointStore_(grid, n *(fields) + field, row, slope[n][field]);                     \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
    if (done == grid->points * (fields))                                                           \
      return;                                                                                      \
    point.mirrors_ = grid->mirrors;                                                                \
    point.shifted_[0] = -1;                                                                        \
    KRILL_POINT_EVALUATE_(name, fields, base);                                                     \
    KRILL_NO_UNROLL_                                                                               \
    for (int n = done; n < grid->points * (fields); n++) {                                         \
      const int *to = grid->offset + n / (fields)*3;                                               \
      const double step = KrillPointStepTo_(&point, n % (fields), to);                             \
      KrillPointShift_(&point, n % (fields), to[0], to[1], to[2], step);                           \
      KRILL_POINT_EVALUATE_(name, fields, f);                                                      \
      KRILL_UNROLL_                                                                                \
      for (int field = 0; field < (fields); field++)                                               \
        KrillPointStore_(grid, n *(fields) + field, row,                                           \
                         KrillPointSlope_(f[field], base[field], 1 / step));                       \
    }                                                                                              \
  }
