/* svd: the pseudo-inverse of a small matrix, which may be singular. */
#include "ksp/lapack.h"
#include "ksp/pc/factor/gathered.h"
#include "sys/options.h"
#include <cblas.h>

/* Beyond this, LAPACK's work space outgrows its 32-bit counts. */
enum { MOST_ROWS = 15000 };

typedef struct {
  Gathered gathered;
  double zero;        /* singular values under this share of the largest count as zero */
  PetscInt most_rank; /* 0 for no limit */
  bool monitor;
  int rank;
} Svd;

static PetscErrorCode report(PC pc, int n, const double *sigma) {
  const Svd *svd = pc->data;
  return PetscPrintf(PETSC_COMM_SELF,
                     "    SVD: condition number %14.12e, %d of %d singular values are (nearly) "
                     "zero\n",
                     sigma[0] / sigma[n - 1], n - svd->rank, n);
}

/* `dense` brings the matrix and takes its pseudo-inverse. */
static PetscErrorCode pseudo_invert(PC pc, int n, double *dense) {
  Svd *svd = pc->data;
  const size_t area = (size_t)n * n;
  const int work_length = 4 * n * n + 7 * n;
  double *U;
  double *VT;
  double *sigma;
  double *work;
  int *integers;
  int info;
  PetscCall(PetscMalloc5(area, &U, area, &VT, n, &sigma, work_length, &work, 8 * n, &integers));
  dgesdd_("S", &n, &n, dense, &n, sigma, U, &n, VT, &n, work, &work_length, integers, &info, 1);
  if (info == 0) {
    const PetscInt most = svd->most_rank > 0 ? PetscMin(svd->most_rank, n) : n;
    for (svd->rank = 0; svd->rank < most && sigma[svd->rank] > svd->zero * sigma[0]; svd->rank++)
      cblas_dscal(n, 1 / sigma[svd->rank], U + (size_t)svd->rank * n, 1);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasTrans, n, n, svd->rank, 1, VT, n, U, n, 0, dense,
                n);
    log_work(ON_HOST, 22.0 * n * n * n, 56.0 * n * n);
    if (svd->monitor)
      PetscCall(report(pc, n, sigma));
  } else {
    pc_fail(pc, PC_FACTOR_OTHER, "the singular value decomposition did not converge");
  }
  return PetscFree5(U, VT, sigma, work, integers);
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Svd *svd = pc->data;
  PetscCheck(pc->P->rows.global <= MOST_ROWS, pc->object.comm, PETSC_ERR_ARG_SIZ,
             "PC type svd is dense, and takes at most %d rows, not %" PetscInt_FMT
             ": try -pc_type lu -pc_factor_shift_type nonzero",
             MOST_ROWS, pc->P->rows.global);
  if (new_pattern)
    PetscCall(gathered_destroy(&svd->gathered));
  const Csr *A;
  PetscCall(gathered_matrix(pc, &svd->gathered, &A));
  svd->gathered.place = pc->P->place;
  if (A && A->rows > 0) {
    Buffer *inverse = &svd->gathered.inverse;
    if (!inverse->bytes)
      PetscCall(buffer_create(inverse, ON_HOST, sizeof(double) * A->rows * A->rows));
    double *dense = memset(buffer_write(inverse, ON_HOST), 0, inverse->bytes);
    for (int i = 0; i < A->rows; i++) {
      for (int k = A->start[i]; k < A->start[i + 1]; k++)
        dense[(size_t)A->column[k] * A->rows + i] = A->value[k];
    }
    const int bad_row = first_row_not_finite(A);
    if (bad_row >= 0)
      factor_fail(pc, A, bad_row, bad_row);
    else
      PetscCall(pseudo_invert(pc, A->rows, dense));
    buffer_read(inverse, pc->P->place);
  }
  return gathered_release(pc, &svd->gathered);
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  Svd *svd = pc->data;
  return gathered_apply(pc, &svd->gathered, transpose, r, z, NULL);
}

static PetscErrorCode create(PC pc) {
  Svd *svd = pc->data;
  svd->zero = 1e-12;
  return PETSC_SUCCESS;
}

static PetscErrorCode options(PC pc) {
  Svd *svd = pc->data;
  Svd wanted = *svd;
  PetscCall(option_real(pc, "-pc_svd_zero_sing",
                        "Singular values under this share of the largest count as zero",
                        &wanted.zero, NULL));
  PetscCall(option_int(pc, "-pc_svd_ess_rank", "Most singular values to keep; 0 for all",
                       &wanted.most_rank, NULL));
  PetscCall(option_bool(pc, "-pc_svd_monitor", "Print the condition number and the nullity",
                        &svd->monitor, NULL));
  PetscCall(CHANGE(pc, svd->zero, wanted.zero));
  return CHANGE(pc, svd->most_rank, wanted.most_rank);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Svd *svd = pc->data;
  return PetscViewerASCIIPrintf(viewer,
                                "singular values under %g of the largest count as zero; %d kept\n",
                                svd->zero, svd->rank);
}

static PetscErrorCode reset(PC pc) {
  Svd *svd = pc->data;
  return gathered_destroy(&svd->gathered);
}

const PCMethod pc_svd = {.name = PCSVD,
                         .data_bytes = sizeof(Svd),
                         .create = create,
                         .options = options,
                         .setup = setup,
                         .apply = apply,
                         .view = view,
                         .reset = reset};
