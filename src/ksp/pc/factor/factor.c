/* The PCFactor functions, which ilu, icc, lu and cholesky share, and the messages for failures. */
#include "ksp/pc/factor/private.h"
#include "mat/order.h"
#include "sys/report.h"

#include <float.h>

const char *const MatFactorShiftTypes[] = {
    "NONE", "NONZERO", "POSITIVE_DEFINITE", "INBLOCKS", "MatFactorShiftType", "MAT_SHIFT_", NULL};

/* PETSc's default, for both the zero pivot and the shift. */
static const double DEFAULT_TOLERANCE = 100 * DBL_EPSILON;

static double tolerance_or_default(double given, double current) {
  return given == PETSC_CURRENT ? current : given == PETSC_DETERMINE ? DEFAULT_TOLERANCE : given;
}

FactorSettings *factor_settings(PC pc) {
  const PCMethod *method = pc->method;
  const bool factors =
      method == &pc_ilu || method == &pc_icc || method == &pc_lu || method == &pc_cholesky;
  return factors ? pc->data : NULL;
}

#define SETTINGS_TO_SET(pc) TO_SET(FactorSettings, settings, pc, factor_settings(pc))
#define FACTOR_GETTER(name, Type, field)                                                           \
  CHECKED_GETTER(name, PC, pc, CHECK_FACTORS(pc), Type, factor_settings(pc)->field)

FACTOR_GETTER(PCFactorGetLevels, PetscInt, levels)
FACTOR_GETTER(PCFactorGetShiftType, MatFactorShiftType, shift_type)
FACTOR_GETTER(PCFactorGetShiftAmount, PetscReal, shift_amount)
FACTOR_GETTER(PCFactorGetZeroPivot, PetscReal, zero_pivot)

static MatSolverType solver_name(PC pc) {
  const NamedPackage *named = factor_settings(pc)->solver;
  const bool chose_mumps =
      named == &default_package && pc->method->direct && lu_solver(pc)->package == &mumps_package;
  return chose_mumps ? MATSOLVERMUMPS : named->name;
}
CHECKED_GETTER(PCFactorGetMatSolverType, PC, pc, CHECK_OBJECT(pc, pc_class), MatSolverType,
               factor_settings(pc) ? solver_name(pc) : NULL)

PetscErrorCode PCFactorSetLevels(PC pc, PetscInt levels) {
  SETTINGS_TO_SET(pc);
  CHECK_AT_LEAST(pc, "The levels of fill", levels, 0);
  return CHANGE(pc, settings->levels, levels);
}

PetscErrorCode PCFactorSetMatSolverType(PC pc, MatSolverType type) {
  SETTINGS_TO_SET(pc);
  CHECK_POINTER(type);
  const NamedPackage *named;
  PetscCall(package_from_name(pc->object.comm, type, &named));
  return CHANGE(pc, settings->solver, named);
}

PetscErrorCode PCFactorSetMatOrderingType(PC pc, MatOrderingType type) {
  SETTINGS_TO_SET(pc);
  CHECK_POINTER(type);
  if (!strcmp(type, MATORDERINGEXTERNAL))
    return CHANGE(pc, settings->ordering_given, false);
  OrderingType ordering;
  PetscCall(ordering_from_name(pc->object.comm, type, &ordering));
  PetscCall(CHANGE(pc, settings->ordering_given, true));
  return CHANGE(pc, settings->ordering, ordering);
}

PetscErrorCode PCFactorSetShiftType(PC pc, MatFactorShiftType type) {
  SETTINGS_TO_SET(pc);
  if ((int)type == PETSC_CURRENT)
    return PETSC_SUCCESS;
  if ((int)type == PETSC_DECIDE)
    type = MAT_SHIFT_NONE;
  CHECK_ENUM(type, MAT_SHIFT_NONE, MAT_SHIFT_INBLOCKS);
  return CHANGE(pc, settings->shift_type, type);
}

PetscErrorCode PCFactorSetShiftAmount(PC pc, PetscReal amount) {
  SETTINGS_TO_SET(pc);
  amount = tolerance_or_default(amount, settings->shift_amount);
  CHECK_AT_LEAST(pc, "The shift", amount, 0);
  return CHANGE(pc, settings->shift_amount, amount);
}

PetscErrorCode PCFactorSetZeroPivot(PC pc, PetscReal tolerance) {
  SETTINGS_TO_SET(pc);
  tolerance = tolerance_or_default(tolerance, settings->zero_pivot);
  CHECK_AT_LEAST(pc, "The tolerance for zero pivots", tolerance, 0);
  return CHANGE(pc, settings->zero_pivot, tolerance);
}

/* These hints are not needed: memory grows, diagonals fill in, and analyses are reused anyway. */
PetscErrorCode PCFactorSetUpMatSolverType(PC pc) {
  CHECK_OBJECT(pc, pc_class);
  return PETSC_SUCCESS;
}

PetscErrorCode PCFactorSetFill(PC pc, PetscReal ratio) {
  CHECK_OBJECT(pc, pc_class);
  CHECK_AT_LEAST(pc, "The fill ratio", ratio, 1);
  return PETSC_SUCCESS;
}

PetscErrorCode PCFactorSetAllowDiagonalFill(PC pc, PETSC_UNUSED PetscBool allow) {
  return PCFactorSetUpMatSolverType(pc);
}
ALIAS(PCFactorSetReuseOrdering, PCFactorSetAllowDiagonalFill);
ALIAS(PCFactorSetReuseFill, PCFactorSetAllowDiagonalFill);

PetscErrorCode factor_create(PC pc) {
  FactorSettings *settings = pc->data;
  settings->solver = &default_package;
  settings->shift_type = pc->method == &pc_icc ? MAT_SHIFT_POSITIVE_DEFINITE : MAT_SHIFT_NONE;
  settings->shift_amount = DEFAULT_TOLERANCE;
  settings->zero_pivot = DEFAULT_TOLERANCE;
  return PETSC_SUCCESS;
}

PetscErrorCode factor_destroy(PC pc) {
  PetscCall(factor_drop_matrix(pc));
  return PetscFree(factor_settings(pc)->order);
}

PetscErrorCode factor_options(PC pc) {
  FactorSettings wanted = *factor_settings(pc);
  const char *solver = NULL;
  const char *ordering = NULL;
  if (!pc->method->direct) {
    PetscCall(
        option_int(pc, "-pc_factor_levels", "Levels of fill of ilu and icc", &wanted.levels, NULL));
    PetscCall(option_real(pc, "-pc_factor_shift_amount", "Shift that ilu and icc try first",
                          &wanted.shift_amount, NULL));
  }
  PetscCall(option_enum(pc, "-pc_factor_shift_type", "What a factorisation does about bad pivots",
                        MatFactorShiftTypes, &wanted.shift_type, NULL));
  PetscCall(option_real(pc, "-pc_factor_zeropivot", "Relative size at which a pivot counts as zero",
                        &wanted.zero_pivot, NULL));
  PetscCall(option_string(pc, "-pc_factor_mat_solver_type",
                          "Package that factorises: petsc, klu, mumps", &solver, NULL));
  if (solver)
    PetscCall(PCFactorSetMatSolverType(pc, solver));
  PetscCall(option_string(pc, "-pc_factor_mat_ordering_type",
                          "Ordering of a factorisation: natural, rcm, nd, amd, rowlength",
                          &ordering, NULL));
  if (ordering)
    PetscCall(PCFactorSetMatOrderingType(pc, ordering));
  PetscCall(PCFactorSetLevels(pc, wanted.levels));
  PetscCall(PCFactorSetShiftAmount(pc, wanted.shift_amount));
  PetscCall(PCFactorSetShiftType(pc, wanted.shift_type));
  return PCFactorSetZeroPivot(pc, wanted.zero_pivot);
}

static bool stands_in(PC pc) {
  return !package_serves(factor_settings(pc)->solver, pc->method->direct);
}

PetscErrorCode factor_begin(PC pc) {
  const NamedPackage *named = factor_settings(pc)->solver;
  if (stands_in(pc))
    notice(NOTICE_FACTOR_STAND_IN,
           "its own %s stands in for %s, %s. Options that tune %s have no effect.",
           pc->method->name, named->name,
           !named->package      ? "which it does not have"
           : pc->method->direct ? "which is not in this build (./configure --with-mumps adds it)"
                                : "which makes only complete factors",
           named->name);
  return factor_check_matrix(pc);
}

PetscErrorCode factor_view(PC pc, const char *ordering, PetscViewer viewer) {
  const FactorSettings *settings = pc->data;
  if (stands_in(pc))
    PetscCall(PetscViewerASCIIPrintf(viewer, "Krill's %s stands in for %s\n", pc->method->name,
                                     settings->solver->name));
  PetscCall(PetscViewerASCIIPrintf(viewer, "tolerance for zero pivot %g\n", settings->zero_pivot));
  if (settings->shift_type != MAT_SHIFT_NONE)
    PetscCall(PetscViewerASCIIPrintf(viewer, "using shift to prevent zero pivots [%s]\n",
                                     MatFactorShiftTypes[settings->shift_type]));
  return PetscViewerASCIIPrintf(viewer, "matrix ordering: %s\n", ordering);
}

PetscErrorCode factor_check_matrix(PC pc) {
  Mat P = pc->P;
  PetscCheck(mat_has_entries(P), pc->object.comm, PETSC_ERR_SUP,
             "PC type %s needs the entries of the matrix, and one of type %s has none: give "
             "KSPSetOperators an assembled second matrix, or use -pc_type none",
             pc->method->name, P->object.type);
  PetscCheck(layout_equal(&P->rows, &P->columns), pc->object.comm, PETSC_ERR_ARG_SIZ,
             "PC type %s needs a square matrix whose rows and columns have the same layout, not "
             "%" PetscInt_FMT " x %" PetscInt_FMT,
             pc->method->name, P->rows.global, P->columns.global);
  return PETSC_SUCCESS;
}

bool factor_check_finite(PC pc, const Csr *A, PetscInt first) {
  const FactorFailure failure = failure_unless_finite(A, first);
  factor_report(pc, failure);
  return !failure.cause;
}

void factor_report(PC pc, FactorFailure failure) {
  const PetscInt row = failure.row;
  const char *advice = pc->method->direct
                           ? "the matrix is singular; attach its null space with MatSetNullSpace, "
                             "or try -pc_factor_shift_type nonzero or -pc_type svd"
                       : factor_settings(pc) ? "try -pc_factor_shift_type nonzero, or -pc_type lu"
                                             : "try -pc_type lu";
  switch (failure.cause) {
  case FACTOR_SUCCEEDED:
    break;
  case FACTOR_NOT_FINITE:
    pc_fail(pc, PC_FACTOR_OTHER, "NaN or Inf in row %" PetscInt_FMT " of the matrix", row);
    break;
  case FACTOR_EMPTY_ROW:
    pc_fail(pc, PC_FACTOR_NUMERIC_ZEROPIVOT, "zero pivot in the empty row %" PetscInt_FMT, row);
    break;
  case FACTOR_ZERO_PIVOT:
    pc_fail(pc, PC_FACTOR_NUMERIC_ZEROPIVOT, "zero pivot in row %" PetscInt_FMT " of %s (%s)", row,
            pc->method->name, advice);
    break;
  case FACTOR_SINGULAR:
    pc_fail(pc, PC_FACTOR_NUMERIC_ZEROPIVOT, "zero pivot in MUMPS (%s)", advice);
    break;
  case FACTOR_INACCURATE:
    pc_fail(pc, PC_FACTOR_OTHER,
            "the factors of MUMPS do not solve a test problem (try -mat_mumps_cntl_1 0.5)");
    break;
  case FACTOR_OUT_OF_MEMORY:
    pc_fail(pc, PC_FACTOR_OUTMEMORY,
            "the factors of these %" PetscInt_FMT
            " rows would not fit in memory (try -pc_type gamg or asm)",
            pc->P->rows.global);
    break;
  case FACTOR_SVD_DIVERGED:
    pc_fail(pc, PC_FACTOR_OTHER, "the singular value decomposition did not converge");
    break;
  }
}
