// One layer of LightGCN's smoothing is `scale_values`, then `add_neighbours`.

KERNEL void scale_values(const float4* source, u64 quads, float scale, float4* target) {
  u64 at = (u64)blockIdx.x * THREADS + threadIdx.x;
  if (at >= quads) return;
  float4 value = source[at];
  target[at] = make_float4(scale * value.x, scale * value.y, scale * value.z, scale * value.w);
}

// A warp sums one piece of one node's edges, so that a hub keeps no warp long. An edge is a row and
// the bits of its weight.
KERNEL void add_neighbours(const u32* __restrict__ nodes, const u64* __restrict__ bounds, u64 pieces,
                           const uint2* __restrict__ edges, const float* __restrict__ source,
                           u32 stride, float scale, float* __restrict__ target) {
  u64 piece = warp_number();
  if (piece >= pieces) return;
  for (u32 quad = lane_number(); quad < stride / 4; quad += WARP) {
    float4 sum = make_float4(0, 0, 0, 0);
#pragma unroll 4
    for (u64 at = bounds[piece]; at < bounds[piece + 1]; at++) {
      uint2 edge = edges[at];
      float weight = scale * __int_as_float(edge.y);
      float4 value = ((const float4*)(source + (u64)edge.x * stride))[quad];
      sum.x += weight * value.x, sum.y += weight * value.y;
      sum.z += weight * value.z, sum.w += weight * value.w;
    }
    float* to = target + (u64)nodes[piece] * stride + 4 * quad;
    atomicAdd(to, sum.x), atomicAdd(to + 1, sum.y);
    atomicAdd(to + 2, sum.z), atomicAdd(to + 3, sum.w);
  }
}
