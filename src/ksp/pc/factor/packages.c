/* The choice of a direct package. Left to us, a matrix is gathered and analysed on rank 0, which
   predicts the work and the size of the factors. MUMPS then takes over, with that ordering, if it
   would be faster or the factors would not fit. */
#include "ksp/pc/factor/packages.h"
#include "base/fast_path.h"

#include <strings.h>

/* MUMPS pays once the ranks save more arithmetic than its distribution and its slower small fronts
   cost, which grow with the entries of the matrix. */
static const double LEAST_FLOPS_SAVED = 2e10;
static const double LEAST_FLOPS_SAVED_PER_ENTRY = 3e4;
/* A larger matrix is not gathered even to be analysed. It is a choice: rank 0 would need 4 GB. */
static const double MOST_GATHERED_ENTRIES = 1e8;

const NamedPackage default_package = {MATSOLVERPETSC, NULL, false};

static const NamedPackage packages[] = {
    {MATSOLVERPETSC, &gathered_lu, false},    {MATSOLVERKLU, &gathered_klu, false},
    {MATSOLVERCUSPARSE, &gathered_lu, false}, {MATSOLVERMUMPS, &mumps_package, true},
    {MATSOLVERCHOLMOD, NULL, true},           {MATSOLVERMKL_CPARDISO, NULL, true},
    {MATSOLVERMKL_PARDISO, NULL, true},       {MATSOLVERPASTIX, NULL, true},
    {MATSOLVERSTRUMPACK, NULL, true},         {MATSOLVERSUPERLU, NULL, true},
    {MATSOLVERSUPERLU_DIST, NULL, true},      {MATSOLVERUMFPACK, NULL, true}};

PetscErrorCode package_from_name(MPI_Comm comm, const char *name, const NamedPackage **named) {
  const char *names[PETSC_STATIC_ARRAY_LENGTH(packages) + 1] = {0};
  int index;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(packages); k++)
    names[k] = packages[k].name;
  PetscCall(type_lookup(comm, "solver package", name, names, &index));
  *named = &packages[index];
  return PETSC_SUCCESS;
}

const NamedPackage *package_find(const char *name) {
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(packages); k++) {
    if (!strcasecmp(name, packages[k].name))
      return &packages[k];
  }
  return NULL;
}

bool package_serves(const NamedPackage *named, bool complete) {
  return !named->is_foreign || (complete && named->package && named->package->analyse);
}

/* Replaces an analysis on rank 0 by that of MUMPS, in the same ordering. */
static PetscErrorCode hand_over_to_mumps(DirectSolver *solver, Mat A, DirectSettings settings) {
  SCOPED_BY(direct_destroy) DirectSolver gathered = *solver;
  *solver = (DirectSolver){0};
  const SparseLUForecast forecast = gathered_forecast(gathered.data);
  settings.order = forecast.order;
  settings.matched_row = forecast.matched_row;
  PetscCall(direct_analyse(solver, &mumps_package, A, &settings));
  solver->flops = forecast.flops / A->object.ranks;
  return PETSC_SUCCESS;
}

/* MUMPS waits by spinning, so it gains nothing where ranks share processors. A matrix without an
 * ordering is one for KLU. */
static PetscErrorCode weigh_mumps(const DirectSolver *solver, Mat A, double entries, bool *pays,
                                  bool *fits) {
  const SparseLUForecast forecast = gathered_forecast(solver->data);
  const double saved = forecast.order ? forecast.flops * (1 - 1.0 / A->object.ranks) : 0;
  enum { SAVED, TOO_LARGE, CROWDED, COUNT };
  double found[COUNT] = {saved, A->object.rank == 0 && !forecast.fits, comm_is_crowded()};
  PetscCall(comm_max(A->object.comm, COUNT, found));
  *fits = found[TOO_LARGE] == 0;
  *pays = found[CROWDED] == 0 &&
          found[SAVED] > fmax(LEAST_FLOPS_SAVED, LEAST_FLOPS_SAVED_PER_ENTRY * entries);
  return PETSC_SUCCESS;
}

static PetscErrorCode choose_and_analyse(DirectSolver *solver, Mat A,
                                         const DirectSettings *settings) {
  MatInfo info;
  bool pays, fits, loads;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  if (info.nz_used > MOST_GATHERED_ENTRIES)
    return direct_analyse(solver, &mumps_package, A, settings);
  PetscCall(direct_analyse(solver, &gathered_lu, A, settings));
  PetscCall(weigh_mumps(solver, A, info.nz_used, &pays, &fits));
  if (A->rows.global == 0 || !fast_path("direct_mumps", pays || !fits))
    return PETSC_SUCCESS;
  PetscCall(mumps_load(A->object.comm, &loads));
  if (!loads && fits)
    return PETSC_SUCCESS;
  PetscCall(hand_over_to_mumps(solver, A, *settings));
  solver->may_gather = fits;
  return PETSC_SUCCESS;
}

PetscErrorCode package_analyse(DirectSolver *solver, const NamedPackage *named, Mat A,
                               const DirectSettings *settings) {
  const bool is_present = named->package && package_serves(named, true) && A->rows.global > 0;
  if (!is_present && mumps_package.analyse && A->object.ranks > 1)
    return choose_and_analyse(solver, A, settings);
  const DirectPackage *package = is_present ? named->package : &gathered_lu;
  if (package != &mumps_package || !settings->ordering_given)
    return direct_analyse(solver, package, A, settings);
  PetscCall(direct_analyse(solver, &gathered_lu, A, settings));
  return hand_over_to_mumps(solver, A, *settings);
}

/* Our own solver scales and pivots more carefully, so it has the last word on a matrix that MUMPS,
   as our choice, could not factorise. MUMPS gives these causes on all ranks. */
PetscErrorCode package_factor(DirectSolver *solver, Mat A, const DirectSettings *settings) {
  PetscCall(direct_factor(solver, A, settings));
  const int cause = solver->outcome.failure.cause;
  if (!solver->may_gather || (cause != FACTOR_SINGULAR && cause != FACTOR_INACCURATE))
    return PETSC_SUCCESS;
  PetscCall(direct_analyse(solver, &gathered_lu, A, settings));
  return direct_factor(solver, A, settings);
}
