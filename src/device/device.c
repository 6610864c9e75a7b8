/* Choosing and starting the back end, waiting for it, and reporting its faults and ranges. */
#include "device/checked.h"

#include <dlfcn.h>
#include <krilldevice.h>
#ifdef KRILL_HAVE_CUDA
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) (void)(name)
#define nvtxRangePop()
#endif

enum { REMEMBERED_LAUNCHES = 16 };

const Backend *backend;

static struct {
  PetscBool strict;
  PetscBool sync;
  bool checked;
  int node_rank;
  int number;
  double start_time;
  const char *recent[REMEMBERED_LAUNCHES];
  long since_wait;
} device;

PetscErrorCode device_initialize(int node_rank) {
  static const char *const backends[] = {"cuda", "checked"};
  PetscInt choice = 0;
  PetscInt delay_seed = 0;
  memset(&device, 0, sizeof device);
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "Device options", NULL);
  PetscCall(PetscOptionsEList("-device_backend", "What runs cuda objects; checked needs no GPU",
                              NULL, backends, 2, backends[0], &choice, NULL));
  PetscCall(PetscOptionsBool("-device_strict", "Refuse operations that mix host and device objects",
                             NULL, device.strict, &device.strict, NULL));
  PetscCall(PetscOptionsBool("-device_sync", "Wait after each launch, to pin a fault to one", NULL,
                             device.sync, &device.sync, NULL));
  if (choice == 1)
    PetscCall(PetscOptionsInt("-device_delay", "Seed of random delays in the checked back end",
                              NULL, delay_seed, &delay_seed, NULL));
  PetscOptionsEnd();
  device.checked = choice == 1;
  device.node_rank = node_rank;
  checked_set_delays(delay_seed ? (unsigned)(delay_seed * 1000 + node_rank) : 0);
  return PETSC_SUCCESS;
}

#define WITHOUT_A_GPU                                                                              \
  "Use host types (-vec_type standard -mat_type aij), or -device_backend checked to run the "      \
  "device paths without a GPU"

static PetscErrorCode load_cuda(const Backend **loaded) {
#ifdef KRILL_HAVE_CUDA
  void *library = dlopen("libkrillcuda.so." KRILL_VERSION, RTLD_NOW | RTLD_LOCAL);
  *loaded = library ? dlsym(library, "KrillCudaBackend") : NULL;
  PetscCheck(*loaded, PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE,
             "CUDA was asked for, but the CUDA back end does not load: %s. " WITHOUT_A_GPU,
             dlerror());
  return PETSC_SUCCESS;
#else
  (void)loaded;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE,
          "CUDA was asked for, but this Krill was built without CUDA (./configure --with-cuda "
          "adds it). " WITHOUT_A_GPU);
#endif
}

PetscErrorCode device_require(void) {
  if (backend)
    return PETSC_SUCCESS;
  const Backend *chosen = &checked_backend;
  if (!device.checked)
    PetscCall(load_cuda(&chosen));
  Fault fault = chosen->start(device.node_rank, &device.number);
  PetscCheck(!fault, PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE,
             "CUDA was asked for, but %s. " WITHOUT_A_GPU, fault);
  backend = chosen;
  return PetscTime(&device.start_time);
}

PetscErrorCode device_finalize(void) {
  if (!backend)
    return PETSC_SUCCESS;
  device_wait();
  launch_finalize();
  device_check(backend->stop());
  backend = NULL;
  return PETSC_SUCCESS;
}

const char *device_backend_name(void) {
  return backend ? backend->name : NULL;
}

bool device_owns(const void *pointer) {
  return backend && backend->owns(pointer);
}

bool device_is_strict(void) {
  return device.strict;
}

static PetscErrorCode report_fault(Fault fault) {
  const long first = PetscMax(0, device.since_wait - REMEMBERED_LAUNCHES);
  char names[1024] = " none, so it came from the program's own device code";
  size_t used = 0;
  for (long n = first; n < device.since_wait && used < sizeof names; n++)
    used += (size_t)snprintf(names + used, sizeof names - used, "%s %s",
                             n > first ? "," : (first ? " ...," : ""),
                             device.recent[n % REMEMBERED_LAUNCHES]);
  int rank = 0;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  SETERRQ(
      PETSC_COMM_SELF, PETSC_ERR_GPU,
      "Device fault on rank %d, %s device %d: %s.\nLaunches since the last good wait (%ld):%s.%s",
      rank, backend->name, device.number, fault, device.since_wait, names,
      device.sync ? "" : "\nRun with -device_sync to pin the fault to one launch.");
}

void device_check(Fault fault) {
  if (fault)
    PetscCallAbort(PETSC_COMM_WORLD, report_fault(fault));
}

void device_queued(const char *what, Fault fault) {
  device.recent[device.since_wait++ % REMEMBERED_LAUNCHES] = what;
  device_check(fault);
  if (device.sync)
    device_wait();
}

void device_wait(void) {
  if (!backend)
    return;
  counters.device_waits++;
  device_check(backend->wait());
  device.since_wait = 0;
}

DeviceMark device_mark(void) {
  DeviceMark mark = NULL;
  device_check(backend->mark(&mark));
  return mark;
}

bool device_mark_collect(DeviceMark mark, double *seconds) {
  if (!backend->collect_mark(mark, seconds))
    return false;
  *seconds += device.start_time;
  return true;
}

PetscErrorCode KrillDeviceWait(void) {
  device_wait();
  return PETSC_SUCCESS;
}

PetscErrorCode KrillDeviceGetBackend(const char **name) {
  *name = device.checked ? "checked" : "cuda";
  return PETSC_SUCCESS;
}

/* NVTX finds a tool through this variable. */
bool nvtx_has_listener(void) {
  return getenv("NVTX_INJECTION64_PATH");
}

void nvtx_push(const char *name) {
  nvtxRangePushA(name);
}

void nvtx_pop(void) {
  nvtxRangePop();
}
