/* The sparse products of the set-up, by blocks, each in a single pass. */
#include "base/sort.h"
#include "comm/group.h"
#include "ksp/pc/gamg/gamg.h"

/* Calls function(..., size, width) with constants for the usual shapes of blocks. */
#define FOR_SHAPE(size, width, function, ...)                                                      \
  ((size) == 1 && (width) == 1   ? function(__VA_ARGS__, 1, 1)                                     \
   : (size) == 2 && (width) == 3 ? function(__VA_ARGS__, 2, 3)                                     \
   : (size) == 3 && (width) == 3 ? function(__VA_ARGS__, 3, 3)                                     \
   : (size) == 3 && (width) == 6 ? function(__VA_ARGS__, 3, 6)                                     \
   : (size) == 6 && (width) == 6 ? function(__VA_ARGS__, 6, 6)                                     \
                                 : function(__VA_ARGS__, size, width))

/* A row of blocks under construction. Between rows, `sum` and `listed` are all zero. */
typedef struct {
  double *sum;
  int *listed;
  int *list;
  int *sorted;
  int count;
} Accumulator;

enum { SORT_LANES = 8 };

static PetscErrorCode accumulator_create(int columns, size_t area, Accumulator *row) {
  row->count = 0;
  PetscCall(PetscCalloc2(columns * area, &row->sum, columns, &row->listed));
  return PetscMalloc2(columns + SORT_LANES, &row->list, columns, &row->sorted);
}

static PetscErrorCode accumulator_destroy(Accumulator *row) {
  return PetscFree4(row->sum, row->listed, row->list, row->sorted);
}

/* Adds `factor`, which is height x inner, times a row of blocks that are inner x width. There is no
   branch on whether a column is new, for no processor could predict it. */
KRILL_INLINE void accumulate(Accumulator *row, const double *restrict factor, int blocks,
                             const int *restrict column, const double *restrict value, int height,
                             int inner, int width) {
  int count = row->count;
  int *restrict list = row->list;
  int *restrict listed = row->listed;
  for (int k = 0; k < blocks; k++, value += inner * width) {
    const int j = column[k];
    list[count] = j;
    count += 1 - listed[j];
    listed[j] = 1;
    double *restrict sum = row->sum + (size_t)j * height * width;
    for (int r = 0; r < height; r++) {
      for (int c = 0; c < width; c++) {
        double total = sum[r * width + c];
        for (int e = 0; e < inner; e++)
          total += factor[r * inner + e] * value[e * width + c];
        sum[r * width + c] = total;
      }
    }
  }
  row->count = count;
}

KRILL_INLINE void add_row_of(Accumulator *row, const double *factor, const Csr *P, int j, int size,
                             int width) {
  const size_t first = P->start[j];
  accumulate(row, factor, P->start[j + 1] - P->start[j], P->column + first,
             P->value + first * size * width, size, size, width);
}

/* Counting the smaller columns takes more steps than sorting, but they vectorise. */
KRILL_INLINE void sort_columns(Accumulator *row) {
  typedef int Lanes __attribute__((vector_size(4 * SORT_LANES), aligned(4), may_alias));
  const int count = row->count;
  if (count > 256) {
    sort_ints(count, memcpy(row->sorted, row->list, count * sizeof(int)));
    return;
  }
  for (int first = 0; first < count; first += SORT_LANES) {
    const Lanes keys = *(const Lanes *)(row->list + first);
    Lanes smaller = {0};
    for (int k = 0; k < count; k++)
      smaller -= keys > row->list[k];
    for (int lane = 0; lane < SORT_LANES && first + lane < count; lane++)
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
  const int *more = extra ? extra->start + out->rows : NULL;
  size_t next = out->csr.start[out->rows];
  const size_t needed =
      next + (size_t)row->count * height * width + (more ? more[height] - *more : 0);
  if (needed > out->capacity)
    PetscCall(output_grow(out, needed));
  sort_columns(row);
  PetscInt *column = out->csr.column;
  double *value = out->csr.value;
  for (int r = 0; r < height; r++) {
    for (int k = 0, count = row->count; k < count; k++) {
      const int j = row->sorted[k];
      double *sum = row->sum + ((size_t)j * height + r) * width;
      row->listed[j] = 0;
      for (int c = 0; c < width; c++) {
        column[next] = global[j] * width + c;
        value[next++] = sum[c];
        sum[c] = 0;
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
  const size_t area = (size_t)size * size;
  Accumulator row = work->row;
  for (int i = 0; i < A->nodes; i++) {
    double step[MOST_MODES];
    double factor[MOST_MODES * MOST_MODES];
    double own[MOST_MODES * MOST_MODES];
    for (int r = 0; r < size; r++) {
      const double scale = work->strength->scale[i * size + r];
      step[r] = -work->damping * scale * fabs(scale);
      for (int c = 0; c < size; c++)
        own[r * size + c] = r == c;
    }
    for (int p = 0; p < 2 && work->strength->role[i] == NODE_ORDINARY; p++) {
      const Csr part = A->part[p];
      for (int k = part.start[i]; k < part.start[i + 1]; k++) {
        const int j = part.column[k] + (p ? A->nodes : 0);
        const bool kept = work->filter ? work->strength->weight[p][k] : j != i;
        for (int r = 0; r < size; r++) {
          for (int c = 0; c < size; c++)
            factor[r * size + c] = step[r] * part.value[k * area + r * size + c];
        }
        if (kept)
          add_row_of(&row, factor, &work->P->rows, j, size, width);
        for (size_t e = 0; e < area && !kept; e++)
          own[e] += factor[e];
      }
    }
    add_row_of(&row, own, &work->P->rows, i, size, width);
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
  PetscCall(accumulator_create(P->rows.columns, area, &work.row));
  PetscCall(output_create(A->nodes * A->size, 6 * area * A->nodes, &work.out));
  PetscCall(smooth(&work));
  PetscCall(accumulator_destroy(&work.row));
  *smoothed = NULL;
  return mat_from_global(P->P->object.comm, &P->P->rows, &P->P->columns, P->P->place, &work.out.csr,
                         smoothed);
}

/* A P is never held whole. Each of its rows is made when a coarse row first needs it, and its room
   is used again after the last, so with a good ordering the live rows stay in cache. */
typedef struct {
  int length; /* -1 until the row is made */
  int uses;   /* still to come */
  int place;  /* in the store, in slabs */
} KeptRow;

enum { SLAB = 4, RECYCLED_SLABS = 64 };

typedef struct {
  const Nodal *A;
  const Spread *P;
  /* The columns of P: for each, its rows and the positions of their blocks. */
  int *start;
  int (*entry)[2];
  KeptRow *kept;
  int *store_column;
  double *store_value;
  size_t slabs;
  size_t capacity;
  int vacant[RECYCLED_SLABS]; /* lists of free places by size, linked through store_column */
  Accumulator fine;
  Accumulator coarse;
} Galerkin;

static PetscErrorCode grow_store(Galerkin *work) {
  const size_t area = (size_t)work->A->size * work->P->width;
  PetscCheck(work->slabs <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "A level of gamg has too many entries on one rank: use more ranks");
  work->capacity = 2 * work->slabs;
  PetscCall(PetscRealloc(work->capacity * SLAB * sizeof(int), &work->store_column));
  return PetscRealloc(work->capacity * SLAB * area * sizeof(double), &work->store_value);
}

KRILL_INLINE PetscErrorCode make_fine_row(Galerkin *work, int i, int size, int width) {
  const Nodal *A = work->A;
  const size_t area = (size_t)size * width;
  Accumulator row = work->fine;
  for (int p = 0; p < 2; p++) {
    const Csr part = A->part[p];
    for (int k = part.start[i], end = part.start[i + 1]; k < end; k++)
      add_row_of(&row, part.value + (size_t)k * size * size, &work->P->rows,
                 part.column[k] + (p ? A->nodes : 0), size, width);
  }
  KeptRow *kept = work->kept + i;
  const int slabs = row.count / SLAB + 1;
  kept->length = row.count;
  if (slabs < RECYCLED_SLABS && work->vacant[slabs] >= 0) {
    kept->place = work->vacant[slabs];
    work->vacant[slabs] = work->store_column[(size_t)kept->place * SLAB];
  } else {
    kept->place = (int)work->slabs;
    work->slabs += slabs;
    if (work->slabs > work->capacity)
      PetscCall(grow_store(work));
  }
  int *restrict column = work->store_column + (size_t)kept->place * SLAB;
  double *restrict value = work->store_value + (size_t)kept->place * SLAB * area;
  for (int k = 0; k < row.count; k++) {
    const int j = column[k] = row.list[k];
    row.listed[j] = 0;
    for (size_t e = 0; e < area; e++) {
      value[k * area + e] = row.sum[j * area + e];
      row.sum[j * area + e] = 0;
    }
  }
  return PETSC_SUCCESS;
}

KRILL_INLINE PetscErrorCode make_coarse_rows(Galerkin *work, int first, int end,
                                             const GlobalCsr *extra, Output *out, int size,
                                             int width) {
  const size_t area = (size_t)size * width;
  Accumulator row = work->coarse;
  for (int node = first; node < end; node++) {
    for (int k = work->start[node]; k < work->start[node + 1]; k++) {
      KeptRow *kept = work->kept + work->entry[k][0];
      if (kept->length < 0)
        PetscCall(make_fine_row(work, work->entry[k][0], size, width));
      const double *block = work->P->rows.value + work->entry[k][1] * area;
      double factor[MOST_MODES * MOST_MODES];
      for (int r = 0; r < size; r++) {
        for (int c = 0; c < width; c++)
          factor[c * size + r] = block[r * width + c];
      }
      const size_t place = (size_t)kept->place * SLAB;
      accumulate(&row, factor, kept->length, work->store_column + place,
                 work->store_value + place * area, width, size, width);
      const int slabs = kept->length / SLAB + 1;
      if (--kept->uses == 0 && slabs < RECYCLED_SLABS) {
        work->store_column[place] = work->vacant[slabs];
        work->vacant[slabs] = kept->place;
      }
    }
    PetscCall(emit(&row, work->P->columns.global, extra, out, width, width));
  }
  return PETSC_SUCCESS;
}

KRILL_VECTORIZED static PetscErrorCode coarse_rows(Galerkin *work, int first, int end,
                                                   const GlobalCsr *extra, Output *out) {
  return FOR_SHAPE(work->A->size, work->P->width, make_coarse_rows, work, first, end, extra, out);
}

static PetscErrorCode list_columns(Galerkin *work) {
  const Csr *P = &work->P->rows;
  const int nodes = work->A->nodes;
  PetscCall(PetscCalloc1(P->columns + 2, &work->start));
  PetscCall(PetscMalloc2(P->start[nodes], &work->entry, nodes, &work->kept));
  int *next = work->start + 1;
  for (int k = 0; k < P->start[nodes]; k++)
    next[P->column[k] + 1]++;
  for (int j = 0; j < P->columns; j++)
    next[j + 1] += next[j];
  for (int i = 0; i < nodes; i++) {
    work->kept[i] = (KeptRow){.length = -1, .uses = P->start[i + 1] - P->start[i]};
    for (int k = P->start[i]; k < P->start[i + 1]; k++) {
      int *entry = work->entry[next[P->column[k]]++];
      entry[0] = i;
      entry[1] = k;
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
  PetscCall(coarse_rows(work, 0, nodes->below, NULL, &out));
  PetscCall(coarse_rows(work, nodes->below + nodes->own, nodes->count, NULL, &out));
  const int count = out.csr.start[rows];
  MatEntry *entry;
  int *owner;
  PetscCall(PetscCalloc2(count, &entry, count, &owner));
  for (int r = 0; r < rows; r++) {
    const int node = r / width + (r / width < nodes->below ? 0 : nodes->own);
    const PetscInt row = nodes->global[node] * width + r % width;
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
  memset(work.vacant, -1, sizeof work.vacant);
  PetscCall(list_columns(&work));
  PetscCall(accumulator_create(P->rows.columns, (size_t)A->size * P->width, &work.fine));
  PetscCall(accumulator_create(P->rows.columns, (size_t)P->width * P->width, &work.coarse));
  GlobalCsr received;
  Output out;
  PetscCall(trade_rows(&work, &received));
  PetscCall(output_create(layout->local, (size_t)60 * layout->local * P->width, &out));
  PetscCall(
      coarse_rows(&work, P->columns.below, P->columns.below + P->columns.own, &received, &out));
  PetscCall(global_csr_destroy(&received));
  PetscCall(accumulator_destroy(&work.fine));
  PetscCall(accumulator_destroy(&work.coarse));
  PetscCall(PetscFree5(work.start, work.entry, work.kept, work.store_column, work.store_value));
  return mat_from_global(P->P->object.comm, layout, layout, P->P->place, &out.csr, coarse);
}
