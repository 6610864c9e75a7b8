/* Colourings and partitions, checked edge by edge. */
#include "reference.h"

static const MatColoringType coloring_types[] = {MATCOLORINGSL,     MATCOLORINGLF, MATCOLORINGID,
                                                 MATCOLORINGGREEDY, MATCOLORINGJP, MATCOLORINGPOWER,
                                                 MATCOLORINGNATURAL};

static PetscErrorCode color_matrix(Mat A, MatColoringType type, int distance, ISColoring *colors) {
  TEMPORARY(MatColoring, coloring);
  PetscCall(MatColoringCreate(A, &coloring));
  PetscCall(MatColoringSetType(coloring, type));
  PetscCall(MatColoringSetDistance(coloring, distance));
  EXPECT_GIVES(MatColoringGetDistance, coloring, PetscInt, distance);
  return MatColoringApply(coloring, colors);
}

/* Gives every rank all the indices of a set. */
static PetscErrorCode gather(IS set, PetscInt *count, PetscInt *index) {
  TEMPORARY(IS, all);
  const PetscInt *lent;
  PetscCall(ISAllGather(set, &all));
  PetscCall(ISGetSize(all, count));
  PetscCall(ISGetIndices(all, &lent));
  PetscCall(PetscArraycpy(index, lent, *count));
  return ISRestoreIndices(all, &lent);
}

static bool are_neighbors(const Table *table, int distance, PetscInt j, PetscInt k) {
  bool found = distance == 1 && (table->at[j][k] != 0 || table->at[k][j] != 0);
  for (int i = 0; distance == 2 && i < table->rows; i++)
    found |= table->at[i][j] != 0 && table->at[i][k] != 0;
  return found;
}

static PetscErrorCode expect_valid(ISColoring colors, const Table *table, int distance) {
  IS *set;
  PetscInt count;
  int times_seen[MOST] = {0};
  PetscCall(ISColoringGetIS(colors, PETSC_USE_POINTER, &count, &set));
  for (PetscInt c = 0; c < count; c++) {
    PetscInt members, column[MOST];
    PetscCall(gather(set[c], &members, column));
    for (PetscInt j = 0; j < members; j++) {
      times_seen[column[j]]++;
      for (PetscInt k = 0; k < j; k++)
        EXPECT(!are_neighbors(table, distance, column[j], column[k]));
    }
  }
  for (int j = 0; j < table->columns; j++)
    EXPECT(times_seen[j] == 1);
  return ISColoringRestoreIS(colors, PETSC_USE_POINTER, &set);
}

TEST(neighbours_never_share_a_colour) {
  for (int round = 0; round < 4 * count_rounds(); round++) {
    const int distance = 1 + round % 2;
    Table table = table_random(round, distance == 1 ? 40 : 10 + pick(round, 0, 38), 40, 1);
    for (int k = 0; k < MOST * MOST; k++)
      table.at[k / MOST][k % MOST] *= test_random(round + 77, k) > 0.3;
    TEMPORARY(Mat, A);
    PetscCall(table_to_matrix(&table, NULL, &A));
    for (int t = 0; t < (round < 2 ? 7 : 5); t++) {
      TEMPORARY(ISColoring, colors);
      PetscCall(color_matrix(A, coloring_types[t], distance, &colors));
      PetscCall(expect_valid(colors, &table, distance));
    }
  }
  return PETSC_SUCCESS;
}

/* Smallest last and incidence degree colour any tree with two colours. The other orders need more
   for this one, a binomial tree. */
TEST(the_orders_of_colouring_differ_as_theory_says) {
  TEMPORARY(Mat, A);
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 32, 32, 0, NULL, &A));
  for (unsigned v = 1; v < 32; v++)
    PetscCall(MatSetValue(A, 31 - v, 31 - (v & (v - 1)), 1, INSERT_VALUES));
  PetscCall(assemble(A));
  const int expected[] = {2, -1, 2, 6, -1, 6, 32};
  for (int t = 0; t < 7; t++) {
    TEMPORARY(ISColoring, colors);
    PetscInt count;
    PetscCall(color_matrix(A, coloring_types[t], 1, &colors));
    PetscCall(ISColoringGetColors(colors, NULL, &count, NULL));
    EXPECT(expected[t] < 0 ? count < 6 : count == expected[t]);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode multiply_by(void *snes, Vec x, Vec y, void *A) {
  (void)snes;
  return MatMult(A, x, y);
}

TEST(a_colouring_gives_the_jacobian_by_differences) {
  const Table table = table_random(3, 30, 30, 1);
  TEMPORARY(Mat, A);
  TEMPORARY(Mat, J);
  TEMPORARY(Vec, x);
  TEMPORARY(MatColoring, coloring);
  TEMPORARY(ISColoring, colors);
  TEMPORARY(MatFDColoring, fd);
  TEMPORARY(PetscViewer, viewer);
  PetscCall(table_to_matrix(&table, NULL, &A));
  PetscCall(MatDuplicate(A, MAT_DO_NOT_COPY_VALUES, &J));
  PetscCall(MatCreateVecs(A, &x, NULL));
  PetscCall(MatColoringCreate(J, &coloring));
  PetscCall(PetscOptionsInsertString(NULL, "-mat_coloring_type lf -mat_coloring_maxcolors 3"));
  PetscCall(MatColoringSetFromOptions(coloring));
  EXPECT_GIVES(MatColoringGetMaxColors, coloring, PetscInt, 3);
  EXPECT_ERROR(MatColoringApply(coloring, &colors), "at most 3");
  EXPECT_ERROR(MatColoringSetDistance(coloring, 3), "1 or 2");
  PetscCall(MatColoringSetMaxColors(coloring, 0));
  PetscCall(MatColoringApply(coloring, &colors));
  PetscCall(MatFDColoringCreate(J, colors, &fd));
  PetscCall(MatFDColoringSetFunction(fd, multiply_by, A));
  PetscCall(MatFDColoringApply(J, fd, x, NULL));
  PetscCall(expect_entries(J, &table));
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, test_path("view"), &viewer));
  PetscCall(MatColoringView(coloring, viewer));
  PetscCall(ISColoringView(colors, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  EXPECT_PRINTED(test_path("view"), "type: lf", "Distance 2", "Number of colors", "IS Object");
  return MatColoringDestroy(&coloring);
}

TEST(a_row_that_needs_too_many_colours_is_refused_at_once) {
  const PetscInt size = IS_COLORING_MAX + 1;
  TEMPORARY(Mat, A);
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 1, size, size, NULL, &A));
  for (PetscInt j = 0; j < size; j++)
    PetscCall(MatSetValue(A, 0, j, 1, INSERT_VALUES));
  PetscCall(assemble(A));
  EXPECT_ERROR(color_matrix(A, MATCOLORINGSL, 2, &(ISColoring){NULL}), "needs 65536 colours");
  return PETSC_SUCCESS;
}

/* A square lattice whose vertices are numbered out of order. */
enum { SIDE = 24, VERTICES = SIDE * SIDE };

static PetscInt vertex(int x, int y) {
  return (x + SIDE * y) * 245 % VERTICES;
}

/* It has only one triangle, with a diagonal. Edges along x have the weight `along_x`. */
static PetscErrorCode create_lattice(double along_x, double along_y, Mat *A) {
  PetscCall(create_matrix(NULL, VERTICES, VERTICES, A));
  for (int k = test_rank; k < VERTICES; k += test_ranks) {
    const int x = k % SIDE, y = k / SIDE;
    const PetscInt column[] = {vertex(x, y), x ? vertex(x - 1, y) : -1, y ? vertex(x, y - 1) : -1};
    PetscCall(MatSetValues(*A, 1, column, 3, column, (double[]){1, along_x, along_y}, ADD_VALUES));
  }
  return assemble(*A);
}

static PetscErrorCode create_partitioning(Mat A, int parts, MatPartitioning *partitioning) {
  PetscCall(MatPartitioningCreate(PETSC_COMM_WORLD, partitioning));
  PetscCall(MatPartitioningSetAdjacency(*partitioning, A));
  PetscCall(MatPartitioningSetNParts(*partitioning, parts));
  return MatPartitioningSetFromOptions(*partitioning);
}

static PetscErrorCode apply(MatPartitioning partitioning, PetscInt *part) {
  TEMPORARY(IS, parts);
  PetscCall(MatPartitioningApply(partitioning, &parts));
  return gather(parts, &(PetscInt){0}, part);
}

static int count_cut(const PetscInt *part, bool along_x) {
  int cut = 0;
  for (int k = SIDE; k < VERTICES; k++) {
    const int a = k / SIDE, b = k % SIDE;
    cut += along_x ? part[vertex(a, b)] != part[vertex(a - 1, b)]
                   : part[vertex(b, a)] != part[vertex(b, a - 1)];
  }
  return cut;
}

static int count_members(const PetscInt *part, int count, int which) {
  int members = 0;
  for (int v = 0; v < count; v++)
    members += part[v] == which;
  return members;
}

/* The best partition into k by k squares cuts 2 (k - 1) SIDE edges. */
TEST(a_partition_is_balanced_and_cuts_few_edges) {
  TEMPORARY(Mat, A);
  PetscCall(create_lattice(-1, -1, &A));
  for (int k = 1; k <= 3; k++) {
    TEMPORARY(MatPartitioning, partitioning);
    TEMPORARY(PetscViewer, viewer);
    PetscInt part[VERTICES];
    char line[64];
    PetscCall(create_partitioning(A, k * k, &partitioning));
    PetscCall(apply(partitioning, part));
    for (int p = 0; p < k * k; p++)
      EXPECT_CLOSE(count_members(part, VERTICES, p), (double)VERTICES / (k * k), 0.1);
    const int cut = count_cut(part, true) + count_cut(part, false);
    EXPECT(cut <= 3 * (k - 1) * SIDE);
    PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, test_path("view"), &viewer));
    PetscCall(MatPartitioningView(partitioning, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
    PetscCall(PetscSNPrintf(line, sizeof line, "cuts found %d\n", cut));
    EXPECT_PRINTED(test_path("view"), "type: parmetis", "METIS", line);
    PetscCall(MatPartitioningDestroy(&partitioning));
  }
  return PETSC_SUCCESS;
}

TEST(a_partition_spares_heavy_edges_in_any_units) {
  for (int k = 0; k < 2; k++) {
    const double unit = k ? 1e-15 : 1e15;
    TEMPORARY(Mat, A);
    TEMPORARY(MatPartitioning, partitioning);
    PetscInt part[VERTICES];
    PetscCall(create_lattice(k ? -1000 * unit : unit, k ? unit : -1000 * unit, &A));
    PetscCall(create_partitioning(A, 4, &partitioning));
    PetscCall(MatPartitioningSetUseEdgeWeights(partitioning, PETSC_TRUE));
    EXPECT_GIVES(MatPartitioningGetUseEdgeWeights, partitioning, PetscBool, PETSC_TRUE);
    PetscCall(apply(partitioning, part));
    EXPECT(4 * count_cut(part, k) < count_cut(part, !k));
    PetscCall(MatScale(A, INFINITY));
    EXPECT_ERROR(apply(partitioning, part), "finite");
  }
  return PETSC_SUCCESS;
}

static PetscInt weight_of(PetscInt v, int which) {
  return which ? v % 7 == 0 : 100000000 * (1 + v % 10);
}

TEST(a_partition_gives_each_part_its_share_of_each_weight) {
  const double wanted[] = {0.2, 0, 0.8};
  TEMPORARY(Mat, A);
  PetscInt start, end;
  PetscCall(create_lattice(1, 1, &A));
  PetscCall(MatGetOwnershipRange(A, &start, &end));
  for (int weights = 1; weights <= 2; weights++) {
    TEMPORARY(MatPartitioning, partitioning);
    PetscInt part[VERTICES], *weight;
    double *share;
    PetscCall(PetscMalloc1((end - start) * weights, &weight));
    PetscCall(PetscMalloc1(3 * weights, &share));
    for (PetscInt k = 0; k < (end - start) * weights; k++)
      weight[k] = weight_of(start + k / weights, (int)(k % weights));
    for (int k = 0; k < 3 * weights; k++)
      share[k] = 5 * wanted[k / weights];
    PetscCall(create_partitioning(A, 3, &partitioning));
    PetscCall(MatPartitioningSetNumberVertexWeights(partitioning, weights));
    PetscCall(MatPartitioningSetVertexWeights(partitioning, weight));
    PetscCall(MatPartitioningSetPartitionWeights(partitioning, share));
    PetscCall(apply(partitioning, part));
    for (int w = 0; w < weights; w++) {
      double sum[3] = {0};
      for (int v = 0; v < VERTICES; v++)
        sum[part[v]] += (double)weight_of(v, w);
      EXPECT(sum[1] == 0);
      EXPECT_CLOSE(sum[0] / (sum[0] + sum[2]), wanted[0], 0.03);
    }
    if (test_rank == 0)
      weight[0] = -1;
    EXPECT_ERROR(apply(partitioning, part), "negative");
    share[0] = -1;
    EXPECT_ERROR(apply(partitioning, part), "shares");
  }
  return PETSC_SUCCESS;
}

TEST(small_graphs_are_partitioned_and_blocks_stay_whole) {
  for (int round = 0; round < 12 * count_rounds(); round++) {
    const int block = 1 + round % 3, parts = 1 + pick(round, 0, 12);
    const int size = block > 1 ? 6 * pick(round, 1, 8) : pick(round, 1, MOST);
    const Table table = round % 4 ? table_random(round, size, size, 1) : (Table){size, size, {{0}}};
    TEMPORARY(Mat, A);
    TEMPORARY(MatPartitioning, partitioning);
    PetscInt part[MOST];
    PetscCall(table_to_matrix(&table, NULL, &A));
    PetscCall(MatSetBlockSize(A, block));
    PetscCall(create_partitioning(A, parts, &partitioning));
    PetscCall(apply(partitioning, part));
    for (int v = 0; v < size; v++)
      EXPECT(part[v] >= 0 && part[v] < parts && part[v] == part[v - v % block]);
    for (int p = 0; p < parts; p++)
      EXPECT(count_members(part, size, p) / block <= size / block / parts + 2);
  }
  return PETSC_SUCCESS;
}

TEST(simple_partitions_follow_the_numbering) {
  const Table table = table_random(1, 6, 6, 1);
  TEMPORARY(Mat, A);
  TEMPORARY(MatPartitioning, partitioning);
  PetscInt part[6], start, end;
  MatPartitioningType type;
  PetscCall(table_to_matrix(&table, MATMPIADJ, &A));
  PetscCall(PetscOptionsInsertString(NULL, "-mat_partitioning_type average"));
  PetscCall(create_partitioning(A, 4, &partitioning));
  PetscCall(MatPartitioningGetType(partitioning, &type));
  EXPECT(!strcmp(type, MATPARTITIONINGAVERAGE));
  PetscCall(apply(partitioning, part));
  EXPECT(!memcmp(part, (PetscInt[]){0, 0, 1, 1, 2, 3}, sizeof part));
  PetscCall(MatPartitioningSetType(partitioning, MATPARTITIONINGCURRENT));
  PetscCall(MatPartitioningSetNParts(partitioning, test_ranks + 1));
  EXPECT_ERROR(apply(partitioning, part), "one part for each rank");
  EXPECT_ERROR(MatPartitioningSetNParts(partitioning, 0), "positive");
  PetscCall(MatPartitioningSetNParts(partitioning, test_ranks));
  PetscCall(apply(partitioning, part));
  PetscCall(MatGetOwnershipRange(A, &start, &end));
  for (PetscInt v = start; v < end; v++)
    EXPECT(part[v] == test_rank);
  return PETSC_SUCCESS;
}

/* In a strip of triangles, cell c has the nodes c, c + 1 and c + 2. */
TEST(cells_are_neighbours_if_they_share_enough_nodes) {
  enum { CELLS = 13 };
  const PetscInt cells = local_share(CELLS);
  PetscInt first, *start, *node;
  TEMPORARY(Mat, mesh);
  PetscCallMPI(MPI_Scan(&cells, &first, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(PetscMalloc1(cells + 1, &start));
  PetscCall(PetscMalloc1(3 * cells, &node));
  for (PetscInt c = 0; c <= cells; c++)
    start[c] = 3 * c;
  for (PetscInt k = 0; k < 3 * cells; k++)
    node[k] = first - cells + k / 3 + 2 - k % 3;
  PetscCall(MatCreateMPIAdj(PETSC_COMM_WORLD, cells, CELLS + 2, start, node, NULL, &mesh));
  for (int common = 1; common <= 3; common++) {
    TEMPORARY(Mat, dual);
    Table expected = {.rows = CELLS, .columns = CELLS};
    for (int i = 0; i < CELLS; i++) {
      for (int j = 0; j < CELLS; j++)
        expected.at[i][j] = i != j && 3 - abs(i - j) >= common;
    }
    PetscCall(MatMeshToCellGraph(mesh, common, &dual));
    PetscCall(expect_entries(dual, &expected));
  }
  return PETSC_SUCCESS;
}
