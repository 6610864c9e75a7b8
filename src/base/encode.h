/* Text for files that other programs read. */
#pragma once

#include "base/text.h"

/* Appends a user's words so that they stay text inside an XML attribute. */
PetscErrorCode text_append_xml(Text *text, const char *words);
/* Appends a number that string_to_double() reads back to the bit, whatever the locale. */
PetscErrorCode text_append_exact(Text *text, double value);
