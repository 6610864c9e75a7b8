/* What the timed tasks share. They use only PETSc's API, so they build against either library. */
#pragma once

#include <petscdmda.h>
#include <petscsnes.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The number of unknowns to aim for. */
extern PetscInt wanted_rows;

/* Repeats the statement that follows until its best time is known. report() then prints that. */
#define TIME                                                                                       \
  for (long repeats_ = timer_start(); repeats_; repeats_ = timer_next())                           \
    while (repeats_--)
long timer_start(void);
long timer_next(void);
/* Changes A a little, off the clock, so that nothing which it caches serves the next repeat. */
PetscErrorCode disturb_untimed(Mat A);

/* `result` gives the size of the problem and, if `comparable`, a norm on which both libraries must
   agree. */
PetscErrorCode report(const char *what, Vec result, bool comparable);

/* The value of an option as a word, or "". It lasts until the next call. */
const char *option_word(const char *name);
bool option_given(const char *name);

/* A number in [0, 1) that depends only on the key. */
static inline double uniform(uint64_t key) {
  key = (key + 1) * 0x9E3779B97F4A7C15U;
  key = (key ^ key >> 31) * 0xBF58476D1CE4E5B9U;
  return (double)((key ^ key >> 29) >> 11) * 0x1p-53;
}

PetscErrorCode fill_vector(Vec x, int seed);
/* A grid of about wanted_rows unknowns that both libraries can coarsen. */
PetscErrorCode create_grid(PetscInt dimension, PetscInt fields, DM *da);

/* How a problem's entries reach its matrix: in the pieces that it makes them in (rows, block rows
   or elements), one by one, or by way of the arrays of coordinate format. */
typedef enum { BY_PIECE, BY_VALUE, BY_COORDINATES } Way;

typedef enum { GRID, BANDED, UNSTRUCTURED, SHUFFLED, SKEWED, TETRAHEDRA, HEXAHEDRA } Shape;

typedef struct {
  Shape shape;
  PetscInt block;
  PetscReal variation; /* of the coefficients */
  DM da;               /* of a grid */
  PetscInt side;       /* of the lattice behind a mesh */
  PetscInt *number;    /* of each node of the tetrahedra */
  PetscInt nodes, first, end;
  Way way;
  PetscCount entries; /* the arrays of coordinate format; while they are NULL, this only counts */
  PetscInt *row, *column;
  PetscScalar *value;
  Mat A;
} Problem;

/* Reads -shape, -dimension, -block, -variation and -shuffle. There is no matrix yet. */
PetscErrorCode problem_create(Problem *problem);
PetscErrorCode problem_create_matrix(Problem *problem, bool preallocate);
/* Adds all entries, and assembles the matrix unless they go to coordinate format. */
PetscErrorCode problem_fill(Problem *problem);
/* All three, with vectors to match: x is filled. */
PetscErrorCode problem_assemble(Problem *problem, Vec *x, Vec *y);
PetscErrorCode problem_destroy(Problem *problem, Vec *x, Vec *y);

/* Adds a dense piece that couples these nodes. */
PetscErrorCode problem_add(Problem *problem, PetscInt m, const PetscInt *rows, PetscInt n,
                           const PetscInt *columns, const PetscScalar *values);
PetscErrorCode tetrahedra_number(Problem *problem, bool shuffle);
PetscErrorCode tetrahedra_fill(Problem *problem);

PetscErrorCode time_triad(void);
PetscErrorCode time_vectors(void);
PetscErrorCode time_scatters(void);
PetscErrorCode time_ghosts(void);
PetscErrorCode time_assembly(void);
PetscErrorCode time_products(void);
PetscErrorCode time_algebra(void);
PetscErrorCode time_files(void);
PetscErrorCode time_preconditioner(void);
PetscErrorCode time_iterations(void);
PetscErrorCode time_linear_solve(void);
PetscErrorCode time_many_solves(void);
PetscErrorCode time_nonlinear_solve(void);
PetscErrorCode time_minimization(void);
PetscErrorCode time_march(void);
