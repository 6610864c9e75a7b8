/* The graph of a matrix: colouring it, and partitioning it. petscmat.h includes this file at its
   end. */
#pragma once

#include "petscmat.h"

typedef struct _p_MatColoring *MatColoring;
typedef struct _p_MatPartitioning *MatPartitioning;

/* Colouring. */

/* The order in which columns take their first free colour: smallest last, largest first, by
   incidence degree, as numbered (greedy and power), or at random (jp). With natural, each column
   has a colour of its own. */
typedef const char *MatColoringType;
#define MATCOLORINGSL "sl"
#define MATCOLORINGLF "lf"
#define MATCOLORINGID "id"
#define MATCOLORINGGREEDY "greedy"
#define MATCOLORINGPOWER "power"
#define MATCOLORINGJP "jp"
#define MATCOLORINGNATURAL "natural"

/* Makes an object that colours the columns of A, with type sl and distance 2. */
PETSC_EXTERN PetscErrorCode MatColoringCreate(Mat A, MatColoring *coloring);
/* Chooses the order in which the columns are coloured. */
PETSC_EXTERN PetscErrorCode MatColoringSetType(MatColoring coloring, MatColoringType type);
/* At distance 2, columns that share a row get different colours. At 1, i and j do if A has the
   entry (i, j) or (j, i). */
PETSC_EXTERN PetscErrorCode MatColoringSetDistance(MatColoring coloring, PetscInt distance);
/* Gives the distance. */
PETSC_EXTERN PetscErrorCode MatColoringGetDistance(MatColoring coloring, PetscInt *distance);
/* Makes it an error to need more colours than these. 0 means IS_COLORING_MAX. */
PETSC_EXTERN PetscErrorCode MatColoringSetMaxColors(MatColoring coloring, PetscInt most);
/* Gives the limit on the colours. */
PETSC_EXTERN PetscErrorCode MatColoringGetMaxColors(MatColoring coloring, PetscInt *most);
/* Reads -mat_coloring_type, -mat_coloring_distance and -mat_coloring_maxcolors. */
PETSC_EXTERN PetscErrorCode MatColoringSetFromOptions(MatColoring coloring);
/* Colours the columns by the matrix's present sparsity pattern, stored zeros included. */
PETSC_EXTERN PetscErrorCode MatColoringApply(MatColoring coloring, ISColoring *colors);
/* Prints the settings. */
PETSC_EXTERN PetscErrorCode MatColoringView(MatColoring coloring, PetscViewer viewer);
/* Gives up a reference, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode MatColoringDestroy(MatColoring *coloring);
/* Makes, for each colour, the set of this rank's columns that have it, by their global numbers.
   With PETSC_USE_POINTER the colouring keeps the sets; with PETSC_OWN_POINTER the caller does. */
PETSC_EXTERN PetscErrorCode ISColoringGetIS(ISColoring coloring, PetscCopyMode mode,
                                            PetscInt *count, IS *sets[]);
/* Gives back the sets that ISColoringGetIS has lent. */
PETSC_EXTERN PetscErrorCode ISColoringRestoreIS(ISColoring coloring, PetscCopyMode mode,
                                                IS *sets[]);
/* Prints the columns of each colour. */
PETSC_EXTERN PetscErrorCode ISColoringView(ISColoring coloring, PetscViewer viewer);

/* Graphs. A graph is an aij matrix, so mpiadj is another name of that type. */

#define MATMPIADJ "mpiadj"

/* Makes a matrix of m local rows and N columns from compressed rows. NULL weights are ones. The
   arrays must come from PetscMalloc, and the matrix frees them when it is destroyed. */
PETSC_EXTERN PetscErrorCode MatCreateMPIAdj(MPI_Comm comm, PetscInt m, PetscInt N, PetscInt i[],
                                            PetscInt j[], PetscInt weights[], Mat *A);
/* From a matrix with a row of nodes for each cell, makes the graph that joins the cells which have
   at least `common` nodes in common. */
PETSC_EXTERN PetscErrorCode MatMeshToCellGraph(Mat mesh, PetscInt common, Mat *dual);

/* Partitioning. */

/* parmetis is METIS, on the first rank, which also stands in for ptscotch, chaco and party. current
   leaves each vertex on its rank, and average cuts the numbering into equal runs. */
typedef const char *MatPartitioningType;
#define MATPARTITIONINGPARMETIS "parmetis"
#define MATPARTITIONINGCURRENT "current"
#define MATPARTITIONINGAVERAGE "average"
#define MATPARTITIONINGPTSCOTCH "ptscotch"
#define MATPARTITIONINGCHACO "chaco"
#define MATPARTITIONINGPARTY "party"

/* Makes a partitioner of type parmetis, for as many parts as there are ranks. */
PETSC_EXTERN PetscErrorCode MatPartitioningCreate(MPI_Comm comm, MatPartitioning *partitioning);
/* Chooses the method. */
PETSC_EXTERN PetscErrorCode MatPartitioningSetType(MatPartitioning partitioning,
                                                   MatPartitioningType type);
/* Gives the name of the method. */
PETSC_EXTERN PetscErrorCode MatPartitioningGetType(MatPartitioning partitioning,
                                                   MatPartitioningType *type);
/* Sets the graph: the sparsity pattern of A + A^T, for any square matrix with entries. */
PETSC_EXTERN PetscErrorCode MatPartitioningSetAdjacency(MatPartitioning partitioning, Mat A);
/* Sets the number of parts. */
PETSC_EXTERN PetscErrorCode MatPartitioningSetNParts(MatPartitioning partitioning, PetscInt parts);
/* Sets how many weights each vertex has (1). Each kind of weight is balanced by itself. */
PETSC_EXTERN PetscErrorCode MatPartitioningSetNumberVertexWeights(MatPartitioning partitioning,
                                                                  PetscInt count);
/* Sets the weights of this rank's rows. It takes over the array, which comes from PetscMalloc. */
PETSC_EXTERN PetscErrorCode MatPartitioningSetVertexWeights(MatPartitioning partitioning,
                                                            const PetscInt weights[]);
/* Sets each part's share of each weight. It takes over the array, which comes from PetscMalloc. */
PETSC_EXTERN PetscErrorCode MatPartitioningSetPartitionWeights(MatPartitioning partitioning,
                                                               const PetscReal shares[]);
/* Says whether cutting an edge costs the magnitudes of its two entries, and not 1. */
PETSC_EXTERN PetscErrorCode MatPartitioningSetUseEdgeWeights(MatPartitioning partitioning,
                                                             PetscBool use);
/* Tells whether the edges have weights. */
PETSC_EXTERN PetscErrorCode MatPartitioningGetUseEdgeWeights(MatPartitioning partitioning,
                                                             PetscBool *use);
/* Reads -mat_partitioning_type, -mat_partitioning_nparts and -mat_partitioning_use_edge_weights. */
PETSC_EXTERN PetscErrorCode MatPartitioningSetFromOptions(MatPartitioning partitioning);
/* Makes the set that holds the part of each of this rank's rows. */
PETSC_EXTERN PetscErrorCode MatPartitioningApply(MatPartitioning partitioning, IS *parts);
/* Prints the settings, and how many edges the last partition cut. */
PETSC_EXTERN PetscErrorCode MatPartitioningView(MatPartitioning partitioning, PetscViewer viewer);
/* Gives up a reference, and sets the handle to NULL. */
PETSC_EXTERN PetscErrorCode MatPartitioningDestroy(MatPartitioning *partitioning);
