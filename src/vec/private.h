/* What the files of this layer share, and no other layer needs. */
#pragma once

#include "sys/viewer.h"
#include "vec/vec.h"

/* Values that wait for the assembly to take them to their owners. */
typedef struct {
  PetscInt index;
  double value;
} Entry;

struct Stash {
  InsertMode mode;
  size_t count;
  Entry *entry;
  Halo coo; /* from the list of VecSetPreallocationCOO() */
  size_t coo_count;
};

/* Refuses only what is not a vector with sizes and a type. */
#define CHECK_VEC_SIZED(x) PetscCall(vec_check_sized(x, #x))
static inline PetscErrorCode vec_check_sized(Vec x, const char *argument) {
  PetscCall(object_check(x, &vec_class, argument));
  PetscCheck(x->layout.range, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Vector %s is not set up: call VecSetSizes(), and VecSetFromOptions() or VecSetUp()",
             argument);
  return PETSC_SUCCESS;
}

/* Checks a vector whose new entries are a function of its old ones, other than a sum with them.
   Values that arrive later would miss that function. */
#define CHECK_VEC_IN_PLACE(x)                                                                      \
  do {                                                                                             \
    CHECK_VEC(x);                                                                                  \
    CHECK_VEC_WRITABLE(x);                                                                         \
  } while (0)

static inline PetscErrorCode vec_check_unlocked(Vec x, const char *argument) {
  PetscCheck(!x->locks, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "Vector %s is locked, and may only be read", argument);
  return PETSC_SUCCESS;
}

/* Whether the program holds an array through which it may write at any time. */
static inline bool vec_is_lent_for_writing(Vec x) {
  return x->loans.writers[ON_HOST] || x->loans.writers[ON_DEVICE];
}

/* The vector whose entries x shows, if x is an open window and no copy; else NULL. */
static inline Vec vec_shown(Vec x) {
  return x->copied ? NULL : x->owner;
}

#define CHECK_COMBINING(mode)                                                                      \
  PetscCheck((mode) == INSERT_VALUES || (mode) == ADD_VALUES || (mode) == MAX_VALUES ||            \
                 (mode) == MIN_VALUES,                                                             \
             PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,                                            \
             "Argument mode must be INSERT_VALUES, ADD_VALUES, MAX_VALUES or MIN_VALUES")

#define CHECK_COUNT(count)                                                                         \
  PetscCheck((count) >= 0 && (count) <= INT_MAX, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,        \
             "Argument %s is %" PetscInt_FMT ", but must lie between 0 and %d", #count, count,     \
             INT_MAX)

/* Refuses a global index outside x. */
PetscErrorCode vec_check_index(Vec x, PetscInt index);

PetscErrorCode vec_check_indices(Vec x, IS is);

/* The buffer that holds the entries of x: its own, or its owner's. */
const Buffer *vec_storage(Vec x);

/* Whether x is all zero, though its memory does not say so yet. */
static inline bool vec_is_fresh(Vec x) {
  return !x->owner && !x->buffer.valid[ON_HOST] && !x->buffer.valid[ON_DEVICE];
}

/* The list of indices or of blocks, if it is the program's own array, and else NULL. */
const PetscInt *is_borrowed_list(IS is, size_t *bytes);
/* Makes the set a general one, whose is->index is filled in. */
PetscErrorCode is_make_general(IS is);
bool is_of_type(IS is, ISType type);
/* Sets the pointer *kept to a list that the object then owns: the one given, or a copy. */
PetscErrorCode keep_list(size_t bytes, const void *given, PetscCopyMode mode, void *kept);
/* Makes the list of every index of the listed blocks. */
PetscErrorCode expand_blocks(int bs, int count, const PetscInt *blocks, PetscInt **indices);

/* A vector that lives where `model` does and, on its communicator, has its type. */
PetscErrorCode vec_create_beside(Vec model, MPI_Comm comm, PetscInt n, PetscInt N, Vec *x);
/* Changes where x lives, and the name of its type to match. */
void vec_move(Vec x, Place place);
/* Gives y room for the ghosts of x, which has some. */
PetscErrorCode vec_share_ghosts(Vec x, Vec y);

/* The checks of an operation on one vector and `count` others, each with a scalar. */
PetscErrorCode vec_check_group(Vec vector, PetscInt count, const Vec vectors[],
                               const void *scalars);
/* This rank's share of y . x[k]. */
PetscErrorCode vec_local_dots(Vec y, int count, const Vec x[], double *dots);

/* Records an operation that does `flops` for each entry of x and moves `passes` such vectors. */
static inline void log_passes(Vec x, Place on, double flops, double passes) {
  log_work(on, flops * x->layout.local, passes * (double)sizeof(double) * x->layout.local);
}

/* hdf5.c */
PetscErrorCode vec_view_hdf5(Vec x, PetscViewer viewer);
PetscErrorCode vec_load_hdf5(Vec x, PetscViewer viewer);
PetscErrorCode is_view_hdf5(IS is, PetscViewer viewer);
PetscErrorCode is_load_hdf5(IS is, PetscViewer viewer);
