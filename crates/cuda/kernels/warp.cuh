// What all kernels share.

#ifndef KERNEL
#define KERNEL extern "C" __global__
#endif
#define INLINE __device__ __forceinline__
#define MASKED __int_as_float(0xff800000)

typedef unsigned u32;
typedef unsigned long long u64;

constexpr u32 THREADS = 256, WARP = 32, ALL = ~0u, NONE = ~0u;

INLINE u32 lane_number() { return threadIdx.x % WARP; }
INLINE u64 warp_number() { return (u64)blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP; }

// The sum over each run of `lanes` lanes. All of them get the same bits.
template <u32 lanes = WARP> INLINE float sum_lanes(float value) {
#pragma unroll
  for (u32 by = lanes / 2; by; by /= 2) value += __shfl_xor_sync(ALL, value, by);
  return value;
}

INLINE float max_lanes(float value) {
#pragma unroll
  for (u32 by = WARP / 2; by; by /= 2) value = fmaxf(value, __shfl_xor_sync(ALL, value, by));
  return value;
}

// By a whole warp.
INLINE float dot_rows(const float* a, const float* b, u32 stride) {
  float sum = 0;
  for (u32 at = lane_number(); at < stride; at += WARP) sum += a[at] * b[at];
  return sum_lanes(sum);
}

INLINE float dot_quads(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

// What scales a row to length 1, or 0 for a row of zeros.
INLINE float to_unit(float squared_length) {
  return squared_length > 1e-24f ? rsqrtf(squared_length) : 0;
}

// Whether one row of rising numbers holds `item`.
INLINE bool holds(const u64* bounds, const u32* items, u32 row, u32 item) {
  u64 low = bounds[row], high = bounds[row + 1];
  while (low < high) {
    u64 middle = (low + high) / 2;
    u32 found = items[middle];
    if (found == item) return true;
    if (found < item) low = middle + 1;
    else high = middle;
  }
  return false;
}

INLINE float bpr_loss(float margin) { return fmaxf(-margin, 0) + log1pf(expf(-fabsf(margin))); }
INLINE float bpr_pull(float margin) { return 1 / (1 + __expf(margin)); }
