/* Making a step's result the solution. Exchanging the two vectors' storage costs nothing, and
   exchanging their entries is a tenth of an explicit step. But a program may keep the address of
   the solution's array, as in a second vector on one of its fields. So the storage moves only while
   the program cannot look, and is back in place when TSSolve() returns. */
#include "base/sort.h"
#include "ts/ts.h"

/* Whether the vector has not lent its array, or borrowed it. */
static bool owns_its_storage(Vec x) {
  return !x->owner && !x->placed && !x->loans.count && !x->locks && !x->local_form &&
         !x->insert_mode && !x->buffer.borrowed[ON_HOST] && !x->buffer.borrowed[ON_DEVICE];
}

static bool can_trade_storage(Vec x, Vec y) {
  return owns_its_storage(x) && owns_its_storage(y) && x->place == y->place;
}

static void trade_storage(TS ts) {
  Vec x = ts->u, y = ts->setup.next;
  SWAP(x->buffer, y->buffer);
  x->object.state++;
  y->object.state++;
  ts->setup.is_displaced = !ts->setup.is_displaced;
}

bool ts_shows_steps(TS ts) {
  return ts->has_own_monitor || ts->pre_step || ts->post_step || ts->post_evaluate || ts->events;
}

/* Point functions on a device never have the address. */
static bool may_move(TS ts) {
  return (ts->u->place == ON_DEVICE && ts_has_point_function(ts)) ||
         (ts->run.is_solving && !ts->method->is_implicit && !ts_shows_steps(ts) && !ts->pre_stage &&
          !ts->post_stage);
}

PetscErrorCode ts_exchange_solution(TS ts) {
  if (!may_move(ts) || !can_trade_storage(ts->u, ts->setup.next))
    return VecSwap(ts->u, ts->setup.next);
  trade_storage(ts);
  return PETSC_SUCCESS;
}

PetscErrorCode ts_return_storage(TS ts) {
  if (!ts->setup.is_displaced || !ts->u || !ts->setup.next ||
      !can_trade_storage(ts->u, ts->setup.next))
    return PETSC_SUCCESS;
  const bool is_known = ts->u->object.state == ts->run.known_state;
  trade_storage(ts);
  PetscCall(VecSwap(ts->u, ts->setup.next));
  if (is_known)
    ts->run.known_state = ts->u->object.state;
  return PETSC_SUCCESS;
}
