/* Parts of a vector: sub-vectors, concatenation and permutation. */
#include "vec/private.h"

/* The scatter that last took an index set's entries from a vector, kept on the set. */
typedef struct {
  VecScatter scatter; /* NULL if every rank takes one contiguous range of its own entries */
  bool is_made;
  MPI_Comm comm;
  uint64_t signature;
  uint64_t state;
  PetscInt *list; /* a copy, if the set's list is the program's own, which may change at any time */
} Selection;

static PetscErrorCode selection_destroy(void *data) {
  Selection *selection = data;
  PetscCall(VecScatterDestroy(&selection->scatter));
  return PetscFree2(selection->list, selection);
}

static bool selection_fits(const Selection *selection, Vec x, IS is) {
  size_t bytes;
  const PetscInt *borrowed = is_borrowed_list(is, &bytes);
  return selection->is_made && selection->comm == x->object.comm &&
         selection->signature == x->layout.signature && selection->state == is->object.state &&
         (!borrowed || !memcmp(selection->list, borrowed, bytes));
}

/* A set on one rank may select from a distributed vector, so the part's layout is made afresh. */
static PetscErrorCode part_layout(Vec x, IS is, Layout *layout) {
  if (is->object.ranks != x->object.ranks)
    return layout_create(x->object.comm, is->layout.local, PETSC_DECIDE, is->layout.block, layout);
  layout_copy(&is->layout, layout);
  return PETSC_SUCCESS;
}

/* Whether this rank's indices are *first, *first + 1, ... An empty list leaves *first alone. */
static bool is_contiguous(IS is, PetscInt *first) {
  const int count = is->index ? is->layout.local : PetscMin(is->layout.local, 2);
  for (int k = 1; k < count; k++) {
    if (is_at(is, k) != is_at(is, 0) + k)
      return false;
  }
  if (count)
    *first = is_at(is, 0);
  return true;
}

static PetscErrorCode selection_for(Vec x, IS is, const Layout *layout, VecScatter *scatter) {
  Selection *selection = object_attached(is, "selection");
  if (!selection) {
    PetscCall(PetscNew(&selection));
    PetscCall(object_attach(is, "selection", selection, selection_destroy));
  }
  bool stale = !selection_fits(selection, x, is);
  PetscCall(comm_any(x->object.comm, &stale));
  if (stale) {
    selection->is_made = false;
    PetscCall(vec_check_indices(x, is));
    PetscCall(VecScatterDestroy(&selection->scatter));
    PetscInt first = x->layout.first;
    bool scattered = !is_contiguous(is, &first) || first < x->layout.first ||
                     first + is->layout.local > x->layout.first + x->layout.local;
    PetscCall(comm_any(x->object.comm, &scattered));
    if (scattered) {
      TEMPORARY(Vec, model);
      PetscCall(vec_create_window(x->object.comm, layout, &model));
      PetscCall(VecScatterCreate(x, is, model, NULL, &selection->scatter));
    }
    PetscCall(PetscFree(selection->list));
    size_t bytes;
    const PetscInt *borrowed = is_borrowed_list(is, &bytes);
    if (borrowed)
      PetscCall(keep_list(bytes, borrowed, PETSC_COPY_VALUES, &selection->list));
    selection->is_made = true;
    selection->comm = x->object.comm;
    selection->signature = x->layout.signature;
    selection->state = is->object.state;
  }
  *scatter = selection->scatter;
  return PETSC_SUCCESS;
}

static PetscErrorCode drop_scatter(void *data) {
  return VecScatterDestroy(&(VecScatter){data});
}

PetscErrorCode VecGetSubVector(Vec x, IS is, Vec *part) {
  CHECK_VEC(x);
  CHECK_IS(is);
  CHECK_POINTER(part);
  SCOPED_BY(layout_destroy) Layout layout = {0};
  VecScatter scatter;
  PetscCall(part_layout(x, is, &layout));
  PetscCall(selection_for(x, is, &layout, &scatter));
  PetscCall(vec_create_window(x->object.comm, &layout, part));
  if (scatter) {
    /* The entries go back the way they came, whatever becomes of the set. */
    PetscCall(PetscObjectReference((PetscObject)scatter));
    PetscCall(object_attach(*part, "scatter", scatter, drop_scatter));
    vec_move(*part, x->place);
    PetscCall(vec_scatter(scatter, x, *part, INSERT_VALUES, SCATTER_FORWARD));
    (*part)->opened_state = (*part)->object.state;
  } else {
    const PetscInt first = is->layout.local ? is_at(is, 0) : x->layout.first;
    PetscCall(vec_window_open(*part, x, (int)(first - x->layout.first)));
  }
  (*part)->locks = x->locks > 0;
  return PETSC_SUCCESS;
}

PetscErrorCode VecRestoreSubVector(Vec x, IS is, Vec *part) {
  CHECK_VEC_SIZED(x);
  CHECK_IS(is);
  CHECK_POINTER(part);
  CHECK_VEC_SIZED(*part);
  PetscCall(vec_end_loans(*part));
  CHECK_VEC(*part);
  if ((*part)->owner) {
    PetscCall(vec_window_close(*part));
    return VecDestroy(part);
  }
  VecScatter scatter = object_attached(*part, "scatter");
  PetscCheck(scatter, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Argument part did not come from VecGetSubVector()");
  bool changed = (*part)->object.state != (*part)->opened_state;
  PetscCall(comm_any(x->object.comm, &changed));
  if (changed)
    PetscCall(vec_scatter(scatter, *part, x, INSERT_VALUES, SCATTER_REVERSE));
  return VecDestroy(part);
}

static PetscErrorCode scatter_once(Vec x, IS from, Vec y, IS to) {
  TEMPORARY(VecScatter, scatter);
  PetscCall(VecScatterCreate(x, from, y, to, &scatter));
  return vec_scatter(scatter, x, y, INSERT_VALUES, SCATTER_FORWARD);
}

PetscErrorCode VecConcatenate(PetscInt count, const Vec parts[], Vec *x, IS *sets[]) {
  CHECK_POINTER(x);
  PetscCheck(count > 0 && parts, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Argument parts must hold at least one vector");
  PetscInt64 total = 0;
  for (PetscInt k = 0; k < count; k++) {
    CHECK_VEC(parts[k]);
    CHECK_SAME_COMM(parts[k], parts[0]);
    total += parts[k]->layout.global;
  }
  MPI_Comm comm = parts[0]->object.comm;
  PetscInt size;
  PetscCall(PetscIntCast(total, &size));
  PetscCall(vec_create_beside(parts[0], comm, PETSC_DECIDE, size, x));
  if (sets)
    PetscCall(PetscCalloc1(count, sets));
  for (PetscInt k = 0, start = 0; k < count; start += parts[k++]->layout.global) {
    TEMPORARY(IS, is);
    PetscCall(ISCreateStride(comm, parts[k]->layout.local, start + parts[k]->layout.first, 1, &is));
    PetscCall(ISSetBlockSize(is, parts[k]->layout.block));
    PetscCall(scatter_once(parts[k], NULL, *x, is));
    if (sets)
      PetscCall(object_assign(&(*sets)[k], is));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode VecPermute(Vec x, IS is, PetscBool inverse) {
  CHECK_IS(is);
  return scatter_once(x, inverse ? NULL : is, x, inverse ? is : NULL);
}

PetscErrorCode VecISSet(Vec x, IS is, PetscScalar value) {
  CHECK_VEC_IN_PLACE(x);
  CHECK_IS(is);
  PetscCall(vec_prepare(x, ON_HOST, true));
  double *entries = vec_update(x, ON_HOST);
  for (int k = 0; k < is->layout.local; k++) {
    if (layout_owns(&x->layout, is_at(is, k)))
      entries[is_at(is, k) - x->layout.first] = value;
  }
  return vec_refresh_held_arrays(x);
}

/* to = alpha from, or to += alpha from, between `part` and the listed entries of `full`. */
static PetscErrorCode move_listed(Vec full, IS is, Vec part, bool forward, bool adds,
                                  double alpha) {
  CHECK_IS(is);
  Vec from = forward ? part : full;
  Vec to = forward ? full : part;
  CHECK_VEC(from);
  CHECK_VEC_IN_PLACE(to);
  PetscCheck(is->layout.local == part->layout.local, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The index set has %d indices on this rank, but the part has %d entries",
             is->layout.local, part->layout.local);
  for (int k = 0; k < is->layout.local; k++)
    PetscCheck(is_at(is, k) < 0 || layout_owns(&full->layout, is_at(is, k)), PETSC_COMM_SELF,
               PETSC_ERR_ARG_OUTOFRANGE,
               "This rank does not own entry %" PetscInt_FMT ": use a VecScatter", is_at(is, k));
  PetscCall(vec_prepare(from, ON_HOST, true));
  PetscCall(vec_prepare(to, ON_HOST, true));
  const double *source = vec_read(from, ON_HOST);
  double *target = vec_update(to, ON_HOST);
  for (int k = 0; k < is->layout.local; k++) {
    const PetscInt i = is_at(is, k) - full->layout.first;
    if (is_at(is, k) >= 0)
      target[forward ? i : k] =
          (adds ? target[forward ? i : k] : 0) + alpha * source[forward ? k : i];
  }
  return vec_refresh_held_arrays(to);
}

PetscErrorCode VecISAXPY(Vec full, IS is, PetscScalar alpha, Vec part) {
  return move_listed(full, is, part, true, true, alpha);
}

PetscErrorCode VecISCopy(Vec full, IS is, ScatterMode direction, Vec part) {
  CHECK_ENUM(direction, SCATTER_FORWARD, SCATTER_REVERSE);
  return move_listed(full, is, part, direction == SCATTER_FORWARD, false, 1);
}
