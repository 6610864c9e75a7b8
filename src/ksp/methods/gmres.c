/* The restarted methods that minimise the residual over a Krylov space.

   GMRES: with M = B A on the left or A B on the right, Arnoldi's process gives an orthonormal basis
   V and a Hessenberg matrix H with M V_m = V_m+1 H, where v_1 = r / |r|. Givens rotations find the
   y that minimises ||r| e_1 - H y|, and x gains V_m y, or B V_m y on the right.

   FGMRES keeps Z = B V, and x gains Z y, so B may change between iterations. GCR also does; it
   makes z_j = B r, orthonormalises A z_j against the earlier products, and projects that out of r.

   LGMRES ends each cycle with M z_i in place of M v_j, where the z_i are the corrections of the
   last few cycles. That keeps restarts from undoing each other.

   A solve that needs many cycles spends much of its time reading V. So after a cycle that gained
   few digits, the next one rounds each v_j to fp32 ("compressed basis GMRES"). Then M V_m differs
   from V_m+1 H by eps32 h_j+1,j in column j, and the residual from its estimate by about

       gap = eps32 sqrt(|r|^2 + sum over j of (h_j+1,j y_j)^2).

   The norm that is tested includes the gap, and the cycle ends once that matters. Each cycle starts
   from the true residual, so the accuracy that can be reached is that of fp64.

   Saad and Schultz (1986), Saad (1993), Eisenstat, Elman and Schultz (1983), and Baker, Jessup and
   Manteuffel (2005); see Ginkgo's manual, gko::solver::Gmres, CbGmres and Gcr. */
#include "base/fast_path.h"
#include "base/lapack.h"
#include "base/sort.h"
#include "ksp/ksp.h"
#include "ksp/methods/compressed_basis.h"
#include <float.h>

/* These are choices. A cycle is compressed if, in the one before, the gap and the error of the
   estimate stayed below this share of the residual. It ends if its gap passes ten times that. */
static const double SMALL_SHARE = 1e-3;
/* A smaller basis, counted in numbers for each rank, stays in a core's cache anyway. */
enum { FEWEST_COMPRESSED_NUMBERS = 200000, SHORTEST_COMPRESSED_CYCLE = 4 };

typedef struct {
  PetscInt restart;
  KSPGMRESCGSRefinementType refinement;
  PetscBool modified;
  PetscInt augment; /* the most corrections that LGMRES keeps */
  bool constant;    /* its cycles have the full length even while it has fewer */
  VecList basis;    /* orthonormal */
  VecList preconditioned;
  VecList corrections; /* of unit length, the latest first, and then a spare */
  int kept;            /* corrections */
  int krylov;          /* columns of this cycle that come before those of the corrections */
  double length;       /* of the latest basis vector */
  double first_length; /* of this cycle's first residual */
  bool cycle_is_over;
  bool compressed; /* in this cycle: then basis.at[0] and [1] take turns, and the rest hold fp32 */
  double estimate; /* of the residual norm, after the latest column */
  double gap;      /* what rounding the basis adds to it, or would */
  int room;        /* columns that the arrays below can hold */
  int columns;     /* of the latest cycle */
  int pending;     /* how many of them are not yet in x */
  double *hessenberg; /* columns of room + 1 */
  double *triangle;   /* the same after the rotations */
  double *cosine;
  double *sine;
  double *rhs; /* of the least-squares problem */
  double *y;
} Gmres;

const char *const KSPGMRESCGSRefinementTypes[] = {"REFINE_NEVER",   "REFINE_IFNEEDED",
                                                  "REFINE_ALWAYS",  "KSPGMRESRefinementType",
                                                  "KSP_GMRES_CGS_", NULL};

static double *column(const Gmres *gmres, double *matrix, int j) {
  return matrix + (size_t)j * (gmres->room + 1);
}

static PetscErrorCode make_room(KSP ksp, Gmres *gmres) {
  /* A huge restart length means "never": the basis cannot outgrow the space or the iterations. */
  const PetscInt useful =
      PetscMin(ksp->settings.max_it, PetscMax(2 * ksp->run.x->layout.global, 30));
  const int room = (int)PetscMax(1, PetscMin(gmres->restart, (PetscInt64)useful + gmres->augment));
  if (room == gmres->room)
    return PETSC_SUCCESS;
  const size_t length = (size_t)room + 1;
  gmres->room = gmres->columns = 0;
  PetscCall(PetscFree(gmres->hessenberg));
  PetscCall(PetscMalloc1((2 * (size_t)room + 4) * length, &gmres->hessenberg));
  gmres->room = room;
  gmres->triangle = gmres->hessenberg + room * length;
  gmres->cosine = gmres->triangle + room * length;
  gmres->sine = gmres->cosine + length;
  gmres->rhs = gmres->sine + length;
  gmres->y = gmres->rhs + length;
  return PETSC_SUCCESS;
}

/* Where basis vector j is in fp64, while it is one of the latest two. */
static Vec latest(const Gmres *gmres, int j) {
  return gmres->basis.at[gmres->compressed ? j % 2 : j];
}

/* Makes basis vector j + 1 orthogonal to the others, and fills in column j. */
static PetscErrorCode orthogonalize(Gmres *gmres, const Vec *v, int j, double *h) {
  LOG_EVENT("KSPGMRESOrthog");
  if (gmres->compressed)
    return compressed_basis_orthogonalize(v + 2, j + 1, latest(gmres, j + 1), h, &h[j + 1]);
  if (gmres->modified) {
    for (int i = 0; i <= j; i++)
      PetscCall(vec_orthogonalize(v[j + 1], 1, &v[i], &h[i], &h[j + 1]));
    return PETSC_SUCCESS;
  }
  PetscCall(vec_orthogonalize(v[j + 1], j + 1, v, h, &h[j + 1]));
  if (gmres->refinement == KSP_GMRES_CGS_REFINE_ALWAYS ||
      (gmres->refinement == KSP_GMRES_CGS_REFINE_IFNEEDED && h[j + 1] < cblas_dnrm2(j + 1, h, 1))) {
    PetscCall(vec_orthogonalize(v[j + 1], j + 1, v, gmres->y, &h[j + 1]));
    for (int i = 0; i <= j; i++)
      h[i] += gmres->y[i];
  }
  return PETSC_SUCCESS;
}

/* Brings column j into the triangle with Givens rotations, and gives its diagonal entry. */
static double rotate(Gmres *gmres, int j, const double *h) {
  double *r = column(gmres, gmres->triangle, j);
  double top = h[0];
  for (int i = 0; i < j; i++) {
    r[i] = gmres->cosine[i] * top + gmres->sine[i] * h[i + 1];
    top = gmres->cosine[i] * h[i + 1] - gmres->sine[i] * top;
  }
  r[j] = sqrt(top * top + h[j + 1] * h[j + 1]);
  if (!is_moderate(r[j]))
    r[j] = hypot(top, h[j + 1]);
  if (can_divide_by(r[j])) {
    gmres->cosine[j] = top / r[j];
    gmres->sine[j] = h[j + 1] / r[j];
    gmres->rhs[j + 1] = -gmres->sine[j] * gmres->rhs[j];
    gmres->rhs[j] *= gmres->cosine[j];
  }
  return r[j];
}

/* Finds y for the pending columns. */
static void solve_least_squares(Gmres *gmres) {
  double *y = gmres->y;
  memcpy(y, gmres->rhs, gmres->pending * sizeof *y);
  for (int j = gmres->pending - 1; j >= 0; j--) {
    const double *r = column(gmres, gmres->triangle, j);
    y[j] /= r[j];
    for (int i = 0; i < j; i++)
      y[i] -= r[i] * y[j];
  }
}

static double find_gap(Gmres *gmres) {
  solve_least_squares(gmres);
  for (int j = 0; j < gmres->pending; j++)
    gmres->y[j] *= column(gmres, gmres->hessenberg, j)[j + 1];
  return FLT_EPSILON * hypot(gmres->first_length, cblas_dnrm2(gmres->pending, gmres->y, 1));
}

/* x = beta x + V y, for a beta of 0 or 1. */
static PetscErrorCode combine_basis(const Gmres *gmres, double beta, Vec x) {
  if (!gmres->compressed)
    return VecMAXPBY(x, gmres->pending, gmres->y, beta, gmres->basis.at);
  PetscCall(beta == 0 ? VecZeroEntries(x) : PETSC_SUCCESS);
  return compressed_basis_add(gmres->basis.at + 2, gmres->pending, gmres->y, x);
}

static bool is_flexible(KSP ksp) {
  return ksp->method == &ksp_fgmres || ksp->method == &ksp_gcr;
}

/* Makes the cycle's correction the first of those that are kept, and adds it to x. */
static PetscErrorCode keep_correction(KSP ksp, Gmres *gmres, Vec z, Vec x) {
  double length;
  PetscCall(VecNorm(z, NORM_2, &length));
  if (can_divide_by(length) && can_divide_by(1 / length)) {
    for (int k = gmres->kept; k > 0; k--)
      SWAP(gmres->corrections.at[k], gmres->corrections.at[k - 1]);
    gmres->kept = (int)PetscMin(gmres->kept + 1, PetscMin(gmres->augment, gmres->room - 1));
    PetscCall(VecScale(z, 1 / length));
  } else {
    length = 1;
  }
  if (ksp->setup.side == PC_LEFT)
    return VecAXPY(x, length, z);
  PetscCall(ksp_precondition(ksp, z, ksp->setup.work.at[0]));
  return VecAXPY(x, length, ksp->setup.work.at[0]);
}

static PetscErrorCode add_augmented(KSP ksp, Gmres *gmres, Vec x) {
  const int krylov = PetscMin(gmres->pending, gmres->krylov);
  PetscCall(vec_list_grow(&gmres->corrections, ksp->run.x, ksp->setup.place, gmres->kept + 1));
  Vec z = gmres->corrections.at[gmres->kept];
  PetscCall(VecMAXPBY(z, krylov, gmres->y, 0, gmres->basis.at));
  PetscCall(VecMAXPY(z, gmres->pending - krylov, gmres->y + krylov, gmres->corrections.at));
  if (x == ksp->run.x && !ksp->run.reason)
    return keep_correction(ksp, gmres, z, x);
  return ksp->setup.side == PC_LEFT ? VecAXPY(x, 1, z)
                                    : ksp_add_preconditioned(ksp, z, x, ksp->setup.work.at[0]);
}

static PetscErrorCode add_pending(KSP ksp, Vec x) {
  Gmres *gmres = ksp->data;
  if (gmres->pending == 0)
    return PETSC_SUCCESS;
  solve_least_squares(gmres);
  if (gmres->augment > 0)
    return add_augmented(ksp, gmres, x);
  if (is_flexible(ksp))
    return VecMAXPY(x, gmres->pending, gmres->y, gmres->preconditioned.at);
  if (ksp->setup.side == PC_LEFT)
    return combine_basis(gmres, 1, x);
  PetscCall(ksp_work(ksp, 2));
  PetscCall(combine_basis(gmres, 0, ksp->setup.work.at[1]));
  return ksp_add_preconditioned(ksp, ksp->setup.work.at[1], x, ksp->setup.work.at[0]);
}

/* The vector between the two operators: kept by the flexible methods, else work space. */
static PetscErrorCode between(KSP ksp, int j, Vec *z) {
  Gmres *gmres = ksp->data;
  if (!is_flexible(ksp))
    return ksp_spare_residual(ksp, z);
  PetscCall(vec_list_grow(&gmres->preconditioned, ksp->run.x, ksp->setup.place, j + 1));
  *z = gmres->preconditioned.at[j];
  return PETSC_SUCCESS;
}

/* The last cycle is the evidence, so the first one never is. Whoever has asked for a more careful
   orthogonalisation gets that. Rounding would put a part of a null space into x, which no residual
   shows. All ranks find the same. */
static bool compresses(KSP ksp, const Gmres *gmres) {
  const double limit = SMALL_SHARE * gmres->length;
  const double numbers = (double)ksp->run.x->layout.global / ksp->object.ranks * gmres->room;
  return gmres->gap < limit && fabs(gmres->estimate - gmres->length) < limit && !ksp->run.reason &&
         !ksp->run.null_space && ksp->setup.place == ON_HOST && pc_may_round(ksp->pc) &&
         !gmres->modified && !gmres->refinement && !gmres->augment &&
         gmres->room >= SHORTEST_COMPRESSED_CYCLE &&
         fast_path("gmres_fp32", numbers >= FEWEST_COMPRESSED_NUMBERS);
}

static PetscErrorCode begin_cycle(KSP ksp, Gmres *gmres) {
  Vec z;
  PetscCall(between(ksp, 0, &z));
  PetscCall(vec_list_grow(&gmres->basis, ksp->run.x, ksp->setup.place, 1));
  PetscCall(ksp_begin_sided(ksp, gmres->basis.at[0], z, &gmres->length));
  gmres->rhs[0] = gmres->first_length = gmres->length;
  gmres->compressed = compresses(ksp, gmres);
  gmres->krylov = gmres->room -
                  (int)(gmres->constant ? gmres->kept : PetscMin(gmres->augment, gmres->room - 1));
  gmres->cycle_is_over = ksp->run.reason != KSP_CONVERGED_ITERATING;
  return PETSC_SUCCESS;
}

/* Gives the vector that M is to take to the next basis vector, and the one between. */
static PetscErrorCode open_column(KSP ksp, Gmres *gmres, Vec *from, Vec *z) {
  const int j = gmres->pending;
  PetscCall(between(ksp, j, z));
  PetscCall(vec_list_grow(&gmres->basis, ksp->run.x, ksp->setup.place,
                          gmres->compressed ? 2 + compressed_basis_room(j + 1) : j + 2));
  *from = j < gmres->krylov ? latest(gmres, j) : gmres->corrections.at[j - gmres->krylov];
  if (gmres->compressed)
    return compressed_basis_store(gmres->basis.at + 2, j, 1 / gmres->length, latest(gmres, j));
  return VecScale(gmres->basis.at[j], 1 / gmres->length);
}

static PetscErrorCode close_column(KSP ksp, Gmres *gmres) {
  const int j = gmres->pending;
  double *h = column(gmres, gmres->hessenberg, j);
  PetscCall(orthogonalize(gmres, gmres->basis.at, j, h));
  gmres->length = h[j + 1];
  const double pivot = rotate(gmres, j, h);
  gmres->cycle_is_over = true;
  if (j >= gmres->krylov && pivot <= sqrt(DBL_EPSILON) * cblas_dnrm2(j + 2, h, 1))
    return PETSC_SUCCESS; /* the space holds this correction already */
  if (!can_divide_by(pivot))
    return ksp_break_down(ksp, pivot, KSP_DIVERGED_BREAKDOWN);
  gmres->pending = j + 1;
  gmres->columns = PetscMin(j + 1, gmres->krylov);
  gmres->estimate = fabs(gmres->rhs[j + 1]);
  const bool is_full = j + 1 == gmres->krylov + gmres->kept;
  gmres->gap = gmres->compressed || is_full ? find_gap(gmres) : INFINITY;
  PetscCall(
      ksp_step(ksp, gmres->compressed ? hypot(gmres->estimate, gmres->gap) : gmres->estimate));
  /* If the space is invariant, what is left of the new vector is rounding error. */
  gmres->cycle_is_over = ksp->run.reason || is_full ||
                         gmres->length <= (gmres->compressed ? FLT_EPSILON : DBL_EPSILON) * pivot ||
                         (gmres->compressed && gmres->gap > 10 * SMALL_SHARE * gmres->estimate);
  return PETSC_SUCCESS;
}

static PetscErrorCode gmres_cycle(KSP ksp, Gmres *gmres) {
  PetscCall(begin_cycle(ksp, gmres));
  while (!gmres->cycle_is_over) {
    Vec from, z;
    PetscCall(open_column(ksp, gmres, &from, &z));
    PetscCall(ksp_apply_both(ksp, from, latest(gmres, gmres->pending + 1), z));
    PetscCall(close_column(ksp, gmres));
  }
  return PETSC_SUCCESS;
}

/* A Z = V R, where Z holds the preconditioned residuals. The directions Z / R are never formed. */
static PetscErrorCode gcr_cycle(KSP ksp, Gmres *gmres) {
  Vec r, z;
  double norm;
  PetscCall(ksp_spare_residual(ksp, &r));
  PetscCall(ksp_begin_sided(ksp, r, NULL, &norm));
  for (int j = 0; j < gmres->room && !ksp->run.reason; j++) {
    double *h = column(gmres, gmres->triangle, j);
    PetscCall(between(ksp, j, &z));
    PetscCall(vec_list_grow(&gmres->basis, ksp->run.x, ksp->setup.place, j + 1));
    const Vec *v = gmres->basis.at;
    PetscCall(ksp_apply_both(ksp, r, v[j], z));
    PetscCall(vec_orthogonalize(v[j], j, v, h, &h[j]));
    if (!can_divide_by(h[j]))
      return ksp_break_down(ksp, h[j], KSP_DIVERGED_BREAKDOWN);
    PetscCall(VecScale(v[j], 1 / h[j]));
    PetscCall(vec_orthogonalize(r, 1, &v[j], &gmres->rhs[j], &norm));
    gmres->pending = j + 1;
    PetscCall(ksp_step(ksp, norm));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode begin_pass(KSP ksp, Gmres *gmres) {
  gmres->columns = gmres->pending = gmres->kept = 0;
  gmres->cycle_is_over = true;
  gmres->compressed = false;
  gmres->gap = INFINITY;
  return make_room(ksp, gmres);
}

static PetscErrorCode end_cycle(KSP ksp, Gmres *gmres) {
  PetscCall(add_pending(ksp, ksp->run.x));
  ksp->run.zero_guess = ksp->run.zero_guess && gmres->pending == 0;
  gmres->pending = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode solve(KSP ksp) {
  Gmres *gmres = ksp->data;
  PetscCall(begin_pass(ksp, gmres));
  while (!ksp->run.reason) {
    PetscCall(ksp->method == &ksp_gcr ? gcr_cycle(ksp, gmres) : gmres_cycle(ksp, gmres));
    PetscCall(end_cycle(ksp, gmres));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode resume(KSP ksp) {
  Gmres *gmres = ksp->data;
  const bool is_left = ksp->setup.side == PC_LEFT;
  if (!ksp->run.wanted.x) {
    PetscCall(begin_pass(ksp, gmres));
  } else {
    if (is_left)
      PetscCall(ksp_precondition(ksp, ksp->run.wanted.y, latest(gmres, gmres->pending + 1)));
    PetscCall(close_column(ksp, gmres));
  }
  if (gmres->cycle_is_over)
    PetscCall(end_cycle(ksp, gmres));
  if (gmres->cycle_is_over && !ksp->run.reason)
    PetscCall(begin_cycle(ksp, gmres));
  if (ksp->run.reason)
    return PETSC_SUCCESS;
  Vec from, z;
  PetscCall(open_column(ksp, gmres, &from, &z));
  ksp->run.wanted.x = is_left ? from : z;
  ksp->run.wanted.y = is_left ? z : latest(gmres, gmres->pending + 1);
  return is_left ? PETSC_SUCCESS : ksp_precondition(ksp, from, z);
}

static PetscErrorCode spectrum(KSP ksp, bool singular, int *count, double *real,
                               double *imaginary) {
  Gmres *gmres = ksp->data;
  const int n = *count = gmres->columns;
  const int one = 1;
  const int room = 5 * n;
  int info = 0;
  if (n == 0)
    return PETSC_SUCCESS;
  SCRATCH_ZEROS(double, matrix, (size_t)n *n + room);
  double *work = matrix + (size_t)n * n;
  for (int j = 0; j < n; j++) {
    const double *from = column(gmres, singular ? gmres->triangle : gmres->hessenberg, j);
    PetscCall(PetscArraycpy(matrix + (size_t)j * n, from, PetscMin(singular ? j + 1 : j + 2, n)));
  }
  if (singular)
    dgesvd_("N", "N", &n, &n, matrix, &n, real, NULL, &one, NULL, &one, work, &room, &info, 1, 1);
  else
    dgeev_("N", "N", &n, matrix, &n, real, imaginary, NULL, &one, NULL, &one, work, &room, &info, 1,
           1);
  PetscCheck(info == 0, PETSC_COMM_SELF, PETSC_ERR_LIB,
             "LAPACK found no spectrum for the Hessenberg matrix (code %d)", info);
  return PETSC_SUCCESS;
}

static PetscErrorCode options(KSP ksp) {
  Gmres *gmres = ksp->data;
  PetscInt restart = gmres->restart;
  PetscBool classical = PETSC_FALSE;
  PetscCall(option_int(ksp, "-ksp_gmres_restart", "Iterations between restarts", &restart, NULL));
  PetscCall(option_bool(ksp, "-ksp_gmres_modifiedgramschmidt",
                        "Orthogonalise against one vector at a time", &gmres->modified, NULL));
  PetscCall(option_bool(ksp, "-ksp_gmres_classicalgramschmidt",
                        "Orthogonalise against all vectors at once (the default)", &classical,
                        NULL));
  PetscCall(option_enum(ksp, "-ksp_gmres_cgs_refinement_type", "When to orthogonalise twice",
                        KSPGMRESCGSRefinementTypes, &gmres->refinement, NULL));
  PetscCall(option_enum(ksp, "-ksp_orthogonalization_cgs_refinement_type",
                        "When to orthogonalise twice, by its newer name",
                        KSPGMRESCGSRefinementTypes, &gmres->refinement, NULL));
  int modified = gmres->modified && !classical;
  PetscCall(option_choice(ksp, "-ksp_orthogonalization",
                          "Gram-Schmidt is classical (cgs) or modified (mgs)",
                          (const char *const[]){"cgs", "mgs", NULL}, &modified, NULL));
  gmres->modified = modified;
  /* Whoever tunes the method has chosen it, and -pc_type auto must leave it alone. */
  ksp->settings.type_given =
      ksp->settings.type_given || restart != gmres->restart || gmres->modified || gmres->refinement;
  return KSPGMRESSetRestart(ksp, restart);
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  static const char *const refinements[] = {"no iterative refinement",
                                            "one step of iterative refinement when needed",
                                            "one step of iterative refinement"};
  const Gmres *gmres = ksp->data;
  return PetscViewerASCIIPrintf(
      viewer, "restart=%" PetscInt_FMT ", using %s Gram-Schmidt orthogonalization with %s\n",
      gmres->restart, gmres->modified ? "modified" : "classical (unmodified)",
      refinements[gmres->modified ? 0 : gmres->refinement]);
}

static PetscErrorCode reset(KSP ksp) {
  Gmres *gmres = ksp->data;
  gmres->room = gmres->columns = 0;
  PetscCall(vec_list_clear(&gmres->basis));
  PetscCall(vec_list_clear(&gmres->preconditioned));
  PetscCall(vec_list_clear(&gmres->corrections));
  return PetscFree(gmres->hessenberg);
}

static PetscErrorCode gcr_options(KSP ksp) {
  PetscInt restart = ((Gmres *)ksp->data)->restart;
  PetscCall(option_int(ksp, "-ksp_gcr_restart", "Iterations between restarts", &restart, NULL));
  return KSPGCRSetRestart(ksp, restart);
}

static PetscErrorCode gcr_view(KSP ksp, PetscViewer viewer) {
  return PetscViewerASCIIPrintf(viewer, "restart = %" PetscInt_FMT "\n",
                                ((Gmres *)ksp->data)->restart);
}

static PetscErrorCode lgmres_options(KSP ksp) {
  Gmres *gmres = ksp->data;
  PetscInt augment = gmres->augment;
  PetscCall(options(ksp));
  PetscCall(option_bool(ksp, "-ksp_lgmres_constant", "Make the first cycles as long as the others",
                        &gmres->constant, NULL));
  PetscCall(option_int(ksp, "-ksp_lgmres_augment", "Earlier corrections that each cycle uses",
                       &augment, NULL));
  return KSPLGMRESSetAugDim(ksp, augment);
}

static PetscErrorCode lgmres_view(KSP ksp, PetscViewer viewer) {
  PetscCall(view(ksp, viewer));
  return PetscViewerASCIIPrintf(viewer, "aug. dimension=%" PetscInt_FMT "\n",
                                ((Gmres *)ksp->data)->augment);
}

static const Gmres plain = {.restart = 30}, augmented = {.restart = 30, .augment = 2};

#define RESTARTED                                                                                  \
  .data_bytes = sizeof(Gmres), .solve = solve, .keeps_basis = true, .add_pending = add_pending,    \
  .reset = reset
#define FLEXIBLE .defaults = &plain, .norms = {[PC_RIGHT] = UNPRECONDITIONED}, .side = PC_RIGHT
#define EITHER_SIDE .norms = {[PC_LEFT] = PRECONDITIONED, [PC_RIGHT] = UNPRECONDITIONED}
#define ARNOLDI .resume = resume, .spectrum = spectrum

const KSPMethod ksp_gmres = {KSPGMRES, .defaults = &plain, EITHER_SIDE, RESTARTED,
                             ARNOLDI,  .options = options, .view = view};
const KSPMethod ksp_lgmres = {KSPLGMRES, .defaults = &augmented,    EITHER_SIDE,        RESTARTED,
                              ARNOLDI,   .options = lgmres_options, .view = lgmres_view};
const KSPMethod ksp_fgmres = {KSPFGMRES, FLEXIBLE,           RESTARTED,
                              ARNOLDI,   .options = options, .view = view};
const KSPMethod ksp_gcr = {KSPGCR, FLEXIBLE, RESTARTED, .options = gcr_options, .view = gcr_view};

static Gmres *settings(KSP ksp) {
  return ksp->method->spectrum == spectrum ? ksp->data : NULL;
}

static PetscErrorCode set_restart(Gmres *gmres, PetscInt restart) {
  PetscCheck(restart >= 1, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The restart length must be at least 1, not %" PetscInt_FMT, restart);
  if (gmres)
    gmres->restart = restart;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGMRESSetRestart(KSP ksp, PetscInt restart) {
  CHECK_OBJECT(ksp, ksp_class);
  return set_restart(settings(ksp), restart);
}

PetscErrorCode KSPGCRSetRestart(KSP ksp, PetscInt restart) {
  CHECK_OBJECT(ksp, ksp_class);
  return set_restart(ksp_data(ksp, &ksp_gcr), restart);
}

PetscErrorCode KSPGMRESGetRestart(KSP ksp, PetscInt *restart) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(restart);
  PetscCheck(settings(ksp), ksp->object.comm, PETSC_ERR_ARG_WRONG,
             "The KSP has type %s, not gmres, fgmres or lgmres", ksp->object.type);
  *restart = settings(ksp)->restart;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPGMRESSetCGSRefinementType(KSP ksp, KSPGMRESCGSRefinementType type) {
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_ENUM(type, KSP_GMRES_CGS_REFINE_NEVER, KSP_GMRES_CGS_REFINE_ALWAYS);
  if (settings(ksp))
    settings(ksp)->refinement = type;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPLGMRESSetAugDim(KSP ksp, PetscInt count) {
  KSP_TO_SET(Gmres, gmres, ksp, ksp_lgmres);
  PetscCheck(count >= 0, ksp->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The number of corrections must not be negative, but is %" PetscInt_FMT, count);
  gmres->augment = count;
  return PETSC_SUCCESS;
}

PetscErrorCode KSPLGMRESSetConstant(KSP ksp) {
  KSP_TO_SET(Gmres, gmres, ksp, ksp_lgmres);
  gmres->constant = true;
  return PETSC_SUCCESS;
}
