/* Operations on single fields of a vector of blocks. */
#include "comm/copy_plan.h"
#include "vec/private.h"
#include "vec/vec_kernels.h"

static PetscErrorCode check_fields(Vec x, bool writable, PetscInt field, int count) {
  PetscCall(vec_check(x, writable, "x"));
  PetscCheck(
      field >= 0 && field <= x->layout.block - count, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
      "Field %" PetscInt_FMT " is out of range for block size %d. VecSetBlockSize() sets that",
      field < 0 ? field : field + (count - 1), x->layout.block);
  return PETSC_SUCCESS;
}

static int blocks_of(Vec x) {
  return x->layout.local / x->layout.block;
}

static PetscErrorCode change_field(const KrillKernel *kernel, Vec x, PetscInt field, double a) {
  PetscCall(check_fields(x, true, field, 1));
  if (!x->layout.local)
    return PETSC_SUCCESS;
  PetscCall(vec_prepare(x, x->place, true));
  PetscCall(launch(
      x->place, kernel, blocks_of(x),
      &(StrideArgs){.w = vec_update(x, x->place) + field, .w_stride = x->layout.block, .a = a}));
  return vec_refresh_held_arrays(x);
}

PetscErrorCode VecStrideSet(Vec x, PetscInt field, PetscScalar value) {
  return change_field(&vec_stride_set, x, field, value);
}

PetscErrorCode VecStrideScale(Vec x, PetscInt field, PetscScalar alpha) {
  CHECK_VEC_IN_PLACE(x);
  return change_field(&vec_stride_scale, x, field, alpha);
}

/* Moves `count` fields of x, from `field` on, to or from a vector that has only those. */
static PetscErrorCode move_fields(Vec x, PetscInt field, int count, Vec part, bool gather,
                                  InsertMode mode) {
  PetscCall(check_fields(x, !gather, field, count));
  PetscCall(vec_check(part, gather, "part"));
  CHECK_DISTINCT(x, part);
  CHECK_COMBINING(mode);
  PetscCheck(part->layout.local == blocks_of(x) * count, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "Vector part has local size %d, but the fields that it takes of x have %d",
             part->layout.local, blocks_of(x) * count);
  Place on;
  PLACE_OF_VECS(&on, x, part);
  PetscCall(vec_prepare(x, on, true));
  PetscCall(vec_prepare(part, on, !gather || mode != INSERT_VALUES));
  const double *source = vec_read(gather ? x : part, on);
  double *target =
      gather && mode == INSERT_VALUES ? vec_write(part, on) : vec_update(gather ? part : x, on);
  StrideArgs args = {.w_stride = gather ? count : x->layout.block,
                     .x_stride = gather ? x->layout.block : count,
                     .mode = combine_mode_of(mode)};
  for (int f = 0; f < count && x->layout.local; f++) {
    args.w = target + f + (gather ? 0 : field);
    args.x = source + f + (gather ? field : 0);
    PetscCall(launch(on, &vec_stride_move, blocks_of(x), &args));
  }
  return vec_refresh_held_arrays(gather ? part : x);
}

PetscErrorCode VecStrideGather(Vec x, PetscInt field, Vec part, InsertMode mode) {
  return move_fields(x, field, 1, part, true, mode);
}

PetscErrorCode VecStrideScatter(Vec part, PetscInt field, Vec x, InsertMode mode) {
  return move_fields(x, field, 1, part, false, mode);
}

static PetscErrorCode move_all_fields(Vec x, Vec parts[], bool gather, InsertMode mode) {
  CHECK_VEC(x);
  CHECK_POINTER(parts);
  for (int field = 0; field < x->layout.block; field += (*parts++)->layout.block) {
    CHECK_VEC(*parts);
    PetscCall(move_fields(x, field, (*parts)->layout.block, *parts, gather, mode));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode VecStrideGatherAll(Vec x, Vec parts[], InsertMode mode) {
  return move_all_fields(x, parts, true, mode);
}

PetscErrorCode VecStrideScatterAll(Vec parts[], Vec x, InsertMode mode) {
  return move_all_fields(x, parts, false, mode);
}

typedef enum { FIELD_NORM, FIELD_SUM, FIELD_MAX, FIELD_MIN } Measure;

static PetscErrorCode measure_field(Vec x, PetscInt field, Measure measure, NormType type,
                                    PetscInt *index, double *value) {
  PetscCall(check_fields(x, false, field, 1));
  TEMPORARY(Vec, part);
  PetscCall(vec_create_beside(x, x->object.comm, blocks_of(x), PETSC_DECIDE, &part));
  PetscCall(VecStrideGather(x, field, part, INSERT_VALUES));
  if (measure == FIELD_NORM)
    PetscCall(VecNorm(part, type, value));
  else if (measure == FIELD_SUM)
    PetscCall(VecSum(part, value));
  else
    PetscCall((measure == FIELD_MAX ? VecMax : VecMin)(part, index, value));
  if (index && *index >= 0)
    *index = *index * x->layout.block + field;
  return PETSC_SUCCESS;
}

PetscErrorCode VecStrideNorm(Vec x, PetscInt field, NormType type, PetscReal *norm) {
  return measure_field(x, field, FIELD_NORM, type, NULL, norm);
}

PetscErrorCode VecStrideSum(Vec x, PetscInt field, PetscScalar *sum) {
  return measure_field(x, field, FIELD_SUM, NORM_1, NULL, sum);
}

PetscErrorCode VecStrideMax(Vec x, PetscInt field, PetscInt *index, PetscReal *value) {
  return measure_field(x, field, FIELD_MAX, NORM_1, index, value);
}

PetscErrorCode VecStrideMin(Vec x, PetscInt field, PetscInt *index, PetscReal *value) {
  return measure_field(x, field, FIELD_MIN, NORM_1, index, value);
}

static PetscErrorCode measure_all_fields(Vec x, Measure measure, NormType type, PetscInt indices[],
                                         double values[]) {
  CHECK_VEC(x);
  CHECK_POINTER(values);
  for (int field = 0; field < x->layout.block; field++)
    PetscCall(
        measure_field(x, field, measure, type, indices ? &indices[field] : NULL, &values[field]));
  return PETSC_SUCCESS;
}

PetscErrorCode VecStrideNormAll(Vec x, NormType type, PetscReal norms[]) {
  PetscCheck(type != NORM_1_AND_2, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "Ask for NORM_1 and NORM_2 in turn");
  return measure_all_fields(x, FIELD_NORM, type, NULL, norms);
}

PetscErrorCode VecStrideSumAll(Vec x, PetscScalar sums[]) {
  return measure_all_fields(x, FIELD_SUM, NORM_1, NULL, sums);
}

PetscErrorCode VecStrideMaxAll(Vec x, PetscInt indices[], PetscReal values[]) {
  return measure_all_fields(x, FIELD_MAX, NORM_1, indices, values);
}

PetscErrorCode VecStrideMinAll(Vec x, PetscInt indices[], PetscReal values[]) {
  return measure_all_fields(x, FIELD_MIN, NORM_1, indices, values);
}

PetscErrorCode VecStrideScaleAll(Vec x, const PetscScalar factors[]) {
  CHECK_VEC(x);
  CHECK_POINTER(factors);
  for (int field = 0; field < x->layout.block; field++)
    PetscCall(VecStrideScale(x, field, factors[field]));
  return PETSC_SUCCESS;
}
