/* Point-block Jacobi: the inverse of each node's own block. */
#include "ksp/krylov_kernels.h"
#include "ksp/ksp.h"

typedef struct {
  int block;
  Buffer inverse; /* block after block, each by rows */
} PointBlocks;

static PetscErrorCode reset(PC pc) {
  PointBlocks *blocks = pc->data;
  buffer_destroy(&blocks->inverse);
  blocks->block = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  PointBlocks *blocks = pc->data;
  const int size = pc->P->rows.block;
  const size_t count = (size_t)pc->P->rows.local * size;
  if (blocks->block != size) {
    PetscCall(reset(pc));
    PetscCall(buffer_create(&blocks->inverse, ON_HOST, count * sizeof(double)));
    blocks->block = size;
  }
  double *inverse = buffer_write(&blocks->inverse, ON_HOST);
  PetscCall(mat_get_point_blocks(pc->P, inverse));
  for (int first = 0; first < pc->P->rows.local; first += size) {
    if (!invert_block(size, inverse + (size_t)first * size))
      pc_fail(pc, PC_FACTOR_NUMERIC_ZEROPIVOT,
              "the diagonal block that starts at row %" PetscInt_FMT " is singular",
              pc->P->rows.first + first);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  PointBlocks *blocks = pc->data;
  const int rows = r->layout.local;
  Place on;
  PLACE_OF_VECS(&on, r, z);
  const BlockDiagonalArgs args = {.r = vec_read(r, on),
                                  .z = vec_write(z, on),
                                  .inverse = buffer_read(&blocks->inverse, on),
                                  .block = blocks->block,
                                  .transpose = transpose};
  log_work(on, 2.0 * rows * blocks->block, (blocks->block + 2.0) * rows * sizeof(double));
  static const KrillKernel *const unrolled[] = {&block_diagonal_2, &block_diagonal_3,
                                                &block_diagonal_4, &block_diagonal_5};
  const bool common = !transpose && blocks->block >= 2 && blocks->block <= 5;
  return launch(on, common ? unrolled[blocks->block - 2] : &block_diagonal_product,
                rows / blocks->block, &args);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  return PetscViewerASCIIPrintf(viewer, "point-block size %d\n", ((PointBlocks *)pc->data)->block);
}

const PCMethod pc_pbjacobi = {
    .name = PCPBJACOBI,
    .data_bytes = sizeof(PointBlocks),
    .setup = setup,
    .apply = apply,
    .view = view,
    .reset = reset,
};
