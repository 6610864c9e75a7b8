/* What all objects have in common. */
#include "comm/comm.h"
#include "sys/options.h"
#include "sys/private.h"

typedef struct Attachment {
  struct Attachment *next;
  void *data;
  PetscErrorCode (*destroy)(void *data);
  char key[];
} Attachment;

/* Destroyed objects are freed late, so that a stale handle meets an error and not another object.
 */
enum { QUARANTINE_LENGTH = 64 };
static PetscObject quarantine[QUARANTINE_LENGTH];

static PetscErrorCode empty_quarantine(void) {
  for (int g = 0; g < QUARANTINE_LENGTH; g++)
    PetscCall(PetscFree(quarantine[g]));
  return PETSC_SUCCESS;
}

static PetscErrorCode put_in_quarantine(PetscObject object) {
  static unsigned turn;
  PetscObject *slot = &quarantine[turn++ % QUARANTINE_LENGTH];
  if (!*slot)
    PetscCall(PetscRegisterFinalize(empty_quarantine));
  PetscCall(PetscFree(*slot));
  *object = (struct _p_PetscObject){0};
  *slot = object;
  return PETSC_SUCCESS;
}

PetscErrorCode object_create(MPI_Comm comm, const ObjectClass *class_of, size_t bytes,
                             void *handle) {
  static uint64_t last_id;
  PetscCheck(handle, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "The place for the new %s must not be NULL", class_of->name);
  MPI_Comm held;
  PetscCall(comm_hold(comm, &held));
  PetscObject object;
  PetscCall(PetscCalloc(bytes, &object));
  *object = (struct _p_PetscObject){.class_of = class_of,
                                    .comm = held,
                                    .rank = comm_rank(held),
                                    .ranks = comm_size(held),
                                    .references = 1,
                                    .id = ++last_id};
  memcpy(handle, (void *)&object, sizeof(void *));
  return PETSC_SUCCESS;
}

PetscErrorCode object_check_fully(const void *object, const ObjectClass *class_of,
                                  const char *argument) {
  const struct _p_PetscObject *header = object;
  PetscCheck(header, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "Argument %s is NULL: create the %s first", argument,
             class_of ? class_of->name : "object");
  PetscCheck(header->class_of && (uintptr_t)header % PETSC_MEMALIGN == 0, PETSC_COMM_SELF,
             PETSC_ERR_ARG_CORRUPT, "Argument %s has been destroyed, or was never created",
             argument);
  PetscCheck(!class_of || header->class_of == class_of, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Argument %s must be a %s, not a %s", argument, class_of->name,
             header->class_of->name);
  return PETSC_SUCCESS;
}

#define CHECK_ANY(argument) PetscCall(object_check_fully(argument, NULL, #argument))

PetscErrorCode object_check_same_comm(const void *a, const void *b, const char *a_name,
                                      const char *b_name) {
  const struct _p_PetscObject *first = a;
  const struct _p_PetscObject *second = b;
  int relation = MPI_IDENT;
  if (first->comm != second->comm && (first->ranks > 1 || second->ranks > 1))
    PetscCallMPI(MPI_Comm_compare(first->comm, second->comm, &relation));
  PetscCheck(relation == MPI_IDENT || relation == MPI_CONGRUENT, PETSC_COMM_SELF,
             PETSC_ERR_ARG_NOTSAMECOMM,
             "Arguments %s and %s live on different communicators, of %d and %d ranks", a_name,
             b_name, first->ranks, second->ranks);
  return PETSC_SUCCESS;
}

static PetscErrorCode detach(Attachment **link) {
  Attachment *attachment = *link;
  *link = attachment->next;
  if (attachment->destroy)
    PetscCall(attachment->destroy(attachment->data));
  return PetscFree(attachment);
}

PetscErrorCode object_destroy(const ObjectClass *class_of, void *handle) {
  CHECK_POINTER(handle);
  PetscObject object;
  memcpy((void *)&object, handle, sizeof(void *));
  if (!object)
    return PETSC_SUCCESS;
  PetscCall(object_check_fully(object, class_of, "to be destroyed"));
  if (--object->references)
    return PetscMemzero(handle, sizeof(void *));
  /* What is released may take and drop references to the object meanwhile. */
  object->references = INT_MAX / 2;
  const PetscErrorCode code =
      object->class_of->release ? object->class_of->release(object) : PETSC_SUCCESS;
  while (object->attachments)
    PetscCall(detach(&object->attachments));
  PetscCall(comm_drop(object->comm));
  PetscCall(PetscFree2(object->name, object->prefix));
  memset(handle, 0, sizeof(void *));
  PetscCall(put_in_quarantine(object));
  return code;
}

PetscErrorCode object_assign(void *handle, void *object) {
  PetscObject old;
  memcpy((void *)&old, handle, sizeof(void *));
  PetscCall(PetscObjectReference(object));
  memcpy(handle, (void *)&object, sizeof object);
  return object_destroy(NULL, (void *)&old);
}

PetscErrorCode object_adopt(void *parent, void *child, const char *suffix) {
  const struct _p_PetscObject *above = parent;
  PetscObject below = child;
  below->tab_level = above->tab_level + 1;
  return string_join(&below->prefix, above->prefix, suffix);
}

static Attachment **find_attachment(PetscObject object, const char *key) {
  Attachment **link = &object->attachments;
  while (*link && strcmp((*link)->key, key) != 0)
    link = &(*link)->next;
  return link;
}

PetscErrorCode object_attach(void *object, const char *key, void *data,
                             PetscErrorCode (*destroy)(void *data)) {
  PetscObject header = object;
  Attachment **link = find_attachment(header, key);
  if (*link)
    PetscCall(detach(link));
  if (!data)
    return PETSC_SUCCESS;
  Attachment *attachment;
  PetscCall(PetscMalloc(sizeof *attachment + strlen(key) + 1, &attachment));
  *attachment = (Attachment){header->attachments, data, destroy};
  header->attachments = attachment;
  return PetscStrcpy(attachment->key, key);
}

void *object_attached(const void *object, const char *key) {
  const Attachment *attachment = *find_attachment((PetscObject)object, key);
  return attachment ? attachment->data : NULL;
}

static PetscErrorCode drop_composed(void *object) {
  return object_destroy(NULL, (void *)&object);
}

/* A user's names are kept apart from the keys of the library. */
static PetscErrorCode composed_key(PetscObject object, const char *name, char **key) {
  CHECK_ANY(object);
  CHECK_POINTER(name);
  return string_join(key, "composed ", name);
}

PetscErrorCode PetscObjectCompose(PetscObject object, const char name[], PetscObject other) {
  SCOPED char *key = NULL;
  PetscCall(composed_key(object, name, &key));
  PetscCall(PetscObjectReference(other));
  return object_attach(object, key, other, drop_composed);
}

PetscErrorCode PetscObjectQuery(PetscObject object, const char name[], PetscObject *other) {
  SCOPED char *key = NULL;
  PetscCall(composed_key(object, name, &key));
  *other = object_attached(object, key);
  return PETSC_SUCCESS;
}

MPI_Comm PetscObjectComm(PetscObject object) {
  return object && object->class_of ? object->comm : MPI_COMM_NULL;
}

PetscErrorCode PetscObjectGetNewTag(PetscObject object, PetscMPIInt *tag) {
  CHECK_ANY(object);
  return PetscCommGetNewTag(object->comm, tag);
}

CHECKED_GETTER(PetscObjectGetClassName, PetscObject, object, CHECK_ANY(object), const char *,
               object->class_of->name)
CHECKED_GETTER(PetscObjectGetId, PetscObject, object, CHECK_ANY(object), PetscObjectId,
               (PetscObjectId)object->id)
CHECKED_GETTER(PetscObjectGetReference, PetscObject, object, CHECK_ANY(object), PetscInt,
               object->references)

PetscErrorCode PetscObjectSetName(PetscObject object, const char name[]) {
  CHECK_ANY(object);
  return string_join(&object->name, name, NULL);
}

PetscErrorCode PetscObjectGetName(PetscObject object, const char *name[]) {
  static int unnamed;
  CHECK_ANY(object);
  CHECK_POINTER(name);
  if (!object->name) {
    char number[16];
    (void)snprintf(number, sizeof number, "_%d", unnamed++);
    PetscCall(string_join(&object->name, object->class_of->name, number));
  }
  *name = object->name;
  return PETSC_SUCCESS;
}

CHECKED_GETTER(PetscObjectGetComm, PetscObject, object, CHECK_ANY(object), MPI_Comm, object->comm)
CHECKED_GETTER(PetscObjectGetType, PetscObject, object, CHECK_ANY(object), const char *,
               object->type)
CHECKED_GETTER(PetscObjectGetTabLevel, PetscObject, object, CHECK_ANY(object), PetscInt,
               object->tab_level)
CHECKED_GETTER(PetscObjectGetOptionsPrefix, PetscObject, object, CHECK_ANY(object), const char *,
               object->prefix)

PetscErrorCode PetscObjectTypeCompare(PetscObject object, const char type[], PetscBool *same) {
  CHECK_POINTER(same);
  *same = false;
  if (!object)
    return PETSC_SUCCESS;
  CHECK_ANY(object);
  return PetscStrcmp(object->type, type, same);
}

PetscErrorCode PetscObjectTypeCompareAny(PetscObject object, PetscBool *same, const char type[],
                                         ...) {
  PetscCall(PetscObjectTypeCompare(object, "", same));
  va_list types;
  va_start(types, type);
  for (; object && type && *type && !*same; type = va_arg(types, const char *))
    PetscStrcmp(object->type, type, same);
  va_end(types);
  return PETSC_SUCCESS;
}

PetscErrorCode PetscObjectReference(PetscObject object) {
  if (!object)
    return PETSC_SUCCESS;
  CHECK_ANY(object);
  object->references++;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscObjectDereference(PetscObject object) {
  return PetscObjectDestroy(&object);
}

PetscErrorCode PetscObjectDestroy(PetscObject *object) {
  return object_destroy(NULL, (void *)object);
}

PetscErrorCode PetscObjectSetTabLevel(PetscObject object, PetscInt tabs) {
  return PetscObjectIncrementTabLevel(object, NULL, tabs);
}

PetscErrorCode PetscObjectIncrementTabLevel(PetscObject object, PetscObject parent, PetscInt tabs) {
  CHECK_ANY(object);
  object->tab_level = (parent ? parent->tab_level : 0) + (int)tabs;
  return PETSC_SUCCESS;
}

static PetscErrorCode extend_prefix(PetscObject object, bool keep, const char *prefix) {
  CHECK_ANY(object);
  PetscCheck(!prefix || prefix[0] != '-', object->comm, PETSC_ERR_ARG_WRONG,
             "The options prefix %s must not start with a hyphen", prefix);
  return string_join(&object->prefix, keep ? object->prefix : NULL, prefix);
}

PetscErrorCode PetscObjectSetOptionsPrefix(PetscObject object, const char prefix[]) {
  return extend_prefix(object, false, prefix);
}

PetscErrorCode PetscObjectAppendOptionsPrefix(PetscObject object, const char prefix[]) {
  return extend_prefix(object, true, prefix);
}

PetscErrorCode PetscObjectView(PetscObject object, PetscViewer viewer) {
  CHECK_ANY(object);
  PetscCheck(object->class_of->view, object->comm, PETSC_ERR_SUP, "A %s cannot be viewed",
             object->class_of->name);
  return object->class_of->view(object, viewer ? viewer : PETSC_VIEWER_STDOUT_(object->comm));
}

PetscErrorCode PetscObjectViewFromOptions(PetscObject object, PetscObject prefixed,
                                          const char name[]) {
  CHECK_ANY(object);
  return option_view(prefixed ? prefixed : object, name, "View the object", object);
}

PetscErrorCode PetscBarrier(PetscObject object) {
  return comm_barrier(object ? PetscObjectComm(object) : PETSC_COMM_WORLD);
}

struct _p_PetscContainer {
  struct _p_PetscObject object;
  void *pointer;
  PetscCtxDestroyFn *destroy;
};

static PetscErrorCode release_container(PetscObject object) {
  PetscContainer container = (PetscContainer)object;
  return container->destroy ? container->destroy((void *)&container->pointer) : PETSC_SUCCESS;
}

static const ObjectClass container_class = {.name = "PetscContainer", .release = release_container};

PetscErrorCode PetscContainerCreate(MPI_Comm comm, PetscContainer *container) {
  return object_create(comm, &container_class, sizeof **container, (void *)container);
}

SETTER(PetscContainerSetPointer, PetscContainer, container_class, void *, pointer)
SETTER(PetscContainerSetCtxDestroy, PetscContainer, container_class, PetscCtxDestroyFn *, destroy)

PetscErrorCode PetscContainerGetPointer(PetscContainer container, PetscCtxRt pointer) {
  CHECK_OBJECT(container, container_class);
  CHECK_POINTER(pointer);
  return PetscMemcpy(pointer, (void *)&container->pointer, sizeof(void *));
}

PetscErrorCode PetscContainerDestroy(PetscContainer *container) {
  return object_destroy(&container_class, (void *)container);
}

PetscErrorCode PetscCtxDestroyDefault(PetscCtxRt context) {
  return KrillReleased(context);
}
