/* Products of matrices in steps: choose the product, find its sparsity pattern, compute its values.
   petscmat.h includes this file at its end. */
#pragma once

#include "petscmat.h"

/* A B, A^T B, A B^T, B^T A B, B A B^T and A B C. */
typedef enum {
  MATPRODUCT_UNSPECIFIED,
  MATPRODUCT_AB,
  MATPRODUCT_AtB,
  MATPRODUCT_ABt,
  MATPRODUCT_PtAP,
  MATPRODUCT_RARt,
  MATPRODUCT_ABC
} MatProductType;
PETSC_EXTERN const char *const MatProductTypes[];

/* Hints that Krill does not need: it has one algorithm for each product and place. */
typedef const char *MatProductAlgorithm;
#define MATPRODUCTALGORITHMDEFAULT "default"
#define MATPRODUCTALGORITHMSORTED "sorted"
#define MATPRODUCTALGORITHMSCALABLE "scalable"
#define MATPRODUCTALGORITHMNONSCALABLE "nonscalable"
#define MATPRODUCTALGORITHMALLATONCE "allatonce"
#define MATPRODUCTALGORITHMBACKEND "backend"

/* Makes a matrix D for a product of A, B and, unless it is NULL, C. It keeps references to them. */
PETSC_EXTERN PetscErrorCode MatProductCreate(Mat A, Mat B, Mat C, Mat *D);
/* The same for a matrix D that exists, and that keeps its type. */
PETSC_EXTERN PetscErrorCode MatProductCreateWithMat(Mat A, Mat B, Mat C, Mat D);
/* Chooses which product D is. */
PETSC_EXTERN PetscErrorCode MatProductSetType(Mat D, MatProductType type);
/* Gives the product that D is, or MATPRODUCT_UNSPECIFIED. */
PETSC_EXTERN PetscErrorCode MatProductGetType(Mat D, MatProductType *type);
/* Takes a guess of the result's size, which is not needed. */
PETSC_EXTERN PetscErrorCode MatProductSetFill(Mat D, PetscReal fill);
/* Takes the name of an algorithm, which is not needed. */
PETSC_EXTERN PetscErrorCode MatProductSetAlgorithm(Mat D, MatProductAlgorithm algorithm);
/* Checks that the product has a type, and the factors for it. A product has no options. */
PETSC_EXTERN PetscErrorCode MatProductSetFromOptions(Mat D);
/* Gives D its sizes and its sparsity pattern. */
PETSC_EXTERN PetscErrorCode MatProductSymbolic(Mat D);
/* Computes D from the factors' present values. If their patterns have changed, so does D's. */
PETSC_EXTERN PetscErrorCode MatProductNumeric(Mat D);
/* Replaces factors by others of the same sizes. NULL keeps one. */
PETSC_EXTERN PetscErrorCode MatProductReplaceMats(Mat A, Mat B, Mat C, Mat D);
/* Lends the factors, or gives NULL. Any output may be NULL. */
PETSC_EXTERN PetscErrorCode MatProductGetMats(Mat D, Mat *A, Mat *B, Mat *C);
/* Releases the factors. D keeps its entries. */
PETSC_EXTERN PetscErrorCode MatProductClear(Mat D);
