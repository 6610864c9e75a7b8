/* New matrices from old: duplicates, conversions and transposes. */
#include "base/sort.h"
#include "mat/product_private.h"

PetscErrorCode mat_check_reuse(MatReuse reuse, Mat in_place, Mat *B) {
  CHECK_POINTER(B);
  PetscCheck(reuse == MAT_INITIAL_MATRIX || reuse == MAT_REUSE_MATRIX ||
                 (reuse == MAT_INPLACE_MATRIX && in_place),
             PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Argument reuse must be MAT_INITIAL_MATRIX or MAT_REUSE_MATRIX here");
  if (reuse == MAT_INITIAL_MATRIX) {
    *B = NULL;
    return PETSC_SUCCESS;
  }
  PetscCall(object_check(*B, &mat_class, "to reuse"));
  PetscCheck((reuse == MAT_INPLACE_MATRIX) == (*B == in_place), PETSC_COMM_SELF, PETSC_ERR_ARG_IDN,
             "The result must be the input matrix with MAT_INPLACE_MATRIX, and only then");
  return PETSC_SUCCESS;
}

/* An empty matrix of a type, with these layouts. */
static PetscErrorCode create_empty(MPI_Comm comm, MatType type, const Layout *rows,
                                   const Layout *columns, Mat *A) {
  PetscCall(mat_create_kind(comm, NULL, NULL, type, rows, columns, A));
  return MatSetUp(*A);
}

PetscErrorCode mat_result(Mat like, MPI_Comm comm, const Layout *rows, const Layout *columns,
                          SplitCsr *csr, Mat *result) {
  const bool fresh = !*result;
  if (fresh && like->family == MAT_DENSE)
    PetscCall(create_empty(comm, like->place == ON_DEVICE ? MATDENSECUDA : MATDENSE, rows, columns,
                           result));
  PetscCall(mat_from_split(comm, rows, columns, like->place, csr, result));
  if (fresh)
    (*result)->vec_place = like->vec_place;
  return PETSC_SUCCESS;
}

static PetscErrorCode copy_numbering(Mat from, Mat to) {
  to->box = from->box;
  PetscCall(MatSetLocalToGlobalMapping(to, from->mapping[ROWS], from->mapping[COLUMNS]));
  return mat_set_grid(to, from->grid, from->hooks);
}

PetscErrorCode MatDuplicate(Mat A, MatDuplicateOption option, Mat *B) {
  CHECK_MAT_SET_UP(A);
  CHECK_POINTER(B);
  const bool values = option == MAT_COPY_VALUES;
  if (values || A->insert_mode != NOT_SET_VALUES)
    CHECK_MAT(A);
  if (A->kind->create_duplicate)
    return A->kind->create_duplicate(A, option, B);
  LOG_EVENT("MatConvert");
  if (!A->kind->duplicate) {
    const SplitCsr *csr;
    PetscCall(mat_get_csr(A, &csr));
    PetscCall(MatConvert(A, mat_type_for(A->place), MAT_INITIAL_MATRIX, B));
    return values ? PETSC_SUCCESS : MatZeroEntries(*B);
  }
  TEMPORARY(Mat, made);
  PetscCall(mat_create_kind(A->object.comm, A->kind, NULL, NULL, &A->rows, &A->columns, &made));
  made->family = A->family;
  made->place = A->place;
  made->vec_place = A->vec_place;
  made->wants_device = A->wants_device || A->place == ON_DEVICE;
  made->bound_to_host = A->bound_to_host;
  made->assemblies = A->assemblies > 0;
  PetscCall(PetscArraycpy(made->option, A->option, MAT_OPTION_MAX));
  PetscCall(copy_numbering(A, made));
  PetscCall(A->kind->duplicate(A, values, made));
  mat_name_type(made);
  if (values || A->option[MAT_SYMMETRY_ETERNAL] || A->family == MAT_SBAIJ)
    made->symmetric = A->symmetric;
  if (values || A->option[MAT_SPD_ETERNAL])
    made->spd = A->spd;
  *B = made;
  made = NULL;
  return PETSC_SUCCESS;
}

/* The entries of an operator, from its products with the columns of the identity. */
static PetscErrorCode probe(Mat A, SplitCsr *csr) {
  TEMPORARY(Vec, unit);
  TEMPORARY(Vec, image);
  SCOPED_BY(entries_destroy) MatEntries found = {0};
  PetscCall(MatCreateVecs(A, &unit, &image));
  for (PetscInt j = 0; j < A->columns.global; j++) {
    double *x = vec_write(unit, ON_HOST);
    for (int i = 0; i < A->columns.local; i++)
      x[i] = A->columns.first + i == j;
    PetscCall(MatMult(A, unit, image));
    const double *y = vec_read(image, ON_HOST);
    for (int i = 0; i < A->rows.local; i++) {
      if (y[i] != 0 || A->rows.first + i == j)
        PetscCall(entries_append(&found, A->rows.first + i, j, y[i]));
    }
  }
  return split_from_entries(&A->rows, &A->columns, &found, true, csr);
}

static PetscErrorCode copy_entries(Mat A, SplitCsr *copy) {
  TEMPORARY(Mat, formed);
  if (A->kind->form)
    PetscCall(A->kind->form(A, &formed));
  A = formed ? formed : A;
  if (!mat_has_entries(A))
    return probe(A, copy);
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  PetscCall(split_copy(csr, copy));
  if (A->family == MAT_DENSE)
    PetscCall(split_drop_zeros(copy, A->rows.first - A->columns.first, A->rows.local, NULL));
  return mat_release_csr(A);
}

PetscErrorCode MatConvert(Mat A, MatType type, MatReuse reuse, Mat *B) {
  CHECK_MAT(A);
  CHECK_POINTER(type);
  PetscCall(mat_check_reuse(reuse, A, B));
  if (!strcmp(type, MATSAME) || !strcmp(type, A->object.type))
    return *B ? MatCopy(A, *B, DIFFERENT_NONZERO_PATTERN) : MatDuplicate(A, MAT_COPY_VALUES, B);
  PetscCheck(strcmp(type, MATSHELL), A->object.comm, PETSC_ERR_SUP,
             "Cannot convert to a shell: use MatCreateShell");
  if (strstr(type, MATSBAIJ)) {
    PetscBool symmetric;
    PetscCall(MatIsSymmetric(A, 0, &symmetric));
    PetscCheck(symmetric, A->object.comm, PETSC_ERR_ARG_WRONG,
               "Only a symmetric matrix can become sbaij: if rounding is to blame, say "
               "MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE)");
  }
  LOG_EVENT("MatConvert");
  /* It is made even for a matrix to refill, so that a wrong type is refused before any work. */
  TEMPORARY(Mat, made);
  PetscCall(create_empty(A->object.comm, type, &A->rows, &A->columns, &made));
  PetscCall(copy_numbering(A, made));
  SCOPED_BY(split_csr_destroy) SplitCsr copy = {0};
  PetscCall(copy_entries(A, &copy));
  Mat target = *B ? *B : made;
  if (*B)
    PetscCall(mat_irreversible(target, MatSetType(target, type)));
  const PetscBool3 symmetric = A->symmetric;
  const PetscBool3 spd = A->spd;
  PetscCall(mat_irreversible(
      target, mat_from_split(A->object.comm, &A->rows, &A->columns, A->place, &copy, &target)));
  PetscCall(object_assign(B, target));
  (*B)->symmetric = (*B)->family == MAT_SBAIJ ? PETSC_BOOL3_TRUE : symmetric;
  (*B)->spd = spd;
  return PETSC_SUCCESS;
}

PetscErrorCode MatComputeOperator(Mat A, MatType type, Mat *B) {
  CHECK_MAT(A);
  return MatConvert(A, type ? type : MATDENSE, MAT_INITIAL_MATRIX, B);
}

PetscErrorCode split_transpose(Mat A, SplitCsr *T) {
  const SplitCsr *csr;
  PetscCall(mat_get_csr(A, &csr));
  *T = (SplitCsr){0};
  PetscCall(csr_transpose(&csr->diagonal, &T->diagonal));
  PetscCall(csr_create_empty(A->columns.local, 0, &T->off_diagonal));
  const Csr *off = &csr->off_diagonal;
  SCOPED_BY(entries_destroy) MatEntries mirrored = {0};
  for (int i = 0; i < off->rows && csr_entries(off); i++) {
    for (int k = off->start[i]; k < off->start[i + 1]; k++)
      PetscCall(entries_append(&mirrored, csr->ghost_column[off->column[k]], A->rows.first + i,
                               off->value[k]));
  }
  PetscCall(entries_route(A->object.comm, &A->columns, &mirrored));
  return split_add_entries(&A->columns, &A->rows, &mirrored, T);
}

/* Leaves A with the shape of its transpose, and no storage. */
static PetscErrorCode swap_sides(Mat A) {
  PetscCall(mat_drop_kind(A));
  A->family = A->family == MAT_OTHER ? MAT_AIJ : A->family;
  PetscCall(mat_free_further_rows(A));
  SWAP(A->rows, A->columns);
  SWAP(A->mapping[ROWS], A->mapping[COLUMNS]);
  SWAP(A->null_space, A->transpose_null_space);
  SWAP(A->work[ROWS], A->work[COLUMNS]);
  return PETSC_SUCCESS;
}

static PetscErrorCode transpose_in_place_on_device(Mat A) {
  TEMPORARY(Mat, transposed);
  SCOPED_BY(mat_blocks_destroy) MatBlocks blocks = {0};
  PetscCall(mat_product_on_device(DEVICE_AT, A, NULL, &transposed));
  PetscCall(mat_get_blocks(transposed, &blocks));
  PetscCall(swap_sides(A));
  PetscCall(mat_irreversible(
      A, mat_from_split(A->object.comm, &A->rows, &A->columns, A->place, &(SplitCsr){0}, &A)));
  return mat_irreversible(
      A, mat_from_blocks(A->object.comm, &A->rows, &A->columns, A->place, &blocks, &A));
}

PetscErrorCode MatTranspose(Mat A, MatReuse reuse, Mat *B) {
  CHECK_MAT(A);
  PetscCall(mat_check_reuse(reuse, A, B));
  LOG_EVENT("MatTranspose");
  PetscCall(mat_agree_on_parts(A));
  if (A->place == ON_DEVICE && A->family != MAT_DENSE)
    return *B == A ? transpose_in_place_on_device(A) : mat_product_on_device(DEVICE_AT, A, NULL, B);
  SCOPED_BY(split_csr_destroy) SplitCsr transposed = {0};
  PetscCall(split_transpose(A, &transposed));
  if (*B != A)
    return mat_result(A, A->object.comm, &A->columns, &A->rows, &transposed, B);
  PetscCall(swap_sides(A));
  return mat_irreversible(A, mat_result(A, A->object.comm, &A->rows, &A->columns, &transposed, B));
}
