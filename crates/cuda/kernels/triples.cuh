// BPR-MF with uniform negatives. Triples are drawn here, and step without locks.

constexpr u32 TEAM = 16, MAX_REDRAWS = 32;

// SplitMix64's finaliser.
INLINE u64 scramble(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
  return x ^ x >> 31;
}

INLINE u64 next_word(u64& state) { return scramble(state += 0x9e3779b97f4a7c15ULL); }
INLINE u64 pair_hash(u32 user, u32 item) { return scramble((u64)user << 32 | item); }

// A pair's three bits in its one word of the Bloom filter.
INLINE u64 bloom_bits(u64 hash) {
  return 1ULL << (hash & 63) | 1ULL << (hash >> 6 & 63) | 1ULL << (hash >> 12 & 63);
}

// A warp a user: lists the positives as pairs, and enters all seen items in the filter.
KERNEL void list_pairs(const u64* liked_bounds, const u32* liked, const u64* seen_bounds,
                       const u32* seen, u32 users, uint2* pairs, u64* bloom, u64 words) {
  u64 user = warp_number();
  if (user >= users) return;
  for (u64 at = liked_bounds[user] + lane_number(); at < liked_bounds[user + 1]; at += WARP)
    pairs[at] = make_uint2(user, liked[at]);
  for (u64 at = seen_bounds[user] + lane_number(); at < seen_bounds[user + 1]; at += WARP) {
    u64 hash = pair_hash(user, seen[at]);
    atomicOr(bloom + __umul64hi(hash, words), bloom_bits(hash));
  }
}

// A lane's four numbers of a row of `quads` such. Loads pass the first-level cache by, since it
// does not see other multiprocessors' additions.
#if __CUDA_ARCH__ >= 900
INLINE float4 load_quad(const float* row, u32 at, u32) { return __ldcg((const float4*)row + at); }
INLINE void add_quad(float* row, u32 at, u32, float4 by) { atomicAdd((float4*)row + at, by); }
#else
// Without a vector atomic the four lie apart, so that a team's additions lie side by side.
INLINE float4 load_quad(const float* row, u32 at, u32 quads) {
  row += at;
  return make_float4(__ldcg(row), __ldcg(row + quads), __ldcg(row + 2 * quads),
                     __ldcg(row + 3 * quads));
}
INLINE void add_quad(float* row, u32 at, u32 quads, float4 by) {
  row += at;
  atomicAdd(row, by.x);
  atomicAdd(row + quads, by.y);
  atomicAdd(row + 2 * quads, by.z);
  atomicAdd(row + 3 * quads, by.w);
}
#endif

INLINE float4 mixed(float a, float4 x, float b, float4 y) {
  return make_float4(a * x.x + b * y.x, a * x.y + b * y.y, a * x.z + b * y.z, a * x.w + b * y.w);
}

struct Quads {
  float4 user, positive, negative;
};

// Draws `count` triples. Each lane draws one, and a team of sixteen then applies its sixteen in
// turn. `aliases` is null where positives weigh alike. A decay is the rate times a λ. `totals` gains
// the loss and the number of triples that found a negative.
KERNEL void __launch_bounds__(THREADS, 4)
learn_triples(const uint2* pairs, const uint2* aliases, u32 positives, const u64* seen_bounds,
              const u32* seen, const u64* bloom, u64 words, float* users, float* items, float* bias,
              u32 item_count, u32 stride, u32 count, u64 key, float rate, float user_decay,
              float positive_decay, float negative_decay, double* totals) {
  u32 member = threadIdx.x % TEAM, quads = stride / 4;
  float loss = 0, learnt = 0;
  for (u32 first = blockIdx.x * THREADS; first < count; first += gridDim.x * THREADS) {
    uint2 pair = make_uint2(0, 0);
    u32 drawn = NONE;
    if (first + threadIdx.x < count) {
      u64 state = scramble(key + first + threadIdx.x);
      u32 place = __umul64hi(next_word(state), positives);
      if (aliases) {
        uint2 alias = aliases[place];
        if ((u32)next_word(state) >= alias.x) place = alias.y;
      }
      pair = pairs[place];
      for (u32 tries = 0; tries <= MAX_REDRAWS && drawn == NONE; tries++) {
        u32 item = __umul64hi(next_word(state), item_count);
        u64 hash = pair_hash(pair.x, item), bits = bloom_bits(hash);
        bool suspect = (bloom[__umul64hi(hash, words)] & bits) == bits;
        if (!suspect || !holds(seen_bounds, seen, pair.x, item)) drawn = item;
      }
    }

    float own_margin = 0;
#pragma unroll 1
    for (u32 turn = 0; turn < TEAM; turn++) {
      u32 i = __shfl_sync(ALL, pair.y, turn, TEAM), j = __shfl_sync(ALL, drawn, turn, TEAM);
      float* user = users + (u64)__shfl_sync(ALL, pair.x, turn, TEAM) * stride;
      bool works = j != NONE && member < quads;
      float *positive = items + (u64)i * stride, *negative = items + (u64)(works ? j : i) * stride;
      auto load = [&](u32 at) {
        return Quads{load_quad(user, at, quads), load_quad(positive, at, quads),
                     load_quad(negative, at, quads)};
      };
      auto margin_of = [](Quads of) {
        return dot_quads(of.user, mixed(1, of.positive, -1, of.negative));
      };

      // The first 64 factors stay in registers; later ones are read twice. Members 0 and 1 keep
      // the two biases.
      Quads held = {};
      float own_bias = 0, sign = member ? -1 : 1, margin = 0;
      if (works) {
        held = load(member);
        if (member < 2) own_bias = __ldcg(bias + (member ? j : i));
        margin = margin_of(held) + sign * own_bias;
#pragma unroll 1
        for (u32 at = member + TEAM; at < quads; at += TEAM) margin += margin_of(load(at));
      }
      margin = sum_lanes<TEAM>(margin);
      if (member == turn) own_margin = margin;
      if (works) {
        float pull = rate * bpr_pull(margin);
        auto step = [&](u32 at, Quads of) {
          float4 apart = mixed(1, of.positive, -1, of.negative);
          add_quad(user, at, quads, mixed(pull, apart, -user_decay, of.user));
          add_quad(positive, at, quads, mixed(pull, of.user, -positive_decay, of.positive));
          add_quad(negative, at, quads, mixed(-pull, of.user, -negative_decay, of.negative));
        };
        step(member, held);
        float decay = member ? negative_decay : positive_decay;
        if (member < 2) atomicAdd(bias + (member ? j : i), sign * pull - decay * own_bias);
#pragma unroll 1
        for (u32 at = member + TEAM; at < quads; at += TEAM) step(at, load(at));
      }
    }
    if (drawn != NONE) loss += bpr_loss(own_margin), learnt += 1;
  }

  __shared__ float sums[2][THREADS / WARP];
  loss = sum_lanes(loss), learnt = sum_lanes(learnt);
  if (lane_number() < 2) sums[lane_number()][threadIdx.x / WARP] = lane_number() ? learnt : loss;
  __syncthreads();
  if (threadIdx.x < 2) {
    double total = 0;
    for (u32 warp = 0; warp < THREADS / WARP; warp++) total += sums[threadIdx.x][warp];
    atomicAdd(totals + threadIdx.x, total);
  }
}
