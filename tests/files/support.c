#include "support.h"

#include <string.h>
#include <zlib.h>

PetscErrorCode write_file(const char *path, const void *bytes, size_t count) {
  PetscCall(PetscBarrier(NULL));
  if (test_rank == 0) {
    (void)remove(path); /* overwriting makes some file systems wait for the disk */
    gzFile file = gzopen(path, strstr(path, ".gz") ? "wb1" : "wbT");
    EXPECT(file && gzwrite(file, bytes, (unsigned)count) == (int)count && gzclose(file) == Z_OK);
  }
  return PETSC_SUCCESS;
}

PetscErrorCode read_matrix(const char *path, Mat *A) {
  PetscCall(MatCreate(WORLD, A));
  PetscCall(MatSetFromOptions(*A));
  const PetscErrorCode error = KrillMatReadFile(*A, path);
  if (error)
    PetscCall(MatDestroy(A));
  return error;
}

PetscErrorCode expect_matrix(Mat *A, PetscInt rows, PetscInt columns, const double *dense) {
  PetscInt size[2];
  PetscInt begin;
  PetscInt end;
  PetscCall(MatGetSize(*A, &size[0], &size[1]));
  PetscCall(MatGetOwnershipRange(*A, &begin, &end));
  EXPECT(size[0] == rows && size[1] == columns);
  for (PetscInt i = begin; i < end; i++) {
    for (PetscInt j = 0; j < columns; j++) {
      double value;
      PetscCall(MatGetValues(*A, 1, &i, 1, &j, &value));
      EXPECT(value == dense[i * columns + j]);
    }
  }
  return MatDestroy(A);
}

PetscErrorCode expect_vector(Vec x, PetscInt size, const double *values) {
  PetscInt begin;
  PetscInt end;
  PetscCall(VecGetSize(x, &end));
  EXPECT(end == size);
  PetscCall(VecGetOwnershipRange(x, &begin, &end));
  for (PetscInt i = begin; i < end; i++) {
    double value;
    PetscCall(VecGetValues(x, 1, &i, &value));
    EXPECT(value == values[i]);
  }
  return PETSC_SUCCESS;
}

static size_t below(size_t limit, unsigned seed, int draw) {
  return (size_t)((test_random(seed, draw) + 1) / 2 * (double)limit);
}

PetscErrorCode fuzz(const void *bytes, size_t count, PetscErrorCode (*read)(const char *path)) {
  static const char likely[] = "0199-+.eD \n\r%\0\xff\x7f\x80";
  const char *asked = getenv("FUZZ_ROUNDS");
  const unsigned rounds = asked ? (unsigned)strtoul(asked, NULL, 10) : 150U / test_ranks;
  int refusals = 0;
  char damaged[1024];
  EXPECT(count <= sizeof damaged);
  for (unsigned seed = 0; seed < rounds; seed++) {
    memcpy(damaged, bytes, count);
    for (unsigned hit = 0; hit <= seed % 3; hit++)
      damaged[below(count, seed, (int)hit)] = likely[below(sizeof likely - 1, seed, 5 + (int)hit)];
    PetscCall(write_file(test_path("fuzz"), damaged, seed % 5 ? count : below(count, seed, 9)));
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    const PetscErrorCode error = read(test_path("fuzz"));
    PetscCall(PetscPopErrorHandler());
    EXPECT(!error || error == PETSC_ERR_FILE_READ || error == PETSC_ERR_FILE_UNEXPECTED);
    int refused = error != 0;
    PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, &refused, 1, MPI_INT, MPI_SUM, WORLD));
    EXPECT(refused == 0 || refused == test_ranks);
    refusals += refused > 0;
  }
  EXPECT(refusals > 0 && refusals < (int)rounds);
  return PETSC_SUCCESS;
}
