/* The values of MatSolverType, and which direct package runs for each. */
#pragma once

#include "ksp/pc/factor/mumps.h"

typedef struct {
  MatSolverType name;
  const DirectPackage *package; /* NULL leaves the choice to us, as does a missing MUMPS */
  bool is_foreign;              /* it is not a part of every Krill */
} NamedPackage;

/* For a program that names none. */
extern const NamedPackage default_package;

PetscErrorCode package_from_name(MPI_Comm comm, const char *name, const NamedPackage **named);
/* The same, but NULL for an unknown name. */
const NamedPackage *package_find(const char *name);
/* Whether it makes complete or incomplete factors itself, so that nothing need stand in for it. */
bool package_serves(const NamedPackage *named, bool complete);

/* direct_analyse() and direct_factor(), with the choice of the package. */
PetscErrorCode package_analyse(DirectSolver *solver, const NamedPackage *named, Mat A,
                               const DirectSettings *settings);
PetscErrorCode package_factor(DirectSolver *solver, Mat A, const DirectSettings *settings);
