/* Solves A x = b from files, with any of the library's solvers. */
#include <krill.h>
#include <regex.h>
#include <strings.h>

static const char help[] =
    "Usage: krill-solve A.mtx [b.mtx] [-o x.mtx] [-info_only] [solver options]\n"
    "\n"
    "Solves A x = b. Files are Matrix Market, plain or gzipped, or PETSc binary.\n"
    "Without a file for b, it is the first vector in A's binary file, or else A times ones.\n"
    "  -rhs FILE        another way to name the file for b\n"
    "  -o FILE          write x as a Matrix Market array\n"
    "  -info_only       print the matrix's shape, sum and norm, and stop\n"
    "  -ksp_rtol R      exit with 0 only if |W (b - A x)| <= R |W b|, or is at the level of\n"
    "                   rounding; W scales each row of A to norm 1 (default 1e-8)\n"
    "  -pc_type TYPE    auto (default), lu, ilu, gamg, asm, jacobi, ...\n"
    "  -ksp_type TYPE   gmres, cg, bcgs, ...\n"
    "  -ksp_view        say what was chosen, and why\n"
    "  -mat_type aijcusparse   solve on the GPU\n";

static PetscErrorCode times_ones(Mat A, Vec *product) {
  Vec ones;
  PetscCall(MatCreateVecs(A, &ones, product));
  PetscCall(VecSet(ones, 1));
  PetscCall(MatMult(A, ones, *product));
  return VecDestroy(&ones);
}

static PetscErrorCode print_summary(Mat A) {
  PetscInt rows;
  PetscInt columns;
  PetscScalar sum;
  PetscReal norm;
  Vec row_sums;
  PetscCall(MatGetSize(A, &rows, &columns));
  PetscCall(times_ones(A, &row_sums));
  PetscCall(VecSum(row_sums, &sum));
  PetscCall(VecDestroy(&row_sums));
  PetscCall(MatNorm(A, NORM_FROBENIUS, &norm));
  return PetscPrintf(PETSC_COMM_WORLD,
                     "rows %" PetscInt_FMT " columns %" PetscInt_FMT " sum %.17g frobenius %.17g\n",
                     rows, columns, sum, norm);
}

static PetscErrorCode print_properties(Mat A, const char *path) {
  PetscInt rows;
  PetscInt columns;
  MatInfo info;
  PetscCall(MatGetSize(A, &rows, &columns));
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "matrix      %s: %" PetscInt_FMT " x %" PetscInt_FMT ", %.0f entries", path,
                        rows, columns, info.nz_used));
  if (rows != columns)
    return PetscPrintf(PETSC_COMM_WORLD, "\n");
  PetscBool symmetric;
  PetscScalar nonzeros;
  Vec diagonal;
  Vec inverse;
  PetscCall(MatIsSymmetric(A, 0, &symmetric));
  PetscCall(MatCreateVecs(A, NULL, &diagonal));
  PetscCall(MatGetDiagonal(A, diagonal));
  PetscCall(VecDuplicate(diagonal, &inverse));
  PetscCall(VecCopy(diagonal, inverse));
  PetscCall(VecReciprocal(inverse));
  PetscCall(VecDot(diagonal, inverse, &nonzeros));
  PetscCall(VecDestroy(&inverse));
  PetscCall(VecDestroy(&diagonal));
  return PetscPrintf(PETSC_COMM_WORLD, ", %s, %.0f zeros on the diagonal\n",
                     symmetric ? "symmetric" : "not symmetric", fabs((double)rows - nonzeros));
}

static PetscErrorCode apply_other(PC shell, Vec r, Vec z) {
  PC other;
  PetscCall(PCShellGetContext(shell, &other));
  return PCApply(other, r, z);
}

/* A solver like `ksp` with a loose tolerance. It shares the preconditioner, but none of the
   monitors and viewers, and it never tries another solver. */
static PetscErrorCode create_rough_solver(KSP ksp, Mat A, KSP *rough) {
  PC pc, shell;
  KSPType type;
  PetscInt iterations;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(KSPGetType(ksp, &type));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, rough));
  PetscCall(KSPSetOperators(*rough, A, A));
  PetscCall(KSPSetType(*rough, strcmp(type, KSPPREONLY) ? type : KSPGMRES));
  PetscCall(KSPGMRESSetRestart(*rough, 100));
  PetscCall(KSPSetTolerances(*rough, 1e-3, PETSC_CURRENT, PETSC_CURRENT, iterations + 20));
  PetscCall(KSPGetPC(*rough, &shell));
  PetscCall(PCSetType(shell, PCSHELL));
  PetscCall(PCShellSetContext(shell, pc));
  return PCShellSetApply(shell, apply_other);
}

/* Fills v with numbers in [-1, 1) times the entries of `size`, which may not be v. */
static PetscErrorCode scatter_randomly(PetscRandom random, Vec size, Vec v) {
  PetscCall(VecSetRandom(v, random));
  return VecPointwiseMult(v, v, size);
}

/* The error of x is d = inv(A) r for the exact residual r. What is known is r to within rounding
   errors of the size eps |A| |x|, so a random sample of those is added. Gives max |d| / max |x|, or
   a negative number if d could not be found. */
static PetscErrorCode estimate_error(KSP ksp, Mat A, Vec b, Vec x, PetscReal *error) {
  KSP rough;
  KSPConvergedReason reason;
  PetscRandom random;
  PetscReal largest;
  Vec d, r, terms;
  PetscCall(MatCreateVecs(A, &d, &r));
  PetscCall(VecDuplicate(r, &terms));
  PetscCall(PetscRandomCreate(PETSC_COMM_WORLD, &random));
  PetscCall(PetscRandomSetInterval(random, -1, 1));
  PetscCall(scatter_randomly(random, x, d));
  PetscCall(MatMult(A, d, r));
  PetscCall(scatter_randomly(random, r, terms));
  PetscCall(MatResidual(A, b, x, r));
  PetscCall(VecAXPY(r, PETSC_MACHINE_EPSILON, terms));
  PetscCall(create_rough_solver(ksp, A, &rough));
  PetscCall(KSPSolve(rough, r, d));
  PetscCall(KSPGetConvergedReason(rough, &reason));
  PetscCall(VecNorm(d, NORM_INFINITY, error));
  PetscCall(VecNorm(x, NORM_INFINITY, &largest));
  *error = reason < 0 ? -1 : *error / (largest > 0 ? largest : 1);
  PetscCall(KSPDestroy(&rough));
  PetscCall(PetscRandomDestroy(&random));
  PetscCall(VecDestroy(&terms));
  PetscCall(VecDestroy(&r));
  return VecDestroy(&d);
}

static PetscErrorCode report_error(KSP ksp, Mat A, Vec b, Vec x) {
  MPI_Comm comm = PETSC_COMM_WORLD;
  PetscReal error;
  PetscCall(estimate_error(ksp, A, b, x, &error));
  if (error < 0)
    return PetscPrintf(comm, "estimated error        unknown: the solve for it did not converge, "
                             "so A may be singular\n");
  PetscCall(PetscPrintf(comm, "estimated error        %.1e of the largest entry of x\n", error));
  if (error <= 0.01)
    return PETSC_SUCCESS;
  return PetscFPrintf(comm, PETSC_STDERR,
                      "krill-solve: x has a small residual, but few correct digits: A is singular "
                      "or ill-conditioned. A smaller -ksp_rtol may help\n");
}

static PetscErrorCode explain_failure(KSP ksp, KSPConvergedReason reason) {
  PetscReal tolerance;
  char cause[1500] = "The system seems to have only a least-squares solution: no x gives a smaller "
                     "residual";
  PetscCall(KSPGetTolerances(ksp, &tolerance, NULL, NULL, NULL));
  if (reason < 0)
    PetscCall(KrillKSPExplainFailure(ksp, cause, sizeof cause));
  return PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR,
                      "krill-solve: not solved to -ksp_rtol %g. %s\n", tolerance, cause);
}

static PetscErrorCode report_residuals(KSP ksp, Mat A, Vec b, Vec x, PetscBool *solved) {
  MPI_Comm comm = PETSC_COMM_WORLD;
  PetscReal plain, b_norm, equilibrated;
  Vec r;
  PetscCall(VecDuplicate(b, &r));
  PetscCall(MatResidual(A, b, x, r));
  PetscCall(VecNorm(r, NORM_2, &plain));
  PetscCall(VecNorm(b, NORM_2, &b_norm));
  PetscCall(VecDestroy(&r));
  PetscCall(KrillKSPGetTrueResidual(ksp, &equilibrated, solved));
  PetscCall(
      PetscPrintf(comm, "true relative residual %.3e\n", fabs(plain / (b_norm > 0 ? b_norm : 1))));
  PetscCall(PetscPrintf(comm, "equilibrated residual  %.3e\n", fabs(equilibrated)));
  if (b_norm != 0)
    return PETSC_SUCCESS;
  return PetscFPrintf(comm, PETSC_STDERR,
                      "krill-solve: the right-hand side is zero, so x = 0 will do and no solver is "
                      "put to the test. Give another with -rhs\n");
}

static PetscErrorCode report(KSP ksp, Mat A, Vec b, Vec x, const PetscLogDouble moment[4],
                             PetscBool *solved) {
  MPI_Comm comm = PETSC_COMM_WORLD;
  PetscMPIInt ranks;
  PetscInt iterations, rows, columns;
  KSPConvergedReason reason;
  char solver[512];
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(KrillKSPDescribe(ksp, solver, sizeof solver));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(
      PetscPrintf(comm, "solver      %s, on %d rank%s\n", solver, ranks, ranks > 1 ? "s" : ""));
  PetscCall(PetscPrintf(comm, "iterations  %" PetscInt_FMT " (%s)\n", iterations,
                        KSPConvergedReasons[reason]));
  PetscCall(PetscPrintf(comm, "seconds     read %.3f, set-up %.3f, solve %.3f\n",
                        moment[1] - moment[0], moment[2] - moment[1], moment[3] - moment[2]));
  PetscCall(report_residuals(ksp, A, b, x, solved));
  PetscCall(MatGetSize(A, &rows, &columns));
  if (!*solved)
    return explain_failure(ksp, reason);
  return rows == columns ? report_error(ksp, A, b, x) : PETSC_SUCCESS;
}

static PetscErrorCode write_solution(Vec x, const char *path) {
  PetscViewer viewer;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, path, &viewer));
  PetscCall(PetscViewerSetFormat(viewer, PETSC_VIEWER_ASCII_MATRIXMARKET));
  PetscCall(VecView(x, viewer));
  return PetscViewerDestroy(&viewer);
}

static PetscErrorCode get_path(const char *option, char path[PETSC_MAX_PATH_LEN]) {
  PetscBool given;
  path[0] = '\0';
  PetscCall(PetscOptionsGetString(NULL, NULL, option, path, PETSC_MAX_PATH_LEN, &given));
  PetscCheck(!given || path[0], PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "Option %s needs a file name", option);
  return PETSC_SUCCESS;
}

static bool is_option(const char *word) {
  return word[0] == '-' && word[1] && !strchr(".0123456789", word[1]);
}

static bool is_among(const char *word, int count, const char *const words[]) {
  for (int k = 0; k < count; k++) {
    if (!strcasecmp(word, words[k]))
      return true;
  }
  return false;
}

/* Whether the tool or any solver takes this option, perhaps behind the prefixes of inner solvers.
 */
static PetscErrorCode is_known(const char *name, bool *known) {
  static const char *const names[] = {
#include <option_names.h>
      "-rhs",
      "-o",
      "-info_only",
      "-pc_fieldsplit_N_fields",
      "-mat_mumps_icntl_N",
      "-mat_mumps_cntl_N"};
  static const char inner_prefix[] =
      "^(sub(_[0-9]+)?|esteig|redundant|telescope|lsc|ksp|mg_coarse|mg_levels(_[0-9]+)?(_up)?"
      "|fieldsplit_[0-9]+(_inner|_upper)?|fieldsplit)_";
  regex_t prefix;
  regmatch_t match;
  PetscCheck(!regcomp(&prefix, inner_prefix, REG_EXTENDED | REG_ICASE), PETSC_COMM_SELF,
             PETSC_ERR_MEM, "Out of memory");
  for (const char *rest = name + 1;; rest += match.rm_eo) {
    char bare[PETSC_MAX_OPTION_NAME];
    char numbered[PETSC_MAX_OPTION_NAME]; /* with N for its first number */
    const int before = (int)strcspn(rest, "0123456789");
    (void)snprintf(bare, sizeof bare, "-%s", rest);
    (void)snprintf(numbered, sizeof numbered, "-%.*sN%s", before, rest,
                   rest + before + strspn(rest + before, "0123456789"));
    *known = is_among(bare, PETSC_STATIC_ARRAY_LENGTH(names), names) ||
             (rest[before] && is_among(numbered, PETSC_STATIC_ARRAY_LENGTH(names), names));
    if (*known || regexec(&prefix, rest, 1, &match, 0))
      break;
  }
  regfree(&prefix);
  return PETSC_SUCCESS;
}

/* Judges the options of the command line and of -options_file. Those of PETSC_OPTIONS and .petscrc
   may be meant for other programs, but cannot be told from those of a file. */
static PetscErrorCode check_options(int argc, const char *const argv[], PetscBool *all_known) {
  const bool judges_all = is_among("-options_file", argc, argv);
  PetscInt count;
  char **names;
  *all_known = PETSC_TRUE;
  PetscCall(PetscOptionsLeftGet(NULL, &count, &names, NULL));
  for (PetscInt k = 0; k < count; k++) {
    char name[PETSC_MAX_OPTION_NAME];
    bool known;
    PetscCall(PetscSNPrintf(name, sizeof name, "-%s", names[k]));
    PetscCall(is_known(name, &known));
    if (known || !(judges_all || is_among(name, argc, argv)))
      continue;
    *all_known = PETSC_FALSE;
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "krill-solve: unknown option %s. %s\n",
                           name,
                           strchr(name, '=') ? "Put a space, not =, before its value"
                                             : "krill-solve A.mtx -help lists the options"));
  }
  return PetscOptionsLeftRestore(NULL, &count, &names, NULL);
}

typedef struct {
  const char *matrix;
  char rhs[PETSC_MAX_PATH_LEN];
  char output[PETSC_MAX_PATH_LEN];
} Paths;

/* The words that are neither an option nor its value name the files of A and b. */
static PetscErrorCode get_paths(int argc, const char *const argv[], Paths *paths) {
  PetscCall(get_path("-rhs", paths->rhs));
  PetscCall(get_path("-o", paths->output));
  for (int k = 1; k < argc; k++) {
    if (is_option(argv[k]) || (k > 1 && is_option(argv[k - 1])))
      continue;
    PetscCheck(!paths->matrix || (!paths->rhs[0] && argv[k][0]), PETSC_COMM_WORLD,
               PETSC_ERR_USER_INPUT,
               "Unexpected word '%s': give one file for A and at most one for b. An option starts "
               "with a hyphen, and the file for x follows -o",
               argv[k]);
    if (paths->matrix)
      PetscCall(PetscStrncpy(paths->rhs, argv[k], sizeof paths->rhs));
    else
      paths->matrix = argv[k];
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode read_rhs(Mat A, const Paths *paths, Vec *b, const char **source) {
  PetscBool follows_matrix = PETSC_FALSE;
  if (!paths->rhs[0])
    PetscCall(KrillFileHasVec(PETSC_COMM_WORLD, paths->matrix, &follows_matrix));
  if (!paths->rhs[0] && !follows_matrix) {
    *source = "A times ones";
    return times_ones(A, b);
  }
  *source = follows_matrix ? paths->matrix : paths->rhs;
  PetscCall(MatCreateVecs(A, NULL, b));
  return KrillVecReadFile(*b, *source);
}

static PetscErrorCode run(const Paths *paths, PetscBool *solved) {
  PetscBool info_only = PETSC_FALSE;
  PetscLogDouble moment[4];
  Mat A;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-info_only", &info_only, NULL));
  PetscCall(PetscTime(&moment[0]));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetFromOptions(A));
  PetscCall(KrillMatReadFile(A, paths->matrix));
  *solved = info_only;
  if (info_only) {
    PetscCall(print_summary(A));
    return MatDestroy(&A);
  }

  Vec b;
  Vec x;
  const char *source;
  PetscCall(read_rhs(A, paths, &b, &source));
  PetscCall(MatCreateVecs(A, &x, NULL));
  PetscCall(print_properties(A, paths->matrix));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "rhs         %s\n", source));
  PetscCall(PetscTime(&moment[1]));

  KSP ksp;
  PC pc;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, 1e-8, 0, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, "auto"));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KrillKSPSetStrict(ksp, PETSC_TRUE));
  PetscCall(KSPSetUp(ksp));
  PetscCall(PetscTime(&moment[2]));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(PetscTime(&moment[3]));
  PetscCall(report(ksp, A, b, x, moment, solved));
  if (paths->output[0] && *solved)
    PetscCall(write_solution(x, paths->output));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&A);
}

int main(int argc, char **argv) {
  PetscBool succeeded = PETSC_FALSE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscBool all_known;
  Paths paths = {0};
  PetscCall(check_options(argc, (const char *const *)argv, &all_known));
  PetscCall(get_paths(argc, (const char *const *)argv, &paths));
  if (!all_known) {
    PetscCall(PetscOptionsSetValue(NULL, "-options_left", "0")); /* none has had its turn */
  } else if (paths.matrix) {
    PetscCall(run(&paths, &succeeded));
  } else {
    PetscCall(PetscOptionsHasName(NULL, NULL, "-help", &succeeded));
    if (!succeeded)
      PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "%s", help));
  }
  PetscCall(PetscFinalize());
  return !succeeded;
}
