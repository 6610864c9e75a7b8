/* Named ranges for NVIDIA's profilers. A build without CUDA has none. */
#pragma once

#include <stdbool.h>

bool nvtx_has_listener(void);
void nvtx_push(const char *name);
void nvtx_pop(void);
