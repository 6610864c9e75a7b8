/* Gauss-Seidel on a grid, a node's fields at a time, in an order of colours: red and black on a
   star. All nodes of a colour move at once, so it suits a GPU and does not depend on the ranks. */
#include "ksp/pc/multicolor.h"
#include "ksp/pc/multicolor_kernels.h"
#include "mat/mat.h"
#include "mat/stencil/stencil.h"
#include "sys/options.h"

#include <stdlib.h>

typedef struct {
  bool single;
  Place place;
  Mat owner; /* of the halo and the links */
  ColoredMatrix A;
  Buffer distance;
  Buffer coupling;
  Buffer inverse;
  int *first_rim; /* for each colour, and the end */
  Buffer rim;
  Buffer block;
  Buffer ghost;
  Vec work;
} Multicolor;

bool multicolor_takes(Mat A) {
  return mat_stencil(A) && mat_stencil(A)->shape.fields <= MAX_COLORED_FIELDS;
}

static bool is_centre(const int offset[3]) {
  return !offset[0] && !offset[1] && !offset[2];
}

static bool separates(const StencilShape *shape, int colors, int along_y, int along_z) {
  for (int p = 0; p < shape->points; p++) {
    const int *offset = shape->offset[p];
    if (!is_centre(offset) && (offset[0] + along_y * offset[1] + along_z * offset[2]) % colors == 0)
      return false;
  }
  return true;
}

/* The fewest colours that give no node a neighbour of its own. */
static void choose_colors(const StencilShape *shape, ColoredMatrix *A) {
  for (int colors = 2;; colors++) {
    for (int choice = 0; choice < colors * colors; choice++) {
      const int along_y = choice % colors;
      const int along_z = choice / colors;
      if (!separates(shape, colors, along_y, along_z))
        continue;
      const PetscInt *start = shape->start;
      A->colors = colors;
      A->shift[0] =
          (int)((start[0] + along_y * (start[1] % colors) + along_z * (start[2] % colors)) %
                colors);
      A->shift[1] = along_y;
      A->shift[2] = along_z;
      return;
    }
  }
}

static PetscErrorCode resize(Buffer *buffer, Place place, size_t bytes) {
  if (buffer->bytes == bytes)
    return PETSC_SUCCESS;
  buffer_destroy(buffer);
  return buffer_create(buffer, place, bytes);
}

/* Groups the links by node, and the nodes by colour. */
static PetscErrorCode plan_rim(Multicolor *gs, Stencil *stencil) {
  const ColoredMatrix *A = &gs->A;
  const RimLink *link = buffer_read(&stencil->rim, ON_HOST);
  const size_t entry = sizeof(double) * A->fields;
  PetscCall(PetscMalloc1(A->colors + 1, &gs->first_rim));
  PetscCall(buffer_create(&gs->rim, ON_HOST, sizeof(RimNode) * stencil->links));
  PetscCall(buffer_create(&gs->block, gs->place, entry * A->fields * stencil->links));
  PetscCall(buffer_create(&gs->ghost, gs->place, entry * stencil->ghosts));
  RimNode *rim = buffer_write(&gs->rim, ON_HOST);
  int count = 0;
  for (int color = 0; color < A->colors; color++) {
    gs->first_rim[color] = count;
    for (int l = 0; l < stencil->links; l++) {
      const int line = link[l].node / A->size[0];
      const int at[3] = {link[l].node % A->size[0], line % A->size[1], line / A->size[1]};
      if ((A->shift[0] + at[0] + A->shift[1] * at[1] + A->shift[2] * at[2]) % A->colors != color)
        continue;
      if (l == 0 || link[l - 1].node != link[l].node)
        rim[count++] = (RimNode){{at[0], at[1], at[2]}, l, l};
      rim[count - 1].last_link = l;
    }
  }
  gs->first_rim[A->colors] = count;
  return PETSC_SUCCESS;
}

static PetscErrorCode plan_shape(PC pc, Stencil *stencil) {
  Multicolor *gs = pc->data;
  ColoredMatrix *A = &gs->A;
  const StencilShape *shape = &stencil->shape;
  PetscCall(object_assign(&gs->owner, pc->P));
  gs->place = stencil->place;
  gs->single = !pc->only_double;
  *A = (ColoredMatrix){.fields = shape->fields};
  choose_colors(shape, A);
  for (int a = 0; a < 3; a++)
    A->size[a] = shape->size[a];
  A->groups = (A->size[0] + 4 * A->colors - 1) / (4 * A->colors) * 4;
  A->tiles = (A->groups * A->size[1] * A->size[2] + COLOR_TILE - 1) / COLOR_TILE;
  return plan_rim(gs, stencil);
}

/* The inverse of a block can be nonzero wherever a chain of its entries leads. */
static void plan_inverse(ColoredMatrix *A, const double *const *centre) {
  const int n = A->fields;
  bool filled[MAX_COLORED_FIELDS * MAX_COLORED_FIELDS];
  for (int e = 0; e < n * n; e++)
    filled[e] = centre[e] || e / n == e % n;
  for (int via = 0; via < n; via++) {
    for (int e = 0; e < n * n; e++)
      filled[e] |= filled[e / n * n + via] && filled[via * n + e % n];
  }
  A->inverses = 0;
  for (int e = 0; e < n * n; e++) {
    if (filled[e])
      A->inverse_column[A->inverses++] = (unsigned char)(e % n);
    A->first_inverse[e / n + 1] = A->inverses;
  }
}

/* Lists the planes that the matrix has now, row by row. */
static PetscErrorCode plan_terms(Multicolor *gs, const StencilShape *shape,
                                 const double *const *plane, ColorSetupArgs *args,
                                 Buffer *sources) {
  ColoredMatrix *A = &gs->A;
  const int n = A->fields;
  const size_t terms = (size_t)shape->points * n * n;
  PetscCall(resize(&gs->distance, ON_HOST, terms * sizeof(int)));
  PetscCall(buffer_create(sources, ON_HOST, terms * sizeof(CouplingSource)));
  int *distance = buffer_write(&gs->distance, ON_HOST);
  CouplingSource *source = buffer_write(sources, ON_HOST);
  A->couplings = 0;
  A->reach = 0;
  for (int f = 0; f < n; f++) {
    for (int column = 0; column < shape->points * n; column++) {
      const int *offset = shape->offset[column / n];
      const int g = column % n;
      const double *values = plane[(column / n * n + f) * n + g];
      const int nodes = (offset[2] * A->size[1] + offset[1]) * A->size[0] + offset[0];
      if (is_centre(offset)) {
        args->centre[f * n + g] = values;
      } else if (values) {
        const int centre = plane[(shape->points / 2 * n + f) * n + g] ? f * n + g : -1;
        source[A->couplings] =
            (CouplingSource){values, f * n + f, centre, {offset[0], offset[1], offset[2]}};
        for (int a = 0; a < 3; a++)
          args->width[a] = PetscMax(args->width[a], abs(offset[a]));
        distance[A->couplings++] = nodes * n + g;
        A->reach = PetscMax(A->reach, abs(nodes));
      }
    }
    A->first_coupling[f + 1] = A->couplings;
  }
  plan_inverse(A, args->centre);
  A->distance = buffer_read(&gs->distance, gs->place);
  args->source = buffer_read(sources, gs->place);
  return PETSC_SUCCESS;
}

static PetscErrorCode fill_values(Multicolor *gs, ColorSetupArgs *args, ColoringTrouble *found) {
  ColoredMatrix *A = &gs->A;
  const size_t slots = (size_t)A->colors * A->tiles * COLOR_TILE;
  const size_t precision = gs->single ? sizeof(float) : sizeof(double);
  Buffer trouble;
  PetscCall(resize(&gs->coupling, gs->place, slots * A->couplings * precision));
  PetscCall(resize(&gs->inverse, gs->place, slots * A->inverses * sizeof(double)));
  PetscCall(buffer_create_from(&trouble, gs->place, sizeof *found, &(ColoringTrouble){0}));
  A->coupling = buffer_write(&gs->coupling, gs->place);
  A->inverse = buffer_write(&gs->inverse, gs->place);
  args->A = *A;
  args->single = gs->single;
  args->trouble = buffer_update(&trouble, gs->place);
  PetscCall(launch_grid(gs->place, &multicolor_setup, A->size, args));
  *found = *(const ColoringTrouble *)buffer_read(&trouble, ON_HOST);
  buffer_destroy(&trouble);
  return PETSC_SUCCESS;
}

static PetscErrorCode reset(PC pc) {
  Multicolor *gs = pc->data;
  Buffer *buffers[] = {&gs->distance, &gs->coupling, &gs->inverse,
                       &gs->rim,      &gs->block,    &gs->ghost};
  for (size_t b = 0; b < sizeof buffers / sizeof(Buffer *); b++)
    buffer_destroy(buffers[b]);
  PetscCall(PetscFree(gs->first_rim));
  PetscCall(VecDestroy(&gs->work));
  return MatDestroy(&gs->owner);
}

static PetscErrorCode setup(PC pc, bool new_pattern) {
  Multicolor *gs = pc->data;
  PetscCheck(multicolor_takes(pc->P), pc->object.comm, PETSC_ERR_SUP,
             "-pc_type multicolor needs a matrix from DMCreateMatrix() with at most %d fields and "
             "no entry outside its stencil: use -pc_type sor",
             MAX_COLORED_FIELDS);
  Stencil *stencil = mat_stencil(pc->P);
  if (new_pattern || gs->owner != pc->P) {
    PetscCall(reset(pc));
    PetscCall(plan_shape(pc, stencil));
  }
  const int terms = stencil->shape.points * gs->A.fields * gs->A.fields;
  Buffer planes;
  Buffer sources;
  PetscCall(buffer_create(&planes, ON_HOST, terms * sizeof(double *)));
  const double **plane = buffer_write(&planes, ON_HOST);
  for (int t = 0; t < terms; t++)
    plane[t] = buffer_read(&stencil->plane[t], gs->place);

  ColorSetupArgs args = {0};
  ColoringTrouble trouble;
  PetscCall(plan_terms(gs, &stencil->shape, plane, &args, &sources));
  if (stencil->links)
    PetscCall(launch(gs->place, &multicolor_rim_setup, stencil->links,
                     &(RimSetupArgs){gs->A.fields, buffer_read(&stencil->rim, gs->place),
                                     buffer_read(&planes, gs->place),
                                     buffer_write(&gs->block, gs->place)}));
  PetscCall(fill_values(gs, &args, &trouble));
  if (trouble.needs_double) {
    gs->single = false;
    PetscCall(fill_values(gs, &args, &trouble));
  }
  if (trouble.singular_node)
    pc_fail(pc, PC_FACTOR_NUMERIC_ZEROPIVOT, "zero pivot in the block at row %" PetscInt_FMT,
            pc->P->rows.first + (PetscInt)(trouble.singular_node - 1) * gs->A.fields);
  buffer_destroy(&planes);
  buffer_destroy(&sources);
  return PETSC_SUCCESS;
}

static PetscErrorCode run_groups(const Multicolor *gs, const KrillKernel *kernel,
                                 const SweepArgs *args) {
  return launch_grid(gs->place, kernel, (int[]){gs->A.groups, gs->A.size[1], gs->A.size[2]}, args);
}

static PetscErrorCode relax_color(Multicolor *gs, int color, Vec b, Vec x, bool zero_guess) {
  Stencil *stencil = mat_stencil(gs->owner);
  const Place on = gs->place;
  PetscCheck(stencil, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix's pattern has changed, so its preconditioner cannot be reused");
  SweepArgs args = {.A = gs->A, .color = color, .b = vec_read(b, on)};
  args.x = zero_guess ? vec_write(x, on) : vec_update(x, on);
  const double entries = gs->A.inverses + (zero_guess ? 0 : gs->A.couplings);
  const double bytes = (double)(gs->inverse.bytes + (zero_guess ? 0 : gs->coupling.bytes));
  log_work(on, 2 * entries * stencil->nodes / gs->A.colors,
           bytes / gs->A.colors + 24.0 * stencil->nodes * gs->A.fields);
  double *ghost = buffer_write(&gs->ghost, on);
  if (zero_guess) {
    memory_zero(on, args.x, sizeof(double) * x->layout.local);
    memset(args.A.first_coupling, 0, sizeof args.A.first_coupling);
  } else {
    PetscCall(halo_begin(stencil->halo, HALO_TO_COPIES, on, args.x));
    PetscCall(halo_end(stencil->halo, INSERT_VALUES, ghost));
  }
  if (on == ON_HOST)
    multicolor_sweep_lines(&args, gs->single);
  else
    PetscCall(
        run_groups(gs, gs->single ? &multicolor_sweep_single : &multicolor_sweep_double, &args));
  const int *first = gs->first_rim + color;
  if (zero_guess || first[0] == first[1])
    return PETSC_SUCCESS;
  args.rim = (const RimNode *)buffer_read(&gs->rim, on) + first[0];
  args.link = buffer_read(&stencil->rim, on);
  args.block = buffer_read(&gs->block, on);
  args.ghost = ghost;
  return launch(on, &multicolor_rim, first[1] - first[0], &args);
}

PetscErrorCode multicolor_sweep(PC pc, bool backward, Vec b, Vec x, int steps, bool zero_guess) {
  LOG_EVENT("MatSOR");
  Multicolor *gs = pc->data;
  const int colors = gs->A.colors;
  for (int turn = 0; turn < steps * colors; turn++) {
    const int color = backward ? colors - 1 - turn % colors : turn % colors;
    PetscCall(relax_color(gs, color, b, x, zero_guess && turn == 0));
  }
  return PETSC_SUCCESS;
}

/* The colours of a symmetric sweep go up and down again. */
static int color_of_turn(const Multicolor *gs, int turn) {
  const int period = 2 * (gs->A.colors - 1);
  return PetscMin(turn % period, period - turn % period);
}

static PetscErrorCode relax(PC pc, Vec b, Vec x, int steps, bool zero_guess) {
  Multicolor *gs = pc->data;
  for (int turn = 0; turn <= 2 * steps * (gs->A.colors - 1); turn++)
    PetscCall(relax_color(gs, color_of_turn(gs, turn), b, x, zero_guess && turn == 0));
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  Multicolor *gs = pc->data;
  if (!transpose)
    return relax(pc, r, z, 1, true);
  if (!gs->work)
    PetscCall(VecDuplicate(r, &gs->work));
  PetscCall(VecSet(z, 0));
  for (int turn = 0; turn <= 2 * (gs->A.colors - 1); turn++) {
    PetscCall(mat_multiply_add(pc->P, true, -1, z, r, gs->work));
    const SweepArgs args = {.A = gs->A,
                            .color = color_of_turn(gs, turn),
                            .b = vec_read(gs->work, gs->place),
                            .x = vec_update(z, gs->place)};
    PetscCall(run_groups(gs, &multicolor_add_transposed, &args));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Multicolor *gs = pc->data;
  if (!gs->owner)
    return PETSC_SUCCESS;
  return PetscViewerASCIIPrintf(viewer, "%d colors, couplings in %s precision\n", gs->A.colors,
                                gs->single ? "single" : "double");
}

const PCMethod pc_multicolor = {.name = PCMULTICOLOR,
                                .data_bytes = sizeof(Multicolor),
                                .setup = setup,
                                .apply = apply,
                                .relax = relax,
                                .view = view,
                                .reset = reset};
