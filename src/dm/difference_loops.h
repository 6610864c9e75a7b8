/* The inner loops of a difference Jacobian, over one line of nodes. */
#pragma once

#include <stdint.h>

/* change = shifted[tint[i]] - base for the `fields` values of each node first <= i < end, where all
   three arrays start at the line. Sets nonzero[f] if field f changed anywhere, else clears it. */
void difference_line(int fields, int first, int end, const double *const *shifted, const int *tint,
                     const double *base, double *change, uint64_t *nonzero);
/* plane[i] = scale[i] * change[i * fields] */
void difference_store(int fields, int first, int end, const double *change, const double *scale,
                      double *plane);
