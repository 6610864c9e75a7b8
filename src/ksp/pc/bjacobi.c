/* Block Jacobi: a solver for each diagonal block. A rank has whole blocks or, if there are fewer
   blocks than ranks, shares one with its neighbours. Blocks see the vectors through windows. */
#include "comm/comm.h"
#include "ksp/ksp.h"

typedef struct {
  int offset; /* of this rank's part, among its rows */
  int length;
  Vec r;
  Vec z;
  Mat A; /* copies, unless the block is all of this rank's rows */
  Mat P;
} Block;

typedef struct {
  PetscInt asked; /* how many blocks; 0 for one on each rank */
  bool asked_locally;
  PetscInt *lengths; /* of those blocks, or NULL */
  MPI_Comm comm;     /* of a block */
  bool shared;
  PetscInt total;
  PetscInt first;
  int count;
  Block *blocks;
  KSP *solvers;
} BlockJacobi;

/* The share of `whole` that falls to part `index` of `parts`, and the sum of the earlier shares. */
static PetscInt share_before(PetscInt whole, PetscInt parts, PetscInt index) {
  return index * (whole / parts) + PetscMin(index, whole % parts);
}

static PetscInt share(PetscInt whole, PetscInt parts, PetscInt index) {
  return whole / parts + (index < whole % parts);
}

/* Finds the run of the user's blocks that covers this rank's rows, or returns false. */
static bool claim_given_blocks(PC pc, BlockJacobi *jacobi, const PetscInt **lengths) {
  const Layout *rows = &pc->P->rows;
  PetscInt block = 0, row = jacobi->asked_locally ? rows->first : 0;
  for (; block < jacobi->asked && row < rows->first; block++)
    row += jacobi->lengths[block];
  bool misfit = row != rows->first;
  *lengths = jacobi->lengths + block;
  for (jacobi->count = 0; block < jacobi->asked && row < rows->first + rows->local; jacobi->count++)
    row += jacobi->lengths[block++];
  misfit = misfit || row != rows->first + rows->local;
  if (jacobi->asked_locally || pc->object.rank == pc->object.ranks - 1)
    misfit = misfit || block != jacobi->asked;
  return !misfit;
}

static PetscErrorCode divide(PC pc, BlockJacobi *jacobi) {
  const int rank = pc->object.rank, ranks = pc->object.ranks;
  const Layout *rows = &pc->P->rows;
  const PetscInt *lengths = NULL;
  bool misfit = false;
  jacobi->comm = PETSC_COMM_SELF;
  jacobi->count = 1;
  jacobi->total = jacobi->asked > 0 ? jacobi->asked : ranks;
  if (jacobi->lengths) {
    misfit = !claim_given_blocks(pc, jacobi, &lengths);
  } else if (jacobi->asked_locally) {
    jacobi->count = (int)jacobi->asked;
  } else if (jacobi->total >= ranks) {
    jacobi->count = (int)share(jacobi->total, ranks, rank);
  } else {
    for (jacobi->first = 0; share_before(ranks, jacobi->total, jacobi->first + 1) <= rank;)
      jacobi->first++;
    PetscCall(comm_split(pc->object.comm, (int)jacobi->first, &jacobi->comm));
    jacobi->shared = true;
  }
  PetscCall(comm_any(pc->object.comm, &misfit));
  PetscCheck(!misfit, pc->object.comm, PETSC_ERR_ARG_SIZ,
             "The lengths of the blocks must add up to the rows of each rank");
  if (!jacobi->shared) {
    Layout numbering = {0};
    PetscCall(layout_create(pc->object.comm, jacobi->count, PETSC_DECIDE, 1, &numbering));
    jacobi->first = numbering.first;
    jacobi->total = numbering.global;
    layout_destroy(&numbering);
  }
  PetscCall(PetscCalloc1(jacobi->count, &jacobi->solvers));
  PetscCall(PetscCalloc1(jacobi->count, &jacobi->blocks));
  for (int k = 0, offset = 0; k < jacobi->count; offset += jacobi->blocks[k++].length) {
    const PetscInt even = rows->block * share(rows->local / rows->block, jacobi->count, k);
    jacobi->blocks[k] = (Block){.offset = offset, .length = (int)(lengths ? lengths[k] : even)};
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode extract(const BlockJacobi *jacobi, const Block *block, Mat whole, Mat *part) {
  Mat local;
  if (jacobi->shared)
    return mat_gather(whole, jacobi->comm, whole->rows.first, whole->rows.local, part);
  PetscCall(MatGetDiagonalBlock(whole, &local));
  if (jacobi->count == 1)
    return object_assign(part, local);
  return mat_gather(local, PETSC_COMM_SELF, block->offset, block->length, part);
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  BlockJacobi *jacobi = pc->data;
  const bool two_matrices = pc->use_A && pc->A != pc->P;
  if (!jacobi->blocks)
    PetscCall(divide(pc, jacobi));
  for (int k = 0; k < jacobi->count; k++) {
    Block *block = &jacobi->blocks[k];
    KSP *solver = &jacobi->solvers[k];
    const bool is_new = !*solver;
    PetscCall(extract(jacobi, block, pc->P, &block->P));
    if (two_matrices)
      PetscCall(extract(jacobi, block, pc->A, &block->A));
    if (is_new) {
      PetscCall(pc_inner_create(pc, jacobi->comm, "sub_", solver));
      PetscCall(vec_create_window(jacobi->comm, &block->P->rows, &block->r));
      PetscCall(vec_create_window(jacobi->comm, &block->P->rows, &block->z));
    }
    PetscCall(KSPSetOperators(*solver, two_matrices ? block->A : block->P, block->P));
    if (is_new && pc->from_options)
      PetscCall(KSPSetFromOptions(*solver));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode setup_inner(PC pc) {
  const BlockJacobi *jacobi = pc->data;
  for (int k = 0; k < jacobi->count; k++)
    PetscCall(pc_inner_setup(pc, jacobi->solvers[k]));
  return PETSC_SUCCESS;
}

static PetscErrorCode solve_blocks(PC pc, bool transpose, Vec r, Vec z) {
  const BlockJacobi *jacobi = pc->data;
  bool reads_guess = false;
  for (int k = 0; k < jacobi->count; k++)
    reads_guess = reads_guess || jacobi->solvers[k]->nonzero_guess;
  if (reads_guess)
    PetscCall(VecZeroEntries(z));
  else
    vec_write(z, z->place);
  for (int k = 0; k < jacobi->count; k++) {
    const Block *block = &jacobi->blocks[k];
    PetscCall(vec_window_open(block->r, r, block->offset));
    PetscCall(vec_window_open(block->z, z, block->offset));
    const PetscErrorCode status =
        pc_inner_solve(pc, jacobi->solvers[k], transpose, block->r, block->z);
    PetscCall(vec_window_close(block->z));
    PetscCall(vec_window_close(block->r));
    PetscCall(status);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, Vec r, Vec z) {
  return solve_blocks(pc, false, r, z);
}

static PetscErrorCode apply_transpose(PC pc, Vec r, Vec z) {
  return solve_blocks(pc, true, r, z);
}

static PetscErrorCode options(PC pc) {
  const BlockJacobi *jacobi = pc->data;
  PetscInt blocks = 1;
  bool given;
  PetscCall(option_int(pc, "-pc_bjacobi_blocks", "The number of blocks in all", &blocks, &given));
  if (given && (blocks != jacobi->asked || blocks < 1))
    PetscCall(PCBJacobiSetTotalBlocks(pc, blocks, NULL));
  PetscCall(option_int(pc, "-pc_bjacobi_local_blocks", "The number of blocks on each rank", &blocks,
                       &given));
  if (given && (blocks != jacobi->asked || blocks < 1))
    PetscCall(PCBJacobiSetLocalBlocks(pc, blocks, NULL));
  return PETSC_SUCCESS;
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const BlockJacobi *jacobi = pc->data;
  if (!jacobi->blocks)
    return PETSC_SUCCESS;
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "number of blocks = %" PetscInt_FMT "\n", jacobi->total));
  PetscCall(PetscViewerASCIIPrintf(viewer, "Local solver information for first block is in the "
                                           "following KSP and PC objects on rank 0:\n"));
  return pc_inner_view(pc, jacobi->count > 0 ? jacobi->solvers[0] : NULL, viewer);
}

static PetscErrorCode reset(PC pc) {
  BlockJacobi *jacobi = pc->data;
  for (int k = 0; jacobi->blocks && k < jacobi->count; k++) {
    PetscCall(KSPDestroy(&jacobi->solvers[k]));
    PetscCall(VecDestroy(&jacobi->blocks[k].r));
    PetscCall(VecDestroy(&jacobi->blocks[k].z));
    PetscCall(MatDestroy(&jacobi->blocks[k].A));
    PetscCall(MatDestroy(&jacobi->blocks[k].P));
  }
  if (jacobi->shared)
    PetscCallMPI(MPI_Comm_free(&jacobi->comm));
  jacobi->shared = false;
  PetscCall(PetscFree(jacobi->solvers));
  return PetscFree(jacobi->blocks);
}

static PetscErrorCode destroy(PC pc) {
  return PetscFree(((BlockJacobi *)pc->data)->lengths);
}

const PCMethod pc_bjacobi = {
    .name = PCBJACOBI,
    .data_bytes = sizeof(BlockJacobi),
    .options = options,
    .setup = setup,
    .setup_inner = setup_inner,
    .apply = apply,
    .apply_transpose = apply_transpose,
    .view = view,
    .reset = reset,
    .destroy = destroy,
};

static PetscErrorCode ask_for(PC pc, bool locally, PetscInt blocks, const PetscInt lengths[]) {
  CHECK_OBJECT(pc, pc_class);
  PetscCheck(blocks >= 1 || (blocks == 0 && locally && lengths), PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE, "There must be at least one block, not %" PetscInt_FMT,
             blocks);
  for (PetscInt k = 0; lengths && k < blocks; k++)
    PetscCheck(lengths[k] > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Block %" PetscInt_FMT " must have a positive length", k);
  BlockJacobi *jacobi = pc_data(pc, &pc_bjacobi);
  if (!jacobi)
    return PETSC_SUCCESS;
  PetscCall(pc_invalidate(pc));
  PetscCall(PetscFree(jacobi->lengths));
  jacobi->asked = blocks;
  jacobi->asked_locally = locally;
  if (!lengths)
    return PETSC_SUCCESS;
  PetscCall(PetscMalloc1(blocks, &jacobi->lengths));
  return PetscArraycpy(jacobi->lengths, lengths, blocks);
}

PetscErrorCode PCBJacobiSetTotalBlocks(PC pc, PetscInt blocks, const PetscInt lengths[]) {
  return ask_for(pc, false, blocks, lengths);
}

PetscErrorCode PCBJacobiSetLocalBlocks(PC pc, PetscInt blocks, const PetscInt lengths[]) {
  return ask_for(pc, true, blocks, lengths);
}

PetscErrorCode PCBJacobiGetSubKSP(PC pc, PetscInt *count, PetscInt *first, KSP *ksp[]) {
  PetscCall(pc_check_type(pc, &pc_bjacobi));
  const BlockJacobi *jacobi = pc->data;
  PetscCheck(jacobi->blocks, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There are no blocks yet: call KSPSetUp or PCSetUp first");
  if (count)
    *count = jacobi->count;
  if (first)
    *first = jacobi->first;
  if (ksp)
    *ksp = jacobi->solvers;
  return PETSC_SUCCESS;
}
