/* The pattern of a list of coordinates (COO), on the host. */
#pragma once

#include "mat/general/coo_plan.h"

/* This rank's own coordinates, and those that have arrived. Positions count through both. */
typedef struct {
  CooIndices index[2];
  size_t count[2];
} CooLists;

/* A slot is the place of a coordinate's entry among the values of D and then of O. */
enum { NO_SLOT = -1, UNKNOWN_SLOT = -2 };

/* Fills a zeroed `csr` with zeros at the coordinates in this rank's rows; its O may stay zeroed.
   Gives the slots of those in D, UNKNOWN_SLOT for the rest of them, and NO_SLOT for all others. */
PetscErrorCode coo_pattern_on_host(const Layout *rows, const Layout *columns, const CooLists *lists,
                                   SplitCsr *csr, int *slot);
