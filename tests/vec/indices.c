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
