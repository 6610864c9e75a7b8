/* DMComposite: its parts, its method table, and its matrices and other levels, all of which are
   those of the parts along a block diagonal. */
#include "dm/composite_private.h"
#include "mat/mat.h"
#include "sys/viewer.h"
#include <stdarg.h>
#include <strings.h>

PetscErrorCode composite_check(DM dm) {
  CHECK_DM(dm);
  PetscCheck(dm->object.type == dm_composite.name, dm->object.comm, PETSC_ERR_ARG_WRONG,
             "Argument dm is not a DMComposite: make it with DMCompositeCreate()");
  return PETSC_SUCCESS;
}

PetscErrorCode composite_check_part(DM dm, PetscInt part) {
  const Composite *self = dm->data;
  PetscCheck(part >= 0 && part < self->count, dm->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "There is no part %" PetscInt_FMT ": the DMComposite has %d", part, self->count);
  return PETSC_SUCCESS;
}

/* Solvers choose by what the table has, so it promises only what every part can do. */
static void derive_method(DM dm) {
  Composite *self = dm->data;
  DMMethod *method = &self->method;
  *method = dm_composite;
  dm->method = method;
  for (int k = 0; k < self->count; k++) {
    const DMMethod *part = self->part[k].dm->method;
    method->refine = part->refine ? method->refine : NULL;
    method->coarsen = part->coarsen ? method->coarsen : NULL;
    method->create_injection = part->create_injection ? method->create_injection : NULL;
  }
}

static PetscErrorCode create(DM dm) {
  derive_method(dm);
  return PETSC_SUCCESS;
}

static PetscErrorCode destroy(DM dm) {
  Composite *self = dm->data;
  for (int is_local = 0; is_local < 2; is_local++) {
    layout_destroy(&self->layout[is_local]);
    for (int k = 0; k < self->count; k++)
      layout_destroy(&self->part[k].layout[is_local]);
  }
  for (int k = 0; k < self->count; k++)
    PetscCall(DMDestroy(&self->part[k].dm));
  PetscCall(ISLocalToGlobalMappingDestroy(&self->mapping));
  return PetscFree(self->part);
}

PetscErrorCode DMCompositeCreate(MPI_Comm comm, DM *dm) {
  PetscCall(DMCreate(comm, dm));
  return DMSetType(*dm, DMCOMPOSITE);
}

PetscErrorCode DMCompositeAddDM(DM dm, DM part) {
  COMPOSITE_OF(self, dm);
  CHECK_DM(part);
  CHECK_SAME_COMM(dm, part);
  PetscCheck(part != dm, dm->object.comm, PETSC_ERR_ARG_IDN,
             "A DMComposite cannot be its own part");
  PetscCheck(!dm->is_set_up, dm->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The DMComposite is in use already: add all its parts first");
  TEMPORARY(Vec, global);
  TEMPORARY(Vec, local);
  PetscCall(DMCreateGlobalVector(part, &global));
  PetscCall(DM_CAN(part, create_local_vector) ? DMCreateLocalVector(part, &local)
                                              : VecCreateSeq(PETSC_COMM_SELF, 0, &local));
  PetscCall(GROW(self->part, self->count + 1));
  Part *added = &self->part[self->count++];
  *added = (Part){0};
  layout_copy(&global->layout, &added->layout[false]);
  layout_copy(&local->layout, &added->layout[true]);
  PetscCall(object_assign(&added->dm, part));
  derive_method(dm);
  return global->place == ON_DEVICE ? DMSetVecType(dm, VECCUDA) : PETSC_SUCCESS;
}

/* It needs no messages, so any call that needs the sizes can make it. */
static PetscErrorCode setup(DM dm) {
  Composite *self = dm->data;
  SCRATCH_ZEROS(PetscInt, sizes, dm->object.ranks);
  PetscInt64 total[2] = {0, 0};
  PetscInt local;
  for (int k = 0; k < self->count; k++) {
    Part *part = &self->part[k];
    part->offset[false] = (int)sizes[dm->object.rank];
    part->offset[true] = (int)total[true];
    total[false] += part->layout[false].global;
    total[true] += part->layout[true].local;
    PetscCall(PetscIntCast(total[false], &local));
    for (int rank = 0; rank < dm->object.ranks; rank++)
      sizes[rank] += part->layout[false].range[rank + 1] - part->layout[false].range[rank];
  }
  PetscCall(PetscIntCast(total[true], &local));
  derive_method(dm);
  PetscCall(layout_create_known(dm->object.comm, sizes, 1, &self->layout[false]));
  return layout_create_known(PETSC_COMM_SELF, &local, 1, &self->layout[true]);
}

static PetscErrorCode view(DM dm, PetscViewer viewer) {
  const Composite *self = dm->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "DM (%s)\n  contains %d DMs\n",
                                   dm->object.prefix ? dm->object.prefix : "no prefix",
                                   self->count));
  for (int k = 0; k < self->count; k++) {
    DM part = self->part[k].dm;
    PetscCall(PetscViewerASCIIPrintf(viewer, "  Link %d: DM of type %s\n", k, part->object.type));
    PetscCall(PetscViewerASCIIAddTab(viewer, 2));
    PetscCall(DMView(part, viewer));
    PetscCall(PetscViewerASCIISubtractTab(viewer, 2));
  }
  return PETSC_SUCCESS;
}

CHECKED_GETTER(DMCompositeGetNumberDM, DM, dm, PetscCall(composite_check(dm)), PetscInt,
               ((Composite *)dm->data)->count)

PetscErrorCode DMCompositeGetEntries(DM dm, ...) {
  COMPOSITE_OF(self, dm);
  va_list arguments;
  va_start(arguments, dm);
  for (int k = 0; k < self->count; k++) {
    DM *part = va_arg(arguments, DM *);
    GIVE(part, self->part[k].dm);
  }
  va_end(arguments);
  return PETSC_SUCCESS;
}

PetscErrorCode DMCompositeGetEntriesArray(DM dm, DM parts[]) {
  COMPOSITE_OF(self, dm);
  CHECK_POINTER(parts);
  for (int k = 0; k < self->count; k++)
    parts[k] = self->part[k].dm;
  return PETSC_SUCCESS;
}

PetscErrorCode
DMCompositeSetCoupling(DM dm, PetscErrorCode (*couple)(DM, Mat, PetscInt *, PetscInt *, PetscInt,
                                                       PetscInt, PetscInt, PetscInt)) {
  COMPOSITE_OF(self, dm);
  self->couple = couple;
  return PETSC_SUCCESS;
}

static PetscErrorCode get_layout(DM dm, const Layout **layout) {
  *layout = &((Composite *)dm->data)->layout[false];
  return DMSetUp(dm);
}

static PetscErrorCode create_global_vector(DM dm, Vec *global) {
  PetscCall(DMSetUp(dm));
  return vec_create_like(dm->object.comm, &((Composite *)dm->data)->layout[false], dm->place,
                         global);
}

static PetscErrorCode create_local_vector(DM dm, Vec *local) {
  PetscCall(DMSetUp(dm));
  return vec_create_like(PETSC_COMM_SELF, &((Composite *)dm->data)->layout[true], dm->place, local);
}

typedef PetscErrorCode BlockFn(DM part, DM other, Mat *block);

/* The nest whose k-th diagonal block is made from the k-th parts of two composites. */
static PetscErrorCode block_diagonal(DM dm, DM other, BlockFn *make, Mat *A) {
  COMPOSITE_OF(theirs, other);
  const Composite *self = dm->data;
  const int count = self->count;
  PetscCheck(count == theirs->count, dm->object.comm, PETSC_ERR_ARG_INCOMP,
             "One DMComposite has %d parts, and the other %d", count, theirs->count);
  SCRATCH_ZEROS(Mat, blocks, (size_t)count * count);
  PetscErrorCode code = PETSC_SUCCESS;
  for (int k = 0; k < count && !code; k++)
    code = make(self->part[k].dm, theirs->part[k].dm, &blocks[k * count + k]);
  if (!code)
    code = MatCreateNest(dm->object.comm, count, NULL, count, NULL, blocks, A);
  for (int k = 0; k < count; k++)
    PetscCall(MatDestroy(&blocks[k * count + k]));
  return code;
}

static PetscErrorCode assemble(Mat A) {
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode matrix_block(DM part, PETSC_UNUSED DM same, Mat *A) {
  PetscCall(DMCreateMatrix(part, A));
  return (*A)->assembled ? PETSC_SUCCESS : assemble(*A);
}

static PetscErrorCode create_matrix(DM dm, Mat *A) {
  const Composite *self = dm->data;
  const Layout *rows;
  PetscCall(get_layout(dm, &rows));
  if (!strcasecmp(dm->mat_type, MATSHELL)) {
    PetscCall(dm_create_empty_matrix(dm, rows, rows, MATSHELL, A));
    return MatSetDM(*A, dm);
  }
  TEMPORARY(Mat, nest);
  PetscCall(block_diagonal(dm, dm, matrix_block, &nest));
  if (!strcasecmp(dm->mat_type, MATNEST)) {
    PetscCall(object_assign(A, nest));
    return MatSetDM(*A, dm);
  }
  PetscCall(MatConvert(nest, dm->mat_type, MAT_INITIAL_MATRIX, A));
  PetscCall(dm_adopt_matrix(dm, *A));
  if (!self->couple)
    return PETSC_SUCCESS;
  PetscCall(self->couple(dm, *A, NULL, NULL, rows->first, rows->local, rows->first,
                         rows->first + rows->local));
  return assemble(*A);
}

/* A row of one part may depend on any other part, so no two parts share a colour. */
static PetscErrorCode refine_coloring(DM dm, ISColoring coloring) {
  const Composite *self = dm->data;
  const int colors = coloring->colors;
  PetscCheck(
      coloring->count == self->layout[false].local, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
      "The matrix does not have the layout of the DMComposite: make it with DMCreateMatrix()");
  SCRATCH_ZEROS(int, number, (size_t)self->count *colors + 1);
  for (int k = 0; k < self->count; k++) {
    const Part *part = &self->part[k];
    for (int i = 0; i < part->layout[false].local; i++)
      number[k * colors + coloring->color[part->offset[false] + i] + 1] = 1;
  }
  PetscCall(comm_allreduce(dm->object.comm, number, self->count * colors + 1, MPI_INT, MPI_MAX));
  for (int n = 0; n < self->count * colors; n++)
    number[n + 1] += number[n];
  coloring->colors = number[self->count * colors];
  PetscCheck(coloring->colors <= IS_COLORING_MAX, dm->object.comm, PETSC_ERR_SUP,
             "The parts need %d colours, more than %d", coloring->colors, IS_COLORING_MAX);
  for (int k = 0; k < self->count; k++) {
    ISColoringValue *color = coloring->color + self->part[k].offset[false];
    for (int i = 0; i < self->part[k].layout[false].local; i++)
      color[i] = (ISColoringValue)number[k * colors + color[i]];
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode create_coloring(DM dm, ISColoringType type, ISColoring *coloring) {
  const Composite *self = dm->data;
  PetscCheck(type == IS_COLORING_GLOBAL && !self->couple, dm->object.comm, PETSC_ERR_SUP,
             "A DMComposite colours only global vectors of uncoupled parts: use MatColoring on its "
             "matrix");
  PetscCall(DMSetUp(dm));
  SCRATCH(ISColoringValue, color, self->layout[false].local);
  int most = 0;
  for (int k = 0; k < self->count; k++) {
    TEMPORARY(ISColoring, own);
    PetscCall(DMCreateColoring(self->part[k].dm, type, &own));
    PetscCall(PetscArraycpy(color + self->part[k].offset[false], own->color, own->count));
    most = PetscMax(most, own->colors);
  }
  PetscCall(ISColoringCreate(dm->object.comm, most, self->layout[false].local, color,
                             PETSC_COPY_VALUES, coloring));
  return refine_coloring(dm, *coloring);
}

/* A composite of what `derive` makes of each part. */
static PetscErrorCode derive_composite(DM dm, MPI_Comm comm,
                                       PetscErrorCode (*derive)(DM, MPI_Comm, DM *), DM *made) {
  const Composite *self = dm->data;
  PetscCall(dm_create_like(dm, made));
  for (int k = 0; k < self->count; k++) {
    TEMPORARY(DM, part);
    PetscCall(derive(self->part[k].dm, comm, &part));
    PetscCall(DMCompositeAddDM(*made, part));
  }
  return DMSetUp(*made);
}

static PetscErrorCode same_part(DM part, PETSC_UNUSED MPI_Comm comm, DM *same) {
  return object_assign(same, part);
}

static PetscErrorCode clone(DM dm, DM *made) {
  PetscCall(derive_composite(dm, dm->object.comm, same_part, made));
  return DMCompositeSetCoupling(*made, ((Composite *)dm->data)->couple);
}

static PetscErrorCode refine(DM dm, MPI_Comm comm, DM *fine) {
  return derive_composite(dm, comm, DMRefine, fine);
}

static PetscErrorCode coarsen(DM dm, MPI_Comm comm, DM *coarse) {
  return derive_composite(dm, comm, DMCoarsen, coarse);
}

static PetscErrorCode interpolation_block(DM coarse, DM fine, Mat *P) {
  return DMCreateInterpolation(coarse, fine, P, NULL);
}

static PetscErrorCode create_interpolation(DM coarse, DM fine, Mat *P, Vec *scale) {
  PetscCall(block_diagonal(coarse, fine, interpolation_block, P));
  return scale ? DMCreateInterpolationScale(coarse, fine, *P, scale) : PETSC_SUCCESS;
}

static PetscErrorCode create_injection(DM coarse, DM fine, Mat *injection) {
  return block_diagonal(coarse, fine, DMCreateInjection, injection);
}

const DMMethod dm_composite = {
    .name = DMCOMPOSITE,
    .data_bytes = sizeof(Composite),
    .create = create,
    .setup = setup,
    .clone = clone,
    .view = view,
    .destroy = destroy,
    .create_global_vector = create_global_vector,
    .create_local_vector = create_local_vector,
    .create_matrix = create_matrix,
    .create_coloring = create_coloring,
    .refine_coloring = refine_coloring,
    .get_mapping = composite_get_mapping,
    .get_layout = get_layout,
    .vector_hooks = &(const VecHooks){.number = dm_number_vector},
    .global_to_local = {composite_global_to_local, dm_update_is_done},
    .local_to_global = {composite_local_to_global, dm_update_is_done},
    .local_to_local = {composite_local_to_local, dm_update_is_done},
    .refine = refine,
    .coarsen = coarsen,
    .create_interpolation = create_interpolation,
    .create_injection = create_injection,
    .create_field_decomposition = composite_create_fields,
    .create_sub_dm = composite_create_sub_dm,
    .describe_row = composite_describe_row,
};
