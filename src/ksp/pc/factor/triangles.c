/* Packs factors for the host's sweeps or for the device's sparse library, and solves with them. */
#include "ksp/pc/factor/triangles.h"
#include "base/event.h"
#include "device/vendor.h"
#include "ksp/pc/factor/factor_kernels.h"
#include "mat/format/format.h"
#include <string.h>

/* Factors this small stay in cache, where rounding gains nothing. */
enum { FEWEST_ROUNDED = 30000 };

struct Triangles {
  Place place;
  int rows;
  double flops;
  double bytes;
  Buffer order;
  Buffer work[2];
  Csr inverse; /* of D, unless the sweeps hold it */
  Format inverse_format;
  Sweeps sweeps;
  struct {
    int entries;
    Buffer start;
    Buffer column;
    Buffer value;
    SparsePlan plan[2];
  } device;
};

KRILL_INLINE bool is_zero(const double *block, int area) {
  for (int k = 0; k < area; k++) {
    if (block[k] != 0)
      return false;
  }
  return true;
}

/* Bounds the blocks that the sweeps must keep, and chooses their types. */
static void survey(const Factors *F, bool may_round, Sweeps *sweeps) {
  const size_t area = (size_t)F->size * F->size;
  int farthest = 0;
  int coupled = 0;
  size_t below = 0;
  int misfits = 0;
  for (int i = 0; i < F->nodes; i++) {
    const int first = F->start[i];
    const int end = F->start[i + 1];
    int middle = first;
    for (int k = first; k < end; k++)
      middle += F->column[k] < i;
    below += middle - first;
    farthest = PetscMax(farthest, PetscMax(i - F->column[first], F->column[end - 1] - i));
    int nonzeros = 0;
    for (size_t e = first * area; e < end * area; e++) {
      const double size = fabs(F->value[e]);
      const int counts = (size != 0) & (e - middle * area >= area);
      nonzeros += counts;
      misfits |= counts & !((size > 1e-30) & (size < 1e6));
    }
    coupled += nonzeros > 0;
  }
  sweeps->lower.entries = below;
  sweeps->upper.entries = F->start[F->nodes] - F->nodes - below;
  sweeps->narrow = area == 1 && farthest <= UINT16_MAX;
  sweeps->single = may_round && !misfits && F->rough >= 0.8 * coupled && F->rough > 0 &&
                   F->start[F->nodes] * area >= FEWEST_ROUNDED;
}

KRILL_INLINE void store(void *values, size_t k, bool single, double value) {
  if (single)
    ((float *)values)[k] = (float)value;
  else
    ((double *)values)[k] = value;
}

KRILL_INLINE void append(const Sweeps *all, Sweep *sweep, int distance, const double *block,
                         int area) {
  if (all->narrow)
    ((uint16_t *)sweep->distance)[sweep->entries] = (uint16_t)distance;
  else
    ((int *)sweep->distance)[sweep->entries] = distance;
  for (int e = 0; e < area; e++)
    store(sweep->value, sweep->entries * area + e, all->single, block[e]);
}

KRILL_INLINE Sweep fill_sweep(Factors F, bool forward, bool padded, Sweeps all, int area) {
  Sweep sweep = forward ? all.lower : all.upper;
  sweep.entries = 0;
  for (int row = 0; row < F.nodes; row++) {
    const int i = forward ? row : F.nodes - 1 - row;
    const size_t first = sweep.entries;
    double adjacent = 0;
    int k = forward ? F.start[i] : F.start[i + 1] - 1;
    const int farthest = abs(F.column[k] - i);
    for (; F.column[k] != i; k += forward ? 1 : -1) {
      const double *block = F.value + (size_t)k * area;
      const int distance = abs(F.column[k] - i);
      const bool apart = area == 1 && distance == 1;
      adjacent = apart ? *block : 0;
      append(&all, &sweep, distance, block, area);
      sweep.entries += !apart && !is_zero(block, area);
    }
    for (int e = 1; e < ROW_CHUNK && padded; e++) {
      append(&all, &sweep, farthest, &(double){0}, 1);
      sweep.entries += (sweep.entries - first) % ROW_CHUNK != 0;
    }
    sweep.count[row] = (int)(sweep.entries - first);
    if (area == 1)
      store(sweep.adjacent, row, all.single, adjacent);
    for (int e = 0; forward && e < area; e++)
      all.inverse[(size_t)i * area + e] = F.value[(size_t)k * area + e];
  }
  return sweep;
}

static PetscErrorCode pack_sweep(const Factors *F, bool forward, Sweeps *all) {
  Sweep *sweep = forward ? &all->lower : &all->upper;
  const int area = F->size * F->size;
  const bool padded = area == 1 && sweep->entries > (size_t)ROW_CHUNK * F->nodes;
  const size_t room = sweep->entries + 1 + (padded ? (size_t)(ROW_CHUNK - 1) * F->nodes : 0);
  const size_t value_bytes = all->single ? sizeof(float) : sizeof(double);
  PetscCall(PetscMalloc1(F->nodes, &sweep->count));
  PetscCall(PetscMalloc(room * (all->narrow ? 2 : sizeof(int)), &sweep->distance));
  PetscCall(PetscMalloc((room * area + LARGEST_BLOCK) * value_bytes, &sweep->value));
  PetscCall(PetscMalloc(area == 1 ? F->nodes * value_bytes : 0, &sweep->adjacent));
  *sweep = area == 1 ? fill_sweep(*F, forward, padded, *all, 1)
                     : fill_sweep(*F, forward, false, *all, area);
  memset((char *)sweep->value + sweep->entries * area * value_bytes, 0,
         LARGEST_BLOCK * value_bytes);
  return PETSC_SUCCESS;
}

static bool has_upper(const Factors *F) {
  const int area = F->size * F->size;
  for (int i = 0; i < F->nodes; i++) {
    for (int k = F->start[i + 1] - 1; F->column[k] > i; k--) {
      if (!is_zero(F->value + (size_t)k * area, area))
        return true;
    }
  }
  return false;
}

static PetscErrorCode pack_for_host(const Factors *F, bool may_round, Triangles T) {
  Sweeps *sweeps = &T->sweeps;
  const size_t area = (size_t)F->size * F->size;
  *sweeps = (Sweeps){.nodes = F->nodes, .size = F->size};
  survey(F, may_round, sweeps);
  PetscCall(PetscMalloc1(F->nodes * area + LARGEST_BLOCK, &sweeps->inverse));
  memset(sweeps->inverse + F->nodes * area, 0, LARGEST_BLOCK * sizeof(double));
  PetscCall(pack_sweep(F, true, sweeps));
  if (has_upper(F))
    PetscCall(pack_sweep(F, false, sweeps));
  else
    sweeps->upper.entries = 0;

  const double blocks = (double)(sweeps->lower.entries + sweeps->upper.entries);
  const double values = blocks * (double)area + (area == 1 ? 2.0 * F->nodes : 0);
  T->bytes = values * (sweeps->single ? 4 : 8) + blocks * (sweeps->narrow ? 2 : 4) +
             (8.0 + 8.0 * (double)area) * F->nodes + 32.0 * T->rows;
  return PETSC_SUCCESS;
}

/* The nonzeros of the diagonal blocks, or of the others with ones on the diagonal, as points. */
static PetscErrorCode expand(const Factors *F, bool diagonal, Csr *A) {
  const int size = F->size;
  const size_t blocks = diagonal ? F->nodes : F->start[F->nodes];
  PetscCall(csr_create(F->nodes * size, F->nodes * size, blocks * size * size, A));
  int next = 0;
  for (int row = 0; row < A->rows; row++) {
    for (int k = F->start[row / size]; k < F->start[row / size + 1]; k++) {
      const bool on_diagonal = F->column[k] == row / size;
      for (int c = 0; c < size && (on_diagonal || !diagonal); c++) {
        const int column = F->column[k] * size + c;
        double value = F->value[((size_t)k * size + c) * size + row % size];
        if (on_diagonal && !diagonal)
          value = column == row;
        A->column[next] = column;
        A->value[next] = value;
        next += value != 0;
      }
    }
    A->start[row + 1] = next;
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode pack_for_device(const Factors *F, Triangles T) {
  if (!T->inverse.rows)
    PetscCall(expand(F, true, &T->inverse));
  Csr A;
  PetscCall(expand(F, false, &A));
  const size_t entries = A.start[A.rows];
  T->device.entries = (int)entries;
  T->bytes = 12.0 * (double)entries + 40.0 * T->rows;
  PetscCall(buffer_create_from(&T->device.start, ON_DEVICE, (A.rows + 1) * sizeof(int), A.start));
  PetscCall(buffer_create_from(&T->device.column, ON_DEVICE, entries * sizeof(int), A.column));
  PetscCall(buffer_create_from(&T->device.value, ON_DEVICE, entries * sizeof(double), A.value));
  return csr_destroy(&A);
}

PetscErrorCode triangles_create(Factors *F, const int *order, Place place, bool may_round,
                                Triangles *triangles) {
  PetscCall(PetscNew(triangles));
  Triangles T = *triangles;
  T->place = place;
  T->rows = F->nodes * F->size;
  if (T->rows == 0)
    return csr_destroy(&F->inverse);
  T->flops = 2.0 * F->start[F->nodes] * F->size * F->size - T->rows;
  T->inverse = F->inverse;
  F->inverse = (Csr){0};
  PetscCall(place == ON_HOST ? pack_for_host(F, may_round, T) : pack_for_device(F, T));
  if (T->inverse.rows)
    PetscCall(format_create(&T->inverse, place, false, &T->inverse_format));
  if (order)
    PetscCall(buffer_create_from(&T->order, place, T->rows * sizeof(int), order));
  if (order)
    PetscCall(buffer_create(&T->work[0], place, T->rows * sizeof(double)));
  if (place == ON_DEVICE || (order && T->inverse.rows))
    PetscCall(buffer_create(&T->work[1], place, T->rows * sizeof(double)));
  return PETSC_SUCCESS;
}

static PetscErrorCode sweep_destroy(Sweep *sweep) {
  PetscCall(PetscFree(sweep->count));
  PetscCall(PetscFree(sweep->distance));
  PetscCall(PetscFree(sweep->value));
  return PetscFree(sweep->adjacent);
}

PetscErrorCode triangles_destroy(Triangles *triangles) {
  Triangles T = *triangles;
  if (!T)
    return PETSC_SUCCESS;
  for (int k = 0; k < 2; k++) {
    sparse_plan_destroy(&T->device.plan[k]);
    buffer_destroy(&T->work[k]);
  }
  buffer_destroy(&T->order);
  buffer_destroy(&T->device.start);
  buffer_destroy(&T->device.column);
  buffer_destroy(&T->device.value);
  PetscCall(format_destroy(&T->inverse_format));
  PetscCall(csr_destroy(&T->inverse));
  PetscCall(PetscFree(T->sweeps.inverse));
  PetscCall(sweep_destroy(&T->sweeps.lower));
  PetscCall(sweep_destroy(&T->sweeps.upper));
  return PetscFree(*triangles);
}

/* b may be x if the second work array exists. */
static PetscErrorCode solve_in_order(Triangles T, const double *b, double *x) {
  double *spare = T->work[1].bytes ? buffer_write(&T->work[1], T->place) : x;
  if (T->inverse.rows) {
    double *scaled = T->place == ON_HOST || b == x ? spare : x;
    PetscCall(format_product(T->inverse_format, &(Product){.x = b, .alpha = 1, .y = scaled}));
    b = scaled;
  }
  if (T->place == ON_HOST) {
    sweeps_run(&T->sweeps, b, x);
    return PETSC_SUCCESS;
  }
  if (b != x)
    memory_copy(ON_DEVICE, x, ON_DEVICE, b, T->rows * sizeof(double));
  const DeviceCsr A = {.rows = T->rows,
                       .columns = T->rows,
                       .entries = T->device.entries,
                       .start = buffer_read(&T->device.start, ON_DEVICE),
                       .column = buffer_read(&T->device.column, ON_DEVICE),
                       .value = buffer_read(&T->device.value, ON_DEVICE)};
  PetscCall(device_triangular_solve(&T->device.plan[0], &A, TRIANGLE_UNIT_LOWER, x, spare));
  return device_triangular_solve(&T->device.plan[1], &A, TRIANGLE_UNIT_UPPER, spare, x);
}

PetscErrorCode triangles_solve(Triangles T, const double *b, double *x) {
  if (T->rows == 0)
    return PETSC_SUCCESS;
  log_work(T->place, T->flops, T->bytes);
  if (!T->order.bytes)
    return solve_in_order(T, b, x);
  const int *order = buffer_read(&T->order, T->place);
  double *work = buffer_write(&T->work[0], T->place);
  PetscCall(launch(T->place, &factor_reorder, T->rows, &(ReorderArgs){order, b, work}));
  PetscCall(solve_in_order(T, work, work));
  return launch(T->place, &factor_restore_order, T->rows, &(ReorderArgs){order, work, x});
}

bool triangles_are_rounded(Triangles T) {
  return T->sweeps.single;
}
