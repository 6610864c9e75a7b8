#include "support.h"

#include <arpa/inet.h>
#include <string.h>

/* As big-endian words: what PETSc 3.26 wrote for the matrix, the vector and the index set below,
   and for the dense matrix [1 2; 3 4] in its native format. */
static const uint32_t three_objects[] = {0x127b50,   0x3, 0x4,        0x5, 0x2,        0x0,
                                         0x3,        0x0, 0x3,        0x0, 0x1,        0x3,
                                         0x3ff80000, 0x0, 0xc0000000, 0x0, 0x3fb99999, 0x9999999a,
                                         0x0,        0x0, 0x40100000, 0x0, 0x127b4e,   0x3,
                                         0x3fe00000, 0x0, 0xbff00000, 0x0, 0x6974e718, 0xd7d7625a,
                                         0x127b52,   0x3, 0x7,        0x0, 0xffffffff};
static const uint32_t dense_file[] = {0x127b50,   0x2, 0x2,        0xffffffff, 0x3ff00000, 0x0,
                                      0x40000000, 0x0, 0x40080000, 0x0,        0x40100000, 0x0};
static const double matrix[] = {1.5, 0, 0, -2, 0, 0, 0, 0, 0.1, 0, 0, 4};
static const double vector[] = {0.5, -1, 1e200};
static const PetscInt indices[] = {7, 0, -1};

static const uint32_t *in_file_order(const uint32_t *words, size_t bytes) {
  static uint32_t swapped[64];
  for (size_t k = 0; k < bytes / sizeof *words; k++)
    swapped[k] = htonl(words[k]);
  return swapped;
}

static const char *file_of(const uint32_t *words, size_t bytes) {
  PetscCallAbort(WORLD, write_file(test_path("in.bin"), in_file_order(words, bytes), bytes));
  return test_path("in.bin");
}

#define FILE_OF(...)                                                                               \
  file_of((const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}))

typedef struct {
  Mat A;
  Vec x;
  IS is;
} Three;

static PetscErrorCode load_three(const char *path, Three *three) {
  PetscViewer viewer;
  PetscCall(MatCreate(WORLD, &three->A));
  PetscCall(MatSetFromOptions(three->A));
  PetscCall(VecCreate(WORLD, &three->x));
  PetscCall(VecSetFromOptions(three->x));
  PetscCall(ISCreate(WORLD, &three->is));
  PetscCall(PetscViewerBinaryOpen(WORLD, path, FILE_MODE_READ, &viewer));
  PetscErrorCode error = MatLoad(three->A, viewer);
  error = error ? error : VecLoad(three->x, viewer);
  error = error ? error : ISLoad(three->is, viewer);
  PetscCall(PetscViewerDestroy(&viewer));
  return error;
}

static PetscErrorCode destroy_three(Three *three) {
  PetscCall(MatDestroy(&three->A));
  PetscCall(VecDestroy(&three->x));
  return ISDestroy(&three->is);
}

TEST(petscs_file_is_read_and_written_back_byte_for_byte) {
  Three three;
  PetscViewer viewer;
  PetscCall(load_three(file_of(three_objects, sizeof three_objects), &three));
  PetscCall(PetscViewerBinaryOpen(WORLD, test_path("out.bin"), FILE_MODE_WRITE, &viewer));
  PetscCall(MatView(three.A, viewer));
  PetscCall(VecView(three.x, viewer));
  PetscCall(ISView(three.is, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  if (test_rank == 0 && sizeof(PetscInt) == sizeof(uint32_t)) {
    char written[256];
    FILE *file = fopen(test_path("out.bin"), "rb");
    EXPECT(file && fread(written, 1, sizeof written, file) == sizeof three_objects &&
           !fclose(file));
    EXPECT(
        !memcmp(written, in_file_order(three_objects, sizeof three_objects), sizeof three_objects));
  }
  IS all;
  const PetscInt *index;
  PetscCall(destroy_three(&three));
  PetscCall(load_three(test_path("out.bin"), &three));
  PetscCall(expect_matrix(&three.A, 3, 4, matrix));
  PetscCall(expect_vector(three.x, 3, vector));
  PetscCall(ISAllGather(three.is, &all));
  PetscCall(ISGetIndices(all, &index));
  EXPECT(!memcmp(index, indices, sizeof indices));
  PetscCall(ISDestroy(&all));
  return destroy_three(&three);
}

TEST(dense_files_and_wide_integers_are_read) {
  Mat A;
  PetscCall(read_matrix(file_of(dense_file, sizeof dense_file), &A));
  PetscCall(expect_matrix(&A, 2, 2, (double[]){1, 2, 3, 4}));
  PetscCall(read_matrix(FILE_OF(0, 1211216, 0, 1, 0, 2, 0, 1, 0, 1, 0, 1, 0x40000000, 0), &A));
  return expect_matrix(&A, 1, 2, (double[]){0, 2});
}

TEST(bad_binary_files_are_refused_with_name_and_cause) {
  Mat A;
  Vec x;
  EXPECT_ERROR(read_matrix(FILE_OF(1211214, 1, 0, 0), &A), "in.bin: the next object is a vector");
  EXPECT_ERROR(read_matrix(FILE_OF(1211216, 2000000000, 2000000000, 2000000000, 1), &A),
               "header promises");
  EXPECT_ERROR(read_matrix(FILE_OF(1211216, 1, 2000000000, 0, 0), &A), "far more rows or columns");
  EXPECT_ERROR(read_matrix(FILE_OF(1211216, -1U, 1, 0), &A), "negative");
  EXPECT_ERROR(read_matrix(FILE_OF(1211216, 2, 2, 1, 0, 1, 2, 0, 0), &A),
               "row 1 has a column out of range");
  EXPECT_ERROR(read_matrix(FILE_OF(1211216, 2, 2, 1, 1, 1, 0, 0, 0), &A),
               "the rows hold 2 entries");
  EXPECT_ERROR(read_matrix(FILE_OF(1211216, 1, 1, 1, 1, 0, 0x40000000, 0, 0x40000000, 0), &A),
               "complex");
  PetscCall(VecCreateFromOptions(WORLD, NULL, 1, PETSC_DECIDE, 2, &x));
  EXPECT_ERROR(KrillVecReadFile(x, FILE_OF(1211214, 1, 0, 0)), "has 1 entries, but 2");
  EXPECT_ERROR(KrillVecReadFile(x, FILE_OF(1211214, 2, 0, 0)), "truncated");
  return VecDestroy(&x);
}

static PetscErrorCode read_three(const char *path) {
  Three three;
  const PetscErrorCode error = load_three(path, &three);
  PetscCall(destroy_three(&three));
  return error;
}

TEST(damaged_binary_files_are_read_or_refused) {
  return fuzz(in_file_order(three_objects, sizeof three_objects), sizeof three_objects, read_three);
}

TEST(a_matrix_with_only_its_rows_sized_takes_the_files_columns) {
  Mat A;
  PetscViewer viewer;
  PetscInt rows;
  PetscInt columns;
  const char *path = file_of(three_objects, sizeof three_objects);
  PetscCall(MatCreate(WORLD, &A));
  PetscCall(MatSetSizes(A, test_rank ? 0 : 3, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE));
  PetscCall(PetscViewerBinaryOpen(WORLD, path, FILE_MODE_READ, &viewer));
  PetscCall(MatLoad(A, viewer));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatGetSize(A, NULL, &columns));
  EXPECT(rows == (test_rank ? 0 : 3) && columns == 4);
  PetscCall(PetscViewerDestroy(&viewer));
  return MatDestroy(&A);
}

TEST(a_file_must_suit_what_it_is_read_into) {
  TEMPORARY(Mat, A);
  TEMPORARY(Vec, x);
  TEMPORARY(DM, grid);
  const char *path = file_of(dense_file, sizeof dense_file);
  PetscCall(MatCreateFromOptions(WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, 3, 3, &A));
  EXPECT_ERROR(KrillMatReadFile(A, path), "is 2 by 2, but the sizes were set to 3 by 3");
  PetscCall(MatDestroy(&A));
  PetscCall(PetscOptionsSetValue(NULL, "-matload_block_size", "2"));
  PetscCall(read_matrix(path, &A));
  EXPECT_GIVES(MatGetBlockSize, A, PetscInt, 2);
  PetscCall(MatDestroy(&A));
  if (test_ranks == 1)
    return PETSC_SUCCESS;
  PetscCall(DMDACreate1d(WORLD, DM_BOUNDARY_NONE, 8, 1, 1, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &A));
  PetscCall(DMCreateGlobalVector(grid, &x));
  EXPECT_ERROR(KrillMatReadFile(A, path), "only on one rank");
  EXPECT_ERROR(KrillVecReadFile(x, path), "belongs to a grid");
  return PETSC_SUCCESS;
}
