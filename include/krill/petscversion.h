#pragma once

#include <petscsystypes.h>
