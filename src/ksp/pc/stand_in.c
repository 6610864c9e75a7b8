#include "ksp/pc/stand_in.h"
#include "sys/report.h"

/* The parts of hypre that PCHYPRESetType names, and our method of each kind. */
static const char *const hypre_names[] = {"boomeramg", "euclid", "pilut", "ilu", "parasails", NULL};
static const PCMethod *const hypre_methods[] = {&pc_gamg, &pc_ilu, &pc_ilu, &pc_ilu, &pc_jacobi};
static const char part_key[] = "part of hypre";

/* A type that a user has registered under the name is a shell. */
static bool stands_in_for(PC pc, PCType package) {
  return pc->method && pc->method != &pc_shell && !strcmp(pc->object.type, package);
}

bool pc_stands_in(PC pc) {
  return stands_in_for(pc, PCHYPRE) || stands_in_for(pc, PCML);
}

PetscErrorCode PCHYPRESetType(PC pc, const char name[]) {
  CHECK_OBJECT(pc, pc_class);
  if (!stands_in_for(pc, PCHYPRE))
    return PETSC_SUCCESS;
  int part;
  PCType type = pc->object.type;
  PetscCall(type_lookup(pc->object.comm, "hypre type", name, hypre_names, &part));
  PetscCall(pc_set_method(pc, hypre_methods[part]));
  pc->object.type = type;
  return object_attach(pc, part_key, (void *)hypre_names[part], NULL);
}

PetscErrorCode PCHYPREGetType(PC pc, const char *name[]) {
  CHECK_OBJECT(pc, pc_class);
  CHECK_POINTER(name);
  *name = NULL;
  if (stands_in_for(pc, PCHYPRE))
    *name = pc->method == hypre_methods[0] ? hypre_names[0] : object_attached(pc, part_key);
  return PETSC_SUCCESS;
}

PetscErrorCode pc_stand_in_options(PC pc) {
  const char *name = NULL;
  if (stands_in_for(pc, PCHYPRE))
    PetscCall(option_string(
        pc, "-pc_hypre_type",
        "Part of hypre to stand in for: boomeramg, euclid, pilut, ilu, parasails", &name, NULL));
  return name ? PCHYPRESetType(pc, name) : PETSC_SUCCESS;
}

void pc_stand_in_notice(PC pc) {
  if (pc_stands_in(pc))
    notice(
        NOTICE_PC_STAND_IN,
        "its own %s stands in for %s, which it does not have. Options that tune %s have no effect.",
        pc->method->name, pc->object.type, pc->object.type);
}

PetscErrorCode pc_stand_in_view(PC pc, PetscViewer viewer) {
  return pc_stands_in(pc) ? PetscViewerASCIIPrintf(viewer, "Krill's %s stands in for %s\n",
                                                   pc->method->name, pc->object.type)
                          : PETSC_SUCCESS;
}
