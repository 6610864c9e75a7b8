/* Matrices as text. */
#include "mat/private.h"
#include "sys/options.h"
#include "sys/viewer.h"

static PetscErrorCode view_summary(Mat A, PetscViewer viewer) {
  PRINT("  rows=%" PetscInt_FMT ", cols=%" PetscInt_FMT, A->rows.global, A->columns.global);
  if (A->rows.block != A->columns.block)
    PRINT(", rbs=%d, cbs=%d", A->rows.block, A->columns.block);
  else if (A->rows.block > 1)
    PRINT(", bs=%d", A->rows.block);
  PRINT("\n");
  if (A->family != MAT_OTHER) {
    MatInfo info;
    PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
    PRINT("  total: nonzeros=%.0f, allocated nonzeros=%.0f\n", info.nz_used, info.nz_allocated);
    PRINT("  total number of mallocs used during MatSetValues calls=0\n");
  }
  if (A->null_space)
    PRINT("    has attached null space\n");
  if (A->transpose_null_space && A->transpose_null_space != A->null_space)
    PRINT("    has attached transposed null space\n");
  if (A->near_null_space)
    PRINT("    has attached near null space\n");
  return PETSC_SUCCESS;
}

static PetscErrorCode print_row(Mat A, PetscViewer viewer, PetscInt row, int count,
                                const PetscInt *column, const double *value) {
  const PetscViewerFormat format = viewer->format;
  const bool dense = A->family == MAT_DENSE && format != PETSC_VIEWER_ASCII_MATRIXMARKET &&
                     format != PETSC_VIEWER_ASCII_COMMON;
  if (dense || format == PETSC_VIEWER_ASCII_DENSE) {
    for (PetscInt j = 0, k = 0; j < A->columns.global; j++) {
      const double entry = k < count && column[k] == j ? value[k++] : 0;
      PRINT(dense ? "%18.16e " : " %7.5e ", entry);
    }
    PRINT("\n");
  } else if (format == PETSC_VIEWER_ASCII_MATLAB) {
    for (int k = 0; k < count; k++)
      PRINT("%" PetscInt_FMT " %" PetscInt_FMT "  %18.16e\n", row + 1, column[k] + 1, value[k]);
  } else if (format == PETSC_VIEWER_ASCII_MATRIXMARKET) {
    for (int k = 0; k < count; k++)
      PRINT("%" PetscInt_FMT " %" PetscInt_FMT " %.17g\n", row + 1, column[k] + 1, value[k]);
  } else {
    PRINT("row %" PetscInt_FMT ":", row);
    for (int k = 0; k < count; k++) {
      const bool mirrored = A->family == MAT_SBAIJ && column[k] < row - row % A->rows.block;
      if (!mirrored && (value[k] != 0 || format != PETSC_VIEWER_ASCII_COMMON))
        PRINT(" (%" PetscInt_FMT ", %g) ", column[k], value[k]);
    }
    PRINT("\n");
  }
  return PETSC_SUCCESS;
}

/* The first rank prints the rows a batch at a time, so that it never holds the whole matrix. */
static PetscErrorCode print_rows(Mat A, PetscViewer viewer) {
  enum { BATCH = 4096 };
  for (PetscInt first = 0; first < A->rows.global; first += BATCH) {
    SCOPED_BY(global_csr_destroy) GlobalCsr rows = {0};
    PetscCall(mat_fetch_run(
        A, first, A->object.rank == 0 ? (int)PetscMin(BATCH, A->rows.global - first) : 0, &rows));
    for (int i = 0; i < rows.rows; i++)
      PetscCall(print_row(A, viewer, first + i, rows.start[i + 1] - rows.start[i],
                          rows.column + rows.start[i], rows.value + rows.start[i]));
  }
  return PETSC_SUCCESS;
}

/* Prints a whole file that Matlab, or a reader of Matrix Market, takes. */
static PetscErrorCode print_file(Mat A, PetscViewer viewer) {
  const SplitCsr *csr;
  const char *name;
  const PetscInt rows = A->rows.global;
  const PetscInt columns = A->columns.global;
  PetscCall(mat_get_csr(A, &csr));
  double entries = split_entries(csr);
  PetscCall(comm_sum(A->object.comm, 1, &entries));
  if (viewer->format == PETSC_VIEWER_ASCII_MATRIXMARKET) {
    PRINT("%%%%MatrixMarket matrix coordinate real general\n");
    PRINT("%" PetscInt_FMT " %" PetscInt_FMT " %.0f\n", rows, columns, entries);
    return print_rows(A, viewer);
  }
  PetscCall(viewer_print_header(viewer, A));
  PetscCall(PetscObjectGetName(&A->object, &name));
  PRINT("%% Size = %" PetscInt_FMT " %" PetscInt_FMT " \n", rows, columns);
  if (A->family == MAT_DENSE) {
    PRINT("%s = zeros(%" PetscInt_FMT ",%" PetscInt_FMT ");\n%s = [\n", name, rows, columns, name);
    PetscCall(print_rows(A, viewer));
    PRINT("];\n");
    return PETSC_SUCCESS;
  }
  /* Matlab takes the size from the last entry. */
  bool has_corner = layout_owns(&A->rows, rows - 1) &&
                    split_find(csr, &A->columns, A->rows.local - 1, columns - 1);
  PetscCall(comm_any(A->object.comm, &has_corner));
  PRINT("%% Nonzeros = %.0f \nzzz = zeros(%.0f,3);\nzzz = [\n", entries, entries + !has_corner);
  PetscCall(print_rows(A, viewer));
  if (!has_corner)
    PRINT("%" PetscInt_FMT " %" PetscInt_FMT "  %18.16e\n", rows, columns, 0.0);
  PRINT("];\n %s = spconvert(zzz);\n", name);
  return PETSC_SUCCESS;
}

static bool wants_summary(PetscViewer viewer) {
  return viewer->kind == VIEWER_ASCII && (viewer->format == PETSC_VIEWER_ASCII_INFO ||
                                          viewer->format == PETSC_VIEWER_ASCII_INFO_DETAIL);
}

PetscErrorCode mat_view_plain(Mat A, PetscViewer viewer) {
  if (viewer_shows_nothing(viewer))
    return PETSC_SUCCESS;
  if (viewer->kind == VIEWER_BINARY)
    return mat_view_binary(A, viewer);
  PetscCheck(viewer->kind == VIEWER_ASCII, A->object.comm, PETSC_ERR_SUP,
             "A matrix can be written only as text or in the binary format");
  if (viewer->format == PETSC_VIEWER_ASCII_MATLAB ||
      viewer->format == PETSC_VIEWER_ASCII_MATRIXMARKET)
    return print_file(A, viewer);
  PetscCall(viewer_print_header(viewer, A));
  if (wants_summary(viewer))
    PetscCall(view_summary(A, viewer));
  if (A->kind && A->kind->view)
    return A->kind->view(A, viewer);
  return wants_summary(viewer) || !mat_has_entries(A) ? PETSC_SUCCESS : print_rows(A, viewer);
}

PetscErrorCode mat_view_default(Mat A, PetscViewer viewer) {
  CHECK_OBJECT(A, mat_class);
  PetscCall(viewer_prepare(A, &viewer));
  if (wants_summary(viewer) && !A->assembled) {
    PetscCall(viewer_print_header(viewer, A));
    return PetscViewerASCIIPrintf(viewer, "  Mat has not been assembled yet\n");
  }
  CHECK_MAT(A);
  LOG_EVENT("MatView");
  const bool reorders =
      A->hooks && A->hooks->view && !wants_summary(viewer) && !viewer_shows_nothing(viewer);
  return reorders ? A->hooks->view(A, viewer) : mat_view_plain(A, viewer);
}

static PetscErrorCode view_matrix(Mat A, PetscViewer viewer) {
  if (!A->user_view || A->user_view == mat_view_default)
    return mat_view_default(A, viewer);
  if (viewer->kind == VIEWER_ASCII)
    PetscCall(viewer_print_header(viewer, A));
  return A->user_view(A, viewer);
}

PetscErrorCode MatView(Mat A, PetscViewer viewer) {
  CHECK_OBJECT(A, mat_class);
  PetscCall(viewer_prepare(A, &viewer));
  return WHOLE_OBJECT(viewer, A, view_matrix(A, viewer));
}

PetscErrorCode MatViewFromOptions(Mat A, PetscObject owner, const char name[]) {
  CHECK_OBJECT(A, mat_class);
  return PetscObjectViewFromOptions(&A->object, owner, name);
}

static PetscErrorCode report_symmetry(Mat A) {
  char text[64] = "";
  PetscBool given;
  PetscBool symmetric;
  double tolerance = 0;
  PetscCall(PetscOptionsGetString(NULL, A->object.prefix, "-mat_is_symmetric", text, sizeof text,
                                  &given));
  if (!given || A->rows.global != A->columns.global)
    return PETSC_SUCCESS;
  if (text[0])
    PetscCall(option_real(A, "-mat_is_symmetric",
                          "Say if each assembled matrix is symmetric, to this tolerance (0)",
                          &tolerance, NULL));
  PetscCall(MatIsSymmetric(A, tolerance, &symmetric));
  return PetscPrintf(A->object.comm, "Matrix is %ssymmetric (tolerance %g)\n",
                     symmetric ? "" : "not ", tolerance);
}

PetscErrorCode mat_show_assembled(Mat A) {
  PetscCall(report_symmetry(A));
  return option_view(A, "-mat_view", "View each matrix when it has been assembled", A);
}
