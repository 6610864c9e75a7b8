/* Tells single-precision complex numbers from the doubles whose room they take. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether these 64-bit words are pairs of floats beyond reasonable doubt. The real part is the high
   half. It sorts them. */
bool are_float_pairs(int count, uint64_t *word);
