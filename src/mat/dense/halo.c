/* The ghost rows of a dense matrix X, for a product A X. The rows that other ranks need are first
   gathered into one array, so that the plan does not depend on the distance between X's columns. */
#include "mat/dense/private.h"
#include "sparse/spmm.h"

struct DenseHalo {
  Buffer needed_row; /* int */
  Buffer needed;     /* those rows, one after another */
  Buffer arrived;    /* column by column */
  int ghost_rows;
  Halo halo;
};

static PetscErrorCode destroy(void *data) {
  DenseHalo plan = data;
  buffer_destroy(&plan->needed_row);
  buffer_destroy(&plan->needed);
  buffer_destroy(&plan->arrived);
  PetscCall(halo_destroy(&plan->halo));
  return PetscFree(plan);
}

static void leave(DenseHalo *plan) {
  if (*plan)
    (void)destroy(*plan);
}

/* Collective. Lists the rows that are needed of this rank, and gives each ghost's place in its
   owner's list. */
static PetscErrorCode list_needed_rows(Mat A, int ghosts, const PetscInt *row, Buffer *list,
                                       int *ghost_place) {
  SCOPED_BY(halo_destroy) Halo halo = NULL;
  SCRATCH_ZEROS(int, place, A->columns.local);
  SCRATCH(int, needed, A->columns.local);
  PetscCall(layout_create_halo(A->object.comm, &A->columns, 1, ghosts, row, &halo));
  for (int g = 0; g < ghosts; g++)
    ghost_place[g] = 1;
  PetscCall(halo_move(halo, HALO_TO_OWNERS, sizeof *place, ghost_place, place));
  int count = 0;
  for (int i = 0; i < A->columns.local; i++) {
    if (place[i]) {
      place[i] = count;
      needed[count++] = i;
    }
  }
  PetscCall(halo_move(halo, HALO_TO_COPIES, sizeof *place, place, ghost_place));
  return buffer_create_from(list, A->place, count * sizeof *needed, needed);
}

static PetscErrorCode make_plan(Mat A, int ghosts, const PetscInt *item, int width, int columns,
                                DenseHalo plan) {
  const int rows = plan->ghost_rows = ghosts * width;
  int copies;
  PetscCall(PetscMPIIntCast((PetscInt64)rows * columns, &copies));
  SCRATCH(PetscInt, row, rows);
  SCRATCH(int, place, rows);
  SCRATCH(int, owner, copies);
  SCRATCH(int, owner_index, copies);
  for (int g = 0; g < rows; g++)
    row[g] = item[g / width] * width + g % width;
  PetscCall(list_needed_rows(A, rows, row, &plan->needed_row, place));
  for (int c = 0; c < copies; c++) {
    owner[c] = c < rows ? layout_owner(&A->columns, row[c]) : owner[c - rows];
    owner_index[c] = place[c % rows] * columns + c / rows;
  }
  const size_t needed = plan->needed_row.bytes / sizeof(int);
  PetscCall(buffer_create(&plan->needed, A->place, needed * columns * sizeof(double)));
  PetscCall(buffer_create(&plan->arrived, A->place, copies * sizeof(double)));
  return halo_create(A->object.comm, 1, copies, owner, owner_index, NULL, &plan->halo);
}

PetscErrorCode dense_halo_begin(Mat A, int ghosts, const PetscInt *item, int width,
                                const Spmm *product, DenseHalo *halo) {
  static const AttachmentKey key = {destroy};
  const Place on = A->place;
  Attachments *attachments;
  PetscCall(mat_pattern_attachments(A, &attachments));
  *halo = attachment_find(*attachments, &key, product->columns);
  if (!*halo) {
    SCOPED_BY(leave) DenseHalo made = NULL;
    PetscCall(PetscNew(&made));
    PetscCall(make_plan(A, ghosts, item, width, product->columns, made));
    *halo = made;
    made = NULL;
    PetscCall(attachment_set(attachments, &key, product->columns, *halo));
  }
  DenseHalo plan = *halo;
  const GatherRowsArgs args = {*product, buffer_read(&plan->needed_row, on),
                               buffer_write(&plan->needed, on)};
  PetscCall(launch(on, &spmm_gather_rows, (int)(plan->needed_row.bytes / sizeof(int)), &args));
  return halo_begin(plan->halo, HALO_TO_COPIES, on, args.gathered);
}

PetscErrorCode dense_halo_end(DenseHalo halo, Place on, Spmm *product) {
  double *arrived = buffer_write(&halo->arrived, on);
  for (size_t c = 0; c < (size_t)product->columns; c++)
    product->x[c] = PetscSafePointerPlusOffset(arrived, c * halo->ghost_rows);
  return halo_end(halo->halo, INSERT_VALUES, arrived);
}
