#include "ts/io/hdf5_frames.h"
#include "sys/hdf5/hdf5.h"

/* The name that PETSc makes up for a vector changes with the run, and a restart must find it. */
static PetscErrorCode name_solution(Vec u) {
  return u->object.name ? PETSC_SUCCESS : PetscObjectSetName(&u->object, "solution");
}

static PetscErrorCode create_clock(Vec u, double time, Vec *clock) {
  PetscCall(VecCreateMPI(u->object.comm, u->object.rank == 0, 1, clock));
  PetscCall(PetscObjectSetName(&(*clock)->object, "time"));
  return VecSet(*clock, time);
}

PetscErrorCode hdf5_frames_add(Hdf5Frames *frames, PetscViewer viewer, PetscInt step, double time,
                               Vec u) {
  TEMPORARY(Vec, clock);
  PetscCall(name_solution(u));
  PetscCall(create_clock(u, time, &clock));
  /* A solve that goes on from the last one shows its last frame again. */
  const bool repeats = frames->count && step == frames->last_step && time == frames->last_time;
  *frames = (Hdf5Frames){frames->count + !repeats, step, time};
  hdf5_begin_frame(viewer, frames->count - 1, time);
  PetscErrorCode code = VecView(u, viewer);
  if (!code)
    code = VecView(clock, viewer);
  hdf5_end_frame(viewer);
  return code;
}

PetscErrorCode hdf5_frames_archive(Hdf5Frames *frames, PetscViewer viewer, Vec u,
                                   Archive *archive) {
  char name[PETSC_MAX_PATH_LEN];
  double numbers[3 + XDMF_MARK_NUMBERS] = {(double)frames->count, (double)frames->last_step,
                                           frames->last_time};
  double *mark = numbers + 3;
  PetscCall(PetscSNPrintf(name, sizeof name, "frames of %s", viewer->path));
  if (archive->reads ? !archive_has(archive, name) : !frames->count)
    return PETSC_SUCCESS;
  PetscCall(hdf5_mark_index(viewer, mark));
  PetscCall(archive_reals(archive, name, 3 + XDMF_MARK_NUMBERS, numbers));
  if (!archive->reads)
    return PETSC_SUCCESS;
  *frames = (Hdf5Frames){(PetscInt)numbers[0], (PetscInt)numbers[1], numbers[2]};
  TEMPORARY(Vec, clock);
  PetscCall(name_solution(u));
  PetscCall(create_clock(u, 0, &clock));
  PetscCall(hdf5_resume(viewer, mark));
  PetscCall(hdf5_cut_series(viewer, u, frames->count));
  return hdf5_cut_series(viewer, clock, frames->count);
}
