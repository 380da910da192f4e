// Each query's best items. A score is the CPU's own chain of multiply-adds, from the bias on.
//
// A query has a sorted list of special items, each with an addition to its score; a seen item's is
// minus infinity. `start_lists` scores those, and `scan_items` all the others.

// Two blocks' slices fit the 64 KB of shared memory that a Turing multiprocessor has.
constexpr u32 TILE = 128, SLICE = 16;

struct __align__(8) Entry {
  u32 item;
  float score;
};

INLINE bool beats(Entry a, Entry b) {
  return a.score > b.score || (a.score == b.score && a.item < b.item);
}

// A whole warp puts the `entry` of each lane that `offers` into that lane's `list` of `k`.
INLINE void enter(bool offers, Entry entry, Entry* lists, u32 list, u32 k) {
  for (u32 left = __ballot_sync(ALL, offers); left; left &= left - 1) {
    int from = __ffs(left) - 1;
    Entry given = {__shfl_sync(ALL, entry.item, from), __shfl_sync(ALL, entry.score, from)};
    Entry* places = lists + (u64)__shfl_sync(ALL, list, from) * k;
    // From the end, each place that is beaten takes the entry or the one above it.
    for (u32 end = k; end; end -= min(end, WARP)) {
      u32 at = end - 1 - lane_number();
      bool moves = lane_number() < end && beats(given, places[at]);
      Entry next = moves && at && beats(given, places[at - 1]) ? places[at - 1] : given;
      __syncwarp();
      if (moves) places[at] = next;
      __syncwarp();
      if (!__all_sync(ALL, moves)) break;
    }
  }
}

// Lays rows out in tiles, one factor of 128 rows after another. Tile places past `count` get zeros.
// `order` names the rows; null takes them as they lie.
KERNEL void turn_rows(const float* rows, u32 stride, const u32* order, u32 count, u32 depth,
                      float* tiles) {
  u32 place = blockIdx.x * TILE + threadIdx.x % TILE;
  const float* row = place < count ? rows + (u64)(order ? order[place] : place) * stride : nullptr;
  for (u32 factor = threadIdx.x / TILE; factor < depth; factor += THREADS / TILE)
    tiles[((u64)blockIdx.x * depth + factor) * TILE + threadIdx.x % TILE] =
        row && factor < stride ? row[factor] : 0;
}

// A warp a query. An item that is named several times gains each addition in turn. The query has a
// list for each of the `parts` of the items; all but the first start with only its last score.
KERNEL void start_lists(const float* queries, u32 count, const float* items, const float* bias,
                        u32 stride, const u64* bounds, const u32* specials, const float* additions,
                        Entry* lists, u32 k, u32 parts, float* lengths) {
  u64 query = warp_number();
  if (query >= count) return;
  const float* vector = queries + query * stride;
  float length = sqrtf(dot_rows(vector, vector, stride));
  if (lane_number() == 0) lengths[query] = length;
  for (u32 at = lane_number(); at < k; at += WARP) lists[query * k + at] = {NONE, MASKED};
  __syncwarp();
  u64 start = bounds[query], end = bounds[query + 1];
  for (u64 first = start; first < end; first += WARP) {
    u64 at = first + lane_number();
    Entry entry = {NONE, MASKED};
    if (at < end && additions[at] != MASKED && (at == start || specials[at - 1] != specials[at])) {
      entry = {specials[at], bias[specials[at]]};
      const float4* row = (const float4*)(items + (u64)entry.item * stride);
      for (u32 quad = 0; quad < stride / 4; quad++) {
        float4 a = row[quad], b = ((const float4*)vector)[quad];
        entry.score = fmaf(a.y, b.y, fmaf(a.x, b.x, entry.score));
        entry.score = fmaf(a.w, b.w, fmaf(a.z, b.z, entry.score));
      }
      for (; at < end && specials[at] == entry.item; at++) entry.score += additions[at];
    }
    bool offers = entry.score > MASKED && beats(entry, lists[query * k + k - 1]);
    __syncwarp();
    enter(offers, entry, lists, query, k);
  }
  __syncwarp();
  Entry bar = {NONE, lists[query * k + k - 1].score};
  for (u64 part = 1; part < parts; part++)
    for (u32 at = lane_number(); at < k; at += WARP) lists[(part * count + query) * k + at] = bar;
}

// Which of a tile's 128 places is a thread's `at`-th of eight.
INLINE u32 place_of(u32 thread, u32 at) { return at / 4 * (TILE / 2) + thread * 4 + at % 4; }

// A block takes a tile of queries past one of the `parts` of the tiles `from` up to `to`: every so
// many, so that each part meets promising items first. A thread holds 8 × 8 scores, and each
// query belongs to one warp. `reaches` has each tile's highest bias and longest vector, so that a
// tile which can enter no list is passed over. `order` and `bias` go by place in the tiles.
KERNEL void __launch_bounds__(THREADS, 2)
scan_items(const float4* __restrict__ queries, const float* __restrict__ lengths, u32 count,
           const float4* __restrict__ items, const float* __restrict__ bias,
           const u32* __restrict__ order, const float2* __restrict__ reaches, u32 from, u32 to,
           u32 parts, u32 depth, const u64* bounds, const u32* specials, Entry* lists, u32 k) {
  __shared__ float4 left[SLICE * TILE / 4], right[SLICE * TILE / 4];
  // What a score must reach to matter.
  __shared__ float bars[TILE];
  u32 y = threadIdx.x / 16, x = threadIdx.x % 16, first = blockIdx.x / parts * TILE;
  lists += (u64)(blockIdx.x % parts) * count * k;
  // Eight lanes of each sixteen look after a query each.
  u32 own = place_of(y, x % 8);
  bool keeps = x < 8 && first + own < count;
  auto bar_of = [&] { return fmaxf(lists[(u64)(first + own) * k + k - 1].score, -3e38f); };
  float length = keeps ? lengths[first + own] : 0;
  if (x < 8) bars[own] = keeps ? bar_of() : -MASKED;
  queries += (u64)first * depth / 4;

  for (u32 tile = from + blockIdx.x % parts; tile < to; tile += parts) {
    float2 reach = reaches[tile];
    if (!__syncthreads_or(keeps && reach.x + length * reach.y >= bars[own])) continue;
    float scores[8][8];
#pragma unroll
    for (u32 at = 0; at < 64; at++) scores[at / 8][at % 8] = bias[tile * TILE + place_of(x, at % 8)];
    for (u32 done = 0; done < depth; done += SLICE) {
      if (done) __syncthreads();
#pragma unroll
      for (u32 round = 0; round < SLICE * TILE / 4 / THREADS; round++) {
        u32 at = round * THREADS + threadIdx.x;
        left[at] = queries[done * (TILE / 4) + at];
        right[at] = items[((u64)tile * depth + done) * (TILE / 4) + at];
      }
      __syncthreads();
#pragma unroll 4
      for (u32 line = 0; line < SLICE * TILE / 4; line += TILE / 4) {
        float4 a = left[line + y], b = left[line + 16 + y];
        float4 c = right[line + x], d = right[line + 16 + x];
        float ps[8] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
        float qs[8] = {c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w};
#pragma unroll
        for (u32 at = 0; at < 64; at++)
          scores[at / 8][at % 8] = fmaf(qs[at % 8], ps[at / 8], scores[at / 8][at % 8]);
      }
    }

    u64 passing = 0;
#pragma unroll
    for (u32 at = 0; at < 64; at++)
      if (scores[at / 8][at % 8] >= bars[place_of(y, at / 8)]) passing |= 1ULL << at;
    while (__any_sync(ALL, passing != 0)) {
      u32 taken = passing ? __ffsll(passing) - 1 : 0, place = place_of(y, taken / 8);
      Entry entry = {order[tile * TILE + place_of(x, taken % 8)], 0};
      // Indexing by `taken` would move the scores out of their registers.
#pragma unroll
      for (u32 at = 0; at < 64; at++)
        if (at == taken) entry.score = scores[at / 8][at % 8];
      bool offers = passing && entry.score >= bars[place] &&
                    !holds(bounds, specials, first + place, entry.item);
      passing &= passing - 1;
      __syncwarp();
      enter(offers, entry, lists, first + place, k);
      if (keeps) bars[own] = bar_of();
      __syncwarp();
    }
  }
}
