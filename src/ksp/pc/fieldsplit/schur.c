/* -pc_fieldsplit_type schur: the block LDU factorisation of two splits, with the Schur complement
   S = A11 - A10 inv(A00) A01:

     | A00 A01 |   | I             0 | | A00 0 | | I  inv(A00) A01 |
     | A10 A11 | = | A10 inv(A00)  I | | 0   S | | 0  I            | = L D U

   With K_0 the solver for A00 and K_S that for S, z = B r inverts some of the factors:

     diag    D, with S scaled   z0 = K_0 r0;  z1 = s K_S r1, where s = -1 by default
     lower   L D                z0 = K_0 r0;  z1 = K_S (r1 - A10 z0)
     upper   D U                z1 = K_S r1;  z0 = K_0 (r0 - A01 z1)
     full    L D U              as lower, and then z0 = K_0 (r0 - A01 z1)

   S is not formed: each product with it solves with A00. Source: the manual page
   PCFieldSplitSetSchurFactType of PETSc, which cites Murphy, Golub and Wathen (2000). */
#include "ksp/pc/fieldsplit/private.h"
#include "ksp/schur_complement.h"

const char *const PCFieldSplitSchurPreTypes[] = {
    "SELF", "SELFP", "A11", "USER", "FULL", "PCFieldSplitSchurPreType", "PC_FIELDSPLIT_SCHUR_PRE_",
    NULL};
const char *const PCFieldSplitSchurFactTypes[] = {
    "DIAG", "LOWER", "UPPER", "FULL", "PCFieldSplitSchurFactType", "PC_FIELDSPLIT_SCHUR_FACT_",
    NULL};

/* A solver of its own for A00 if options such as -fieldsplit_1_inner_ksp_type ask for one. */
static PetscErrorCode choose_solver(PC pc, FieldSplit *fs, const char *role, KSP *solver) {
  static const char *const options[] = {"ksp_type", "ksp_rtol", "ksp_atol", "ksp_max_it",
                                        "pc_type"};
  char suffix[256];
  char name[300];
  PetscBool asked = PETSC_FALSE;
  PetscCall(PetscSNPrintf(suffix, sizeof suffix, "fieldsplit_%s_%s_", fs->splits[1].name, role));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(options) && pc->from_options && !asked; k++) {
    PetscCall(PetscSNPrintf(name, sizeof name, "-%s%s", suffix, options[k]));
    PetscCall(PetscOptionsHasName(NULL, pc->object.prefix, name, &asked));
  }
  if (!asked)
    return object_assign(solver, fs->splits[0].solver);
  PetscCall(pc_inner_create(pc, pc->object.comm, suffix, solver));
  return KSPSetType(*solver, KSPGMRES);
}

static PetscErrorCode preconditioning_matrix(FieldSplit *fs, Mat *P) {
  if (fs->preconditioner == PC_FIELDSPLIT_SCHUR_PRE_SELFP)
    PetscCall(schur_complement_approximate(fs->S, fs->splits[1].P, &fs->S_approximation));
  if (fs->preconditioner == PC_FIELDSPLIT_SCHUR_PRE_FULL)
    PetscCall(MatConvert(fs->S, mat_type_for(fs->S->place),
                         fs->S_approximation ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX,
                         &fs->S_approximation));
  *P = fs->S_approximation ? fs->S_approximation : fs->splits[1].P;
  if (fs->preconditioner == PC_FIELDSPLIT_SCHUR_PRE_SELF)
    *P = fs->S;
  if (fs->preconditioner == PC_FIELDSPLIT_SCHUR_PRE_USER && fs->user_matrix)
    *P = fs->user_matrix;
  return PETSC_SUCCESS;
}

PetscErrorCode schur_setup(PC pc, bool is_new) {
  FieldSplit *fs = pc->data;
  const Split *first = &fs->splits[0];
  const Split *second = &fs->splits[1];
  if (is_new) {
    PetscCall(choose_solver(pc, fs, "inner", &fs->inner));
    PetscCall(choose_solver(pc, fs, "upper", &fs->upper));
    /* S is only as exact as the solver inside it. */
    if (fs->inner == first->solver) {
      PetscCall(KSPSetType(first->solver, KSPGMRES));
    } else {
      PetscCall(PCSetType(fs->inner->pc, PCKSP));
      PetscCall(PCKSPSetKSP(fs->inner->pc, first->solver));
    }
    PetscCall(KSPSetType(second->solver, KSPGMRES));
  }
  const KSP solvers[] = {first->solver, fs->inner, fs->upper};
  for (int k = 0; k < 3; k++)
    PetscCall(pc_inner_connect(pc, solvers[k], split_operator(first), first->P,
                               is_new && (k == 0 || solvers[k] != first->solver)));
  const SchurBlocks blocks = {split_operator(first), first->P, fs->coupling[1], fs->coupling[2],
                              split_operator(second)};
  PetscCall(schur_complement_for_pc(pc, &blocks, fs->inner, &fs->S));
  PetscCall(MatSetOptionsPrefix(fs->S, second->solver->object.prefix));
  PetscCall(MatSetNullSpace(fs->S, split_operator(second)->null_space));
  Mat P;
  PetscCall(preconditioning_matrix(fs, &P));
  return pc_inner_connect(pc, second->solver, fs->S, P, is_new);
}

PetscErrorCode schur_apply(PC pc, bool transpose) {
  const FieldSplit *fs = pc->data;
  const Split *first = &fs->splits[0];
  const Split *second = &fs->splits[1];
  /* The values of `factors` are bit sets, and transposition swaps L and U. */
  const bool lower =
      fs->factors & (transpose ? PC_FIELDSPLIT_SCHUR_FACT_UPPER : PC_FIELDSPLIT_SCHUR_FACT_LOWER);
  const bool upper =
      fs->factors & (transpose ? PC_FIELDSPLIT_SCHUR_FACT_LOWER : PC_FIELDSPLIT_SCHUR_FACT_UPPER);
  const bool two_solvers = lower && upper && fs->upper != first->solver;
  if (lower) {
    PetscCall(pc_inner_solve(pc, two_solvers && transpose ? fs->upper : first->solver, transpose,
                             first->r, first->z));
    PetscCall(splits_couple(fs, transpose, 1, 0, -1, first->z, second->r, second->r));
  }
  PetscCall(pc_inner_solve(pc, second->solver, transpose, second->r, second->z));
  if (!lower && !upper)
    PetscCall(VecScale(second->z, fs->scale));
  if (two_solvers && !transpose) {
    PetscCall(splits_couple(fs, false, 0, 1, 1, second->z, NULL, first->r));
    PetscCall(pc_inner_solve(pc, fs->upper, false, first->r, first->work));
    return VecAXPY(first->z, -1, first->work);
  }
  if (upper)
    PetscCall(splits_couple(fs, transpose, 0, 1, -1, second->z, first->r, first->r));
  return upper || !lower ? pc_inner_solve(pc, first->solver, transpose, first->r, first->z)
                         : PETSC_SUCCESS;
}

PetscErrorCode schur_view(PC pc, PetscViewer viewer) {
  const FieldSplit *fs = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "FieldSplit with Schur preconditioner, factorization %s\n",
                                   PCFieldSplitSchurFactTypes[fs->factors]));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "Preconditioner for the Schur complement formed from %s\n",
                                   PCFieldSplitSchurPreTypes[fs->preconditioner]));
  if (!fs->S)
    return PETSC_SUCCESS;
  const KSP solvers[] = {fs->splits[0].solver, fs->upper, fs->splits[1].solver, fs->inner};
  static const char *const roles[] = {"A00 block", "upper A00 in upper triangular factor",
                                      "S = A11 - A10 inv(A00) A01", "A00 inside S"};
  for (int k = 0; k < 4; k++) {
    if (k > 0 && solvers[k] == solvers[0])
      continue;
    PetscCall(PetscViewerASCIIPrintf(viewer, "KSP solver for %s\n", roles[k]));
    PetscCall(pc_inner_view(pc, solvers[k], viewer));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode schur_reset(FieldSplit *fs) {
  if (fs->S)
    schur_complement_disown(fs->S);
  return DESTROY_ALL(&fs->S, &fs->S_approximation, &fs->inner, &fs->upper);
}

PetscErrorCode PCFieldSplitSetSchurPre(PC pc, PCFieldSplitSchurPreType type, Mat P) {
  TO_SET(FieldSplit, fs, pc, pc_data(pc, &pc_fieldsplit));
  CHECK_ENUM(type, PC_FIELDSPLIT_SCHUR_PRE_SELF, PC_FIELDSPLIT_SCHUR_PRE_FULL);
  if (P)
    CHECK_OBJECT(P, mat_class);
  if (type == fs->preconditioner && (!P || P == fs->user_matrix))
    return PETSC_SUCCESS;
  fs->preconditioner = type;
  if (P)
    PetscCall(object_assign(&fs->user_matrix, P));
  PetscCall(MatDestroy(&fs->S_approximation));
  /* The solvers stay as the user has configured them. */
  pc->built.inner_done = false;
  return fs->S ? schur_setup(pc, false) : PETSC_SUCCESS;
}

PetscErrorCode PCFieldSplitGetSchurPre(PC pc, PCFieldSplitSchurPreType *type, Mat *P) {
  PetscCall(pc_check_type(pc, &pc_fieldsplit));
  const FieldSplit *fs = pc->data;
  GIVE(type, fs->preconditioner);
  GIVE(P, fs->user_matrix);
  return PETSC_SUCCESS;
}

PetscErrorCode PCFieldSplitSetSchurFactType(PC pc, PCFieldSplitSchurFactType type) {
  TO_SET(FieldSplit, fs, pc, pc_data(pc, &pc_fieldsplit));
  CHECK_ENUM(type, PC_FIELDSPLIT_SCHUR_FACT_DIAG, PC_FIELDSPLIT_SCHUR_FACT_FULL);
  fs->factors = type;
  return PETSC_SUCCESS;
}

PC_SETTER(PCFieldSplitSetSchurScale, pc_fieldsplit, FieldSplit, PetscScalar, scale)

PetscErrorCode PCFieldSplitSchurGetS(PC pc, Mat *S) {
  PetscCall(pc_check_type(pc, &pc_fieldsplit));
  CHECK_POINTER(S);
  *S = ((FieldSplit *)pc->data)->S;
  PetscCheck(*S, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There is no Schur complement: choose type schur, and call PCSetUp");
  return PETSC_SUCCESS;
}
