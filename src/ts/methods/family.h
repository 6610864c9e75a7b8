/* What rk, arkimex and rosw share: each is a family of methods that differ in their tableau. */
#pragma once

#include "ts/combination.h"
#include "ts/methods/tableau.h"
#include "ts/ts.h"

typedef struct {
  const char *name; /* for messages: "RK type" */
  TableauKind kind;
  const TSMethod *method;
  const Tableau *built_in;
} Family;

/* The first member of a family's ts->data. */
typedef struct {
  const Tableau *chosen;  /* NULL for the default */
  Tableau tableau;        /* completed by family_setup() */
  VecList stages;         /* only if a hook may look at earlier stages */
  Vec stage[MAX_STAGES];  /* where each stage's state goes in this step */
  Vec consistent;         /* ts->u with its constraints satisfied */
  bool starts_consistent; /* the present attempt starts from that */
} Scheme;

/* Where the sums of an attempt start, if `u` is the state before it. */
static inline Vec start_of(TS ts, Vec u) {
  const Scheme *scheme = ts->data;
  return scheme->starts_consistent ? scheme->consistent : u;
}

/* catalog.c */
const Tableau *family_tableau(const Family *family, TS ts);
/* Does nothing to a stepper of another type. */
PetscErrorCode family_choose(const Family *family, TS ts, const char *name);
/* As family_tableau(), for a public getter: refuses a stepper of another type. */
PetscErrorCode family_get(const Family *family, TS ts, const Tableau **tableau);

/* Defines PrefixSetType() and PrefixGetType(), in a file that has a `family`. */
#define FAMILY_TYPE_FUNCTIONS(Prefix)                                                              \
  PetscErrorCode Prefix##SetType(TS ts, const char *type) {                                        \
    return family_choose(&family, ts, type);                                                       \
  }                                                                                                \
  PetscErrorCode Prefix##GetType(TS ts, const char **type) {                                       \
    const Tableau *tableau;                                                                        \
    CHECK_POINTER(type);                                                                           \
    PetscCall(family_get(&family, ts, &tableau));                                                  \
    *type = tableau->name;                                                                         \
    return PETSC_SUCCESS;                                                                          \
  }

/* A part of a user's tableau, as the Register functions take it. All but `a` may be NULL. */
typedef struct {
  const PetscReal *a, *b, *c, *embedded, *dense;
} GivenPart;
typedef struct {
  const char *name;
  PetscInt order, stages, dense_degree;
  GivenPart explicit_part, implicit_part;
} GivenTableau;
PetscErrorCode family_register(const Family *family, const GivenTableau *given);

/* family.c */
/* Completes the tableau. */
void family_setup(const Family *family, TS ts);
PetscErrorCode family_reset(TS ts);
/* Fills scheme->stage[]. All stages share setup.next, unless a hook sees them. */
PetscErrorCode family_place_stages(TS ts);
/* Exchanges the first stage's vector with the last's. */
void exchange_end_slopes(TS ts, Vec slopes[]);
/* Adds factor * weights[j] * vectors[j], for j < count. */
void add_weighted(Combination *sum, double factor, const double weights[], const Vec vectors[],
                  int count);
/* Adds a part's terms to the solution, and to the error, which is the embedded one less it. */
void add_completion(const Butcher *table, double factor, const Vec slopes[], int stages,
                    Combination *solution, Combination *error);
/* Adds a part's terms to its dense output at time t of the last step. */
void add_dense_output(TS ts, double t, const Butcher *table, double factor, const Vec slopes[],
                      Combination *sum);
/* Ends an attempt in one pass: setup.next = solution, which is NULL if it is there already, and the
   error is measured if it is wanted. */
PetscErrorCode family_finish(TS ts, const Combination *solution, const Combination *error);
PetscErrorCode view_abscissae(PetscViewer viewer, const char *label, const double c[], int stages);
