/* What the files of the sparse products share. */
#pragma once

#include "mat/private.h"
#include "mat/product.h"

/* Refuses all but assembled matrices that are shared alike on the sides where they meet. */
PetscErrorCode product_check_fit(Mat A, int side, Mat B, int other_side);

/* Collective. A B and P' A P on the host, for factors that have been checked. *C is made if it is
   NULL, and else refilled. */
PetscErrorCode mat_spgemm(Mat A, Mat B, Mat *C);
PetscErrorCode mat_ptap(Mat A, Mat P, Mat *C);

/* A B, A' B, B' A B, and A' with B NULL. */
typedef enum { DEVICE_AB, DEVICE_ATB, DEVICE_PTAP, DEVICE_AT } DeviceProduct;

/* Collective. The same on the device, for sparse factors. */
PetscErrorCode mat_product_on_device(DeviceProduct product, Mat A, Mat B, Mat *C);

/* The blocks of a product are size x size in the left factor, and size x width in the right one. */
typedef struct {
  int size;
  int width;
} BlockShape;

/* Collective. Chooses the first shape that the factors have on every rank: B's block sizes, a
   square one that the program has not declared, or 1 x 1. The blocks of A may lack entries if
   `may_pad`. That holds for P' A P, where full blocks of P make those of the result full anyway. */
PetscErrorCode product_choose_blocks(Mat A, Mat B, bool may_pad, BlockShape *chosen);

/* mat_block_rows_create(), where `known_full` spares the test of whether the blocks are full. */
PetscErrorCode left_factor_create(Mat A, int size, bool known_full, MatBlockRows *view);

/* The rows of B that a rank needs: its own, and those for the left factor's ghost columns. */
typedef struct {
  BlockRows rows[2];
  Neighborhood near;
} RightFactor;

/* Collective. *right starts zeroed, and B consists of full blocks of this width. */
PetscErrorCode right_factor_create(const MatBlockRows *A, Mat B, int width, RightFactor *right);
PetscErrorCode right_factor_destroy(RightFactor *right);

/* Makes split rows of a local product's two parts. It uses them up, and the right factor too. */
PetscErrorCode product_take_parts(Csr part[2], RightFactor *right, SplitCsr *C);
PetscErrorCode product_parts_destroy(Csr (*part)[2]);
