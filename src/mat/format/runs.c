/* Building lists of runs, and their form on the device. */
#include "mat/format/runs.h"
#include "mat/format/format_kernels.h"

#include <string.h>

static unsigned hash_terms(const RunTerm *term, int count) {
  uint64_t hash = 0;
  for (int t = 0; t < count; t++) {
    uint64_t bits;
    memcpy(&bits, &term[t].constant, sizeof bits);
    hash = (hash ^ (hash >> 29)) * 31 + bits + (uintptr_t)term[t].values + (unsigned)term[t].offset;
  }
  return (unsigned)(((hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15U) >> 40) % RUNS_REMEMBERED;
}

static PetscErrorCode find_or_add_terms(Runs *runs, const RunTerm *term, int count, int *first) {
  const size_t bytes = (size_t)count * sizeof *term;
  int *known = runs->remembered[hash_terms(term, count)];
  for (int way = 0; way < RUNS_WAYS; way++) {
    *first = known[way];
    if (*first + count <= runs->terms && !memcmp(runs->term + *first, term, bytes))
      return PETSC_SUCCESS;
  }

  if (runs->terms + count > runs->term_capacity) {
    runs->term_capacity = runs->terms + runs->terms / 2 + count + 64;
    PetscCall(PetscRealloc((size_t)runs->term_capacity * sizeof *term, &runs->term));
  }
  memcpy(runs->term + runs->terms, term, bytes);
  memmove(known + 1, known, (RUNS_WAYS - 1) * sizeof *known);
  *first = *known = runs->terms;
  runs->terms += count;
  return PETSC_SUCCESS;
}

PetscErrorCode runs_append(Runs *runs, Run run, const RunTerm *term) {
  if (runs->count == runs->capacity) {
    runs->capacity += runs->capacity / 2 + 64;
    PetscCall(PetscRealloc((size_t)runs->capacity * sizeof run, &runs->run));
  }
  run.first_term = 0;
  if (run.terms)
    PetscCall(find_or_add_terms(runs, term, run.terms, &run.first_term));
  runs->run[runs->count++] = run;
  runs->entries += (double)run.rows * run.terms;
  for (int t = 0; t < run.terms; t++)
    runs->varying_entries += term[t].values ? run.rows : 0;
  return PETSC_SUCCESS;
}

void runs_clear(Runs *runs) {
  runs->count = 0;
  runs->terms = 0;
  runs->entries = 0;
  runs->varying_entries = 0;
}

PetscErrorCode runs_destroy(Runs *runs) {
  PetscCall(PetscFree(runs->run));
  PetscCall(PetscFree(runs->term));
  *runs = (Runs){0};
  return PETSC_SUCCESS;
}

/* Gives false if there are too many distinct lists. */
static bool number_lists(const Runs *runs, ListedRun *distinct, uint8_t *list_of_row) {
  int latest[MAX_LISTED_TERMS + 1] = {0}; /* by first term: the list's number, plus one */
  int lists = 0;
  for (const Run *run = runs->run; run < runs->run + runs->count; run++) {
    int *known = &latest[run->terms ? run->first_term + 1 : 0];
    if (!*known || distinct[*known - 1].terms != run->terms) {
      if (lists == MAX_ROW_LISTS)
        return false;
      distinct[lists] = (ListedRun){run->first_term, run->terms};
      *known = ++lists;
    }
    for (int r = 0; r < run->rows; r++)
      list_of_row[run->output + r] = (uint8_t)(*known - 1);
  }
  return true;
}

PetscErrorCode row_lists_fill(RowLists *lists, const Runs *runs, int rows) {
  lists->rows = 0;
  if (runs->varying_entries > 0 || runs->terms > MAX_LISTED_TERMS || !rows)
    return PETSC_SUCCESS;
  if (!lists->lists.bytes) {
    PetscCall(buffer_create(&lists->lists, ON_HOST, sizeof(RowListTable)));
    PetscCall(buffer_create(&lists->list_of_row, ON_HOST, (size_t)rows));
  }
  RowListTable *table = buffer_write(&lists->lists, ON_HOST);
  for (int t = 0; t < runs->terms; t++)
    table->term[t] = (ListedTerm){runs->term[t].constant, runs->term[t].offset};
  if (number_lists(runs, table->list, buffer_write(&lists->list_of_row, ON_HOST)))
    lists->rows = rows;
  return PETSC_SUCCESS;
}

PetscErrorCode row_lists_product(RowLists *lists, const Product *product) {
  const RowListArgs args = {.to = PRODUCT_ARGS(product),
                            .list_of_row = buffer_read(&lists->list_of_row, ON_DEVICE),
                            .table = buffer_read(&lists->lists, ON_DEVICE)};
  return launch(ON_DEVICE, &product_by_row_lists, lists->rows, &args);
}

void row_lists_destroy(RowLists *lists) {
  buffer_destroy(&lists->list_of_row);
  buffer_destroy(&lists->lists);
  lists->rows = 0;
}
