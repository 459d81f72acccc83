#include "core/model/fused/cpu/attention.h"

#include <algorithm>
#include <array>

#include "core/model/fused/cpu/lanes.h"

namespace flowcurve {
namespace {

constexpr std::int64_t kBlockQueries = 64;

void transpose(std::int64_t rows, std::int64_t columns, Strided<const float> from, Strided<float> to) {
  for (std::int64_t first = 0; first < rows; first += kLanes) {
    const std::int64_t end = std::min(first + kLanes, rows);
    for (std::int64_t j = 0; j < columns; ++j) {
      for (std::int64_t i = first; i < end; ++i) to[j][i] = from[i][j];
    }
  }
}

// Scores are kept as [keys, queries]. A query is then a lane, and the softmax needs no sums across lanes.
Strided<float> block_at(float* memory) { return {memory, kBlockQueries}; }

using PerQuery = std::array<float, kBlockQueries>;

/// A short block is filled up with queries of zeros.
std::int64_t lanes_for(std::int64_t count) { return count <= kLanes ? kLanes : kBlockQueries; }

/// product = left · rowsᵀ, by way of `turned`.
void multiply_turned(const Head& head, Strided<const float> left, std::int64_t count, Strided<const float> rows,
                     Strided<float> turned, Strided<float> product) {
  if (count < lanes_for(count)) std::fill(turned[0], turned[head.depth], 0.0F);
  transpose(count, head.depth, rows, turned);
  multiply({head.keys, head.depth, lanes_for(count)}, left, turned, product);
}

/// Calls `work(row, query)` over a block, in whole registers.
template <class Work>
void for_block(std::int64_t rows, std::int64_t count, const Work& work) {
  const auto run = [&](auto lanes) {
    for (std::int64_t row = 0; row < rows; ++row) {
#pragma omp simd
      for (int i = 0; i < lanes; ++i) work(row, i);
    }
  };
  lanes_for(count) == kLanes ? run(std::integral_constant<int, kLanes>())
                             : run(std::integral_constant<int, kBlockQueries>());
}

/// The softmax of a block's scores, short of the factor that it returns.
PerQuery weigh(const Head& head, std::int64_t first, std::int64_t count, Strided<float> turned,
               Strided<float> weights) {
  multiply_turned(head, head.k, count, head.q.from(first), turned, weights);
  PerQuery largest{}, total{};
  std::copy_n(weights[0], lanes_for(count), largest.begin());
  for_block(head.keys, count, [&](auto key, int i) { largest[i] = std::max(+largest[i], +weights[key][i]); });
  for_block(head.keys, count, [&, scale = head.scale](auto key, int i) {
    total[i] += weights[key][i] = bounded_exp(scale * (weights[key][i] - largest[i]));
  });
  for_block(1, count, [&](auto /*row*/, int i) { total[i] = 1 / total[i]; });
  return total;
}

/// From the gradient in the weights to that in the unscaled scores.
void pull_back(const Head& head, std::int64_t count, Strided<const float> weights, Strided<float> gradient) {
  PerQuery mean{};
  for_block(head.keys, count, [&](auto key, int i) { mean[i] += weights[key][i] * gradient[key][i]; });
  for_block(head.keys, count, [&, scale = head.scale](auto key, int i) {
    gradient[key][i] = scale * weights[key][i] * (gradient[key][i] - mean[i]);
  });
}

}  // namespace

void attend_cpu(const Head& head, Strided<float> output) {
  on_widest([=](auto /*registers*/) {
    const std::int64_t keys = whole_lanes(head.keys);
    const auto weights = block_at(scratch((head.keys + head.depth) * kBlockQueries + head.depth * keys));
    const auto turned = weights.from(head.keys);
    const Strided values{turned[head.depth], keys};
    transpose(head.keys, head.depth, head.v, values);
    for (std::int64_t first = 0; first < head.queries; first += kBlockQueries) {
      const std::int64_t count = std::min(kBlockQueries, head.queries - first);
      const PerQuery factor = weigh(head, first, count, turned, weights);
      multiply({head.depth, head.keys, count}, values, weights, turned);
      for_block(head.depth, count, [&](auto row, int i) { turned[row][i] *= factor[i]; });
      transpose(head.depth, count, turned, output.from(first));
    }
  });
}

void attend_backward_cpu(const Head& head, const HeadGradients& gradients) {
  on_widest([=](auto /*registers*/) {
    const std::int64_t keys = whole_lanes(head.keys);
    const auto weights = block_at(scratch((2 * head.keys + head.depth) * kBlockQueries + head.depth * keys));
    const auto scores = weights.from(head.keys);
    const auto turned = scores.from(head.keys);
    const Strided turned_keys{turned[head.depth], keys};
    transpose(head.keys, head.depth, head.k, turned_keys);
    for (std::int64_t first = 0; first < head.queries; first += kBlockQueries) {
      const std::int64_t count = std::min(kBlockQueries, head.queries - first);
      const PerQuery factor = weigh(head, first, count, turned, weights);
      for_block(head.keys, count, [&](auto key, int i) { weights[key][i] *= factor[i]; });
      multiply({head.keys, count, head.depth}, weights, gradients.output.from(first), gradients.v, first > 0);
      multiply_turned(head, head.v, count, gradients.output.from(first), turned, scores);
      pull_back(head, count, weights, scores);
      multiply({head.keys, count, head.depth}, scores, head.q.from(first), gradients.k, first > 0);
      multiply({head.depth, head.keys, count}, turned_keys, scores, turned);
      transpose(head.depth, count, turned, gradients.q.from(first));
    }
  });
}

}  // namespace flowcurve
