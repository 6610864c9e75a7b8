/* Lists of callbacks, such as monitors, and the history of a solver's residual norms. */
#pragma once

#include "sys/options.h"

/* A list of functions, each of which owns its context. */
typedef struct Callback {
  PetscVoidFn *function;
  void *context;
  PetscCtxDestroyFn *destroy;
  struct Callback *next;
} Callback;

/* Adds a callback unless the list has it. */
PetscErrorCode callback_add(Callback **list, PetscVoidFn *function, void *context,
                            PetscCtxDestroyFn *destroy);
bool callbacks_hold(const Callback *list, PetscVoidFn *function);
PetscErrorCode callbacks_clear(Callback **list);
/* Define the public functions that add to one of an object's lists, and that empty it. */
#define CALLBACK_ADDER(name, Object, class_of, Function, list)                                     \
  PetscErrorCode name(Object self, Function *function, void *context,                              \
                      PetscCtxDestroyFn *destroy) {                                                \
    PetscCall(object_check(self, &(class_of), "1"));                                               \
    return callback_add(&self->list, (PetscVoidFn *)function, context, destroy);                   \
  }
#define CALLBACK_CANCELLER(name, Object, class_of, list)                                           \
  PetscErrorCode name(Object self) {                                                               \
    PetscCall(object_check(self, &(class_of), "1"));                                               \
    return callbacks_clear(&self->list);                                                           \
  }
static inline const Callback *callback_at(const Callback *list, int position) {
  for (; list && position > 0; position--)
    list = list->next;
  return list;
}
/* Calls each function, which has this type, with the given arguments and then its context. A
   function may empty the list, so no entry is kept across a call. */
#define CALL_EACH(Function, list, ...)                                                             \
  for (int k = 0; callback_at(list, k); k++)                                                       \
  PetscCall(                                                                                       \
      ((Function *)callback_at(list, k)->function)(__VA_ARGS__, callback_at(list, k)->context))
/* If the option is given, adds `function` to the list, if any, with the option's viewer. */
#define option_callback(object, name, help, list, function)                                        \
  callback_from_option(object, name, help, list, (PetscVoidFn *)(function))
PetscErrorCode callback_from_option(const void *object, const char *name, const char *help,
                                    Callback **list, PetscVoidFn *function);
/* The viewer of a callback that was added so, or NULL. */
PetscViewer callback_viewer(const Callback *callback);

/* Residual norms, each with a count of linear iterations. */
typedef struct {
  double *norms; /* NULL if none are wanted */
  PetscInt *its; /* may be NULL */
  PetscInt count;
  PetscInt room;
  bool owned;
  bool grows;
  bool resets; /* at each solve */
} History;

/* Starts anew, in the user's arrays if there are any; with no limit if `room` is negative. */
PetscErrorCode history_start(History *history, double *norms, PetscInt *its, PetscCount room,
                             bool resets);
PetscErrorCode history_record(History *history, double norm, PetscInt its);
PetscErrorCode history_free(History *history);
