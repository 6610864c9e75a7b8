/* -pc_type composite: z = B r from several preconditioners B_0 to B_n-1 for the whole system.

       additive                   z = sum of B_i r
       multiplicative             z += B_i (r - P z) from z = 0, for i = 0, ..., n - 1
       symmetric_multiplicative   that, and then the same for i = n - 2, ..., 0 */
#include "ksp/ksp.h"

/* Each PC sits in a solver of type preonly, through which its failures reach the whole. */
typedef struct {
  KSP solver;
  uint64_t lent; /* the identity of the matrix that it last got from the whole */
} Part;

typedef struct {
  PCCompositeType type;
  int count;
  Part *parts;
  bool has_read_list;
  Vec residual;
  Vec correction;
} Composite;

static bool has_own_operators(const Part *part) {
  Mat P = part->solver->pc->P;
  return P && P->object.id != part->lent;
}

static PetscErrorCode connect_part(PC pc, Part *part) {
  PC inner = part->solver->pc;
  if (has_own_operators(part))
    return PETSC_SUCCESS;
  PetscCall(PCSetDM(inner, pc->dm));
  inner->rediscretize = pc->rediscretize;
  part->lent = pc->P->object.id;
  return PCSetOperators(inner, pc->A, pc->P);
}

static PetscErrorCode setup(PC pc, __attribute__((unused)) bool new_pattern) {
  Composite *c = pc->data;
  PetscCheck(c->count > 0, pc->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The composite PC has no parts: give -pc_composite_pcs, or call PCCompositeAddPCType");
  for (int k = 0; k < c->count; k++)
    PetscCall(connect_part(pc, &c->parts[k]));
  return c->residual ? PETSC_SUCCESS : MatCreateVecs(pc->P, &c->correction, &c->residual);
}

static PetscErrorCode setup_inner(PC pc) {
  const Composite *c = pc->data;
  for (int k = 0; k < c->count; k++)
    PetscCall(pc_inner_setup(pc, c->parts[k].solver));
  return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, bool transpose, Vec r, Vec z) {
  const Composite *c = pc->data;
  const bool adds = c->type == PC_COMPOSITE_ADDITIVE;
  const int steps = c->type == PC_COMPOSITE_SYMMETRIC_MULTIPLICATIVE ? 2 * c->count - 1 : c->count;
  for (int step = 0; step < steps; step++) {
    const int turn = transpose ? steps - 1 - step : step;
    KSP solver = c->parts[turn < c->count ? turn : steps - 1 - turn].solver;
    if (step == 0) {
      PetscCall(pc_inner_apply(pc, solver, transpose, r, z));
      continue;
    }
    if (!adds)
      PetscCall(mat_multiply_add(pc->use_A ? pc->A : pc->P, transpose, -1, z, r, c->residual));
    PetscCall(pc_inner_apply(pc, solver, transpose, adds ? r : c->residual, c->correction));
    PetscCall(VecAXPY(z, 1, c->correction));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode add_listed(PC pc, const char *list) {
  SCOPED char *copy = NULL;
  char *rest;
  PetscCall(PetscStrallocpy(list, &copy));
  for (char *type = strtok_r(copy, ",", &rest); type; type = strtok_r(NULL, ",", &rest))
    PetscCall(PCCompositeAddPCType(pc, type));
  return PETSC_SUCCESS;
}

static PetscErrorCode options(PC pc) {
  Composite *c = pc->data;
  PCCompositeType type = c->type;
  const char *list = NULL;
  PetscCall(option_enum(pc, "-pc_composite_type",
                        "additive, multiplicative or symmetric_multiplicative", PCCompositeTypes,
                        &type, NULL));
  PetscCall(PCCompositeSetType(pc, type));
  PetscCall(option_string(pc, "-pc_composite_pcs", "The types of the parts, with commas between",
                          &list, NULL));
  if (list && !c->has_read_list) {
    c->has_read_list = true;
    PetscCall(add_listed(pc, list));
  }
  for (int k = 0; k < c->count; k++)
    PetscCall(PCSetFromOptions(c->parts[k].solver->pc));
  return PETSC_SUCCESS;
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const Composite *c = pc->data;
  PetscCall(PetscViewerASCIIPrintf(viewer, "Composite PC type - %s\n", PCCompositeTypes[c->type]));
  PetscCall(PetscViewerASCIIPrintf(viewer, "PCs on composite preconditioner follow\n"));
  for (int k = 0; k < c->count; k++)
    PetscCall(PCView(c->parts[k].solver->pc, viewer));
  return PETSC_SUCCESS;
}

static PetscErrorCode reset(PC pc) {
  Composite *c = pc->data;
  for (int k = 0; k < c->count; k++) {
    if (c->parts[k].lent && !has_own_operators(&c->parts[k]))
      PetscCall(KSPReset(c->parts[k].solver));
  }
  return DESTROY_ALL(&c->residual, &c->correction);
}

static PetscErrorCode destroy(PC pc) {
  Composite *c = pc->data;
  while (c->count > 0)
    PetscCall(KSPDestroy(&c->parts[--c->count].solver));
  return PetscFree(c->parts);
}

const PCMethod pc_composite = {
    .name = PCCOMPOSITE,
    .data_bytes = sizeof(Composite),
    .options = options,
    .setup = setup,
    .setup_inner = setup_inner,
    .apply = apply,
    .view = view,
    .reset = reset,
    .destroy = destroy,
};

PetscErrorCode PCCompositeSetType(PC pc, PCCompositeType type) {
  TO_SET(Composite, c, pc, pc_data(pc, &pc_composite));
  CHECK_ENUM(type, PC_COMPOSITE_ADDITIVE, PC_COMPOSITE_SCHUR);
  PetscCheck(type < PC_COMPOSITE_SPECIAL, pc->object.comm, PETSC_ERR_SUP,
             "composite has no type %s: use additive, multiplicative or symmetric_multiplicative",
             PCCompositeTypes[type]);
  pc->built.count += c->type != type; /* so that estimates of its spectrum are renewed */
  c->type = type;
  return PETSC_SUCCESS;
}

PetscErrorCode PCCompositeAddPC(PC pc, PC part) {
  TO_SET(Composite, c, pc, pc_data(pc, &pc_composite));
  CHECK_OBJECT(part, pc_class);
  CHECK_SAME_COMM(pc, part);
  PetscCheck(part != pc, pc->object.comm, PETSC_ERR_ARG_IDN, "A PC cannot be a part of itself");
  TEMPORARY(KSP, solver);
  char suffix[32];
  PetscCall(PetscSNPrintf(suffix, sizeof suffix, "sub_%d_", c->count));
  PetscCall(pc_inner_create(pc, pc->object.comm, suffix, &solver));
  PetscCall(KSPSetPC(solver, part));
  PetscCall(object_adopt(pc, part, suffix));
  part->only_double |= pc->only_double;
  PetscCall(GROW(c->parts, c->count + 1));
  c->parts[c->count] = (Part){0};
  pc->built.done = false;
  return object_assign(&c->parts[c->count++].solver, solver);
}

PetscErrorCode PCCompositeAddPCType(PC pc, PCType type) {
  TO_SET(Composite, c, pc, pc_data(pc, &pc_composite));
  TEMPORARY(PC, part);
  PetscCall(PCCreate(pc->object.comm, &part));
  PetscCall(PCSetType(part, type));
  return PCCompositeAddPC(pc, part);
}

PetscErrorCode PCCompositeGetPC(PC pc, PetscInt index, PC *part) {
  PetscCall(pc_check_type(pc, &pc_composite));
  CHECK_POINTER(part);
  const Composite *c = pc->data;
  PetscCheck(index >= 0 && index < c->count, pc->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "There is no part %" PetscInt_FMT ": the composite PC has %d", index, c->count);
  *part = c->parts[index].solver->pc;
  return PETSC_SUCCESS;
}

PC_GETTER(PCCompositeGetType, pc_composite, Composite, PCCompositeType, type)
PC_GETTER(PCCompositeGetNumberPC, pc_composite, Composite, PetscInt, count)
