/* MUMPS, the distributed multifrontal solver, as a direct package. It is optional. */
#pragma once

#include "ksp/pc/factor/direct_solver.h"

/* MUMPS's arrays of controls and results, whose entries its manual numbers from 1. */
typedef enum {
  MUMPS_ICNTL,
  MUMPS_CNTL,
  MUMPS_INFO,
  MUMPS_INFOG,
  MUMPS_RINFO,
  MUMPS_RINFOG
} MumpsArray;
enum { MUMPS_INTEGER_CONTROLS = 60, MUMPS_REAL_CONTROLS = 15 };

/* What the program and the options have set, by MUMPS_ICNTL or MUMPS_CNTL and then by index. */
typedef struct MumpsControls {
  bool given[2][MUMPS_INTEGER_CONTROLS + 1];
  double value[2][MUMPS_INTEGER_CONTROLS + 1];
} MumpsControls;

/* Ignores the controls that say how the matrix and the vectors are passed. */
void mumps_set_control(MumpsControls *controls, MumpsArray array, int index, double value);
/* Reads -mat_mumps_icntl_N and -mat_mumps_cntl_N. */
PetscErrorCode mumps_read_options(MumpsControls *controls, const char *prefix);
/* For a stand-in: sets *asks if ICNTL(24) says that the matrix may be singular. */
PetscErrorCode mumps_asks_for_null_pivots(MumpsControls *controls, const char *prefix, bool *asks);

/* Its functions are NULL in a build without MUMPS, where the next three must not be called. */
extern const DirectPackage mumps_package;
/* Collective. Loads the library, and says whether all ranks could. */
PetscErrorCode mumps_load(MPI_Comm comm, bool *loaded);
/* Gives a running MUMPS, by the package's data, the controls as they now are. */
void mumps_apply_controls(void *data);
/* One entry of an array, from the package's data. */
double mumps_get(const void *data, MumpsArray array, int index);
