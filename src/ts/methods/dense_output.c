/* Dense output for any Runge-Kutta or Rosenbrock method, from its order conditions.

   The solution within a step is u(t + theta h) = u + h sum of b_i(theta) k_i. It has order p if

     sum of b_i(theta) Phi_i(tree) = theta^|tree| / density(tree)

   for each rooted tree with up to p vertices, where Phi is the tree's elementary weight (Hairer,
   Norsett and Wanner, Solving Ordinary Differential Equations I, II.2 and II.6; for Rosenbrock
   methods, volume II, IV.7). In an additive method each branch takes either part's matrix. These
   equations are linear in the coefficients of the polynomials b_i. We take those of the highest
   order that the stages allow, and of their solutions the nearest to the straight line theta b.
   Since b satisfies them at theta = 1, the result ends in the step's own solution. */
#include "ts/methods/tableau.h"

#include <string.h>

/* An additive method has 143 trees up to this order. */
enum { MAX_ORDER = 5, MAX_TREES = 143 };

typedef struct {
  int order;
  double density;
  double weight[MAX_STAGES];
  int branches;    /* of the root */
  int last_branch; /* branches are added in the order of this number, so no tree is made twice */
  double product[MAX_STAGES]; /* the weight, but for a Rosenbrock method's term in Gamma */
} Tree;

typedef struct {
  int count;
  Tree at[MAX_TREES];
} Forest;

static double dot(const double x[MAX_STAGES], const double y[MAX_STAGES]) {
  double sum = 0;
  for (int i = 0; i < MAX_STAGES; i++)
    sum += x[i] * y[i];
  return sum;
}

/* The tree that `trunk` becomes with one more branch at its root. */
static Tree graft(TableauKind kind, const Tableau *tableau, const Tree *trunk, const Tree *branch,
                  const Butcher *part) {
  Tree tree = {.order = trunk->order + branch->order, .branches = trunk->branches + 1};
  tree.density = trunk->density / trunk->order * branch->density * tree.order;
  for (int i = 0; i < tableau->stages; i++) {
    tree.weight[i] = tree.product[i] = trunk->product[i] * dot(part->a[i], branch->weight);
    if (kind == ROSENBROCK_TABLEAU && tree.branches == 1)
      tree.weight[i] += dot(tableau->implicit_part.a[i], branch->weight);
  }
  return tree;
}

static void list_trees(TableauKind kind, const Tableau *tableau, Forest *forest) {
  const Butcher *const parts[] = {&tableau->explicit_part, &tableau->implicit_part};
  const int colors = kind == ADDITIVE_TABLEAU ? 2 : 1;
  forest->at[0] = (Tree){.order = 1, .density = 1};
  for (int i = 0; i < tableau->stages; i++)
    forest->at[0].weight[i] = forest->at[0].product[i] = 1;
  forest->count = 1;
  for (int order = 2; order <= MAX_ORDER; order++) {
    const int smaller = forest->count;
    for (const Tree *trunk = forest->at; trunk < forest->at + smaller; trunk++) {
      for (int choice = trunk->last_branch; choice < smaller * colors; choice++) {
        const Tree *branch = &forest->at[choice / colors];
        if (trunk->order + branch->order != order)
          continue;
        forest->at[forest->count] = graft(kind, tableau, trunk, branch, parts[choice % colors]);
        forest->at[forest->count++].last_branch = choice;
      }
    }
  }
}

/* The nearest solution of the equations so far, by Gram-Schmidt on their rows. */
typedef struct {
  double dense[MAX_DENSE_DEGREE][MAX_STAGES];
  int rank;
  double basis[MAX_STAGES][MAX_STAGES];
} Fit;

/* Adds the equation row . b(theta) = value theta^power. Returns false, and changes nothing, if it
   contradicts the earlier ones or the method's own weights. */
static bool impose(Fit *fit, const Butcher *table, const double row[MAX_STAGES], int power,
                   double value) {
  const double tolerance = 1e-7 * sqrt(dot(row, row)); /* users' tables have few digits */
  if (fabs(dot(row, table->b) - value) > tolerance)
    return false;
  double direction[MAX_STAGES];
  for (int i = 0; i < MAX_STAGES; i++)
    direction[i] = butcher_uses_stage(table, i) ? row[i] : 0;
  for (int k = 0; k < 2 * fit->rank; k++) {
    const double *other = fit->basis[k % fit->rank];
    const double overlap = dot(direction, other);
    for (int i = 0; i < MAX_STAGES; i++)
      direction[i] -= overlap * other[i];
  }
  const double length = sqrt(dot(direction, direction));
  const bool is_new = length > 100 * tolerance;
  for (int q = 0; q < MAX_ORDER; q++) {
    const double defect = (q + 1 == power ? value : 0) - dot(row, fit->dense[q]);
    if (!is_new && fabs(defect) > 100 * tolerance)
      return false;
    for (int i = 0; is_new && i < MAX_STAGES; i++)
      fit->dense[q][i] += defect * direction[i] / (length * length);
  }
  for (int i = 0; is_new && i < MAX_STAGES; i++)
    fit->basis[fit->rank][i] = direction[i] / length;
  fit->rank += is_new;
  return true;
}

/* Solves a x = right for a lower triangular a. An explicit stage gets x = 1. */
static void solve_lower(const double a[][MAX_STAGES], int stages, const double right[MAX_STAGES],
                        double x[MAX_STAGES]) {
  memset(x, 0, MAX_STAGES * sizeof(double));
  for (int i = 0; i < stages; i++)
    x[i] = a[i][i] != 0 ? (right[i] - dot(a[i], x)) / a[i][i] : 1;
}

/* The slope of an explicit first stage grows with the stiffness, and the later slopes follow it in
   the direction v, where A v = 0. So the output stays bounded only if b(theta) . v = 0. */
static void keep_bounded(Fit *fit, const Tableau *tableau, const Butcher *table) {
  double v[MAX_STAGES];
  solve_lower(tableau->implicit_part.a, tableau->stages, (double[MAX_STAGES]){0}, v);
  (void)impose(fit, table, v, 1, 0);
}

/* The condition for second order in the algebraic unknowns of a DAE (volume II, VI.4):
   b(theta) . (A + Gamma)^-1 c^2 = theta^2. */
static void follow_constraints(Fit *fit, const Tableau *tableau) {
  const Butcher *table = &tableau->explicit_part;
  double beta[MAX_STAGES][MAX_STAGES], squares[MAX_STAGES] = {0}, row[MAX_STAGES];
  for (int i = 0; i < tableau->stages; i++) {
    squares[i] = table->c[i] * table->c[i];
    for (int j = 0; j < MAX_STAGES; j++)
      beta[i][j] = table->a[i][j] + tableau->implicit_part.a[i][j];
  }
  solve_lower(beta, tableau->stages, squares, row);
  (void)impose(fit, table, row, 2, 1);
}

static void derive(TableauKind kind, const Tableau *tableau, const Forest *forest, Butcher *table) {
  if (!all_zero(table->dense[0]))
    return;
  Fit fit = {0};
  memcpy(fit.dense[0], table->b, sizeof table->b);
  if (kind == ADDITIVE_TABLEAU)
    keep_bounded(&fit, tableau, table);
  Fit trial = fit;
  for (int k = 0; k < forest->count; k++) {
    const Tree *tree = &forest->at[k];
    if (!impose(&trial, table, tree->weight, tree->order, 1 / tree->density))
      break;
    if (k + 1 == forest->count || tree[1].order > tree->order)
      fit = trial;
  }
  if (kind == ROSENBROCK_TABLEAU)
    follow_constraints(&fit, tableau);
  memcpy(table->dense, fit.dense, sizeof fit.dense);
}

void tableau_derive_dense_output(TableauKind kind, Tableau *tableau) {
  Forest forest;
  list_trees(kind, tableau, &forest);
  derive(kind, tableau, &forest, &tableau->explicit_part);
  if (kind == ADDITIVE_TABLEAU)
    derive(kind, tableau, &forest, &tableau->implicit_part);
}
