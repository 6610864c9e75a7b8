/* lu and cholesky: a direct solve on rank 0. They are one solver, which finds symmetry itself. */
#include "comm/comm.h"
#include "ksp/pc/factor/gathered.h"
#include "ksp/pc/factor/sparse_lu.h"
#include <float.h>

/* A device solves systems up to this size with a dense inverse, and larger ones on the host. */
enum { MOST_INVERTED = 2048 };

typedef struct {
  FactorSettings settings;
  Gathered gathered;
  SparseLU factors;
} Lu;

static PetscErrorCode try_inverse(Lu *lu, const Csr *A) {
  Buffer *inverse = &lu->gathered.inverse;
  bool accurate;
  PetscCall(buffer_resize(inverse, ON_HOST, sizeof(double) * A->rows * A->rows));
  PetscCall(sparse_lu_invert(lu->factors, A, buffer_write(inverse, ON_HOST), &accurate));
  if (accurate)
    buffer_read(inverse, ON_DEVICE);
  else
    buffer_destroy(inverse);
  return PETSC_SUCCESS;
}

static PetscErrorCode factorise(PC pc, const Csr *A) {
  Lu *lu = pc->data;
  FactorSettings *settings = &lu->settings;
  const bool known_singular = pc->P->null_space || pc->A->null_space;
  const bool may_pin = known_singular || settings->shift_type != MAT_SHIFT_NONE;
  /* Rounding leaves more of a zero pivot, the more rows have gone into it. */
  const double rounding = !may_pin ? 0 : (known_singular ? 100 : 1) * DBL_EPSILON * A->rows;
  int bad_row = first_row_not_finite(A);
  if (bad_row < 0)
    PetscCall(sparse_lu_factor(A, settings, fmax(settings->zero_pivot, rounding), may_pin,
                               &lu->factors, &bad_row));
  if (bad_row >= 0)
    factor_fail(pc, A, bad_row, bad_row);
  else if (bad_row == FACTORS_TOO_LARGE)
    pc_fail(pc, PC_FACTOR_OUTMEMORY,
            "the factors of these %d rows would not fit in memory (try -pc_type gamg or asm)",
            A->rows);
  else if (pc->P->place == ON_DEVICE && A->rows <= MOST_INVERTED)
    PetscCall(try_inverse(lu, A));
  return PETSC_SUCCESS;
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Lu *lu = pc->data;
  const Csr *A;
  if (new_pattern) {
    PetscCall(gathered_destroy(&lu->gathered));
    PetscCall(sparse_lu_destroy(&lu->factors));
  }
  PetscCall(gathered_matrix(pc, &lu->gathered, &A));
  if (A && A->rows > 0)
    PetscCall(factorise(pc, A));
  bool inverted = lu->gathered.inverse.bytes;
  if (pc->P->place == ON_DEVICE)
    PetscCall(comm_any(pc->object.comm, &inverted));
  lu->gathered.place = inverted ? ON_DEVICE : ON_HOST;
  return gathered_release(pc, &lu->gathered);
}

static PetscErrorCode solve(PC pc, bool transpose, const double *b, double *x) {
  Lu *lu = pc->data;
  sparse_lu_solve(lu->factors, transpose, b, x);
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  Lu *lu = pc->data;
  return gathered_apply(pc, &lu->gathered, transpose, r, z, solve);
}

static PetscErrorCode get_pivots(PC pc, Vec pivots) {
  Lu *lu = pc->data;
  Gathered *gathered = &lu->gathered;
  double *pivot = gathered->halo ? buffer_write(&gathered->x, ON_HOST) : vec_write(pivots, ON_HOST);
  if (lu->factors)
    sparse_lu_pivots(lu->factors, pivot);
  if (!gathered->halo)
    return PETSC_SUCCESS;
  return halo_move(gathered->halo, HALO_TO_OWNERS, sizeof(double), pivot,
                   vec_write(pivots, ON_HOST));
}

static PetscErrorCode create(PC pc) {
  Lu *lu = pc->data;
  lu->settings.get_pivots = get_pivots;
  lu->settings.ordering = ORDER_AMD;
  return factor_create(pc);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Lu *lu = pc->data;
  PetscCall(factor_view(pc, viewer));
  if (pc->object.ranks > 1)
    PetscCall(PetscViewerASCIIPrintf(viewer, "gathered on rank 0\n"));
  return lu->factors && !pc->failure ? sparse_lu_view(lu->factors, viewer) : PETSC_SUCCESS;
}

static PetscErrorCode reset(PC pc) {
  Lu *lu = pc->data;
  PetscCall(factor_forget_shown(pc));
  PetscCall(sparse_lu_destroy(&lu->factors));
  return gathered_destroy(&lu->gathered);
}

#define DIRECT_METHOD(type)                                                                        \
  {                                                                                                \
    .name = (type), .data_bytes = sizeof(Lu), .direct = true, .create = create,                    \
    .options = factor_options, .setup = setup, .apply = apply, .view = view, .reset = reset        \
  }

const PCMethod pc_lu = DIRECT_METHOD(PCLU);
const PCMethod pc_cholesky = DIRECT_METHOD(PCCHOLESKY);
