/* Matrices and checks that the tests of this folder share. */
#pragma once

#include "harness.h"
#include <petscksp.h>

/* The entry of a small matrix; 0 leaves it out of the pattern. */
typedef double EntryFn(PetscInt row, PetscInt column);
PetscErrorCode small_matrix(PetscInt size, PetscInt block, EntryFn *entry, Mat *A);

/* Diffusion on a box of nodes. Members left at zero give the plain Dirichlet Laplacian. */
typedef struct {
  PetscInt size[3];
  double weakness; /* couplings along x are divided by 1 + weakness */
  double contrast; /* the middle of the box conducts 1 + contrast times as well */
  double wind;     /* upwind advection along x */
  double reaction;
  double scale; /* of the whole matrix; 0 for 1 */
  bool neumann;
  bool shuffled; /* the nodes are numbered at random */
  /* So many of the first equations are numbered at random, unlike their unknowns. Each row then
   * stores a diagonal entry, if only a zero. */
  PetscInt moved_rows;
} Diffusion;
PetscErrorCode diffusion_matrix(MPI_Comm comm, Diffusion problem, Mat *A);

/* A solver for A with these options, which stay in the database until the next call. */
PetscErrorCode solver_with(Mat A, const char *options, KSP *ksp);
PetscErrorCode fill_randomly(Vec x, unsigned seed);
/* Solves for a random solution, and expects convergence to this true relative residual. */
PetscErrorCode expect_solved(KSP ksp, bool transpose, double tolerance, PetscInt *iterations);
/* All of the above, for a solver that is used once. */
PetscErrorCode solve_with(Mat A, const char *options, double tolerance, PetscInt *iterations);
/* Expects the set-up to fail for this reason. */
PetscErrorCode expect_failure(Mat A, const char *options, PCFailedReason expected);
/* Whether the solver's view holds these words, on rank 0. */
PetscErrorCode expect_in_view(KSP ksp, const char *words);
/* Solves with these options, and expects the words in the view. */
PetscErrorCode expect_solved_with_view(Mat A, const char *options, const char *words);
