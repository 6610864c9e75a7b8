#include "vec/layout.h"

#include <limits.h>

/* The copies of a layout count themselves in the word before the range. */
static PetscInt *copies(const Layout *layout) {
  return layout->range - 1;
}

/* Turns the sizes of the ranks, which stand at range + 1, into starts. */
static bool accumulate(Layout *layout) {
  layout->range[0] = 0;
  layout->signature = 1;
  for (int r = 1; r <= layout->ranks; r++) {
    if (layout->range[r] > INT_MAX ||
        __builtin_add_overflow(layout->range[r - 1], layout->range[r], &layout->range[r]))
      return false;
    layout->signature = (layout->signature ^ (uint64_t)layout->range[r]) * 0x9e3779b97f4a7c15U + 1;
    layout->signature ^= layout->signature >> 31U;
  }
  return true;
}

/* Every rank judges the wishes of all, so all give the same verdict. */
static PetscErrorCode settle_sizes(MPI_Comm comm, int ranks, PetscInt (*wish)[3], PetscInt *size) {
  PetscInt global = PETSC_DECIDE;
  double total = 0;
  for (int r = 0; r < ranks; r++) {
    const PetscInt n = wish[r][0];
    const PetscInt N = wish[r][1];
    const PetscInt block = wish[r][2];
    PetscCheck(n >= PETSC_DECIDE && N >= PETSC_DECIDE, comm, PETSC_ERR_ARG_OUTOFRANGE,
               "The size %" PetscInt_FMT
               " is negative. If it overflowed, configure --with-64-bit-indices",
               PetscMin(n, N));
    PetscCheck(n >= 0 || N >= 0, comm, PETSC_ERR_ARG_INCOMP,
               "The local and the global size cannot both be PETSC_DECIDE");
    PetscCheck(block > 0 && block <= INT_MAX && block == wish[0][2], comm, PETSC_ERR_ARG_OUTOFRANGE,
               "The block size %" PetscInt_FMT " must be positive, and the same on all ranks",
               block);
    PetscCheck((n < 0 ? N : n) % block == 0, comm, PETSC_ERR_ARG_SIZ,
               "The size %" PetscInt_FMT " is not a multiple of the block size %" PetscInt_FMT,
               n < 0 ? N : n, block);
    PetscCheck(N < 0 || global < 0 || N == global, comm, PETSC_ERR_ARG_SIZ,
               "The global size is %" PetscInt_FMT " on one rank and %" PetscInt_FMT " on another",
               global, N);
    global = PetscMax(global, N);
    size[r] = n >= 0 ? n : block * (N / block / ranks + (r < N / block % ranks));
    total += (double)size[r];
  }
  PetscCheck(global < 0 || total == (double)global, comm, PETSC_ERR_ARG_SIZ,
             "The local sizes add up to %.0f, not to the global size %" PetscInt_FMT, total,
             global);
  return PETSC_SUCCESS;
}

PetscErrorCode layout_create(MPI_Comm comm, PetscInt local, PetscInt global, PetscInt block,
                             Layout *layout) {
  const int rank = comm_rank(comm);
  Layout made = {.block = (int)block, .ranks = comm_size(comm)};
  PetscInt mine[3] = {local, global, block};
  PetscInt(*wish)[3] = &mine;
  if (made.ranks > 1) {
    PetscCall(PetscMalloc1(made.ranks, &wish));
    PetscCall(comm_allgather(comm, mine, sizeof mine, wish));
  }
  PetscCall(PetscMalloc1(made.ranks + 2, &made.range));
  *made.range++ = 1;
  const PetscErrorCode error = settle_sizes(comm, made.ranks, wish, made.range + 1);
  if (made.ranks > 1)
    PetscCall(PetscFree(wish));
  if (error || !accumulate(&made)) {
    layout_destroy(&made);
    PetscCall(error);
    SETERRQ(comm, PETSC_ERR_INT_OVERFLOW,
            "The size is past the index type. Configure --with-64-bit-indices, and use enough "
            "ranks that each has at most %d rows",
            INT_MAX);
  }
  made.first = made.range[rank];
  made.local = (int)(made.range[rank + 1] - made.first);
  made.global = made.range[made.ranks];
  *layout = made;
  return PETSC_SUCCESS;
}

void layout_copy(const Layout *from, Layout *to) {
  const Layout copy = *from;
  if (copy.range)
    ++*copies(&copy);
  layout_destroy(to);
  *to = copy;
}

void layout_destroy(Layout *layout) {
  if (layout->range && --*copies(layout) == 0) {
    PetscInt *memory = copies(layout);
    (void)PetscFree(memory);
  }
  *layout = (Layout){0};
}

PetscErrorCode layout_set_block(Layout *layout, PetscInt block) {
  PetscCheck(block > 0 && block <= INT_MAX, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The block size %" PetscInt_FMT " must be positive", block);
  for (int r = 0; r < layout->ranks; r++) {
    const PetscInt size = layout->range[r + 1] - layout->range[r];
    PetscCheck(size % block == 0, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
               "The local size %" PetscInt_FMT
               " of rank %d is not a multiple of the block size %" PetscInt_FMT,
               size, r, block);
  }
  layout->block = (int)block;
  return PETSC_SUCCESS;
}

int layout_owner(const Layout *layout, PetscInt index) {
  int low = 0;
  for (int high = layout->ranks; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (index < layout->range[middle])
      high = middle;
    else
      low = middle;
  }
  return low;
}

PetscErrorCode layout_create_halo(MPI_Comm comm, const Layout *layout, int width, int count,
                                  const PetscInt *item, Halo *halo) {
  int *owner;
  int *owner_index;
  PetscCall(PetscMalloc2(count, &owner, count, &owner_index));
  for (int c = 0, rank = 0; c < count; c++) {
    const PetscInt index = item[c] * width;
    if (index < layout->range[rank] || index >= layout->range[rank + 1])
      rank = layout_owner(layout, index);
    owner[c] = rank;
    owner_index[c] = (int)(index - layout->range[rank]) / width;
  }
  PetscCall(halo_create(comm, width, count, owner, owner_index, NULL, halo));
  return PetscFree2(owner, owner_index);
}

PetscErrorCode parcels_by_owner(MPI_Comm comm, const Layout *layout, size_t count,
                                size_t item_bytes, const void *items, Parcels *parcels) {
  int *owner;
  PetscCall(PetscMalloc1(count, &owner));
  /* Neighbouring items mostly share their owner. */
  int last = 0;
  for (size_t k = 0; k < count; k++) {
    const PetscInt index = *(const PetscInt *)((const char *)items + k * item_bytes);
    if (index < layout->range[last] || index >= layout->range[last + 1])
      last = layout_owner(layout, index);
    owner[k] = last;
  }
  PetscCall(parcels_group(comm, count, owner, item_bytes, items, parcels));
  return PetscFree(owner);
}

PetscErrorCode layout_route(MPI_Comm comm, const Layout *layout, size_t count, size_t item_bytes,
                            const void *items, Parcels *in) {
  Parcels out;
  PetscCall(parcels_by_owner(comm, layout, count, item_bytes, items, &out));
  PetscCall(comm_deliver(comm, item_bytes, &out, in));
  return parcels_destroy(&out);
}
