/* What the preconditioners ilu, icc, sor, lu, cholesky and svd share. They hold settings, and
   report failures; the mathematics is in sparse/factor and, for grid matrices, in stencil. */
#pragma once

#include "ksp/pc/factor/direct_solver.h"
#include "ksp/pc/factor/factor.h"
#include "ksp/pc/factor/packages.h"
#include "sparse/factor/triangular.h"
#include "stencil/factor.h"

/* The start of the data of ilu, icc, lu and cholesky: what the PCFactor functions set. */
typedef struct {
  PetscInt levels;
  OrderingType ordering;
  bool ordering_given;
  int *order; /* of ilu and icc: the program's own ordering of this rank's rows, or NULL */
  const NamedPackage *solver;
  MumpsControls mumps;
  MatFactorShiftType shift_type;
  double shift_amount;
  double zero_pivot;
  Mat factor_matrix; /* of PCFactorGetMatrix; NULL until that is called */
  /* Gives this rank's pivots, which are the diagonal of that matrix. */
  PetscErrorCode (*get_pivots)(PC pc, Vec pivots);
  double (*count_entries)(PC pc); /* of this rank's factors */
} FactorSettings;

/* NULL for a PC of another type. */
FactorSettings *factor_settings(PC pc);
#define CHECK_FACTORS(pc)                                                                          \
  CHECK_OBJECT(pc, pc_class);                                                                      \
  PetscCheck(factor_settings(pc), (pc)->object.comm, PETSC_ERR_ARG_WRONG,                          \
             "This needs a PC of type ilu, icc, lu or cholesky")

PetscErrorCode factor_create(PC pc);
PetscErrorCode factor_options(PC pc);
/* Opens a set-up: checks the matrix, and gives notice if the package that was named is missing. */
PetscErrorCode factor_begin(PC pc);
/* `ordering` is the name of the one in use. */
PetscErrorCode factor_view(PC pc, const char *ordering, PetscViewer viewer);
PetscErrorCode factor_destroy(PC pc);
/* Drops the matrix of PCFactorGetMatrix. */
PetscErrorCode factor_drop_matrix(PC pc);
/* Gives the PC that holds the factors of F, and refuses any other matrix. */
PetscErrorCode factor_matrix_get_pc(Mat F, PC *pc);
/* The solver of lu or cholesky; NULL for a PC of another type. */
const DirectSolver *lu_solver(PC pc);
/* Z = P^-1 R, or the same with P', by lu or cholesky. Z is dense, and may be R. */
PetscErrorCode lu_apply_many(PC pc, bool transpose, Mat R, Mat Z);
/* Fails the PC, unless `failure` is zeroed, and says what to try. */
void factor_report(PC pc, FactorFailure failure);

/* The factors M that ilu, icc or sor has made of this rank's diagonal block. At most one member is
   not NULL. */
typedef struct {
  StencilFactor stencil;
  TriangularSolver sparse;
} LocalFactors;

/* Gives pc->P's diagonal block, on the side where P lives. `blocks` then holds it for a device. */
PetscErrorCode local_factors_get_input(PC pc, MatBlocks *blocks, FactorInput *input);
/* Ends the use of that block, and fails the PC if there was a bad pivot. */
PetscErrorCode local_factors_end(PC pc, BadPivot bad);
/* z = M^-1 r, or the same with M'. */
PetscErrorCode local_factors_solve(PC pc, const LocalFactors *factors, bool transpose, Vec r,
                                   Vec z);
/* Gives the pivots of this rank's rows, in the order of elimination. */
void local_factors_get_pivots(const LocalFactors *factors, int rows, double *pivot);
PetscErrorCode local_factors_view(const LocalFactors *factors, PetscViewer viewer);
PetscErrorCode local_factors_destroy(LocalFactors *factors);
