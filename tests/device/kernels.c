/* A program's own kernels, on the arrays of vectors. */
#include "harness.h"

#include <krill.h>

typedef struct {
  double *x;
  int nx;
  int ny;
} ArrayArgs;

KRILL_GRID_KERNEL(number_box, ArrayArgs) {
  args->x[(k * args->ny + j) * args->nx + i] = (double)(i + 100 * j + 10000 * k);
}

KRILL_KERNEL(number_line, ArrayArgs) {
  args->x[i] = (double)i;
}

KRILL_SUM_KERNEL(sum_powers, ArrayArgs, 3) {
  KRILL_RESULT(0) += 1;
  KRILL_RESULT(1) += args->x[i];
  KRILL_RESULT(2) += args->x[i] * args->x[i];
}

KRILL_MAX_KERNEL(find_extremes, ArrayArgs, 2) {
  KRILL_RESULT(0) = KrillLarger(KRILL_RESULT(0), args->x[i]);
  KRILL_RESULT(1) = KrillLarger(KRILL_RESULT(1), -args->x[i] - 1);
}

static PetscErrorCode create_vector(PetscInt length, Vec *x) {
  PetscCall(VecCreate(PETSC_COMM_SELF, x));
  PetscCall(VecSetSizes(*x, length, length));
  return VecSetType(*x, test_vec_type);
}

TEST(a_grid_kernel_visits_each_index_once) {
  const int shapes[][3] = {{7, 5, 3}, {1, 9, 1}, {1, 1, 6}, {33, 1, 2}, {4, 0, 2}};
  for (int s = 0; s < 5; s++) {
    const int *n = shapes[s];
    Vec x;
    PetscMemType where;
    ArrayArgs args = {NULL, n[0], n[1]};
    const PetscScalar *values;
    PetscCall(create_vector(n[0] * n[1] * n[2], &x));
    PetscCall(VecGetArrayAndMemType(x, &args.x, &where));
    EXPECT(PetscMemTypeHost(where) != test_on_device);
    PetscCall(KrillLaunchGrid(where, &number_box, n[0], n[1], n[2], &args));
    PetscCall(VecRestoreArrayAndMemType(x, &args.x));
    PetscCall(VecGetArrayRead(x, &values));
    for (int e = 0; e < n[0] * n[1] * n[2]; e++) {
      const int expected = e % n[0] + 100 * (e / n[0] % n[1]) + 10000 * (e / n[0] / n[1]);
      EXPECT(values[e] == expected);
    }
    PetscCall(VecRestoreArrayRead(x, &values));
    PetscCall(VecDestroy(&x));
  }
  return PETSC_SUCCESS;
}

TEST(reductions_match_closed_forms_at_every_length) {
  const int lengths[] = {0, 1, 7, 16, 255, 256, 257, 5000, 270001};
  for (int l = 0; l < (test_ranks == 1 ? 9 : 8); l++) {
    const double n = lengths[l];
    Vec x;
    PetscMemType where;
    ArrayArgs args = {NULL, 0, 0};
    double sums[3];
    double extremes[2];
    PetscCall(create_vector(lengths[l], &x));
    PetscCall(VecGetArrayAndMemType(x, &args.x, &where));
    PetscCall(KrillLaunch(where, &number_line, lengths[l], &args, NULL));
    PetscCall(KrillLaunch(where, &sum_powers, lengths[l], &args, sums));
    PetscCall(KrillLaunch(where, &find_extremes, lengths[l], &args, extremes));
    PetscCall(VecRestoreArrayAndMemType(x, &args.x));
    EXPECT(sums[0] == n && sums[1] == n * (n - 1) / 2);
    EXPECT_CLOSE(sums[2], n * (n - 1) * (2 * n - 1) / 6, 1e-15);
    EXPECT(n > 0 ? extremes[0] == n - 1 && extremes[1] == -1 : extremes[0] == -HUGE_VAL);
    PetscCall(VecDestroy(&x));
  }
  return PETSC_SUCCESS;
}

TEST(a_bad_launch_is_refused) {
  const ArrayArgs args = {NULL, 0, 0};
  EXPECT_ERROR(KrillLaunch(PETSC_MEMTYPE_HOST, &sum_powers, 1, &args, NULL), "is a reduction");
  EXPECT_ERROR(KrillLaunch(PETSC_MEMTYPE_HOST, &number_line, -1, &args, NULL), "between 0 and");
  EXPECT_ERROR(KrillLaunchGrid(PETSC_MEMTYPE_HOST, &number_box, 2000, 2000, 2000, &args),
               "between 0 and");
  return PETSC_SUCCESS;
}
