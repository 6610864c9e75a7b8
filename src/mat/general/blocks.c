/* A matrix as two local matrices, for work that must not bring them to the host. */
#include "mat/general/private.h"

PetscErrorCode mat_blocks_destroy(MatBlocks *blocks) {
  PetscCall(local_matrix_release(&blocks->block[DIAGONAL]));
  PetscCall(local_matrix_release(&blocks->block[OFF_DIAGONAL]));
  return PetscFree(blocks->ghost_column);
}

Place mat_entries_side(Mat A) {
  LocalMatrix *block = general_blocks(A);
  if (!block || A->place == ON_HOST || general_of(A)->pool.row || general_of(A)->fresh.count)
    return ON_HOST;
  if (block[OFF_DIAGONAL]->pattern->entries && local_matrix_side(block[OFF_DIAGONAL]) == ON_DEVICE)
    return ON_DEVICE;
  return local_matrix_side(block[DIAGONAL]);
}

Place mat_reading_side(Mat A) {
  LocalMatrix *block = general_blocks(A);
  const bool is_there = block && A->place == ON_DEVICE && A->assembled &&
                        block[DIAGONAL]->values.valid[ON_DEVICE] && !general_shares_values(A) &&
                        !block[DIAGONAL]->loans[ON_HOST] && !block[OFF_DIAGONAL]->loans[ON_HOST];
  return is_there ? ON_DEVICE : mat_entries_side(A);
}

PetscErrorCode mat_send_to_device(Mat A) {
  LocalMatrix *block = general_blocks(A);
  DeviceCsr view;
  for (int which = 0; which < 2 && block && A->place == ON_DEVICE; which++)
    PetscCall(local_matrix_on_device(block[which], &view));
  return PETSC_SUCCESS;
}

PetscErrorCode mat_agree_on_side(Mat A, Place *on) {
  bool on_device = mat_entries_side(A) == ON_DEVICE;
  if (A->place == ON_DEVICE && general_blocks(A))
    PetscCall(comm_any(A->object.comm, &on_device));
  *on = on_device ? ON_DEVICE : ON_HOST;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_get_arrays(Mat A, Place on, MatArrays *arrays) {
  if (on == ON_HOST) {
    const SplitCsr *csr;
    PetscCall(mat_get_csr(A, &csr));
    *arrays = split_arrays(csr);
    return PETSC_SUCCESS;
  }
  for (int which = 0; which < 2; which++) {
    PetscCall(local_matrix_arrays(general_blocks(A)[which], on, false, &arrays->part[which]));
    arrays->entries[which] = general_blocks(A)[which]->pattern->entries;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode mat_get_ghost_columns(Mat A, int *count, const PetscInt **column) {
  if (general_blocks(A)) {
    *count = general_blocks(A)[OFF_DIAGONAL]->pattern->columns;
    *column = general_of(A)->rows.ghost_column;
    return PETSC_SUCCESS;
  }
  const SplitCsr *csr;
  PetscCall(mat_get_csr_rows(A, 0, 0, &csr));
  *count = csr->off_diagonal.columns;
  *column = csr->ghost_column;
  return PETSC_SUCCESS;
}

PetscErrorCode mat_get_blocks(Mat A, MatBlocks *blocks) {
  SCOPED_BY(mat_blocks_destroy) MatBlocks made = {0};
  LocalMatrix *own = general_blocks(A);
  const SplitCsr *csr;
  if (own) {
    general_take_in(A);
    csr = &general_of(A)->rows;
  } else {
    PetscCall(mat_get_csr(A, &csr));
  }
  for (int which = 0; which < 2; which++) {
    SCOPED_BY(csr_destroy) Csr copy = {0};
    if (own) {
      /* The program may have written to its array since the device last had the values. */
      if (own[which]->values_are_volatile)
        local_matrix_changed(own[which]);
      made.block[which] = local_matrix_retain(own[which]);
      continue;
    }
    PetscCall(csr_copy(split_part(csr, which), &copy));
    PetscCall(local_matrix_from_csr(&copy, &made.block[which]));
  }
  const int ghosts = made.block[OFF_DIAGONAL]->pattern->columns;
  PetscCall(PetscMalloc1(ghosts, &made.ghost_column));
  PetscCall(PetscArraycpy(made.ghost_column, csr->ghost_column, ghosts));
  SWAP(*blocks, made);
  return PETSC_SUCCESS;
}

/* Copies the blocks to the host, for a matrix that must keep its own storage. */
static PetscErrorCode refill_from_host(MPI_Comm comm, const Layout *rows, const Layout *columns,
                                       MatBlocks *blocks, Mat *A) {
  SCOPED_BY(split_csr_destroy) SplitCsr csr = {0};
  for (int which = 0; which < 2 && blocks->block[which]; which++) {
    PetscCall(local_matrix_prepare(blocks->block[which], ON_HOST));
    const Csr view = local_matrix_view(blocks->block[which]);
    PetscCall(csr_copy(&view, which == DIAGONAL ? &csr.diagonal : &csr.off_diagonal));
  }
  SWAP(csr.ghost_column, blocks->ghost_column);
  return mat_from_split(comm, rows, columns, (*A)->place, &csr, A);
}

static bool takes_blocks(Mat A, const Layout *rows, const Layout *columns) {
  return general_blocks(A) && A->assembled && !general_shares_values(A) && !A->whole &&
         (A->family == MAT_AIJ || A->family == MAT_SELL) && layout_equal(&A->rows, rows) &&
         layout_equal(&A->columns, columns);
}

/* A block with the pattern that A has is copied if others know A's own: the program may hold its
   array, or a Mat that shares it. */
static PetscErrorCode take_block(Mat A, int which, LocalMatrix *block) {
  LocalMatrix own = general_blocks(A)[which];
  const bool is_known = local_matrix_is_lent(own) || *general_part(A, which);
  if (own == *block || own->pattern != (*block)->pattern || !is_known)
    return general_exchange_block(A, which, block);
  const Place on = local_matrix_side(*block);
  PetscCall(buffer_prepare(&own->values, on, false));
  memory_copy(on, buffer_write(&own->values, on), on, buffer_read(&(*block)->values, on),
              own->values.bytes);
  return PETSC_SUCCESS;
}

static PetscErrorCode take_blocks(Mat A, MatBlocks *blocks) {
  General *general = A->data;
  const int had_ghosts = general->block[OFF_DIAGONAL]->pattern->columns;
  LocalMatrix *off = &blocks->block[OFF_DIAGONAL];
  if (!*off && had_ghosts)
    PetscCall(local_matrix_create_empty(A->rows.local, 0, A->place, off));
  const size_t ghosts = *off ? (*off)->pattern->columns : 0;
  const size_t bytes = ghosts * sizeof(PetscInt);
  general->new_pattern |=
      ghosts != (size_t)had_ghosts ||
      (ghosts && memcmp(general->rows.ghost_column, blocks->ghost_column, bytes) != 0);
  PetscCall(take_block(A, DIAGONAL, &blocks->block[DIAGONAL]));
  if (ghosts || had_ghosts)
    PetscCall(take_block(A, OFF_DIAGONAL, off));
  /* An equal list stays where it is, since the program may hold it. */
  if (general->new_pattern)
    SWAP(general->rows.ghost_column, blocks->ghost_column);
  return mat_finish(A, false);
}

PetscErrorCode mat_from_blocks(MPI_Comm comm, const Layout *rows, const Layout *columns,
                               Place place, MatBlocks *given, Mat *A) {
  SCOPED_BY(mat_blocks_destroy) MatBlocks blocks = {0};
  SWAP(blocks, *given);
  if (*A) {
    bool needs_host = !takes_blocks(*A, rows, columns);
    PetscCall(comm_any(comm, &needs_host));
    return needs_host ? refill_from_host(comm, rows, columns, &blocks, A)
                      : take_blocks(*A, &blocks);
  }
  TEMPORARY(Mat, made);
  PetscCall(mat_create_kind(comm, NULL, NULL, mat_type_for(place), rows, columns, &made));
  PetscCall(general_create_from_blocks(made, &blocks));
  SWAP(*A, made);
  return PETSC_SUCCESS;
}
