/* Vectors and index sets in HDF5 files. */
#include "sys/hdf5/hdf5.h"
#include "vec/private.h"

static Hdf5Range own_range(const Layout *layout, PetscDataType type, const void *items) {
  return (Hdf5Range){layout->first, layout->local, type, (void *)items};
}

PetscErrorCode vec_view_hdf5(Vec x, PetscViewer viewer) {
  Hdf5Shape shape = {1, {x->layout.global / x->layout.block}};
  hdf5_add_block_axis(viewer, x->layout.block, &shape);
  return hdf5_write(viewer, x, &shape, own_range(&x->layout, PETSC_DOUBLE, vec_read(x, ON_HOST)));
}

/* Of two axes, the second is the block. */
static PetscInt block_of(const Hdf5Shape *shape) {
  return shape->axes == 2 && shape->size[1] ? (PetscInt)shape->size[1] : 1;
}

PetscErrorCode vec_load_hdf5(Vec x, PetscViewer viewer) {
  Hdf5Shape shape;
  PetscCall(hdf5_find(viewer, x, PETSC_DOUBLE, &shape));
  const PetscInt size = (PetscInt)hdf5_count_items(&shape);
  if (!x->layout.range && x->asked_local == PETSC_DECIDE && x->asked_block <= 1 &&
      (x->asked_global == PETSC_DECIDE || x->asked_global == size))
    PetscCall(VecSetBlockSize(x, block_of(&shape)));
  PetscCall(vec_adopt_size(x, size, viewer->path));
  PetscCall(vec_prepare(x, ON_HOST, false));
  return hdf5_read(viewer, x, own_range(&x->layout, PETSC_DOUBLE, vec_write(x, ON_HOST)));
}

PetscErrorCode is_view_hdf5(IS is, PetscViewer viewer) {
  const PetscInt *index;
  const Hdf5Shape shape = {2, {is->layout.global / is->layout.block, is->layout.block}};
  PetscCall(ISGetIndices(is, &index));
  return hdf5_write(viewer, is, &shape, own_range(&is->layout, PETSC_INT, index));
}

PetscErrorCode is_load_hdf5(IS is, PetscViewer viewer) {
  Hdf5Shape shape;
  PetscCall(hdf5_find(viewer, is, PETSC_INT, &shape));
  PetscInt global = (PetscInt)hdf5_count_items(&shape);
  const bool keeps_layout = is->layout.range && is->layout.global == global;
  const PetscInt block = keeps_layout ? is->layout.block : block_of(&shape);
  PetscInt local = keeps_layout ? is->layout.local : PETSC_DECIDE;
  PetscCall(PetscSplitOwnershipBlock(is->object.comm, block, &local, &global));
  SCRATCH_ZEROS(PetscInt, index, local);
  TEMPORARY(IS, laid_out);
  PetscCall(ISCreateStride(is->object.comm, local, 0, 1, &laid_out));
  PetscCall(hdf5_read(viewer, is, own_range(&laid_out->layout, PETSC_INT, index)));
  PetscCall(ISGeneralSetIndices(is, local, index, PETSC_COPY_VALUES));
  return ISSetBlockSize(is, block);
}
