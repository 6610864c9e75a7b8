#include "ksp/pc/factor/gathered.h"
#include "device/vendor.h"

static PetscErrorCode plan_messages(PC pc, int rows, Gathered *gathered) {
  PetscInt *all;
  PetscCall(PetscMalloc1(rows, &all));
  for (int i = 0; i < rows; i++)
    all[i] = i;
  PetscCall(layout_create_halo(pc->object.comm, &pc->P->rows, 1, rows, all, &gathered->halo));
  PetscCall(buffer_create(&gathered->b, pc->P->place, rows * sizeof(double)));
  PetscCall(buffer_create(&gathered->x, pc->P->place, rows * sizeof(double)));
  return PetscFree(all);
}

PetscErrorCode gathered_matrix(PC pc, Gathered *gathered, const Csr **A) {
  PetscCall(factor_check_matrix(pc));
  PetscCheck(pc->P->rows.global < INT32_MAX, pc->object.comm, PETSC_ERR_INT_OVERFLOW,
             "PC type %s gathers the matrix on one rank, so it must have under 2^31 rows",
             pc->method->name);
  Mat whole = pc->P;
  if (pc->object.ranks > 1) {
    const bool solver = pc->object.rank == 0;
    const int rows = solver ? (int)pc->P->rows.global : 0;
    if (!gathered->halo)
      PetscCall(plan_messages(pc, rows, gathered));
    PetscCall(
        mat_gather(pc->P, solver ? PETSC_COMM_SELF : MPI_COMM_NULL, 0, rows, &gathered->whole));
    whole = gathered->whole;
  }
  const SplitCsr *csr = NULL;
  if (pc->object.rank == 0)
    PetscCall(mat_get_csr(whole, &csr));
  *A = csr ? &csr->diagonal : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode gathered_release(PC pc, Gathered *gathered) {
  PetscCall(MatDestroy(&gathered->whole));
  return mat_release_csr(pc->P);
}

PetscErrorCode gathered_apply(PC pc, Gathered *gathered, bool transpose, Vec r, Vec z,
                              PetscErrorCode (*solve)(PC pc, bool transpose, const double *b,
                                                      double *x)) {
  LOG_EVENT("MatSolve");
  PLACE_FOLLOWS(pc->P, pc->P->place, r, z);
  const Place on = gathered->place;
  const int rows = pc->object.rank == 0 ? (int)r->layout.global : 0;
  const double *b = vec_read(r, on);
  if (gathered->halo) {
    PetscCall(halo_begin(gathered->halo, HALO_TO_COPIES, on, b));
    PetscCall(halo_end(gathered->halo, INSERT_VALUES, buffer_write(&gathered->b, on)));
    b = buffer_read(&gathered->b, on);
  }
  double *x = gathered->halo ? buffer_write(&gathered->x, on) : vec_write(z, on);
  if (gathered->inverse.bytes) {
    const double *inverse = buffer_read(&gathered->inverse, on);
    PetscCall(dense_product(on, transpose, rows, rows, 1, inverse, rows, b, 0, x));
  } else if (rows > 0) {
    PetscCall(solve(pc, transpose, b, x));
  }
  if (!gathered->halo)
    return PETSC_SUCCESS;
  PetscCall(halo_begin(gathered->halo, HALO_TO_OWNERS, on, x));
  return halo_end(gathered->halo, INSERT_VALUES, vec_write(z, on));
}

PetscErrorCode gathered_destroy(Gathered *gathered) {
  buffer_destroy(&gathered->b);
  buffer_destroy(&gathered->x);
  buffer_destroy(&gathered->inverse);
  PetscCall(MatDestroy(&gathered->whole));
  return halo_destroy(&gathered->halo);
}
