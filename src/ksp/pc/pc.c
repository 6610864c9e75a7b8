/* The PC object: its settings, when it is rebuilt, and how it fails. */
#include "comm/comm.h"
#include "device/replay.h"
#include "dm/dm.h"
#include "ksp/ksp.h"
#include "ksp/pc/factor/factor.h"
#include "ksp/pc/stand_in.h"
#include "sys/viewer.h"
#include <stdarg.h>

static const char *const side_names[] = {"DEFAULT", "LEFT", "RIGHT", "SYMMETRIC",
                                         "PCSide",  "PC_",  NULL};
const char *const *const PCSides = side_names - PC_SIDE_DEFAULT;

static const char *const failure_names[] = {"SETUP_ERROR",
                                            "FACTOR_NOERROR",
                                            "FACTOR_STRUCT_ZEROPIVOT",
                                            "FACTOR_NUMERIC_ZEROPIVOT",
                                            "FACTOR_OUTMEMORY",
                                            "FACTOR_OTHER",
                                            "INCONSISTENT_RHS",
                                            "SUBPC_ERROR",
                                            NULL};
const char *const *const PCFailedReasons = failure_names - PC_SETUP_ERROR;

static PetscErrorCode release(PetscObject object) {
  PC pc = (PC)object;
  PetscCall(factor_hand_to_matrix(pc));
  PetscCall(pc_set_method(pc, NULL));
  PetscCall(DESTROY_ALL(&pc->A, &pc->P, &pc->dm));
  return PetscFree(pc->coordinates.values);
}

static PetscErrorCode view(PetscObject object, PetscViewer viewer) {
  return PCView((PC)object, viewer);
}

const ObjectClass pc_class = {.name = "PC", .release = release, .view = view};

PetscErrorCode PCCreate(MPI_Comm comm, PC *pc) {
  CHECK_POINTER(pc);
  return object_create(comm, &pc_class, sizeof **pc, pc);
}

PetscErrorCode pc_invalidate(PC pc) {
  pc->built.done = pc->built.failed = false;
  pc->failure = PC_NOERROR;
  return pc->method && pc->method->reset ? pc->method->reset(pc) : PETSC_SUCCESS;
}

PetscErrorCode PCReset(PC pc) {
  CHECK_OBJECT(pc, pc_class);
  PetscCall(pc_invalidate(pc));
  return DESTROY_ALL(&pc->A, &pc->P);
}

PetscErrorCode PCDestroy(PC *pc) {
  return object_destroy(&pc_class, pc);
}

PetscErrorCode pc_check_type(PC pc, const PCMethod *method) {
  CHECK_OBJECT(pc, pc_class);
  PetscCheck(pc->method == method, pc->object.comm, PETSC_ERR_ARG_WRONG,
             "The PC's type is %s, but this call needs %s",
             pc->method ? pc->object.type : "not set", method->name);
  return PETSC_SUCCESS;
}

static PCType default_type(PC pc) {
  Mat P = pc->P;
  PetscBool has_diagonal = false;
  if (!layout_equal(&P->rows, &P->columns))
    return PCNONE;
  if (mat_holds_factors(P))
    return PCMAT;
  if (P->family == MAT_OTHER) {
    (void)MatHasOperation(P, MATOP_GET_DIAGONAL, &has_diagonal);
    return has_diagonal ? PCJACOBI : PCNONE;
  }
  if (pc->object.ranks > 1)
    return PCBJACOBI;
  return P->symmetric == PETSC_BOOL3_TRUE || P->family == MAT_SBAIJ ? PCICC : PCILU;
}

PetscErrorCode pc_choose_type(PC pc) {
  if (!pc->method)
    PetscCall(PCSetType(pc, default_type(pc)));
  const bool due = pc->options_due && pc->method->options;
  pc->options_due = false;
  return due ? pc->method->options(pc) : PETSC_SUCCESS;
}

PetscErrorCode PCSetFromOptions(PC pc) {
  static const char *const precisions[] = {"auto", "double", NULL};
  CHECK_OBJECT(pc, pc_class);
  const char *type;
  PetscCall(option_type(pc, "-pc_type", "The preconditioner", &pc_types, &type));
  if (type)
    PetscCall(PCSetType(pc, type));
  PetscCall(pc_stand_in_options(pc));
  PetscCall(option_bool(pc, "-pc_use_amat", "Give inner solvers the system's own matrix",
                        &pc->use_A, NULL));
  int precision = pc->only_double;
  PetscCall(option_choice(pc, "-pc_precision",
                          "Whether a preconditioner, and the basis of GMRES, may be stored in "
                          "single precision where that is safe",
                          precisions, &precision, NULL));
  if (precision != pc->only_double)
    PetscCall(pc_invalidate(pc));
  pc->only_double = precision;
  pc->from_options = pc->options_due = true;
  return pc->method || (pc->P && pc->P->kind) ? pc_choose_type(pc) : PETSC_SUCCESS;
}

PetscErrorCode PCSetOperators(PC pc, Mat A, Mat P) {
  CHECK_OBJECT(pc, pc_class);
  CHECK_PART(pc, A, mat_class);
  CHECK_PART(pc, P, mat_class);
  /* The PC may hold the only reference to a matrix that changes roles. */
  TEMPORARY(Mat, kept);
  PetscCall(object_assign(&kept, P ? P : A));
  PetscCall(object_assign(&pc->A, A ? A : P));
  return object_assign(&pc->P, kept);
}

PetscErrorCode PCGetOperators(PC pc, Mat *A, Mat *P) {
  CHECK_OBJECT(pc, pc_class);
  if (!pc->A && (A || P)) {
    PetscCall(DM_CAN(pc->dm, create_matrix) ? DMCreateMatrix(pc->dm, &pc->A)
                                            : MatCreate(pc->object.comm, &pc->A));
    PetscCall(A && P && !DM_CAN(pc->dm, create_matrix) ? MatCreate(pc->object.comm, &pc->P)
                                                       : object_assign(&pc->P, pc->A));
  }
  GIVE(A, pc->A);
  GIVE(P, pc->P);
  return PETSC_SUCCESS;
}

GETTER(PCGetType, PC, pc_class, PCType, object.type)
PREFIX_FUNCTIONS(PC, pc_class)
SETTER(PCSetUseAmat, PC, pc_class, PetscBool, use_A)
GETTER(PCGetUseAmat, PC, pc_class, PetscBool, use_A)
SETTER(PCSetReusePreconditioner, PC, pc_class, PetscBool, reuse)
GETTER(PCGetReusePreconditioner, PC, pc_class, PetscBool, reuse)
GETTER(PCGetDM, PC, pc_class, DM, dm)
GETTER(PCGetFailedReason, PC, pc_class, PCFailedReason, failure)

PetscErrorCode PCSetDM(PC pc, DM dm) {
  CHECK_OBJECT(pc, pc_class);
  if (dm)
    CHECK_OBJECT(dm, dm_class);
  return object_assign(&pc->dm, dm);
}

PetscErrorCode PCSetCoordinates(PC pc, PetscInt dimension, PetscInt nodes,
                                PetscReal coordinates[]) {
  CHECK_OBJECT(pc, pc_class);
  PetscCheck(
      dimension >= 1 && dimension <= 3 && nodes >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
      "Cannot take %" PetscInt_FMT " nodes in %" PetscInt_FMT " dimensions", nodes, dimension);
  CHECK_ARRAY(coordinates, nodes);
  const size_t count = (size_t)nodes * dimension;
  PetscCall(PetscFree(pc->coordinates.values));
  PetscCall(PetscMalloc1(count, &pc->coordinates.values));
  pc->coordinates.dimension = (int)dimension;
  pc->coordinates.nodes = nodes;
  return PetscArraycpy(pc->coordinates.values, coordinates, count);
}

void pc_fail(PC pc, PCFailedReason reason, const char *format, ...) {
  if (pc->failure)
    return;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(pc->cause, sizeof pc->cause, format, arguments);
  va_end(arguments);
  pc->failure = reason;
}

PetscErrorCode pc_agree_on_failure(PC pc) {
  MPI_Comm comm = pc->object.comm;
  int least[] = {pc->failure ? pc->object.rank : pc->object.ranks, !pc->built.keeps_old_parts};
  PetscCall(comm_allreduce(comm, least, 2, MPI_INT, MPI_MIN));
  const int first = least[0];
  pc->built.keeps_old_parts = !least[1];
  if (first == pc->object.ranks)
    return PETSC_SUCCESS;
  PetscCall(comm_broadcast(comm, first, &pc->failure, sizeof pc->failure));
  return comm_broadcast(comm, first, pc->cause, sizeof pc->cause);
}

PetscErrorCode PCSetFailedReason(PC pc, PCFailedReason reason) {
  CHECK_OBJECT(pc, pc_class);
  CHECK_ENUM(reason, PC_SETUP_ERROR, PC_SUBPC_ERROR);
  pc->failure = PC_NOERROR;
  pc_fail(pc, reason, "the program called PCSetFailedReason");
  return PETSC_SUCCESS;
}

bool pc_is_current(PC pc) {
  return pc->built.done && pc->P && pc->built.id == pc->P->object.id &&
         pc->built.state == mat_state(pc->P);
}

bool pc_is_exact_inverse(PC pc) {
  if (pc->A != pc->P || !pc_is_current(pc))
    return false;
  while (pc->method->delegate && pc->method->delegate(pc))
    pc = pc->method->delegate(pc);
  return pc->method->direct;
}

/* Whether what was built takes the vectors of the present matrix. */
static bool fits_vectors(PC pc) {
  return pc->built.layout == pc->P->rows.signature && pc->built.place == (int)pc->P->vec_place;
}

static PetscErrorCode build(PC pc) {
  LOG_EVENT("PCSetUp");
  Mat P = pc->P;
  CHECK_MAT(P);
  PetscCall(pc_choose_type(pc));
  pc_stand_in_notice(pc);
  PetscCheck(layout_equal(&P->rows, &P->columns) || pc->method == &pc_none ||
                 pc->method == &pc_shell || pc->method->drive,
             pc->object.comm, PETSC_ERR_ARG_SIZ,
             "PC type %s needs a square matrix whose rows and columns are split alike, but this "
             "one is %" PetscInt_FMT " by %" PetscInt_FMT,
             pc->object.type, P->rows.global, P->columns.global);
  if (pc->built.done && !fits_vectors(pc))
    PetscCall(pc_invalidate(pc));
  const bool new_pattern = !pc->built.done || pc->built.failed || pc->built.id != P->object.id ||
                           pc->built.pattern != mat_pattern_id(P) ||
                           pc->built.block != P->rows.block;
  pc->failure = PC_NOERROR;
  pc->built.done = pc->built.failed = pc->built.keeps_old_parts = false;
  if (pc->method->setup) {
    const PetscErrorCode status = pc->method->setup(pc, new_pattern);
    if (status)
      PetscCall(pc_invalidate(pc));
    PetscCall(status);
    PetscCall(pc_agree_on_failure(pc));
  }
  pc->built.done = true;
  pc->built.inner_done = !pc->method->setup_inner;
  pc->built.failed = pc->failure != PC_NOERROR;
  pc->built.id = P->object.id;
  pc->built.state = mat_state(P);
  pc->built.pattern = mat_pattern_id(P);
  pc->built.layout = P->rows.signature;
  pc->built.block = P->rows.block;
  pc->built.place = P->vec_place;
  pc->built.count++;
  return PETSC_SUCCESS;
}

PetscErrorCode pc_setup(PC pc) {
  if (pc->P)
    PetscCall(mat_look_for_changes(pc->P));
  if (pc_is_current(pc))
    return PETSC_SUCCESS;
  PetscCheck(pc->P, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The PC has no matrix: call KSPSetOperators or PCSetOperators first");
  const bool usable = pc->built.done && !pc->built.failed && fits_vectors(pc);
  if (usable && (pc->reuse || pc->frozen))
    return PETSC_SUCCESS;
  PetscCheck(pc->A == pc->P || layout_equal(&pc->A->columns, &pc->P->columns), pc->object.comm,
             PETSC_ERR_ARG_SIZ,
             "The preconditioner's matrix has %" PetscInt_FMT
             " columns and the system's has %" PetscInt_FMT
             ": they must be as many, and split alike",
             pc->P->columns.global, pc->A->columns.global);
  return build(pc);
}

PetscErrorCode pc_renew(PC pc) {
  pc->renewing = true;
  PetscErrorCode status = build(pc);
  if (!status)
    status = PCSetUpOnBlocks(pc);
  pc->renewing = false;
  return status;
}

PetscErrorCode PCSetUp(PC pc) {
  CHECK_OBJECT(pc, pc_class);
  if (pc->P)
    PetscCall(mat_agree_on_parts(pc->P));
  if (pc->A && pc->A != pc->P)
    PetscCall(mat_agree_on_parts(pc->A));
  return pc_setup(pc);
}

PetscErrorCode PCSetUpOnBlocks(PC pc) {
  CHECK_OBJECT(pc, pc_class);
  PetscCall(pc_setup(pc));
  if (pc->built.inner_done || pc->built.failed)
    return PETSC_SUCCESS;
  LOG_EVENT("PCSetUpOnBlocks");
  PetscCall(pc->method->setup_inner(pc));
  PetscCall(pc_agree_on_failure(pc));
  pc->built.inner_done = true;
  pc->built.failed = pc->failure != PC_NOERROR;
  return PETSC_SUCCESS;
}

PetscErrorCode pc_apply(PC pc, bool transpose, Vec r, Vec z) {
  LOG_EVENT("PCApply");
  REPLAY_SCOPE(z->place);
  if (!pc->built.failed)
    PetscCall(pc->method->apply(pc, transpose, r, z));
  return pc->failure ? VecSet(z, INFINITY) : PETSC_SUCCESS;
}

static PetscErrorCode check_and_apply(PC pc, bool transpose, Vec x, Vec y) {
  CHECK_OBJECT(pc, pc_class);
  CHECK_VEC(x);
  CHECK_VEC_WRITABLE(y);
  CHECK_DISTINCT(x, y);
  PetscCall(PCSetUpOnBlocks(pc));
  CHECK_VEC_FITS(transpose ? y : x, pc, &pc->P->rows, "the rows of the PC's matrix");
  CHECK_VEC_FITS(transpose ? x : y, pc, &pc->P->columns, "the columns of the PC's matrix");
  if (!pc->built.failed)
    pc->failure = PC_NOERROR;
  PetscCall(pc_apply(pc, transpose, x, y));
  return vec_refresh_held_arrays(y);
}

PetscErrorCode PCApply(PC pc, Vec x, Vec y) {
  return check_and_apply(pc, false, x, y);
}

PetscErrorCode PCApplyTranspose(PC pc, Vec x, Vec y) {
  return check_and_apply(pc, true, x, y);
}

static PetscErrorCode view_operators(PC pc, PetscViewer viewer) {
  PetscCall(PetscViewerASCIIPrintf(viewer, "linear system matrix, %s the preconditioner:\n",
                                   pc->A == pc->P ? "which is also used to construct"
                                                  : "followed by the matrix used to construct"));
  PetscCall(PetscViewerPushFormat(viewer, PETSC_VIEWER_ASCII_INFO));
  PetscErrorCode status = pc->A->assembled ? MatView(pc->A, viewer) : PETSC_SUCCESS;
  if (!status && pc->P != pc->A && pc->P->assembled)
    status = MatView(pc->P, viewer);
  PetscCall(PetscViewerPopFormat(viewer));
  return status;
}

/* Runs a part of the view one tab further in, and leaves the tabs as they were, also on an error.
 */
static PetscErrorCode indented(PetscErrorCode (*part)(PC, PetscViewer), PC pc, PetscViewer viewer) {
  PetscCall(PetscViewerASCIIPushTab(viewer));
  const PetscErrorCode status = part(pc, viewer);
  PetscCall(PetscViewerASCIIPopTab(viewer));
  return status;
}

static PetscErrorCode view_contents(PC pc, PetscViewer viewer) {
  if (!pc->built.done)
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "PC has not been set up so information may be incomplete\n"));
  PetscCall(indented(pc_stand_in_view, pc, viewer));
  if (pc->method && pc->method->view)
    PetscCall(indented(pc->method->view, pc, viewer));
  return pc->A ? view_operators(pc, viewer) : PETSC_SUCCESS;
}

PetscErrorCode PCView(PC pc, PetscViewer viewer) {
  CHECK_OBJECT(pc, pc_class);
  PetscCall(viewer_prepare(pc, &viewer));
  if (viewer_shows_nothing(viewer))
    return viewer_print_type(viewer, pc);
  PetscCheck(viewer->kind == VIEWER_ASCII, pc->object.comm, PETSC_ERR_SUP,
             "A solver can be viewed only as text");
  PetscCall(viewer_print_header(viewer, pc));
  return indented(view_contents, pc, viewer);
}
