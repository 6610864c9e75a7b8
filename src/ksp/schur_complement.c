/* The Schur complement S = A11 - A10 inv(A00) A01 as an operator, each of whose products solves
   with A00, and its assembled approximations. */
#include "ksp/schur_complement.h"

const char *const MatSchurComplementAinvTypes[] = {
    "DIAG", "LUMP", "BLOCKDIAG", "FULL", "MatSchurComplementAinvType", "MAT_SCHUR_COMPLEMENT_AINV_",
    NULL};

typedef struct {
  SchurBlocks blocks;
  KSP solver; /* for A00 */
  PC owner;   /* not a reference; NULL if the program made S */
  bool is_disowned;
  MatSchurComplementAinvType inverse;
  Vec coupled;
  Vec solved;
} Complement;

/* A product whose solve has failed is infinite, so that no solver of S can take it for right. */
static PetscErrorCode solve_first_block(const Complement *c, bool transpose) {
  KSP ksp = c->solver;
  if (c->owner)
    return pc_inner_apply(c->owner, ksp, transpose, c->coupled, c->solved);
  if (ksp->settings.nonzero_guess)
    PetscCall(VecZeroEntries(c->solved));
  PetscCall(ksp_check_and_solve(ksp, (KSPRequest){0}, transpose, c->coupled, c->solved));
  const bool at_own_limit = ksp->run.reason == KSP_DIVERGED_ITS && ksp->settings.max_it_given;
  return ksp->run.reason < 0 && !at_own_limit ? VecSet(c->solved, INFINITY) : PETSC_SUCCESS;
}

static PetscErrorCode multiply(Mat S, MatProductArgs *args) {
  const Complement *c = S->data;
  const SchurBlocks *blocks = &c->blocks;
  const bool transpose = args->transpose;
  PetscCheck(!c->is_disowned, S->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "A Schur complement cannot be used after its preconditioner is reset or destroyed");
  PetscCall(mat_multiply(transpose ? blocks->A10 : blocks->A01, transpose, args->x, c->coupled));
  PetscCall(solve_first_block(c, transpose));
  if (blocks->A11)
    PetscCall(mat_multiply_add(blocks->A11, transpose, args->alpha, args->x, args->b, args->y));
  return mat_multiply_add(transpose ? blocks->A01 : blocks->A10, transpose, -args->alpha, c->solved,
                          blocks->A11 ? args->y : args->b, args->y);
}

static uint64_t sum_over_inner(Mat S, uint64_t (*term)(Mat)) {
  const SchurBlocks *blocks = &((Complement *)S->data)->blocks;
  return term(blocks->A00) + term(blocks->P00) + term(blocks->A01) + term(blocks->A10) +
         (blocks->A11 ? term(blocks->A11) : 0);
}

static PetscErrorCode approximation_options(Mat S) {
  return option_enum(S, "-mat_schur_complement_ainv_type",
                     "What stands for A00 in an assembled Schur complement: diag, lump, blockdiag "
                     "or full",
                     MatSchurComplementAinvTypes, &((Complement *)S->data)->inverse, NULL);
}

static PetscErrorCode options(Mat S) {
  PetscCall(approximation_options(S));
  return KSPSetFromOptions(((Complement *)S->data)->solver);
}

static void *user_operation(__attribute__((unused)) Mat S, MatOperation operation) {
  return operation == MATOP_SET_FROM_OPTIONS ? (void *)options : NULL;
}

static PetscErrorCode view(Mat S, PetscViewer viewer) {
  const Complement *c = S->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "  Schur complement A11 - A10 inv(A00) A01\n"));
  return c->owner || c->is_disowned ? PETSC_SUCCESS : KSPView(c->solver, viewer);
}

static PetscErrorCode destroy(Mat S) {
  Complement *c = S->data;
  PetscCall(DESTROY_ALL(&c->blocks.A00, &c->blocks.P00, &c->blocks.A01, &c->blocks.A10,
                        &c->blocks.A11, &c->solver, &c->coupled, &c->solved));
  return PetscFree(S->data);
}

static const MatKind kind = {.name = MATSCHURCOMPLEMENT,
                             .multiply = multiply,
                             .multiply_transpose = multiply,
                             .sum_over_inner = sum_over_inner,
                             .user_operation = user_operation,
                             .view = view,
                             .destroy = destroy};

static PetscErrorCode check_fit(Mat A, const char *name, const Layout *rows,
                                const Layout *columns) {
  PetscCheck(layout_equal(&A->rows, rows) && layout_equal(&A->columns, columns), A->object.comm,
             PETSC_ERR_ARG_SIZ,
             "%s is %" PetscInt_FMT " by %" PetscInt_FMT ", but the Schur complement needs "
             "%" PetscInt_FMT " by %" PetscInt_FMT ", split as the other blocks are",
             name, A->rows.global, A->columns.global, rows->global, columns->global);
  return PETSC_SUCCESS;
}

/* S may be NULL. */
static PetscErrorCode check_blocks(const SchurBlocks *b, Mat S) {
  const Mat blocks[] = {b->A00, b->P00, b->A01, b->A10, b->A11};
  static const char *const names[] = {"A00", "P00", "A01", "A10", "A11"};
  const int count = b->A11 ? 5 : 4;
  for (int k = 0; k < count; k++) {
    PetscCall(object_check(blocks[k], &mat_class, names[k]));
    PetscCall(object_check_same_comm(b->A00, blocks[k], names[0], names[k]));
    PetscCall(MatGetOwnershipRange(blocks[k], NULL, NULL));
  }
  const Layout *first = S ? &((Complement *)S->data)->coupled->layout : &b->A00->rows;
  const Layout *rows = S ? &S->rows : &b->A10->rows, *columns = S ? &S->columns : &b->A01->columns;
  for (int k = 0; k < count; k++)
    PetscCall(
        check_fit(blocks[k], names[k], k < 3 ? first : rows, k == 2 || k == 4 ? columns : first));
  return PETSC_SUCCESS;
}

static PetscErrorCode take_blocks(Mat S, const SchurBlocks *given) {
  SchurBlocks *blocks = &((Complement *)S->data)->blocks;
  PetscCall(object_assign(&blocks->A00, given->A00));
  PetscCall(object_assign(&blocks->P00, given->P00));
  PetscCall(object_assign(&blocks->A01, given->A01));
  PetscCall(object_assign(&blocks->A10, given->A10));
  PetscCall(object_assign(&blocks->A11, given->A11));
  return mat_changed(S);
}

static PetscErrorCode create(const SchurBlocks *blocks, Place place, Mat *S) {
  MPI_Comm comm = blocks->A00->object.comm;
  Complement *c;
  PetscCall(PetscNew(&c));
  PetscCall(mat_create_kind(comm, &kind, c, NULL,
                            blocks->A11 ? &blocks->A11->rows : &blocks->A10->rows,
                            blocks->A11 ? &blocks->A11->columns : &blocks->A01->columns, S));
  (*S)->place = (*S)->vec_place = place;
  PetscCall(take_blocks(*S, blocks));
  PetscCall(vec_create_like(comm, &blocks->P00->rows, place, &c->coupled));
  return VecDuplicate(c->coupled, &c->solved);
}

PetscErrorCode schur_complement_for_pc(PC owner, const SchurBlocks *blocks, KSP solver, Mat *S) {
  if (*S)
    return take_blocks(*S, blocks);
  PetscCall(create(blocks, owner->P->vec_place, S));
  Complement *c = (*S)->data;
  c->owner = owner;
  return object_assign(&c->solver, solver);
}

void schur_complement_disown(Mat S) {
  Complement *c = S->data;
  c->owner = NULL;
  c->is_disowned = true;
}

PetscErrorCode MatCreateSchurComplement(Mat A00, Mat P00, Mat A01, Mat A10, Mat A11, Mat *S) {
  const SchurBlocks blocks = {A00, P00, A01, A10, A11};
  CHECK_POINTER(S);
  PetscCall(check_blocks(&blocks, NULL));
  PetscCall(create(&blocks, A00->vec_place, S));
  KSP *solver = &((Complement *)(*S)->data)->solver;
  PetscCall(KSPCreate(A00->object.comm, solver));
  return KSPSetOperators(*solver, A00, P00);
}

static PetscErrorCode check_kind(Mat S) {
  CHECK_OBJECT(S, mat_class);
  PetscCheck(S->kind == &kind, S->object.comm, PETSC_ERR_ARG_WRONG,
             "The matrix must be a Schur complement, from MatCreateSchurComplement or "
             "-pc_fieldsplit_type schur, but has type %s",
             S->object.type ? S->object.type : "none");
  return PETSC_SUCCESS;
}

#define COMPLEMENT_GETTER(name, Type, field)                                                       \
  CHECKED_GETTER(name, Mat, S, PetscCall(check_kind(S)), Type, ((Complement *)S->data)->field)
COMPLEMENT_GETTER(MatSchurComplementGetKSP, KSP, solver)
COMPLEMENT_GETTER(MatSchurComplementGetAinvType, MatSchurComplementAinvType, inverse)

PetscErrorCode MatSchurComplementUpdateSubMatrices(Mat S, Mat A00, Mat P00, Mat A01, Mat A10,
                                                   Mat A11) {
  const SchurBlocks blocks = {A00, P00, A01, A10, A11};
  PetscCall(check_kind(S));
  PetscCall(check_blocks(&blocks, S));
  PetscCall(take_blocks(S, &blocks));
  return KSPSetOperators(((Complement *)S->data)->solver, A00, P00);
}

PetscErrorCode MatSchurComplementGetSubMatrices(Mat S, Mat *A00, Mat *P00, Mat *A01, Mat *A10,
                                                Mat *A11) {
  PetscCall(check_kind(S));
  const SchurBlocks *blocks = &((Complement *)S->data)->blocks;
  GIVE(A00, blocks->A00);
  GIVE(P00, blocks->P00);
  GIVE(A01, blocks->A01);
  GIVE(A10, blocks->A10);
  GIVE(A11, blocks->A11);
  return PETSC_SUCCESS;
}

PetscErrorCode MatSchurComplementSetKSP(Mat S, KSP ksp) {
  PetscCall(check_kind(S));
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_SAME_COMM(S, ksp);
  Complement *c = S->data;
  PetscCall(object_assign(&c->solver, ksp));
  PetscCall(KSPSetOperators(ksp, c->blocks.A00, c->blocks.P00));
  return mat_changed(S);
}

PetscErrorCode MatSchurComplementSetAinvType(Mat S, MatSchurComplementAinvType type) {
  CHECK_OBJECT(S, mat_class);
  CHECK_ENUM(type, MAT_SCHUR_COMPLEMENT_AINV_DIAG, MAT_SCHUR_COMPLEMENT_AINV_FULL);
  if (S->kind == &kind)
    ((Complement *)S->data)->inverse = type;
  return PETSC_SUCCESS;
}

PetscErrorCode MatSchurComplementComputeExplicitOperator(Mat S, Mat *dense) {
  PetscCall(check_kind(S));
  return MatComputeOperator(S, MATDENSE, dense);
}

/* The inverse of the point blocks of A. Its product with the vector that is 1 in field j holds
   column j of every block. */
static PetscErrorCode invert_point_blocks(Mat A, Mat *inverse) {
  TEMPORARY(PC, pc);
  TEMPORARY(Vec, field);
  TEMPORARY(Vec, columns);
  const Layout *rows = &A->rows;
  PetscCall(PCCreate(A->object.comm, &pc));
  PetscCall(PCSetType(pc, PCPBJACOBI));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCSetUp(pc));
  PetscCheck(!pc->failure, A->object.comm, PETSC_ERR_MAT_LU_ZRPVT,
             "The point blocks of A00 have no inverse: %s", pc->cause);
  PetscCall(MatCreateVecs(A, &field, &columns));
  PetscCall(MatCreate(A->object.comm, inverse));
  PetscCall(MatSetSizes(*inverse, rows->local, rows->local, rows->global, rows->global));
  PetscCall(MatSetType(*inverse, mat_type_for(A->place)));
  for (int j = 0; j < rows->block; j++) {
    PetscCall(VecZeroEntries(field));
    PetscCall(VecStrideSet(field, j, 1));
    PetscCall(PCApply(pc, field, columns));
    const double *entry = vec_read(columns, ON_HOST);
    for (int i = 0; i < rows->local; i++)
      PetscCall(MatSetValue(*inverse, rows->first + i, rows->first + i - i % rows->block + j,
                            entry[i], INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*inverse, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*inverse, MAT_FINAL_ASSEMBLY);
}

/* *scaled = -inv(D) A01 */
static PetscErrorCode divide_coupling(const Complement *c, Mat *scaled) {
  Mat P00 = c->blocks.P00, A01 = c->blocks.A01;
  if (c->inverse == MAT_SCHUR_COMPLEMENT_AINV_BLOCK_DIAG) {
    TEMPORARY(Mat, inverse);
    PetscCall(invert_point_blocks(P00, &inverse));
    PetscCall(MatScale(inverse, -1));
    return MatMatMult(inverse, A01, MAT_INITIAL_MATRIX, PETSC_DETERMINE, scaled);
  }
  Vec d = c->coupled;
  PetscCall(c->inverse == MAT_SCHUR_COMPLEMENT_AINV_LUMP ? MatGetRowSum(P00, d)
                                                         : MatGetDiagonal(P00, d));
  PetscCall(VecReciprocal(d));
  PetscCall(VecScale(d, -1));
  PetscCall(MatConvert(A01, mat_entries_side(A01) == ON_DEVICE ? MATSAME : mat_type_for(P00->place),
                       MAT_INITIAL_MATRIX, scaled));
  return MatDiagonalScale(*scaled, d, NULL);
}

PetscErrorCode schur_complement_approximate(Mat S, Mat A11, Mat *P) {
  const Complement *c = S->data;
  TEMPORARY(Mat, scaled);
  TEMPORARY(Mat, product);
  if (c->owner && c->owner->from_options)
    PetscCall(approximation_options(S));
  if (c->inverse == MAT_SCHUR_COMPLEMENT_AINV_FULL) {
    PetscCall(MatConvert(S, mat_type_for(S->place), MAT_INITIAL_MATRIX, &product));
  } else {
    PetscCall(divide_coupling(c, &scaled));
    PetscCall(MatMatMult(c->blocks.A10, scaled, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &product));
    if (A11)
      PetscCall(MatAXPY(product, 1, A11, DIFFERENT_NONZERO_PATTERN));
  }
  return *P ? MatCopy(product, *P, UNKNOWN_NONZERO_PATTERN) : object_assign(P, product);
}

PetscErrorCode MatSchurComplementGetPmat(Mat S, MatReuse reuse, Mat *P) {
  PetscCall(check_kind(S));
  if (reuse == MAT_IGNORE_MATRIX)
    return PETSC_SUCCESS;
  CHECK_POINTER(P);
  if (reuse == MAT_INITIAL_MATRIX)
    *P = NULL;
  return schur_complement_approximate(S, ((Complement *)S->data)->blocks.A11, P);
}

PetscErrorCode MatCreateSchurComplementPmat(Mat A00, Mat A01, Mat A10, Mat A11,
                                            MatSchurComplementAinvType type, MatReuse reuse,
                                            Mat *P) {
  TEMPORARY(Mat, S);
  PetscCall(MatCreateSchurComplement(A00, A00, A01, A10, A11, &S));
  PetscCall(MatSchurComplementSetAinvType(S, type));
  return MatSchurComplementGetPmat(S, reuse, P);
}

PetscErrorCode MatGetSchurComplement(Mat A, IS rows0, IS columns0, IS rows1, IS columns1,
                                     MatReuse reuse, Mat *S, MatSchurComplementAinvType type,
                                     MatReuse reuse_P, Mat *P) {
  TEMPORARY(Mat, A00);
  TEMPORARY(Mat, A01);
  TEMPORARY(Mat, A10);
  TEMPORARY(Mat, A11);
  PetscCall(MatCreateSubMatrix(A, rows0, columns0, MAT_INITIAL_MATRIX, &A00));
  PetscCall(MatCreateSubMatrix(A, rows0, columns1, MAT_INITIAL_MATRIX, &A01));
  PetscCall(MatCreateSubMatrix(A, rows1, columns0, MAT_INITIAL_MATRIX, &A10));
  PetscCall(MatCreateSubMatrix(A, rows1, columns1, MAT_INITIAL_MATRIX, &A11));
  if (reuse != MAT_IGNORE_MATRIX) {
    CHECK_POINTER(S);
    PetscCall(reuse == MAT_INITIAL_MATRIX
                  ? MatCreateSchurComplement(A00, A00, A01, A10, A11, S)
                  : MatSchurComplementUpdateSubMatrices(*S, A00, A00, A01, A10, A11));
  }
  return MatCreateSchurComplementPmat(A00, A01, A10, A11, type, reuse_P, P);
}
