/* The callbacks of a TS that work on a rank's part of a grid. */
#pragma once

#include "petscts.h"
