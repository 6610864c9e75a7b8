#pragma once

#include <petscdm.h>
