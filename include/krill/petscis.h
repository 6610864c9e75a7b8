/* Index sets, local-to-global maps and colourings. */
#pragma once

#include <petsclayout.h>

typedef struct _n_ISColoring *ISColoring;

typedef const char *ISType;
#define ISGENERAL "general"
#define ISSTRIDE "stride"
#define ISBLOCK "block"

/* Makes an empty index set, for ISLoad(), ISGeneralSetIndices() or their kin to fill. */
PETSC_EXTERN PetscErrorCode ISCreate(MPI_Comm comm, IS *is);
/* Makes the set general, stride or block. A change of type drops its indices. */
PETSC_EXTERN PetscErrorCode ISSetType(IS is, ISType type);
/* Gives the set's type. */
PETSC_EXTERN PetscErrorCode ISGetType(IS is, ISType *type);
/* Makes an index set from each rank's list of n indices. */
PETSC_EXTERN PetscErrorCode ISCreateGeneral(MPI_Comm comm, PetscInt n, const PetscInt indices[],
                                            PetscCopyMode mode, IS *is);
/* Replaces the set's contents by each rank's list of n indices. */
PETSC_EXTERN PetscErrorCode ISGeneralSetIndices(IS is, PetscInt n, const PetscInt indices[],
                                                PetscCopyMode mode);
/* Makes an index set in which each rank holds the n indices first, first + step, ... */
PETSC_EXTERN PetscErrorCode ISCreateStride(MPI_Comm comm, PetscInt n, PetscInt first, PetscInt step,
                                           IS *is);
/* Replaces the set's contents by the n indices first, first + step, ... */
PETSC_EXTERN PetscErrorCode ISStrideSetStride(IS is, PetscInt n, PetscInt first, PetscInt step);
/* Gives this rank's first index and step of a stride set. */
PETSC_EXTERN PetscErrorCode ISStrideGetInfo(IS is, PetscInt *first, PetscInt *step);
/* Makes an index set from each rank's list of n blocks. Block b stands for the indices b * bs to b
 * bs + bs - 1. With PETSC_USE_POINTER the set follows later changes to the list. */
PETSC_EXTERN PetscErrorCode ISCreateBlock(MPI_Comm comm, PetscInt bs, PetscInt n,
                                          const PetscInt blocks[], PetscCopyMode mode, IS *is);
/* Replaces the set's contents by each rank's list of n blocks of bs indices. */
PETSC_EXTERN PetscErrorCode ISBlockSetIndices(IS is, PetscInt bs, PetscInt n,
                                              const PetscInt blocks[], PetscCopyMode mode);
/* Gives this rank's list of blocks, for reading. */
PETSC_EXTERN PetscErrorCode ISBlockGetIndices(IS is, const PetscInt *blocks[]);
/* Returns the list from ISBlockGetIndices(). */
PETSC_EXTERN PetscErrorCode ISBlockRestoreIndices(IS is, const PetscInt *blocks[]);
/* Gives the number of blocks on this rank. */
PETSC_EXTERN PetscErrorCode ISBlockGetLocalSize(IS is, PetscInt *blocks);
/* Gives the number of blocks on all ranks. */
PETSC_EXTERN PetscErrorCode ISBlockGetSize(IS is, PetscInt *blocks);
/* Makes a copy of the set, with its indices. */
PETSC_EXTERN PetscErrorCode ISDuplicate(IS is, IS *copy);
/* Gives `to` the indices of `from`. The two must have the same sizes. */
PETSC_EXTERN PetscErrorCode ISCopy(IS from, IS to);
/* Makes the set a general one, with the same indices. */
PETSC_EXTERN PetscErrorCode ISToGeneral(IS is);
/* Makes a set with this rank's indices on another communicator. They are always copied. */
PETSC_EXTERN PetscErrorCode ISOnComm(IS is, MPI_Comm comm, PetscCopyMode mode, IS *copy);
/* Releases an index set, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode ISDestroy(IS *is);

/* Gives this rank's indices, for reading. */
PETSC_EXTERN PetscErrorCode ISGetIndices(IS is, const PetscInt *indices[]);
/* Returns the list from ISGetIndices(). */
PETSC_EXTERN PetscErrorCode ISRestoreIndices(IS is, const PetscInt *indices[]);
/* Gives the number of indices on this rank. */
PETSC_EXTERN PetscErrorCode ISGetLocalSize(IS is, PetscInt *size);
/* Gives the number of indices on all ranks. */
PETSC_EXTERN PetscErrorCode ISGetSize(IS is, PetscInt *size);
/* Sets the block size that subvectors and submatrices taken by this set inherit. */
PETSC_EXTERN PetscErrorCode ISSetBlockSize(IS is, PetscInt bs);
/* Gives the set's block size. */
PETSC_EXTERN PetscErrorCode ISGetBlockSize(IS is, PetscInt *bs);
/* Gives the layout of the positions in the set, which keeps it. */
PETSC_EXTERN PetscErrorCode ISGetLayout(IS is, PetscLayout *map);
/* Gives the first position of an index among this rank's, or -1. */
PETSC_EXTERN PetscErrorCode ISLocate(IS is, PetscInt index, PetscInt *position);
/* Gives the smallest and the largest of this rank's indices. Either result may be NULL. */
PETSC_EXTERN PetscErrorCode ISGetMinMax(IS is, PetscInt *min, PetscInt *max);
/* Whether each rank holds the same indices in both sets, in any order. */
PETSC_EXTERN PetscErrorCode ISEqual(IS a, IS b, PetscBool *equal);

/* Sorts each rank's own indices in ascending order. */
PETSC_EXTERN PetscErrorCode ISSort(IS is);
/* Sorts each rank's own indices, and drops repeats. Collective. */
PETSC_EXTERN PetscErrorCode ISSortRemoveDups(IS is);
/* Says whether this rank's indices are in ascending order. */
PETSC_EXTERN PetscErrorCode ISSorted(IS is, PetscBool *sorted);

/* Declares that the set holds each of 0 ... size - 1 once. */
PETSC_EXTERN PetscErrorCode ISSetPermutation(IS is);
/* Whether the set has been declared a permutation. It does not look at the indices. */
PETSC_EXTERN PetscErrorCode ISPermutation(IS is, PetscBool *permutation);
/* The inverse permutation, with n indices on this rank (PETSC_DECIDE: as many as `is` has). */
PETSC_EXTERN PetscErrorCode ISInvertPermutation(IS is, PetscInt n, IS *inverse);

/* Makes, on each rank, a sequential set with the indices of all ranks. */
PETSC_EXTERN PetscErrorCode ISAllGather(IS is, IS *all);

/* These work on each rank's own indices. All but the first and the last give them sorted, without
 * repeats. */

/* Makes a set of the indices of several, one after another. Any of them may be NULL. */
PETSC_EXTERN PetscErrorCode ISConcatenate(MPI_Comm comm, PetscInt count, const IS sets[], IS *all);
/* Makes the set of the indices begin <= i < end that `is` lacks. */
PETSC_EXTERN PetscErrorCode ISComplement(IS is, PetscInt begin, PetscInt end, IS *rest);
/* Makes the set of the indices of a that are not in b, and are not negative. */
PETSC_EXTERN PetscErrorCode ISDifference(IS a, IS b, IS *rest);
/* Makes the set of the indices that are in a and in b. */
PETSC_EXTERN PetscErrorCode ISIntersect(IS a, IS b, IS *both);
/* Makes the set of the indices that are in a or in b. */
PETSC_EXTERN PetscErrorCode ISSum(IS a, IS b, IS *either);
/* Makes the set of the indices of a and then b, without repeats or negative ones. One may be NULL.
 */
PETSC_EXTERN PetscErrorCode ISExpand(IS a, IS b, IS *either);

/* A partitioning is a set that holds the number of a part for each item. */

/* Counts the items of each part, on all ranks. `parts` may be PETSC_DEFAULT, for all that occur. */
PETSC_EXTERN PetscErrorCode ISPartitioningCount(IS partitioning, PetscInt parts, PetscInt count[]);
/* Gives each item a new number, such that the parts follow each other and keep their order. */
PETSC_EXTERN PetscErrorCode ISPartitioningToNumbering(IS partitioning, IS *numbering);
/* Sends each item (NULL: its position) to its rank, and makes the sorted set of those that arrive.
 */
PETSC_EXTERN PetscErrorCode ISBuildTwoSided(IS ranks, IS items, IS *received);

/* Prints the set, or writes it in the binary format. */
PETSC_EXTERN PetscErrorCode ISView(IS is, PetscViewer viewer);
/* Views the set if the option is given, with the prefix of `prefixed` or else its own. */
PETSC_EXTERN PetscErrorCode ISViewFromOptions(IS is, PetscObject prefixed, const char option[]);
/* Reads the set from a binary viewer. */
PETSC_EXTERN PetscErrorCode ISLoad(IS is, PetscViewer viewer);

typedef enum { IS_GTOLM_MASK, IS_GTOLM_DROP } ISGlobalToLocalMappingMode;

/* Makes a map in which local block b, of bs indices, is global block blocks[b]. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingCreate(MPI_Comm comm, PetscInt bs, PetscInt n,
                                                         const PetscInt blocks[],
                                                         PetscCopyMode mode,
                                                         ISLocalToGlobalMapping *map);
/* Makes a map in which local index k is the set's k-th index on this rank. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingCreateIS(IS is, ISLocalToGlobalMapping *map);
/* Does nothing, since a map has no options. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingSetFromOptions(ISLocalToGlobalMapping map);
/* Releases a map, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingDestroy(ISLocalToGlobalMapping *map);
/* Prints each rank's local indices beside their global ones. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingView(ISLocalToGlobalMapping map,
                                                       PetscViewer viewer);
/* Gives the number of local indices on this rank. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingGetSize(ISLocalToGlobalMapping map,
                                                          PetscInt *size);
/* Gives the map's block size. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingGetBlockSize(ISLocalToGlobalMapping map,
                                                               PetscInt *bs);
/* Gives the global index of each local index, for reading. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingGetIndices(ISLocalToGlobalMapping map,
                                                             const PetscInt *indices[]);
/* Returns the list from ISLocalToGlobalMappingGetIndices(). */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingRestoreIndices(ISLocalToGlobalMapping map,
                                                                 const PetscInt *indices[]);
/* Gives the global block of each local block, for reading. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingGetBlockIndices(ISLocalToGlobalMapping map,
                                                                  const PetscInt *blocks[]);
/* Returns the list from ISLocalToGlobalMappingGetBlockIndices(). */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingRestoreBlockIndices(ISLocalToGlobalMapping map,
                                                                      const PetscInt *blocks[]);
/* Turns n local indices into global ones. Negative indices stay, and the two arrays may be one. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingApply(ISLocalToGlobalMapping map, PetscInt n,
                                                        const PetscInt local[], PetscInt global[]);
/* Turns n local block indices into global ones. Negative indices stay. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingApplyBlock(ISLocalToGlobalMapping map, PetscInt n,
                                                             const PetscInt local[],
                                                             PetscInt global[]);
/* Makes a set with the global indices of a set of local ones. */
PETSC_EXTERN PetscErrorCode ISLocalToGlobalMappingApplyIS(ISLocalToGlobalMapping map, IS local,
                                                          IS *global);
/* Turns global indices into local ones, and counts the results. An index that the map lacks becomes
   -1 (IS_GTOLM_MASK) or is left out (IS_GTOLM_DROP). */
PETSC_EXTERN PetscErrorCode ISGlobalToLocalMappingApply(ISLocalToGlobalMapping map,
                                                        ISGlobalToLocalMappingMode mode, PetscInt n,
                                                        const PetscInt global[], PetscInt *found,
                                                        PetscInt local[]);
/* ISGlobalToLocalMappingApply() for block indices. */
PETSC_EXTERN PetscErrorCode ISGlobalToLocalMappingApplyBlock(ISLocalToGlobalMapping map,
                                                             ISGlobalToLocalMappingMode mode,
                                                             PetscInt n, const PetscInt global[],
                                                             PetscInt *found, PetscInt local[]);

/* Whether a colouring covers a rank's own columns, or its ghost columns too. */
typedef enum { IS_COLORING_GLOBAL, IS_COLORING_LOCAL } ISColoringType;
PETSC_EXTERN const char *const ISColoringTypes[];
typedef unsigned short ISColoringValue;
#define IS_COLORING_MAX 65535

/* Makes a colouring that gives each of this rank's n columns one of `colors` colours. */
PETSC_EXTERN PetscErrorCode ISColoringCreate(MPI_Comm comm, PetscInt colors, PetscInt n,
                                             const ISColoringValue color[], PetscCopyMode mode,
                                             ISColoring *coloring);
/* Releases a colouring, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode ISColoringDestroy(ISColoring *coloring);
/* Says whether the colouring covers a rank's own columns, or its ghost columns too. */
PETSC_EXTERN PetscErrorCode ISColoringSetType(ISColoring coloring, ISColoringType type);
/* Gives what ISColoringSetType() has set. */
PETSC_EXTERN PetscErrorCode ISColoringGetType(ISColoring coloring, ISColoringType *type);
/* Gives the number of columns, the number of colours and each column's colour. */
PETSC_EXTERN PetscErrorCode ISColoringGetColors(ISColoring coloring, PetscInt *n, PetscInt *colors,
                                                const ISColoringValue **color);
