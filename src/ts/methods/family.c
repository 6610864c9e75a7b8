#include "ts/methods/family.h"

#include "base/text.h"

void family_setup(const Family *family, TS ts) {
  Scheme *scheme = ts->data;
  scheme->tableau = *family_tableau(family, ts);
  tableau_complete(family->kind, &scheme->tableau);
}

PetscErrorCode family_reset(TS ts) {
  Scheme *scheme = ts->data;
  PetscCall(VecDestroy(&scheme->consistent));
  return vec_list_clear(&scheme->stages);
}

PetscErrorCode family_place_stages(TS ts) {
  Scheme *scheme = ts->data;
  if (ts->post_stage)
    PetscCall(vec_list_grow(&scheme->stages, ts->u, ts->u->place, scheme->tableau.stages));
  for (int i = 0; i < scheme->tableau.stages; i++)
    scheme->stage[i] = ts->post_stage ? scheme->stages.at[i] : ts->setup.next;
  return PETSC_SUCCESS;
}

void exchange_end_slopes(TS ts, Vec slopes[]) {
  const int last = ((const Scheme *)ts->data)->tableau.stages - 1;
  Vec first = slopes[0];
  slopes[0] = slopes[last];
  slopes[last] = first;
}

void add_weighted(Combination *sum, double factor, const double weights[], const Vec vectors[],
                  int count) {
  for (int j = 0; j < count; j++)
    combination_add(sum, factor * weights[j], vectors[j]);
}

void add_completion(const Butcher *table, double factor, const Vec slopes[], int stages,
                    Combination *solution, Combination *error) {
  add_weighted(solution, factor, table->b, slopes, stages);
  for (int j = 0; j < stages; j++)
    combination_add(error, factor * (table->embedded[j] - table->b[j]), slopes[j]);
}

void add_dense_output(TS ts, double t, const Butcher *table, double factor, const Vec slopes[],
                      Combination *sum) {
  const double theta = (t - ts->run.previous_time) / ts->run.previous_dt;
  for (int j = 0; j < ((const Scheme *)ts->data)->tableau.stages; j++)
    combination_add(sum, factor * butcher_dense_weight(table, j, theta), slopes[j]);
}

PetscErrorCode family_finish(TS ts, const Combination *solution, const Combination *error) {
  bool is_finite;
  if (ts->attempt.wants_error) {
    PetscCall(combination_complete(solution, error, &ts->settings.tolerances, ts->setup.next,
                                   &ts->attempt.error));
    /* An estimate is of second order at least, since both of its solutions are consistent. */
    ts->attempt.order = PetscMax(((const Scheme *)ts->data)->tableau.order, 2);
    is_finite = !isnan(ts->attempt.error);
  } else if (solution) {
    PetscCall(combination_evaluate(solution, ts->setup.next, &is_finite));
  } else {
    double norm;
    PetscCall(VecNorm(ts->setup.next, NORM_INFINITY, &norm));
    is_finite = isfinite(norm);
  }
  if (!is_finite)
    ts->attempt.outcome = ATTEMPT_NOT_FINITE;
  return PETSC_SUCCESS;
}

PetscErrorCode view_abscissae(PetscViewer viewer, const char *label, const double c[], int stages) {
  char text[32 * MAX_STAGES] = "";
  for (int i = 0; i < stages; i++)
    append_text(text, sizeof text, "% 8.6f ", c[i]);
  return PetscViewerASCIIPrintf(viewer, "  %s = %s\n", label, text);
}
