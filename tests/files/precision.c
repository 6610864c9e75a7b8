/* Binary files from builds of PETSc with other scalars, and files whose writing was cut short. */
#include "support.h"

typedef struct {
  int integer_bytes;
  int scalar_bytes; /* 4: single; 8: double; 16: complex or quadruple; 32: both */
  size_t length;
  unsigned char bytes[1 << 14];
} Image;

static void put(Image *image, uint64_t bits, int bytes) {
  for (int k = bytes - 1; k >= 0; k--)
    image->bytes[image->length++] = (unsigned char)(bits >> (8U * k));
}

static void put_integer(Image *image, PetscInt64 integer) {
  put(image, (uint64_t)integer, image->integer_bytes);
}

static void put_scalar(Image *image, double value) {
  const union {
    float value;
    uint32_t bits;
  } single = {(float)value};
  const union {
    double value;
    uint64_t bits;
  } twice = {value};
  if (image->scalar_bytes == 4)
    put(image, single.bits, 4);
  for (int k = 0; k < image->scalar_bytes / 8; k++)
    put(image, k ? 0 : twice.bits, 8);
}

static void put_vector(Image *image, int size) {
  put_integer(image, 1211214);
  put_integer(image, size);
  for (int i = 0; i < size; i++)
    put_scalar(image, i + 1);
}

/* All its entries are 1. */
static void put_matrix(Image *image, int size, bool dense) {
  put_integer(image, 1211216);
  put_integer(image, size);
  put_integer(image, size);
  put_integer(image, dense ? -1 : size * size);
  for (int k = 0; !dense && k < size * (size + 1); k++)
    put_integer(image, k < size ? size : k % size);
  for (int k = 0; k < size * size; k++)
    put_scalar(image, 1);
}

static PetscErrorCode load(const Image *image, bool is_matrix, int size) {
  TEMPORARY(Mat, A);
  TEMPORARY(Vec, x);
  double sum;
  PetscCall(write_file(test_path("image"), image->bytes, image->length));
  if (is_matrix) {
    PetscCall(read_matrix(test_path("image"), &A));
    PetscCall(MatNorm(A, NORM_1, &sum));
  } else {
    PetscCall(VecCreate(WORLD, &x));
    PetscCall(KrillVecReadFile(x, test_path("image")));
    PetscCall(VecSum(x, &sum));
  }
  EXPECT(sum == (is_matrix ? size : size * (size + 1) / 2));
  return PETSC_SUCCESS;
}

/* At sizes such as 2, doubles would end just where a later single-precision object does. */
TEST(other_scalars_are_refused_whatever_follows_them) {
  for (int variant = 0; variant < 2 * 4 * 3 * 4 * 3; variant++) {
    Image image = {.integer_bytes = 4 << variant % 2, .scalar_bytes = 4 << variant / 2 % 4};
    const int first = variant / 8 % 3; /* a vector, a sparse matrix or a dense one */
    const int size = (int[]){1, 2, 4, 7}[variant / 24 % 4];
    const int vectors = (int[]){0, 1, 9}[variant / 96];
    if (first)
      put_matrix(&image, size, first == 2);
    for (int k = 0; k < vectors + !first; k++)
      put_vector(&image, size);
    if (image.scalar_bytes == 8)
      PetscCall(load(&image, first, size));
    else
      EXPECT_ERROR(load(&image, first, size),
                   image.scalar_bytes == 4 ? "single precision" : "complex or in quadruple");
  }
  return PETSC_SUCCESS;
}

TEST(a_time_between_the_frames_does_not_hide_their_precision) {
  for (int variant = 0; variant < 2 * 2 * 12; variant++) {
    Image image = {.integer_bytes = 4 << variant % 2, .scalar_bytes = 4 << variant / 2 % 2};
    const int size = 2 + variant / 4;
    for (int frame = 0; frame < 5; frame++) {
      put_vector(&image, size);
      put_scalar(&image, 0.5 * frame);
    }
    if (image.scalar_bytes == 8)
      PetscCall(load(&image, false, size));
    else
      EXPECT_ERROR(load(&image, false, size), "single precision");
  }
  return PETSC_SUCCESS;
}

TEST(doubles_that_look_complex_can_be_vouched_for) {
  Image image = {.integer_bytes = 4, .scalar_bytes = 8};
  put_vector(&image, 1);
  put_scalar(&image, 0.5);
  EXPECT_ERROR(load(&image, false, 1), "-viewer_binary_assume_double");
  PetscCall(PetscOptionsSetValue(NULL, "-viewer_binary_assume_double", NULL));
  return load(&image, false, 1);
}

TEST(a_half_written_object_is_refused_even_if_more_was_appended) {
  for (size_t lost = 1; lost < 80; lost += 3) {
    Image image = {.integer_bytes = 4, .scalar_bytes = 8};
    put_vector(&image, 10);
    image.length -= lost;
    EXPECT_ERROR(load(&image, false, 10), "truncated");
    put_vector(&image, 10);
    EXPECT_ERROR(load(&image, false, 10), "cut short");
  }
  return PETSC_SUCCESS;
}

TEST(the_first_vector_is_found_among_other_objects) {
  Image image = {.integer_bytes = 8, .scalar_bytes = 8};
  PetscBool has;
  put_matrix(&image, 3, false);
  put_matrix(&image, 2, true);
  EXPECT_ERROR(load(&image, false, 3), "is a matrix, not a vector");
  PetscCall(KrillFileHasVec(WORLD, test_path("image"), &has));
  EXPECT(!has);
  put_vector(&image, 3);
  put_vector(&image, 4);
  PetscCall(load(&image, false, 3));
  PetscCall(KrillFileHasVec(WORLD, test_path("image"), &has));
  EXPECT(has);
  return PETSC_SUCCESS;
}

enum { MANY = 200 };

static PetscErrorCode load_words(const uint64_t *word, bool as_matrix) {
  Image image = {.integer_bytes = 4};
  TEMPORARY(Mat, A);
  TEMPORARY(Vec, x);
  const int header[][4] = {{1211214, MANY}, {1211216, 10, MANY / 10, -1}};
  for (int k = 0; k < (as_matrix ? 4 : 2); k++)
    put_integer(&image, header[as_matrix][k]);
  for (int k = 0; k < MANY; k++)
    put(&image, word[k], 8);
  PetscCall(write_file(test_path("image"), image.bytes, image.length));
  if (as_matrix)
    return read_matrix(test_path("image"), &A);
  PetscCall(VecCreate(WORLD, &x));
  return KrillVecReadFile(x, test_path("image"));
}

TEST(single_precision_complex_values_are_told_by_their_bits) {
  for (int variant = 0; variant < 2 * 4; variant++) {
    const double real = (double[]){1, 1e9, 1e-12, 0}[variant / 2];
    const double imaginary = (double[]){1, 0, 1e-13, 1}[variant / 2];
    uint64_t word[MANY];
    for (int k = 0; k < MANY; k++) {
      const float part[] = {(float)(real * test_random(1, k)), (float)(imaginary * sin(k))};
      uint32_t bits[2];
      memcpy(bits, part, sizeof bits);
      word[k] = (uint64_t)bits[0] << 32U | (imaginary != 0 ? bits[1] : 0);
    }
    EXPECT_ERROR(load_words(word, variant % 2), "complex numbers in single precision");
  }
  return PETSC_SUCCESS;
}

TEST(regular_doubles_are_not_taken_for_complex_values) {
  for (int variant = 0; variant < 10; variant++) {
    uint64_t word[MANY];
    for (int k = 0; k < MANY; k++) {
      const double noise = test_random(1, k);
      const double value[] = {
          noise,        (float)noise, floor(noise * 0x1p21),     floor(noise * 0x1p22),
          k / 3.0,      0.1 * k,      1024.1 + k + 1e-6 * noise, 1 + 0x1p-22 + 1e-8 * noise,
          ldexp(1, -k), 1e-320 * k};
      memcpy(&word[k], &value[variant], sizeof *word);
    }
    PetscCall(load_words(word, false));
  }
  return PETSC_SUCCESS;
}
