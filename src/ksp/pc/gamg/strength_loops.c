/* Which couplings between nodes are strong. */
#include "comm/comm.h"
#include "ksp/pc/gamg/gamg.h"

/* By default an entry is weak if, after diagonal scaling, it is under this share of its row's
   largest. */
static const double WEAK = 0.08;
/* A row whose other entries add up to under this share of its diagonal needs no coarse level. */
static const double DOMINATED = 0.2;

static PetscErrorCode find_scales(const Nodal *A, double *scale) {
  const int size = A->size;
  const Csr *own = &A->part[0];
  for (int i = 0; i < A->nodes; i++) {
    int k = own->start[i];
    while (k < own->start[i + 1] && own->column[k] != i)
      k++;
    const Block block = block_at(own, i, k, size, size);
    for (int r = 0; r < size; r++) {
      const double diagonal = k < own->start[i + 1] ? block.value[r * block.stride + r] : 0;
      scale[i * size + r] = diagonal != 0 ? copysign(1 / sqrt(fabs(diagonal)), diagonal) : 0;
    }
  }
  return halo_move(A->halo, HALO_TO_COPIES, size * sizeof(double), scale,
                   scale + (size_t)A->nodes * size);
}

KRILL_INLINE double scaled_norm(int size, Block block, const double *left, const double *right) {
  if (size == 1)
    return fabs(*block.value * *left * *right);
  double sum = 0;
  for (int r = 0; r < size; r++) {
    for (int c = 0; c < size; c++) {
      const double value = block.value[r * block.stride + c] * left[r] * right[c];
      sum += value * value;
    }
  }
  return sqrt(sum / size);
}

/* `norm` has room for any row that is not a hub's. */
KRILL_INLINE void weigh_rows(const Nodal *A, int size, double threshold, int longest, double *norm,
                             Strength *strength) {
  const double *scale = strength->scale;
  for (int i = 0; i < A->nodes; i++) {
    int length = 0;
    for (int p = 0; p < 2; p++)
      length += csr_row_length(&A->part[p], i);
    const bool hub = length > longest;
    double largest = 0;
    double sum = 0;
    for (int p = 0, e = 0; p < 2 && !hub; p++) {
      const Csr part = A->part[p];
      for (int k = part.start[i]; k < part.start[i + 1]; k++, e++) {
        const size_t j = part.column[k] + (p ? A->nodes : 0);
        const double other = j != (size_t)i;
        norm[e] = other * scaled_norm(size, block_at(&part, i, k, size, size),
                                      scale + (size_t)i * size, scale + j * size);
        largest = norm[e] > largest ? norm[e] : largest;
        sum += other * fabs(part.value[k]);
      }
    }
    const double limit = threshold < 0 ? WEAK * largest : threshold;
    const bool dominated = size == 1 && sum * scale[i] * scale[i] < DOMINATED;
    const bool coupled = largest > limit && !dominated;
    strength->role[i] = hub ? NODE_HUB : coupled ? NODE_ORDINARY : NODE_ISOLATED;
    const double unit = 254 / largest;
    for (int p = 0, e = 0; p < 2; p++) {
      uint8_t *weight = strength->weight[p];
      for (int k = A->part[p].start[i], end = A->part[p].start[i + 1]; k < end; k++, e++)
        weight[k] = coupled ? (norm[e] > limit) * (1 + (int)(norm[e] * unit)) : 0;
    }
  }
}

KRILL_VECTORIZED static void weigh(const Nodal *A, double threshold, int longest, double *norm,
                                   Strength *strength) {
  if (A->size == 1)
    weigh_rows(A, 1, threshold, longest, norm, strength);
  else if (A->size == 3)
    weigh_rows(A, 3, threshold, longest, norm, strength);
  else
    weigh_rows(A, A->size, threshold, longest, norm, strength);
}

PetscErrorCode strength_create(const Nodal *A, double threshold, Strength *strength) {
  LOG_EVENT("PCGAMGCreateG");
  const size_t all = (size_t)A->nodes + A->ghosts;
  double entries = (double)csr_entries(&A->part[0]) + csr_entries(&A->part[1]);
  PetscCall(comm_sum(A->A->object.comm, 1, &entries));
  const int longest =
      (int)fmin(100 + 10 * entries * A->size / (double)A->A->rows.global, (double)all);
  SCRATCH(double, norm, longest);
  PetscCall(PetscMalloc2(csr_entries(&A->part[0]), &strength->weight[0], csr_entries(&A->part[1]),
                         &strength->weight[1]));
  PetscCall(PetscMalloc2(all, &strength->role, all * A->size, &strength->scale));
  PetscCall(find_scales(A, strength->scale));
  weigh(A, threshold, longest, norm, strength);
  return halo_move(A->halo, HALO_TO_COPIES, 1, strength->role, strength->role + A->nodes);
}

PetscErrorCode strength_destroy(Strength *strength) {
  return PetscFree4(strength->weight[0], strength->weight[1], strength->role, strength->scale);
}
