/* Where an HDF5 viewer is: its group and its time step. Also the attributes of groups and datasets.
 */
#include "sys/hdf5/private.h"

#include <petscviewerhdf5.h>

PetscErrorCode hdf5_path(PetscViewer viewer, const char *name, Text *path) {
  const char *group = viewer->hdf5->group ? viewer->hdf5->group->path : "/";
  if (!name || !*name || !strcmp(name, "."))
    return text_append(path, "%s", group);
  return *name == '/' ? text_append(path, "%s", name)
                      : text_append(path, "%s/%s", group[1] ? group : "", name);
}

PetscErrorCode hdf5_object_path(PetscViewer viewer, void *object, Text *path) {
  const char *name;
  PetscCall(PetscObjectGetName(object, &name));
  return hdf5_path(viewer, name, path);
}

Hdf5Kind hdf5_kind(PetscViewer viewer, const char *path) {
  if (viewer->hdf5->id < 0)
    return strcmp(path, "/") == 0 ? HDF5_GROUP : HDF5_ABSENT;
  return (Hdf5Kind)hdf5->kind(viewer->hdf5->id, path);
}

PetscErrorCode PetscViewerHDF5PushGroup(PetscViewer viewer, const char name[]) {
  CHECK_HDF5(viewer);
  SCOPED Text path = {0};
  Group *group;
  PetscCall(hdf5_path(viewer, name && *name ? name : "/", &path));
  PetscCall(PetscNew(&group));
  group->outer = viewer->hdf5->group;
  viewer->hdf5->group = group;
  return PetscStrallocpy(path.data, &group->path);
}

PetscErrorCode PetscViewerHDF5PopGroup(PetscViewer viewer) {
  CHECK_HDF5(viewer);
  Group *group = viewer->hdf5->group;
  PetscCheck(group, viewer->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "There is no group to pop: each pop needs a PetscViewerHDF5PushGroup()");
  viewer->hdf5->group = group->outer;
  return PetscFree2(group->path, group);
}

PetscErrorCode PetscViewerHDF5GetGroup(PetscViewer viewer, const char name[], const char *path[]) {
  CHECK_HDF5(viewer);
  CHECK_POINTER(path);
  SCOPED Text whole = {0};
  PetscCall(hdf5_path(viewer, name, &whole));
  return PetscStrallocpy(whole.data, (char **)path);
}

static PetscErrorCode locate(PetscViewer viewer, const char *name, Text *path, Hdf5Kind *kind) {
  CHECK_HDF5(viewer);
  PetscCall(PetscViewerSetUp(viewer));
  PetscCall(hdf5_path(viewer, name, path));
  *kind = hdf5_kind(viewer, path->data);
  return PETSC_SUCCESS;
}

static PetscErrorCode has_kind(PetscViewer viewer, const char *name, Hdf5Kind wanted,
                               PetscBool *has) {
  SCOPED Text path = {0};
  Hdf5Kind kind;
  CHECK_POINTER(has);
  PetscCall(locate(viewer, name, &path, &kind));
  *has = kind == wanted;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerHDF5HasGroup(PetscViewer viewer, const char name[], PetscBool *has) {
  return has_kind(viewer, name, HDF5_GROUP, has);
}

PetscErrorCode PetscViewerHDF5HasDataset(PetscViewer viewer, const char name[], PetscBool *has) {
  return has_kind(viewer, name, HDF5_DATASET, has);
}

PetscErrorCode PetscViewerHDF5HasObject(PetscViewer viewer, PetscObject object, PetscBool *has) {
  const char *name;
  PetscCall(PetscObjectGetName(object, &name));
  return has_kind(viewer, name, HDF5_DATASET, has);
}

/* Begins a change, and makes a group of a path that leads to nothing. */
static PetscErrorCode begin_change_at(PetscViewer viewer, const char *name, Text *path,
                                      int *status) {
  Hdf5Kind kind;
  CHECK_HDF5(viewer);
  PetscCall(hdf5_begin_change(viewer));
  PetscCall(locate(viewer, name, path, &kind));
  *status = kind == HDF5_ABSENT ? hdf5->create_group(viewer->hdf5->id, path->data) : 0;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerHDF5WriteGroup(PetscViewer viewer, const char name[]) {
  SCOPED Text path = {0};
  int status;
  PetscCall(begin_change_at(viewer, name, &path, &status));
  return hdf5_end_change(viewer, status, path.data);
}

PetscErrorCode PetscViewerHDF5WriteAttribute(PetscViewer viewer, const char parent[],
                                             const char name[], PetscDataType type,
                                             const void *value) {
  SCOPED Text path = {0};
  int status;
  CHECK_POINTER(name);
  CHECK_POINTER(value);
  PetscCall(begin_change_at(viewer, parent, &path, &status));
  if (status >= 0)
    status = hdf5->write_attribute(viewer->hdf5->id, path.data, name, type, value);
  return hdf5_end_change(viewer, status, path.data);
}

PetscErrorCode PetscViewerHDF5HasAttribute(PetscViewer viewer, const char parent[],
                                           const char name[], PetscBool *has) {
  SCOPED Text path = {0};
  Hdf5Kind kind;
  CHECK_POINTER(name);
  CHECK_POINTER(has);
  PetscCall(locate(viewer, parent, &path, &kind));
  *has = kind != HDF5_ABSENT && viewer->hdf5->id >= 0 &&
         hdf5->has_attribute(viewer->hdf5->id, path.data, name) > 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode copy_value(PetscDataType type, const void *from, void *to) {
  size_t width;
  if (type == PETSC_STRING)
    return PetscStrallocpy(*(char *const *)from, (char **)to);
  PetscCall(item_width(PETSC_COMM_SELF, 1, type, &width));
  memmove(to, from, width);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerHDF5ReadAttribute(PetscViewer viewer, const char parent[],
                                            const char name[], PetscDataType type,
                                            const void *fallback, void *value) {
  SCOPED Text path = {0};
  PetscBool has;
  CHECK_POINTER(value);
  PetscCall(PetscViewerHDF5HasAttribute(viewer, parent, name, &has));
  PetscCall(hdf5_path(viewer, parent, &path));
  PetscCheck(has || fallback, viewer->object.comm, PETSC_ERR_FILE_UNEXPECTED,
             "%s: %s has no attribute %s", viewer->path, path.data, name);
  if (!has)
    return copy_value(type, fallback, value);
  char *string = NULL;
  const int status = hdf5->read_attribute(viewer->hdf5->id, path.data, name, type,
                                          type == PETSC_STRING ? (void *)&string : value);
  const PetscErrorCode code =
      string && status >= 0 ? copy_value(type, (void *)&string, value) : PETSC_SUCCESS;
  free(string);
  PetscCheck(status >= 0, viewer->object.comm, PETSC_ERR_FILE_READ,
             "%s: cannot read the attribute %s of %s: %s", viewer->path, name, path.data,
             hdf5->failure());
  return code;
}

static PetscErrorCode name_in_file(PetscViewer viewer, PetscObject object, const char **name) {
  PetscBool has;
  PetscCall(PetscViewerHDF5HasObject(viewer, object, &has));
  PetscCall(PetscObjectGetName(object, name));
  PetscCheck(has, viewer->object.comm, PETSC_ERR_FILE_UNEXPECTED,
             "%s: the viewer's group has no dataset %s. View the object first", viewer->path,
             *name);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerHDF5WriteObjectAttribute(PetscViewer viewer, PetscObject object,
                                                   const char name[], PetscDataType type,
                                                   const void *value) {
  const char *parent;
  PetscCall(name_in_file(viewer, object, &parent));
  return PetscViewerHDF5WriteAttribute(viewer, parent, name, type, value);
}

PetscErrorCode PetscViewerHDF5ReadObjectAttribute(PetscViewer viewer, PetscObject object,
                                                  const char name[], PetscDataType type,
                                                  const void *fallback, void *value) {
  const char *parent;
  PetscCall(name_in_file(viewer, object, &parent));
  return PetscViewerHDF5ReadAttribute(viewer, parent, name, type, fallback, value);
}

PetscErrorCode PetscViewerHDF5HasObjectAttribute(PetscViewer viewer, PetscObject object,
                                                 const char name[], PetscBool *has) {
  const char *parent;
  PetscCall(name_in_file(viewer, object, &parent));
  return PetscViewerHDF5HasAttribute(viewer, parent, name, has);
}

static PetscErrorCode check_stepping(PetscViewer viewer) {
  CHECK_HDF5(viewer);
  PetscCheck(viewer->hdf5->is_stepping, viewer->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The viewer is not time stepping: call PetscViewerHDF5PushTimestepping() first");
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerHDF5PushTimestepping(PetscViewer viewer) {
  CHECK_HDF5(viewer);
  PetscCheck(!viewer->hdf5->is_stepping, viewer->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The viewer is time stepping already: a PetscViewerHDF5PopTimestepping() is missing");
  viewer->hdf5->is_stepping = true;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerHDF5PopTimestepping(PetscViewer viewer) {
  PetscCall(check_stepping(viewer));
  viewer->hdf5->is_stepping = false;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerHDF5SetTimestep(PetscViewer viewer, PetscInt step) {
  PetscCall(check_stepping(viewer));
  PetscCheck(step >= 0, viewer->object.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The time step %" PetscInt_FMT " is negative", step);
  viewer->hdf5->step = step;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscViewerHDF5IncrementTimestep(PetscViewer viewer) {
  PetscCall(check_stepping(viewer));
  viewer->hdf5->step++;
  return PETSC_SUCCESS;
}

CHECKED_GETTER(PetscViewerHDF5GetTimestep, PetscViewer, viewer, PetscCall(check_stepping(viewer)),
               PetscInt, viewer->hdf5->step)
CHECKED_GETTER(PetscViewerHDF5IsTimestepping, PetscViewer, viewer, CHECK_HDF5(viewer), PetscBool,
               viewer->hdf5->is_stepping)

void hdf5_begin_frame(PetscViewer viewer, PetscInt step, double time) {
  Hdf5File *file = viewer->hdf5;
  file->time = time;
  file->steps_for_frame = !file->is_stepping;
  file->step = file->steps_for_frame ? step : file->step;
  file->is_stepping = true;
}

void hdf5_end_frame(PetscViewer viewer) {
  viewer->hdf5->time = NAN;
  viewer->hdf5->is_stepping = !viewer->hdf5->steps_for_frame;
}
