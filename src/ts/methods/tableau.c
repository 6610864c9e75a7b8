#include "ts/methods/tableau.h"

#include <string.h>

static void default_row(double row[MAX_STAGES], const double otherwise[MAX_STAGES]) {
  if (all_zero(row))
    memcpy(row, otherwise, MAX_STAGES * sizeof(double));
}

static void complete_butcher(Butcher *table, int stages) {
  default_row(table->b, table->a[stages - 1]);
  double sums[MAX_STAGES];
  for (int i = 0; i < MAX_STAGES; i++) {
    /* The last stage must be at the end of the step, not a rounding error beyond it. */
    const double sum = row_sum(table->a[i]);
    sums[i] = fabs(sum - 1) < 1e-12 ? 1 : sum;
  }
  default_row(table->c, sums);
}

void tableau_complete(TableauKind kind, Tableau *tableau) {
  if (kind == ADDITIVE_TABLEAU) {
    Butcher *explicit = &tableau->explicit_part;
    if (all_zero(explicit->b) && all_zero(explicit->dense[0]))
      memcpy(explicit->dense, tableau->implicit_part.dense, sizeof explicit->dense);
    complete_butcher(&tableau->implicit_part, tableau->stages);
    default_row(tableau->explicit_part.b, tableau->implicit_part.b);
    default_row(tableau->explicit_part.embedded, tableau->implicit_part.embedded);
    default_row(tableau->implicit_part.embedded, tableau->explicit_part.embedded);
  }
  complete_butcher(&tableau->explicit_part, tableau->stages);
  tableau_derive_dense_output(kind, tableau);
}

bool tableau_has_estimate(const Tableau *tableau) {
  return !all_zero(tableau->explicit_part.embedded) || !all_zero(tableau->implicit_part.embedded);
}

bool butcher_uses_stage(const Butcher *table, int stage) {
  bool is_used = table->b[stage] != 0 || table->embedded[stage] != 0;
  for (int i = stage; i < MAX_STAGES; i++)
    is_used |= table->a[i][stage] != 0;
  for (int q = 0; q < MAX_DENSE_DEGREE; q++)
    is_used |= table->dense[q][stage] != 0;
  return is_used;
}

bool butcher_ends_in_last_stage(const Butcher *table, int stages) {
  for (int j = 0; j < stages; j++) {
    if (table->a[stages - 1][j] != table->b[j])
      return false;
  }
  return table->c[stages - 1] == 1;
}

double butcher_dense_weight(const Butcher *table, int stage, double theta) {
  double weight = 0;
  for (int q = MAX_DENSE_DEGREE - 1; q >= 0; q--)
    weight = (weight + table->dense[q][stage]) * theta;
  return weight;
}
