/* The inside of a vector, and what the library's own operations need to work on one:

     CHECK_VEC(x);
     CHECK_VEC_WRITABLE(y);
     CHECK_SAME_LAYOUT(x, y);
     Place on;
     PLACE_OF_VECS(&on, x, y);
     TwiceArgs args = {.x = vec_read(x, on)};
     args.y = vec_write(y, on);
     PetscCall(launch(on, &twice, y->layout.local, &args));
     return vec_refresh_held_arrays(y); */
#pragma once

#include "vec/is.h"
#include <petscvec.h>

extern const ObjectClass vec_class;

/* How a grid shows, loads and numbers its vectors. Each may be NULL. */
typedef struct {
  PetscErrorCode (*view)(Vec x, PetscViewer viewer);
  PetscErrorCode (*load)(Vec x, PetscViewer viewer);
  PetscErrorCode (*number)(Vec x); /* sets the local-to-global map when it is first needed */
} VecHooks;

/* The arrays of a vector, and of the windows on it, that the program holds. */
typedef struct {
  int count;
  int readers[2]; /* indexed by Place */
  int writers[2];
  Place written_on;    /* of the latest array that was lent for writing */
  const char *site[2]; /* where the oldest was taken for reading, and for writing */
} Loans;

struct _p_Vec {
  struct _p_PetscObject object;
  Layout layout; /* unset until the vector has both sizes and a type */
  Place place;   /* where work on it runs */
  /* Reach it only through the accessors below. If neither side is valid, the entries are the
     owner's, or else all zero. */
  Buffer buffer;
  PetscObject grid;
  const VecHooks *hooks;
  ISLocalToGlobalMapping mapping;

  /* The rest is private to this layer. */
  PetscInt asked_local;
  PetscInt asked_global;
  PetscInt asked_block;
  Vec owner;   /* of the entries, if this is a window on them */
  int offset;  /* of a window in its owner */
  bool copied; /* the window holds a copy, since the entries themselves are not aligned */
  uint64_t opened_state;
  bool placed; /* `own` is set aside while the buffer is the user's array */
  Buffer own;
  Loans loans;
  int locks;
  InsertMode insert_mode; /* of the last values set since the last assembly or use */
  double *settable;       /* the host's entries, for as long as insert_mode lasts */
  int earlier_modes;      /* a bit, 1 << mode, for each mode that another has followed since then */
  bool assembling;
  bool stashes; /* values for other ranks await the assembly */
  bool ignore_off_rank;
  bool ignore_negative;
  struct Stash *stash;
  VecScatter ghosts; /* fills the entries that follow the owned ones */
  Vec local_form;
};

/* On short vectors the checks and the bookkeeping cost as much as the arithmetic, so the usual case
   of each is inline. */
const double *vec_read_fully(Vec x, Place on);
double *vec_claim_fully(Vec x, Place on, bool keeps);
PetscErrorCode vec_check_fully(Vec x, bool writable, const char *argument);
PetscErrorCode vec_check_layout_fully(Vec x, const char *argument, const void *object,
                                      const Layout *layout, const char *what);

static inline double *vec_claim(Vec x, Place on, bool keeps) {
  if (PetscUnlikely(!x->buffer.valid[on] || x->buffer.valid[!on] || x->insert_mode))
    return vec_claim_fully(x, on, keeps);
  x->object.state++;
  return x->buffer.data[on];
}

/* This rank's entries on side `on`. Write is for a caller who sets every entry; it and update
   raise the state. If one vector may be both input and output, ask to read it first. */
static inline const double *vec_read(Vec x, Place on) {
  return PetscUnlikely(!x->buffer.valid[on] || x->insert_mode) ? vec_read_fully(x, on)
                                                               : x->buffer.data[on];
}

static inline double *vec_write(Vec x, Place on) {
  return vec_claim(x, on, false);
}

static inline double *vec_update(Vec x, Place on) {
  return vec_claim(x, on, true);
}

PetscErrorCode vec_prepare_fully(Vec x, Place on, bool keeps);

/* Allocates the entries on side `on` and, if it `keeps` them, brings them there. The accessors
   above then cannot fail; without this they defer their errors, as device/device.h describes. */
static inline PetscErrorCode vec_prepare(Vec x, Place on, bool keeps) {
  return PetscUnlikely(!x->buffer.valid[on]) ? vec_prepare_fully(x, on, keeps) : PETSC_SUCCESS;
}

PetscErrorCode vec_refresh_held_arrays_fully(Vec x);

/* Ends every public operation that writes x. The program reads the entries directly if it holds
   the array, or if the array is its own, so this copies the new values there. It also returns a
   deferred error. */
static inline PetscErrorCode vec_refresh_held_arrays(Vec x) {
  if (PetscUnlikely(x->loans.count || x->owner || x->buffer.borrowed[x->place]))
    return vec_refresh_held_arrays_fully(x);
  return deferred_error();
}

/* Takes back the arrays of x that the program has not restored, with what it has written there. */
PetscErrorCode vec_end_loans(Vec x);

/* Checks an input: refuses what is not a vector, is not set up, or has values for other ranks that
   await assembly, which the result would lack. If the program holds the array, it gets a notice. */
#define CHECK_VEC(x) PetscCall(vec_check(x, false, #x))
/* Checks an output: refuses a locked vector, but not one that awaits assembly, whose values are
   added or inserted later. */
#define CHECK_VEC_WRITABLE(x) PetscCall(vec_check(x, true, #x))
#define CHECK_SAME_LAYOUT(x, y) PetscCall(vec_check_layout(x, #x, y, &(y)->layout, #y))
/* x must fit a layout of another object: CHECK_VEC_FITS(x, A, &A->columns, "the columns of A"). */
#define CHECK_VEC_FITS(x, object, layout, what)                                                    \
  PetscCall(vec_check_layout(x, #x, object, layout, what))
#define CHECK_DISTINCT(x, y)                                                                       \
  PetscCheck((x) != (y), PETSC_COMM_SELF, PETSC_ERR_ARG_IDN,                                       \
             "Arguments %s and %s must be different vectors", #x, #y)

static inline PetscErrorCode vec_check(Vec x, bool writable, const char *argument) {
  if (PetscUnlikely(!x || x->object.class_of != &vec_class || !x->layout.range ||
                    x->stashes | x->loans.count | (writable ? x->locks : 0))) {
    const PetscErrorCode code = vec_check_fully(x, writable, argument);
    return x ? code : KrillFailure(code);
  }
  return PETSC_SUCCESS;
}

static inline PetscErrorCode vec_check_layout(Vec x, const char *argument, const void *object,
                                              const Layout *layout, const char *what) {
  if (x->object.comm == ((const struct _p_PetscObject *)object)->comm &&
      layout_equal(&x->layout, layout))
    return PETSC_SUCCESS;
  return vec_check_layout_fully(x, argument, object, layout, what);
}

/* Where an operation on vectors runs: on the device if any of them lives there. */
#define PLACE_OF_VECS(on, ...)                                                                     \
  PetscCall(place_choose(NULL, ON_HOST, (const Vec[]){__VA_ARGS__}, VEC_COUNT_(__VA_ARGS__), on))
/* For an operation that runs where `object` (a matrix, say) lives, whatever its vectors do. */
#define PLACE_FOLLOWS(object, place, ...)                                                          \
  PetscCall(place_choose(object, place, (const Vec[]){__VA_ARGS__}, VEC_COUNT_(__VA_ARGS__), NULL))
#define VEC_COUNT_(...) (int)(sizeof((const Vec[]){__VA_ARGS__}) / sizeof(Vec))
/* Counts a mix of placements, and under -device_strict refuses it. NULL vectors are skipped. */
PetscErrorCode place_choose_fully(const void *leader, Place leader_place, const Vec vectors[],
                                  int count, Place *on);

static inline PetscErrorCode place_choose(const void *leader, Place leader_place,
                                          const Vec vectors[], int count, Place *on) {
  for (int k = 0; k < count; k++) {
    if (vectors[k] && vectors[k]->place != leader_place)
      return place_choose_fully(leader, leader_place, vectors, count, on);
  }
  GIVE(on, leader_place);
  return PETSC_SUCCESS;
}

/* The placement that a vector type's name stands for; starts the device if that is where. */
PetscErrorCode vec_type_place(MPI_Comm comm, VecType type, Place *place);
/* A zero vector. It needs no messages, and its memory is not touched before its first use. */
PetscErrorCode vec_create_like(MPI_Comm comm, const Layout *layout, Place place, Vec *x);

/* A window is a vector that is a view of part of another, and has no entries of its own. While
   open, it stands for those of `owner` from local index `offset` on, and lives where the owner
   does. Opening and closing allocate nothing. Opening first closes a window that an error has left
   open. */
PetscErrorCode vec_create_window(MPI_Comm comm, const Layout *layout, Vec *window);
PetscErrorCode vec_window_open(Vec window, Vec owner, int offset);
PetscErrorCode vec_window_close(Vec window);

/* The address that index 0 would have if `first` were that of index `start`. It may lie outside any
   object, so it is not computed on pointers. */
static inline void *rebased(const void *first, ptrdiff_t start, size_t item_bytes) {
  return (void *)((uintptr_t)first - (uintptr_t)start * item_bytes); /* NOLINT */
}

/* VecScatterBegin() and VecScatterEnd() in one call. */
PetscErrorCode vec_scatter(VecScatter scatter, Vec source, Vec target, InsertMode mode,
                           ScatterMode direction);

/* Makes x hold a reference to `grid` (NULL: none), as its duplicates will. */
PetscErrorCode vec_set_grid(Vec x, void *grid, const VecHooks *hooks);
/* VecView() and VecLoad() without the hooks. */
PetscErrorCode vec_view_plain(Vec x, PetscViewer viewer);
PetscErrorCode vec_load_plain(Vec x, PetscViewer viewer);
/* Sizes a vector that has no sizes yet for a file's contents, or refuses one of another size. */
PetscErrorCode vec_adopt_size(Vec x, PetscInt size, const char *path);

/* Fused operations for Krylov methods. Each makes one reduction unless it says otherwise. */

/* dots[k] = x[k] . y[k] */
PetscErrorCode vec_dots(int count, const Vec x[], const Vec y[], double *dots);
/* y = beta y + sum of alpha[k] x[k], and its 2-norm, in one pass. */
PetscErrorCode vec_combine_norm(Vec y, double beta, int count, const double *alpha, const Vec x[],
                                double *norm);
/* Classical Gram-Schmidt, with two reductions: h[k] = w . basis[k], then w loses the sum of
   h[k] basis[k], and *norm is the 2-norm of what is left. */
PetscErrorCode vec_orthogonalize(Vec w, int count, const Vec basis[], double *h, double *norm);
/* The 2-norm of x from the sum of its squares over all ranks, which a fused kernel gave. Only if
   that sum overflowed or underflowed does it pass over x again. */
PetscErrorCode vec_norm_from_square(Vec x, double square, double *norm);
