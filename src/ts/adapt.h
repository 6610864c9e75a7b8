/* The adaptor's settings, and what it remembers from step to step. */
#pragma once

#include "ts/ts.h"

#define DEFAULT_DT_MIN 1e-20

typedef PetscErrorCode StageCheck(TSAdapt, TS, PetscReal, Vec, PetscBool *);

/* The exponents of a digital filter: see adapt.c. */
typedef struct {
  double beta[3];
  double alpha[2];
} Filter;

struct _p_TSAdapt {
  struct _p_PetscObject object; /* it has no type until one is chosen */
  TS ts;                        /* holds the adaptor, and is not held by it */
  double safety;
  double reject_safety;
  double least_factor;
  double most_factor; /* 0 for the method's own */
  double failure_factor;
  double dt_min;
  double dt_max;
  PetscInt increase_delay;
  bool always_accept;
  Filter filter;
  StageCheck *check_stage;
  PetscViewer monitor;

  PetscInt steps_to_wait; /* before a step may grow again */
  double errors[2];       /* of the last two steps, the later first */
  double ratios[2];       /* by which they changed the step */
};

#define CHECK_ADAPT(adapt) CHECK_OBJECT(adapt, adapt_class)

/* The chosen type, or else the one that suits the method. */
const char *adapt_type(TSAdapt adapt);
static inline bool adapt_is(TSAdapt adapt, const char *type) {
  return !strcmp(adapt_type(adapt), type);
}
double adapt_most_factor(TSAdapt adapt);
