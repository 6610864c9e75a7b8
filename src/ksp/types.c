/* From a type's name to its method, for KSP and PC, with the types that users register. */
#include "base/text.h"
#include "ksp/ksp.h"
#include "ksp/pc/stand_in.h"
#include "sys/options.h"

#define NAME(name) #name,
#define KSP_METHOD(name) &ksp_##name,
#define PC_METHOD(name) &pc_##name,

Registry ksp_types = {.kind = "KSP type",
                      .names = {KSP_METHODS(NAME) KSPNONE},
                      .methods = {KSP_METHODS(KSP_METHOD) & ksp_preonly}};
Registry pc_types = {.kind = "PC type",
                     .names = {PC_METHODS(NAME) PCHYPRE, PCML},
                     .methods = {PC_METHODS(PC_METHOD) & pc_gamg, &pc_gamg}};

PetscErrorCode KSPRegister(const char name[], PetscErrorCode (*create)(KSP)) {
  return registry_add(&ksp_types, name, (PetscVoidFn *)create);
}

PetscErrorCode PCRegister(const char name[], PetscErrorCode (*create)(PC)) {
  return registry_add(&pc_types, name, (PetscVoidFn *)create);
}

PetscErrorCode ksp_set_method(KSP ksp, const KSPMethod *method) {
  if (ksp->method == method)
    return PETSC_SUCCESS;
  PetscCall(ksp_release_work(ksp));
  PetscCall(type_data_renew(method->data_bytes, method->defaults, &ksp->data));
  ksp->method = method;
  ksp->object.type = method->name;
  ksp->setup.seen[0] = 0;
  return PETSC_SUCCESS;
}

PetscErrorCode pc_set_method(PC pc, const PCMethod *method) {
  if (pc->method == method)
    return PETSC_SUCCESS;
  PetscCall(pc_invalidate(pc));
  if (pc->method && pc->method->destroy)
    PetscCall(pc->method->destroy(pc));
  PetscCall(PetscFree(pc->data));
  pc->method = NULL;
  if (!method)
    return PETSC_SUCCESS;
  PetscCall(type_data_renew(method->data_bytes, method->defaults, &pc->data));
  pc->method = method;
  pc->object.type = method->name;
  return method->create ? method->create(pc) : PETSC_SUCCESS;
}

PetscErrorCode KSPSetType(KSP ksp, KSPType type) {
  int k;
  CHECK_OBJECT(ksp, ksp_class);
  CHECK_POINTER(type);
  PetscCheck(!ksp->run.solving, ksp->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The type of a KSP cannot change in the middle of a solve");
  PetscCall(type_lookup(ksp->object.comm, ksp_types.kind, type, ksp_types.names, &k));
  ksp->settings.type_given = true;
  if (!ksp_types.create[k])
    PetscCall(ksp_set_method(ksp, ksp_types.methods[k]));
  else if (ksp->object.type != ksp_types.names[k])
    PetscCall(((PetscErrorCode(*)(KSP))ksp_types.create[k])(ksp));
  ksp->object.type = ksp_types.names[k];
  return PETSC_SUCCESS;
}

PetscErrorCode PCSetType(PC pc, PCType type) {
  int k;
  CHECK_OBJECT(pc, pc_class);
  CHECK_POINTER(type);
  PetscCall(type_lookup(pc->object.comm, pc_types.kind, type, pc_types.names, &k));
  if (pc_stands_in(pc) && pc->object.type == pc_types.names[k])
    return PETSC_SUCCESS; /* PCHYPRESetType may have chosen another method */
  if (!pc_types.create[k]) {
    PetscCall(pc_set_method(pc, pc_types.methods[k]));
  } else if (pc->object.type != pc_types.names[k]) {
    PetscCall(pc_set_method(pc, NULL));
    PetscCall(pc_set_method(pc, &pc_shell));
    PetscCall(((PetscErrorCode(*)(PC))pc_types.create[k])(pc));
  }
  pc->object.type = pc_types.names[k];
  return PETSC_SUCCESS;
}
