#include "dm/difference_loops.h"
#include <krillkernel.h>
#include <string.h>

typedef double Four __attribute__((vector_size(32), aligned(8)));
typedef uint64_t FourBits __attribute__((vector_size(32), aligned(8)));

KRILL_INLINE uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

KRILL_INLINE void subtract(ptrdiff_t fields, int first, int end, const double *const *shifted,
                           const int *tint, const double *restrict base, double *restrict change,
                           uint64_t *restrict nonzero) {
  for (ptrdiff_t f = 0; f < fields; f++)
    nonzero[f] = 0;
  for (ptrdiff_t i = first; i < end; i++) {
    const double *restrict value = shifted[tint[i]] + i * fields;
    /* The hardware cannot foresee these interleaved reads, so ask for about a line ahead. */
    __builtin_prefetch(value + (end - first) * fields, 0, 2);
    ptrdiff_t f = 0;
    for (; f + 4 <= fields; f += 4) {
      const Four difference = *(const Four *)&value[f] - *(const Four *)&base[i * fields + f];
      *(Four *)&change[i * fields + f] = difference;
      *(FourBits *)&nonzero[f] |= (FourBits)difference;
    }
    for (; f < fields; f++) {
      const double difference = value[f] - base[i * fields + f];
      change[i * fields + f] = difference;
      nonzero[f] |= bits_of(difference);
    }
  }
}

KRILL_INLINE void store(ptrdiff_t fields, int first, int end, const double *restrict change,
                        const double *restrict scale, double *restrict plane) {
  for (ptrdiff_t i = first; i < end; i++)
    plane[i] = scale[i] * change[i * fields];
}

/* Gives the compiler the usual numbers of fields as constants. */
#define FOR_FIELDS(function, fields, ...)                                                          \
  ((fields) == 1   ? function(1, __VA_ARGS__)                                                      \
   : (fields) == 2 ? function(2, __VA_ARGS__)                                                      \
   : (fields) == 3 ? function(3, __VA_ARGS__)                                                      \
   : (fields) == 4 ? function(4, __VA_ARGS__)                                                      \
                   : function(fields, __VA_ARGS__))

KRILL_VECTORIZED static void subtract_any(int fields, int first, int end,
                                          const double *const *shifted, const int *tint,
                                          const double *restrict base, double *restrict change,
                                          uint64_t *restrict nonzero) {
  FOR_FIELDS(subtract, fields, first, end, shifted, tint, base, change, nonzero);
}

KRILL_VECTORIZED static void store_any(int fields, int first, int end, const double *change,
                                       const double *scale, double *plane) {
  FOR_FIELDS(store, fields, first, end, change, scale, plane);
}

void difference_line(int fields, int first, int end, const double *const *shifted, const int *tint,
                     const double *base, double *change, uint64_t *nonzero) {
  subtract_any(fields, first, end, shifted, tint, base, change, nonzero);
}

void difference_store(int fields, int first, int end, const double *change, const double *scale,
                      double *plane) {
  store_any(fields, first, end, change, scale, plane);
}
