// One mini-batch, as the library's `train/batches` has it.
//
// A batch is a list of slots, each naming a row of the table or NONE: `examples` queries, then the
// groups' shared negatives, then from `first_own` on each example's positive and its `own`
// negatives. Items' rows start at `first_item`. A warp works on one slot or example.

// Fills each own negative's slot with the best-scored unseen of its `draws` candidates.
KERNEL void choose_hardest(const float* table, u32 stride, u32 factors, u32 first_item, u32* slots,
                           u32 examples, u32 first_own, u32 own, const u32* candidates, u32 draws,
                           const u64* seen_bounds, const u32* seen, u32 cosine, u32 scales_items) {
  u64 number = warp_number(), example = number / own;
  if (example >= examples || slots[example] == NONE) return;
  u32 user = slots[example], chosen = NONE;
  const float* query = table + (u64)user * stride;
  float best = MASKED;
  for (u32 at = lane_number(); at < draws; at += WARP) {
    u32 row = candidates[number * draws + at];
    if (row == NONE) continue;
    // A lone candidate came from another sampler, and may be an item that was shown.
    bool alone = draws == 1 || candidates[number * draws + 1] == NONE;
    if (!alone && holds(seen_bounds, seen, user, row - first_item)) continue;
    const float* item = table + (u64)row * stride;
    float score = cosine ? 0 : item[factors], square = 0;
    for (u32 quad = 0; quad < factors / 4; quad++) {
      float4 values = ((const float4*)item)[quad];
      score += dot_quads(((const float4*)query)[quad], values), square += dot_quads(values, values);
    }
    for (u32 factor = factors / 4 * 4; factor < factors; factor++)
      score += query[factor] * item[factor], square += item[factor] * item[factor];
    if (scales_items) score *= to_unit(square);
    if (score > best) best = score, chosen = row;
  }
  u32 winners = __ballot_sync(ALL, best == max_lanes(best));
  if (lane_number() + 1 == __ffs(winners))
    slots[first_own + example * (1 + own) + 1 + number % own] = chosen;
}

// Copies each slot's vector out of the table, and notes what scaled it to length 1.
KERNEL void gather_slots(const float* table, u32 stride, u32 factors, const u32* slots, u32 count,
                         u32 examples, u32 cosine, u32 scales_items, float* vectors,
                         float* scales) {
  u64 slot = warp_number();
  if (slot >= count) return;
  bool is_query = slot < examples, is_empty = slots[slot] == NONE;
  u32 width = is_empty ? 0 : is_query ? factors : stride;
  const float* row = table + (is_empty ? 0 : (u64)slots[slot] * stride);
  float scale = (is_query ? cosine : scales_items) ? to_unit(dot_rows(row, row, width)) : 1;
  for (u32 at = lane_number(); at < stride; at += WARP) {
    // This 1 meets the items' bias column.
    float padding = is_query && !is_empty && !cosine && at == factors;
    vectors[slot * stride + at] = at < width ? scale * row[at] : padding;
  }
  if (lane_number() == 0) scales[slot] = scale;
}

// An example's row of `scores` is the shared negatives', the positive's, and its own negatives'.
// This turns it into their gradients, and writes the gradients that do not involve shared negatives.
// `corrections` may be null. `share` is the examples in a group.
KERNEL void hold_contests(u32* slots, u32 examples, u32 share, u32 shared, u32 first_own, u32 own,
                          u32 first_item, const u64* seen_bounds, const u32* seen,
                          const float* corrections, const float* vectors, u32 stride, float scale,
                          u32 softmax, u32 positive_in_sum, float positive_weight, float* scores,
                          float* gradients, float* losses) {
  u64 example = warp_number();
  if (example >= examples) return;
  u32 lane = lane_number(), user = slots[example], length = shared + 1 + own;
  u64 first = first_own + example * (1 + own);
  const float* query = vectors + example * stride;
  float* row = scores + example * length;

  const u32* negatives = slots + examples + example / share * shared;
  for (u32 at = lane; at < shared; at += WARP) {
    u32 item = negatives[at] - first_item;
    if (user == NONE || holds(seen_bounds, seen, user, item)) row[at] = MASKED;
    else if (corrections) row[at] -= corrections[item];
  }
  float positive = dot_rows(query, vectors + first * stride, stride) * scale;
  if (corrections && user != NONE) positive -= corrections[slots[first] - first_item];
  if (lane == 0) row[shared] = MASKED;
  for (u32 at = 1; at <= own; at++) {
    float score = dot_rows(query, vectors + (first + at) * stride, stride) * scale;
    if (lane == 0) row[shared + at] = slots[first + at] == NONE ? MASKED : score;
  }
  __syncwarp();

  // A score that is not a number counts, so that the loss shows it.
  float highest = MASKED, counted = 0, loss = 0, grad = 0;
  for (u32 at = lane; at < length; at += WARP)
    highest = fmaxf(highest, row[at]), counted += row[at] != MASKED;
  counted = sum_lanes(counted);
  if (counted == 0) {
    for (u32 at = lane; at < length; at += WARP) row[at] = 0;
  } else if (softmax) {
    float shift = fmaxf(max_lanes(highest), positive_in_sum ? positive : MASKED), total = 0;
    for (u32 at = lane; at < length; at += WARP) total += row[at] = __expf(row[at] - shift);
    float power = positive_in_sum ? __expf(positive - shift) : 0;
    total = power + sum_lanes(total);
    for (u32 at = lane; at < length; at += WARP) row[at] *= 1 / total;
    loss = shift + logf(total) - positive_weight * positive;
    grad = power / total - positive_weight;
  } else {
    for (u32 at = lane; at < length; at += WARP) {
      bool counts = row[at] != MASKED;
      if (counts) loss += bpr_loss(positive - row[at]) / counted;
      grad -= row[at] = counts ? bpr_pull(positive - row[at]) / counted : 0;
    }
    loss = sum_lanes(loss), grad = sum_lanes(grad);
  }
  __syncwarp();
  if (lane == 0) row[shared] = grad, losses[example] += loss;
  __syncwarp();

  for (u32 factor = lane; factor < stride; factor += WARP) {
    float sum = 0;
    for (u32 at = 0; at <= own; at++) {
      float pull = scale * row[shared + at];
      sum += pull * vectors[(first + at) * stride + factor];
      gradients[(first + at) * stride + factor] = pull * query[factor];
    }
    gradients[example * stride + factor] = sum;
  }
  // An item without a gradient is not touched, so its λ does not act.
  for (u32 at = lane; at <= own; at += WARP)
    if (row[shared + at] == 0) slots[first + at] = NONE;
}

// Carries each slot's gradient back through the scaling, and adds it and its λ to its row's.
KERNEL void scatter_slots(const u32* slots, u32 count, u32 examples, u32 first_own, u32 own,
                          const float* vectors, const float* scales, const float* gradients,
                          u32 stride, u32 factors, u32 cosine, float user_lambda,
                          float positive_lambda, float negative_lambda, float* sums,
                          float* lambdas) {
  u64 slot = warp_number();
  if (slot >= count || slots[slot] == NONE) return;
  u64 row = slots[slot];
  const float *vector = vectors + slot * stride, *gradient = gradients + slot * stride;
  float along = cosine ? dot_rows(vector, gradient, stride) : 0;
  u32 width = slot < examples || cosine ? factors : factors + 1;
  for (u32 at = lane_number(); at < width; at += WARP)
    atomicAdd(sums + row * stride + at, scales[slot] * (gradient[at] - along * vector[at]));
  bool is_positive = slot >= first_own && row == slots[slot - (slot - first_own) % (1 + own)];
  float lambda = slot < examples ? user_lambda : is_positive ? positive_lambda : negative_lambda;
  if (lane_number() == 0 && lambda > 0) atomicAdd(lambdas + row, lambda);
}

// Adagrad with one accumulator a row; it leaves `sums` and `lambdas` at zero. The first slot to put
// this batch's `stamp` on a row steps it. Without `slots`, each of `count` rows steps.
KERNEL void step_rows(const u32* slots, u32 count, u32* stamps, u32 stamp, float* table, float* sums,
                      float* lambdas, float* squares, u32 stride, float rate, u32 bounded) {
  u64 number = warp_number();
  u32 lane = lane_number();
  if (number >= count) return;
  if (slots) {
    number = slots[number];
    if (number == NONE) return;
    if (!__any_sync(ALL, lane == 0 && atomicExch(stamps + number, stamp) != stamp)) return;
  }
  float *row = table + number * stride, *gradient = sums + number * stride;
  float lambda = lambdas[number], before = squares[number], square = 0, length = 0;
  for (u32 at = lane; at < stride; at += WARP) {
    float grad = gradient[at] += lambda * row[at];
    square += grad * grad;
  }
  square = before + sum_lanes(square);
  float size = rate * rsqrtf(square + 1e-6f);
  for (u32 at = lane; at < stride; at += WARP) {
    float value = row[at] -= size * gradient[at];
    length += value * value, gradient[at] = 0;
  }
  length = sum_lanes(length);
  if (bounded && length > 1)
    for (u32 at = lane; at < stride; at += WARP) row[at] *= rsqrtf(length);
  __syncwarp();
  if (lane == 0) lambdas[number] = 0, squares[number] = square;
}
