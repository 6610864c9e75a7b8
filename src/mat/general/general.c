/* The general sparse kind: its storage, its products with vectors, and its method table. */
#include "mat/dense.h"
#include "mat/general/private.h"
#include "sparse/spmm.h"

static const MatKind general_kind;

LocalMatrix *general_blocks(Mat X) {
  return X->kind == &general_kind ? general_of(X)->block : NULL;
}

void general_update_rows(Mat A, int first, int count) {
  General *general = A->data;
  general->rows.diagonal = local_matrix_view(general->block[DIAGONAL]);
  general->rows.off_diagonal = local_matrix_view(general->block[OFF_DIAGONAL]);
  if (general->mirror)
    mirror_pull(A, first, count);
}

static PetscErrorCode view_csr(Mat A, int first, int count, const SplitCsr **csr) {
  for (int which = 0; which < 2; which++) {
    LocalMatrix block = general_of(A)->block[which];
    if (!block->values.valid[ON_HOST])
      PetscCall(local_matrix_prepare(block, ON_HOST));
  }
  general_update_rows(A, first, count);
  *csr = &general_of(A)->rows;
  return PETSC_SUCCESS;
}

static PetscErrorCode swap_block(Mat A, int which, LocalMatrix *block) {
  General *general = A->data;
  SWAP(general->block[which], *block);
  *(which == DIAGONAL ? &general->rows.diagonal : &general->rows.off_diagonal) = (Csr){0};
  if (general->block[which]->pattern != (*block)->pattern) {
    general->new_pattern = true;
    general->completed_blocks = 0;
  }
  if (which == OFF_DIAGONAL)
    return PETSC_SUCCESS;
  general->tile = 0;
  return mirror_destroy(&general->mirror);
}

/* The diagonal block that the program was given may gain entries, and the whole matrix then shares
   the new one. Its ghost columns stay, and so do the diagonal entries that it is known to have. */
static PetscErrorCode pass_to_whole(Mat part, LocalMatrix block) {
  Mat whole = part->whole;
  if (whole->block != part || !general_blocks(whole) ||
      block->pattern->entries <= general_of(part)->block[DIAGONAL]->pattern->entries)
    return mat_check_not_part(part);
  SCOPED_BY(local_matrix_release) LocalMatrix shared = local_matrix_retain(block);
  PetscCall(swap_block(whole, DIAGONAL, &shared));
  whole->part_has_grown = true;
  if (whole->insert_mode != NOT_SET_VALUES)
    general_view(whole);
  return PETSC_SUCCESS;
}

PetscErrorCode general_exchange_block(Mat A, int which, LocalMatrix *block) {
  if (general_of(A)->block[which] == *block)
    return PETSC_SUCCESS;
  if (A->whole && which == DIAGONAL)
    PetscCall(pass_to_whole(A, *block));
  PetscCall(swap_block(A, which, block));
  return mat_drop_part(general_part(A, which));
}

PetscErrorCode general_replace_block(Mat A, int which, SplitCsr *csr) {
  General *general = A->data;
  SCOPED_BY(local_matrix_release) LocalMatrix block = NULL;
  PetscCall(local_matrix_from_csr(which == DIAGONAL ? &csr->diagonal : &csr->off_diagonal, &block));
  PetscCall(general_exchange_block(A, which, &block));
  if (which == DIAGONAL) {
    general->rows.diagonal = local_matrix_view(general->block[which]);
    return PETSC_SUCCESS;
  }
  general->rows.off_diagonal = local_matrix_view(general->block[which]);
  SWAP(general->rows.ghost_column, csr->ghost_column);
  return PetscFree(csr->ghost_column);
}

/* Gives the missing parts of a SplitCsr no entries. */
static PetscErrorCode fill_in_parts(Mat A, SplitCsr *csr) {
  if (!csr->diagonal.start)
    PetscCall(csr_create_empty(A->rows.local, A->columns.local, &csr->diagonal));
  if (!csr->off_diagonal.start)
    PetscCall(csr_create_empty(A->rows.local, 0, &csr->off_diagonal));
  return PETSC_SUCCESS;
}

static PetscErrorCode free_general(General **handle) {
  General *general = *handle;
  if (!general)
    return PETSC_SUCCESS;
  PetscCall(local_matrix_release(&general->block[DIAGONAL]));
  PetscCall(local_matrix_release(&general->block[OFF_DIAGONAL]));
  PetscCall(mat_drop_part(&general->off_diagonal));
  buffer_destroy(&general->ghosts);
  PetscCall(mirror_destroy(&general->mirror));
  PetscCall(pool_destroy(&general->pool));
  PetscCall(entries_destroy(&general->fresh));
  return PetscFree2(general->rows.ghost_column, *handle);
}

static PetscErrorCode destroy(Mat A) {
  General *general = A->data;
  return free_general(&general);
}

/* Hands a General that has its blocks over to A. */
static void install(Mat A, General **general) {
  (*general)->by_rows = (*general)->by_elements = PETSC_BOOL3_UNKNOWN;
  A->kind = &general_kind;
  A->data = *general;
  *general = NULL;
}

PetscErrorCode general_create(Mat A, SplitCsr *csr) {
  SCOPED_BY(split_csr_destroy) SplitCsr rows = {0};
  SCOPED_BY(free_general) General *general = NULL;
  if (csr)
    SWAP(rows, *csr);
  PetscCall(fill_in_parts(A, &rows));
  PetscCall(PetscNew(&general));
  PetscCall(local_matrix_from_csr(&rows.diagonal, &general->block[DIAGONAL]));
  PetscCall(local_matrix_from_csr(&rows.off_diagonal, &general->block[OFF_DIAGONAL]));
  SWAP(general->rows.ghost_column, rows.ghost_column);
  install(A, &general);
  general_view(A);
  return PETSC_SUCCESS;
}

PetscErrorCode general_create_from_blocks(Mat A, MatBlocks *blocks) {
  SCOPED_BY(free_general) General *general = NULL;
  if (!blocks->block[OFF_DIAGONAL])
    PetscCall(local_matrix_create_empty(A->rows.local, 0, A->place, &blocks->block[OFF_DIAGONAL]));
  PetscCall(PetscNew(&general));
  SWAP(general->block[DIAGONAL], blocks->block[DIAGONAL]);
  SWAP(general->block[OFF_DIAGONAL], blocks->block[OFF_DIAGONAL]);
  SWAP(general->rows.ghost_column, blocks->ghost_column);
  install(A, &general);
  return PETSC_SUCCESS;
}

PetscErrorCode general_replace(Mat A, SplitCsr *csr) {
  if (A->kind != &general_kind) {
    PetscCall(mat_drop_kind(A));
    A->family = A->family >= MAT_DENSE ? MAT_AIJ : A->family;
    mat_name_type(A);
    return general_create(A, csr);
  }
  General *general = A->data;
  general->tile = 0;
  PetscCall(pool_destroy(&general->pool));
  PetscCall(entries_destroy(&general->fresh));
  PetscCall(fill_in_parts(A, csr));
  if (split_same_pattern(general_view(A), csr)) {
    PetscCall(split_update(&general->rows, 0, 1, csr));
    return split_csr_destroy(csr);
  }
  PetscCall(mat_check_not_part(A));
  PetscCall(general_replace_block(A, DIAGONAL, csr));
  return general_replace_block(A, OFF_DIAGONAL, csr);
}

PetscErrorCode mat_make_general(Mat A) {
  if (A->kind == &general_kind)
    return PETSC_SUCCESS;
  PetscCall(mat_check_not_part(A));
  const SplitCsr *exported;
  PetscCall(mat_get_csr(A, &exported));
  SplitCsr csr = *exported;
  A->exported = (SplitCsr){0};
  return mat_irreversible(A, general_replace(A, &csr));
}

static PetscErrorCode duplicate(Mat A, bool values, Mat B) {
  const General *from = A->data;
  const int ghosts = from->block[OFF_DIAGONAL]->pattern->columns;
  SCOPED_BY(free_general) General *general = NULL;
  general_take_in(A);
  PetscCall(PetscNew(&general));
  for (int which = 0; which < 2; which++)
    PetscCall(local_matrix_duplicate(from->block[which], values, &general->block[which]));
  PetscCall(PetscMalloc1(ghosts, &general->rows.ghost_column));
  PetscCall(PetscArraycpy(general->rows.ghost_column, from->rows.ghost_column, ghosts));
  general->completed_blocks = from->completed_blocks;
  install(B, &general);
  return mat_share_pattern(A, B);
}

/* The part shares the block itself, and with it the SpMV format. */
PetscErrorCode general_make_part(Mat A, int which) {
  LocalMatrix shared = general_of(A)->block[which];
  Mat *part = general_part(A, which);
  if (*part && general_blocks(*part) && general_blocks(*part)[DIAGONAL] == shared)
    return PETSC_SUCCESS;
  SCOPED_BY(layout_destroy) Layout rows = {0};
  SCOPED_BY(layout_destroy) Layout columns = {0};
  const int width = shared->pattern->columns;
  PetscCall(mat_drop_part(part));
  PetscCall(layout_create(PETSC_COMM_SELF, A->rows.local, A->rows.local, A->rows.block, &rows));
  PetscCall(layout_create(PETSC_COMM_SELF, width, width, which == DIAGONAL ? A->columns.block : 1,
                          &columns));
  return mat_from_blocks(PETSC_COMM_SELF, &rows, &columns, A->place,
                         &(MatBlocks){.block = {local_matrix_retain(shared)}}, part);
}

static PetscErrorCode diagonal_block(Mat A, UNUSED Mat *block) {
  return general_make_part(A, DIAGONAL);
}

static void changed(Mat A) {
  General *general = A->data;
  if (general->mirror)
    mirror_push(A);
  for (int which = 0; which < 2; which++) {
    local_matrix_changed(general->block[which]);
    if (*general_part(A, which))
      (*general_part(A, which))->object.state++;
  }
}

static void take_in_arrays(Mat A) {
  local_matrix_take_in_loans(general_of(A)->block[DIAGONAL]);
  local_matrix_take_in_loans(general_of(A)->block[OFF_DIAGONAL]);
}

static PetscErrorCode set_place(Mat A, Place place) {
  General *general = A->data;
  if (general->off_diagonal)
    general->off_diagonal->place = place;
  for (int which = 0; which < 2; which++) {
    PetscCall(format_close(&general->block[which]->format));
    /* Values that the program shares may have changed since the device last had them. */
    local_matrix_changed(general->block[which]);
  }
  buffer_destroy(&general->ghosts);
  return PETSC_SUCCESS;
}

static double count_entries(Mat A) {
  LocalMatrix *block = general_of(A)->block;
  return (double)block[DIAGONAL]->pattern->entries + block[OFF_DIAGONAL]->pattern->entries;
}

/* Gives the blocks' formats, with NULL for an empty O, and the halo, or NULL on one rank. */
static PetscErrorCode prepare_product(Mat A, Format format[2], Halo *halo) {
  General *general = A->data;
  const int ghosts = general->block[OFF_DIAGONAL]->pattern->columns;
  general_take_in(A);
  format[OFF_DIAGONAL] = NULL;
  for (int which = 0; which < (ghosts ? 2 : 1); which++)
    PetscCall(local_matrix_format(general->block[which], A->place, &format[which]));
  *halo = NULL;
  if (A->object.ranks == 1)
    return PETSC_SUCCESS;
  PetscCall(buffer_resize(&general->ghosts, A->place, ghosts * sizeof(double)));
  return mat_get_halo(A, halo);
}

/* D x is formed while the ghost values travel. */
static PetscErrorCode multiply(Mat A, MatProductArgs *args) {
  General *general = A->data;
  const Place on = A->place;
  Format format[2];
  Halo halo;
  PetscCall(prepare_product(A, format, &halo));
  Product product = mat_product_arrays(args, on);
  if (halo)
    PetscCall(halo_begin(halo, HALO_TO_COPIES, on, product.x));
  PetscCall(format_product(format[DIAGONAL], &product));
  if (!halo)
    return PETSC_SUCCESS;
  double *ghosts = buffer_write(&general->ghosts, on);
  PetscCall(halo_end(halo, INSERT_VALUES, ghosts));
  product.x = ghosts;
  product.b = product.y;
  return format[OFF_DIAGONAL] ? format_product(format[OFF_DIAGONAL], &product) : PETSC_SUCCESS;
}

static PetscErrorCode multiply_dense(Mat A, const Spmm *product) {
  General *general = A->data;
  LocalMatrix off = general->block[OFF_DIAGONAL];
  Format format;
  general_take_in(A);
  PetscCall(local_matrix_format(general->block[DIAGONAL], A->place, &format));
  if (A->object.ranks == 1)
    return format_spmm(format, product);
  DenseHalo halo;
  Spmm rest = *product;
  PetscCall(
      dense_halo_begin(A, off->pattern->columns, general->rows.ghost_column, 1, product, &halo));
  PetscCall(format_spmm(format, product));
  PetscCall(dense_halo_end(halo, A->place, &rest));
  return off->pattern->entries ? local_matrix_spmm_add(off, A->place, &rest) : PETSC_SUCCESS;
}

/* y = D' x, plus the parts of O' x that the other ranks send. */
static PetscErrorCode multiply_transpose(Mat A, MatProductArgs *args) {
  General *general = A->data;
  const Place on = A->place;
  Format format[2];
  Halo halo;
  PetscCall(prepare_product(A, format, &halo));
  const Product product = mat_product_arrays(args, on);
  if (halo) {
    const Product outward = {
        .x = product.x, .alpha = product.alpha, .y = buffer_write(&general->ghosts, on)};
    if (format[OFF_DIAGONAL])
      PetscCall(format_product_transpose(format[OFF_DIAGONAL], &outward));
    PetscCall(halo_begin(halo, HALO_TO_OWNERS, on, outward.y));
  }
  PetscCall(format_product_transpose(format[DIAGONAL], &product));
  return halo ? halo_end(halo, ADD_VALUES, product.y) : PETSC_SUCCESS;
}

static const MatKind general_kind = {
    .name = "general",
    .multiply = multiply,
    .multiply_transpose = multiply_transpose,
    .multiply_dense = multiply_dense,
    .get_diagonal = general_get_diagonal,
    .row_norms = general_row_norms,
    .view_csr = view_csr,
    .count_entries = count_entries,
    .diagonal_block = diagonal_block,
    .reserve = general_reserve,
    .begin_setting = general_begin_setting,
    .set_entry = general_set_entry,
    .set_whole_row = general_set_whole_row,
    .set_patch = general_set_patch,
    .remove_zeros = general_remove_zeros,
    .combine_entries = general_combine,
    .assemble = general_assemble,
    .changed = changed,
    .zero = general_zero,
    .scale = general_scale,
    .shift = general_shift,
    .set_diagonal = general_set_diagonal,
    .take_in_arrays = take_in_arrays,
    .duplicate = duplicate,
    .set_place = set_place,
    .destroy = destroy,
};
