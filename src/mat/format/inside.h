/* What the host's and the device's halves of a Format share. */
#pragma once

#include "device/vendor.h"
#include "mat/format/format_kernels.h"
#include "mat/format/rows.h"
#include "mat/format/runs.h"
#include "mat/format/slices.h"

typedef enum {
  FORM_UNCHOSEN,
  FORM_RUNS,   /* host */
  FORM_GROUPS, /* host */
  FORM_ROW_LISTS,
  FORM_DIAGONALS,
  FORM_FEW_ROWS,
  FORM_SLICES,
  FORM_VENDOR
} Form;

struct Format {
  Csr A;
  Place place;
  bool single;
  Form form;
  bool in_flux;
  bool is_current; /* with A's values */
  double entries;  /* that a product works on */
  double bytes;    /* of the matrix, that a product reads */

  Runs runs;
  int term_room;
  RunTerm *term;  /* of the run in hand */
  double *packed; /* the runs' values that vary */
  RowIndex index;
  Slices slices;
  float *rounded; /* A's values over `scale` */
  double scale;   /* 0 if the values are not rounded */

  RowLists lists;
  int diagonals;
  int diagonal[MAX_PLANE_TERMS]; /* their offsets, ascending */
  int filled_rows;

  Buffer row;
  Buffer start;
  Buffer column;
  Buffer value;
  SparsePlan plan;
  Csr transposed;
  Format transposed_format;
};

/* Whether most entries lie in runs of rows. */
bool csr_suits_runs(const Csr *A);
/* Fills format->runs from A's values. */
PetscErrorCode format_find_runs(Format format);

/* Sets format->entries and format->bytes, for a form other than runs. */
void format_count_work(Format format);
/* Sets format->scale from A's values. */
void format_choose_scale(Format format);

PetscErrorCode format_prepare_device(Format format);
PetscErrorCode format_multiply_device(Format format, const Product *product);
