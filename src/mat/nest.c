/* A matrix of matrices. */
#include "mat/private.h"

/* A row or a column of blocks. */
typedef struct {
  IS set;
  Vec vector;
  VecScatter scatter; /* from a whole vector to `vector`; both are made when first needed */
} Band;

typedef struct {
  int count[2]; /* of rows and of columns of blocks */
  Band *band[2];
  Mat *block; /* row by row */
} Nest;

static int block_count(const Nest *nest) {
  return nest->count[ROWS] * nest->count[COLUMNS];
}

static Mat block_at(const Nest *nest, int i, int j) {
  return nest->block[i * nest->count[COLUMNS] + j];
}

/* The row, or the column, of blocks in which block b lies. */
static Band *band_of(const Nest *nest, int side, int b) {
  return &nest->band[side][side == ROWS ? b / nest->count[COLUMNS] : b % nest->count[COLUMNS]];
}

static PetscErrorCode destroy(Mat A) {
  Nest *nest = A->data;
  for (int b = 0; b < block_count(nest); b++)
    PetscCall(MatDestroy(&nest->block[b]));
  for (int side = 0; side < 2; side++) {
    for (Band *band = nest->band[side]; band < nest->band[side] + nest->count[side]; band++)
      PetscCall(DESTROY_ALL(&band->set, &band->vector, &band->scatter));
  }
  return PetscFree4(nest->block, nest->band[ROWS], nest->band[COLUMNS], A->data);
}

static PetscErrorCode prepare_bands(Mat A, int side, Vec whole) {
  Nest *nest = A->data;
  for (int i = 0; i < nest->count[side] && !nest->band[side][i].vector; i++) {
    Band *band = &nest->band[side][i];
    PetscCall(vec_create_like(A->object.comm, &band->set->layout, A->vec_place, &band->vector));
    PetscCall(VecScatterCreate(whole, band->set, band->vector, NULL, &band->scatter));
  }
  return PETSC_SUCCESS;
}

/* Copies a whole vector into the bands' vectors, or back. */
static PetscErrorCode transfer(Mat A, int side, Vec whole, ScatterMode mode) {
  Nest *nest = A->data;
  PetscCall(prepare_bands(A, side, whole));
  for (Band *band = nest->band[side]; band < nest->band[side] + nest->count[side]; band++)
    PetscCall(mode == SCATTER_FORWARD
                  ? vec_scatter(band->scatter, whole, band->vector, INSERT_VALUES, mode)
                  : vec_scatter(band->scatter, band->vector, whole, INSERT_VALUES, mode));
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply(Mat A, MatProductArgs *args) {
  const bool transpose = args->transpose;
  Nest *nest = A->data;
  const int out = transpose ? COLUMNS : ROWS;
  PetscCall(transfer(A, !out, args->x, SCATTER_FORWARD));
  PetscCall(prepare_bands(A, out, args->y));
  for (int i = 0; i < nest->count[out]; i++) {
    Vec part = nest->band[out][i].vector;
    Vec sum = NULL;
    for (int j = 0; j < nest->count[!out]; j++) {
      Mat block = transpose ? block_at(nest, j, i) : block_at(nest, i, j);
      if (block) {
        CHECK_MAT(block);
        PetscCall(mat_multiply_add(block, transpose, 1, nest->band[!out][j].vector, sum, part));
        sum = part;
      }
    }
    if (!sum)
      PetscCall(VecZeroEntries(part));
  }
  return transfer(A, out, args->y, SCATTER_REVERSE);
}

/* Whether all ranks have the same indices in both sets, in the same order. */
static PetscErrorCode same_set(Mat A, IS a, IS b, PetscBool *same) {
  bool differs = a->layout.local != b->layout.local;
  for (int k = 0; a != b && !differs && k < a->layout.local; k++)
    differs = is_at(a, k) != is_at(b, k);
  PetscCall(comm_any(A->object.comm, &differs));
  *same = !differs;
  return PETSC_SUCCESS;
}

/* Whether block b changes along with another: an earlier use of the same matrix, or its source. */
static bool follows(const Nest *nest, int b, int other) {
  Mat leader = nest->block[other];
  return leader && nest->block[b] &&
         ((other < b && leader == nest->block[b]) || leader == transpose_source(nest->block[b]));
}

static bool is_independent(const Nest *nest, int b) {
  for (int other = 0; other < block_count(nest); other++) {
    if (follows(nest, b, other))
      return false;
  }
  return nest->block[b];
}

/* Refuses a change to one block that would reach another. */
static PetscErrorCode check_unshared(Mat A, int b) {
  const Nest *nest = A->data;
  for (int other = 0; other < block_count(nest); other++)
    PetscCheck(!follows(nest, b, other) && !follows(nest, other, b), A->object.comm, PETSC_ERR_SUP,
               "Cannot change block (%d, %d) alone, as the nest holds its matrix twice: change a "
               "copy from MatDuplicate",
               b / nest->count[COLUMNS], b % nest->count[COLUMNS]);
  return PETSC_SUCCESS;
}

/* Refuses a nest whose diagonal does not run through the diagonals of its blocks. */
static PetscErrorCode check_diagonal(Mat A, bool to_change) {
  Nest *nest = A->data;
  PetscBool same = nest->count[ROWS] == nest->count[COLUMNS];
  for (int i = 0; same && i < nest->count[ROWS]; i++) {
    PetscCall(same_set(A, nest->band[ROWS][i].set, nest->band[COLUMNS][i].set, &same));
    if (to_change)
      PetscCall(check_unshared(A, i * (nest->count[COLUMNS] + 1)));
    if (same && to_change && !block_at(nest, i, i)) {
      const Layout *layout = &nest->band[ROWS][i].set->layout;
      PetscCall(mat_from_split(A->object.comm, layout, layout, A->place, &(SplitCsr){0},
                               &nest->block[i * (nest->count[COLUMNS] + 1)]));
    }
  }
  PetscCheck(same, A->object.comm, PETSC_ERR_SUP,
             "The diagonal of a nest needs its rows and columns split alike");
  return PETSC_SUCCESS;
}

static PetscErrorCode get_diagonal(Mat A, Vec diagonal) {
  Nest *nest = A->data;
  PetscCall(check_diagonal(A, false));
  PetscCall(prepare_bands(A, ROWS, diagonal));
  for (int i = 0; i < nest->count[ROWS]; i++) {
    Vec part = nest->band[ROWS][i].vector;
    PetscCall(block_at(nest, i, i) ? MatGetDiagonal(block_at(nest, i, i), part)
                                   : VecZeroEntries(part));
  }
  return transfer(A, ROWS, diagonal, SCATTER_REVERSE);
}

static PetscErrorCode shift(Mat A, double amount) {
  Nest *nest = A->data;
  PetscCall(check_diagonal(A, true));
  for (int i = 0; i < nest->count[ROWS]; i++)
    PetscCall(MatShift(block_at(nest, i, i), amount));
  return PETSC_SUCCESS;
}

static PetscErrorCode set_diagonal(Mat A, Vec diagonal, bool add, bool *done) {
  *done = true;
  Nest *nest = A->data;
  PetscCall(check_diagonal(A, true));
  PetscCall(transfer(A, ROWS, diagonal, SCATTER_FORWARD));
  for (int i = 0; i < nest->count[ROWS]; i++)
    PetscCall(MatDiagonalSet(block_at(nest, i, i), nest->band[ROWS][i].vector,
                             add ? ADD_VALUES : INSERT_VALUES));
  return PETSC_SUCCESS;
}

static PetscErrorCode diagonal_scale(Mat A, Vec left, Vec right) {
  Nest *nest = A->data;
  for (int b = 0; b < block_count(nest); b++)
    PetscCall(check_unshared(A, b));
  if (left)
    PetscCall(transfer(A, ROWS, left, SCATTER_FORWARD));
  if (right)
    PetscCall(transfer(A, COLUMNS, right, SCATTER_FORWARD));
  for (int b = 0; b < block_count(nest); b++) {
    if (nest->block[b])
      PetscCall(MatDiagonalScale(nest->block[b], left ? band_of(nest, ROWS, b)->vector : NULL,
                                 right ? band_of(nest, COLUMNS, b)->vector : NULL));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode zero(Mat A) {
  Nest *nest = A->data;
  for (int b = 0; b < block_count(nest); b++) {
    if (is_independent(nest, b))
      PetscCall(MatZeroEntries(nest->block[b]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode scale(Mat A, double factor) {
  Nest *nest = A->data;
  for (int b = 0; b < block_count(nest); b++) {
    if (is_independent(nest, b))
      PetscCall(MatScale(nest->block[b], factor));
  }
  return PETSC_SUCCESS;
}

/* Finishes blocks whose values were set; the others keep their state, and shells their shifts. */
static PetscErrorCode assemble(Mat A) {
  Nest *nest = A->data;
  for (int b = 0; b < block_count(nest); b++) {
    bool pending = nest->block[b] && !nest->block[b]->assembled;
    PetscCall(comm_any(A->object.comm, &pending));
    if (pending) {
      PetscCall(MatAssemblyBegin(nest->block[b], MAT_FINAL_ASSEMBLY));
      PetscCall(MatAssemblyEnd(nest->block[b], MAT_FINAL_ASSEMBLY));
    }
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode combine(Mat Y, double beta, double alpha, Mat X, bool *done) {
  Nest *to = Y->data;
  const Nest *from = X->data;
  *done = to->count[ROWS] == from->count[ROWS] && to->count[COLUMNS] == from->count[COLUMNS];
  for (int side = 0; side < 2; side++) {
    for (int i = 0; *done && i < to->count[side]; i++)
      PetscCall(same_set(Y, to->band[side][i].set, from->band[side][i].set, done));
  }
  for (int b = 0; *done && b < block_count(to); b++)
    PetscCall(check_unshared(Y, b));
  for (int b = 0; *done && b < block_count(to); b++) {
    if (!to->block[b] && from->block[b])
      PetscCall(MatDuplicate(from->block[b], MAT_DO_NOT_COPY_VALUES, &to->block[b]));
    if (from->block[b])
      PetscCall(beta == 0 ? MatCopy(from->block[b], to->block[b], UNKNOWN_NONZERO_PATTERN)
                          : MatAXPY(to->block[b], alpha, from->block[b], UNKNOWN_NONZERO_PATTERN));
    else if (to->block[b] && beta == 0)
      PetscCall(MatZeroEntries(to->block[b]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode allocate(PetscInt rows, PetscInt columns, Nest **nest) {
  PetscCall(PetscNew(nest));
  (*nest)->count[ROWS] = (int)rows;
  (*nest)->count[COLUMNS] = (int)columns;
  return PetscCalloc3(rows * columns, &(*nest)->block, rows, &(*nest)->band[ROWS], columns,
                      &(*nest)->band[COLUMNS]);
}

static PetscErrorCode duplicate(Mat A, bool values, Mat B) {
  const Nest *nest = A->data;
  Nest *copy;
  PetscCall(allocate(nest->count[ROWS], nest->count[COLUMNS], &copy));
  B->data = copy;
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < nest->count[side]; i++)
      PetscCall(object_assign(&copy->band[side][i].set, nest->band[side][i].set));
  }
  for (int b = 0; b < block_count(nest); b++) {
    if (nest->block[b])
      PetscCall(MatDuplicate(nest->block[b], values ? MAT_COPY_VALUES : MAT_DO_NOT_COPY_VALUES,
                             &copy->block[b]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode list_entries(Mat block, IS rows, IS columns, MatEntries *list) {
  CHECK_MAT(block);
  const SplitCsr *csr;
  const PetscInt *own;
  SCOPED PetscInt *ghost = NULL;
  PetscCall(mat_get_csr(block, &csr));
  PetscCall(ISGetIndices(columns, &own));
  PetscCall(mat_column_values(block, own, sizeof *own, &ghost));
  for (int which = 0; which < 2; which++) {
    const Csr *part = split_part(csr, which);
    for (int i = 0; i < part->rows; i++) {
      for (int k = part->start[i]; k < part->start[i + 1]; k++)
        PetscCall(entries_append(list, is_at(rows, i), (which ? ghost : own)[part->column[k]],
                                 part->value[k]));
    }
  }
  return ISRestoreIndices(columns, &own);
}

static PetscErrorCode export_csr(Mat A, SplitCsr *csr) {
  const Nest *nest = A->data;
  SCOPED_BY(entries_destroy) MatEntries list = {0};
  for (int b = 0; b < block_count(nest); b++) {
    if (nest->block[b])
      PetscCall(list_entries(nest->block[b], band_of(nest, ROWS, b)->set,
                             band_of(nest, COLUMNS, b)->set, &list));
  }
  PetscCall(entries_route(A->object.comm, &A->rows, &list));
  return split_from_entries(&A->rows, &A->columns, &list, true, csr);
}

static bool has_entries(Mat A) {
  const Nest *nest = A->data;
  bool all = true;
  for (int b = 0; b < block_count(nest); b++)
    all &= !nest->block[b] || mat_has_entries(nest->block[b]);
  return all;
}

static uint64_t sum_over_inner(Mat A, uint64_t (*term)(Mat)) {
  const Nest *nest = A->data;
  uint64_t sum = 0;
  for (int b = 0; b < block_count(nest); b++)
    sum += nest->block[b] ? term(nest->block[b]) : 0;
  return sum;
}

static double count_entries(Mat A) {
  const Nest *nest = A->data;
  double total = 0;
  for (int b = 0; b < block_count(nest); b++) {
    double count = 0;
    if (nest->block[b] &&
        (!mat_has_entries(nest->block[b]) || mat_count_entries(nest->block[b], &count)))
      return -1;
    total += count;
  }
  return total;
}

static PetscErrorCode find_block(Mat A, IS rows, IS columns, Mat *block) {
  const Nest *nest = A->data;
  int found[2] = {-1, -1};
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < nest->count[side] && found[side] < 0; i++) {
      PetscBool same;
      PetscCall(same_set(A, nest->band[side][i].set, side == ROWS ? rows : columns, &same));
      found[side] = same ? i : -1;
    }
  }
  if (found[ROWS] < 0 || found[COLUMNS] < 0)
    return PETSC_SUCCESS;
  if (block_at(nest, found[ROWS], found[COLUMNS]))
    return object_assign(block, block_at(nest, found[ROWS], found[COLUMNS]));
  return mat_from_split(A->object.comm, &rows->layout, &columns->layout, A->place, &(SplitCsr){0},
                        block);
}

/* How many local indices a band has: as many as the map of one of its blocks, or else its own. */
static PetscErrorCode count_local_indices(const Nest *nest, int side, int band, PetscInt *count) {
  ISLocalToGlobalMapping map[2] = {NULL};
  for (int other = 0; other < nest->count[!side] && !map[side]; other++) {
    Mat block = side == ROWS ? block_at(nest, band, other) : block_at(nest, other, band);
    if (block)
      PetscCall(MatGetLocalToGlobalMapping(block, &map[ROWS], &map[COLUMNS]));
  }
  *count = nest->band[side][band].set->layout.local;
  return map[side] ? ISLocalToGlobalMappingGetSize(map[side], count) : PETSC_SUCCESS;
}

/* The nest's local numbering is that of its bands, one after another. */
static PetscErrorCode find_local_band(const Nest *nest, int side, IS set, int *found) {
  *found = -1;
  for (PetscInt band = 0, first = 0, count; band < nest->count[side]; band++, first += count) {
    PetscCall(count_local_indices(nest, side, (int)band, &count));
    bool same = set->layout.local == count;
    for (int k = 0; same && k < count; k++)
      same = is_at(set, k) == first + k;
    /* Empty bands differ only in where they start. */
    if (same && (*found < 0 || (!count && set->first == first)))
      *found = (int)band;
  }
  PetscCheck(*found >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "The set of %s must hold the local indices of one of the nest's blocks, which are "
             "numbered one block after another",
             side == ROWS ? "rows" : "columns");
  return PETSC_SUCCESS;
}

static PetscErrorCode find_local_block(Mat A, IS rows, IS columns, Mat *block) {
  int i, j;
  PetscCall(find_local_band(A->data, ROWS, rows, &i));
  PetscCall(find_local_band(A->data, COLUMNS, columns, &j));
  return object_assign(block, block_at(A->data, i, j));
}

static PetscErrorCode view(Mat A, PetscViewer viewer) {
  const Nest *nest = A->data;
  PRINT("    MatNest, rows=%d, cols=%d, structure:\n", nest->count[ROWS], nest->count[COLUMNS]);
  for (int b = 0; b < block_count(nest); b++) {
    Mat block = nest->block[b];
    PRINT("    (%d,%d) : %s", b / nest->count[COLUMNS], b % nest->count[COLUMNS],
          block ? "" : "NULL\n");
    if (block && block->object.name)
      PRINT("name=\"%s\", ", block->object.name);
    if (block && block->object.prefix)
      PRINT("prefix=\"%s\", ", block->object.prefix);
    if (block)
      PRINT("type=%s, rows=%" PetscInt_FMT ", cols=%" PetscInt_FMT "\n", block->object.type,
            block->rows.global, block->columns.global);
  }
  return PETSC_SUCCESS;
}

static const MatKind nest_kind = {
    .name = MATNEST,
    .plain_products = true,
    .multiply = multiply,
    .multiply_transpose = multiply,
    .get_diagonal = get_diagonal,
    .export_csr = export_csr,
    .collective_export = true,
    .has_entries = has_entries,
    .count_entries = count_entries,
    .assemble = assemble,
    .zero = zero,
    .scale = scale,
    .shift = shift,
    .set_diagonal = set_diagonal,
    .diagonal_scale = diagonal_scale,
    .duplicate = duplicate,
    .combine = combine,
    .is_composite = true,
    .sum_over_inner = sum_over_inner,
    .find_block = find_block,
    .find_local_block = find_local_block,
    .view = view,
    .destroy = destroy,
};

static PetscErrorCode check_block(const Nest *nest, int b, Mat block) {
  const Layout *rows = &band_of(nest, ROWS, b)->set->layout;
  const Layout *columns = &band_of(nest, COLUMNS, b)->set->layout;
  PetscCheck(!block || (layout_equal(&block->rows, rows) && layout_equal(&block->columns, columns)),
             block->object.comm, PETSC_ERR_ARG_SIZ,
             "Block (%d, %d) is %" PetscInt_FMT " by %" PetscInt_FMT
             " (locally %d by %d), but its place in the nest is %" PetscInt_FMT " by %" PetscInt_FMT
             " (locally %d by %d)",
             b / nest->count[COLUMNS], b % nest->count[COLUMNS], block->rows.global,
             block->columns.global, block->rows.local, block->columns.local, rows->global,
             columns->global, rows->local, columns->local);
  return PETSC_SUCCESS;
}

/* The layout of a band, from its first block. */
static const Layout *band_layout(const Nest *nest, int side, int band) {
  for (int other = 0; other < nest->count[!side]; other++) {
    Mat block = side == ROWS ? block_at(nest, band, other) : block_at(nest, other, band);
    if (block)
      return mat_layout(block, side);
  }
  return NULL;
}

static PetscErrorCode set_bands(Mat A, int side, const IS *given) {
  Nest *nest = A->data;
  PetscInt local = 0;
  for (int i = 0; i < nest->count[side]; i++) {
    if (given)
      CHECK_IS(given[i]);
    const Layout *layout = given ? &given[i]->layout : band_layout(nest, side, i);
    PetscCheck(layout, A->object.comm, PETSC_ERR_ARG_WRONG,
               "%s %d of the nest has no block, so its size is unknown: give index sets",
               side == ROWS ? "Row" : "Column", i);
    local += layout->local;
  }
  PetscCall(layout_create(A->object.comm, local, PETSC_DECIDE, 1, mat_layout(A, side)));
  PetscInt first = mat_layout(A, side)->first;
  for (int i = 0; i < nest->count[side]; i++) {
    IS *set = &nest->band[side][i].set;
    if (given) {
      PetscCall(mat_check_set(A, side, given[i]));
      PetscCall(object_assign(set, given[i]));
      continue;
    }
    const Layout *layout = band_layout(nest, side, i);
    PetscCall(ISCreateStride(A->object.comm, layout->local, first, 1, set));
    PetscCall(ISSetBlockSize(*set, layout->block));
    first += layout->local;
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatCreateNest(MPI_Comm comm, PetscInt block_rows, const IS rows[],
                             PetscInt block_columns, const IS columns[], const Mat blocks[],
                             Mat *A) {
  CHECK_POINTER(A);
  *A = NULL;
  PetscCheck(block_rows > 0 && block_columns > 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "A nest needs at least one row and one column of blocks");
  TEMPORARY(Mat, made);
  Nest *nest;
  PetscCall(allocate(block_rows, block_columns, &nest));
  PetscCall(mat_create_kind(comm, &nest_kind, nest, NULL, &(Layout){0}, &(Layout){0}, &made));
  made->assemblies = 0;
  for (int b = 0; blocks && b < block_count(nest); b++) {
    if (!blocks[b])
      continue;
    CHECK_MAT_SET_UP(blocks[b]);
    CHECK_SAME_COMM(made, blocks[b]);
    PetscCall(object_assign(&nest->block[b], blocks[b]));
    if (blocks[b]->vec_place == ON_DEVICE)
      made->place = made->vec_place = ON_DEVICE;
  }
  PetscCall(set_bands(made, ROWS, rows));
  PetscCall(set_bands(made, COLUMNS, columns));
  for (int b = 0; b < block_count(nest); b++)
    PetscCall(check_block(nest, b, nest->block[b]));
  return object_assign(A, made);
}

static PetscErrorCode get_nest(Mat A, PetscInt i, PetscInt j, Nest **nest) {
  CHECK_OBJECT(A, mat_class);
  PetscCheck(A->kind == &nest_kind, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The matrix must be a nest, from MatCreateNest");
  *nest = A->data;
  const int *count = (*nest)->count;
  PetscCheck(i >= 0 && i < count[ROWS] && j >= 0 && j < count[COLUMNS], PETSC_COMM_SELF,
             PETSC_ERR_ARG_OUTOFRANGE,
             "Block (%" PetscInt_FMT ", %" PetscInt_FMT ") is out of range: the nest is %d by %d",
             i, j, count[ROWS], count[COLUMNS]);
  return PETSC_SUCCESS;
}

PetscErrorCode MatNestGetSize(Mat A, PetscInt *block_rows, PetscInt *block_columns) {
  Nest *nest;
  PetscCall(get_nest(A, 0, 0, &nest));
  GIVE(block_rows, nest->count[ROWS]);
  GIVE(block_columns, nest->count[COLUMNS]);
  return PETSC_SUCCESS;
}

PetscErrorCode MatNestGetISs(Mat A, IS rows[], IS columns[]) {
  Nest *nest;
  PetscCall(get_nest(A, 0, 0, &nest));
  for (int i = 0; rows && i < nest->count[ROWS]; i++)
    rows[i] = nest->band[ROWS][i].set;
  for (int j = 0; columns && j < nest->count[COLUMNS]; j++)
    columns[j] = nest->band[COLUMNS][j].set;
  return PETSC_SUCCESS;
}

PetscErrorCode MatNestGetSubMat(Mat A, PetscInt i, PetscInt j, Mat *block) {
  Nest *nest;
  PetscCall(get_nest(A, i, j, &nest));
  CHECK_POINTER(block);
  *block = block_at(nest, (int)i, (int)j);
  return PETSC_SUCCESS;
}

PetscErrorCode MatNestSetSubMat(Mat A, PetscInt i, PetscInt j, Mat block) {
  Nest *nest;
  PetscCall(get_nest(A, i, j, &nest));
  const int b = (int)(i * nest->count[COLUMNS] + j);
  if (block)
    CHECK_MAT_SET_UP(block);
  PetscCall(check_block(nest, b, block));
  PetscCall(object_assign(&nest->block[b], block));
  PetscCall(mat_new_pattern(A));
  return mat_changed(A);
}
