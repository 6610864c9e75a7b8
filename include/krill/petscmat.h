/* Matrices: distributed by rows, and sparse, dense, nested or known only by their action. */
#pragma once

#include <petscvec.h>

/* A type says where the data lives and how it is blocked. The seq and mpi forms are synonyms.
   baij stores whole blocks. sbaij takes the upper triangle, ignores the lower, and is symmetric. */
typedef const char *MatType;
#define MATSAME "same"
#define MATAIJ "aij"
#define MATSEQAIJ "seqaij"
#define MATMPIAIJ "mpiaij"
#define MATBAIJ "baij"
#define MATSEQBAIJ "seqbaij"
#define MATMPIBAIJ "mpibaij"
#define MATSBAIJ "sbaij"
#define MATSEQSBAIJ "seqsbaij"
#define MATMPISBAIJ "mpisbaij"
#define MATSELL "sell"
#define MATSEQSELL "seqsell"
#define MATMPISELL "mpisell"
#define MATAIJCUSPARSE "aijcusparse"
#define MATSEQAIJCUSPARSE "seqaijcusparse"
#define MATMPIAIJCUSPARSE "mpiaijcusparse"
#define MATSELLCUDA "sellcuda"
#define MATDENSE "dense"
#define MATSEQDENSE "seqdense"
#define MATMPIDENSE "mpidense"
#define MATDENSECUDA "densecuda"
#define MATSEQDENSECUDA "seqdensecuda"
#define MATMPIDENSECUDA "mpidensecuda"
#define MATSHELL "shell"
#define MATNEST "nest"
#define MATNORMAL "normal"
#define MATNORMALHERMITIAN MATNORMAL
#define MATLOCALREF "localref"
#define MATMFFD "mffd"
#define MATSCHURCOMPLEMENT "schurcomplement"
/* Not provided: the name is here for programs that compare types. */
#define MATIS "is"

typedef enum { MAT_FLUSH_ASSEMBLY = 1, MAT_FINAL_ASSEMBLY = 0 } MatAssemblyType;
typedef enum {
  MAT_INITIAL_MATRIX,
  MAT_REUSE_MATRIX,
  MAT_IGNORE_MATRIX,
  MAT_INPLACE_MATRIX
} MatReuse;
typedef enum {
  MAT_DO_NOT_COPY_VALUES,
  MAT_COPY_VALUES,
  MAT_SHARE_NONZERO_PATTERN
} MatDuplicateOption;
/* A hint that Krill does not need: patterns are always compared. */
typedef enum {
  DIFFERENT_NONZERO_PATTERN,
  SUBSET_NONZERO_PATTERN,
  SAME_NONZERO_PATTERN,
  UNKNOWN_NONZERO_PATTERN
} MatStructure;
PETSC_EXTERN const char *const MatStructures[];

typedef enum {
  MAT_ROW_ORIENTED,
  MAT_SYMMETRIC,
  MAT_STRUCTURALLY_SYMMETRIC,
  MAT_HERMITIAN,
  MAT_SPD,
  MAT_SYMMETRY_ETERNAL,
  MAT_STRUCTURAL_SYMMETRY_ETERNAL,
  MAT_SPD_ETERNAL,
  MAT_IGNORE_OFF_PROC_ENTRIES,
  MAT_NO_OFF_PROC_ENTRIES,
  MAT_IGNORE_ZERO_ENTRIES,
  MAT_KEEP_NONZERO_PATTERN,
  MAT_NEW_NONZERO_LOCATIONS,
  MAT_NEW_NONZERO_LOCATION_ERR,
  MAT_IGNORE_LOWER_TRIANGULAR,
  MAT_ERROR_LOWER_TRIANGULAR,
  /* The rest tune PETSc's storage, and change no result here. */
  MAT_NEW_NONZERO_ALLOCATION_ERR,
  MAT_UNUSED_NONZERO_LOCATION_ERR,
  MAT_FORCE_DIAGONAL_ENTRIES,
  MAT_USE_HASH_TABLE,
  MAT_USE_INODES,
  MAT_GETROW_UPPERTRIANGULAR,
  MAT_NO_OFF_PROC_ZERO_ROWS,
  MAT_SUBSET_OFF_PROC_ENTRIES,
  MAT_SUBMAT_SINGLEIS,
  MAT_SORTED_FULL,
  MAT_FORM_EXPLICIT_TRANSPOSE,
  MAT_OPTION_MAX
} MatOption;

/* A grid point and a field. Unused directions are ignored. */
typedef struct {
  PetscInt k, j, i, c;
} MatStencil;

typedef struct {
  PetscLogDouble block_size;
  PetscLogDouble nz_allocated, nz_used, nz_unneeded;
  PetscLogDouble memory;
  PetscLogDouble assemblies;
  PetscLogDouble mallocs;
  PetscLogDouble fill_ratio_given, fill_ratio_needed;
  PetscLogDouble factor_mallocs;
} MatInfo;
typedef enum { MAT_LOCAL = 1, MAT_GLOBAL_MAX, MAT_GLOBAL_SUM } MatInfoType;

/* What a shell matrix may define. MATOP_VIEW may be set on any matrix. */
typedef enum {
  MATOP_MULT,
  MATOP_MULT_ADD,
  MATOP_MULT_TRANSPOSE,
  MATOP_MULT_TRANSPOSE_ADD,
  MATOP_GET_DIAGONAL,
  MATOP_DUPLICATE,
  MATOP_ZERO_ENTRIES,
  MATOP_NORM,
  MATOP_ASSEMBLY_BEGIN,
  MATOP_ASSEMBLY_END,
  MATOP_CREATE_VECS,
  MATOP_SET_FROM_OPTIONS,
  MATOP_VIEW,
  MATOP_DESTROY,
  MATOP_COUNT
} MatOperation;

/* Creation and settings. */

/* Makes a matrix without sizes or a type. It is set up by itself when it is first used. */
PETSC_EXTERN PetscErrorCode MatCreate(MPI_Comm comm, Mat *A);
/* Sets the local sizes m by n and the global sizes M by N; one of each pair may be PETSC_DECIDE. */
PETSC_EXTERN PetscErrorCode MatSetSizes(Mat A, PetscInt m, PetscInt n, PetscInt M, PetscInt N);
/* Sets the type, which says where the data lives and how it is blocked. */
PETSC_EXTERN PetscErrorCode MatSetType(Mat A, MatType type);
/* Gives the name of the type. */
PETSC_EXTERN PetscErrorCode MatGetType(Mat A, MatType *type);
/* Sets the type of the vectors that MatCreateVecs makes. */
PETSC_EXTERN PetscErrorCode MatSetVecType(Mat A, VecType type);
/* Gives the type of the vectors that MatCreateVecs makes. */
PETSC_EXTERN PetscErrorCode MatGetVecType(Mat A, VecType *type);
/* Sets the number of unknowns at each node, for rows and columns. */
PETSC_EXTERN PetscErrorCode MatSetBlockSize(Mat A, PetscInt bs);
/* Sets the block sizes of the rows and of the columns separately. */
PETSC_EXTERN PetscErrorCode MatSetBlockSizes(Mat A, PetscInt row_bs, PetscInt column_bs);
/* Gives the block size of the rows. */
PETSC_EXTERN PetscErrorCode MatGetBlockSize(Mat A, PetscInt *bs);
/* Gives the block sizes of the rows and of the columns. */
PETSC_EXTERN PetscErrorCode MatGetBlockSizes(Mat A, PetscInt *row_bs, PetscInt *column_bs);
/* Sets the prefix of the matrix's options. */
PETSC_EXTERN PetscErrorCode MatSetOptionsPrefix(Mat A, const char prefix[]);
/* Adds to the end of the prefix of the matrix's options. */
PETSC_EXTERN PetscErrorCode MatAppendOptionsPrefix(Mat A, const char prefix[]);
/* Gives the prefix of the matrix's options, or NULL. */
PETSC_EXTERN PetscErrorCode MatGetOptionsPrefix(Mat A, const char *prefix[]);
/* Reads -mat_type, -mat_block_size and the other options of a matrix. */
PETSC_EXTERN PetscErrorCode MatSetFromOptions(Mat A);
/* Works out the sizes left as PETSC_DECIDE, and makes the storage. Collective. */
PETSC_EXTERN PetscErrorCode MatSetUp(Mat A);
/* Turns an option of assembly on or off, or declares a property such as MAT_SPD. */
PETSC_EXTERN PetscErrorCode MatSetOption(Mat A, MatOption option, PetscBool value);
/* Gives the present value of an option. */
PETSC_EXTERN PetscErrorCode MatGetOption(Mat A, MatOption option, PetscBool *value);
/* Keeps a device matrix, and the vectors that it makes, on the host, or lets it go back. */
PETSC_EXTERN PetscErrorCode MatBindToCPU(Mat A, PetscBool bind);
/* Tells whether the matrix's products run on the host. */
PETSC_EXTERN PetscErrorCode MatBoundToCPU(Mat A, PetscBool *bound);
/* Gives up a reference to the matrix, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode MatDestroy(Mat *A);

/* Creation in one call. */

/* Makes a matrix with these sizes, of the type that -mat_type names (aij). */
PETSC_EXTERN PetscErrorCode MatCreateFromOptions(MPI_Comm comm, const char *prefix, PetscInt bs,
                                                 PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                                 Mat *A);
/* Makes a distributed sparse matrix. The counts of nonzeros are hints. */
PETSC_EXTERN PetscErrorCode MatCreateAIJ(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M,
                                         PetscInt N, PetscInt d_nz, const PetscInt d_nnz[],
                                         PetscInt o_nz, const PetscInt o_nnz[], Mat *A);
/* Makes a distributed sparse matrix whose products run on the device. */
PETSC_EXTERN PetscErrorCode MatCreateAIJCUSPARSE(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M,
                                                 PetscInt N, PetscInt d_nz, const PetscInt d_nnz[],
                                                 PetscInt o_nz, const PetscInt o_nnz[], Mat *A);
/* Makes a distributed sparse matrix of full bs by bs blocks. */
PETSC_EXTERN PetscErrorCode MatCreateBAIJ(MPI_Comm comm, PetscInt bs, PetscInt m, PetscInt n,
                                          PetscInt M, PetscInt N, PetscInt d_nz,
                                          const PetscInt d_nnz[], PetscInt o_nz,
                                          const PetscInt o_nnz[], Mat *A);
/* Makes a distributed symmetric matrix of blocks, which is given by its upper triangle. */
PETSC_EXTERN PetscErrorCode MatCreateSBAIJ(MPI_Comm comm, PetscInt bs, PetscInt m, PetscInt n,
                                           PetscInt M, PetscInt N, PetscInt d_nz,
                                           const PetscInt d_nnz[], PetscInt o_nz,
                                           const PetscInt o_nnz[], Mat *A);
/* Makes a sparse matrix on one rank. The counts of nonzeros are hints. */
PETSC_EXTERN PetscErrorCode MatCreateSeqAIJ(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt nz,
                                            const PetscInt nnz[], Mat *A);
/* Makes a sparse matrix on one rank, whose products run on the device. */
PETSC_EXTERN PetscErrorCode MatCreateSeqAIJCUSPARSE(MPI_Comm comm, PetscInt m, PetscInt n,
                                                    PetscInt nz, const PetscInt nnz[], Mat *A);
/* Makes a sparse matrix of full bs by bs blocks on one rank. */
PETSC_EXTERN PetscErrorCode MatCreateSeqBAIJ(MPI_Comm comm, PetscInt bs, PetscInt m, PetscInt n,
                                             PetscInt nz, const PetscInt nnz[], Mat *A);
/* Makes a symmetric matrix of blocks on one rank, which is given by its upper triangle. */
PETSC_EXTERN PetscErrorCode MatCreateSeqSBAIJ(MPI_Comm comm, PetscInt bs, PetscInt m, PetscInt n,
                                              PetscInt nz, const PetscInt nnz[], Mat *A);

/* Creation from compressed sparse rows (CSR). The columns of a row may come in any order. */

/* Makes a matrix from CSR arrays, and shares `a` with the program until the pattern changes. */
PETSC_EXTERN PetscErrorCode MatCreateSeqAIJWithArrays(MPI_Comm comm, PetscInt m, PetscInt n,
                                                      PetscInt i[], PetscInt j[], PetscScalar a[],
                                                      Mat *A);
/* Makes a distributed matrix from copies of each rank's CSR arrays, with global columns. */
PETSC_EXTERN PetscErrorCode MatCreateMPIAIJWithArrays(MPI_Comm comm, PetscInt m, PetscInt n,
                                                      PetscInt M, PetscInt N, const PetscInt i[],
                                                      const PetscInt j[], const PetscScalar a[],
                                                      Mat *A);
/* Gives an aij matrix on one rank the entries of CSR arrays; a NULL `a` means zeros. */
PETSC_EXTERN PetscErrorCode MatSeqAIJSetPreallocationCSR(Mat A, const PetscInt i[],
                                                         const PetscInt j[], const PetscScalar a[]);
/* Gives an aij matrix the entries of each rank's CSR arrays; a NULL `a` means zeros. */
PETSC_EXTERN PetscErrorCode MatMPIAIJSetPreallocationCSR(Mat A, const PetscInt i[],
                                                         const PetscInt j[], const PetscScalar a[]);

/* Preallocation is a hint that saves memory: exceeding it is neither slow nor an error. A call
   for a type other than the matrix's does nothing. */

/* Reserves nnz[i], or nz, entries for row i of an aij matrix on one rank. */
PETSC_EXTERN PetscErrorCode MatSeqAIJSetPreallocation(Mat A, PetscInt nz, const PetscInt nnz[]);
/* Reserves nnz[i], or nz, entries for row i of a sell matrix on one rank. */
PETSC_EXTERN PetscErrorCode MatSeqSELLSetPreallocation(Mat A, PetscInt nz, const PetscInt nnz[]);
/* Sets the block size of a baij matrix on one rank, and reserves blocks for each block row. */
PETSC_EXTERN PetscErrorCode MatSeqBAIJSetPreallocation(Mat A, PetscInt bs, PetscInt nz,
                                                       const PetscInt nnz[]);
/* Sets the block size of an sbaij matrix on one rank. The counts are not used. */
PETSC_EXTERN PetscErrorCode MatSeqSBAIJSetPreallocation(Mat A, PetscInt bs, PetscInt nz,
                                                        const PetscInt nnz[]);
/* Reserves entries for the rows of an aij matrix; only the diagonal block's counts are used. */
PETSC_EXTERN PetscErrorCode MatMPIAIJSetPreallocation(Mat A, PetscInt d_nz, const PetscInt d_nnz[],
                                                      PetscInt o_nz, const PetscInt o_nnz[]);
/* Reserves entries for the rows of a sell matrix; only the diagonal block's counts are used. */
PETSC_EXTERN PetscErrorCode MatMPISELLSetPreallocation(Mat A, PetscInt d_nz, const PetscInt d_nnz[],
                                                       PetscInt o_nz, const PetscInt o_nnz[]);
/* Sets the block size of a baij matrix, and reserves blocks for each block row. */
PETSC_EXTERN PetscErrorCode MatMPIBAIJSetPreallocation(Mat A, PetscInt bs, PetscInt d_nz,
                                                       const PetscInt d_nnz[], PetscInt o_nz,
                                                       const PetscInt o_nnz[]);
/* Sets the block size of an sbaij matrix. The counts are not used. */
PETSC_EXTERN PetscErrorCode MatMPISBAIJSetPreallocation(Mat A, PetscInt bs, PetscInt d_nz,
                                                        const PetscInt d_nnz[], PetscInt o_nz,
                                                        const PetscInt o_nnz[]);
/* Sets the block size of any sparse matrix, and reserves d_nnz[i] blocks for block row i. */
PETSC_EXTERN PetscErrorCode MatXAIJSetPreallocation(Mat A, PetscInt bs, const PetscInt d_nnz[],
                                                    const PetscInt o_nnz[],
                                                    const PetscInt d_nnz_upper[],
                                                    const PetscInt o_nnz_upper[]);
/* Forgets all entries, and the sparsity pattern of a general sparse matrix. */
PETSC_EXTERN PetscErrorCode MatResetPreallocation(Mat A);

/* Sizes and ownership. Any output may be NULL. */

/* Gives the global numbers of rows and columns. */
PETSC_EXTERN PetscErrorCode MatGetSize(Mat A, PetscInt *M, PetscInt *N);
/* Gives the numbers of rows and columns that this rank owns. Not collective. */
PETSC_EXTERN PetscErrorCode MatGetLocalSize(Mat A, PetscInt *m, PetscInt *n);
/* Gives this rank's first row, and one past its last. */
PETSC_EXTERN PetscErrorCode MatGetOwnershipRange(Mat A, PetscInt *start, PetscInt *end);
/* Gives this rank's first column, and one past its last. */
PETSC_EXTERN PetscErrorCode MatGetOwnershipRangeColumn(Mat A, PetscInt *start, PetscInt *end);
/* Gives every rank's first row, followed by the number of rows. */
PETSC_EXTERN PetscErrorCode MatGetOwnershipRanges(Mat A, const PetscInt *ranges[]);
/* Gives every rank's first column, followed by the number of columns. */
PETSC_EXTERN PetscErrorCode MatGetOwnershipRangesColumn(Mat A, const PetscInt *ranges[]);
/* Lends the layouts of the rows and of the columns. */
PETSC_EXTERN PetscErrorCode MatGetLayouts(Mat A, PetscLayout *rows, PetscLayout *columns);
/* Makes vectors that fit left = A right. Either may be NULL. */
PETSC_EXTERN PetscErrorCode MatCreateVecs(Mat A, Vec *right, Vec *left);

/* Setting entries. Inserts and adds must be separated by an assembly. */

/* Inserts or adds an m by n array, given row by row, in any rank's rows; skips negative indices. */
PETSC_EXTERN PetscErrorCode MatSetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                                         const PetscInt columns[], const PetscScalar values[],
                                         InsertMode mode);
/* MatSetValues with indices that count blocks. */
PETSC_EXTERN PetscErrorCode MatSetValuesBlocked(Mat A, PetscInt m, const PetscInt rows[],
                                                PetscInt n, const PetscInt columns[],
                                                const PetscScalar values[], InsertMode mode);
/* MatSetValues with indices that go through the local-to-global maps. */
PETSC_EXTERN PetscErrorCode MatSetValuesLocal(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                                              const PetscInt columns[], const PetscScalar values[],
                                              InsertMode mode);
/* MatSetValues with indices of blocks that go through the local-to-global maps. */
PETSC_EXTERN PetscErrorCode MatSetValuesBlockedLocal(Mat A, PetscInt m, const PetscInt rows[],
                                                     PetscInt n, const PetscInt columns[],
                                                     const PetscScalar values[], InsertMode mode);
/* MatSetValues with rows and columns given as grid points and fields. */
PETSC_EXTERN PetscErrorCode MatSetValuesStencil(Mat A, PetscInt m, const MatStencil rows[],
                                                PetscInt n, const MatStencil columns[],
                                                const PetscScalar values[], InsertMode mode);
/* MatSetValues with rows and columns given as grid points, for all their fields. */
PETSC_EXTERN PetscErrorCode MatSetValuesBlockedStencil(Mat A, PetscInt m, const MatStencil rows[],
                                                       PetscInt n, const MatStencil columns[],
                                                       const PetscScalar values[], InsertMode mode);
/* Inserts or adds one entry. */
PETSC_EXTERN PetscErrorCode MatSetValue(Mat A, PetscInt row, PetscInt column, PetscScalar value,
                                        InsertMode mode);
/* Inserts or adds one entry, by local indices. */
PETSC_EXTERN PetscErrorCode MatSetValueLocal(Mat A, PetscInt row, PetscInt column,
                                             PetscScalar value, InsertMode mode);
/* Sets the maps that the Local calls use for rows and for columns. */
PETSC_EXTERN PetscErrorCode MatSetLocalToGlobalMapping(Mat A, ISLocalToGlobalMapping rows,
                                                       ISLocalToGlobalMapping columns);
/* Gives the local-to-global maps, or NULL; the matrix keeps them. */
PETSC_EXTERN PetscErrorCode MatGetLocalToGlobalMapping(Mat A, ISLocalToGlobalMapping *rows,
                                                       ISLocalToGlobalMapping *columns);
/* Sets the box of grid points, ghosts included, that the local numbering covers; x comes first. */
PETSC_EXTERN PetscErrorCode MatSetStencil(Mat A, PetscInt dimension, const PetscInt sizes[],
                                          const PetscInt starts[], PetscInt fields);
/* Starts an assembly, which sends entries to the ranks that own their rows. */
PETSC_EXTERN PetscErrorCode MatAssemblyBegin(Mat A, MatAssemblyType type);
/* Ends an assembly. After a final one the matrix is ready for use. */
PETSC_EXTERN PetscErrorCode MatAssemblyEnd(Mat A, MatAssemblyType type);
/* Tells whether the matrix has had a final assembly since its entries were last set. */
PETSC_EXTERN PetscErrorCode MatAssembled(Mat A, PetscBool *assembled);

/* Assembly from coordinates (COO): the positions once, then values as often as needed. Repeated
   positions are summed. MatDuplicate keeps the positions. */

/* Sets the sparsity pattern from coordinates, on the host or the device. They may repeat. */
PETSC_EXTERN PetscErrorCode MatSetPreallocationCOO(Mat A, PetscCount count, PetscInt rows[],
                                                   PetscInt columns[]);
/* The same with the indices of MatSetLocalToGlobalMapping. The arrays are left as they are. */
PETSC_EXTERN PetscErrorCode MatSetPreallocationCOOLocal(Mat A, PetscCount count, PetscInt rows[],
                                                        PetscInt columns[]);
/* Sets or adds a value for each coordinate, from the host or the device, and assembles. */
PETSC_EXTERN PetscErrorCode MatSetValuesCOO(Mat A, const PetscScalar values[], InsertMode mode);

/* The compressed rows (CSR) of an assembled aij matrix on one rank, or of a block of one on
   several. The columns ascend in each row. The arrays are valid until the sparsity pattern changes.
 */

/* Gives this rank's diagonal block, its off-diagonal block, and the global number of each column
   of that. A keeps them. Any may be NULL. A change to a block's values is a change to A. */
PETSC_EXTERN PetscErrorCode MatMPIAIJGetSeqAIJ(Mat A, Mat *diagonal, Mat *off_diagonal,
                                               const PetscInt *ghost_columns[]);
/* Lends the values on the host, to read and write. */
PETSC_EXTERN PetscErrorCode MatSeqAIJGetArray(Mat A, PetscScalar *array[]);
/* Returns the array from MatSeqAIJGetArray(). */
PETSC_EXTERN PetscErrorCode MatSeqAIJRestoreArray(Mat A, PetscScalar *array[]);
/* Lends the values on the host, to read. */
PETSC_EXTERN PetscErrorCode MatSeqAIJGetArrayRead(Mat A, const PetscScalar *array[]);
/* Returns the array from MatSeqAIJGetArrayRead(). */
PETSC_EXTERN PetscErrorCode MatSeqAIJRestoreArrayRead(Mat A, const PetscScalar *array[]);
/* Lends the values on the host, to overwrite. */
PETSC_EXTERN PetscErrorCode MatSeqAIJGetArrayWrite(Mat A, PetscScalar *array[]);
/* Returns the array from MatSeqAIJGetArrayWrite(). */
PETSC_EXTERN PetscErrorCode MatSeqAIJRestoreArrayWrite(Mat A, PetscScalar *array[]);
/* Lends the values on the device, to read and write. */
PETSC_EXTERN PetscErrorCode MatSeqAIJCUSPARSEGetArray(Mat A, PetscScalar *array[]);
/* Returns the array from MatSeqAIJCUSPARSEGetArray(). */
PETSC_EXTERN PetscErrorCode MatSeqAIJCUSPARSERestoreArray(Mat A, PetscScalar *array[]);
/* Lends the values on the device, to read. */
PETSC_EXTERN PetscErrorCode MatSeqAIJCUSPARSEGetArrayRead(Mat A, const PetscScalar *array[]);
/* Returns the array from MatSeqAIJCUSPARSEGetArrayRead(). */
PETSC_EXTERN PetscErrorCode MatSeqAIJCUSPARSERestoreArrayRead(Mat A, const PetscScalar *array[]);
/* Lends the values on the device, to overwrite. */
PETSC_EXTERN PetscErrorCode MatSeqAIJCUSPARSEGetArrayWrite(Mat A, PetscScalar *array[]);
/* Returns the array from MatSeqAIJCUSPARSEGetArrayWrite(). */
PETSC_EXTERN PetscErrorCode MatSeqAIJCUSPARSERestoreArrayWrite(Mat A, PetscScalar *array[]);
/* Lends the rows' starts and the columns on the device. With `compressed`, empty rows are left out.
 */
PETSC_EXTERN PetscErrorCode MatSeqAIJCUSPARSEGetIJ(Mat A, PetscBool compressed, const int **i,
                                                   const int **j);
/* Returns the arrays from MatSeqAIJCUSPARSEGetIJ(). */
PETSC_EXTERN PetscErrorCode MatSeqAIJCUSPARSERestoreIJ(Mat A, PetscBool compressed, const int **i,
                                                       const int **j);
/* Gives the starts, columns and values where the matrix lives. Any may be NULL. Assemble the
   matrix after writing values. */
PETSC_EXTERN PetscErrorCode MatSeqAIJGetCSRAndMemType(Mat A, const PetscInt *i[],
                                                      const PetscInt *j[], PetscScalar *a[],
                                                      PetscMemType *type);

/* Reading entries and properties. */

/* Reads an m by n array from this rank's rows: by columns, if MAT_ROW_ORIENTED is off. */
PETSC_EXTERN PetscErrorCode MatGetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                                         const PetscInt columns[], PetscScalar values[]);
/* Reads one entry of this rank's rows. */
PETSC_EXTERN PetscErrorCode MatGetValue(Mat A, PetscInt row, PetscInt column, PetscScalar *value);
/* Lends the ascending columns and the values of one of this rank's rows. */
PETSC_EXTERN PetscErrorCode MatGetRow(Mat A, PetscInt row, PetscInt *count,
                                      const PetscInt *columns[], const PetscScalar *values[]);
/* Gives back the arrays of MatGetRow. */
PETSC_EXTERN PetscErrorCode MatRestoreRow(Mat A, PetscInt row, PetscInt *count,
                                          const PetscInt *columns[], const PetscScalar *values[]);

/* Copies the diagonal into a vector. */
PETSC_EXTERN PetscErrorCode MatGetDiagonal(Mat A, Vec diagonal);
/* Gives the sum of each row. */
PETSC_EXTERN PetscErrorCode MatGetRowSum(Mat A, Vec sums);
/* Gives the largest magnitude in each row and, unless `columns` is NULL, its column. */
PETSC_EXTERN PetscErrorCode MatGetRowMaxAbs(Mat A, Vec largest, PetscInt columns[]);
/* Gives every rank NORM_1, NORM_2 or NORM_INFINITY of each of the matrix's columns. */
PETSC_EXTERN PetscErrorCode MatGetColumnNorms(Mat A, NormType type, PetscReal norms[]);
/* Gives every rank the sum of each column. */
PETSC_EXTERN PetscErrorCode MatGetColumnSums(Mat A, PetscScalar sums[]);
/* Gives every rank the mean of each column, zeros included. */
PETSC_EXTERN PetscErrorCode MatGetColumnMeans(Mat A, PetscScalar means[]);
/* Copies a column into a vector. Of a sparse matrix or an operator, that costs a product. */
PETSC_EXTERN PetscErrorCode MatGetColumnVector(Mat A, Vec v, PetscInt column);
/* Gives the sum of the diagonal. */
PETSC_EXTERN PetscErrorCode MatGetTrace(Mat A, PetscScalar *trace);
/* Gives NORM_1, NORM_INFINITY or NORM_FROBENIUS of the matrix. */
PETSC_EXTERN PetscErrorCode MatNorm(Mat A, NormType type, PetscReal *norm);
/* Gives the number of stored entries: this rank's, or their sum or maximum over the ranks. */
PETSC_EXTERN PetscErrorCode MatGetInfo(Mat A, MatInfoType type, MatInfo *info);
/* Tells whether two matrices have equal values, whatever their sparsity patterns. */
PETSC_EXTERN PetscErrorCode MatEqual(Mat A, Mat B, PetscBool *equal);
/* Tells whether no entry differs from its mirror image by more than `tolerance`. */
PETSC_EXTERN PetscErrorCode MatIsSymmetric(Mat A, PetscReal tolerance, PetscBool *symmetric);
/* Tells whether the matrix has been declared symmetric, or not symmetric. */
PETSC_EXTERN PetscErrorCode MatIsSymmetricKnown(Mat A, PetscBool *known, PetscBool *symmetric);
/* Tells whether the matrix has been declared symmetric positive definite, or not. */
PETSC_EXTERN PetscErrorCode MatIsSPDKnown(Mat A, PetscBool *known, PetscBool *spd);

/* Products with vectors. */

/* y = A x. */
PETSC_EXTERN PetscErrorCode MatMult(Mat A, Vec x, Vec y);
/* z = y + A x. z may be y, but not x. */
PETSC_EXTERN PetscErrorCode MatMultAdd(Mat A, Vec x, Vec y, Vec z);
/* y = A^T x. */
PETSC_EXTERN PetscErrorCode MatMultTranspose(Mat A, Vec x, Vec y);
/* z = y + A^T x. z may be y, but not x. */
PETSC_EXTERN PetscErrorCode MatMultTransposeAdd(Mat A, Vec x, Vec y, Vec z);
/* r = b - A x. */
PETSC_EXTERN PetscErrorCode MatResidual(Mat A, Vec b, Vec x, Vec r);
/* y = A x or y = A^T x, whichever fits the sizes; A x if both do. */
PETSC_EXTERN PetscErrorCode MatInterpolate(Mat A, Vec x, Vec y);
/* The same as MatInterpolate, for the way from a fine grid to a coarse one. */
PETSC_EXTERN PetscErrorCode MatRestrict(Mat A, Vec x, Vec y);

/* Changes in place. */

/* Sets all values to zero, and keeps the sparsity pattern. */
PETSC_EXTERN PetscErrorCode MatZeroEntries(Mat A);
/* Gives each stored entry a random value. A new sparse matrix first gets entries in random columns,
   up to as many as are preallocated for its diagonal block. `random` may be NULL. */
PETSC_EXTERN PetscErrorCode MatSetRandom(Mat A, PetscRandom random);
/* A = factor A. */
PETSC_EXTERN PetscErrorCode MatScale(Mat A, PetscScalar factor);
/* A = A + shift I. */
PETSC_EXTERN PetscErrorCode MatShift(Mat A, PetscScalar shift);
/* Replaces the diagonal by a vector, or adds the vector to it. */
PETSC_EXTERN PetscErrorCode MatDiagonalSet(Mat A, Vec diagonal, InsertMode mode);
/* A = diag(left) A diag(right). Either may be NULL. */
PETSC_EXTERN PetscErrorCode MatDiagonalScale(Mat A, Vec left, Vec right);
/* Y = Y + a X. Y's sparsity pattern grows as needed. */
PETSC_EXTERN PetscErrorCode MatAXPY(Mat Y, PetscScalar a, Mat X, MatStructure structure);
/* Y = a Y + X. Y's sparsity pattern grows as needed. */
PETSC_EXTERN PetscErrorCode MatAYPX(Mat Y, PetscScalar a, Mat X, MatStructure structure);
/* Copies one matrix's values into another, whose sparsity pattern grows as needed. */
PETSC_EXTERN PetscErrorCode MatCopy(Mat from, Mat to, MatStructure structure);

/* Dirichlet rows. Any rank may name any row. */

/* Makes rows `diagonal` times those of I. Given x and b, sets b_i = diagonal x_i there. */
PETSC_EXTERN PetscErrorCode MatZeroRows(Mat A, PetscInt count, const PetscInt rows[],
                                        PetscScalar diagonal, Vec x, Vec b);
/* MatZeroRows with local indices. */
PETSC_EXTERN PetscErrorCode MatZeroRowsLocal(Mat A, PetscInt count, const PetscInt rows[],
                                             PetscScalar diagonal, Vec x, Vec b);
/* MatZeroRows with an index set. */
PETSC_EXTERN PetscErrorCode MatZeroRowsIS(Mat A, IS rows, PetscScalar diagonal, Vec x, Vec b);
/* MatZeroRows with grid points. */
PETSC_EXTERN PetscErrorCode MatZeroRowsStencil(Mat A, PetscInt count, const MatStencil rows[],
                                               PetscScalar diagonal, Vec x, Vec b);
/* MatZeroRows that zeroes the columns too. Given x and b, moves their terms a_ij x_j to b. */
PETSC_EXTERN PetscErrorCode MatZeroRowsColumns(Mat A, PetscInt count, const PetscInt rows[],
                                               PetscScalar diagonal, Vec x, Vec b);
/* MatZeroRowsColumns with local indices. */
PETSC_EXTERN PetscErrorCode MatZeroRowsColumnsLocal(Mat A, PetscInt count, const PetscInt rows[],
                                                    PetscScalar diagonal, Vec x, Vec b);
/* MatZeroRowsColumns with an index set. */
PETSC_EXTERN PetscErrorCode MatZeroRowsColumnsIS(Mat A, IS rows, PetscScalar diagonal, Vec x,
                                                 Vec b);
/* MatZeroRowsColumns with grid points. */
PETSC_EXTERN PetscErrorCode MatZeroRowsColumnsStencil(Mat A, PetscInt count,
                                                      const MatStencil rows[], PetscScalar diagonal,
                                                      Vec x, Vec b);

/* New matrices from old. MAT_REUSE_MATRIX refills an earlier result, whatever has changed. */

/* Makes a matrix with the same sparsity pattern, and with the same values or zeros. */
PETSC_EXTERN PetscErrorCode MatDuplicate(Mat A, MatDuplicateOption option, Mat *B);
/* Copies a matrix into one of another type, or changes its type in place. */
PETSC_EXTERN PetscErrorCode MatConvert(Mat A, MatType type, MatReuse reuse, Mat *B);
/* Forms A^T: as a new matrix, in an earlier result, or in place. */
PETSC_EXTERN PetscErrorCode MatTranspose(Mat A, MatReuse reuse, Mat *B);
/* Makes a submatrix in which each rank owns the rows and columns that it names; NULL, its own. */
PETSC_EXTERN PetscErrorCode MatCreateSubMatrix(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B);
/* Makes sequential submatrices, any number on each rank, of any rows and columns. */
PETSC_EXTERN PetscErrorCode MatCreateSubMatrices(Mat A, PetscInt count, const IS rows[],
                                                 const IS columns[], MatReuse reuse, Mat *B[]);
/* Destroys the matrices of MatCreateSubMatrices, and frees their array. */
PETSC_EXTERN PetscErrorCode MatDestroySubMatrices(PetscInt count, Mat *B[]);
/* Destroys an array of matrices, and frees it. */
PETSC_EXTERN PetscErrorCode MatDestroyMatrices(PetscInt count, Mat *B[]);
/* Replaces each set by a sorted one that also holds its neighbours, up to `overlap` steps away. */
PETSC_EXTERN PetscErrorCode MatIncreaseOverlap(Mat A, PetscInt count, IS sets[], PetscInt overlap);
/* Makes B(i, j) = A(rows[i], columns[j]). */
PETSC_EXTERN PetscErrorCode MatPermute(Mat A, IS rows, IS columns, Mat *B);
/* Lends the sequential matrix of this rank's rows and columns. A change to it is a change to A. Ask
   again after changing A. */
PETSC_EXTERN PetscErrorCode MatGetDiagonalBlock(Mat A, Mat *block);
/* Lends a matrix whose local indices stand for these local indices of A, for MatSetValuesLocal. Of
   a nest it lends the block itself, which may be NULL. Not collective. */
PETSC_EXTERN PetscErrorCode MatGetLocalSubMatrix(Mat A, IS rows, IS columns, Mat *sub);
/* Gives back the matrix of MatGetLocalSubMatrix. Assemble A afterwards. */
PETSC_EXTERN PetscErrorCode MatRestoreLocalSubMatrix(Mat A, IS rows, IS columns, Mat *sub);
/* Finds the entries of any operator, by one product for each column. A NULL type means dense. */
PETSC_EXTERN PetscErrorCode MatComputeOperator(Mat A, MatType type, Mat *B);

/* Products of matrices. */

/* C = A B. `fill` is not used. */
PETSC_EXTERN PetscErrorCode MatMatMult(Mat A, Mat B, MatReuse reuse, PetscReal fill, Mat *C);
/* C = A^T B. `fill` is not used. */
PETSC_EXTERN PetscErrorCode MatTransposeMatMult(Mat A, Mat B, MatReuse reuse, PetscReal fill,
                                                Mat *C);
/* C = A B^T. `fill` is not used. */
PETSC_EXTERN PetscErrorCode MatMatTransposeMult(Mat A, Mat B, MatReuse reuse, PetscReal fill,
                                                Mat *C);
/* D = A B C. D keeps B C, for the next product. `fill` is not used. */
PETSC_EXTERN PetscErrorCode MatMatMatMult(Mat A, Mat B, Mat C, MatReuse reuse, PetscReal fill,
                                          Mat *D);
/* C = P^T A P. `fill` is not used. */
PETSC_EXTERN PetscErrorCode MatPtAP(Mat A, Mat P, MatReuse reuse, PetscReal fill, Mat *C);
/* C = R A R^T. `fill` is not used. */
PETSC_EXTERN PetscErrorCode MatRARt(Mat A, Mat R, MatReuse reuse, PetscReal fill, Mat *C);

/* Dense matrices. */

/* Makes a dense matrix. Its local rows lie column by column, in `data` if that is not NULL. */
PETSC_EXTERN PetscErrorCode MatCreateDense(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M,
                                           PetscInt N, PetscScalar data[], Mat *A);
/* Makes a dense matrix on one rank, column by column, in `data` if that is not NULL. */
PETSC_EXTERN PetscErrorCode MatCreateSeqDense(MPI_Comm comm, PetscInt m, PetscInt n,
                                              PetscScalar data[], Mat *A);
/* Gives a dense matrix on one rank its storage: `data`, or its own if that is NULL. */
PETSC_EXTERN PetscErrorCode MatSeqDenseSetPreallocation(Mat A, PetscScalar data[]);
/* Gives a dense matrix its storage: `data`, or its own if that is NULL. */
PETSC_EXTERN PetscErrorCode MatMPIDenseSetPreallocation(Mat A, PetscScalar data[]);
/* Makes a dense matrix that lives where vectors of this type do. `leading` may be PETSC_DECIDE. */
PETSC_EXTERN PetscErrorCode MatCreateDenseFromVecType(MPI_Comm comm, VecType type, PetscInt m,
                                                      PetscInt n, PetscInt M, PetscInt N,
                                                      PetscInt leading, PetscScalar *data, Mat *A);
/* Sets the distance between the columns of the local array, which is at first its number of rows.
 */
PETSC_EXTERN PetscErrorCode MatDenseSetLDA(Mat A, PetscInt leading);
/* Gives the distance between the columns of the local array. */
PETSC_EXTERN PetscErrorCode MatDenseGetLDA(Mat A, PetscInt *leading);
/* Has the matrix use the program's array on the host in place of its own. */
PETSC_EXTERN PetscErrorCode MatDensePlaceArray(Mat A, const PetscScalar array[]);
/* Goes back to the array that the matrix had before MatDensePlaceArray. */
PETSC_EXTERN PetscErrorCode MatDenseResetArray(Mat A);
/* Lends the local rows, column by column, for reading and writing on the host. */
PETSC_EXTERN PetscErrorCode MatDenseGetArray(Mat A, PetscScalar *array[]);
/* Gives back the array of MatDenseGetArray, and records that the values have changed. */
PETSC_EXTERN PetscErrorCode MatDenseRestoreArray(Mat A, PetscScalar *array[]);
/* Lends the local rows, column by column, for reading on the host. */
PETSC_EXTERN PetscErrorCode MatDenseGetArrayRead(Mat A, const PetscScalar *array[]);
/* Gives back the array of MatDenseGetArrayRead. */
PETSC_EXTERN PetscErrorCode MatDenseRestoreArrayRead(Mat A, const PetscScalar *array[]);
/* Lends this rank's part of a column, for reading and writing on the host. */
PETSC_EXTERN PetscErrorCode MatDenseGetColumn(Mat A, PetscInt column, PetscScalar *values[]);
/* Gives back the array of MatDenseGetColumn. */
PETSC_EXTERN PetscErrorCode MatDenseRestoreColumn(Mat A, PetscScalar *values[]);
/* Lends a column as a vector, to read and write. One column of a matrix can be out at a time. */
PETSC_EXTERN PetscErrorCode MatDenseGetColumnVec(Mat A, PetscInt column, Vec *v);
/* Gives back the vector of MatDenseGetColumnVec. */
PETSC_EXTERN PetscErrorCode MatDenseRestoreColumnVec(Mat A, PetscInt column, Vec *v);
/* Lends a column as a vector, to read. */
PETSC_EXTERN PetscErrorCode MatDenseGetColumnVecRead(Mat A, PetscInt column, Vec *v);
/* Gives back the vector of MatDenseGetColumnVecRead. */
PETSC_EXTERN PetscErrorCode MatDenseRestoreColumnVecRead(Mat A, PetscInt column, Vec *v);
/* Lends a column as a vector, to overwrite. */
PETSC_EXTERN PetscErrorCode MatDenseGetColumnVecWrite(Mat A, PetscInt column, Vec *v);
/* Gives back the vector of MatDenseGetColumnVecWrite. */
PETSC_EXTERN PetscErrorCode MatDenseRestoreColumnVecWrite(Mat A, PetscInt column, Vec *v);
/* Lends a matrix that shares some rows and columns, up to but without the ends. PETSC_DECIDE stands
   for the matrix's own bound. */
PETSC_EXTERN PetscErrorCode MatDenseGetSubMatrix(Mat A, PetscInt first_row, PetscInt end_row,
                                                 PetscInt first_column, PetscInt end_column,
                                                 Mat *sub);
/* Gives back the matrix of MatDenseGetSubMatrix. */
PETSC_EXTERN PetscErrorCode MatDenseRestoreSubMatrix(Mat A, Mat *sub);
/* This notes the line that takes the array. */
#if !defined(KRILL_BUILT_IN) || !KRILL_BUILT_IN
#define MatDenseGetArray(A, ...) MatDenseGetArray(KRILL_NOTED_(A), __VA_ARGS__)
#endif
#define MatDenseGetArrayWrite MatDenseGetArray
#define MatDenseRestoreArrayWrite MatDenseRestoreArray

/* Shell matrices. */

/* Makes a matrix that does what the user's functions do. It may be scaled, shifted and added to. */
PETSC_EXTERN PetscErrorCode MatCreateShell(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M,
                                           PetscInt N, void *context, Mat *A);
/* Sets the pointer that a shell keeps for the user's functions. */
PETSC_EXTERN PetscErrorCode MatShellSetContext(Mat A, void *context);
/* Gives a shell's context. `context` is the address of a pointer. */
PETSC_EXTERN PetscErrorCode MatShellGetContext(Mat A, void *context);
/* Sets a function that frees the context with the shell. It receives the context's address. */
PETSC_EXTERN PetscErrorCode MatShellSetContextDestroy(Mat A, PetscErrorCode (*destroy)(void *));
/* Gives a shell the function for an operation. It does nothing to a matrix of another type. */
PETSC_EXTERN PetscErrorCode MatShellSetOperation(Mat A, MatOperation operation,
                                                 void (*function)(void));
/* Gives a shell the function for an operation, or any matrix the one for MATOP_VIEW. */
PETSC_EXTERN PetscErrorCode MatSetOperation(Mat A, MatOperation operation, void (*function)(void));
/* Gives the function that does an operation, or NULL. */
PETSC_EXTERN PetscErrorCode MatGetOperation(Mat A, MatOperation operation, void (**function)(void));
/* Tells whether the matrix can do an operation. */
PETSC_EXTERN PetscErrorCode MatHasOperation(Mat A, MatOperation operation, PetscBool *has);
/* Programs cast their functions to void (*)(void) or to PetscErrorCodeFn *; both are taken. */
#define MatSetOperation(A, operation, function)                                                    \
  MatSetOperation(A, operation, (void (*)(void))(function))
#define MatGetOperation(A, operation, function)                                                    \
  MatGetOperation(A, operation, (void (**)(void))(function))
#define MatShellSetOperation(A, operation, function)                                               \
  MatShellSetOperation(A, operation, (void (*)(void))(function))
#define MatShellGetOperation MatGetOperation
#define MatShellSetVecType MatSetVecType
/* Makes an operator that acts as A^T without forming it, and follows changes to A. */
PETSC_EXTERN PetscErrorCode MatCreateTranspose(Mat A, Mat *B);
/* Makes an operator that acts as A^T A without forming it, and follows changes to A. */
PETSC_EXTERN PetscErrorCode MatCreateNormal(Mat A, Mat *N);
/* Lends the matrix that MatCreateNormal was given. */
PETSC_EXTERN PetscErrorCode MatNormalGetMat(Mat N, Mat *A);
#define MatCreateNormalHermitian MatCreateNormal
#define MatNormalHermitianGetMat MatNormalGetMat

/* Nested matrices. Without index sets, a rank's part of a vector holds its part of each block in
 * turn. */

/* Makes a matrix of matrices, given row by row. NULL is a zero block. */
PETSC_EXTERN PetscErrorCode MatCreateNest(MPI_Comm comm, PetscInt block_rows, const IS rows[],
                                          PetscInt block_columns, const IS columns[],
                                          const Mat blocks[], Mat *A);
/* Gives the numbers of rows and columns of blocks. */
PETSC_EXTERN PetscErrorCode MatNestGetSize(Mat A, PetscInt *block_rows, PetscInt *block_columns);
/* Lends the index sets of the rows and the columns of blocks. Either array may be NULL. */
PETSC_EXTERN PetscErrorCode MatNestGetISs(Mat A, IS rows[], IS columns[]);
/* Lends block (i, j), which may be NULL. */
PETSC_EXTERN PetscErrorCode MatNestGetSubMat(Mat A, PetscInt i, PetscInt j, Mat *block);
/* Replaces block (i, j). */
PETSC_EXTERN PetscErrorCode MatNestSetSubMat(Mat A, PetscInt i, PetscInt j, Mat block);

typedef PetscErrorCode MatNullSpaceRemoveFn(MatNullSpace space, Vec x, void *context);

/* Makes the space that the vectors span, together with the constants if `has_constant`. */
PETSC_EXTERN PetscErrorCode MatNullSpaceCreate(MPI_Comm comm, PetscBool has_constant,
                                               PetscInt count, const Vec vectors[],
                                               MatNullSpace *space);
/* Makes the rigid body modes, from coordinates whose block size is the dimension. */
PETSC_EXTERN PetscErrorCode MatNullSpaceCreateRigidBody(Vec coordinates, MatNullSpace *space);
/* Gives up a reference to the space, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode MatNullSpaceDestroy(MatNullSpace *space);
/* Lends the vectors that the space was made from. */
PETSC_EXTERN PetscErrorCode MatNullSpaceGetVecs(MatNullSpace space, PetscBool *has_constant,
                                                PetscInt *count, const Vec *vectors[]);
/* Adds a projection of the user's own to MatNullSpaceRemove. */
PETSC_EXTERN PetscErrorCode MatNullSpaceSetFunction(MatNullSpace space,
                                                    MatNullSpaceRemoveFn *remove, void *context);
/* Subtracts from x its orthogonal projection onto the space. */
PETSC_EXTERN PetscErrorCode MatNullSpaceRemove(MatNullSpace space, Vec x);
/* Tells whether A takes the space to zero. */
PETSC_EXTERN PetscErrorCode MatNullSpaceTest(MatNullSpace space, Mat A, PetscBool *is_null);
/* Prints the space. */
PETSC_EXTERN PetscErrorCode MatNullSpaceView(MatNullSpace space, PetscViewer viewer);
/* Declares the null space of A, which solvers project out of the solution. */
PETSC_EXTERN PetscErrorCode MatSetNullSpace(Mat A, MatNullSpace space);
/* Lends the null space of A, or gives NULL. */
PETSC_EXTERN PetscErrorCode MatGetNullSpace(Mat A, MatNullSpace *space);
/* Declares the null space of A^T, which solvers project out of the right-hand side. */
PETSC_EXTERN PetscErrorCode MatSetTransposeNullSpace(Mat A, MatNullSpace space);
/* Lends the null space of A^T, or gives NULL. */
PETSC_EXTERN PetscErrorCode MatGetTransposeNullSpace(Mat A, MatNullSpace *space);
/* Declares the near null space, which algebraic multigrid keeps in its coarse spaces. */
PETSC_EXTERN PetscErrorCode MatSetNearNullSpace(Mat A, MatNullSpace space);
/* Lends the near null space, or gives NULL. */
PETSC_EXTERN PetscErrorCode MatGetNearNullSpace(Mat A, MatNullSpace *space);

/* Text and files. */

/* Prints the matrix, or writes it to a binary file. */
PETSC_EXTERN PetscErrorCode MatView(Mat A, PetscViewer viewer);
/* Views the matrix if the option `name` is given, as that option says. */
PETSC_EXTERN PetscErrorCode MatViewFromOptions(Mat A, PetscObject owner, const char name[]);
/* Reads a matrix from a binary file. */
PETSC_EXTERN PetscErrorCode MatLoad(Mat A, PetscViewer viewer);

#include "petscmatfactor.h"
#include "petscmatfd.h"
#include "petscmatgraph.h"
#include "petscmatorder.h"
#include "petscmatproduct.h"
