/* The tableaus of a family by name: the built-in ones, and those that users register. */
#include "ts/methods/family.h"

#include <string.h>

typedef struct Registered {
  const Family *family;
  Tableau tableau;
  struct Registered *next;
} Registered;

static Registered *registered; /* the latest first, so that it hides another of its name */

const Tableau *family_tableau(const Family *family, TS ts) {
  const Scheme *scheme = ts->data;
  return scheme->chosen ? scheme->chosen : family->built_in;
}

PetscErrorCode family_get(const Family *family, TS ts, const Tableau **tableau) {
  CHECK_TS(ts);
  PetscCheck(ts->method == family->method, ts->object.comm, PETSC_ERR_ARG_WRONG,
             "A stepper of type %s has no %s", ts->object.type ? ts->object.type : "(not set)",
             family->name);
  *tableau = family_tableau(family, ts);
  return PETSC_SUCCESS;
}

/* The family's tableau number `index`, or NULL after the last. */
static const Tableau *tableau_at(const Family *family, int index) {
  for (const Registered *each = registered; each; each = each->next) {
    if (each->family == family && index-- == 0)
      return &each->tableau;
  }
  return family->built_in[index].name[0] ? &family->built_in[index] : NULL;
}

PetscErrorCode family_choose(const Family *family, TS ts, const char *name) {
  CHECK_TS(ts);
  CHECK_POINTER(name);
  if (ts->method != family->method)
    return PETSC_SUCCESS;
  int count = 0, index;
  while (tableau_at(family, count))
    count++;
  SCRATCH_ZEROS(const char *, names, count + 1);
  for (int k = 0; k < count; k++)
    names[k] = tableau_at(family, k)->name;
  PetscCall(type_lookup(ts->object.comm, family->name, name, names, &index));
  if (tableau_at(family, index) == family_tableau(family, ts))
    return PETSC_SUCCESS;
  ((Scheme *)ts->data)->chosen = tableau_at(family, index);
  return ts_unset(ts);
}

#define CHECK_TABLEAU(condition, format, ...)                                                      \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The table \"%s\": " format,         \
             given->name, ##__VA_ARGS__)

/* Tables are often typed with few digits, so only gross errors are refused. */
static bool roughly_equal(double a, double b) {
  return fabs(a - b) < 1e-3;
}

/* Copies every stride-th entry of an array that may be NULL. */
static PetscErrorCode copy_row(const GivenTableau *given, const PetscReal *from, PetscInt stride,
                               double row[MAX_STAGES]) {
  for (int j = 0; from && j < given->stages; j++) {
    row[j] = from[j * stride];
    CHECK_TABLEAU(isfinite(row[j]), "a coefficient is not finite");
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode copy_part(const GivenTableau *given, const GivenPart *from, bool is_explicit,
                                Butcher *to) {
  const char *const which = is_explicit ? "explicit" : "implicit";
  CHECK_TABLEAU(from->a, "the %s matrix is NULL", which);
  for (int i = 0; i < given->stages; i++) {
    PetscCall(copy_row(given, from->a + i * given->stages, 1, to->a[i]));
    for (int j = i + !is_explicit; j < given->stages; j++)
      CHECK_TABLEAU(to->a[i][j] == 0,
                    "entry (%d, %d) of the %s matrix is %g, but the matrix must be %slower "
                    "triangular, and given row by row",
                    i, j, which, to->a[i][j], is_explicit ? "strictly " : "");
  }
  PetscCall(copy_row(given, from->b, 1, to->b));
  PetscCall(copy_row(given, from->c, 1, to->c));
  PetscCall(copy_row(given, from->embedded, 1, to->embedded));
  CHECK_TABLEAU(!from->dense || given->dense_degree <= MAX_DENSE_DEGREE,
                "dense output may have degree %d at most", MAX_DENSE_DEGREE);
  for (int q = 0; from->dense && q < given->dense_degree; q++)
    PetscCall(copy_row(given, from->dense + q, given->dense_degree, to->dense[q]));
  return PETSC_SUCCESS;
}

static PetscErrorCode check_weights(const GivenTableau *given, const Butcher *table) {
  CHECK_TABLEAU(roughly_equal(row_sum(table->b), 1),
                "the weights sum to %g, not 1. If none are given, they are the matrix's last row",
                row_sum(table->b));
  CHECK_TABLEAU(all_zero(table->embedded) || roughly_equal(row_sum(table->embedded), 1),
                "the embedded weights sum to %g, not 1. They are those of a second solution, not "
                "of the error",
                row_sum(table->embedded));
  for (int i = 0; i < given->stages; i++)
    CHECK_TABLEAU(roughly_equal(butcher_dense_weight(table, i, 1), table->b[i]),
                  "the dense output does not end in the weight of stage %d. Give NULL to have one "
                  "derived",
                  i);
  return PETSC_SUCCESS;
}

static bool has_two_solutions(const Butcher *table) {
  bool differ = false;
  for (int i = 0; i < MAX_STAGES; i++)
    differ |= table->b[i] != table->embedded[i];
  return differ;
}

static PetscErrorCode forget_tableaus(void) {
  while (registered) {
    Registered *first = registered;
    registered = first->next;
    PetscCall(PetscFree(first));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode family_register(const Family *family, const GivenTableau *given) {
  Tableau tableau = {.order = (int)given->order, .stages = (int)given->stages};
  PetscCheck(given->name && given->name[0] && strlen(given->name) < sizeof tableau.name,
             PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "A table needs a name of 1 to %zu characters",
             sizeof tableau.name - 1);
  PetscCall(PetscStrncpy(tableau.name, given->name, sizeof tableau.name));
  CHECK_TABLEAU(given->stages >= 1 && given->stages <= MAX_STAGES,
                "there must be 1 to %d stages, not %" PetscInt_FMT, MAX_STAGES, given->stages);
  CHECK_TABLEAU(given->order >= 1, "the order must be 1 or more, not %" PetscInt_FMT, given->order);
  PetscCall(copy_part(given, &given->explicit_part, true, &tableau.explicit_part));
  if (family->kind != EXPLICIT_TABLEAU)
    PetscCall(copy_part(given, &given->implicit_part, false, &tableau.implicit_part));
  const double gamma = tableau.implicit_part.a[0][0];
  for (int i = 0; family->kind == ROSENBROCK_TABLEAU && i < tableau.stages; i++)
    CHECK_TABLEAU(gamma > 0 && fabs(tableau.implicit_part.a[i][i] - gamma) < 1e-10,
                  "Gamma must have one positive number all along its diagonal");
  tableau_complete(family->kind, &tableau);
  PetscCall(check_weights(given, &tableau.explicit_part));
  if (family->kind == ADDITIVE_TABLEAU)
    PetscCall(check_weights(given, &tableau.implicit_part));
  CHECK_TABLEAU(!tableau_has_estimate(&tableau) || has_two_solutions(&tableau.explicit_part) ||
                    has_two_solutions(&tableau.implicit_part),
                "the embedded weights are the weights, so the estimate of the error would always "
                "be 0. Give NULL for fixed steps");

  if (!registered)
    PetscCall(PetscRegisterFinalize(forget_tableaus));
  Registered *entry;
  PetscCall(PetscNew(&entry));
  *entry = (Registered){family, tableau, registered};
  registered = entry;
  return PETSC_SUCCESS;
}
