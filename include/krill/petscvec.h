/* Distributed vectors, on the host or on the device, and scatters between them. */
#pragma once

#include <petscis.h>
#include <petscsys.h>

typedef struct _p_VecScatter *VecScatter;

/* A type says where the entries live. There is only one class of vector. */
typedef const char *VecType;
#define VECSEQ "seq"
#define VECMPI "mpi"
#define VECSTANDARD "standard"
#define VECSEQCUDA "seqcuda"
#define VECMPICUDA "mpicuda"
#define VECCUDA "cuda"

#define VEC_FILE_CLASSID 1211214

typedef enum { NORM_1, NORM_2, NORM_FROBENIUS, NORM_INFINITY, NORM_1_AND_2 } NormType;
#define NORM_MAX NORM_INFINITY
PETSC_EXTERN const char *const NormTypes[];

/* The local forms move only the entries that stay on their rank. */
typedef enum {
  SCATTER_FORWARD,
  SCATTER_REVERSE,
  SCATTER_FORWARD_LOCAL,
  SCATTER_REVERSE_LOCAL
} ScatterMode;

typedef enum {
  VEC_IGNORE_OFF_PROC_ENTRIES,
  VEC_IGNORE_NEGATIVE_INDICES,
  VEC_SUBSET_OFF_PROC_ENTRIES
} VecOption;

/* Makes a vector that still needs its sizes and its type, in either order. It starts as zero. */
PETSC_EXTERN PetscErrorCode VecCreate(MPI_Comm comm, Vec *x);
/* Sets the local size n and the global size N. One of them may be PETSC_DECIDE. */
PETSC_EXTERN PetscErrorCode VecSetSizes(Vec x, PetscInt n, PetscInt N);
/* Sets the number of fields in each block of entries. */
PETSC_EXTERN PetscErrorCode VecSetBlockSize(Vec x, PetscInt bs);
/* Sets where the vector lives: VECSTANDARD on the host, or VECCUDA on the device. */
PETSC_EXTERN PetscErrorCode VecSetType(Vec x, VecType type);
/* Sets the type from -vec_type; without that, a vector with no type gets VECSTANDARD. */
PETSC_EXTERN PetscErrorCode VecSetFromOptions(Vec x);
/* Allocates the vector, with type VECSTANDARD if it has none. */
PETSC_EXTERN PetscErrorCode VecSetUp(Vec x);
/* Sets the prefix of the vector's options. */
PETSC_EXTERN PetscErrorCode VecSetOptionsPrefix(Vec x, const char prefix[]);
/* Appends to the prefix of the vector's options. */
PETSC_EXTERN PetscErrorCode VecAppendOptionsPrefix(Vec x, const char prefix[]);
/* Gives the prefix of the vector's options, or NULL. */
PETSC_EXTERN PetscErrorCode VecGetOptionsPrefix(Vec x, const char *prefix[]);

/* Makes a zero vector with block size bs, local size n, global size N and the type of -vec_type. */
PETSC_EXTERN PetscErrorCode VecCreateFromOptions(MPI_Comm comm, const char *prefix, PetscInt bs,
                                                 PetscInt n, PetscInt N, Vec *x);
/* Makes a zero vector of n entries on one rank, on the host. */
PETSC_EXTERN PetscErrorCode VecCreateSeq(MPI_Comm comm, PetscInt n, Vec *x);
/* Makes a distributed zero vector on the host. */
PETSC_EXTERN PetscErrorCode VecCreateMPI(MPI_Comm comm, PetscInt n, PetscInt N, Vec *x);
/* Makes a zero vector of n entries on one rank, on the device. */
PETSC_EXTERN PetscErrorCode VecCreateSeqCUDA(MPI_Comm comm, PetscInt n, Vec *x);
/* Makes a distributed zero vector on the device. */
PETSC_EXTERN PetscErrorCode VecCreateMPICUDA(MPI_Comm comm, PetscInt n, PetscInt N, Vec *x);
/* Makes a vector on one rank whose entries are the caller's host array. That may be NULL, and be
   placed later. */
PETSC_EXTERN PetscErrorCode VecCreateSeqWithArray(MPI_Comm comm, PetscInt bs, PetscInt n,
                                                  const PetscScalar array[], Vec *x);
/* Makes a distributed vector whose entries are the caller's host array, which may be NULL. */
PETSC_EXTERN PetscErrorCode VecCreateMPIWithArray(MPI_Comm comm, PetscInt bs, PetscInt n,
                                                  PetscInt N, const PetscScalar array[], Vec *x);
/* Makes a vector on one rank whose entries are the caller's device array, which may be NULL. */
PETSC_EXTERN PetscErrorCode VecCreateSeqCUDAWithArray(MPI_Comm comm, PetscInt bs, PetscInt n,
                                                      const PetscScalar array[], Vec *x);
/* Makes a distributed vector whose entries are the caller's device array, which may be NULL. */
PETSC_EXTERN PetscErrorCode VecCreateMPICUDAWithArray(MPI_Comm comm, PetscInt bs, PetscInt n,
                                                      PetscInt N, const PetscScalar array[],
                                                      Vec *x);

/* Makes a zero vector with the layout, type, ghosts and grid of x. */
PETSC_EXTERN PetscErrorCode VecDuplicate(Vec x, Vec *y);
/* Makes an array of `count` vectors, each as VecDuplicate() does. */
PETSC_EXTERN PetscErrorCode VecDuplicateVecs(Vec x, PetscInt count, Vec *vectors[]);
/* Releases a vector, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode VecDestroy(Vec *x);
/* Releases the vectors and the array from VecDuplicateVecs(). */
PETSC_EXTERN PetscErrorCode VecDestroyVecs(PetscInt count, Vec *vectors[]);

/* Gives the vector's type. */
PETSC_EXTERN PetscErrorCode VecGetType(Vec x, VecType *type);
/* Gives the number of entries on all ranks. */
PETSC_EXTERN PetscErrorCode VecGetSize(Vec x, PetscInt *N);
/* Gives the number of entries on this rank. */
PETSC_EXTERN PetscErrorCode VecGetLocalSize(Vec x, PetscInt *n);
/* Gives the number of fields in each block of entries. */
PETSC_EXTERN PetscErrorCode VecGetBlockSize(Vec x, PetscInt *bs);
/* Gives the range begin <= i < end of the entries that this rank owns. */
PETSC_EXTERN PetscErrorCode VecGetOwnershipRange(Vec x, PetscInt *begin, PetscInt *end);
/* Gives the ranges of all ranks: rank r owns ranges[r] <= i < ranges[r + 1]. */
PETSC_EXTERN PetscErrorCode VecGetOwnershipRanges(Vec x, const PetscInt *ranges[]);
/* Gives the vector's layout, which it keeps. */
PETSC_EXTERN PetscErrorCode VecGetLayout(Vec x, PetscLayout *map);
/* Gives a new vector the sizes and the block size of a layout. */
PETSC_EXTERN PetscErrorCode VecSetLayout(Vec x, PetscLayout map);

/* Makes work on a device vector run on the host, or lets it go back to the device. */
PETSC_EXTERN PetscErrorCode VecBindToCPU(Vec x, PetscBool bind);
/* Says whether work on the vector runs on the host. */
PETSC_EXTERN PetscErrorCode VecBoundToCPU(Vec x, PetscBool *bound);
/* Says which copies of the entries are up to date. */
PETSC_EXTERN PetscErrorCode VecGetOffloadMask(Vec x, PetscOffloadMask *mask);

/* A vector may be used while its array is held: each sees the other's changes, which on a device
   costs copies. The first such use prints a notice. */

/* Gives this rank's entries in host memory, for reading and writing. */
PETSC_EXTERN PetscErrorCode VecGetArray(Vec x, PetscScalar *array[]);
/* Returns the array from VecGetArray(). */
PETSC_EXTERN PetscErrorCode VecRestoreArray(Vec x, PetscScalar *array[]);
/* Gives this rank's entries in host memory, for reading. */
PETSC_EXTERN PetscErrorCode VecGetArrayRead(Vec x, const PetscScalar *array[]);
/* Returns the array from VecGetArrayRead(). */
PETSC_EXTERN PetscErrorCode VecRestoreArrayRead(Vec x, const PetscScalar *array[]);
/* Gives this rank's entries in host memory, for writing. They keep their values. */
PETSC_EXTERN PetscErrorCode VecGetArrayWrite(Vec x, PetscScalar *array[]);
/* Returns the array from VecGetArrayWrite(). */
PETSC_EXTERN PetscErrorCode VecRestoreArrayWrite(Vec x, PetscScalar *array[]);
/* VecGetArray() for several vectors; it makes the list of their arrays. */
PETSC_EXTERN PetscErrorCode VecGetArrays(const Vec x[], PetscInt count, PetscScalar **arrays[]);
/* Returns the arrays from VecGetArrays(), and frees their list. */
PETSC_EXTERN PetscErrorCode VecRestoreArrays(const Vec x[], PetscInt count, PetscScalar **arrays[]);
/* Gives this rank's entries in device memory, for reading and writing. */
PETSC_EXTERN PetscErrorCode VecCUDAGetArray(Vec x, PetscScalar *array[]);
/* Returns the array from VecCUDAGetArray(). */
PETSC_EXTERN PetscErrorCode VecCUDARestoreArray(Vec x, PetscScalar *array[]);
/* Gives this rank's entries in device memory, for reading. */
PETSC_EXTERN PetscErrorCode VecCUDAGetArrayRead(Vec x, const PetscScalar *array[]);
/* Returns the array from VecCUDAGetArrayRead(). */
PETSC_EXTERN PetscErrorCode VecCUDARestoreArrayRead(Vec x, const PetscScalar *array[]);
/* Gives this rank's entries in device memory, for writing. They keep their values. */
PETSC_EXTERN PetscErrorCode VecCUDAGetArrayWrite(Vec x, PetscScalar *array[]);
/* Returns the array from VecCUDAGetArrayWrite(). */
PETSC_EXTERN PetscErrorCode VecCUDARestoreArrayWrite(Vec x, PetscScalar *array[]);
/* Gives this rank's entries where the vector lives, for reading and writing, and says where. */
PETSC_EXTERN PetscErrorCode VecGetArrayAndMemType(Vec x, PetscScalar *array[], PetscMemType *type);
/* Returns the array from VecGetArrayAndMemType(). */
PETSC_EXTERN PetscErrorCode VecRestoreArrayAndMemType(Vec x, PetscScalar *array[]);
/* Gives this rank's entries where the vector lives, for reading, and says where. */
PETSC_EXTERN PetscErrorCode VecGetArrayReadAndMemType(Vec x, const PetscScalar *array[],
                                                      PetscMemType *type);
/* Returns the array from VecGetArrayReadAndMemType(). */
PETSC_EXTERN PetscErrorCode VecRestoreArrayReadAndMemType(Vec x, const PetscScalar *array[]);
/* Gives this rank's entries where the vector lives, for writing, and says where. */
PETSC_EXTERN PetscErrorCode VecGetArrayWriteAndMemType(Vec x, PetscScalar *array[],
                                                       PetscMemType *type);
/* Returns the array from VecGetArrayWriteAndMemType(). */
PETSC_EXTERN PetscErrorCode VecRestoreArrayWriteAndMemType(Vec x, PetscScalar *array[]);
/* Uses the caller's host array for the entries, until VecResetArray(). */
PETSC_EXTERN PetscErrorCode VecPlaceArray(Vec x, const PetscScalar array[]);
/* Leaves the latest values in the placed array, and goes back to the vector's own entries. */
PETSC_EXTERN PetscErrorCode VecResetArray(Vec x);
/* Frees the entries, and takes over an array from PetscMalloc() instead. NULL leaves zeros. */
PETSC_EXTERN PetscErrorCode VecReplaceArray(Vec x, const PetscScalar array[]);
/* Uses the caller's device array for the entries, until VecCUDAResetArray(). */
PETSC_EXTERN PetscErrorCode VecCUDAPlaceArray(Vec x, const PetscScalar array[]);
/* Ends VecCUDAPlaceArray(), as VecResetArray() does. */
PETSC_EXTERN PetscErrorCode VecCUDAResetArray(Vec x);
/* Makes the vector read-only, until the matching VecLockReadPop(). */
PETSC_EXTERN PetscErrorCode VecLockReadPush(Vec x);
/* Undoes one VecLockReadPush(). */
PETSC_EXTERN PetscErrorCode VecLockReadPop(Vec x);

/* Inserts or adds one entry, by global index. One that another rank owns arrives at the
   assembly. */
PETSC_EXTERN PetscErrorCode VecSetValue(Vec x, PetscInt index, PetscScalar value, InsertMode mode);
/* Inserts or adds n entries, by global index. Those that other ranks own arrive at the assembly. */
PETSC_EXTERN PetscErrorCode VecSetValues(Vec x, PetscInt n, const PetscInt indices[],
                                         const PetscScalar values[], InsertMode mode);
/* VecSetValues() for n whole blocks, by global block index. */
PETSC_EXTERN PetscErrorCode VecSetValuesBlocked(Vec x, PetscInt n, const PetscInt blocks[],
                                                const PetscScalar values[], InsertMode mode);
/* VecSetValue() by an index of the local-to-global map. */
PETSC_EXTERN PetscErrorCode VecSetValueLocal(Vec x, PetscInt index, PetscScalar value,
                                             InsertMode mode);
/* VecSetValues() by indices of the local-to-global map. */
PETSC_EXTERN PetscErrorCode VecSetValuesLocal(Vec x, PetscInt n, const PetscInt indices[],
                                              const PetscScalar values[], InsertMode mode);
/* VecSetValuesBlocked() by block indices of the local-to-global map. */
PETSC_EXTERN PetscErrorCode VecSetValuesBlockedLocal(Vec x, PetscInt n, const PetscInt blocks[],
                                                     const PetscScalar values[], InsertMode mode);
/* Sends the values that were set for other ranks to their owners. Collective. */
PETSC_EXTERN PetscErrorCode VecAssemblyBegin(Vec x);
/* Finishes the assembly, and views the vector under -vec_view. Collective. */
PETSC_EXTERN PetscErrorCode VecAssemblyEnd(Vec x);
/* Does nothing: the room for other ranks' values grows as it is needed. */
PETSC_EXTERN PetscErrorCode VecStashSetInitialSize(Vec x, PetscInt entries, PetscInt blocks);
/* Makes VecSetValues() ignore other ranks' entries, or negative indices. */
PETSC_EXTERN PetscErrorCode VecSetOption(Vec x, VecOption option, PetscBool value);
/* Sets the map that VecSetValuesLocal() and its kin use. */
PETSC_EXTERN PetscErrorCode VecSetLocalToGlobalMapping(Vec x, ISLocalToGlobalMapping map);
/* Gives the vector's local-to-global map, or NULL. */
PETSC_EXTERN PetscErrorCode VecGetLocalToGlobalMapping(Vec x, ISLocalToGlobalMapping *map);
/* Reads entries that this rank owns, by global index. */
PETSC_EXTERN PetscErrorCode VecGetValues(Vec x, PetscInt n, const PetscInt indices[],
                                         PetscScalar values[]);
/* Fixes the list of global indices for VecSetValuesCOO(). Negative ones are skipped. Collective. */
PETSC_EXTERN PetscErrorCode VecSetPreallocationCOO(Vec x, PetscCount n, const PetscInt indices[]);
/* Adds one value for each listed index, from host or device memory; INSERT_VALUES zeroes the vector
   first. The array is free for reuse when the call returns. Collective. */
PETSC_EXTERN PetscErrorCode VecSetValuesCOO(Vec x, const PetscScalar values[], InsertMode mode);

/* x[i] = alpha. */
PETSC_EXTERN PetscErrorCode VecSet(Vec x, PetscScalar alpha);
/* x[i] = 0. */
PETSC_EXTERN PetscErrorCode VecZeroEntries(Vec x);
/* Fills x with numbers from `random` or, for NULL, uniform in [0, 1). */
PETSC_EXTERN PetscErrorCode VecSetRandom(Vec x, PetscRandom random);
/* y = x. */
PETSC_EXTERN PetscErrorCode VecCopy(Vec x, Vec y);
/* Exchanges the entries of x and y. */
PETSC_EXTERN PetscErrorCode VecSwap(Vec x, Vec y);
/* x = alpha x. */
PETSC_EXTERN PetscErrorCode VecScale(Vec x, PetscScalar alpha);
/* x[i] = x[i] + shift. */
PETSC_EXTERN PetscErrorCode VecShift(Vec x, PetscScalar shift);
/* Divides x by its 2-norm, and gives that unless `norm` is NULL. A zero vector stays zero. */
PETSC_EXTERN PetscErrorCode VecNormalize(Vec x, PetscReal *norm);

/* In the linear combinations, a vector whose factor is 0 is not read. */

/* y = alpha x + y. */
PETSC_EXTERN PetscErrorCode VecAXPY(Vec y, PetscScalar alpha, Vec x);
/* y = x + beta y. */
PETSC_EXTERN PetscErrorCode VecAYPX(Vec y, PetscScalar beta, Vec x);
/* y = alpha x + beta y. */
PETSC_EXTERN PetscErrorCode VecAXPBY(Vec y, PetscScalar alpha, PetscScalar beta, Vec x);
/* w = alpha x + y. */
PETSC_EXTERN PetscErrorCode VecWAXPY(Vec w, PetscScalar alpha, Vec x, Vec y);
/* z = alpha x + beta y + gamma z. */
PETSC_EXTERN PetscErrorCode VecAXPBYPCZ(Vec z, PetscScalar alpha, PetscScalar beta,
                                        PetscScalar gamma, Vec x, Vec y);
/* y = y + the sum of alpha[k] x[k]. */
PETSC_EXTERN PetscErrorCode VecMAXPY(Vec y, PetscInt count, const PetscScalar alpha[], Vec x[]);
/* y = beta y + the sum of alpha[k] x[k]. */
PETSC_EXTERN PetscErrorCode VecMAXPBY(Vec y, PetscInt count, const PetscScalar alpha[],
                                      PetscScalar beta, Vec x[]);
/* w[i] = x[i] y[i]. Here and in the next four, w may be x or y. */
PETSC_EXTERN PetscErrorCode VecPointwiseMult(Vec w, Vec x, Vec y);
/* w[i] = x[i] / y[i]. Division by zero gives 0, or 1 if x[i] is 0 too. */
PETSC_EXTERN PetscErrorCode VecPointwiseDivide(Vec w, Vec x, Vec y);
/* w[i] = max(x[i], y[i]). */
PETSC_EXTERN PetscErrorCode VecPointwiseMax(Vec w, Vec x, Vec y);
/* w[i] = min(x[i], y[i]). */
PETSC_EXTERN PetscErrorCode VecPointwiseMin(Vec w, Vec x, Vec y);
/* w[i] = max(|x[i]|, |y[i]|). */
PETSC_EXTERN PetscErrorCode VecPointwiseMaxAbs(Vec w, Vec x, Vec y);
/* x[i] = |x[i]|. */
PETSC_EXTERN PetscErrorCode VecAbs(Vec x);
/* x[i] = sqrt(|x[i]|). */
PETSC_EXTERN PetscErrorCode VecSqrtAbs(Vec x);
/* x[i] = 1 / x[i], except that zeros stay zero. */
PETSC_EXTERN PetscErrorCode VecReciprocal(Vec x);
/* x[i] = exp(x[i]). */
PETSC_EXTERN PetscErrorCode VecExp(Vec x);
/* x[i] = log(x[i]). */
PETSC_EXTERN PetscErrorCode VecLog(Vec x);
/* x[i] = pow(x[i], power). */
PETSC_EXTERN PetscErrorCode VecPow(Vec x, PetscScalar power);
/* Zeroes the entries whose magnitude is below the tolerance. */
PETSC_EXTERN PetscErrorCode VecFilter(Vec x, PetscReal tolerance);
#define VecChop VecFilter
/* Changes nothing, since entries are real. */
PETSC_EXTERN PetscErrorCode VecConjugate(Vec x);
/* Changes nothing, since entries are real. */
PETSC_EXTERN PetscErrorCode VecRealPart(Vec x);

/* Gives the inner product x . y. */
PETSC_EXTERN PetscErrorCode VecDot(Vec x, Vec y, PetscScalar *dot);
/* The same as VecDot(), since entries are real. */
PETSC_EXTERN PetscErrorCode VecTDot(Vec x, Vec y, PetscScalar *dot);
/* The same as VecDot(), since entries are real. */
PETSC_EXTERN PetscErrorCode VecDotRealPart(Vec x, Vec y, PetscReal *dot);
/* Gives dots[k] = x . y[k], with one reduction. */
PETSC_EXTERN PetscErrorCode VecMDot(Vec x, PetscInt count, const Vec y[], PetscScalar dots[]);
/* The same as VecMDot(), since entries are real. */
PETSC_EXTERN PetscErrorCode VecMTDot(Vec x, PetscInt count, const Vec y[], PetscScalar dots[]);
/* Gives x . y and y . y, with one reduction. */
PETSC_EXTERN PetscErrorCode VecDotNorm2(Vec x, Vec y, PetscScalar *dot, PetscReal *square);
/* Gives a norm of x, or two for NORM_1_AND_2. It overflows or underflows only if the norm does. */
PETSC_EXTERN PetscErrorCode VecNorm(Vec x, NormType type, PetscReal *norm);
/* Gives the sum of the entries. */
PETSC_EXTERN PetscErrorCode VecSum(Vec x, PetscScalar *sum);
/* Gives the mean of the entries. */
PETSC_EXTERN PetscErrorCode VecMean(Vec x, PetscScalar *mean);
/* Gives the largest entry and, unless `index` is NULL, the first index that has it. */
PETSC_EXTERN PetscErrorCode VecMax(Vec x, PetscInt *index, PetscReal *value);
/* Gives the smallest entry and, unless `index` is NULL, the first index that has it. */
PETSC_EXTERN PetscErrorCode VecMin(Vec x, PetscInt *index, PetscReal *value);
/* Says whether x and y have the same sizes and entries. */
PETSC_EXTERN PetscErrorCode VecEqual(Vec x, Vec y, PetscBool *equal);

/* Split reductions share one message: begin them all, then end them in the same order. */

/* Begins x . y, as a split reduction. */
PETSC_EXTERN PetscErrorCode VecDotBegin(Vec x, Vec y, PetscScalar *dot);
/* Gives the result of VecDotBegin(). */
PETSC_EXTERN PetscErrorCode VecDotEnd(Vec x, Vec y, PetscScalar *dot);
/* The same as VecDotBegin(), since entries are real. */
PETSC_EXTERN PetscErrorCode VecTDotBegin(Vec x, Vec y, PetscScalar *dot);
/* Gives the result of VecTDotBegin(). */
PETSC_EXTERN PetscErrorCode VecTDotEnd(Vec x, Vec y, PetscScalar *dot);
/* Begins each x . y[k], as a split reduction. */
PETSC_EXTERN PetscErrorCode VecMDotBegin(Vec x, PetscInt count, const Vec y[], PetscScalar dots[]);
/* Gives the results of VecMDotBegin(). */
PETSC_EXTERN PetscErrorCode VecMDotEnd(Vec x, PetscInt count, const Vec y[], PetscScalar dots[]);
/* Begins a norm, as a split reduction. */
PETSC_EXTERN PetscErrorCode VecNormBegin(Vec x, NormType type, PetscReal *norm);
/* Gives the result of VecNormBegin(). */
PETSC_EXTERN PetscErrorCode VecNormEnd(Vec x, NormType type, PetscReal *norm);
/* Sends the split reductions that have begun, without waiting for their results. */
PETSC_EXTERN PetscErrorCode PetscCommSplitReductionBegin(MPI_Comm comm);

/* Field f of a vector is entry f of each of its blocks. */

/* Sets one field of every block to a value. */
PETSC_EXTERN PetscErrorCode VecStrideSet(Vec x, PetscInt field, PetscScalar value);
/* Multiplies one field of every block by alpha. */
PETSC_EXTERN PetscErrorCode VecStrideScale(Vec x, PetscInt field, PetscScalar alpha);
/* Gives the norm of one field. */
PETSC_EXTERN PetscErrorCode VecStrideNorm(Vec x, PetscInt field, NormType type, PetscReal *norm);
/* Gives the norm of each field. */
PETSC_EXTERN PetscErrorCode VecStrideNormAll(Vec x, NormType type, PetscReal norms[]);
/* VecStrideMax() of each field. `indices` may be NULL. */
PETSC_EXTERN PetscErrorCode VecStrideMaxAll(Vec x, PetscInt indices[], PetscReal values[]);
/* VecStrideMin() of each field. `indices` may be NULL. */
PETSC_EXTERN PetscErrorCode VecStrideMinAll(Vec x, PetscInt indices[], PetscReal values[]);
/* VecStrideSum() of each field. */
PETSC_EXTERN PetscErrorCode VecStrideSumAll(Vec x, PetscScalar sums[]);
/* Multiplies each field by its own factor. */
PETSC_EXTERN PetscErrorCode VecStrideScaleAll(Vec x, const PetscScalar factors[]);
/* Gives the sum of one field. */
PETSC_EXTERN PetscErrorCode VecStrideSum(Vec x, PetscInt field, PetscScalar *sum);
/* Gives the largest entry of one field and, unless `index` is NULL, its index in x. */
PETSC_EXTERN PetscErrorCode VecStrideMax(Vec x, PetscInt field, PetscInt *index, PetscReal *value);
/* Gives the smallest entry of one field and, unless `index` is NULL, its index in x. */
PETSC_EXTERN PetscErrorCode VecStrideMin(Vec x, PetscInt field, PetscInt *index, PetscReal *value);
/* Inserts or adds one field of x into `part`, which has one entry for each block. */
PETSC_EXTERN PetscErrorCode VecStrideGather(Vec x, PetscInt field, Vec part, InsertMode mode);
/* Inserts or adds `part` into one field of x. */
PETSC_EXTERN PetscErrorCode VecStrideScatter(Vec part, PetscInt field, Vec x, InsertMode mode);
/* Inserts or adds the fields of x into the parts. Each takes as many as its block size. */
PETSC_EXTERN PetscErrorCode VecStrideGatherAll(Vec x, Vec parts[], InsertMode mode);
/* Inserts or adds the parts into the fields of x. Each fills as many as its block size. */
PETSC_EXTERN PetscErrorCode VecStrideScatterAll(Vec parts[], Vec x, InsertMode mode);

/* Gives the entries that `is` lists, as a vector. */
PETSC_EXTERN PetscErrorCode VecGetSubVector(Vec x, IS is, Vec *part);
/* Returns a vector from VecGetSubVector(). Its changes have then reached x. */
PETSC_EXTERN PetscErrorCode VecRestoreSubVector(Vec x, IS is, Vec *part);
/* Sets those entries that `is` lists and that this rank owns. */
PETSC_EXTERN PetscErrorCode VecISSet(Vec x, IS is, PetscScalar value);
/* full[is[k]] += alpha part[k], for a set of this rank's own entries. Negative indices are skipped.
 */
PETSC_EXTERN PetscErrorCode VecISAXPY(Vec full, IS is, PetscScalar alpha, Vec part);
/* full[is[k]] = part[k] for such a set or, in reverse, part[k] = full[is[k]]. */
PETSC_EXTERN PetscErrorCode VecISCopy(Vec full, IS is, ScatterMode direction, Vec part);
/* One vector that holds the parts one after another, and the sets that find them in it. */
PETSC_EXTERN PetscErrorCode VecConcatenate(PetscInt count, const Vec parts[], Vec *x, IS *sets[]);
/* x[i] becomes x[is[i]]; if `inverse`, x[is[i]] becomes x[i]. */
PETSC_EXTERN PetscErrorCode VecPermute(Vec x, IS is, PetscBool inverse);

/* Makes a distributed vector that also holds ghosts: copies of the listed entries. */
PETSC_EXTERN PetscErrorCode VecCreateGhost(MPI_Comm comm, PetscInt n, PetscInt N, PetscInt count,
                                           const PetscInt ghosts[], Vec *x);
/* VecCreateGhost() on the caller's array, of n + count entries. */
PETSC_EXTERN PetscErrorCode VecCreateGhostWithArray(MPI_Comm comm, PetscInt n, PetscInt N,
                                                    PetscInt count, const PetscInt ghosts[],
                                                    const PetscScalar array[], Vec *x);
/* VecCreateGhost() with ghosts that are whole blocks of bs entries. */
PETSC_EXTERN PetscErrorCode VecCreateGhostBlock(MPI_Comm comm, PetscInt bs, PetscInt n, PetscInt N,
                                                PetscInt count, const PetscInt ghosts[], Vec *x);
/* VecCreateGhostBlock() on the caller's array, of n + count * bs entries. */
PETSC_EXTERN PetscErrorCode VecCreateGhostBlockWithArray(MPI_Comm comm, PetscInt bs, PetscInt n,
                                                         PetscInt N, PetscInt count,
                                                         const PetscInt ghosts[],
                                                         const PetscScalar array[], Vec *x);
/* Gives an existing vector ghosts: copies of the listed entries. */
PETSC_EXTERN PetscErrorCode VecMPISetGhost(Vec x, PetscInt count, const PetscInt ghosts[]);
/* Gives the local form: a sequential vector of the owned entries, followed by the ghosts. */
PETSC_EXTERN PetscErrorCode VecGhostGetLocalForm(Vec x, Vec *local);
/* Returns a vector from VecGhostGetLocalForm(). */
PETSC_EXTERN PetscErrorCode VecGhostRestoreLocalForm(Vec x, Vec *local);
/* Says whether `local` is the local form of x. */
PETSC_EXTERN PetscErrorCode VecGhostIsLocalForm(Vec x, Vec local, PetscBool *is_local_form);
/* Begins to send the owners' values to the ghosts or, in reverse, the ghosts' to the owners. */
PETSC_EXTERN PetscErrorCode VecGhostUpdateBegin(Vec x, InsertMode mode, ScatterMode direction);
/* Finishes VecGhostUpdateBegin(). */
PETSC_EXTERN PetscErrorCode VecGhostUpdateEnd(Vec x, InsertMode mode, ScatterMode direction);

/* Makes a plan for y[to[k]] = x[from[k]]. A NULL set stands for all of a rank's own entries. */
PETSC_EXTERN PetscErrorCode VecScatterCreate(Vec x, IS from, Vec y, IS to, VecScatter *scatter);
/* Makes a plan that brings all of x to every rank, and a sequential vector to receive it. */
PETSC_EXTERN PetscErrorCode VecScatterCreateToAll(Vec x, VecScatter *scatter, Vec *all);
/* Makes a plan that brings all of x to rank 0, and a sequential vector to receive it. */
PETSC_EXTERN PetscErrorCode VecScatterCreateToZero(Vec x, VecScatter *scatter, Vec *all);
/* Begins to move entries from `source` to `target`. In reverse, the source is laid out like y. */
PETSC_EXTERN PetscErrorCode VecScatterBegin(VecScatter scatter, Vec source, Vec target,
                                            InsertMode mode, ScatterMode direction);
/* Finishes VecScatterBegin(). */
PETSC_EXTERN PetscErrorCode VecScatterEnd(VecScatter scatter, Vec source, Vec target,
                                          InsertMode mode, ScatterMode direction);
/* Does nothing, since a scatter is ready when it has been made. */
PETSC_EXTERN PetscErrorCode VecScatterSetUp(VecScatter scatter);
/* Does nothing, since a scatter has no options. */
#define VecScatterSetFromOptions(scatter) VecScatterSetUp(scatter)
/* Releases a scatter, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode VecScatterDestroy(VecScatter *scatter);

/* Prints the vector, or writes it in the viewer's format. */
PETSC_EXTERN PetscErrorCode VecView(Vec x, PetscViewer viewer);
/* Views the vector if the option is given, with the prefix of `prefixed` or else its own. */
PETSC_EXTERN PetscErrorCode VecViewFromOptions(Vec x, PetscObject prefixed, const char option[]);
/* Sets the first entries of x, on all ranks, to the numbers that an option lists. */
PETSC_EXTERN PetscErrorCode PetscOptionsGetVec(PetscOptions options, const char prefix[],
                                               const char name[], Vec x, PetscBool *given);
/* Reads the vector from a binary or HDF5 viewer. One without sizes takes those of the file. */
PETSC_EXTERN PetscErrorCode VecLoad(Vec x, PetscViewer viewer);

/* VecGetArray() as array[i], with these lengths and first indices. */
PETSC_EXTERN PetscErrorCode VecGetArray1d(Vec x, PetscInt m, PetscInt m_start,
                                          PetscScalar *array[]);
/* Returns the array of VecGetArray1d(), with the same arguments. */
PETSC_EXTERN PetscErrorCode VecRestoreArray1d(Vec x, PetscInt m, PetscInt m_start,
                                              PetscScalar *array[]);
/* VecGetArray1d() for an array that is only read. */
PETSC_EXTERN PetscErrorCode VecGetArray1dRead(Vec x, PetscInt m, PetscInt m_start,
                                              PetscScalar *array[]);
/* Returns the array of VecGetArray1dRead(), with the same arguments. */
PETSC_EXTERN PetscErrorCode VecRestoreArray1dRead(Vec x, PetscInt m, PetscInt m_start,
                                                  PetscScalar *array[]);
#define VecGetArray1dWrite VecGetArray1d
#define VecRestoreArray1dWrite VecRestoreArray1d
/* VecGetArray() as array[i][j], with these lengths and first indices. */
PETSC_EXTERN PetscErrorCode VecGetArray2d(Vec x, PetscInt m, PetscInt n, PetscInt m_start,
                                          PetscInt n_start, PetscScalar **array[]);
/* Returns the array of VecGetArray2d(), with the same arguments. */
PETSC_EXTERN PetscErrorCode VecRestoreArray2d(Vec x, PetscInt m, PetscInt n, PetscInt m_start,
                                              PetscInt n_start, PetscScalar **array[]);
/* VecGetArray2d() for an array that is only read. */
PETSC_EXTERN PetscErrorCode VecGetArray2dRead(Vec x, PetscInt m, PetscInt n, PetscInt m_start,
                                              PetscInt n_start, PetscScalar **array[]);
/* Returns the array of VecGetArray2dRead(), with the same arguments. */
PETSC_EXTERN PetscErrorCode VecRestoreArray2dRead(Vec x, PetscInt m, PetscInt n, PetscInt m_start,
                                                  PetscInt n_start, PetscScalar **array[]);
#define VecGetArray2dWrite VecGetArray2d
#define VecRestoreArray2dWrite VecRestoreArray2d
/* VecGetArray() as array[i][j][k], with these lengths and first indices. */
PETSC_EXTERN PetscErrorCode VecGetArray3d(Vec x, PetscInt m, PetscInt n, PetscInt p,
                                          PetscInt m_start, PetscInt n_start, PetscInt p_start,
                                          PetscScalar ***array[]);
/* Returns the array of VecGetArray3d(), with the same arguments. */
PETSC_EXTERN PetscErrorCode VecRestoreArray3d(Vec x, PetscInt m, PetscInt n, PetscInt p,
                                              PetscInt m_start, PetscInt n_start, PetscInt p_start,
                                              PetscScalar ***array[]);
/* VecGetArray3d() for an array that is only read. */
PETSC_EXTERN PetscErrorCode VecGetArray3dRead(Vec x, PetscInt m, PetscInt n, PetscInt p,
                                              PetscInt m_start, PetscInt n_start, PetscInt p_start,
                                              PetscScalar ***array[]);
/* Returns the array of VecGetArray3dRead(), with the same arguments. */
PETSC_EXTERN PetscErrorCode VecRestoreArray3dRead(Vec x, PetscInt m, PetscInt n, PetscInt p,
                                                  PetscInt m_start, PetscInt n_start,
                                                  PetscInt p_start, PetscScalar ***array[]);
#define VecGetArray3dWrite VecGetArray3d
#define VecRestoreArray3dWrite VecRestoreArray3d
/* VecGetArray() as array[i][j][k][l], with these lengths and first indices. */
PETSC_EXTERN PetscErrorCode VecGetArray4d(Vec x, PetscInt m, PetscInt n, PetscInt p, PetscInt q,
                                          PetscInt m_start, PetscInt n_start, PetscInt p_start,
                                          PetscInt q_start, PetscScalar ****array[]);
/* Returns the array of VecGetArray4d(), with the same arguments. */
PETSC_EXTERN PetscErrorCode VecRestoreArray4d(Vec x, PetscInt m, PetscInt n, PetscInt p, PetscInt q,
                                              PetscInt m_start, PetscInt n_start, PetscInt p_start,
                                              PetscInt q_start, PetscScalar ****array[]);
/* VecGetArray4d() for an array that is only read. */
PETSC_EXTERN PetscErrorCode VecGetArray4dRead(Vec x, PetscInt m, PetscInt n, PetscInt p, PetscInt q,
                                              PetscInt m_start, PetscInt n_start, PetscInt p_start,
                                              PetscInt q_start, PetscScalar ****array[]);
/* Returns the array of VecGetArray4dRead(), with the same arguments. */
PETSC_EXTERN PetscErrorCode VecRestoreArray4dRead(Vec x, PetscInt m, PetscInt n, PetscInt p,
                                                  PetscInt q, PetscInt m_start, PetscInt n_start,
                                                  PetscInt p_start, PetscInt q_start,
                                                  PetscScalar ****array[]);
#define VecGetArray4dWrite VecGetArray4d
#define VecRestoreArray4dWrite VecRestoreArray4d

/* These note the line that takes an array. */
#if !defined(KRILL_BUILT_IN) || !KRILL_BUILT_IN
#define VecGetArray(x, ...) VecGetArray(KRILL_NOTED_(x), __VA_ARGS__)
#define VecGetArrayRead(x, ...) VecGetArrayRead(KRILL_NOTED_(x), __VA_ARGS__)
#define VecGetArrayWrite(x, ...) VecGetArrayWrite(KRILL_NOTED_(x), __VA_ARGS__)
#define VecCUDAGetArray(x, ...) VecCUDAGetArray(KRILL_NOTED_(x), __VA_ARGS__)
#define VecCUDAGetArrayRead(x, ...) VecCUDAGetArrayRead(KRILL_NOTED_(x), __VA_ARGS__)
#define VecCUDAGetArrayWrite(x, ...) VecCUDAGetArrayWrite(KRILL_NOTED_(x), __VA_ARGS__)
#define VecGetArrayAndMemType(x, ...) VecGetArrayAndMemType(KRILL_NOTED_(x), __VA_ARGS__)
#define VecGetArrayReadAndMemType(x, ...) VecGetArrayReadAndMemType(KRILL_NOTED_(x), __VA_ARGS__)
#define VecGetArrayWriteAndMemType(x, ...) VecGetArrayWriteAndMemType(KRILL_NOTED_(x), __VA_ARGS__)
#endif
