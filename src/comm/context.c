/* One private duplicate for each of the user's communicators, for as long as it is needed. */
#include "comm/context.h"

#include <dlfcn.h>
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

static PetscErrorCode release(Context *context) {
  if (--context->references)
    return PETSC_SUCCESS;
  Context **link = &contexts;
  while (*link != context)
    link = &(*link)->next;
  *link = context->next;
  if (context->owns_held)
    PetscCallMPI(MPI_Comm_free(&context->held));
  if (context->size > 1)
    PetscCallMPI(MPI_Comm_free(&context->channel));
  return PetscFree(context);
}

static int user_frees(MPI_Comm comm, int key, void *value, void *extra) {
  (void)comm, (void)key, (void)extra;
  Context *context = value;
  context->user = MPI_COMM_NULL;
  return release(context) ? MPI_ERR_OTHER : MPI_SUCCESS;
}

PetscErrorCode context_duplicate(MPI_Comm comm, MPI_Comm *copy) {
  MPI_Request request;
  PetscCallMPI(MPI_Comm_idup(comm, copy, &request));
  return comm_wait(comm, &request, 0);
}

PetscErrorCode context_get(MPI_Comm comm, Context **context) {
  *context = find(comm);
  if (*context)
    return PETSC_SUCCESS;
  PetscCheck(keyval != MPI_KEYVAL_INVALID, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Krill is not running: call this between PetscInitialize() and PetscFinalize()");
  PetscCheck(comm != MPI_COMM_NULL, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The communicator is MPI_COMM_NULL: this rank is not part of it");
  Context made = {.user = comm, .held = comm, .channel = MPI_COMM_SELF, .references = 1};
  PetscCallMPI(MPI_Comm_rank(comm, &made.rank));
  PetscCallMPI(MPI_Comm_size(comm, &made.size));
  made.owns_held = comm != PETSC_COMM_WORLD && comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF;
  if (made.owns_held)
    PetscCall(context_duplicate(comm, &made.held));
  if (made.size > 1)
    PetscCall(context_duplicate(comm, &made.channel));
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
  return context ? release(context) : PETSC_SUCCESS;
}

bool comm_is_abandoned(MPI_Comm held) {
  const Context *context = find(held);
  return context && context->user == MPI_COMM_NULL && context->references == 1;
}

/* Whether more ranks may run on this rank's processors than there are of them. Ranks compare
   checksums, because MPI_Comm_split_type spins, which is slowest just when that is so. */
static PetscErrorCode survey_machine(int *node_rank) {
  const int rank = comm_rank(PETSC_COMM_WORLD);
  const int ranks = comm_size(PETSC_COMM_WORLD);
  char name[MPI_MAX_PROCESSOR_NAME];
  int length;
  cpu_set_t processors;
  CPU_ZERO(&processors);
  (void)sched_getaffinity(0, sizeof processors, &processors);
  PetscCallMPI(MPI_Get_processor_name(name, &length));
  const struct Seat {
    uint32_t machine;
    uint32_t processors;
  } mine = {(uint32_t)crc32(0, (const Bytef *)name, length),
            (uint32_t)crc32(0, (const Bytef *)&processors, sizeof processors)};
  SCRATCH(struct Seat, all, ranks);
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

PetscErrorCode comm_initialize(int *node_rank) {
  int *largest_tag;
  int found;
  PetscCallMPI(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&largest_tag, &found));
  machine = (struct Machine){.is_crowded = true,
                             .halo_tags = (found ? *largest_tag : INT16_MAX) - FIRST_HALO_TAG};
  PetscCallMPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, user_frees, &keyval, NULL));
  Context *context;
  PetscCall(context_get(PETSC_COMM_SELF, &context));
  PetscCall(context_get(PETSC_COMM_WORLD, &context));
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
  /* A profiling tool stands in for MPI's calls, and should see every message. */
  bool shares = dlsym(RTLD_DEFAULT, "MPI_Isend") == dlsym(RTLD_DEFAULT, "PMPI_Isend");
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, NULL, NULL);
  PetscCall(PetscOptionsBool("-use_gpu_aware_mpi", "Hand device pointers to an MPI that takes them",
                             NULL, wanted, &wanted, &given));
  PetscCall(PetscOptionsBool("-shared_memory", "On one machine, send short messages without MPI",
                             NULL, shares, &shares, NULL));
  PetscOptionsEnd();
  int all[2] = {able && wanted, shares && !machine.uses_network};
  PetscCall(comm_allreduce(PETSC_COMM_WORLD, all, 2, MPI_INT, MPI_MIN));
  PetscCheck(all[0] || !given || !wanted, PETSC_COMM_WORLD, PETSC_ERR_SUP_SYS,
             "-use_gpu_aware_mpi 1 was given, but this MPI cannot take device pointers on every "
             "rank. Leave the option out to stage messages through the host");
  machine.mpi_takes_device_memory = all[0];
  return all[1] ? pipes_open(find(PETSC_COMM_WORLD)) : PETSC_SUCCESS;
}

PetscErrorCode comm_finalize(void) {
  if (machine.uses_network)
    PetscCall(comm_barrier(PETSC_COMM_WORLD));
  halos_finalize();
  PetscCall(messages_finalize());
  pipes_close();
  PetscCall(wait_finalize());
  while (contexts) {
    contexts->references = 1;
    if (contexts->user == MPI_COMM_NULL)
      PetscCall(release(contexts));
    else
      PetscCallMPI(MPI_Comm_delete_attr(contexts->user, keyval));
  }
  PetscCallMPI(MPI_Comm_free_keyval(&keyval));
  /* Over TCP, MPICH 4.0 hangs in MPI_Finalize if one rank gets there while another is still in an
     earlier call. So all leave that call, and pause outside MPI. */
  return PetscSleep(machine.uses_network ? 0.1 : 0);
}
