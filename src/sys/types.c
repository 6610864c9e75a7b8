/* Finding types and functions by name. */
#include "sys/private.h"

#include <strings.h>

/* For what PETSc has and Krill lacks: the nearest of ours, the first that is of the right kind. */
static const struct {
  const char *theirs;
  const char *ours[2];
} substitutes[] = {{" boomeramg amgx hmg bddc hpddm ", {"gamg"}},
                   {" gasm patch ", {"asm"}},
                   {" glee ", {"rk"}},
                   {" pfmg syspfmg smg exotic ", {"mg"}},
                   {" mumps superlu superlu_dist umfpack klu pastix strumpack mkl_pardiso "
                    "mkl_cpardiso cholmod cusparse cudss qr spqr ams ads ",
                    {"petsc", "lu"}},
                   {" spai parms euclid ", {"ilu"}},
                   {" eisenstat kaczmarz ", {"sor"}},
                   {" vpbjacobi ", {"pbjacobi"}},
                   {" dgmres pgmres agmres ", {"gmres"}},
                   {" pipefgmres pipegcr ", {"fgmres"}},
                   {" bicg ibcgs fbcgs fbcgsr pipebcgs cgs qmrcgs tcqmr ", {"bcgs"}},
                   {" groppcg pipecr pipelcg pipeprcg pipecg2 pipecgrr ", {"pipecg"}},
                   {" cr symmlq ", {"minres"}},
                   {" cgne cgls ", {"lsqr"}},
                   {" ncg ", {"qn"}},
                   {" nasm aspin newtonal composite ms ", {"newtonls"}},
                   {" pipefcg ", {"fcg"}},
                   {" nls ntr ntl cg nm bmrm owlqn ", {"lmvm"}},
                   {" bnls bntr bntl bncg bqnls bqnkls bqnktr bqnktl tron gpcg bqpip ", {"blmvm"}},
                   {" kokkos hip viennacl ", {"cuda"}},
                   {" aijkokkos aijhipsparse aijviennacl sellcuda ", {"aijcusparse"}},
                   {" aijmkl aijperm aijsell aijcrl is hypre ", {"aij"}},
                   {" adios matlab ", {"hdf5", "binary"}}};

int count_words(const char *const words[]) {
  int count = 0;
  while (words[count])
    count++;
  return count;
}

static int position(const char *name, const char *const known[], int count) {
  for (int k = 0; name && k < count; k++) {
    if (!strcasecmp(name, known[k]))
      return k;
  }
  return -1;
}

static const char *substitute(const char *name, const char *const known[], int count) {
  char word[64];
  (void)snprintf(word, sizeof word, " %s ", name);
  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(substitutes); s++) {
    for (int choice = 0; choice < 2 && strcasestr(substitutes[s].theirs, word); choice++) {
      if (position(substitutes[s].ours[choice], known, count) >= 0)
        return substitutes[s].ours[choice];
    }
  }
  return NULL;
}

PetscErrorCode word_lookup(MPI_Comm comm, const char *kind, const char *name,
                           const char *const known[], int count, int *index) {
  PetscCheck(name, comm, PETSC_ERR_ARG_NULL, "The %s must not be NULL", kind);
  const int found = position(name, known, count);
  if (found >= 0) {
    *index = found;
    return PETSC_SUCCESS;
  }
  char list[2048] = "";
  const char *nearest = NULL;
  int least = 2 + (int)strlen(name) / 4;
  for (int k = 0; k < count; k++) {
    PetscCall(PetscStrlcat(list, k ? ", " : "", sizeof list));
    PetscCall(PetscStrlcat(list, known[k], sizeof list));
    if (edit_distance(name, known[k]) < least) {
      least = edit_distance(name, known[k]);
      nearest = known[k];
    }
  }
  const char *ours = substitute(name, known, count);
  char advice[256] = "";
  if (ours)
    (void)snprintf(advice, sizeof advice, " The nearest that Krill has is %s.", ours);
  else if (nearest)
    (void)snprintf(advice, sizeof advice, " Did you mean %s?", nearest);
  SETERRQ(comm, PETSC_ERR_ARG_UNKNOWN_TYPE, "Unknown %s '%s'.%s Known: %s", kind, name, advice,
          list);
}

PetscErrorCode type_lookup(MPI_Comm comm, const char *kind, const char *name,
                           const char *const known[], int *index) {
  return word_lookup(comm, kind, name, known, count_words(known), index);
}

struct _n_PetscFunctionList {
  PetscFunctionList next;
  PetscVoidFn *function;
  char *name;
};

PetscErrorCode KrillFunctionListAdd(PetscFunctionList *list, const char name[],
                                    PetscVoidFn *function) {
  CHECK_POINTER(list);
  CHECK_POINTER(name);
  while (*list && strcmp((*list)->name, name) != 0)
    list = &(*list)->next;
  if (!*list) {
    PetscCall(PetscNew(list));
    PetscCall(PetscStrallocpy(name, &(*list)->name));
  }
  (*list)->function = function;
  return PETSC_SUCCESS;
}

PetscErrorCode KrillFunctionListFind(PetscFunctionList list, const char name[], void *function) {
  CHECK_POINTER(name);
  CHECK_POINTER(function);
  while (list && strcmp(list->name, name) != 0)
    list = list->next;
  PetscVoidFn *found = list ? list->function : NULL;
  return PetscMemcpy(function, (void *)&found, sizeof found);
}

PetscErrorCode PetscFunctionListDestroy(PetscFunctionList *list) {
  while (*list) {
    PetscFunctionList first = *list;
    *list = first->next;
    PetscCall(PetscFree2(first->name, first));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode drop_functions(void *list) {
  PetscCall(PetscFunctionListDestroy(list));
  return PetscFree(list);
}

PetscErrorCode KrillObjectComposeFunction(PetscObject object, const char name[],
                                          PetscVoidFn *function) {
  PetscCall(object_check(object, NULL, "object"));
  PetscFunctionList *list = object_attached(object, "functions");
  if (!list) {
    PetscCall(PetscNew(&list));
    PetscCall(object_attach(object, "functions", list, drop_functions));
  }
  return PetscFunctionListAdd(list, name, function);
}

PetscErrorCode KrillObjectQueryFunction(PetscObject object, const char name[], void *function) {
  PetscCall(object_check(object, NULL, "object"));
  const PetscFunctionList *list = object_attached(object, "functions");
  return KrillFunctionListFind(list ? *list : NULL, name, function);
}
