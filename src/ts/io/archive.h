/* The file of a checkpoint: named numbers and texts in a readable header, and then vectors in
   PETSc's binary format. docs/checkpoints.md defines it.

   The same calls write and read, so one function lists a piece of state for both directions. All
   are collective, and the ranks give the same values. */
#pragma once

#include "base/text.h"
#include "vec/vec.h"

typedef struct {
  MPI_Comm comm;
  const char *path;
  bool reads;
  Text header;        /* a line "name: value" for each entry */
  PetscViewer viewer; /* while reading */
  Vec *vectors;       /* to be written */
  int vector_count;
  const char *cure; /* for a fact that differs; NULL for the usual one */
} Archive;

/* Declares an empty archive, which is freed when its block ends. */
#define ARCHIVE(name, communicator, file)                                                          \
  SCOPED_BY(archive_free) Archive name = {.comm = (communicator), .path = (file)}
void archive_free(Archive *archive);

/* Raises an error now if archive_save() could not make its draft. */
PetscErrorCode archive_check_writable(MPI_Comm comm, const char *path);
/* Writes a draft, forces it to the disk, and renames it. If that fails the older file stays as it
   was, no error is raised, and `failure` says why; otherwise `failure` stays empty. */
PetscErrorCode archive_save(Archive *archive, Text *failure);
/* Reads the header, once the version, the length and the checksum have been found right. */
PetscErrorCode archive_open(Archive *archive);

/* Whether the header has this entry. Reading one that it lacks is an error. */
bool archive_has(const Archive *archive, const char *name);
PetscErrorCode archive_reals(Archive *archive, const char *name, PetscInt count, double *values);
PetscErrorCode archive_ints(Archive *archive, const char *name, PetscInt count, PetscInt *values);
PetscErrorCode archive_flags(Archive *archive, const char *name, PetscInt count, bool *flags);
/* A fact about the run, such as its grid. A file that says otherwise is refused. */
PetscErrorCode archive_fact(Archive *archive, const char *name, const char *fact);
/* Vectors are read in the order in which they were written. */
PetscErrorCode archive_vector(Archive *archive, const char *name, Vec x);

static inline PetscErrorCode archive_real(Archive *archive, const char *name, double *value) {
  return archive_reals(archive, name, 1, value);
}

static inline PetscErrorCode archive_int(Archive *archive, const char *name, PetscInt *value) {
  return archive_ints(archive, name, 1, value);
}
