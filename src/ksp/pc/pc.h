/* What a preconditioner is made of. A type is one file with one PCMethod, and one line in the list
   PC_METHODS below. */
#pragma once

#include "solver/solver.h"
#include <petscksp.h>

/* Any function but `apply` may be NULL. Vectors have been checked, and are distinct. */
typedef struct {
  const char *name;
  size_t data_bytes;    /* of pc->data */
  const void *defaults; /* its first contents; NULL for zeros */
  bool direct;          /* it solves exactly, so a large residual is a failure */
  /* Sets those defaults that are not constants. */
  PetscErrorCode (*create)(PC pc);
  /* Reads the type's options. */
  PetscErrorCode (*options)(PC pc);
  /* Builds from pc->P; called only when that has changed. `new_pattern` is true the first time, and
     false when only the values differ. `reset` has run if the sizes differ. */
  PetscErrorCode (*setup)(PC pc, bool new_pattern);
  /* Sets up inner solvers, with pc_inner_setup, once the user has been able to configure them. */
  PetscErrorCode (*setup_inner)(PC pc);
  /* z = B r or z = B' r. The old contents of z mean nothing. */
  PetscErrorCode (*apply)(PC pc, bool transpose, Vec r, Vec z);
  /* The same for all columns of the dense R and Z at once. */
  PetscErrorCode (*apply_many)(PC pc, bool transpose, Mat R, Mat Z);
  /* Does x += B (b - P x), `steps` times. With `zero_guess`, the old contents of x mean nothing. */
  PetscErrorCode (*relax)(PC pc, Vec b, Vec x, int steps, bool zero_guess);
  /* Whether, as set up, it multiplies by a vector or, if *diagonal is NULL, by *scale. */
  bool (*is_diagonal)(PC pc, Vec *diagonal, double *scale);
  /* The PC that does the work, if this one only hands vectors on to it; else NULL. */
  PC (*delegate)(PC pc);
  /* For a type that chooses the Krylov method too: runs an outermost solve in place of
     ksp_default_driver. Such a type takes any shape of matrix, and tests the true residual. */
  PetscErrorCode (*drive)(KSP ksp);
  /* What the type has learnt from earlier solves, for a checkpoint to save, or to restore before
     the first set-up. */
  double *(*numbers)(PC pc, int *count);
  /* Prints the settings to an ASCII viewer that is already indented. */
  PetscErrorCode (*view)(PC pc, PetscViewer viewer);
  /* Frees what `setup` built, perhaps nothing, and keeps the settings. */
  PetscErrorCode (*reset)(PC pc);
  /* Frees the rest, but not pc->data itself. `reset` has just run. */
  PetscErrorCode (*destroy)(PC pc);
} PCMethod;

/* How to make the operator anew on another grid. `state` is the point of linearisation on that
   grid, or NULL for a linear problem. */
typedef struct {
  PetscErrorCode (*build)(void *context, DM grid, Vec state, Mat A); /* NULL if there is no way */
  void *context;
  Vec state; /* on the fine grid; not owned */
} Rediscretization;

/* How the solves have fared since every part was last made anew (auto/wear.h). */
typedef struct {
  uint64_t setup;              /* which one that was, as built.count */
  double iterations_per_digit; /* of the first solve */
  double extra_iterations;     /* that later ones took */
} Wear;

enum { CAUSE_LENGTH = 400 };

struct _p_PC {
  struct _p_PetscObject object;
  const PCMethod *method;
  void *data;
  Mat A;
  Mat P;
  DM dm;
  Rediscretization rediscretize;
  bool serves_time_steps; /* so its matrices are shifted */
  struct {
    int dimension;
    PetscInt nodes;
    double *values; /* NULL unless PCSetCoordinates was called */
  } coordinates;
  PetscBool use_A;
  PetscBool reuse;
  bool only_double;  /* -pc_precision double; inner solvers inherit it */
  bool frozen;       /* it lies inside a preconditioner that is being reused */
  bool is_outermost; /* it serves a KSP that is no part of another preconditioner */
  bool renewing;     /* this set-up may keep nothing from earlier matrices */
  bool in_use;       /* a solve is under way, so it must stay as it is */
  bool from_options; /* PCSetFromOptions was called, so inner solvers read their options too */
  bool options_due;  /* it was called before the type was known */

  /* The matrix that the last set-up saw. */
  struct {
    bool done;
    bool inner_done;
    bool failed;
    bool keeps_old_parts; /* it, or a solver inside it, has parts made for an earlier matrix */
    uint64_t id;
    uint64_t state;
    uint64_t pattern;
    uint64_t layout;
    int block;
    int place;
    uint64_t count; /* rises with every set-up */
  } built;
  Wear wear;

  PCFailedReason failure;
  char cause[CAUSE_LENGTH];
};

extern const ObjectClass pc_class;

/* pc->data if the PC has this type, else NULL. */
static inline void *pc_data(PC pc, const PCMethod *method) {
  return pc->method == method ? pc->data : NULL;
}

/* Whether the PC may store single precision, where that costs nothing. */
static inline bool pc_may_round(PC pc) {
  return !pc->only_double;
}

/* Refuses anything but a PC of this type. */
PetscErrorCode pc_check_type(PC pc, const PCMethod *method);

/* Opens a setter, and declares `name` from `data`. That is NULL for a PC of another type, for which
   the setter does nothing: as in PETSc, since an option may have changed the type. */
#define TO_SET(Type, name, pc, data)                                                               \
  CHECK_OBJECT(pc, pc_class);                                                                      \
  Type *name = data;                                                                               \
  if (!name)                                                                                       \
  return PETSC_SUCCESS

/* Sets a setting; if that changes it, the PC must be built anew. */
#define CHANGE(pc, setting, value)                                                                 \
  ((setting) == (value) ? PETSC_SUCCESS : ((setting) = (value), pc_invalidate(pc)))

/* Define a public function that only reads or writes one field of a type's data. */
#define PC_GETTER(name, method, Data, Type, field)                                                 \
  CHECKED_GETTER(name, PC, pc, PetscCall(pc_check_type(pc, &(method))), Type,                      \
                 ((Data *)pc->data)->field)
#define PC_SETTER(name, method, Data, Type, field)                                                 \
  PetscErrorCode name(PC pc, Type value) {                                                         \
    TO_SET(Data, data, pc, pc_data(pc, &(method)));                                                \
    data->field = value;                                                                           \
    return PETSC_SUCCESS;                                                                          \
  }

/* Records, on any one rank, that a set-up or an application has failed, as in "zero pivot in row
   7". Go on to return PETSC_SUCCESS, through all collective calls: the interface tells the other
   ranks, and never applies a PC whose set-up failed. */
__attribute__((format(printf, 3, 4))) void pc_fail(PC pc, PCFailedReason reason, const char *format,
                                                   ...);

/* Makes the next PCSetUp start afresh, as after a change of settings. */
PetscErrorCode pc_invalidate(PC pc);

/* PCSetUp without the reduction that looks for writes to a matrix's blocks, for inner solvers. */
PetscErrorCode pc_setup(PC pc);
/* Sets it up again from the same matrix, without the parts that it kept from earlier ones. */
PetscErrorCode pc_renew(PC pc);
/* PCApply without checks or set-up. */
PetscErrorCode pc_apply(PC pc, bool transpose, Vec r, Vec z);
/* Refuses dense matrices that do not fit Out = inv(op(A)) In. */
PetscErrorCode pc_check_columns(Mat A, bool transpose, Mat In, Mat Out);
/* An `apply_many` that goes column by column. */
PetscErrorCode pc_apply_columns(PC pc, bool transpose, Mat R, Mat Z);

/* Makes a solver for use inside `pc`, of type preonly, with the prefix of `pc` followed by
   `suffix`. It is indented, skips the checks on the true residual, and is silent about failure.
   Give it defaults, then operators. */
PetscErrorCode pc_inner_create(PC pc, MPI_Comm comm, const char *suffix, KSP *inner);
/* Gives it operators and, if `is_new` and `pc` has read its options, lets it read its own. */
PetscErrorCode pc_inner_connect(PC pc, KSP inner, Mat A, Mat P, bool is_new);
/* KSPSetUp with KSPSetUpOnBlocks, and KSPSolve or KSPSolveTranspose. A failure, other than running
   out of iterations, becomes a failure of `pc`. */
PetscErrorCode pc_inner_setup(PC pc, KSP inner);
PetscErrorCode pc_inner_solve(PC pc, KSP inner, bool transpose, Vec b, Vec x);
/* The same where the old contents of x mean nothing. */
PetscErrorCode pc_inner_apply(PC pc, KSP inner, bool transpose, Vec b, Vec x);
/* Views an inner solver, indented. If it has fewer ranks than `pc`, that of rank 0 is shown. */
PetscErrorCode pc_inner_view(PC pc, KSP inner, PetscViewer viewer);

/* Whether it was built from P as that is now. */
bool pc_is_current(PC pc);
/* Whether it is a direct solver, built from A as that is now. */
bool pc_is_exact_inverse(PC pc);
/* Collective. Gives all ranks the failure of the first that has one, and keeps_old_parts if any
 * has. */
PetscErrorCode pc_agree_on_failure(PC pc);

/* clang-format off */
#define PC_METHODS(X) \
  X(none) X(jacobi) X(pbjacobi) X(bjacobi) X(sor) X(ilu) X(icc) X(lu) X(cholesky) X(svd) X(asm) \
  X(fieldsplit) X(redundant) X(ksp) X(shell) X(mg) X(gamg) X(multicolor) X(auto) X(mat) \
  X(composite) X(lsc) X(telescope)
/* clang-format on */
#define DECLARE_PC(name) extern const PCMethod pc_##name;
PC_METHODS(DECLARE_PC)

PetscErrorCode pc_set_method(PC pc, const PCMethod *method);
/* Gives a PC that has no type the default for its matrix. */
PetscErrorCode pc_choose_type(PC pc);
