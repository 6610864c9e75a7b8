/* The tentative interpolation: on each aggregate, the Q of a QR factorisation of the modes, whose R
   gives the coarse modes. R is the Cholesky factor of a sum over nodes, so an aggregate may lie on
   several ranks. */
#include "base/sort.h"
#include "ksp/pc/gamg/gamg.h"

/* A mode is dropped from an aggregate if the earlier ones leave less than this of its square. */
static const double DEPENDENT = 1e-13;

/* Turns G into the upper triangular R with R' R = G, and a zero row for each dependent mode. */
static void factor_gram(int modes, double *G) {
  for (int r = 0; r < modes; r++) {
    double *row = G + (size_t)r * modes;
    const double square = row[r];
    for (int c = r; c < modes; c++) {
      for (int k = 0; k < r; k++)
        row[c] -= G[k * modes + r] * G[k * modes + c];
    }
    const double scale = row[r] > DEPENDENT * square ? 1 / sqrt(row[r]) : 0;
    for (int c = 0; c < modes; c++)
      row[c] = c < r ? 0 : scale * row[c];
  }
}

/* Solves q R = b. q may start at or before b. */
static void divide_row(int modes, const double *R, const double *b, double *q) {
  for (int c = 0; c < modes; c++) {
    double rest = b[c];
    for (int k = 0; k < c; k++)
      rest -= q[k] * R[k * modes + c];
    q[c] = R[c * modes + c] != 0 ? rest / R[c * modes + c] : 0;
  }
}

/* Q's values take the place of the modes. */
static PetscErrorCode orthogonalize(const Nodal *A, const PetscInt *member_of, const Layout *coarse,
                                    Modes *modes, GlobalCsr *Q) {
  const int count = modes->count;
  const size_t area = (size_t)count * count;
  const int own = coarse->local / count;
  /* The aggregates that this rank's nodes belong to, and each node's place among them. */
  PetscInt aggregates = 0;
  SCRATCH(PetscInt, met, A->nodes);
  SCRATCH(PetscInt, place, A->nodes);
  for (int i = 0; i < A->nodes; i++) {
    met[aggregates] = member_of[i];
    aggregates += member_of[i] >= 0;
  }
  PetscCall(PetscSortRemoveDupsInt(&aggregates, met));
  for (int i = 0; i < A->nodes; i++)
    PetscCall(PetscFindInt(member_of[i], aggregates, met, &place[i]));
  Halo halo;
  PetscCall(
      node_halo_create(A->A->object.comm, coarse, count, (int)area, (int)aggregates, met, &halo));

  SCRATCH_ZEROS(double, share, aggregates *area);
  SCRATCH_ZEROS(double, R, own *area);
  for (int row = 0; row < Q->rows; row++) {
    const double *b = modes->value + (size_t)row * count;
    for (int r = 0; r < count && place[row / A->size] >= 0; r++) {
      double *G = share + place[row / A->size] * area;
      for (int c = r; c < count; c++)
        G[r * count + c] += b[r] * b[c];
    }
  }
  PetscCall(halo_begin(halo, HALO_TO_OWNERS, ON_HOST, share));
  PetscCall(halo_end(halo, ADD_VALUES, R));
  for (int node = 0; node < own; node++)
    factor_gram(count, R + node * area);
  PetscCall(halo_move(halo, HALO_TO_COPIES, area * sizeof(double), R, share));
  for (int row = 0; row < Q->rows; row++) {
    if (place[row / A->size] >= 0)
      divide_row(count, share + place[row / A->size] * area, modes->value + (size_t)row * count,
                 modes->value + Q->start[row]);
  }
  Q->value = modes->value;
  modes->value = R;
  R = NULL;
  return halo_destroy(&halo);
}

PetscErrorCode tentative_interpolation(const Nodal *A, const PetscInt *member_of,
                                       const Layout *coarse, Modes *modes, Mat *P) {
  LOG_EVENT("PCGAMGProl");
  const int count = modes->count;
  GlobalCsr Q;
  PetscCall(global_csr_create(A->nodes * A->size, (size_t)A->nodes * A->size * count, &Q));
  if (modes->value)
    PetscCall(PetscFree(Q.value));
  for (int i = 0, row = 0, next = 0; i < A->nodes; i++) {
    for (int r = 0; r < A->size; r++) {
      for (int c = 0; c < count && member_of[i] >= 0; c++, next++) {
        Q.column[next] = member_of[i] * count + c;
        if (Q.value)
          Q.value[next] = r == c;
      }
      Q.start[++row] = next;
    }
  }
  if (modes->value)
    PetscCall(orthogonalize(A, member_of, coarse, modes, &Q));
  *P = NULL;
  return mat_from_global(A->A->object.comm, &A->A->rows, coarse, A->A->place, &Q, P);
}
