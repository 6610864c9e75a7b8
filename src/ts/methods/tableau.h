/* The coefficients of explicit, additive and Rosenbrock Runge-Kutta methods. */
#pragma once

#include <petscsys.h>
#include <stdbool.h>

enum { MAX_STAGES = 18, MAX_DENSE_DEGREE = 8 };

typedef enum { EXPLICIT_TABLEAU, ADDITIVE_TABLEAU, ROSENBROCK_TABLEAU } TableauKind;

/* A Butcher table. tableau_complete() fills in the arrays that are left zero, but for `embedded`.
 */
typedef struct {
  double a[MAX_STAGES][MAX_STAGES];
  double b[MAX_STAGES];        /* by default the last row of a */
  double embedded[MAX_STAGES]; /* the weights of a solution of one order less, if there is one */
  double c[MAX_STAGES];        /* by default the row sums of a */
  /* Dense output has the weights b_i(theta) = sum of dense[q][i] theta^(q + 1). */
  double dense[MAX_DENSE_DEGREE][MAX_STAGES];
} Butcher;

/* An explicit method has only an explicit part. In an additive method, the explicit part's weights
   are by default the implicit part's. A Rosenbrock method has Gamma as implicit_part.a, and all
   else in its explicit part. */
typedef struct {
  char name[64]; /* empty at the end of a list */
  int order;
  int stages;
  bool is_w_method; /* a Rosenbrock method that has its order with any Jacobian */
  /* A Rosenbrock method whose estimate vanishes on linear problems has one more row in its
     matrices. That stage's slope differs from the last one's by a second estimate. */
  bool has_spare_stage;
  Butcher explicit_part;
  Butcher implicit_part;
} Tableau;

/* The built-in methods. The first of each list is the default. */
extern const Tableau rk_tableaus[], arkimex_tableaus[], rosw_tableaus[];

/* tableau.c */
void tableau_complete(TableauKind kind, Tableau *tableau);
bool tableau_has_estimate(const Tableau *tableau);
/* Whether a later stage, the solution or its error depends on a stage's slope. */
bool butcher_uses_stage(const Butcher *table, int stage);
/* Whether the last stage is the solution, at the end of the step. */
bool butcher_ends_in_last_stage(const Butcher *table, int stages);
double butcher_dense_weight(const Butcher *table, int stage, double theta);

/* dense_output.c */
/* Gives dense output to the parts that have none. All else must be complete. */
void tableau_derive_dense_output(TableauKind kind, Tableau *tableau);

static inline bool all_zero(const double row[MAX_STAGES]) {
  for (int j = 0; j < MAX_STAGES; j++) {
    if (row[j] != 0)
      return false;
  }
  return true;
}

static inline double row_sum(const double row[MAX_STAGES]) {
  double sum = 0;
  for (int j = 0; j < MAX_STAGES; j++)
    sum += row[j];
  return sum;
}
