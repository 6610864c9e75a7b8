/* The test harness. Every test runs on 1 to 4 ranks and on each back end.

     TEST(sum_of_ones_is_the_length) {
       ...
       EXPECT_CLOSE(sum, 10, 1e-15);
       return PETSC_SUCCESS;
     }

   The options database is put back after each test. */
#pragma once

#include <petscsys.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For this run's back end: "standard" and "aij", or "cuda" and "aijcusparse". The options
   -vec_type, -mat_type, -dm_vec_type and -dm_mat_type are set to match. */
extern const char *test_vec_type;
extern const char *test_mat_type;
extern bool test_on_device;
extern int test_rank;
extern int test_ranks;

#define TEST(name)                                                                                 \
  static PetscErrorCode name(void);                                                                \
  __attribute__((constructor)) static void register_##name(void) {                                 \
    test_register(#name, name);                                                                    \
  }                                                                                                \
  static PetscErrorCode name(void)

#define EXPECT(condition)                                                                          \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Expected %s", #condition)

/* Within `tolerance` times the larger of 1 and the expected magnitude. NaN never passes. */
#define EXPECT_CLOSE(actual, expected, tolerance)                                                  \
  PetscCall(test_close(actual, expected, tolerance, #actual))

/* The call must fail with a message that contains `words`. */
#define EXPECT_ERROR(call, words)                                                                  \
  do {                                                                                             \
    PetscCall(test_catch_begin());                                                                 \
    PetscCall(test_catch_end(call, words, #call));                                                 \
  } while (0)

/* The file must hold these pieces of text, in this order. */
#define EXPECT_PRINTED(path, ...) PetscCall(test_printed(path, (const char *[]){__VA_ARGS__, NULL}))

/* A getter of one value must give this one. */
#define EXPECT_GIVES(getter, object, Type, expected)                                               \
  do {                                                                                             \
    Type given_;                                                                                   \
    PetscCall(getter(object, &given_));                                                            \
    PetscCheck(given_ == (expected), PETSC_COMM_SELF, PETSC_ERR_PLIB, "Expected %s from %s",       \
               #expected, #getter);                                                                \
  } while (0)

/* Declares a NULL handle. The object that it holds is destroyed when its block ends. */
#define TEMPORARY(Type, name) __attribute__((cleanup(test_leave))) Type name = NULL
static inline void test_leave(void *handle) {
  PetscCallVoid(PetscObjectDestroy((PetscObject *)handle));
}

/* A number in [-1, 1) that depends only on the seed and the index, so all ranks agree on it. */
double test_random(unsigned seed, PetscInt64 index);
/* A path in a folder that all ranks share and that is removed afterwards. Lasts eight calls. */
const char *test_path(const char *name);

void test_register(const char *name, PetscErrorCode (*run)(void));
PetscErrorCode test_close(double actual, double expected, double tolerance, const char *what);
PetscErrorCode test_printed(const char *path, const char *const pieces[]);
PetscErrorCode test_catch_begin(void);
PetscErrorCode test_catch_end(PetscErrorCode code, const char *words, const char *call);

#ifdef __cplusplus
}
#endif
