/* The HDF5 viewer. An object is a dataset that has its name, in the viewer's group. A path that
   does not start with / is relative to that group, which NULL stands for. */
#pragma once

#include <petscviewer.h>

/* Opens an HDF5 file on all ranks, to read, write, append or update. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5Open(MPI_Comm comm, const char name[],
                                                PetscFileMode mode, PetscViewer *viewer);
/* Gives the file's hid_t, to a program that includes and links the same HDF5. Collective. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5GetFileId(PetscViewer viewer, int64_t *id);

/* Enters a group, which is made when something is written to it. NULL is the root here. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5PushGroup(PetscViewer viewer, const char name[]);
/* Goes back to the group before the last PetscViewerHDF5PushGroup(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5PopGroup(PetscViewer viewer);
/* Gives the absolute path of `name`. Free it with PetscFree(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5GetGroup(PetscViewer viewer, const char name[],
                                                    const char *path[]);
/* Makes a group, unless it exists. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5WriteGroup(PetscViewer viewer, const char name[]);
/* Whether the file has this group. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5HasGroup(PetscViewer viewer, const char name[],
                                                    PetscBool *has);
/* Whether the file has this dataset. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5HasDataset(PetscViewer viewer, const char name[],
                                                      PetscBool *has);
/* Whether the viewer's group has the object's dataset. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5HasObject(PetscViewer viewer, PetscObject object,
                                                     PetscBool *has);

/* From now on, each object is one step of a series. The step starts at 0, and outlasts a pop. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5PushTimestepping(PetscViewer viewer);
/* Ends PetscViewerHDF5PushTimestepping(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5PopTimestepping(PetscViewer viewer);
/* Whether objects are steps of a series. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5IsTimestepping(PetscViewer viewer, PetscBool *is);
/* Sets the step that is written or read next. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5SetTimestep(PetscViewer viewer, PetscInt step);
/* Gives the step that is written or read next. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5GetTimestep(PetscViewer viewer, PetscInt *step);
/* Goes on to the next step. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5IncrementTimestep(PetscViewer viewer);

/* Sets an attribute of a group or dataset, to one value that is the same on all ranks. For
   PETSC_STRING, `value` is the string. A missing parent becomes a group. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5WriteAttribute(PetscViewer viewer, const char parent[],
                                                          const char name[], PetscDataType type,
                                                          const void *value);
/* Reads an attribute. A missing one gives *fallback, or an error if that is NULL. For PETSC_STRING
   both point to a char *; free the result with PetscFree(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5ReadAttribute(PetscViewer viewer, const char parent[],
                                                         const char name[], PetscDataType type,
                                                         const void *fallback, void *value);
/* Whether a group or dataset has this attribute. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5HasAttribute(PetscViewer viewer, const char parent[],
                                                        const char name[], PetscBool *has);
/* PetscViewerHDF5WriteAttribute() on the object's dataset. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5WriteObjectAttribute(PetscViewer viewer,
                                                                PetscObject object,
                                                                const char name[],
                                                                PetscDataType type,
                                                                const void *value);
/* PetscViewerHDF5ReadAttribute() on the object's dataset. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5ReadObjectAttribute(PetscViewer viewer,
                                                               PetscObject object,
                                                               const char name[],
                                                               PetscDataType type,
                                                               const void *fallback, void *value);
/* PetscViewerHDF5HasAttribute() on the object's dataset. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5HasObjectAttribute(PetscViewer viewer,
                                                              PetscObject object, const char name[],
                                                              PetscBool *has);

/* Says whether a dataset has an axis for the block, even if its size is 1. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5SetBaseDimension2(PetscViewer viewer, PetscBool value);
/* Gives the setting of PetscViewerHDF5SetBaseDimension2(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5GetBaseDimension2(PetscViewer viewer, PetscBool *value);
/* Says whether new datasets hold single precision. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5SetSPOutput(PetscViewer viewer, PetscBool value);
/* Gives the setting of PetscViewerHDF5SetSPOutput(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5GetSPOutput(PetscViewer viewer, PetscBool *value);
/* Says whether MPI-IO merges the ranks' reads and writes. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5SetCollective(PetscViewer viewer, PetscBool value);
/* Gives the setting of PetscViewerHDF5SetCollective(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5GetCollective(PetscViewer viewer, PetscBool *value);
/* Says whether new datasets are compressed. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5SetCompress(PetscViewer viewer, PetscBool value);
/* Gives the setting of PetscViewerHDF5SetCompress(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5GetCompress(PetscViewer viewer, PetscBool *value);
/* Says whether a dataset without the attribute timestepping is a series. */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5SetDefaultTimestepping(PetscViewer viewer,
                                                                  PetscBool value);
/* Gives the setting of PetscViewerHDF5SetDefaultTimestepping(). */
PETSC_EXTERN PetscErrorCode PetscViewerHDF5GetDefaultTimestepping(PetscViewer viewer,
                                                                  PetscBool *value);
