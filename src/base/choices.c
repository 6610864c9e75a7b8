#include "base/choices.h"

uint64_t lasting_choices;
