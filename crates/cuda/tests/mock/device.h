// Enough of CUDA C for the kernels to run on the host. A block's threads are fibers.
//
// Each fiber runs alone until it must wait, and a warp runs as far ahead of the others as it may,
// in an order that flips from block to block. So a missing barrier tends to show as a wrong result.

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>

#define KERNEL static
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

struct __align__(16) float4 { float x, y, z, w; };
struct __align__(8) float2 { float x, y; };
struct __align__(8) uint2 { unsigned x, y; };
static struct { unsigned x; } threadIdx, blockIdx, gridDim;

[[noreturn]] static void misuse(const char* what) {
  fprintf(stderr, "mock driver: %s\n", what);
  abort();
}

namespace fibers {
constexpr unsigned COUNT = 256, STACK = 64 << 10;
enum Wait { FOR_WARP, FOR_BLOCK, FINISHED };

static struct { jmp_buf at; Wait wait; int line; uint32_t given; } all[COUNT];
static jmp_buf scheduler;
static std::function<void()> kernel;
// What the lanes of the running warp gave when they last met, and what the block's threads did.
static uint32_t given[32], any_in_block;

__attribute__((noinline)) static void wait(Wait wait, int line, uint32_t value) {
  auto& self = all[threadIdx.x];
  self.wait = wait, self.line = line, self.given = value;
  if (!_setjmp(self.at)) _longjmp(scheduler, 1);
}

__attribute__((noinline)) static void resume(unsigned thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(all[thread].at, 1);
}

// `swapcontext` makes a system call, so contexts only give each fiber its stack.
__attribute__((noinline)) static void create(unsigned thread) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = malloc(STACK), context.uc_stack.ss_size = STACK;
  makecontext(&context, [] { for (;; kernel()) wait(FINISHED, 0, 0); }, 0);
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) setcontext(&context);
}

static void agree(unsigned first, unsigned count) {
  for (unsigned at = first; at < first + count; at++)
    if (all[at].wait != all[first].wait || all[at].line != all[first].line)
      misuse("threads that must meet have gone different ways");
}

static void run_block() {
  static unsigned created, flip;
  while (created < COUNT) create(created++);
  flip ^= COUNT - 1;
  do {
    for (unsigned warp = 0; warp < COUNT; warp += 32) {
      unsigned first = (warp ^ flip) / 32 * 32;
      do {
        for (unsigned lane = 0; lane < 32; lane++) resume((warp + lane) ^ flip);
        agree(first, 32);
        for (unsigned lane = 0; lane < 32; lane++) given[lane] = all[first + lane].given;
      } while (all[first].wait == FOR_WARP);
    }
    agree(0, COUNT);
    any_in_block = std::any_of(all, all + COUNT, [](auto& fiber) { return fiber.given; });
  } while (all[0].wait == FOR_BLOCK);
}
}  // namespace fibers

#define HERE int line = __builtin_LINE()

template <class T> T __shfl_sync(unsigned mask, T value, unsigned from, unsigned width = 32, HERE) {
  static_assert(sizeof(T) == 4);
  if (mask != ~0u) misuse("a shuffle names part of a warp");
  uint32_t bits;
  memcpy(&bits, &value, 4);
  fibers::wait(fibers::FOR_WARP, line, bits);
  memcpy(&value, &fibers::given[threadIdx.x % 32 / width * width + from % width], 4);
  return value;
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, unsigned by, HERE) {
  return __shfl_sync(mask, value, threadIdx.x % 32 ^ by, 32, line);
}
static unsigned __ballot_sync(unsigned mask, bool vote, HERE) {
  __shfl_sync(mask, (uint32_t)vote, 0, 32, line);
  unsigned votes = 0;
  for (unsigned lane = 0; lane < 32; lane++) votes |= fibers::given[lane] << lane;
  return votes;
}
static bool __any_sync(unsigned mask, bool vote, HERE) { return __ballot_sync(mask, vote, line); }
static bool __all_sync(unsigned mask, bool vote, HERE) { return !__ballot_sync(mask, !vote, line); }
static void __syncwarp(HERE) { fibers::wait(fibers::FOR_WARP, line, 0); }
static bool __syncthreads_or(bool vote, HERE) {
  fibers::wait(fibers::FOR_BLOCK, line, vote);
  return fibers::any_in_block;
}
static void __syncthreads(HERE) { __syncthreads_or(false, line); }

template <class T> void atomicAdd(T* to, T value) { *to += value; }
static void atomicAdd(float4* to, float4 by) { to->x += by.x, to->y += by.y, to->z += by.z, to->w += by.w; }
template <class T> void atomicOr(T* to, T value) { *to |= value; }
template <class T> T atomicExch(T* to, T value) { return std::swap(*to, value), value; }
template <class T> T __ldcg(const T* from) { return *from; }

using std::min;
#define __expf expf
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll
static float rsqrtf(float value) { return 1 / sqrtf(value); }
static float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
static uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }
static uint64_t __umul64hi(uint64_t a, uint64_t b) { return (unsigned __int128)a * b >> 64; }
static float __int_as_float(uint32_t bits) {
  float value;
  return memcpy(&value, &bits, 4), value;
}
