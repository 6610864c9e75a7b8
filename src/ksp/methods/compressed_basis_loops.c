/* Gram-Schmidt against a basis in fp32, in passes over up to eight of its vectors. The combination
   takes them from the last to the first, and so starts with those that the cache still has. */
#include "comm/comm.h"
#include "ksp/methods/compressed_basis.h"
#include "sparse/format/quad.h"

enum { GROUP = 8 };

/* Calls an inline function with the size of a group as a constant. */
#define FOR_GROUP(function, size, ...)                                                             \
  ((size) == 8   ? function(8, __VA_ARGS__)                                                        \
   : (size) == 7 ? function(7, __VA_ARGS__)                                                        \
   : (size) == 1 ? function(1, __VA_ARGS__)                                                        \
                 : UNROLL_BLOCK(function, size, __VA_ARGS__))

typedef struct {
  int size;
  const float *v[GROUP];
} Group;

static int group_size(int left) {
  return left <= GROUP ? left : PetscMin(GROUP, (left + 1) / 2);
}

static Group group_of(const Vec room[], int first, int size) {
  Group group = {.size = size};
  for (int k = first; k < first + size; k++)
    group.v[k - first] =
        (const float *)vec_read(room[k / 2], ON_HOST) + (ptrdiff_t)(k % 2) * room[0]->layout.local;
  return group;
}

KRILL_VECTORIZED static void round_and_store(int n, double scale, double *restrict v,
                                             float *restrict to) {
  for (int i = 0; i < n; i++)
    v[i] = to[i] = (float)(scale * v[i]);
}

PetscErrorCode compressed_basis_store(const Vec room[], int j, double scale, Vec v) {
  LOG_EVENT("VecScale");
  const int n = v->layout.local;
  log_work(ON_HOST, n, 20.0 * n);
  round_and_store(n, scale, vec_update(v, ON_HOST),
                  (float *)vec_update(room[j / 2], ON_HOST) + (ptrdiff_t)(j % 2) * n);
  return PETSC_SUCCESS;
}

KRILL_INLINE void find_dots(const int size, const Group group, ptrdiff_t n, const double *w,
                            double *dots) {
  const int sets = size > 5 ? 1 : 2; /* enough independent sums to hide their latency */
  Quad sum[GROUP][2] = {{{0}}};
  ptrdiff_t i = 0;
  for (; i + 8 <= n; i += 8) {
    for (int k = 0; k < size; k++) {
      sum[k][0] += QUAD_AT(w + i) * QUAD_OF(group.v[k] + i);
      sum[k][sets - 1] += QUAD_AT(w + i + 4) * QUAD_OF(group.v[k] + i + 4);
    }
  }
  for (int k = 0; k < size; k++) {
    const Quad both = sum[k][0] + sum[k][1];
    dots[k] = QUAD_SUM(both);
    for (ptrdiff_t rest = i; rest < n; rest++)
      dots[k] += w[rest] * group.v[k][rest];
  }
}

KRILL_VECTORIZED static void dots_with_group(const Group *group, int n, const double *w,
                                             double *dots) {
  FOR_GROUP(find_dots, group->size, *group, n, w, dots);
}

/* w += sign V y, giving w . w. */
KRILL_INLINE double add_terms(const int size, const Group group, ptrdiff_t n, double sign,
                              const double *y, double *w) {
  double factor[GROUP];
  for (int k = 0; k < size; k++)
    factor[k] = sign * y[k];
  Quad squares[2] = {{0}};
  ptrdiff_t i = 0;
  for (; i + 8 <= n; i += 8) {
    for (int q = 0; q < 2; q++) {
      Quad sum = QUAD_AT(w + i + 4 * q);
      for (int k = 0; k < size; k++)
        sum += factor[k] * QUAD_OF(group.v[k] + i + 4 * q);
      QUAD_AT(w + i + 4 * q) = sum;
      squares[q] += sum * sum;
    }
  }
  double square = QUAD_SUM(squares[0]) + QUAD_SUM(squares[1]);
  for (; i < n; i++) {
    for (int k = 0; k < size; k++)
      w[i] += factor[k] * group.v[k][i];
    square += w[i] * w[i];
  }
  return square;
}

KRILL_VECTORIZED static double add_group(const Group *group, int n, double sign, const double *y,
                                         double *w) {
  return FOR_GROUP(add_terms, group->size, *group, n, sign, y, w);
}

static PetscErrorCode project(const Vec room[], int count, Vec w, double *h) {
  LOG_EVENT("VecMDot");
  const int n = w->layout.local;
  log_work(ON_HOST, 2.0 * count * n, (4.0 * count + 8) * n);
  for (int first = 0; first < count; first += group_size(count - first)) {
    const Group group = group_of(room, first, group_size(count - first));
    dots_with_group(&group, n, vec_read(w, ON_HOST), h + first);
  }
  return comm_sum(w->object.comm, count, h);
}

static double combine(const Vec room[], int count, double sign, const double *y, Vec w) {
  LOG_EVENT("VecMAXPY");
  const int n = w->layout.local;
  double square = 0;
  log_work(ON_HOST, 2.0 * (count + 1) * n, (4.0 * count + 16) * n);
  for (int left = count; left > 0;) {
    const Group group = group_of(room, left - group_size(left), group_size(left));
    left -= group.size;
    square = add_group(&group, n, sign, y + left, vec_update(w, ON_HOST));
  }
  return square;
}

PetscErrorCode compressed_basis_orthogonalize(const Vec room[], int count, Vec w, double *h,
                                              double *norm) {
  PetscCall(project(room, count, w, h));
  double square = combine(room, count, -1, h, w);
  PetscCall(comm_sum(w->object.comm, 1, &square));
  return vec_norm_from_square(w, square, norm);
}

PetscErrorCode compressed_basis_add(const Vec room[], int count, const double *y, Vec x) {
  combine(room, count, 1, y, x);
  return vec_refresh_held_arrays(x);
}
