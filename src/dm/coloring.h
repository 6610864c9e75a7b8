/* A colouring of the nodes in which no stencil holds two nodes of one colour. */
#pragma once

#include "dm/dm.h"

/* A node's colour is the sum of its three axes' tints, modulo the number of colours. */
typedef struct Coloring {
  int colors;
  int *tint[3]; /* for each position of the ghosted box; -1 where there is no node */
} Coloring;

/* The grid keeps it. It needs no messages. */
PetscErrorCode dmda_coloring(DM da, const Coloring **coloring);
