/* Krill's duplicates of the user's communicators, and the start and end of this layer.

   A communicator is duplicated twice for its first object, and both duplicates are freed with its
   last. Objects show the first to the user, so that what is sent on it cannot meet a receive on the
   original. Krill's own messages travel on the second, so that they meet no receive of the user's
   on either. */
#include "base/deferred.h"
#include "comm/private.h"

#include <sched.h>
#include <zlib.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

MPI_Comm PETSC_COMM_WORLD = MPI_COMM_NULL;
struct Machine machine;

static Context *contexts;
static int keyval = MPI_KEYVAL_INVALID;

static Context *find(MPI_Comm comm) {
  Context *context = comm == MPI_COMM_NULL ? NULL : contexts;
  while (context && context->held != comm && context->user != comm)
    context = context->next;
  return context;
}

int comm_rank(MPI_Comm comm) {
  const Context *context = find(comm);
  int rank = context ? context->rank : 0;
  if (!context && contexts && comm != MPI_COMM_NULL)
    MPI_Comm_rank(comm, &rank);
  return rank;
}

int comm_size(MPI_Comm comm) {
  const Context *context = find(comm);
  int size = context ? context->size : 1;
  if (!context && contexts && comm != MPI_COMM_NULL)
    MPI_Comm_size(comm, &size);
  return size;
}

static PetscErrorCode free_context(Context *context) {
  Context **link = &contexts;
  while (*link != context)
    link = &(*link)->next;
  *link = context->next;
  PetscCallMPI(MPI_Comm_free(&context->held));
  if (context->size > 1)
    PetscCallMPI(MPI_Comm_free(&context->channel));
  return PetscFree(context);
}

/* MPI calls this when the user frees a communicator, and when we delete its attribute. */
static int forget_user_comm(MPI_Comm comm, int key, void *value, void *extra) {
  (void)comm, (void)key, (void)extra;
  Context *context = value;
  context->user = MPI_COMM_NULL;
  return !context->references && free_context(context) ? MPI_ERR_OTHER : MPI_SUCCESS;
}

static PetscErrorCode destroy(Context *context) {
  context->references = 0;
  if (context->user == MPI_COMM_NULL)
    return free_context(context);
  PetscCallMPI(MPI_Comm_delete_attr(context->user, keyval));
  return PETSC_SUCCESS;
}

PetscErrorCode context_duplicate(MPI_Comm comm, MPI_Comm *copy) {
  MPI_Request request;
  PetscCallMPI(MPI_Comm_idup(comm, copy, &request));
  return comm_wait(comm, &request, 0);
}

PetscErrorCode context_find(MPI_Comm comm, Context **context) {
  *context = find(comm);
  PetscCall(deferred_error()); /* values that a failure has spoilt must reach no other rank */
  PetscCheck(keyval != MPI_KEYVAL_INVALID, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Krill is not running: call this between PetscInitialize() and PetscFinalize()");
  PetscCheck(comm != MPI_COMM_NULL, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The communicator is MPI_COMM_NULL: this rank is not part of it");
  return PETSC_SUCCESS;
}

PetscErrorCode context_get(MPI_Comm comm, Context **context) {
  PetscCall(context_find(comm, context));
  if (*context)
    return PETSC_SUCCESS;
  Context made = {.user = comm, .channel = MPI_COMM_NULL};
  PetscCallMPI(MPI_Comm_rank(comm, &made.rank));
  PetscCallMPI(MPI_Comm_size(comm, &made.size));
  PetscCall(context_duplicate(comm, &made.held));
  if (made.size > 1) {
    PetscCall(context_duplicate(comm, &made.channel));
    PetscCallMPI(MPI_Comm_set_errhandler(made.channel, MPI_ERRORS_RETURN));
  }
  PetscCall(PetscNew(context));
  made.next = contexts;
  **context = made;
  contexts = *context;
  PetscCallMPI(MPI_Comm_set_attr(comm, keyval, *context));
  return PETSC_SUCCESS;
}

PetscErrorCode comm_hold(MPI_Comm comm, MPI_Comm *held) {
  Context *context;
  PetscCall(context_get(comm, &context));
  context->references++;
  *held = context->held;
  return PETSC_SUCCESS;
}

PetscErrorCode comm_drop(MPI_Comm held) {
  Context *context = find(held);
  return context && --context->references <= 0 ? destroy(context) : PETSC_SUCCESS;
}

bool comm_is_abandoned(MPI_Comm held) {
  const Context *context = find(held);
  return context && context->user == MPI_COMM_NULL && context->references == 1;
}

PetscErrorCode PetscCommDuplicate(MPI_Comm comm, MPI_Comm *duplicate, PetscMPIInt *first_tag) {
  CHECK_POINTER(duplicate);
  PetscCall(comm_hold(comm, duplicate));
  return first_tag ? PetscCommGetNewTag(*duplicate, first_tag) : PETSC_SUCCESS;
}

PetscErrorCode PetscCommDestroy(MPI_Comm *duplicate) {
  CHECK_POINTER(duplicate);
  PetscCall(comm_drop(*duplicate));
  *duplicate = MPI_COMM_NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode PetscCommGetNewTag(MPI_Comm comm, PetscMPIInt *tag) {
  CHECK_POINTER(tag);
  Context *context = find(comm);
  PetscCheck(context, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "Argument comm must come from PetscCommDuplicate() or PetscObjectGetComm()");
  /* From the top down, since programs choose small tags for themselves. */
  *tag = machine.largest_tag - (int)(context->user_tags_used++ % (unsigned)machine.largest_tag);
  return PETSC_SUCCESS;
}

/* Finds this rank's number on its machine, and whether it shares its processors with more ranks
   than there are processors. Ranks compare checksums of their host names and CPU sets, because
   MPI_Comm_split_type() spins, which is very slow in just that case. */
static PetscErrorCode survey_machine(int *node_rank) {
  const int rank = comm_rank(PETSC_COMM_WORLD);
  const int ranks = comm_size(PETSC_COMM_WORLD);
  char name[MPI_MAX_PROCESSOR_NAME];
  int length;
  cpu_set_t processors;
  CPU_ZERO(&processors);
  (void)sched_getaffinity(0, sizeof processors, &processors);
  PetscCallMPI(MPI_Get_processor_name(name, &length));
  const struct Location {
    uint32_t machine;
    uint32_t processors;
  } mine = {(uint32_t)crc32(0, (const Bytef *)name, length),
            (uint32_t)crc32(0, (const Bytef *)&processors, sizeof processors)};
  SCRATCH(struct Location, all, ranks);
  PetscCall(comm_allgather(PETSC_COMM_WORLD, &mine, sizeof mine, all));
  const char *transports = getenv("UCX_TLS");
  machine.uses_network =
      ranks > 1 && (getenv("MPIR_CVAR_NOLOCAL") || (transports && strstr(transports, "tcp")));
  int sharers = 0;
  *node_rank = 0;
  for (int r = 0; r < ranks; r++) {
    const bool here = all[r].machine == mine.machine;
    machine.uses_network |= !here;
    *node_rank += here && r < rank;
    sharers += here && all[r].processors == mine.processors;
  }
  machine.is_crowded = sharers > CPU_COUNT(&processors);
  return comm_any(PETSC_COMM_WORLD, &machine.uses_network);
}

bool comm_is_crowded(void) {
  return machine.is_crowded;
}

static void set_mpi_variable(const char *name, int value) {
  int index, count;
  MPI_T_cvar_handle handle;
  if (MPI_T_cvar_get_index(name, &index) || MPI_T_cvar_handle_alloc(index, NULL, &handle, &count))
    return;
  (void)MPI_T_cvar_write(handle, &value);
  (void)MPI_T_cvar_handle_free(&handle);
}

void comm_throttle_if_crowded(void) {
  if (!machine.is_crowded || MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0}))
    return;
  set_mpi_variable("MPIR_CVAR_CH4_PROGRESS_THROTTLE", 1);
  set_mpi_variable("MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT", 10);
  (void)MPI_T_finalize();
}

PetscErrorCode comm_initialize(int *node_rank) {
  int *largest_tag;
  int found;
  PetscCallMPI(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&largest_tag, &found));
  machine = (struct Machine){.is_crowded = true, .largest_tag = found ? *largest_tag : INT16_MAX};
  PetscCallMPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_user_comm, &keyval, NULL));
  /* These two are held until the end. */
  MPI_Comm held;
  PetscCall(comm_hold(PETSC_COMM_SELF, &held));
  PetscCall(comm_hold(PETSC_COMM_WORLD, &held));
  PetscCall(survey_machine(node_rank));
  return wait_initialize();
}

PetscErrorCode comm_configure(void) {
  int able = 0;
#if defined(MPIX_GPU_SUPPORT_CUDA)
  PetscCallMPI(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &able));
#elif defined(OMPI_HAVE_MPI_EXT_CUDA)
  able = MPIX_Query_cuda_support();
#endif
  bool wanted = true;
  bool given = false;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, NULL, NULL);
  PetscCall(PetscOptionsBool("-use_gpu_aware_mpi", "Hand device pointers to an MPI that takes them",
                             NULL, wanted, &wanted, &given));
  PetscOptionsEnd();
  bool any_stages = !able || !wanted;
  PetscCall(comm_any(PETSC_COMM_WORLD, &any_stages));
  PetscCheck(!any_stages || !given || !wanted, PETSC_COMM_WORLD, PETSC_ERR_SUP_SYS,
             "-use_gpu_aware_mpi 1 was given, but this MPI cannot take device pointers on every "
             "rank. Leave the option out to stage messages through the host");
  machine.mpi_takes_device_memory = !any_stages;
  return PETSC_SUCCESS;
}

/* Over TCP, MPICH 4.0 hangs in MPI_Finalize if a rank waits for a peer to confirm its messages,
   and that peer has nothing left to wait for itself. So every rank writes to every other. Then all
   leave one last call, and pause outside MPI, so that none confirms the others' messages early.
   The limit is a choice: a larger job would pay too much for the connections. */
static PetscErrorCode prepare_to_disconnect(void) {
  enum { MOST_RANKS = 256 };
  const int ranks = comm_size(PETSC_COMM_WORLD), count = ranks <= MOST_RANKS ? ranks : 0;
  SCOPED_BY(parcels_destroy) Parcels in = {0};
  int peer[MOST_RANKS];
  for (int r = 0; r < count; r++)
    peer[r] = r;
  PetscCall(comm_route(PETSC_COMM_WORLD, count, peer, sizeof *peer, peer, &in));
  PetscCall(comm_barrier(PETSC_COMM_WORLD));
  return PetscSleep(0.3);
}

PetscErrorCode comm_finalize(void) {
  if (machine.uses_network)
    PetscCall(prepare_to_disconnect());
  PetscCall(wait_finalize());
  while (contexts)
    PetscCall(destroy(contexts));
  PetscCallMPI(MPI_Comm_free_keyval(&keyval));
  return PETSC_SUCCESS;
}
