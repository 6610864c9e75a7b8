/* Runs of consecutive rows whose entries lie on the same diagonals, so that they need no indices.
   A diagonal that is constant along a run needs no values either, and a zero one is left out. */
#pragma once

#include "mat/format/format.h"

/* Row r of a run adds x[input + offset + r] times `constant` or values[position + shift + r]. */
typedef struct {
  const double *values;
  double constant;
  int offset;
  int shift;
} RunTerm;

typedef struct {
  int rows;
  int output;
  int input;
  int position;
  int terms;
  int first_term; /* runs with equal terms mostly share them */
} Run;

#define RUNS_REMEMBERED 64
#define RUNS_WAYS 4

/* A zeroed Runs is empty. */
typedef struct {
  int count;
  int capacity;
  Run *run;
  int terms;
  int term_capacity;
  RunTerm *term;
  int remembered[RUNS_REMEMBERED][RUNS_WAYS]; /* first terms of earlier runs, by their hash */
  double entries;
  double varying_entries;
} Runs;

/* Adds a run with `run.terms` terms, which are copied. */
PetscErrorCode runs_append(Runs *runs, Run run, const RunTerm *term);
/* Empties the list but keeps its memory. */
void runs_clear(Runs *runs);
PetscErrorCode runs_destroy(Runs *runs);

/* Whether values[0], values[stride] and so on are all equal. */
bool values_are_constant(const double *values, int count, int stride);

/* The product's rows for `count` runs from `first` on. */
void runs_product(const Runs *runs, int first, int count, const Product *product);

/* Copies `nodes` groups of `fields` values to arrays, `stride` apart, of one field each. */
void fields_separate(int nodes, int fields, const double *x, int stride, double *separate);
/* Finishes `nodes` nodes of a product, from row `first` on, whose A x is held by field. The stride
   is a multiple of 4, and `separate` has room for 2 * fields + 4 of them. */
void fields_merge(int nodes, int fields, double *separate, int stride, int first,
                  const Product *product);

/* The same product on the device, where all terms are constant: each row names its list of terms.
 */
typedef struct {
  int rows;
  Buffer list_of_row;
  Buffer lists;
} RowLists;

/* `runs` must cover the rows once, with input equal to output. If some values vary, or too many
   rows differ, this leaves `lists` with no rows. */
PetscErrorCode row_lists_fill(RowLists *lists, const Runs *runs, int rows);
PetscErrorCode row_lists_product(RowLists *lists, const Product *product);
void row_lists_destroy(RowLists *lists);
