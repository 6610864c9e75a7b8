/* The DM: what a solver may know of a problem's discretisation. A type of DM is one DMMethod, and
   one entry in DM_METHODS. Solvers use only this table, so a new type needs no change to them. */
#pragma once

#include "vec/vec.h"
#include <petscdmshell.h>

/* The two halves of a copy between global and local vectors. */
typedef struct {
  PetscErrorCode (*begin)(DM dm, Vec from, InsertMode mode, Vec to);
  PetscErrorCode (*end)(DM dm, Vec from, InsertMode mode, Vec to);
} GhostUpdate;

/* A function is NULL if the DM cannot do that: solvers test for it, and public calls refuse. */
typedef struct {
  const char *name;
  size_t data_bytes; /* of dm->data, which starts as zeros */

  /* Life cycle. */
  PetscErrorCode (*create)(DM dm);
  PetscErrorCode (*options)(DM dm);
  PetscErrorCode (*setup)(DM dm);
  PetscErrorCode (*clone)(DM dm, DM *clone);
  PetscErrorCode (*view)(DM dm, PetscViewer viewer); /* to an ASCII viewer, below the header */
  PetscErrorCode (*destroy)(DM dm);                  /* frees what dm->data holds */

  /* Vectors and matrices. The caller attaches the DM to the vectors. */
  PetscErrorCode (*create_global_vector)(DM dm, Vec *global);
  PetscErrorCode (*create_local_vector)(DM dm, Vec *local);
  PetscErrorCode (*create_matrix)(DM dm, Mat *A);
  PetscErrorCode (*create_coloring)(DM dm, ISColoringType type, ISColoring *coloring);
  /* Splits colours where the DM has couplings that its matrix's pattern may lack. */
  PetscErrorCode (*refine_coloring)(DM dm, ISColoring coloring);
  PetscErrorCode (*get_mapping)(DM dm, ISLocalToGlobalMapping *local_to_global);
  PetscErrorCode (*get_layout)(DM dm, const Layout **layout); /* of global vectors */
  const VecHooks *vector_hooks; /* how global vectors are viewed and loaded, if not plainly */
  GhostUpdate global_to_local;
  GhostUpdate local_to_global;
  GhostUpdate local_to_local;

  /* Other levels. The transfers are those of the coarse DM's table. */
  PetscErrorCode (*refine)(DM dm, MPI_Comm comm, DM *fine);
  PetscErrorCode (*coarsen)(DM dm, MPI_Comm comm, DM *coarse);
  PetscErrorCode (*create_interpolation)(DM coarse, DM fine, Mat *interpolation, Vec *scale);
  PetscErrorCode (*create_restriction)(DM coarse, DM fine, Mat *restriction);
  PetscErrorCode (*create_injection)(DM coarse, DM fine, Mat *injection);
  /* Applies the injection that goes with an interpolation, without making its matrix. */
  PetscErrorCode (*inject)(Mat interpolation, Vec fine, Vec coarse);
  /* How often `coarsen` can be repeated, if there is a limit. */
  int (*max_coarsenings)(DM dm);
  /* Coarse grids and operators of the type's own, for -pc_type mg: see multigrid.h. */
  const struct MultigridMethod *multigrid;

  /* Fields. All outputs of the first two are wanted. */
  PetscErrorCode (*create_field_decomposition)(DM dm, PetscInt *count, char ***names, IS **rows,
                                               DM **dms);
  PetscErrorCode (*create_sub_dm)(DM dm, PetscInt count, const PetscInt fields[], IS *rows,
                                  DM *sub);
  int (*block_size)(DM dm); /* how many fields are interlaced in the rows */

  /* Says where a global row lies, for a message: "grid point (3, 7), field omega". */
  PetscErrorCode (*describe_row)(DM dm, PetscInt row, char *text, size_t size);
} DMMethod;

#define DM_METHODS(X) X(shell) X(da) X(composite) X(redundant)
#define DECLARE_DM(name) extern const DMMethod dm_##name;
DM_METHODS(DECLARE_DM)

struct _p_DM {
  struct _p_PetscObject object;
  const DMMethod *method; /* all NULL until a type is set */
  union {
    void *data;        /* the type's own */
    struct Grid *grid; /* that of a DMDA, which only src/dm/da can read */
  };
  bool is_set_up; /* the type's `setup` has run */
  int dimension;
  int refine_level;  /* -da_refine and DMRefine() count here, and DMCoarsen() in the next, */
  int coarsen_level; /* so their difference is the number of coarser DMs known to nest */
  void *context;
  PetscCtxDestroyFn *destroy_context;

  /* The one placement, and the types that agree with it, follow from what was asked for. */
  bool wants_device;
  char *asked_mat_type;
  Place place;
  const char *vec_type;
  const char *mat_type;

  struct Slot *slots;
  struct LevelHook *coarsen_hooks;
  struct LevelHook *refine_hooks;
  struct WorkVector *work_vectors;
};

extern const ObjectClass dm_class;

#define CHECK_DM(argument) CHECK_OBJECT(argument, dm_class)

/* Whether `dm`, which may be NULL, has a function of the table: DM_CAN(pc->dm, coarsen). */
#define DM_CAN(dm, function) ((dm) && (dm)->method->function)

/* Defines a public function that gives one value, which the caller may decline. */
#define DM_GETTER(name, CHECK, Type, expression)                                                   \
  PetscErrorCode name(DM dm, Type *value) {                                                        \
    CHECK(dm);                                                                                     \
    GIVE(value, expression);                                                                       \
    return PETSC_SUCCESS;                                                                          \
  }

/* A new DM, not set up, with the type, prefix, dimension, level, placement and context of `from`.
 */
PetscErrorCode dm_create_like(DM from, DM *like);

/* Whether `dm`, which may be NULL, is known to have this many unknowns. */
bool dm_has_rows(DM dm, PetscInt rows);

/* The `number` hook of a DM's global vectors: it gives them the DM's local numbering. */
PetscErrorCode dm_number_vector(Vec x);

/* A callback slot. Each solver keeps the user's callbacks on the DM, as a plain struct that needs
   no clean-up, under the address of a DMSlotKey of its own. Coarser and finer DMs share that
   struct, and see later changes to it, until they edit it themselves. */
typedef struct {
  size_t bytes;
} DMSlotKey;

/* The struct, or NULL if it was never edited or `dm` is NULL. */
const void *dm_slot(DM dm, const DMSlotKey *key);
/* Sets the pointer at `handle` to the DM's own copy of the struct, which starts as zeros. */
PetscErrorCode dm_slot_edit(DM dm, const DMSlotKey *key, void *handle);
/* Gives `to` those slots of `from` that it lacks. */
PetscErrorCode dm_share_slots(DM from, DM to);

/* For a coarse DM that was not made by DMCoarsen(), but on which the user's callbacks will run. */
PetscErrorCode dm_run_coarsen_hooks(DM fine, DM coarse);

/* What dm_restrict_state() builds on demand for one pair of levels. It starts as zeros. */
typedef struct {
  Mat injection;
  Vec scale;
} StateRestriction;

/* Collective. Takes a problem to the next coarser level. First the state x, unless it is NULL: by
   injection or, for a DM without one, as the weighted mean (P^T x) / (P^T 1), where P is the
   interpolation. Then the user's own data, through the hooks of DMCoarsenHookAdd(). */
PetscErrorCode dm_restrict_state(DM fine, DM coarse, Mat interpolation, StateRestriction *kept,
                                 Vec x, Vec coarse_x);
PetscErrorCode state_restriction_destroy(StateRestriction *kept);

/* The outputs of DMCreateFieldDecomposition(). Any array, and any name or DM, may be NULL. */
typedef struct {
  PetscInt count;
  char **names;
  IS *rows;
  DM *dms;
} FieldDecomposition;
PetscErrorCode field_decomposition_destroy(FieldDecomposition *fields);

/* Collective. The rows of `count` fields, where each node has `block` consecutive rows. */
PetscErrorCode interlaced_field_rows(MPI_Comm comm, const Layout *layout, PetscInt block,
                                     PetscInt count, const PetscInt fields[], IS *rows);
