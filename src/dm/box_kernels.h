/* Moving a box of values between two arrays of other shapes. */
#pragma once

#include <krillkernel.h>

typedef enum { BOX_ADD, BOX_MAX, BOX_MIN } BoxOperation;

/* Index i counts doubles; the strides are those of j and k. */
typedef struct {
  const double *from;
  double *to;
  ptrdiff_t from_stride[2];
  ptrdiff_t to_stride[2];
  BoxOperation operation; /* for box_combine */
} BoxArgs;

extern const KrillKernel box_insert;
extern const KrillKernel box_combine;
