/* The tentative interpolation: on each aggregate, the Q of a QR factorisation of the modes, whose R
   gives the coarse modes. R is the Cholesky factor of a sum over nodes, so an aggregate may lie on
   several ranks. */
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

/* Solves q R = b. */
static void divide_row(int modes, const double *R, const double *b, double *q) {
  for (int c = 0; c < modes; c++) {
    double rest = b[c];
    for (int k = 0; k < c; k++)
      rest -= q[k] * R[k * modes + c];
    q[c] = R[c * modes + c] != 0 ? rest / R[c * modes + c] : 0;
  }
}

static PetscErrorCode orthogonalize(const Nodal *A, const PetscInt *member_of, const Layout *coarse,
                                    Modes *modes, GlobalCsr *Q) {
  const int count = modes->count;
  const size_t area = (size_t)count * count;
  const int own = coarse->local / count;
  Numbering met; /* the aggregates of this rank's nodes */
  PetscInt *others;
  Halo halo;
  PetscCall(PetscMalloc1(A->nodes, &others));
  PetscCall(PetscArraycpy(others, member_of, A->nodes));
  PetscCall(numbering_create(coarse->first / count, own, A->nodes, others, &met));
  PetscCall(
      node_halo_create(A->A->object.comm, coarse, count, (int)area, met.count, met.global, &halo));

  double *share;
  double *R;
  PetscCall(PetscCalloc2(met.count * area, &share, own * area, &R));
  for (int row = 0; row < Q->rows; row++) {
    if (member_of[row / A->size] < 0)
      continue;
    const double *b = modes->value + (size_t)row * count;
    double *G = share + numbering_find(&met, member_of[row / A->size]) * area;
    for (int r = 0; r < count; r++) {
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
    if (member_of[row / A->size] >= 0)
      divide_row(count, share + numbering_find(&met, member_of[row / A->size]) * area,
                 modes->value + (size_t)row * count, Q->value + Q->start[row]);
  }
  PetscCall(PetscFree4(modes->value, share, others, met.global));
  modes->value = R;
  return halo_destroy(&halo);
}

PetscErrorCode tentative_interpolation(const Nodal *A, const PetscInt *member_of,
                                       const Layout *coarse, Modes *modes, Mat *P) {
  LOG_EVENT("PCGAMGProl");
  const int count = modes->count;
  GlobalCsr Q;
  PetscCall(global_csr_create(A->nodes * A->size, (size_t)A->nodes * A->size * count, &Q));
  for (int i = 0, row = 0, next = 0; i < A->nodes; i++) {
    for (int r = 0; r < A->size; r++) {
      for (int c = 0; c < count && member_of[i] >= 0; c++) {
        Q.column[next] = member_of[i] * count + c;
        Q.value[next++] = r == c;
      }
      Q.start[++row] = next;
    }
  }
  if (modes->value)
    PetscCall(orthogonalize(A, member_of, coarse, modes, &Q));
  *P = NULL;
  return mat_from_global(A->A->object.comm, &A->A->rows, coarse, A->A->place, &Q, P);
}
