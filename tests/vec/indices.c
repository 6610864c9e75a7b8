/* Index sets, maps, colourings and orderings. */
#include "support.h"

#include <string.h>

/* Destroys the set. */
static PetscErrorCode expect_indices(IS *is, size_t count, const PetscInt expected[]) {
  const PetscInt *index;
  PetscInt size;
  PetscCall(ISGetLocalSize(*is, &size));
  PetscCall(ISGetIndices(*is, &index));
  EXPECT(size == (PetscInt)count && !memcmp(index, expected, count * sizeof *index));
  PetscCall(ISRestoreIndices(*is, &index));
  return ISDestroy(is);
}

#define LIST(...)                                                                                  \
  sizeof((PetscInt[]){__VA_ARGS__}) / sizeof(PetscInt), (PetscInt[]) {                             \
    __VA_ARGS__                                                                                    \
  }

TEST(each_type_of_set_lists_its_indices) {
  IS is, copy;
  PetscInt size;
  PetscCall(ISCreateStride(WORLD, 3, 9, -2, &is));
  PetscCall(ISGetSize(is, &size));
  PetscCall(ISDuplicate(is, &copy));
  PetscCall(ISSort(copy));
  EXPECT(size == 3 * test_ranks);
  EXPECT_ERROR(ISSetBlockSize(is, 2), "not a multiple");
  PetscCall(expect_indices(&is, LIST(9, 7, 5)));
  PetscCall(expect_indices(&copy, LIST(5, 7, 9)));
  PetscCall(ISCreateBlock(WORLD, 2, LIST(3, 0), PETSC_COPY_VALUES, &is));
  PetscCall(ISBlockGetLocalSize(is, &size));
  EXPECT(size == 2);
  EXPECT_ERROR(ISStrideGetInfo(is, NULL, NULL), "not stride");
  PetscCall(expect_indices(&is, LIST(6, 7, 0, 1)));
  PetscCall(ISCreate(WORLD, &is));
  EXPECT_ERROR(ISGetSize(is, &size), "not been given");
  EXPECT_ERROR(ISStrideSetStride(is, -1, 0, 1), "Argument n");
  return ISDestroy(&is);
}

TEST(permutations_are_inverted_and_make_orderings) {
  const PetscInt size = 2 * test_ranks;
  const PetscInt first = 2 * test_rank;
  IS is, inverse;
  AO ao;
  PetscCall(
      ISCreateGeneral(WORLD, LIST((first + 1) % size, (first + 2) % size), PETSC_COPY_VALUES, &is));
  PetscCall(ISInvertPermutation(is, PETSC_DECIDE, &inverse));
  PetscCall(expect_indices(&inverse, LIST((first + size - 1) % size, first)));
  PetscInt index[] = {0, -4, size};
  PetscCall(AOCreateBasicIS(is, NULL, &ao));
  PetscCall(AOApplicationToPetsc(ao, 3, index));
  EXPECT(index[0] == size - 1 && index[1] == -4 && index[2] == -1);
  PetscCall(AOPetscToApplication(ao, 1, index));
  PetscCall(AOApplicationToPetscIS(ao, is));
  PetscCall(AODestroy(&ao));
  EXPECT(index[0] == 0);
  PetscCall(expect_indices(&is, LIST(first, first + 1)));
  EXPECT_ERROR(AOCreateBasic(WORLD, LIST(0, 0), NULL, &ao), "must be a permutation");
  return PETSC_SUCCESS;
}

TEST(maps_translate_both_ways) {
  ISLocalToGlobalMapping map;
  const PetscInt *all;
  PetscInt out[3], found;
  PetscCall(ISLocalToGlobalMappingCreate(WORLD, 2, LIST(8, 3), PETSC_COPY_VALUES, &map));
  PetscCall(ISLocalToGlobalMappingApply(map, LIST(3, -1, 0), out));
  EXPECT(out[0] == 7 && out[1] == -1 && out[2] == 16);
  PetscCall(ISGlobalToLocalMappingApply(map, IS_GTOLM_DROP, LIST(17, 2, 6), &found, out));
  EXPECT(found == 2 && out[0] == 1 && out[1] == 2);
  PetscCall(ISLocalToGlobalMappingGetIndices(map, &all));
  EXPECT(all[1] == 17 && all[2] == 6);
  PetscCall(ISLocalToGlobalMappingRestoreIndices(map, &all));
  return ISLocalToGlobalMappingDestroy(&map);
}

TEST(colourings_keep_their_colours) {
  ISColoring coloring;
  PetscInt n, colors;
  const ISColoringValue *color;
  EXPECT_ERROR(
      ISColoringCreate(WORLD, 1, 2, (ISColoringValue[]){0, 1}, PETSC_COPY_VALUES, &coloring),
      "Colour 1");
  PetscCall(ISColoringCreate(WORLD, 2, 2, (ISColoringValue[]){0, 1}, PETSC_COPY_VALUES, &coloring));
  PetscCall(ISColoringGetColors(coloring, &n, &colors, &color));
  EXPECT(n == 2 && colors == 2 && color[1] == 1);
  return ISColoringDestroy(&coloring);
}

TEST(set_operations_agree_with_counting) {
  for (unsigned seed = 0; seed < 12; seed++) {
    enum { RANGE = 9 };
    PetscInt list[2][8], expected[RANGE], count;
    bool has[2][RANGE] = {{false}};
    IS set[2], result;
    for (int s = 0; s < 2; s++) {
      const int n = (int)(seed + s + test_rank) % 8;
      for (int k = 0; k < n; k++)
        has[s][list[s][k] = (PetscInt)(RANGE * fabs(R(2 * seed + s, k + 8 * test_rank)))] = true;
      PetscCall(ISCreateGeneral(WORLD, n, list[s], PETSC_COPY_VALUES, &set[s]));
    }
#define EXPECT_SET(call, condition)                                                                \
  PetscCall(call);                                                                                 \
  count = 0;                                                                                       \
  for (int i = 0; i < RANGE; i++) {                                                                \
    if (condition)                                                                                 \
      expected[count++] = i;                                                                       \
  }                                                                                                \
  PetscCall(expect_indices(&result, count, expected))
    EXPECT_SET(ISSum(set[0], set[1], &result), has[0][i] || has[1][i]);
    EXPECT_SET(ISIntersect(set[0], set[1], &result), has[0][i] && has[1][i]);
    EXPECT_SET(ISDifference(set[0], set[1], &result), has[0][i] && !has[1][i]);
    EXPECT_SET(ISComplement(set[0], 2, RANGE, &result), i >= 2 && !has[0][i]);
    result = set[1];
    EXPECT_SET(ISSortRemoveDups(result), has[1][i]);
    PetscCall(ISDestroy(&set[0]));
  }
  return PETSC_SUCCESS;
}

TEST(sets_are_copied_joined_and_searched) {
  IS a, b, blocks, result;
  PetscInt at;
  PetscCall(ISCreateGeneral(WORLD, LIST(5, -1, 3, 5), PETSC_COPY_VALUES, &a));
  PetscCall(ISCreateStride(WORLD, 4, 4, -1, &b));
  PetscCall(ISCreateBlock(WORLD, 2, LIST(1, 1), PETSC_COPY_VALUES, &blocks));
  PetscCall(ISExpand(a, b, &result));
  EXPECT_ERROR(ISCopy(a, result), "differ in size");
  PetscCall(expect_indices(&result, LIST(5, 3, 4, 2, 1)));
  PetscCall(ISConcatenate(WORLD, 3, (IS[]){b, NULL, a}, &result));
  PetscCall(expect_indices(&result, LIST(4, 3, 2, 1, 5, -1, 3, 5)));
  PetscCall(ISOnComm(a, PETSC_COMM_SELF, PETSC_USE_POINTER, &result));
  EXPECT_GIVES(ISGetSize, result, PetscInt, 4);
  PetscCall(expect_indices(&result, LIST(5, -1, 3, 5)));
  PetscCall(ISLocate(a, 3, &at));
  EXPECT(at == 2);
  PetscCall(ISCopy(blocks, a));
  PetscCall(ISLocate(a, 3, &at));
  EXPECT(at == 1);
  PetscCall(ISLocate(a, 5, &at));
  EXPECT(at == -1);
  PetscCall(ISCopy(a, b));
  PetscCall(ISSortRemoveDups(blocks));
  EXPECT_GIVES(ISBlockGetLocalSize, blocks, PetscInt, 1);
  PetscCall(ISToGeneral(blocks));
  EXPECT_ERROR(ISBlockGetIndices(blocks, &(const PetscInt *){NULL}), "general");
  PetscCall(expect_indices(&blocks, LIST(2, 3)));
  PetscCall(expect_indices(&b, LIST(2, 3, 2, 3)));
  return ISDestroy(&a);
}

TEST(a_partitioning_numbers_its_parts_in_turn) {
  enum { ITEMS = 23 };
  PetscInt part[ITEMS], number[ITEMS], mine[ITEMS], expected[4] = {0}, count[4], owned = 0;
  for (int i = 0; i < ITEMS; i++)
    expected[part[i] = (PetscInt)(test_ranks * fabs(R(7, i)))]++;
  for (int p = 0, next = 0; p < test_ranks; p++) {
    for (int i = 0; i < ITEMS; i++) {
      if (part[i] == p)
        number[i] = next++;
      if (part[i] == p && p == test_rank)
        mine[owned++] = i;
    }
  }
  TEMPORARY(Vec, x);
  TEMPORARY(IS, parts);
  PetscLayout map;
  IS result;
  PetscCall(random_vector(1, 1, ITEMS, &x));
  PetscCall(VecGetLayout(x, &map));
  PetscCall(ISCreateGeneral(WORLD, map->n, part + map->rstart, PETSC_COPY_VALUES, &parts));
  PetscCall(ISPartitioningCount(parts, 4, count));
  EXPECT(!memcmp(count, expected, sizeof count));
  EXPECT_ERROR(ISPartitioningCount(parts, test_ranks - 1, count), "must lie between");
  PetscCall(ISPartitioningToNumbering(parts, &result));
  PetscCall(expect_indices(&result, map->n, number + map->rstart));
  PetscCall(ISBuildTwoSided(parts, NULL, &result));
  return expect_indices(&result, owned, mine);
}

TEST(a_layout_gives_ranges_and_owners) {
  PetscLayout map, same, kept = NULL, shown;
  PetscInt begin, end, local;
  PetscMPIInt owner;
  PetscBool equal;
  const PetscInt *ranges;
  PetscCall(PetscLayoutCreate(WORLD, &map));
  PetscCall(PetscLayoutSetSize(map, 6));
  PetscCall(PetscLayoutSetLocalSize(map, PETSC_DECIDE));
  PetscCall(PetscLayoutSetBlockSize(map, 2));
  EXPECT_ERROR(PetscLayoutGetRange(map, &begin, &end), "PetscLayoutSetUp");
  PetscCall(PetscLayoutSetUp(map));
  EXPECT_ERROR(PetscLayoutSetSize(map, 8), "cannot change");
  PetscCall(PetscLayoutGetRange(map, &begin, &end));
  PetscCall(PetscLayoutGetRanges(map, &ranges));
  EXPECT(end - begin == 2 * (3 / test_ranks + (test_rank < 3 % test_ranks)) &&
         ranges[test_rank] == begin);
  EXPECT_GIVES(PetscLayoutGetLocalSize, map, PetscInt, end - begin);
  EXPECT_GIVES(PetscLayoutGetSize, map, PetscInt, 6);
  EXPECT_GIVES(PetscLayoutGetBlockSize, map, PetscInt, 2);
  for (PetscInt i = 0; i < 6; i++) {
    PetscCall(PetscLayoutFindOwner(map, i, &owner));
    PetscCall(PetscLayoutFindOwnerIndex(map, i, NULL, &local));
    EXPECT(ranges[owner] + local == i && local >= 0 && i < ranges[owner + 1]);
  }
  EXPECT_ERROR(PetscLayoutFindOwner(map, 7, &owner), "outside");
  Vec x;
  IS is;
  PetscCall(VecCreate(WORLD, &x));
  PetscCall(VecSetLayout(x, map));
  PetscCall(VecSetUp(x));
  PetscCall(VecGetLayout(x, &shown));
  PetscCall(PetscLayoutReference(shown, &kept));
  PetscCall(VecDestroy(&x));
  PetscCall(PetscLayoutCreateFromSizes(WORLD, PETSC_DECIDE, 6, 2, &same));
  PetscCall(PetscLayoutCompare(kept, same, &equal));
  EXPECT(equal && kept->bs == 2);
  PetscCall(ISCreateStride(WORLD, 5, 0, 1, &is));
  PetscCall(ISGetLayout(is, &shown));
  PetscCall(PetscLayoutCompare(shown, same, &equal));
  EXPECT(!equal && shown->rstart == 5 * test_rank);
  PetscCall(ISDestroy(&is));
  PetscCall(PetscLayoutDestroy(&kept));
  PetscCall(PetscLayoutDestroy(&same));
  return PetscLayoutDestroy(&map);
}

TEST(a_set_picks_entries_to_set_add_and_copy) {
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, part);
  TEMPORARY(IS, odd);
  PetscLayout map;
  PetscCall(random_vector(1, 2, 5, &x));
  PetscCall(random_vector(2, 1, 5, &part));
  PetscCall(VecGetLayout(x, &map));
  PetscCall(ISCreateStride(WORLD, map->n / 2, map->rstart + 1, 2, &odd));
  PetscCall(VecISAXPY(x, odd, 3, part));
  EXPECT_ENTRIES(x, R(1, i) + (i % 2 ? 3 * R(2, i / 2) : 0));
  PetscCall(VecISCopy(x, odd, SCATTER_FORWARD, part));
  EXPECT_ENTRIES(x, i % 2 ? R(2, i / 2) : R(1, i));
  PetscCall(VecISSet(x, odd, 7));
  PetscCall(VecISCopy(x, odd, SCATTER_REVERSE, part));
  EXPECT_ENTRIES(x, i % 2 ? 7 : R(1, i));
  EXPECT_ENTRIES(part, 7);
  return PETSC_SUCCESS;
}
