/* Set-ups that depend on more than the present matrix. */
#pragma once

#include <stdint.h>

/* Rises whenever a set-up chooses, from the values of its matrix, something that it will keep for
   later values: pivots, prolongators, a solver. To repeat a run, that set-up must be repeated. */
extern uint64_t lasting_choices;
