// The small matrix products of a batch's groups.

constexpr u32 SIDE = 64, DEPTH = 32;

// Turned and padded, so that neither reads nor writes meet much in one bank.
typedef float Square[DEPTH][SIDE + 4];

// Reads lines `first..` and terms `done..` of a matrix, with neighbouring threads side by side in
// memory. A line's terms follow one another, or, if `turned`, lie `pitch` apart.
INLINE void load_square(Square& to, const float* from, u32 pitch, u32 turned, u32 first, u32 lines,
                        u32 done, u32 terms) {
#pragma unroll
  for (u32 round = 0; round < SIDE * DEPTH / THREADS; round++) {
    u32 at = round * THREADS + threadIdx.x;
    u32 line = turned ? at % SIDE : at / DEPTH, term = turned ? at / SIDE : at % DEPTH;
    u32 i = first + line, k = done + term;
    to[term][line] = i < lines && k < terms ? from[turned ? k * pitch + i : i * pitch + k] : 0;
  }
}

// For each group, `c[i][j]` gets `scale · Σ a[i][k] · b[j][k]`, or gains it if `adds`. A step is how
// far apart two groups' matrices lie.
KERNEL void __launch_bounds__(THREADS)
multiply(const float* __restrict__ a, u32 a_pitch, u32 a_step, u32 a_turned,
         const float* __restrict__ b, u32 b_pitch, u32 b_step, u32 b_turned, float* __restrict__ c,
         u32 c_pitch, u32 c_step, u32 rows, u32 columns, u32 terms, float scale, u32 adds) {
  __shared__ __align__(16) Square left, right;
  u32 across = (columns + SIDE - 1) / SIDE, tiles = across * ((rows + SIDE - 1) / SIDE);
  u64 group = blockIdx.x / tiles;
  u32 top = blockIdx.x % tiles / across * SIDE, side = blockIdx.x % across * SIDE;
  u32 y = threadIdx.x / 16 * 4, x = threadIdx.x % 16 * 4;
  float sums[4][4] = {};
  for (u32 done = 0; done < terms; done += DEPTH) {
    load_square(left, a + group * a_step, a_pitch, a_turned, top, rows, done, terms);
    load_square(right, b + group * b_step, b_pitch, b_turned, side, columns, done, terms);
    __syncthreads();
#pragma unroll 8
    for (u32 k = 0; k < DEPTH; k++) {
      float4 p = *(const float4*)&left[k][y], q = *(const float4*)&right[k][x];
      float ps[4] = {p.x, p.y, p.z, p.w}, qs[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
      for (u32 at = 0; at < 16; at++) sums[at / 4][at % 4] += ps[at / 4] * qs[at % 4];
    }
    __syncthreads();
  }
#pragma unroll
  for (u32 at = 0; at < 16; at++) {
    u32 i = top + y + at / 4, j = side + x + at % 4;
    if (i >= rows || j >= columns) continue;
    float* to = c + group * c_step + i * c_pitch + j;
    *to = scale * sums[at / 4][at % 4] + (adds ? *to : 0);
  }
}
