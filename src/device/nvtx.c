#include "device/nvtx.h"

#include <krillconf.h>
#include <stdlib.h>

#ifdef KRILL_HAVE_CUDA
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) (void)(name)
#define nvtxRangePop()
#endif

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
