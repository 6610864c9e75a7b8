/* Preconditioners that hold other solvers. */
#include "systems.h"

/* With -pc_use_amat, exact inner solves invert A itself, whatever P is. */
TEST(inner_solvers_may_take_the_systems_own_matrix) {
  static const char *const types[] = {
      "bjacobi -pc_bjacobi_blocks 1 -sub_pc_type jacobi -sub_ksp_type gmres -sub_ksp_rtol 1e-13 "
      "-sub_ksp_initial_guess_nonzero",
      "ksp -ksp_pc_type jacobi -ksp_ksp_rtol 1e-13 -ksp_ksp_initial_guess_nonzero",
      "fieldsplit -pc_fieldsplit_block_size 2 -pc_fieldsplit_type schur "
      "-pc_fieldsplit_schur_precondition self "
      "-fieldsplit_0_ksp_rtol 1e-13 -fieldsplit_1_ksp_rtol 1e-12"};
  System s, other;
  PetscCall(system_create((Problem){.side = 4, .wind = 1, .block = 2}, &s));
  PetscCall(system_create((Problem){.side = 4, .shift = 3, .block = 2}, &other));
  for (int k = 0; k < 6; k++) {
    PetscCall(system_configure(&s, "-ksp_type preonly -pc_use_amat -pc_type %s", types[k / 2]));
    PetscCall(KSPSetOperators(s.ksp, s.A, other.A));
    PetscCall(VecSet(s.x, NAN));
    PetscCall(k % 2 ? MatMultTranspose(s.A, s.exact, s.b) : MatMult(s.A, s.exact, s.b));
    PetscCall(k % 2 ? KSPSolveTranspose(s.ksp, s.b, s.x) : KSPSolve(s.ksp, s.b, s.x));
    PetscCall(VecAXPY(s.x, -1, s.exact));
    PetscCall(VecNorm(s.x, NORM_2, &s.error));
    EXPECT_CLOSE(s.error, 0, 1e-9);
  }
  PetscCall(system_destroy(&other));
  return system_destroy(&s);
}

TEST(an_inner_failure_is_traced_to_its_solver) {
  System s;
  PetscCall(system_create((Problem){.side = 4, .shift = -3.3}, &s));
  PetscCall(system_configure(&s, "-pc_type ksp -ksp_ksp_type cg -ksp_pc_type none"));
  PetscCall(system_solve(&s));
  PetscCall(
      expect_explanation(&s, "inner solver -ksp_ksp_type cg ended with DIVERGED_INDEFINITE_MAT"));
  PetscCall(system_set_entry(&s, 0, 0, 0));
  PetscCall(system_configure(&s, "-pc_type ksp -ksp_pc_type bjacobi"));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "(in -ksp_sub_pc_type ilu, on rank 0)"));
  return system_destroy(&s);
}

TEST(telescope_solves_on_fewer_ranks) {
  System s;
  PetscCall(system_create((Problem){.side = 6, .wind = 1, .block = 2, .idle_rank = true}, &s));
  PetscCall(system_configure(&s, "-ksp_type preonly -pc_type telescope "
                                 "-telescope_pc_type lu -pc_telescope_reduction_factor 5"));
  EXPECT_GIVES(PCTelescopeGetReductionFactor, s.pc, PetscInt, 5);
  EXPECT_ERROR(PCTelescopeSetReductionFactor(s.pc, 0), "must be 1 or more");
  for (int factor = 5; factor >= 1; factor--) {
    KSP inner;
    PetscCall(PCTelescopeSetReductionFactor(s.pc, factor));
    for (int transpose = 0; transpose < 3; transpose++) {
      PetscCall(MatShift(s.A, 1));
      PetscCall(transpose % 2 ? MatMultTranspose(s.A, s.exact, s.b) : MatMult(s.A, s.exact, s.b));
      PetscCall(transpose % 2 ? PCApplyTranspose(s.pc, s.b, s.x) : PCApply(s.pc, s.b, s.x));
      PetscCall(VecAXPY(s.x, -1, s.exact));
      PetscCall(VecNorm(s.x, NORM_2, &s.error));
      EXPECT_CLOSE(s.error, 0, 1e-12);
    }
    PetscCall(PCTelescopeGetKSP(s.pc, &inner));
    EXPECT((inner != NULL) == (test_rank % factor == 0));
    PetscMPIInt solving = 0;
    if (inner)
      PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)inner), &solving));
    EXPECT(!inner || solving == (test_ranks + factor - 1) / factor);
  }
  return system_destroy(&s);
}

/* Without the null space, lu would meet a zero pivot. */
TEST(telescope_hands_on_null_spaces_and_failures) {
  System s;
  TEMPORARY(Vec, constant);
  TEMPORARY(MatNullSpace, space);
  PetscCall(system_create((Problem){.side = 5, .neumann = true}, &s));
  PetscCall(VecDuplicate(s.x, &constant));
  PetscCall(VecSet(constant, 0.2));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &constant, &space));
  PetscCall(MatSetNullSpace(s.A, space));
  PetscCall(MatNullSpaceRemove(space, s.exact));
  const char *const options = "-pc_type telescope -pc_telescope_reduction_factor 2 "
                              "-telescope_ksp_type preonly -telescope_pc_type";
  PetscCall(system_configure(&s, "%s lu", options));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-10);
  EXPECT(s.iterations == 1);
  PetscCall(system_set_entry(&s, 0, 0, 0));
  PetscCall(system_configure(&s, "%s bjacobi", options));
  PetscCall(system_solve(&s));
  PetscCall(expect_explanation(&s, "(in -telescope_sub_pc_type ilu, on rank 0)"));
  return system_destroy(&s);
}

TEST(asm_tells_its_subdomains) {
  System s;
  PetscInt first, end, count;
  IS given[2], *wide, *inner;
  PetscCall(system_create((Problem){.side = 4}, &s));
  PetscCall(system_configure(&s, "-pc_type asm -pc_asm_type basic"));
  PetscCall(MatGetOwnershipRange(s.A, &first, &end));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, 2, first + 1, -1, &given[0]));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, end - first - 1, first + 1, 1, &given[1]));
  PetscCall(PCASMSetLocalSubdomains(s.pc, 2, given, NULL));
  PetscCall(ISDestroy(&given[0]));
  PetscCall(ISDestroy(&given[1]));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-8);
  EXPECT_GIVES(PCASMGetType, s.pc, PCASMType, PC_ASM_BASIC);
  PetscCall(PCASMGetLocalSubdomains(s.pc, &count, &wide, &inner));
  EXPECT(count == 2);
  EXPECT_GIVES(ISSorted, wide[0], PetscBool, true);
  EXPECT_GIVES(ISGetLocalSize, inner[1], PetscInt, end - first - 1);
  return system_destroy(&s);
}

TEST(a_nest_is_split_along_its_blocks) {
  static const char *const groups[] = {"", "-pc_fieldsplit_0_fields 0,2 -pc_fieldsplit_1_fields 1"};
  System part, s;
  Mat nest;
  PetscCall(system_create((Problem){.side = 3, .wind = 1}, &part));
  Mat blocks[9] = {part.A, NULL, NULL, part.A, part.A, NULL, NULL, NULL, part.A};
  PetscCall(MatCreateNest(PETSC_COMM_WORLD, 3, NULL, 3, NULL, blocks, &nest));
  PetscCall(system_from_matrix(nest, &s));
  for (int k = 0; k < 4; k++) {
    if (k % 2 == 0)
      PetscCall(system_configure(
          &s,
          "-pc_type fieldsplit %s -fieldsplit_0_ksp_type gmres -fieldsplit_0_ksp_rtol 1e-14 "
          "-fieldsplit_1_pc_type lu -fieldsplit_2_pc_type lu",
          groups[k / 2]));
    PetscCall(MatShift(part.A, 1));
    PetscCall(MatMult(nest, s.exact, s.b));
    PetscCall(system_solve(&s));
    EXPECT_SOLVED(s, 1e-9);
    EXPECT(s.iterations == 1);
  }
  PetscCall(system_destroy(&part));
  return system_destroy(&s);
}

TEST(a_schur_complement_is_configured_by_calls) {
  System s;
  Mat S, given;
  IS rows, found;
  MatNullSpace constants;
  KSP *solvers;
  PetscInt first, end;
  PCFieldSplitSchurPreType how;
  PetscCall(system_create((Problem){.side = 4, .block = 2}, &s));
  PetscCall(system_configure(&s, "-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_type schur "
                                 "-pc_fieldsplit_schur_fact_type diag"));
  EXPECT_GIVES(PCFieldSplitGetType, s.pc, PCCompositeType, PC_COMPOSITE_SCHUR);
  EXPECT_ERROR(PCFieldSplitGetSubKSP(s.pc, NULL, NULL), "no solvers yet");
  EXPECT_ERROR(PCFieldSplitSchurGetS(s.pc, &S), "no Schur complement");
  PetscCall(MatGetOwnershipRange(s.A, &first, &end));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, (end - first) / 2, first, 2, &rows));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(PetscObjectCompose((PetscObject)rows, "nearnullspace", (PetscObject)constants));
  PetscCall(PCFieldSplitSetIS(s.pc, "even", rows));
  PetscCall(PCFieldSplitGetIS(s.pc, "even", &found));
  PetscCall(MatCreateSubMatrix(s.A, rows, rows, MAT_INITIAL_MATRIX, &given));
  PetscCall(PCFieldSplitSetSchurPre(s.pc, PC_FIELDSPLIT_SCHUR_PRE_USER, given));
  PetscCall(PCFieldSplitSetSchurScale(s.pc, 1));
  PetscCall(system_solve(&s));
  EXPECT_SOLVED(s, 1e-8);
  PetscCall(PCFieldSplitGetSchurPre(s.pc, &how, &S));
  EXPECT(found == rows && how == PC_FIELDSPLIT_SCHUR_PRE_USER && S == given);
  PetscCall(PCFieldSplitGetSubKSP(s.pc, NULL, &solvers));
  PetscCall(KSPGetOperators(solvers[1], NULL, &S));
  EXPECT(S == given);
  PetscCall(KSPGetOperators(solvers[0], NULL, &S));
  EXPECT_GIVES(MatGetNearNullSpace, S, MatNullSpace, constants);
  PetscCall(PetscFree(solvers));

  Vec x, y;
  PetscCall(PCFieldSplitSchurGetS(s.pc, &S));
  PetscCall(PetscObjectReference((PetscObject)S));
  PetscCall(MatCreateVecs(S, &x, &y));
  PetscCall(KSPDestroy(&s.ksp));
  EXPECT_ERROR(MatMult(S, x, y), "reset or destroyed");
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&S));
  PetscCall(MatDestroy(&given));
  PetscCall(MatNullSpaceDestroy(&constants));
  PetscCall(ISDestroy(&rows));
  return system_destroy(&s);
}

TEST(fields_must_fit_the_matrix) {
  System s;
  PetscCall(system_create((Problem){.side = 4}, &s));
  PetscCall(system_configure(&s, "-pc_type fieldsplit -pc_fieldsplit_block_size 3"));
  EXPECT_ERROR(KSPSetUp(s.ksp), "must divide the rows");
  PetscCall(system_configure(
      &s, "-pc_type fieldsplit -pc_fieldsplit_block_size 2 -pc_fieldsplit_0_fields 2"));
  EXPECT_ERROR(KSPSetUp(s.ksp), "names field 2");
  return system_destroy(&s);
}
