/* The Runge-Kutta, additive Runge-Kutta and Rosenbrock methods of a TS. */
#pragma once

#include "petscts.h"
