/* Growing strings, printf() with PETSc's %g, and the public string functions. */
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <strings.h>

/* Copies a format, with these marks on each side of every plain %g. */
enum { NUMBER_START = '\1', NUMBER_END = '\2' };
static void mark_numbers(const char *format, char *marked) {
  while (*format) {
    if (format[0] == '%' && format[1] == 'g') {
      marked += sprintf(marked, "%c%%g%c", NUMBER_START, NUMBER_END);
      format += 2;
      continue;
    }
    if (format[0] == '%' && format[1] == '%')
      *marked++ = *format++;
    *marked++ = *format++;
  }
  *marked = '\0';
}

/* Takes the marks out again, leaving a point after each whole number. Gives the new length. */
static size_t finish_numbers(char *text) {
  char *to = text;
  bool whole = false;
  for (const char *from = text; *from; from++) {
    if (*from == NUMBER_START) {
      whole = from[1 + strspn(from + 1, "-0123456789")] == NUMBER_END;
    } else if (*from != NUMBER_END) {
      *to++ = *from;
    } else if (whole) {
      *to++ = '.';
    }
  }
  *to = '\0';
  return (size_t)(to - text);
}

PetscErrorCode text_append_list(Text *text, const char *format, va_list arguments) {
  CHECK_POINTER(format);
  SCRATCH(char, marked, 2 * strlen(format) + 1);
  mark_numbers(format, marked);
  char *piece;
  const int printed = vasprintf(&piece, marked, arguments);
  PetscCheck(printed >= 0, PETSC_COMM_SELF, errno == ENOMEM ? PETSC_ERR_MEM : PETSC_ERR_ARG_WRONG,
             "Cannot format '%s': %s", format, strerror(errno));
  const size_t length = strstr(format, "%g") ? finish_numbers(piece) : (size_t)printed;
  const PetscErrorCode code = GROW(text->data, text->length + length + 1);
  if (!code) {
    memcpy(text->data + text->length, piece, length + 1);
    text->length += length;
  }
  free(piece);
  return code;
}

PetscErrorCode text_append(Text *text, const char *format, ...) {
  return WITH_ARGUMENTS(format, text_append_list(text, format, arguments));
}

PetscErrorCode PetscSNPrintf(char text[], size_t size, const char format[], ...) {
  SCOPED Text whole = {0};
  PetscCall(WITH_ARGUMENTS(format, text_append_list(&whole, format, arguments)));
  return PetscStrncpy(text, whole.data, size);
}

PetscErrorCode string_join(char **text, const char *first, const char *second) {
  first = first ? first : "";
  second = second ? second : "";
  char *joined = NULL;
  if (*first || *second) {
    PetscCall(PetscMalloc1(strlen(first) + strlen(second) + 1, &joined));
    stpcpy(stpcpy(joined, first), second);
  }
  PetscCall(PetscFree(*text));
  *text = joined;
  return PETSC_SUCCESS;
}

double string_to_double(const char *text, char **end) {
  static locale_t c_locale; /* built into the C library, so getting it allocates nothing */
  if (!c_locale)
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  return strtod_l(text, end, c_locale);
}

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

int edit_distance(const char *a, const char *b) {
  const int m = (int)strnlen(a, PETSC_MAX_OPTION_NAME);
  const int n = (int)strnlen(b, PETSC_MAX_OPTION_NAME);
  int rows[3][PETSC_MAX_OPTION_NAME + 1] = {{0}};
  for (int j = 0; j <= n; j++)
    rows[0][j] = j;
  for (int i = 1; i <= m; i++) {
    int *row = rows[i % 3];
    const int *above = rows[(i + 2) % 3];
    row[0] = i;
    for (int j = 1; j <= n; j++) {
      const int changed = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
      const int skipped = 1 + PetscMin(above[j], row[j - 1]);
      row[j] = PetscMin(changed, skipped);
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        row[j] = PetscMin(row[j], rows[(i + 1) % 3][j - 2] + 1);
    }
  }
  return rows[m % 3][n];
}

PetscErrorCode PetscStrcmp(const char a[], const char b[], PetscBool *same) {
  return PetscStrncmp(a, b, PTRDIFF_MAX, same);
}

PetscErrorCode PetscStrncmp(const char a[], const char b[], size_t n, PetscBool *same) {
  *same = a && b ? !strncmp(a, b, n) : a == b;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrcasecmp(const char a[], const char b[], PetscBool *same) {
  *same = a && b ? !strcasecmp(a, b) : a == b;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrlen(const char text[], size_t *length) {
  *length = text ? strlen(text) : 0;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrncpy(char to[], const char from[], size_t size) {
  if (!size)
    return PETSC_SUCCESS;
  const size_t length = from ? strnlen(from, size - 1) : 0;
  PetscCall(PetscMemmove(to, from, length));
  to[length] = '\0';
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrcpy(char to[], const char from[]) {
  return PetscStrncpy(to, from, from ? strlen(from) + 1 : 1);
}

PetscErrorCode PetscStrlcat(char to[], const char from[], size_t size) {
  const size_t length = strnlen(to, size);
  return PetscStrncpy(to + length, from, size - length);
}

PetscErrorCode PetscStrallocpy(const char from[], char *copy[]) {
  *copy = NULL;
  if (!from)
    return PETSC_SUCCESS;
  PetscCall(PetscMalloc1(strlen(from) + 1, copy));
  return PetscStrcpy(*copy, from);
}

PetscErrorCode PetscStrstr(const char text[], const char part[], char *found[]) {
  CHECK_POINTER(text);
  CHECK_POINTER(part);
  GIVE(found, strstr(text, part));
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrchr(const char text[], char letter, char *found[]) {
  CHECK_POINTER(text);
  GIVE(found, strchr(text, letter));
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrrchr(const char text[], char letter, char *rest[]) {
  CHECK_POINTER(text);
  char *last = strrchr(text, letter);
  GIVE(rest, last ? last + 1 : (char *)text);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrbeginswith(const char text[], const char start[], PetscBool *does) {
  CHECK_POINTER(text);
  CHECK_POINTER(start);
  GIVE(does, !strncmp(text, start, strlen(start)));
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrendswith(const char text[], const char end[], PetscBool *does) {
  CHECK_POINTER(text);
  CHECK_POINTER(end);
  GIVE(does, strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end));
  return PETSC_SUCCESS;
}

static PetscErrorCode change_case(char *text, char from, char to) {
  for (; text && *text; text++)
    *text = (char)(*text >= from && *text < from + 26 ? *text - from + to : *text);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscStrtolower(char text[]) {
  return change_case(text, 'A', 'a');
}

PetscErrorCode PetscStrtoupper(char text[]) {
  return change_case(text, 'a', 'A');
}

PetscErrorCode PetscStrcat(char text[], const char more[]) {
  return more ? PetscStrcpy(text + strlen(text), more) : PETSC_SUCCESS;
}
