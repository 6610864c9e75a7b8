/* Jacobians of any sparsity pattern by coloured finite differences.

   Columns that share no row get one colour. With d_c for the sum of h_j e_j over the columns j of
   colour c, one evaluation of F gives all their entries:

     J_ij = (F_i(x + d_c) - F_i(x)) / h_j.

   The steps h_j are those of differencing_step(). PETSc's manual page for
   SNESComputeJacobianDefaultColor describes the method and its options. */
#include "comm/comm.h"
#include "mat/mat.h"
#include "snes/snes.h"
#include "snes/snes_kernels.h"
#include "stencil/stencil.h"

/* An entry of this rank's rows. Its column is local, with the ghost columns after the owned. */
typedef struct {
  int row;
  int column;
  int slot; /* in the diagonal or the off-diagonal block */
} Entry;

struct _p_MatFDColoring {
  struct _p_PetscObject object;
  ISColoring colors;
  Differencing differencing;
  MatFDColoringFn *function;
  void *context;
  bool is_local;
  Vec given_f;

  /* For matrices that are not a grid's. */
  uint64_t pattern; /* the id of the one that the lists were made for, or 0 */
  size_t *start;    /* of each colour's entries */
  Entry *entry;
  double *local; /* a value for each local column */
  Vec color;
  Vec work[3];
};

const Differencing default_differencing = {.error = PETSC_SQRT_MACHINE_EPSILON,
                                           .least = 100 * PETSC_SQRT_MACHINE_EPSILON};

PetscErrorCode differencing_options(const void *object, Differencing *differencing) {
  int by_entry = differencing->by_entry;
  PetscCall(option_choice(object, "-mat_fd_type",
                          "Scale difference steps by the state's norm (wp) or by each entry (ds)",
                          (const char *const[]){MATMFFD_WP, MATMFFD_DS, NULL}, &by_entry, NULL));
  differencing->by_entry = by_entry;
  PetscCall(option_real(object, "-mat_fd_coloring_err", "Relative size of a difference step",
                        &differencing->error, NULL));
  PetscCheck(differencing->error > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-mat_fd_coloring_err must be positive");
  return option_real(object, "-mat_fd_coloring_umin", "ds: least size that an entry counts as",
                     &differencing->least, NULL);
}

PetscErrorCode perturb_color(Vec x, Vec color, int which, KrillPointStep step, Vec out) {
  const Place on = out->place;
  PerturbArgs args = {NULL, vec_read(x, on), vec_read(color, on), which, step};
  args.out = vec_write(out, on);
  return launch(on, &snes_perturb, x->layout.local, &args);
}

PetscErrorCode colors_to_vec(ISColoring colors, Vec x, Vec *color) {
  PetscCheck(colors->count == x->layout.local, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The colouring has %d columns on this rank, but the vector has %d entries",
             colors->count, x->layout.local);
  PetscCall(VecDuplicate(x, color));
  double *entry = vec_write(*color, ON_HOST);
  for (int i = 0; i < colors->count; i++)
    entry[i] = colors->color[i];
  return PETSC_SUCCESS;
}

PetscErrorCode color_columns(Mat A, ISColoring *colors) {
  TEMPORARY(MatColoring, coloring);
  PetscCall(MatColoringCreate(A, &coloring));
  PetscCall(MatColoringSetType(coloring, MATCOLORINGGREEDY));
  PetscCall(MatColoringSetFromOptions(coloring));
  return MatColoringApply(coloring, colors);
}

static PetscErrorCode release(PetscObject object) {
  MatFDColoring fd = (MatFDColoring)object;
  PetscCall(
      DESTROY_ALL(&fd->colors, &fd->given_f, &fd->color, &fd->work[0], &fd->work[1], &fd->work[2]));
  return PetscFree3(fd->start, fd->entry, fd->local);
}

static const ObjectClass fd_class = {"MatFDColoring", release, NULL};

PetscErrorCode MatFDColoringCreate(Mat J, ISColoring colors, MatFDColoring *fd) {
  CHECK_MAT(J);
  CHECK_OBJECT(colors, coloring_class);
  CHECK_POINTER(fd);
  PetscCall(object_create(J->object.comm, &fd_class, sizeof **fd, fd));
  (*fd)->differencing = default_differencing;
  PetscCall(PetscObjectSetOptionsPrefix(&(*fd)->object, J->object.prefix));
  return object_assign(&(*fd)->colors, colors);
}

PetscErrorCode MatFDColoringSetUp(Mat J, ISColoring colors, MatFDColoring fd) {
  CHECK_MAT(J);
  CHECK_OBJECT(colors, coloring_class);
  CHECK_OBJECT(fd, fd_class);
  fd->pattern = 0;
  return object_assign(&fd->colors, colors);
}

PetscErrorCode MatFDColoringDestroy(MatFDColoring *fd) {
  return object_destroy(&fd_class, fd);
}

PetscErrorCode(MatFDColoringSetFunction)(MatFDColoring fd, MatFDColoringFn *function, void *ctx) {
  CHECK_OBJECT(fd, fd_class);
  fd->function = function;
  fd->context = ctx;
  return PETSC_SUCCESS;
}

PetscErrorCode MatFDColoringGetFunction(MatFDColoring fd, MatFDColoringFn **function, void **ctx) {
  CHECK_OBJECT(fd, fd_class);
  GIVE(function, fd->function);
  GIVE(ctx, fd->context);
  return PETSC_SUCCESS;
}

PetscErrorCode differencing_set_type(MPI_Comm comm, MatMFFDType type, Differencing *how) {
  CHECK_POINTER(type);
  int found;
  PetscCall(type_lookup(comm, "differencing type", type,
                        (const char *const[]){MATMFFD_WP, MATMFFD_DS, NULL}, &found));
  how->by_entry = found;
  return PETSC_SUCCESS;
}

PetscErrorCode MatFDColoringSetType(MatFDColoring fd, MatMFFDType type) {
  CHECK_OBJECT(fd, fd_class);
  return differencing_set_type(fd->object.comm, type, &fd->differencing);
}

PetscErrorCode MatFDColoringSetParameters(MatFDColoring fd, PetscReal error, PetscReal umin) {
  CHECK_OBJECT(fd, fd_class);
  fd->differencing.error = error > 0 ? error : fd->differencing.error;
  fd->differencing.least = umin > 0 ? umin : fd->differencing.least;
  return PETSC_SUCCESS;
}

PetscErrorCode MatFDColoringSetFromOptions(MatFDColoring fd) {
  CHECK_OBJECT(fd, fd_class);
  return differencing_options(fd, &fd->differencing);
}

PetscErrorCode MatFDColoringUseDM(Mat J, MatFDColoring fd) {
  CHECK_OBJECT(J, mat_class);
  CHECK_OBJECT(fd, fd_class);
  PetscCheck(J->grid, J->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument J must come from DMCreateMatrix()");
  fd->is_local = true;
  return PETSC_SUCCESS;
}

PetscErrorCode MatFDColoringSetF(MatFDColoring fd, Vec f) {
  CHECK_OBJECT(fd, fd_class);
  if (f)
    CHECK_VEC(f);
  return object_assign(&fd->given_f, f);
}

static PetscErrorCode fill_local(MatFDColoring fd, Mat J, Vec v) {
  Halo halo;
  PetscCall(mat_get_halo(J, &halo));
  PetscCall(PetscArraycpy(fd->local, vec_read(v, ON_HOST), v->layout.local));
  PetscCall(halo_begin(halo, HALO_TO_COPIES, ON_HOST, fd->local));
  return halo_end(halo, INSERT_VALUES, fd->local + v->layout.local);
}

/* Counts, or with `place` lists, each colour's entries, which start[colour] points past so far. */
static void visit_entries(MatFDColoring fd, const SplitCsr *csr, bool place) {
  const int owned = csr->diagonal.columns;
  for (int row = 0; row < csr->diagonal.rows; row++) {
    for (int far = 0; far < 2; far++) {
      const Csr *block = far ? &csr->off_diagonal : &csr->diagonal;
      for (int e = block->start[row]; e < block->start[row + 1]; e++) {
        const int column = block->column[e] + far * owned;
        const size_t at = fd->start[(int)fd->local[column] + (place ? 1 : 2)]++;
        if (place)
          fd->entry[at] = (Entry){row, column, e};
      }
    }
  }
}

static PetscErrorCode sort_entries(MatFDColoring fd, Mat J, const SplitCsr *csr, Vec x) {
  const int colors = fd->colors->colors;
  fd->pattern = 0;
  PetscCall(VecDestroy(&fd->color));
  PetscCall(PetscFree3(fd->start, fd->entry, fd->local));
  PetscCall(colors_to_vec(fd->colors, x, &fd->color));
  PetscCall(PetscMalloc1(x->layout.local + csr->off_diagonal.columns, &fd->local));
  PetscCall(fill_local(fd, J, fd->color));
  PetscCall(PetscCalloc1(colors + 2, &fd->start));
  visit_entries(fd, csr, false);
  for (int c = 0; c < colors; c++)
    fd->start[c + 2] += fd->start[c + 1];
  PetscCall(PetscMalloc1(fd->start[colors + 1], &fd->entry));
  visit_entries(fd, csr, true);
  bool clash = false;
  for (int c = 0; c < colors; c++)
    for (size_t e = fd->start[c] + 1; e < fd->start[c + 1]; e++)
      clash |= fd->entry[e].row == fd->entry[e - 1].row;
  PetscCall(comm_any(fd->object.comm, &clash));
  PetscCheck(!clash, fd->object.comm, PETSC_ERR_ARG_INCOMP,
             "The colouring does not fit the matrix: two columns of one colour share a row");
  fd->pattern = mat_pattern_id(J);
  return PROVIDE_ALL(x, &fd->work[0], &fd->work[1], &fd->work[2]);
}

/* Writes into the rows if J has lent them, and otherwise sets the entry. */
static PetscErrorCode store(Mat J, const SplitCsr *csr, bool is_lent, const Entry *e,
                            double value) {
  const int ghost = e->column - csr->diagonal.columns;
  if (!is_lent)
    return MatSetValue(J, J->rows.first + e->row,
                       ghost < 0 ? J->columns.first + e->column : csr->ghost_column[ghost], value,
                       INSERT_VALUES);
  (ghost < 0 ? csr->diagonal : csr->off_diagonal).value[e->slot] = value;
  return PETSC_SUCCESS;
}

static PetscErrorCode difference_colors(Mat J, const SplitCsr *csr, bool is_lent, MatFDColoring fd,
                                        Vec x, void *snes) {
  Vec moved = fd->work[0];
  Vec moved_f = fd->work[1];
  Vec f = fd->given_f ? fd->given_f : fd->work[2];
  if (!fd->given_f)
    PetscCall(fd->function(snes, x, f, fd->context));
  KrillPointStep step;
  PetscCall(differencing_step(&fd->differencing, x, &step));
  if (step.by_entry)
    PetscCall(fill_local(fd, J, x));
  for (int c = 0; c < fd->colors->colors; c++) {
    PetscCall(perturb_color(x, fd->color, c, step, moved));
    PetscCall(fd->function(snes, moved, moved_f, fd->context));
    const double *after = vec_read(moved_f, ON_HOST);
    const double *before = vec_read(f, ON_HOST);
    for (const Entry *e = fd->entry + fd->start[c]; e < fd->entry + fd->start[c + 1]; e++) {
      const double h = KrillPointStepAt_(&step, fd->local[e->column]);
      PetscCall(store(J, csr, is_lent, e, (after[e->row] - before[e->row]) / h));
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode difference_pattern(Mat J, MatFDColoring fd, Vec x, void *snes) {
  const SplitCsr *csr;
  const SplitCsr *lent;
  PetscCall(mat_agree_on_parts(J));
  PetscCall(mat_get_csr(J, &csr));
  if (fd->pattern != mat_pattern_id(J))
    PetscCall(sort_entries(fd, J, csr, x));
  PetscCall(mat_begin_block_values(J, &lent));
  const PetscErrorCode failure = difference_colors(J, csr, lent != NULL, fd, x, snes);
  if (lent)
    PetscCall(mat_end_values(J));
  PetscCall(failure);
  if (lent)
    return mat_show_assembled(J);
  PetscCall(MatAssemblyBegin(J, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(J, MAT_FINAL_ASSEMBLY);
}

typedef struct {
  MatFDColoring fd;
  void *snes;
} Caller;

static PetscErrorCode evaluate(void *context, Vec x, Vec f) {
  const Caller *caller = context;
  return caller->fd->function(caller->snes, x, f, caller->fd->context);
}

PetscErrorCode MatFDColoringApply(Mat J, MatFDColoring fd, Vec x, void *snes) {
  CHECK_MAT(J);
  CHECK_OBJECT(fd, fd_class);
  CHECK_VEC(x);
  CHECK_VEC_FITS(x, J, &J->columns, "the columns of J");
  PetscCheck(fd->function, fd->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The MatFDColoring has no function: call MatFDColoringSetFunction()");
  if (J->grid && (fd->is_local || mat_stencil(J))) {
    /* Any valid colouring gives the same differences, so the grid uses its own. */
    const GridFunction function = {evaluate, &(Caller){fd, snes}, .is_local = fd->is_local};
    PetscCall(
        dmda_difference_jacobian((DM)J->grid, &function, &fd->differencing, x, fd->given_f, J));
  } else {
    LOG_EVENT("MatFDColorApply");
    PetscCall(difference_pattern(J, fd, x, snes));
  }
  return VecDestroy(&fd->given_f);
}
