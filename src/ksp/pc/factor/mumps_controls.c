/* The controls and results of MUMPS, as options and as the MatMumps functions. Programs may call
   those whichever solver runs. */
#include "ksp/pc/factor/private.h"
#include "sys/report.h"

enum { NULL_PIVOT_DETECTION = 24 };

static const struct {
  const char *name;
  int length;
} arrays[] = {[MUMPS_ICNTL] = {"icntl", MUMPS_INTEGER_CONTROLS},
              [MUMPS_CNTL] = {"cntl", MUMPS_REAL_CONTROLS},
              [MUMPS_INFO] = {"info", 80},
              [MUMPS_INFOG] = {"infog", 80},
              [MUMPS_RINFO] = {"rinfo", 40},
              [MUMPS_RINFOG] = {"rinfog", 40}};

/* Whether ICNTL(index) = value would have MUMPS read or write arrays other than those it is given.
 */
static bool changes_arguments(int index, double value) {
  switch (index) {
  case 5:  /* the format of the matrix */
  case 9:  /* the transpose */
  case 18: /* the distribution of the matrix */
  case 19: /* a Schur complement */
  case 20: /* the format of b */
  case 21: /* the distribution of x */
  case 26: /* a reduced b */
  case 30: /* entries of the inverse */
  case 32: /* a b during the factorisation */
    return true;
  case 7:  /* a given ordering */
  case 15: /* given blocks */
    return value == 1;
  case 8:  /* a given scaling */
  case 25: /* a whole basis of the null space */
    return value == -1;
  default:
    return false;
  }
}

void mumps_set_control(MumpsControls *controls, MumpsArray array, int index, double value) {
  if (array == MUMPS_ICNTL && changes_arguments(index, value))
    return;
  controls->given[array][index] = true;
  controls->value[array][index] = value;
}

static PetscErrorCode read_option(MumpsControls *controls, const char *prefix, MumpsArray array,
                                  int index) {
  char name[32];
  PetscInt whole = 0;
  double value = 0;
  PetscBool given;
  (void)snprintf(name, sizeof name, "-mat_mumps_%s_%d", arrays[array].name, index);
  PetscCall(array == MUMPS_ICNTL ? PetscOptionsGetInt(NULL, prefix, name, &whole, &given)
                                 : PetscOptionsGetReal(NULL, prefix, name, &value, &given));
  if (given)
    mumps_set_control(controls, array, index, array == MUMPS_ICNTL ? (double)whole : value);
  return PETSC_SUCCESS;
}

PetscErrorCode mumps_read_options(MumpsControls *controls, const char *prefix) {
  for (MumpsArray array = MUMPS_ICNTL; array <= MUMPS_CNTL; array++) {
    for (int index = 1; index <= arrays[array].length; index++) {
      if (array == MUMPS_CNTL || !changes_arguments(index, 0))
        PetscCall(read_option(controls, prefix, array, index));
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode mumps_asks_for_null_pivots(MumpsControls *controls, const char *prefix, bool *asks) {
  PetscCall(read_option(controls, prefix, MUMPS_ICNTL, NULL_PIVOT_DETECTION));
  *asks |= controls->value[MUMPS_ICNTL][NULL_PIVOT_DETECTION] == 1;
  return PETSC_SUCCESS;
}

static PetscErrorCode check_entry(Mat F, MumpsArray array, PetscInt index, PC *pc) {
  PetscCall(factor_matrix_get_pc(F, pc));
  PetscCheck(index >= 1 && index <= arrays[array].length, F->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "MUMPS's %s has the entries 1 to %d, not %" PetscInt_FMT, arrays[array].name,
             arrays[array].length, index);
  return PETSC_SUCCESS;
}

static PetscErrorCode set(Mat F, MumpsArray array, PetscInt index, double value) {
  PC pc;
  PetscCall(check_entry(F, array, index, &pc));
  const DirectSolver *solver = lu_solver(pc);
  mumps_set_control(&factor_settings(pc)->mumps, array, (int)index, value);
  if (solver && solver->package == &mumps_package)
    mumps_apply_controls(solver->data);
  return PETSC_SUCCESS;
}

/* MUMPS's status for how another solver has ended. */
static int status_of(PC pc) {
  enum { SINGULAR = -10, NO_MEMORY = -13 };
  return !pc->built.failed ? 0 : pc->failure == PC_FACTOR_OUTMEMORY ? NO_MEMORY : SINGULAR;
}

static PetscErrorCode get_real(Mat F, MumpsArray array, PetscInt index, double *value) {
  PC pc;
  CHECK_POINTER(value);
  PetscCall(check_entry(F, array, index, &pc));
  const DirectSolver *solver = lu_solver(pc);
  const MumpsControls *controls = &factor_settings(pc)->mumps;
  const bool has_run = solver && solver->package == &mumps_package;
  if ((array == MUMPS_INFO || array == MUMPS_INFOG) && index == 1) {
    failure_acknowledge(F);
    const double status = has_run ? mumps_get(solver->data, array, 1) : 0;
    *value = status < 0 || !pc->built.failed ? status : status_of(pc);
  } else if (array <= MUMPS_CNTL && !has_run) {
    *value = controls->value[array][index];
  } else {
    PetscCheck(has_run, F->object.comm, PETSC_ERR_ARG_WRONGSTATE,
               "There is no %s(%" PetscInt_FMT "), since MUMPS has not factorised this matrix%s",
               arrays[array].name, index,
               mumps_package.analyse
                   ? ""
                   : ": it is not in this build (./configure --with-mumps adds it)");
    *value = mumps_get(solver->data, array, (int)index);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode get_integer(Mat F, MumpsArray array, PetscInt index, PetscInt *value) {
  double real;
  CHECK_POINTER(value);
  PetscCall(get_real(F, array, index, &real));
  *value = (PetscInt)real;
  return PETSC_SUCCESS;
}

PetscErrorCode MatMumpsSetIcntl(Mat F, PetscInt index, PetscInt value) {
  return set(F, MUMPS_ICNTL, index, (double)value);
}

PetscErrorCode MatMumpsSetCntl(Mat F, PetscInt index, PetscReal value) {
  return set(F, MUMPS_CNTL, index, value);
}

#define MUMPS_GETTER(name, Type, get, array)                                                       \
  PetscErrorCode name(Mat F, PetscInt index, Type *value) {                                        \
    return get(F, array, index, value);                                                            \
  }

MUMPS_GETTER(MatMumpsGetIcntl, PetscInt, get_integer, MUMPS_ICNTL)
MUMPS_GETTER(MatMumpsGetCntl, PetscReal, get_real, MUMPS_CNTL)
MUMPS_GETTER(MatMumpsGetInfo, PetscInt, get_integer, MUMPS_INFO)
MUMPS_GETTER(MatMumpsGetInfog, PetscInt, get_integer, MUMPS_INFOG)
MUMPS_GETTER(MatMumpsGetRinfo, PetscReal, get_real, MUMPS_RINFO)
MUMPS_GETTER(MatMumpsGetRinfog, PetscReal, get_real, MUMPS_RINFOG)
