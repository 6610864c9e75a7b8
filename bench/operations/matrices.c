/* Assembly, products, matrix algebra and files. */
#include "operations.h"

#include <petscviewerhdf5.h>

#ifdef KRILL_VERSION
#include <krillfile.h>
#endif

/* Reports, with the product of A and a fixed vector as the result to compare. */
static PetscErrorCode report_matrix(const char *what, Mat A) {
  Vec x, y;
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(fill_vector(x, 0));
  PetscCall(MatMult(A, x, y));
  PetscCall(report(what, y, true));
  PetscCall(VecDestroy(&x));
  return VecDestroy(&y);
}

/* The library may overwrite the indices, so it gets copies. */
static PetscErrorCode assemble_coordinates(Problem *problem) {
  PetscInt *row, *column;
  PetscCall(PetscMalloc2(problem->entries, &row, problem->entries, &column));
  PetscCall(PetscArraycpy(row, problem->row, problem->entries));
  PetscCall(PetscArraycpy(column, problem->column, problem->entries));
  PetscCall(problem_create_matrix(problem, false));
  PetscCall(MatSetPreallocationCOO(problem->A, problem->entries, row, column));
  PetscCall(MatSetValuesCOO(problem->A, problem->value, INSERT_VALUES));
  return PetscFree2(row, column);
}

static PetscErrorCode time_coordinates(Problem *problem) {
  problem->way = BY_COORDINATES;
  PetscCall(problem_fill(problem));
  const PetscCount entries = problem->entries;
  PetscCall(
      PetscMalloc3(entries, &problem->row, entries, &problem->column, entries, &problem->value));
  PetscCall(problem_fill(problem));
  TIME PetscCall(assemble_coordinates(problem));
  PetscCall(report_matrix("first", problem->A));
  TIME PetscCall(MatSetValuesCOO(problem->A, problem->value, INSERT_VALUES));
  return report_matrix("again", problem->A);
}

/* The times include the arithmetic of the entries, as a user's would. */
static PetscErrorCode time_insertion(Problem *problem) {
  const bool preallocate = option_given("-preallocate");
  problem->way = option_given("-by_value") ? BY_VALUE : BY_PIECE;
  TIME {
    PetscCall(problem_create_matrix(problem, preallocate));
    PetscCall(problem_fill(problem));
  }
  PetscCall(report_matrix("first", problem->A));
  if (!preallocate && !problem->da)
    return PETSC_SUCCESS;
  TIME {
    PetscCall(MatZeroEntries(problem->A));
    PetscCall(problem_fill(problem));
  }
  return report_matrix("again", problem->A);
}

PetscErrorCode time_assembly(void) {
  Problem problem;
  PetscCall(problem_create(&problem));
  PetscCall(option_given("-coordinates") ? time_coordinates(&problem) : time_insertion(&problem));
  return problem_destroy(&problem, &(Vec){NULL}, &(Vec){NULL});
}

PetscErrorCode time_products(void) {
  Problem problem;
  Vec x, y;
  PetscCall(problem_assemble(&problem, &x, &y));
  PetscCall(MatMult(problem.A, x, y));
  TIME PetscCall(MatMult(problem.A, x, y));
  PetscCall(report("MatMult", y, true));
  if (option_given("-transposed")) {
    PetscCall(MatMultTranspose(problem.A, x, y));
    TIME PetscCall(MatMultTranspose(problem.A, x, y));
    PetscCall(report("MatMultTranspose", y, true));
  }
  return problem_destroy(&problem, &x, &y);
}

/* Times a call that makes the matrix B. */
#define TIME_MAKING(what, call)                                                                    \
  do {                                                                                             \
    Mat B = NULL;                                                                                  \
    TIME {                                                                                         \
      PetscCall(MatDestroy(&B));                                                                   \
      PetscCall(call);                                                                             \
    }                                                                                              \
    PetscCall(report_matrix(what, B));                                                             \
    PetscCall(MatDestroy(&B));                                                                     \
  } while (0)

/* I + A / 2, as an implicit time step forms it, and one product. */
static PetscErrorCode form_step(Mat A, Mat B, Vec x, Vec y) {
  PetscCall(MatCopy(A, B, SAME_NONZERO_PATTERN));
  PetscCall(MatScale(B, 0.5));
  PetscCall(MatShift(B, 1));
  return MatMult(B, x, y);
}

/* The columns that share no row, as a Jacobian by differences needs them. */
static PetscErrorCode color_columns(Mat A) {
  MatColoring coloring;
  ISColoring colors;
  PetscCall(MatColoringCreate(A, &coloring));
  PetscCall(MatColoringSetDistance(coloring, 2));
  PetscCall(MatColoringSetType(coloring, MATCOLORINGGREEDY));
  PetscCall(MatColoringApply(coloring, &colors));
  PetscCall(ISColoringDestroy(&colors));
  return MatColoringDestroy(&coloring);
}

PetscErrorCode time_algebra(void) {
  Problem problem;
  Vec x, y;
  IS even;
  Mat step;
  PetscInt first, end;
  PetscCall(problem_assemble(&problem, &x, &y));
  Mat A = problem.A;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, (end - first) / 2, first, 2, &even));
  TIME_MAKING("MatDuplicate", MatDuplicate(A, MAT_COPY_VALUES, &B));
  TIME_MAKING("MatTranspose", MatTranspose(A, MAT_INITIAL_MATRIX, &B));
  TIME_MAKING("MatCreateSubMatrix", MatCreateSubMatrix(A, even, even, MAT_INITIAL_MATRIX, &B));
  TIME_MAKING("MatMatMult", MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &B));
  TIME_MAKING("MatTransposeMatMult",
              MatTransposeMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &B));
  TIME PetscCall(color_columns(A));
  PetscCall(report("MatColoringApply", x, false));
  TIME PetscCall(MatGetDiagonal(A, y));
  PetscCall(report("MatGetDiagonal", y, true));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &step));
  TIME PetscCall(form_step(A, step, x, y));
  PetscCall(report("copy-scale-shift-multiply", y, true));
  PetscCall(MatDestroy(&step));
  PetscCall(ISDestroy(&even));
  return problem_destroy(&problem, &x, &y);
}

static PetscErrorCode write_binary(PetscObject object) {
  PetscViewer file;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, "timed.bin", FILE_MODE_WRITE, &file));
  PetscCall(PetscObjectView(object, file));
  return PetscViewerDestroy(&file);
}

/* Reads x, or if that is NULL makes *B. */
static PetscErrorCode read_binary(Vec x, Mat *B) {
  PetscViewer file;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, "timed.bin", FILE_MODE_READ, &file));
  if (!x)
    PetscCall(MatCreate(PETSC_COMM_WORLD, B));
  PetscCall(x ? VecLoad(x, file) : MatLoad(*B, file));
  return PetscViewerDestroy(&file);
}

#ifdef PETSC_HAVE_HDF5
static PetscErrorCode pass_through_hdf5(Vec x, PetscFileMode mode) {
  PetscViewer file;
  PetscCall(PetscObjectSetName((PetscObject)x, "x"));
  PetscCall(PetscViewerHDF5Open(PETSC_COMM_WORLD, "timed.h5", mode, &file));
  PetscCall(mode == FILE_MODE_READ ? VecLoad(x, file) : VecView(x, file));
  return PetscViewerDestroy(&file);
}
#endif

#ifdef KRILL_VERSION
static PetscErrorCode read_text(Mat *B) {
  PetscCall(MatCreate(PETSC_COMM_WORLD, B));
  return KrillMatReadFile(*B, "timed.mtx");
}

/* PETSc has no reader of Matrix Market files. */
static PetscErrorCode time_matrix_market(Mat A) {
  PetscViewer file;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, "timed.mtx", &file));
  PetscCall(PetscViewerPushFormat(file, PETSC_VIEWER_ASCII_MATRIXMARKET));
  PetscCall(MatView(A, file));
  PetscCall(PetscViewerDestroy(&file));
  TIME_MAKING("KrillMatReadFile", read_text(&B));
  return PETSC_SUCCESS;
}
#endif

PetscErrorCode time_files(void) {
  Problem problem;
  Vec x, y;
  PetscCall(problem_assemble(&problem, &x, &y));
  TIME PetscCall(write_binary((PetscObject)x));
  PetscCall(report("VecView", x, true));
  TIME PetscCall(read_binary(y, NULL));
  PetscCall(report("VecLoad", y, true));
#ifdef PETSC_HAVE_HDF5
  TIME PetscCall(pass_through_hdf5(x, FILE_MODE_WRITE));
  PetscCall(report("VecView-hdf5", x, true));
  TIME PetscCall(pass_through_hdf5(y, FILE_MODE_READ));
  PetscCall(report("VecLoad-hdf5", y, true));
#endif
  TIME PetscCall(write_binary((PetscObject)problem.A));
  PetscCall(report("MatView", x, true));
  TIME_MAKING("MatLoad", read_binary(NULL, &B));
#ifdef KRILL_VERSION
  PetscCall(time_matrix_market(problem.A));
#endif
  return problem_destroy(&problem, &x, &y);
}
