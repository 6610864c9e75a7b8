/* Any pair of floats is also a valid double, so only the statistics of many values tell them apart.
   Read as a double, the imaginary part is the last 32 bits of the mantissa. There are two signs:

   - Those bits, as a float, keep having about the size of the first 32. For a double that is a
     chance of one in ten.
   - They are all +0 or -0, and yet the bit before them is in use at many magnitudes. Doubles with
     short mantissas are multiples of a unit, and use that bit at two magnitudes at most.

   Repeated values are no further evidence. */
#include "vec/float_pairs.h"

#include <stdlib.h>

static int compare_words(const void *a, const void *b) {
  const uint64_t left = *(const uint64_t *)a;
  const uint64_t right = *(const uint64_t *)b;
  return (left > right) - (left < right);
}

static int float_exponent(uint32_t bits) {
  return (int)(bits >> 23U & 0xffU) - 127;
}

/* The chance that 16 of 21 doubles pass is below 1e-11. */
static bool has_imaginary_parts(int count, const uint64_t *word) {
  enum { NEAR = 12, ENOUGH = 16 };
  uint64_t seen[(1U << 16U) / 64] = {0};
  int evidence[2] = {0, 0};
  for (int k = 0; k < count; k++) {
    const uint32_t real = (uint32_t)(word[k] >> 32U);
    const uint32_t imaginary = (uint32_t)word[k];
    const uint32_t leading = imaginary >> 16U;
    const bool repeats =
        (real << 1U && k && real == word[k - 1] >> 32U) || seen[leading / 64] >> leading % 64 & 1U;
    if (repeats || !(imaginary << 1U))
      continue;
    seen[leading / 64] |= (uint64_t)1 << leading % 64;
    evidence[abs(float_exponent(imaginary) - (real << 1U ? float_exponent(real) : 0)) <= NEAR]++;
  }
  return evidence[true] >= ENOUGH && evidence[true] >= 3 * evidence[false];
}

static bool has_only_real_parts(int count, const uint64_t *word) {
  enum { MAGNITUDES = 4, ENOUGH = 16 };
  bool seen[1U << 11U] = {false};
  int magnitudes = 0;
  int odd = 0;
  for (int k = 0; k < count; k++) {
    if ((uint32_t)word[k] << 1U)
      return false;
    if ((uint32_t)word[k] || !(word[k] >> 32U & 1U) || (k && word[k] == word[k - 1]))
      continue;
    const uint64_t exponent = word[k] >> 52U & 0x7ffU;
    odd++;
    magnitudes += !seen[exponent];
    seen[exponent] = true;
  }
  return odd >= ENOUGH && magnitudes >= MAGNITUDES;
}

bool are_float_pairs(int count, uint64_t *word) {
  qsort(word, count, sizeof *word, compare_words);
  return has_imaginary_parts(count, word) || has_only_real_parts(count, word);
}
