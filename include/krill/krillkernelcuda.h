/* The CUDA half of krillkernel.h, which includes this file under nvcc. */
#pragma once

#include <cuda_runtime.h>

#define KRILL_BLOCK_THREADS_ 256

/* Keeps a thread from copying the arguments. CUDA 12 by default compiles for a GPU that lacks it.
 */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define KRILL_GRID_CONSTANT_
#else
#define KRILL_GRID_CONSTANT_ __grid_constant__
#endif

#define KRILL_CUDA_ENTRY_(name) KrillCuda_##name

#define KRILL_CUDA_LAUNCHER_(name)                                                                 \
  extern "C" __attribute__((visibility("default"))) int KrillCuda_##name(                          \
      const void *args, const KrillCudaLaunch *launch)

/* Gives this launch's own error. After <<< >>>, cudaGetLastError() would also give, and clear, one
   that the program has left. */
template <typename... Parameters, typename... Given>
static cudaError_t KrillCudaLaunch_(void (*kernel)(Parameters...), unsigned blocks, void *stream,
                                    const Given &...given) {
  void *arguments[] = {(void *)&given...};
  return cudaLaunchKernel((const void *)kernel, dim3(blocks), dim3(KRILL_BLOCK_THREADS_), arguments,
                          0, (cudaStream_t)stream);
}

#define KRILL_CUDA_MAP_(name, Args)                                                                \
  __global__ static void __launch_bounds__(KRILL_BLOCK_THREADS_) krill_##name(                     \
      const KRILL_GRID_CONSTANT_ Args args, unsigned nx, unsigned ny, unsigned count) {            \
    const unsigned index = blockIdx.x * KRILL_BLOCK_THREADS_ + threadIdx.x;                        \
    const unsigned line = nx == count ? 0 : index / nx;                                            \
    const unsigned plane = nx * ny == count ? 0 : line / ny;                                       \
    if (index < count)                                                                             \
      name##_at(&args, index - line * nx, line - plane * ny, plane);                               \
  }                                                                                                \
  KRILL_CUDA_LAUNCHER_(name) {                                                                     \
    const unsigned count = (unsigned)launch->size[0] * launch->size[1] * launch->size[2];          \
    const unsigned blocks = (count - 1) / KRILL_BLOCK_THREADS_ + 1;                                \
    return KrillCudaLaunch_(krill_##name, blocks, launch->stream, *(const Args *)args,             \
                            (unsigned)launch->size[0], (unsigned)launch->size[1], count);          \
  }

/* Covers a box with tiles of 32 by 8 threads, or of the nearest shape that suits a thin box. Nodes
   of neighbouring lines then share a block's cache, and no thread divides to find its indices. */
template <typename Args>
static cudaError_t KrillCudaLaunchTiles_(void (*kernel)(Args, uint2, uint2), const void *args,
                                         const KrillCudaLaunch *launch) {
  const unsigned most = 65535; /* blocks of a launch along y or z */
  const unsigned planes = launch->size[2];
  uint2 size = make_uint2(launch->size[0], launch->size[1]);
  dim3 tile(KRILL_BLOCK_THREADS_, 1);
  while (tile.y < size.y && (tile.x > 32 || tile.x >= 2 * size.x))
    tile = dim3(tile.x / 2, tile.y * 2);
  cudaError_t error = cudaSuccess;
  for (unsigned k = 0; k < planes && !error; k += most) {
    for (unsigned j = 0; j < size.y && !error; j += most * tile.y) {
      uint2 first = make_uint2(j, k);
      const dim3 blocks((size.x - 1) / tile.x + 1, min((size.y - j - 1) / tile.y + 1, most),
                        min(planes - k, most));
      void *arguments[] = {(void *)args, &size, &first};
      error = cudaLaunchKernel((const void *)kernel, blocks, tile, arguments, 0,
                               (cudaStream_t)launch->stream);
    }
  }
  return error;
}

#define KRILL_CUDA_TILES_(name, Args)                                                              \
  __global__ static void __launch_bounds__(KRILL_BLOCK_THREADS_)                                   \
      krill_##name(const KRILL_GRID_CONSTANT_ Args args, uint2 size, uint2 first) {                \
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                                      \
    const unsigned j = first.x + blockIdx.y * blockDim.y + threadIdx.y;                            \
    if (i < size.x && j < size.y)                                                                  \
      name##_at(&args, i, j, first.y + blockIdx.z);                                                \
  }                                                                                                \
  KRILL_CUDA_LAUNCHER_(name) {                                                                     \
    return KrillCudaLaunchTiles_(krill_##name, args, launch);                                      \
  }

/* Joins the values of a block's threads along a fixed tree. Thread r < count gets result r. */
template <int count, int maximum> __device__ double KrillJoinBlock_(const double *mine) {
  constexpr int warps = KRILL_BLOCK_THREADS_ / 32;
  __shared__ double of_warp[count][warps];
  __syncthreads();
#pragma unroll
  for (int r = 0; r < count; r++) {
    double value = mine[r];
    for (int distance = 16; distance > 0; distance /= 2)
      value = KrillReductionJoin_(maximum, value, __shfl_down_sync(~0U, value, distance));
    if (threadIdx.x % 32 == 0)
      of_warp[r][threadIdx.x / 32] = value;
  }
  __syncthreads();
  double joined = KrillReductionStart_(maximum);
  for (int warp = 0; warp < warps && threadIdx.x < count; warp++)
    joined = KrillReductionJoin_(maximum, joined, of_warp[threadIdx.x][warp]);
  return joined;
}

/* The last block to finish joins the results of all, in an order that timing cannot change. */
template <int count, int maximum>
__device__ void KrillJoinGrid_(double *mine, const KrillCudaLaunch &launch) {
  const double of_block = KrillJoinBlock_<count, maximum>(mine);
  if (gridDim.x == 1) {
    if (threadIdx.x < count)
      launch.result[threadIdx.x] = of_block;
    return;
  }
  if (threadIdx.x < count)
    launch.partial[threadIdx.x * KRILL_REDUCTION_BLOCKS + blockIdx.x] = of_block;
  __threadfence();
  __syncthreads();
  const bool last = threadIdx.x == 0 && atomicInc(launch.finished, gridDim.x - 1) == gridDim.x - 1;
  if (!__syncthreads_or(last))
    return;
  __threadfence();
#pragma unroll
  for (int r = 0; r < count; r++) {
    mine[r] = KrillReductionStart_(maximum);
    for (unsigned block = threadIdx.x; block < gridDim.x; block += KRILL_BLOCK_THREADS_)
      mine[r] = KrillReductionJoin_(maximum, mine[r],
                                    __ldcg(&launch.partial[r * KRILL_REDUCTION_BLOCKS + block]));
  }
  const double of_grid = KrillJoinBlock_<count, maximum>(mine);
  if (threadIdx.x < count)
    launch.result[threadIdx.x] = of_grid;
}

#define KRILL_CUDA_REDUCTION_(name, Args, count, maximum)                                          \
  __global__ static void __launch_bounds__(KRILL_BLOCK_THREADS_)                                   \
      krill_##name(const KRILL_GRID_CONSTANT_ Args args, const KrillCudaLaunch launch) {           \
    static_assert((count) <= KRILL_MAX_RESULTS, "A reduction gives at most 32 results");           \
    double mine[count];                                                                            \
    for (int r = 0; r < (count); r++)                                                              \
      mine[r] = KrillReductionStart_(maximum);                                                     \
    for (ptrdiff_t i = blockIdx.x * KRILL_BLOCK_THREADS_ + threadIdx.x; i < launch.size[0];        \
         i += gridDim.x * KRILL_BLOCK_THREADS_)                                                    \
      name##_at(&args, i, mine, 1);                                                                \
    KrillJoinGrid_<count, maximum>(mine, launch);                                                  \
  }                                                                                                \
  KRILL_CUDA_LAUNCHER_(name) {                                                                     \
    const int blocks = min(launch->size[0] / KRILL_BLOCK_THREADS_ + 1, KRILL_REDUCTION_BLOCKS);    \
    return KrillCudaLaunch_(krill_##name, blocks, launch->stream, *(const Args *)args, *launch);   \
  }
