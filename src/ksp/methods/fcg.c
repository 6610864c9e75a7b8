/* Flexible conjugate gradients, for a symmetric definite A and a preconditioner that changes from
   one application to the next. Each direction is made A-orthogonal to the last m:

       p = B r - sum of (B r . A p_k) / (p_k . A p_k) p_k
       alpha = p . r / p . A p,      x += alpha p,      r -= alpha A p

   m is the most that are kept or, by Notay's truncation, runs from 1 to that and begins again.

   Notay, Flexible conjugate gradients (2000). */
#include "base/sort.h"
#include "ksp/ksp.h"

const char *const KSPFCDTruncationTypes[] = {"STANDARD", "NOTAY", "KSPFCDTruncationType",
                                             "KSP_FCD_TRUNC_TYPE_", NULL};

typedef struct {
  PetscInt most;
  PetscInt preallocated;
  KSPFCDTruncationType truncation;
  /* The direction in the making, and then the earlier ones, the latest first. */
  VecList directions;
  VecList products;
  double *curvature;
  double *weight;
} Fcg;

/* Moves the `count` directions that the next iteration uses one place up. */
static PetscErrorCode make_way(KSP ksp, Fcg *fcg, int count) {
  const int room = (int)PetscMax(count, PetscMin(fcg->preallocated, fcg->most)) + 1;
  PetscCall(vec_list_grow(&fcg->directions, ksp->run.x, ksp->setup.place, room));
  PetscCall(vec_list_grow(&fcg->products, ksp->run.x, ksp->setup.place, room));
  PetscCall(GROW(fcg->curvature, room));
  PetscCall(GROW(fcg->weight, room));
  for (int k = count; k > 0; k--) {
    SWAP(fcg->directions.at[k], fcg->directions.at[k - 1]);
    SWAP(fcg->products.at[k], fcg->products.at[k - 1]);
    fcg->curvature[k] = fcg->curvature[k - 1];
  }
  return PETSC_SUCCESS;
}

/* Turns B r into the new direction, and steps along it. */
static PetscErrorCode descend(KSP ksp, Fcg *fcg, int count, Vec r, double *r_norm) {
  Vec p = fcg->directions.at[0], w = fcg->products.at[0];
  double dots[2];
  PetscCall(VecMDot(p, count, fcg->products.at + 1, fcg->weight));
  for (int k = 0; k < count; k++)
    fcg->weight[k] /= -fcg->curvature[k + 1];
  PetscCall(VecMAXPY(p, count, fcg->weight, fcg->directions.at + 1));
  PetscCall(ksp_multiply(ksp, p, w));
  PetscCall(VecMDot(p, 2, (Vec[]){r, w}, dots));
  const double curvature = fcg->curvature[0] = dots[1];
  if (!can_divide_by(curvature) || (count > 0 && (curvature > 0) != (fcg->curvature[1] > 0)))
    return ksp_break_down(ksp, curvature, KSP_DIVERGED_INDEFINITE_MAT);
  const double alpha = dots[0] / curvature;
  PetscCall(VecAXPY(ksp->run.x, alpha, p));
  return vec_combine_norm(r, 1, 1, &(double){-alpha}, &w, r_norm);
}

static PetscErrorCode solve(KSP ksp) {
  Fcg *fcg = ksp->data;
  Vec r;
  double norm;
  PetscCall(ksp_spare_residual(ksp, &r));
  PetscCall(ksp_first_residual(ksp, r));
  PetscCall(make_way(ksp, fcg, 0));
  /* If the tested norm does not need B r, that can wait, and the last one is saved. */
  const bool test_first =
      ksp->setup.norm_type == KSP_NORM_UNPRECONDITIONED || ksp->setup.norm_type == KSP_NORM_NONE;
  if (!test_first)
    PetscCall(ksp_precondition(ksp, r, fcg->directions.at[0]));
  PetscCall(ksp_measure(ksp, r, fcg->directions.at[0], &norm));
  PetscCall(ksp_begin(ksp, norm));
  for (int count = 0; !ksp->run.reason;) {
    if (test_first)
      PetscCall(ksp_precondition(ksp, r, fcg->directions.at[0]));
    PetscCall(descend(ksp, fcg, count, r, &norm));
    if (ksp->run.reason)
      break;
    if (count < fcg->most)
      count++;
    else if (fcg->truncation == KSP_FCD_TRUNC_TYPE_NOTAY)
      count = PetscMin(count, 1);
    PetscCall(make_way(ksp, fcg, count));
    if (!test_first)
      PetscCall(ksp_precondition(ksp, r, fcg->directions.at[0]));
    if (!test_first || ksp->run.pass.weights)
      PetscCall(ksp_measure(ksp, r, fcg->directions.at[0], &norm));
    PetscCall(ksp_step(ksp, norm));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode options(KSP ksp) {
  Fcg *fcg = ksp->data;
  PetscInt most = fcg->most, preallocated = fcg->preallocated;
  PetscCall(option_int(ksp, "-ksp_fcg_mmax", "The most earlier directions to keep", &most, NULL));
  PetscCall(option_int(ksp, "-ksp_fcg_nprealloc", "Directions to allocate before they are needed",
                       &preallocated, NULL));
  PetscCall(option_enum(ksp, "-ksp_fcg_truncation_type",
                        "Use all that are kept (standard), or ever more and then one again (notay)",
                        KSPFCDTruncationTypes, &fcg->truncation, NULL));
  PetscCall(KSPFCGSetNprealloc(ksp, preallocated));
  return KSPFCGSetMmax(ksp, most);
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  const Fcg *fcg = ksp->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "m_max=%" PetscInt_FMT "\n", fcg->most));
  return PetscViewerASCIIPrintf(viewer, "Using %s truncation strategy\n",
                                fcg->truncation ? "Notay's" : "standard");
}

static PetscErrorCode reset(KSP ksp) {
  Fcg *fcg = ksp->data;
  PetscCall(vec_list_clear(&fcg->directions));
  PetscCall(vec_list_clear(&fcg->products));
  PetscCall(PetscFree(fcg->curvature));
  return PetscFree(fcg->weight);
}

const KSPMethod ksp_fcg = {
    .name = KSPFCG,
    .data_bytes = sizeof(Fcg),
    .defaults = &(const Fcg){.most = 30, .truncation = KSP_FCD_TRUNC_TYPE_NOTAY},
    .norms = {[PC_LEFT] = ANY_NORM},
    .symmetric = true,
    .keeps_basis = true,
    .options = options,
    .solve = solve,
    .view = view,
    .reset = reset,
};

PetscErrorCode KSPFCGSetMmax(KSP ksp, PetscInt count) {
  KSP_TO_SET(Fcg, fcg, ksp, ksp_fcg);
  return take_limit("of -ksp_fcg_mmax", count, 30, &fcg->most);
}

PetscErrorCode KSPFCGSetNprealloc(KSP ksp, PetscInt count) {
  KSP_TO_SET(Fcg, fcg, ksp, ksp_fcg);
  return take_limit("of -ksp_fcg_nprealloc", count, 0, &fcg->preallocated);
}

PetscErrorCode KSPFCGSetTruncationType(KSP ksp, KSPFCDTruncationType type) {
  KSP_TO_SET(Fcg, fcg, ksp, ksp_fcg);
  CHECK_ENUM(type, KSP_FCD_TRUNC_TYPE_STANDARD, KSP_FCD_TRUNC_TYPE_NOTAY);
  fcg->truncation = type;
  return PETSC_SUCCESS;
}

static PetscErrorCode check_type(KSP ksp) {
  CHECK_OBJECT(ksp, ksp_class);
  PetscCheck(ksp->method == &ksp_fcg, ksp->object.comm, PETSC_ERR_ARG_WRONG,
             "The KSP has type %s, not fcg", ksp->object.type);
  return PETSC_SUCCESS;
}

#define FCG_GETTER(name, Type, field)                                                              \
  CHECKED_GETTER(name, KSP, ksp, PetscCall(check_type(ksp)), Type, ((Fcg *)ksp->data)->field)
FCG_GETTER(KSPFCGGetMmax, PetscInt, most)
FCG_GETTER(KSPFCGGetNprealloc, PetscInt, preallocated)
FCG_GETTER(KSPFCGGetTruncationType, KSPFCDTruncationType, truncation)
