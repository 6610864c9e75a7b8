#include "support.h"

enum { N = 101 };

static PetscErrorCode three_vectors(Vec v[3]) {
  for (unsigned k = 0; k < 3; k++)
    PetscCall(random_vector(k, 1, N, &v[k]));
  return PETSC_SUCCESS;
}

static PetscErrorCode destroy_all(int count, Vec v[]) {
  for (int k = 0; k < count; k++)
    PetscCall(VecDestroy(&v[k]));
  return PETSC_SUCCESS;
}

/* w, x and y start as the random vectors 0, 1 and 2. */
#define EXPECT_RESULT(call, expected)                                                              \
  do {                                                                                             \
    Vec v[3];                                                                                      \
    PetscCall(three_vectors(v));                                                                   \
    __attribute__((unused)) Vec w = v[0], x = v[1], y = v[2];                                      \
    PetscCall(call);                                                                               \
    EXPECT_ENTRIES(w, expected);                                                                   \
    PetscCall(destroy_all(3, v));                                                                  \
  } while (0)
#define W R(0, i)
#define X R(1, i)
#define Y R(2, i)

TEST(linear_updates_match_their_formulas) {
  static const double factors[] = {0, 1, -2.5};
  for (int k = 0; k < 9; k++) {
    const double a = factors[k % 3];
    const double b = factors[k / 3];
    EXPECT_RESULT(VecAXPBY(w, a, b, x), a * X + b * W);
    EXPECT_RESULT(VecAXPBYPCZ(w, a, 3, b, x, y), a * X + 3 * Y + b * W);
  }
  EXPECT_RESULT(VecAXPY(w, 2, x), W + 2 * X);
  EXPECT_RESULT(VecAYPX(w, 2, x), X + 2 * W);
  EXPECT_RESULT(VecWAXPY(w, -3, x, y), Y - 3 * X);
  EXPECT_RESULT(VecScale(w, 3), 3 * W);
  EXPECT_RESULT(VecShift(w, 3), W + 3);
  EXPECT_RESULT(VecSet(w, 3), 3);
  EXPECT_RESULT(VecZeroEntries(w), 0);
  EXPECT_RESULT(VecCopy(x, w), X);
  EXPECT_RESULT(VecSwap(x, w), X);
  EXPECT_RESULT(VecSwap(w, x), X);
  return PETSC_SUCCESS;
}

TEST(pointwise_operations_match_their_formulas) {
  EXPECT_RESULT(VecPointwiseMult(w, w, y), W * Y);
  EXPECT_RESULT(VecPointwiseDivide(w, x, y), X / Y);
  EXPECT_RESULT(VecFilter(y, 0.5) || VecPointwiseDivide(w, x, y), fabs(Y) < 0.5 ? 0 : X / Y);
  EXPECT_RESULT(VecSet(y, 0) || VecPointwiseDivide(w, y, y), 1);
  EXPECT_RESULT(VecPointwiseMax(w, x, y), fmax(X, Y));
  EXPECT_RESULT(VecPointwiseMin(w, x, y), fmin(X, Y));
  EXPECT_RESULT(VecPointwiseMaxAbs(w, x, y), fmax(fabs(X), fabs(Y)));
  EXPECT_RESULT(VecAbs(w), fabs(W));
  EXPECT_RESULT(VecSqrtAbs(w), sqrt(fabs(W)));
  EXPECT_RESULT(VecFilter(w, 0.5) || VecReciprocal(w), fabs(W) < 0.5 ? 0 : 1 / W);
  EXPECT_RESULT(VecExp(w) || VecPow(w, 3) || VecLog(w), 3 * W);
  return PETSC_SUCCESS;
}

TEST(a_result_with_factor_zero_is_not_read) {
  EXPECT_RESULT(VecSet(w, NAN) || VecAXPBY(w, 2, 0, x), 2 * X);
  EXPECT_RESULT(VecSet(w, NAN) || VecAYPX(w, 0, x), X);
  EXPECT_RESULT(VecSet(w, NAN) || VecAXPBYPCZ(w, 1, 2, 0, x, y), X + 2 * Y);
  EXPECT_RESULT(VecSet(w, NAN) || VecMAXPBY(w, 1, (double[]){2}, 0, &x), 2 * X);
  return PETSC_SUCCESS;
}

TEST(reductions_match_plain_sums) {
  Vec v[3];
  double dot = 0, square = 0, sum = 0, sizes = 0, got[2];
  PetscInt top = 0, bottom = 0, index;
  PetscCall(three_vectors(v));
  for (PetscInt i = 0; i < N; i++) {
    dot += W * X;
    square += X * X;
    sum += X;
    sizes += fabs(X);
    top = X > R(1, top) ? i : top;
    bottom = X < R(1, bottom) ? i : bottom;
  }
  PetscCall(VecDot(v[0], v[1], &got[0]));
  PetscCall(VecTDot(v[1], v[0], &got[1]));
  EXPECT_CLOSE(got[0], dot, 1e-14);
  EXPECT_CLOSE(got[1], dot, 1e-14);
  PetscCall(VecDotNorm2(v[0], v[1], &got[0], &got[1]));
  EXPECT_CLOSE(got[0], dot, 1e-14);
  EXPECT_CLOSE(got[1], square, 1e-14);
  PetscCall(VecNorm(v[1], NORM_1_AND_2, got));
  EXPECT_CLOSE(got[0], sizes, 1e-14);
  EXPECT_CLOSE(got[1], sqrt(square), 1e-14);
  PetscCall(VecNorm(v[1], NORM_INFINITY, got));
  EXPECT(got[0] == fmax(R(1, top), -R(1, bottom)));
  PetscCall(VecSum(v[1], &got[0]));
  EXPECT_CLOSE(got[0], sum, 1e-14);
  PetscCall(VecMax(v[1], &index, got));
  EXPECT(index == top && got[0] == R(1, top));
  PetscCall(VecMin(v[1], &index, got));
  EXPECT(index == bottom && got[0] == R(1, bottom));
  PetscCall(VecNormalize(v[1], got));
  EXPECT_ENTRIES(v[1], X / sqrt(square));
  PetscCall(VecSet(v[1], 4));
  PetscCall(VecMax(v[1], &index, got));
  EXPECT(index == 0);
  PetscBool equal[2];
  PetscCall(VecCopy(v[0], v[2]));
  PetscCall(VecEqual(v[0], v[2], &equal[0]));
  PetscCall(VecEqual(v[0], v[1], &equal[1]));
  EXPECT(equal[0] && !equal[1]);
  return destroy_all(3, v);
}

TEST(norms_survive_extreme_entries_and_keep_nan) {
  static const double scales[] = {1e-300, 1e-200, 1e-140, 1, 1e160, 1e200, 1e300};
  Vec x;
  double norm[2];
  PetscCall(random_vector(0, 1, 100, &x));
  for (size_t k = 0; k < sizeof scales / sizeof *scales; k++) {
    PetscCall(VecSet(x, scales[k]));
    PetscCall(VecNorm(x, NORM_2, &norm[0]));
    PetscCall(VecNormBegin(x, NORM_2, &norm[1]));
    PetscCall(VecNormEnd(x, NORM_2, &norm[1]));
    EXPECT_CLOSE(norm[0] / scales[k], 10, 1e-14);
    EXPECT_CLOSE(norm[1] / scales[k], 10, 1e-14);
  }
  PetscCall(VecSetValue(x, 77, NAN, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(x));
  PetscCall(VecAssemblyEnd(x));
  for (NormType type = NORM_1; type <= NORM_INFINITY; type++) {
    PetscCall(VecNorm(x, type, norm));
    EXPECT(isnan(norm[0]));
  }
  return VecDestroy(&x);
}

TEST(empty_vectors_have_zero_norms) {
  Vec x;
  double value[2];
  PetscInt index;
  PetscCall(random_vector(0, 1, 0, &x));
  PetscCall(VecNorm(x, NORM_2, &value[0]));
  PetscCall(VecNorm(x, NORM_INFINITY, &value[1]));
  EXPECT(value[0] == 0 && value[1] == 0);
  PetscCall(VecMin(x, &index, value));
  EXPECT(index == -1 && value[0] == PETSC_MAX_REAL);
  return VecDestroy(&x);
}

static PetscErrorCode check_group(int count, PetscInt size) {
  Vec v[21];
  double dots[20];
  for (int k = 0; k <= count; k++)
    PetscCall(random_vector(k, 1, size, &v[k]));
  PetscCall(VecMDot(v[count], count, v, dots));
  double *expected;
  PetscCall(PetscMalloc1(size, &expected));
  for (PetscInt i = 0; i < size; i++)
    expected[i] = R(count, i);
  for (int k = 0; k < count; k++) {
    double dot = 0;
    for (PetscInt i = 0; i < size; i++) {
      dot += R(k, i) * R(count, i);
      expected[i] += R(99, k) * R(k, i);
    }
    EXPECT_CLOSE(dots[k], dot, 1e-12);
    dots[k] = R(99, k);
  }
  PetscCall(VecMAXPY(v[count], count, dots, v));
  EXPECT_ENTRIES(v[count], expected[i]);
  PetscCall(PetscFree(expected));
  return destroy_all(count + 1, v);
}

TEST(groups_of_any_count_match_plain_sums) {
  for (int count = 0; count <= 9; count++)
    PetscCall(check_group(count, 37));
  return check_group(19, test_on_device ? 300 : 20000);
}

TEST(split_reductions_share_one_message) {
  Vec v[3];
  double got[3], expected[3];
  KrillCounters before, after;
  PetscCall(three_vectors(v));
  PetscCall(VecDot(v[0], v[1], &expected[0]));
  PetscCall(VecNorm(v[2], NORM_1_AND_2, &expected[1]));
  PetscCall(KrillGetCounters(&before));
  PetscCall(VecDotBegin(v[0], v[1], &got[0]));
  PetscCall(VecNormBegin(v[2], NORM_1_AND_2, &got[1]));
  EXPECT_ERROR(VecNormEnd(v[2], NORM_1_AND_2, &got[1]), "order in which they began");
  PetscCall(VecDotEnd(v[0], v[1], &got[0]));
  PetscCall(VecNormEnd(v[2], NORM_1_AND_2, &got[1]));
  PetscCall(KrillGetCounters(&after));
  EXPECT(after.reductions - before.reductions <= 1);
  for (int k = 0; k < 3; k++)
    EXPECT_CLOSE(got[k], expected[k], 1e-14);
  return destroy_all(3, v);
}

TEST(split_reductions_are_sent_without_waiting) {
  MPI_Comm comm[2] = {WORLD};
  Vec x[2];
  double *entry, dot, largest;
  PetscCallMPI(MPI_Comm_dup(WORLD, &comm[1]));
  for (int c = 0; c < 2; c++) {
    PetscCall(VecCreateFromOptions(comm[c], NULL, 1, 1, PETSC_DETERMINE, &x[c]));
    PetscCall(VecGetArray(x[c], &entry));
    *entry = c && !test_rank ? -NAN : -1.0 - test_rank;
    PetscCall(VecRestoreArray(x[c], &entry));
    PetscCall(VecDotBegin(x[c], x[c], &dot));
    PetscCall(VecNormBegin(x[c], NORM_INFINITY, &largest));
  }
  for (int c = 0; c < 2; c++)
    PetscCall(PetscCommSplitReductionBegin(comm[(c + test_rank) % 2]));
  for (int step = 0; step < 2; step++) {
    const int c = (step + test_rank) % 2;
    const int n = test_ranks;
    PetscCall(VecDotEnd(x[c], x[c], &dot));
    PetscCall(VecNormEnd(x[c], NORM_INFINITY, &largest));
    EXPECT(c ? isnan(dot) && isnan(largest) : 6 * dot == n * (n + 1) * (2 * n + 1) && largest == n);
  }
  PetscCallMPI(MPI_Comm_free(&comm[1]));
  return destroy_all(2, x);
}

TEST(all_ranks_agree_on_the_sign_of_a_largest_zero) {
  TEMPORARY(Vec, x);
  double *entry, largest;
  PetscCall(VecCreateFromOptions(WORLD, NULL, 1, 1, PETSC_DETERMINE, &x));
  PetscCall(VecGetArray(x, &entry));
  *entry = test_rank ? 0.0 : -0.0;
  PetscCall(VecRestoreArray(x, &entry));
  PetscCall(VecMax(x, NULL, &largest));
  int negative = signbit(largest) != 0;
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, &negative, 1, MPI_INT, MPI_SUM, WORLD));
  EXPECT(negative % test_ranks == 0);
  return PETSC_SUCCESS;
}

TEST(a_reduction_makes_one_small_transfer_and_allocates_nothing) {
  Vec x;
  Vec *basis;
  double values[20];
  KrillCounters before, after;
  PetscCall(random_vector(0, 1, 500, &x));
  PetscCall(VecDuplicateVecs(x, 20, &basis));
  for (int round = 0; round < 2; round++) {
    PetscCall(KrillGetCounters(&before));
    PetscCall(VecMDot(x, 20, basis, values));
    PetscCall(VecMAXPY(x, 20, values, basis));
    PetscCall(VecNorm(x, NORM_2, values));
    PetscCall(KrillGetCounters(&after));
  }
  EXPECT(after.downloads - before.downloads <= 2 && after.uploads == before.uploads);
  EXPECT(after.download_bytes - before.download_bytes <= 21 * sizeof(double));
  EXPECT(after.host_allocations == before.host_allocations);
  EXPECT(after.device_allocations == before.device_allocations);
  PetscCall(VecDestroyVecs(20, &basis));
  return VecDestroy(&x);
}

TEST(random_entries_do_not_depend_on_placement) {
  Vec x, y;
  PetscBool equal;
  double least, most;
  PetscCall(VecCreateFromOptions(WORLD, NULL, 1, 50, PETSC_DETERMINE, &x));
  PetscCall(VecCreateMPI(WORLD, 50, PETSC_DETERMINE, &y));
  PetscCall(VecSetRandom(x, NULL));
  PetscCall(VecSetRandom(y, NULL));
  PetscCall(VecEqual(x, y, &equal));
  PetscCall(VecMin(x, NULL, &least));
  PetscCall(VecMax(x, NULL, &most));
  EXPECT(equal && least >= 0 && least < 0.2 && most > 0.8 && most < 1);
  PetscCall(VecDestroy(&x));
  return VecDestroy(&y);
}

TEST(strides_reach_single_fields) {
  Vec x, part, parts[2];
  double value, sum = 0, sizes = 0, norms[3];
  PetscInt index, top = 0;
  PetscCall(random_vector(1, 3, 20, &x));
  PetscCall(random_vector(2, 1, 20, &part));
  for (PetscInt b = 0; b < 20; b++) {
    sum += R(1, 3 * b + 1);
    sizes += fabs(R(1, 3 * b + 2));
    top = R(1, 3 * b) > R(1, top) ? 3 * b : top;
  }
  PetscCall(VecStrideSum(x, 1, &value));
  PetscCall(VecStrideNormAll(x, NORM_1, norms));
  EXPECT_CLOSE(value, sum, 1e-14);
  EXPECT_CLOSE(norms[2], sizes, 1e-14);
  PetscCall(VecStrideMax(x, 0, &index, &value));
  EXPECT(index == top && value == R(1, top));
  PetscCall(VecStrideGather(x, 2, part, ADD_VALUES));
  EXPECT_ENTRIES(part, R(2, i) + R(1, 3 * i + 2));
  PetscCall(VecStrideScatter(part, 0, x, INSERT_VALUES));
  PetscCall(VecStrideScale(x, 1, 2));
  PetscCall(VecStrideSet(x, 2, 7));
  EXPECT_ENTRIES(x, i % 3 == 0 ? R(2, i / 3) + R(1, i + 2) : i % 3 == 1 ? 2 * X : 7);
  parts[0] = part;
  PetscCall(random_vector(3, 2, 20, &parts[1]));
  PetscCall(VecStrideGatherAll(x, parts, INSERT_VALUES));
  EXPECT_ENTRIES(parts[1], i % 2 ? 7 : 2 * R(1, i / 2 * 3 + 1));
  EXPECT_ERROR(VecStrideNorm(x, 3, NORM_2, &value), "Field 3 is out of range");
  PetscCall(VecDestroy(&x));
  return destroy_all(2, parts);
}

TEST(a_vector_whose_factor_is_zero_is_not_read) {
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, y);
  TEMPORARY(Vec, bad);
  PetscCall(random_vector(1, 1, 11, &x));
  PetscCall(random_vector(2, 1, 11, &y));
  PetscCall(VecDuplicate(x, &bad));
  PetscCall(VecSet(bad, NAN));
  PetscCall(VecAXPY(y, 0, bad));
  PetscCall(VecAXPBY(y, 0, 2, bad));
  PetscCall(VecMAXPY(y, 2, (double[]){0, 0}, (Vec[]){bad, bad}));
  PetscCall(VecMAXPY(y, 4, (double[]){0, 1, 0, 2}, (Vec[]){bad, x, bad, x}));
  EXPECT_ENTRIES(y, 2 * R(2, i) + 3 * R(1, i));
  PetscCall(VecAXPBYPCZ(y, 0, 1, 2, bad, x));
  PetscCall(VecAXPBYPCZ(y, 1, 0, 0.5, x, bad));
  PetscCall(VecAXPBYPCZ(y, 0, 0, 2, bad, bad));
  EXPECT_ENTRIES(y, 4 * R(2, i) + 9 * R(1, i));
  PetscCall(VecWAXPY(y, 0, bad, x));
  EXPECT_ENTRIES(y, R(1, i));
  PetscCall(VecCopy(bad, y));
  PetscCall(VecMAXPBY(y, 2, (double[]){0, 3}, 0, (Vec[]){bad, x}));
  EXPECT_ENTRIES(y, 3 * R(1, i));
  PetscCall(VecCopy(bad, y));
  PetscCall(VecAYPX(y, 0, x));
  EXPECT_ENTRIES(y, R(1, i));
  PetscCall(VecMAXPBY(y, 1, (double[]){0}, 0, &bad));
  EXPECT_ENTRIES(y, 0);
  PetscCall(VecScale(bad, 0));
  EXPECT_ENTRIES(bad, 0);
  return PETSC_SUCCESS;
}

TEST(all_fields_are_scaled_and_measured_at_once) {
  TEMPORARY(Vec, x);
  const double factor[2] = {2, -3};
  double sum[2], most[2], least[2];
  PetscInt where[2];
  PetscCall(random_vector(4, 2, 9, &x));
  PetscCall(VecStrideScaleAll(x, factor));
  PetscCall(VecStrideSumAll(x, sum));
  PetscCall(VecStrideMaxAll(x, where, most));
  PetscCall(VecStrideMinAll(x, NULL, least));
  for (int i = 0; i < 18; i++) {
    const double entry = factor[i % 2] * test_random(4, i);
    EXPECT(entry >= least[i % 2] && entry <= most[i % 2] &&
           (entry == most[i % 2]) == (i == where[i % 2]));
    sum[i % 2] -= entry;
  }
  EXPECT_CLOSE(fabs(sum[0]) + fabs(sum[1]), 0, 1e-14);
  return PETSC_SUCCESS;
}

TEST(a_vector_takes_its_first_entries_from_an_option) {
  TEMPORARY(Vec, x);
  PetscBool given;
  double sum;
  PetscInt at;
  PetscCall(VecCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, 4, &x));
  PetscCall(VecSet(x, 0.1));
  PetscCall(PetscOptionsInsertString(NULL, "-my_start 1,2,4 -long 1,2,3,4,5"));
  PetscCall(PetscOptionsGetVec(NULL, NULL, "-start", x, &given));
  EXPECT(!given);
  PetscCall(PetscOptionsGetVec(NULL, "my_", "-start", x, &given));
  EXPECT_ERROR(PetscOptionsGetVec(NULL, NULL, "-long", x, NULL), "-long");
  PetscCall(VecSum(x, &sum));
  PetscCall(VecMax(x, &at, &(double){0}));
  EXPECT(given && at == 2);
  EXPECT(PetscApproximateGTE(sum, 7.1 + 1e-12) && PetscApproximateLTE(sum, 7.1 - 1e-12));
  EXPECT(!PetscApproximateGTE(sum, 7.1 + 1e-9) && !PetscApproximateLTE(sum, 7.1 - 1e-9));
  return PETSC_SUCCESS;
}
