#include "base/encode.h"

PetscErrorCode text_append_xml(Text *text, const char *words) {
  for (const char *at = words; *at; at++)
    PetscCall(strchr("&<>\"'", *at)
                  ? text_append(text, "&#%d;", *at)
                  : text_append(text, "%c", (unsigned char)*at < ' ' ? ' ' : *at));
  return PETSC_SUCCESS;
}

PetscErrorCode text_append_exact(Text *text, double value) {
  char number[40];
  (void)snprintf(number, sizeof number, "%.17g", value);
  char *comma = strchr(number, ',');
  if (comma)
    *comma = '.';
  return text_append(text, "%s", number);
}
