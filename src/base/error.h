#pragma once

#include <petscsys.h>

/* Forgets the handlers that are still pushed. */
void error_finalize(void);
