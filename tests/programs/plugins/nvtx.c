/* An NVTX tool that prints the chain of open ranges at each push, and what is left at the end. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DEPTH = 256 };
static const char *open_ranges[MAX_DEPTH];
static int depth;

static int push(const char *name) {
  if (depth == MAX_DEPTH)
    abort();
  open_ranges[depth++] = name;
  for (int d = 0; d < depth; d++)
    printf("/%s%s", open_ranges[d], d + 1 < depth ? "" : "\n");
  return depth - 1;
}

static int pop(void) {
  if (!depth)
    abort();
  return --depth;
}

static void report(void) {
  printf("ranges left open: %d\n", depth);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table;
  unsigned size;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size))
    return 0;
  *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
  return !atexit(report);
}
