#pragma once

#include <petscsys.h>
