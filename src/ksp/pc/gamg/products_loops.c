/* The sparse products of the set-up, by blocks, each in a single pass. */
#include "base/sort.h"
#include "ksp/pc/gamg/gamg.h"
#include "mat/format/quad.h"

/* Calls function(..., size, width) with constants for the usual shapes of blocks. */
#define FOR_SHAPE(size, width, function, ...)                                                      \
  ((size) == 1 && (width) == 1   ? function(__VA_ARGS__, 1, 1)                                     \
   : (size) == 2 && (width) == 3 ? function(__VA_ARGS__, 2, 3)                                     \
   : (size) == 3 && (width) == 3 ? function(__VA_ARGS__, 3, 3)                                     \
   : (size) == 3 && (width) == 6 ? function(__VA_ARGS__, 3, 6)                                     \
   : (size) == 6 && (width) == 6 ? function(__VA_ARGS__, 6, 6)                                     \
                                 : function(__VA_ARGS__, size, width))

enum { LANES = 8, QUEUE = 256 };
typedef int Lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

/* Blocks under construction lie by columns, each padded to whole vectors. */
KRILL_INLINE size_t pitch_of(int height) {
  return height == 1 ? 1 : (size_t)(height + 3) / 4 * 4;
}

/* A row of blocks under construction. Between rows, `sum` and `listed` are all zero.

   Single numbers first wait in a queue. Rows are short and irregular, so mispredicted branches
   would cost far more than the arithmetic: the queue is filled and emptied almost without any. */
typedef struct {
  double *sum;
  uint8_t *listed;
  int *list;
  int *sorted;
  int count;
  int queued;
  int *queue_column;
  double *queue_value;
} Accumulator;

static PetscErrorCode accumulator_create(int columns, size_t area, Accumulator *row) {
  *row = (Accumulator){0};
  PetscCall(PetscCalloc2(columns * area, &row->sum, columns, &row->listed));
  PetscCall(PetscMalloc2(QUEUE + LANES, &row->queue_column, QUEUE + LANES, &row->queue_value));
  return PetscMalloc2(columns + LANES, &row->list, columns, &row->sorted);
}

static PetscErrorCode accumulator_destroy(Accumulator *row) {
  return PetscFree6(row->sum, row->listed, row->list, row->sorted, row->queue_column,
                    row->queue_value);
}

KRILL_INLINE void empty_queue(Accumulator *row) {
  for (int first = 0; first < row->queued; first += 64) {
    const int *column = row->queue_column + first;
    const double *value = row->queue_value + first;
    uint64_t known = 0;
    const int length = PetscMin(64, row->queued - first);
    for (int k = length - 1; k >= 0; k--) {
      const int j = column[k];
      known = 2 * known + row->listed[j];
      row->listed[j] = 1;
      row->sum[j] += value[k];
    }
    for (uint64_t fresh = ~known & UINT64_MAX >> (64 - length); fresh; fresh &= fresh - 1)
      row->list[row->count++] = column[__builtin_ctzll(fresh)];
  }
  row->queued = 0;
}

KRILL_INLINE void enqueue(Accumulator *row, double factor, const Csr *B, int k, int end,
                          int offset) {
  if (B->start[B->rows] <= B->rows && end - k == 1 && row->queued < QUEUE) {
    row->queue_column[row->queued] = B->column[k] + offset;
    row->queue_value[row->queued++] = factor * B->value[k];
    return;
  }
  do {
    int *column = row->queue_column + row->queued;
    double *value = row->queue_value + row->queued;
    const int length = PetscMin(LANES, end - k);
    if (k <= B->start[B->rows] - LANES) {
      *(Lanes *)column = *(const Lanes *)(B->column + k) + offset;
      *(Quad *)value = factor * *(const Quad *)(B->value + k);
      *(Quad *)(value + 4) = factor * *(const Quad *)(B->value + k + 4);
    } else {
      for (int e = 0; e < length; e++) {
        column[e] = B->column[k + e] + offset;
        value[e] = factor * B->value[k + e];
      }
    }
    row->queued += length;
    if (row->queued >= QUEUE)
      empty_queue(row);
    k += LANES;
  } while (k < end);
}

/* Adds `factor`, which is height x inner and lies as the sums do, times row i of B, whose blocks
   are inner x width and whose columns count from `offset`. */
KRILL_INLINE void accumulate(Accumulator *row, const double *restrict factor, const Csr *B, int i,
                             int offset, int height, int inner, int width) {
  const size_t pitch = pitch_of(height);
  const int end = B->start[i + 1];
  if (B->start[i] == end)
    return;
  if (height * inner * width == 1) {
    enqueue(row, *factor, B, B->start[i], end, offset);
    return;
  }
  for (int k = B->start[i]; k < end; k++) {
    const int j = B->column[k] + offset;
    if (!row->listed[j])
      row->list[row->count++] = j;
    row->listed[j] = 1;
    const Block block = block_at(B, i, k, inner, width);
    const double *restrict value = block.value;
    double *restrict sum = row->sum + j * pitch * width;
    for (int c = 0; c < width; c++) {
      for (size_t r = 0; r < pitch && height > 1; r += 4) {
        Quad total = *(Quad *)(sum + c * pitch + r);
        for (int e = 0; e < inner; e++)
          total += *(const Quad *)(factor + e * pitch + r) * value[e * block.stride + c];
        *(Quad *)(sum + c * pitch + r) = total;
      }
      for (int e = 0; e < inner && height == 1; e++)
        sum[c] += factor[e] * value[e * block.stride + c];
    }
  }
}

KRILL_INLINE void prefetch_row(const Csr *B, int i, size_t area) {
  __builtin_prefetch(B->column + B->start[i]);
  __builtin_prefetch(B->value + B->start[i] * area);
  __builtin_prefetch(B->value + B->start[i] * area + LANES - 1);
}

KRILL_INLINE void add_row_of(Accumulator *row, const double *factor, const Csr P[2], int j,
                             int height, int size, int width) {
  if (j < P[0].rows)
    accumulate(row, factor, &P[0], j, 0, height, size, width);
  accumulate(row, factor, &P[1], j, 0, height, size, width);
}

/* Counting the smaller columns takes more steps than sorting, but they vectorise. */
KRILL_INLINE void sort_columns(Accumulator *row) {
  const int count = row->count;
  if (count > 256) {
    sort_ints(count, memcpy(row->sorted, row->list, count * sizeof(int)));
    return;
  }
  for (int first = 0; first < count; first += LANES) {
    const Lanes keys = *(const Lanes *)(row->list + first);
    Lanes smaller = {0};
    for (int k = 0; k < count; k++)
      smaller -= keys > row->list[k];
    for (int lane = 0; lane < LANES && first + lane < count; lane++)
      row->sorted[smaller[lane]] = keys[lane];
  }
}

/* Rows of points, made one after another. */
typedef struct {
  GlobalCsr csr;
  int rows;
  size_t capacity;
} Output;

static PetscErrorCode output_create(int rows, size_t guess, Output *out) {
  *out = (Output){.capacity = PetscMin(guess, INT32_MAX)};
  return global_csr_create(rows, out->capacity, &out->csr);
}

static PetscErrorCode output_grow(Output *out, size_t needed) {
  PetscCheck(needed <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "A level of gamg has over 2^31 entries on one rank: use more ranks");
  out->capacity = PetscMin(2 * needed, INT32_MAX);
  PetscCall(PetscRealloc(out->capacity * sizeof(PetscInt), &out->csr.column));
  return PetscRealloc(out->capacity * sizeof(double), &out->csr.value);
}

/* Empties the accumulator into `height` rows, each followed by its entries in `extra`, if any. */
KRILL_INLINE PetscErrorCode emit(Accumulator *row, const PetscInt *global, const GlobalCsr *extra,
                                 Output *out, int height, int width) {
  empty_queue(row);
  const int *more = extra ? extra->start + out->rows : NULL;
  size_t next = out->csr.start[out->rows];
  const size_t needed =
      next + (size_t)row->count * height * width + (more ? more[height] - *more : 0);
  if (needed > out->capacity)
    PetscCall(output_grow(out, needed));
  sort_columns(row);
  const size_t pitch = pitch_of(height);
  PetscInt *column = out->csr.column;
  double *value = out->csr.value;
  for (int r = 0; r < height; r++) {
    for (int k = 0, count = row->count; k < count; k++) {
      const int j = row->sorted[k];
      double *sum = row->sum + j * pitch * width + r;
      row->listed[j] = 0;
      for (int c = 0; c < width; c++) {
        column[next] = global[j] * width + c;
        value[next++] = sum[c * pitch];
        sum[c * pitch] = 0;
      }
    }
    for (int k = more ? more[r] : 0; more && k < more[r + 1]; k++) {
      column[next] = extra->column[k];
      value[next++] = extra->value[k];
    }
    out->csr.start[++out->rows] = (int)next;
  }
  row->count = 0;
  return PETSC_SUCCESS;
}

typedef struct {
  const Nodal *A;
  const Strength *strength;
  bool filter;
  double damping;
  const Spread *P;
  Accumulator row;
  Output out;
} Smoothing;

KRILL_INLINE PetscErrorCode smooth_rows(Smoothing *work, int size, int width) {
  const Nodal *A = work->A;
  const size_t pitch = pitch_of(size);
  const size_t area = pitch * size;
  const Csr P[2] = {work->P->part[0], work->P->part[1]};
  Accumulator row = work->row;
  double step[MOST_MODES];
  double factor[MOST_MODES * MOST_MODES];
  double own[MOST_MODES * MOST_MODES];
  for (size_t e = 0; e < area; e++)
    own[e] = factor[e] = 0;
  for (int i = 0; i < A->nodes; i++) {
    for (int r = 0; r < size; r++) {
      const double scale = work->strength->scale[i * size + r];
      step[r] = -work->damping * scale * fabs(scale);
      for (int c = 0; c < size; c++)
        own[c * pitch + r] = r == c;
    }
    for (int p = 0; p < 2 && work->strength->role[i] == NODE_ORDINARY; p++) {
      const Csr part = A->part[p];
      for (int k = part.start[i]; k < part.start[i + 1]; k++) {
        const int j = part.column[k] + (p ? A->nodes : 0);
        const bool kept = work->filter ? work->strength->weight[p][k] : j != i;
        const Block block = block_at(&part, i, k, size, size);
        for (int r = 0; r < size; r++) {
          for (int c = 0; c < size; c++)
            factor[c * pitch + r] = step[r] * block.value[r * block.stride + c];
        }
        if (kept)
          add_row_of(&row, factor, P, j, size, size, width);
        for (size_t e = 0; e < area && !kept; e++)
          own[e] += factor[e];
      }
    }
    add_row_of(&row, own, P, i, size, size, width);
    PetscCall(emit(&row, work->P->columns.global, NULL, &work->out, size, width));
  }
  return PETSC_SUCCESS;
}

KRILL_VECTORIZED static PetscErrorCode smooth(Smoothing *work) {
  return FOR_SHAPE(work->A->size, work->P->width, smooth_rows, work);
}

PetscErrorCode smooth_interpolation(const Nodal *A, const Strength *strength, bool filter,
                                    double damping, const Spread *P, Mat *smoothed) {
  LOG_EVENT("PCGAMGOpt");
  const size_t area = (size_t)A->size * P->width;
  Smoothing work = {.A = A, .strength = strength, .filter = filter, .damping = damping, .P = P};
  PetscCall(accumulator_create(P->columns.count, pitch_of(A->size) * P->width, &work.row));
  PetscCall(output_create(A->nodes * A->size, 6 * area * A->nodes, &work.out));
  PetscCall(smooth(&work));
  PetscCall(accumulator_destroy(&work.row));
  *smoothed = NULL;
  return mat_from_global(P->P->object.comm, &P->P->rows, &P->P->columns, P->P->place, &work.out.csr,
                         smoothed);
}

/* Each row of P' A is made, multiplied by P and forgotten, so no product is ever held whole. */
typedef struct {
  const Nodal *A;
  const Spread *P;
  /* The columns of P: for each, its rows and the places of their blocks, ~k in the second part. */
  int *start;
  int (*entry)[2];
  Accumulator fine;
  Accumulator coarse;
} Galerkin;

KRILL_INLINE PetscErrorCode make_coarse_rows(Galerkin *work, int first, int end,
                                             const GlobalCsr *extra, Output *out, int size,
                                             int width) {
  const size_t pitch = pitch_of(width);
  const size_t area = pitch * size;
  const Csr A[2] = {work->A->part[0], work->A->part[1]};
  const Csr P[2] = {work->P->part[0], work->P->part[1]};
  Accumulator fine = work->fine;
  Accumulator coarse = work->coarse;
  for (int node = first; node < end; node++) {
    for (int k = work->start[node], last = work->start[node + 1]; k < last; k++)
      prefetch_row(&A[0], work->entry[k][0], (size_t)size * size);
    for (int k = work->start[node], last = work->start[node + 1]; k < last; k++) {
      const int i = work->entry[k][0];
      const int place = work->entry[k][1];
      const Block block = place >= 0 ? block_at(&P[0], i, place, size, width)
                                     : block_at(&P[1], i, ~place, size, width);
      double factor[MOST_MODES * MOST_MODES];
      for (int r = 0; r < size; r++) {
        for (size_t c = 0; c < pitch; c++)
          factor[r * pitch + c] = (int)c < width ? block.value[r * block.stride + c] : 0;
      }
      accumulate(&fine, factor, &A[0], i, 0, width, size, size);
      accumulate(&fine, factor, &A[1], i, A[0].rows, width, size, size);
    }
    empty_queue(&fine);
    for (int k = 0; k < fine.count; k++)
      prefetch_row(&P[0], PetscMin(fine.list[k], P[0].rows), (size_t)size * width);
    for (int k = 0; k < fine.count; k++) {
      const int j = fine.list[k];
      add_row_of(&coarse, fine.sum + j * area, P, j, width, size, width);
      fine.listed[j] = 0;
      for (size_t e = 0; e < area; e++)
        fine.sum[j * area + e] = 0;
    }
    fine.count = 0;
    PetscCall(emit(&coarse, work->P->columns.global, extra, out, width, width));
  }
  return PETSC_SUCCESS;
}

KRILL_VECTORIZED static PetscErrorCode coarse_rows(Galerkin *work, int first, int end,
                                                   const GlobalCsr *extra, Output *out) {
  return FOR_SHAPE(work->A->size, work->P->width, make_coarse_rows, work, first, end, extra, out);
}

static PetscErrorCode list_columns(Galerkin *work) {
  const Csr *P = work->P->part;
  const int nodes = work->A->nodes;
  PetscCall(PetscCalloc1(work->P->columns.count + 2, &work->start));
  PetscCall(PetscMalloc1((size_t)P[0].start[nodes] + P[1].start[nodes], &work->entry));
  int *next = work->start + 1;
  for (int p = 0; p < 2; p++) {
    for (int k = 0, end = P[p].start[nodes]; k < end; k++)
      next[P[p].column[k] + 1]++;
  }
  for (int j = 0; j < work->P->columns.count; j++)
    next[j + 1] += next[j];
  for (int p = 0; p < 2; p++) {
    for (int i = 0; i < nodes; i++) {
      for (int k = P[p].start[i], end = P[p].start[i + 1]; k < end; k++) {
        int *entry = work->entry[next[P[p].column[k]]++];
        entry[0] = i;
        entry[1] = p ? ~k : k;
      }
    }
  }
  return PETSC_SUCCESS;
}

/* Works out this rank's share of the coarse rows that others own, and trades it for theirs. */
static PetscErrorCode trade_rows(Galerkin *work, GlobalCsr *received) {
  const Numbering *nodes = &work->P->columns;
  const Layout *layout = &work->P->P->columns;
  const int width = work->P->width;
  const int rows = (nodes->count - nodes->own) * width;
  Output out;
  PetscCall(output_create(rows, (size_t)20 * rows * width, &out));
  PetscCall(coarse_rows(work, nodes->own, nodes->count, NULL, &out));
  const int count = out.csr.start[rows];
  MatEntry *entry;
  int *owner;
  PetscCall(PetscCalloc2(count, &entry, count, &owner));
  for (int r = 0; r < rows; r++) {
    const PetscInt row = nodes->global[nodes->own + r / width] * width + r % width;
    const int rank = layout_owner(layout, row);
    for (int k = out.csr.start[r]; k < out.csr.start[r + 1]; k++) {
      entry[k] = (MatEntry){row, out.csr.column[k], out.csr.value[k]};
      owner[k] = rank;
    }
  }
  Parcels in;
  PetscCall(comm_route(work->P->P->object.comm, count, owner, sizeof *entry, entry, &in));
  PetscCall(PetscFree2(entry, owner));
  PetscCall(global_csr_destroy(&out.csr));

  entry = in.items;
  PetscCall(global_csr_create(layout->local + 1, parcels_items(&in), received));
  int *next = received->start + 1;
  PetscCall(PetscArrayzero(next, layout->local + 1));
  for (size_t k = 0; k < parcels_items(&in); k++)
    next[entry[k].row - layout->first + 1]++;
  for (int i = 0; i < layout->local; i++)
    next[i + 1] += next[i];
  for (size_t k = 0; k < parcels_items(&in); k++) {
    const int at = next[entry[k].row - layout->first]++;
    received->column[at] = entry[k].column;
    received->value[at] = entry[k].value;
  }
  return parcels_destroy(&in);
}

PetscErrorCode galerkin_product(const Nodal *A, const Spread *P, Mat *coarse) {
  LOG_EVENT("MatPtAP");
  const Layout *layout = &P->P->columns;
  Galerkin work = {.A = A, .P = P};

  PetscCall(list_columns(&work));
  PetscCall(accumulator_create(A->nodes + A->ghosts, A->size * pitch_of(P->width), &work.fine));
  PetscCall(accumulator_create(P->columns.count, P->width * pitch_of(P->width), &work.coarse));
  GlobalCsr received;
  Output out;
  PetscCall(trade_rows(&work, &received));
  PetscCall(output_create(layout->local, (size_t)60 * layout->local * P->width, &out));
  PetscCall(coarse_rows(&work, 0, P->columns.own, &received, &out));
  PetscCall(global_csr_destroy(&received));
  PetscCall(accumulator_destroy(&work.fine));
  PetscCall(accumulator_destroy(&work.coarse));
  PetscCall(PetscFree2(work.start, work.entry));
  return mat_from_global(P->P->object.comm, layout, layout, P->P->place, &out.csr, coarse);
}
