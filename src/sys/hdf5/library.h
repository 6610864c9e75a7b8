/* What Krill asks of HDF5. Linking HDF5 would slow the start of every program, so these functions
   are a library of their own, libkrillhdf5, which knows nothing else of Krill.

   Each gives a negative number if it fails. Paths inside a file are absolute. */
#pragma once

#include <petscsystypes.h>

enum { HDF5_MAX_AXES = 32 };

/* The first axis varies slowest. */
typedef struct {
  int axes;
  PetscInt64 size[HDF5_MAX_AXES];
} Hdf5Shape;

typedef enum { HDF5_ABSENT, HDF5_GROUP, HDF5_DATASET } Hdf5Kind;

typedef struct {
  Hdf5Shape shape;
  PetscDataType type; /* PETSC_INT, PETSC_DOUBLE or PETSC_FLOAT; else PETSC_DATATYPE_UNKNOWN */
  bool is_extensible; /* along its first axis */
} Hdf5Dataset;

/* Consecutive items of a dataset, in the order in which the file holds them. */
typedef struct {
  PetscInt64 first;
  PetscInt64 count;
  PetscDataType type; /* in memory */
  void *items;
} Hdf5Range;

typedef struct {
  /* What HDF5 said of the last failure. */
  const char *(*failure)(void);

  /* These read, and any rank may call them. */
  int (*kind)(int64_t file, const char *path);
  int (*describe)(int64_t file, const char *path, Hdf5Dataset *dataset);
  int (*has_attribute)(int64_t file, const char *path, const char *name);
  /* For PETSC_STRING, `value` takes a string that the caller frees with free(). */
  int (*read_attribute)(int64_t file, const char *path, const char *name, PetscDataType type,
                        void *value);

  /* These are collective. Missing groups on a path are made. */
  int64_t (*open)(MPI_Comm comm, const char *name, PetscFileMode mode);
  int (*flush)(int64_t file);
  int (*close)(int64_t file);
  int (*create_group)(int64_t file, const char *path);
  int (*create_dataset)(int64_t file, const char *path, const Hdf5Dataset *dataset,
                        bool compresses);
  int (*resize)(int64_t file, const char *path, const Hdf5Shape *shape);
  int (*write_attribute)(int64_t file, const char *path, const char *name, PetscDataType type,
                         const void *value);
  /* `together` asks MPI-IO to merge the ranks' requests. */
  int (*transfer)(int64_t file, const char *path, bool writes, bool together,
                  const Hdf5Range *range);
} Hdf5Library;
