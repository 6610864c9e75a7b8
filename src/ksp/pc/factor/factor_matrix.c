/* Factor matrices: MatGetFactor, MatSolve and their kin. The factors are those of a PC of type lu,
   cholesky, ilu or icc, which the matrix owns or, after PCFactorGetMatrix, is owned by. */
#include "base/sort.h"
#include "ksp/pc/factor/private.h"
#include "sys/report.h"

const char *const MatFactorTypes[] = {"NONE",          "LU",          "CHOLESKY", "ILU", "ICC",
                                      "MatFactorType", "MAT_FACTOR_", NULL};

static const PCMethod *const method_of_type[] = {[MAT_FACTOR_LU] = &pc_lu,
                                                 [MAT_FACTOR_CHOLESKY] = &pc_cholesky,
                                                 [MAT_FACTOR_ILU] = &pc_ilu,
                                                 [MAT_FACTOR_ICC] = &pc_icc};

/* Under this name, a matrix that was factorised in place holds its factor matrix. */
static const char in_place_key[] = "factors";

typedef struct {
  PC pc; /* NULL once a PC that owned the matrix has changed its type or size */
  bool owns_pc;
  bool prepared; /* a symbolic phase was asked for */
  Vec work[2];
} Factors;

static const MatKind factor_kind;

static Mat factor_matrix_of(Mat A) {
  PetscObject held = NULL;
  if (A->kind == &factor_kind)
    return A;
  (void)PetscObjectQuery(&A->object, in_place_key, &held);
  return (Mat)held;
}

static PetscErrorCode get_factors(Mat F, Factors **factors) {
  CHECK_OBJECT(F, mat_class);
  PetscCheck(factor_matrix_of(F), F->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix holds no factors: take one from MatGetFactor or PCFactorGetMatrix");
  *factors = factor_matrix_of(F)->data;
  PetscCheck((*factors)->pc, F->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There are no factors: their PC has changed its type or size");
  return PETSC_SUCCESS;
}

PetscErrorCode factor_matrix_get_pc(Mat F, PC *pc) {
  Factors *factors;
  PetscCall(get_factors(F, &factors));
  *pc = factors->pc;
  return PETSC_SUCCESS;
}

static PetscErrorCode get_computed_factors(Mat F, Factors **factors) {
  PetscCall(get_factors(F, factors));
  PC pc = (*factors)->pc;
  PetscCheck(pc->built.done && pc->P && pc->built.layout == F->rows.signature &&
                 pc->built.place == (int)pc->P->vec_place,
             F->object.comm, PETSC_ERR_ARG_WRONGSTATE, "There are no factors: %s",
             (*factors)->owns_pc ? "call MatLUFactorNumeric or MatCholeskyFactorNumeric first"
                                 : "their PC is not set up");
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply(Mat F, PETSC_UNUSED MatProductArgs *product) {
  SETERRQ(F->object.comm, PETSC_ERR_ARG_WRONGSTATE,
          "A factor matrix has no products: use MatSolve, or the matrix that was factorised");
}

static PetscErrorCode get_diagonal(Mat F, Vec pivots) {
  Factors *factors;
  PetscCall(get_computed_factors(F, &factors));
  PC pc = factors->pc;
  PetscCheck(!pc->built.failed, F->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There are no factors: %s", pc->cause);
  return factor_settings(pc)->get_pivots(pc, pivots);
}

static PetscErrorCode view(Mat F, PetscViewer viewer) {
  PC pc = ((Factors *)F->data)->pc;
  return pc ? pc->method->view(pc, viewer) : PETSC_SUCCESS;
}

static PetscErrorCode destroy(Mat F) {
  Factors *factors = F->data;
  if (factors->owns_pc)
    PetscCall(PCDestroy(&factors->pc));
  PetscCall(DESTROY_ALL(&factors->work[0], &factors->work[1]));
  return PetscFree(F->data);
}

static double count_entries(Mat F) {
  PC pc = ((Factors *)F->data)->pc;
  return pc && pc->built.done && pc->P ? factor_settings(pc)->count_entries(pc) : 0;
}

static Mat factored_matrix(Mat F) {
  PC pc = ((Factors *)F->data)->pc;
  return pc ? pc->P : NULL;
}

static const MatKind factor_kind = {.name = "factors",
                                    .multiply = multiply,
                                    .multiply_transpose = multiply,
                                    .get_diagonal = get_diagonal,
                                    .count_entries = count_entries,
                                    .factored_matrix = factored_matrix,
                                    .view = view,
                                    .destroy = destroy};

/* It copies A's layout, so it needs no messages, and any one rank may ask for it. */
static PetscErrorCode create(PC pc, Mat A, Mat *F) {
  SCRATCH_ZEROS(Factors, factors, 1);
  factors->pc = pc;
  PetscCall(mat_create_kind(A->object.comm, &factor_kind, factors, NULL, &A->rows, &A->rows, F));
  factors = NULL;
  (*F)->place = A->place;
  (*F)->vec_place = A->vec_place;
  return PETSC_SUCCESS;
}

PetscErrorCode factor_drop_matrix(PC pc) {
  Mat *F = &factor_settings(pc)->factor_matrix;
  if (*F)
    ((Factors *)(*F)->data)->pc = NULL;
  return MatDestroy(F);
}

PetscErrorCode factor_hand_to_matrix(PC pc) {
  FactorSettings *settings = factor_settings(pc);
  if (!settings || !settings->factor_matrix || settings->factor_matrix->object.references == 1)
    return PETSC_SUCCESS;
  PC heir;
  PetscCall(PCCreate(pc->object.comm, &heir));
  SWAP(*heir, *pc);
  SWAP(heir->object, pc->object);
  heir->object.type = pc->object.type;
  Factors *factors = settings->factor_matrix->data;
  factors->pc = heir;
  factors->owns_pc = factors->prepared = true;
  return MatDestroy(&settings->factor_matrix);
}

bool mat_holds_factors(Mat A) {
  return factor_matrix_of(A);
}

PetscErrorCode PCFactorGetMatrix(PC pc, Mat *F) {
  CHECK_FACTORS(pc);
  CHECK_POINTER(F);
  FactorSettings *settings = pc->data;
  PetscCheck(pc->P && pc->P->rows.range, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There are no factors yet: call KSPSetOperators and KSPSetUp first");
  if (settings->factor_matrix && !layout_equal(&settings->factor_matrix->rows, &pc->P->rows))
    PetscCall(factor_drop_matrix(pc));
  if (!settings->factor_matrix)
    PetscCall(create(pc, pc->P, &settings->factor_matrix));
  *F = settings->factor_matrix;
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetFactor(Mat A, MatSolverType package, MatFactorType type, Mat *F) {
  CHECK_OBJECT(A, mat_class);
  CHECK_ENUM(type, MAT_FACTOR_LU, MAT_FACTOR_ICC);
  CHECK_POINTER(F);
  TEMPORARY(PC, pc);
  PetscCall(MatGetOwnershipRange(A, NULL, NULL));
  PetscCall(PCCreate(A->object.comm, &pc));
  PetscCall(pc_set_method(pc, method_of_type[type]));
  pc->only_double = true;
  if (package)
    PetscCall(PCFactorSetMatSolverType(pc, package));
  PetscCall(create(pc, A, F));
  ((Factors *)(*F)->data)->owns_pc = true;
  pc = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetFactorAvailable(Mat A, MatSolverType package, MatFactorType type,
                                     PetscBool *available) {
  CHECK_OBJECT(A, mat_class);
  CHECK_POINTER(available);
  const NamedPackage *named = package ? package_find(package) : &default_package;
  *available = named && type >= MAT_FACTOR_LU && type <= MAT_FACTOR_ICC &&
               (A->family != MAT_OTHER || mat_has_entries(A)) &&
               package_serves(named, method_of_type[type]->direct);
  return PETSC_SUCCESS;
}

PetscErrorCode MatGetFactorType(Mat F, MatFactorType *type) {
  CHECK_OBJECT(F, mat_class);
  CHECK_POINTER(type);
  PC pc = factor_matrix_of(F) ? ((Factors *)factor_matrix_of(F)->data)->pc : NULL;
  *type = pc ? MAT_FACTOR_ICC : MAT_FACTOR_NONE;
  while (pc && method_of_type[*type] != pc->method)
    --*type;
  return PETSC_SUCCESS;
}

PetscErrorCode MatFactorGetSolverType(Mat F, MatSolverType *package) {
  PC pc;
  PetscCall(factor_matrix_get_pc(F, &pc));
  return PCFactorGetMatSolverType(pc, package);
}

PetscErrorCode MatFactorGetError(Mat F, MatFactorError *error) {
  PC pc;
  PetscCall(factor_matrix_get_pc(F, &pc));
  CHECK_POINTER(error);
  failure_acknowledge(factor_matrix_of(F));
  *error = (MatFactorError)pc->failure;
  return PETSC_SUCCESS;
}

PetscErrorCode MatFactorInfoInitialize(MatFactorInfo *info) {
  CHECK_POINTER(info);
  *info = (MatFactorInfo){0};
  return PETSC_SUCCESS;
}

/* Gives a PC the matrix and the settings of a phase. The PC of a KSP keeps its own matrix. */
static PetscErrorCode take_arguments(Mat F, Mat A, const MatFactorInfo *info, Factors **factors) {
  PetscCall(get_factors(F, factors));
  CHECK_MAT(A);
  PC pc = (*factors)->pc;
  PetscCheck(layout_equal(&A->rows, &F->rows), F->object.comm, PETSC_ERR_ARG_SIZ,
             "The factor matrix has %" PetscInt_FMT " rows and A has %" PetscInt_FMT
             ": they must be as many, and split alike",
             F->rows.global, A->rows.global);
  PetscCheck(
      (*factors)->owns_pc || A == pc->P, F->object.comm, PETSC_ERR_ARG_WRONG,
      "The factors of a PC are those of its own matrix: give it another with KSPSetOperators");
  if ((*factors)->owns_pc) {
    PetscCall(PCSetOperators(pc, A, A));
    PetscCall(PCSetOptionsPrefix(pc, F->object.prefix));
  }
  info = info ? info : &(const MatFactorInfo){0};
  PetscCall(PCFactorSetZeroPivot(pc, info->zeropivot));
  PetscCall(PCFactorSetShiftType(pc, (MatFactorShiftType)(int)info->shifttype));
  return PCFactorSetShiftAmount(pc, info->shiftamount != 0 ? info->shiftamount : PETSC_DETERMINE);
}

/* Whether an index set orders this rank's rows. If so, order[] has their local numbers. */
static PetscErrorCode read_ordering(IS set, const Layout *rows, int *order, bool *valid) {
  PetscInt count;
  const PetscInt *index;
  SCRATCH_ZEROS(bool, seen, rows->local);
  PetscCall(ISGetLocalSize(set, &count));
  PetscCall(ISGetIndices(set, &index));
  *valid = count == rows->local;
  for (int k = 0; k < rows->local && *valid; k++) {
    *valid = layout_owns(rows, index[k]) && !seen[index[k] - rows->first];
    if (*valid)
      seen[order[k] = (int)(index[k] - rows->first)] = true;
  }
  return ISRestoreIndices(set, &index);
}

static PetscErrorCode take_ordering(PC pc, IS rows, IS columns) {
  FactorSettings *settings = pc->data;
  const int count = pc->P->rows.local;
  PetscCall(PetscFree(settings->order));
  if (!rows && !columns)
    return PETSC_SUCCESS;
  SCRATCH(int, order, count);
  SCRATCH(int, column_order, count);
  bool valid[2];
  PetscCall(read_ordering(rows ? rows : columns, &pc->P->rows, order, &valid[0]));
  PetscCall(read_ordering(columns ? columns : rows, &pc->P->rows, column_order, &valid[1]));
  bool is_bad = !valid[0] || !valid[1];
  bool is_natural = true;
  for (int k = 0; k < count && !is_bad; k++) {
    is_bad = order[k] != column_order[k];
    is_natural &= order[k] == k;
  }
  PetscCall(comm_any(pc->object.comm, &is_bad));
  PetscCheck(!is_bad, pc->object.comm, PETSC_ERR_ARG_WRONG,
             "An incomplete factorisation needs one permutation of each rank's own rows, for both "
             "rows and columns, as MatGetOrdering gives");
  if (!is_natural)
    SWAP(order, settings->order);
  return PETSC_SUCCESS;
}

/* The analysis itself waits for the numeric phase, since it takes hints from the values. */
static PetscErrorCode prepare(Mat F, Mat A, MatFactorType type, IS rows, IS columns,
                              const MatFactorInfo *info) {
  Factors *factors;
  PetscCall(take_arguments(F, A, info, &factors));
  PC pc = factors->pc;
  /* A matrix that was made for LU also takes ILU, and so on. */
  if (pc->method != method_of_type[type]) {
    const NamedPackage *named = factor_settings(pc)->solver;
    PetscCheck(factors->owns_pc, F->object.comm, PETSC_ERR_ARG_WRONG,
               "These are the factors of a PC of type %s, not %s", pc->method->name,
               method_of_type[type]->name);
    PetscCall(pc_set_method(pc, method_of_type[type]));
    factor_settings(pc)->solver = named;
  }
  PetscCall(factor_check_matrix(pc));
  PetscCall(pc_invalidate(pc));
  if (!pc->method->direct) {
    PetscCall(PCFactorSetLevels(pc, info ? (PetscInt)info->levels : 0));
    PetscCall(take_ordering(pc, rows, columns));
  }
  factors->prepared = true;
  return PETSC_SUCCESS;
}

PetscErrorCode MatLUFactorSymbolic(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo *info) {
  return prepare(F, A, MAT_FACTOR_LU, rows, columns, info);
}

PetscErrorCode MatCholeskyFactorSymbolic(Mat F, Mat A, IS order, const MatFactorInfo *info) {
  return prepare(F, A, MAT_FACTOR_CHOLESKY, order, order, info);
}

PetscErrorCode MatILUFactorSymbolic(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo *info) {
  return prepare(F, A, MAT_FACTOR_ILU, rows, columns, info);
}

PetscErrorCode MatICCFactorSymbolic(Mat F, Mat A, IS order, const MatFactorInfo *info) {
  return prepare(F, A, MAT_FACTOR_ICC, order, order, info);
}

PetscErrorCode MatLUFactorNumeric(Mat F, Mat A, const MatFactorInfo *info) {
  Factors *factors;
  PetscCall(take_arguments(F, A, info, &factors));
  PC pc = factors->pc;
  PetscCheck(factors->prepared || pc->method->direct || !factors->owns_pc, F->object.comm,
             PETSC_ERR_ORDER, "Call MatILUFactorSymbolic or MatICCFactorSymbolic first");
  /* The same values are factorised again too, since a control of MUMPS may have changed. A
     duplicate of the last matrix has its pattern id, and so needs no new analysis. */
  pc->built.id = A->object.id;
  pc->built.state = UINT64_MAX;
  PetscCall(PCSetUp(pc));
  if (!pc->built.failed)
    return PETSC_SUCCESS;
  return failure_record(factor_matrix_of(F),
                        "a factorisation failed, so MatSolve gives Inf: %s. The program did not "
                        "call MatFactorGetError.",
                        pc->cause);
}
ALIAS(MatCholeskyFactorNumeric, MatLUFactorNumeric);

/* The PC gets a copy of A, or A would hold a reference to itself. */
static PetscErrorCode factor_in_place(Mat A, MatFactorType type, IS rows, IS columns,
                                      const MatFactorInfo *info) {
  TEMPORARY(Mat, F);
  TEMPORARY(Mat, copy);
  CHECK_MAT(A);
  PetscCall(MatSetUnfactored(A));
  PetscCall(MatGetFactor(A, NULL, type, &F));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
  PetscCall(prepare(F, copy, type, rows, columns, info));
  PetscCall(MatLUFactorNumeric(F, copy, info));
  return PetscObjectCompose(&A->object, in_place_key, &F->object);
}

PetscErrorCode MatLUFactor(Mat A, IS rows, IS columns, const MatFactorInfo *info) {
  return factor_in_place(A, MAT_FACTOR_LU, rows, columns, info);
}

PetscErrorCode MatCholeskyFactor(Mat A, IS order, const MatFactorInfo *info) {
  return factor_in_place(A, MAT_FACTOR_CHOLESKY, order, order, info);
}

PetscErrorCode MatILUFactor(Mat A, IS rows, IS columns, const MatFactorInfo *info) {
  return factor_in_place(A, MAT_FACTOR_ILU, rows, columns, info);
}

PetscErrorCode MatICCFactor(Mat A, IS order, const MatFactorInfo *info) {
  return factor_in_place(A, MAT_FACTOR_ICC, order, order, info);
}

PetscErrorCode MatSetUnfactored(Mat A) {
  CHECK_OBJECT(A, mat_class);
  return PetscObjectCompose(&A->object, in_place_key, NULL);
}

static PetscErrorCode make_work_vectors(Mat F, Factors *factors) {
  return factors->work[0] ? PETSC_SUCCESS : MatCreateVecs(F, &factors->work[0], &factors->work[1]);
}

/* x = y + op(F)^-1 b, where y may be NULL. */
static PetscErrorCode solve(Mat F, bool transpose, Vec b, Vec y, Vec x) {
  Factors *factors;
  PetscCall(get_computed_factors(F, &factors));
  CHECK_VEC(b);
  CHECK_VEC_WRITABLE(x);
  CHECK_DISTINCT(b, x);
  CHECK_VEC_FITS(b, F, &F->rows, "the rows of the factors");
  CHECK_VEC_FITS(x, F, &F->rows, "the columns of the factors");
  if (y)
    PetscCall(make_work_vectors(F, factors));
  PetscCall(pc_apply(factors->pc, transpose, b, y ? factors->work[0] : x));
  if (y)
    PetscCall(y == x ? VecAXPY(x, 1, factors->work[0]) : VecWAXPY(x, 1, factors->work[0], y));
  return vec_refresh_held_arrays(x);
}

PetscErrorCode MatSolve(Mat F, Vec b, Vec x) {
  return solve(F, false, b, NULL, x);
}

PetscErrorCode MatSolveTranspose(Mat F, Vec b, Vec x) {
  return solve(F, true, b, NULL, x);
}

PetscErrorCode MatSolveAdd(Mat F, Vec b, Vec y, Vec x) {
  CHECK_VEC(y);
  return solve(F, false, b, y, x);
}

PetscErrorCode MatSolveTransposeAdd(Mat F, Vec b, Vec y, Vec x) {
  CHECK_VEC(y);
  return solve(F, true, b, y, x);
}

/* For incomplete factors, X starts as a copy of B, whose columns are then replaced one by one. */
static PetscErrorCode solve_columns(Mat F, bool transpose, Mat B, Mat X) {
  Factors *factors;
  PetscCall(get_computed_factors(F, &factors));
  CHECK_MAT(B);
  CHECK_OBJECT(X, mat_class);
  PetscInt pitch;
  PetscCall(MatDenseGetLDA(X, &pitch));
  PetscCheck(layout_equal(&B->rows, &F->rows) && layout_equal(&X->rows, &F->rows) &&
                 B->columns.global == X->columns.global,
             F->object.comm, PETSC_ERR_ARG_SIZ,
             "B (%" PetscInt_FMT " x %" PetscInt_FMT ") and X (%" PetscInt_FMT " x %" PetscInt_FMT
             ") must have one shape, and the %" PetscInt_FMT " rows of the factors, split alike",
             B->rows.global, B->columns.global, X->rows.global, X->columns.global, F->rows.global);
  if (lu_solver(factors->pc) && !factors->pc->built.failed)
    return lu_apply_many(factors->pc, transpose, B, X);
  if (X != B)
    PetscCall(MatCopy(B, X, DIFFERENT_NONZERO_PATTERN));
  PetscCall(make_work_vectors(F, factors));
  double *entries;
  PetscErrorCode status = PETSC_SUCCESS;
  PetscCall(MatDenseGetArray(X, &entries));
  for (PetscInt j = 0; j < X->columns.global && !status; j++) {
    double *column = entries + (size_t)j * pitch;
    PetscCall(PetscArraycpy(vec_write(factors->work[0], ON_HOST), column, F->rows.local));
    status = pc_apply(factors->pc, transpose, factors->work[0], factors->work[1]);
    PetscCall(PetscArraycpy(column, vec_read(factors->work[1], ON_HOST), F->rows.local));
  }
  PetscCall(MatDenseRestoreArray(X, &entries));
  return status;
}

PetscErrorCode MatMatSolve(Mat F, Mat B, Mat X) {
  return solve_columns(F, false, B, X);
}

PetscErrorCode MatMatSolveTranspose(Mat F, Mat B, Mat X) {
  return solve_columns(F, true, B, X);
}
