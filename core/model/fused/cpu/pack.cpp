#include <array>

#include "core/model/fused/cpu/winograd_tiles.h"

namespace flowcurve {
namespace {
using namespace winograd;

/// Input channels that are transformed together.
constexpr std::int64_t kBlockInputs = 16;

std::vector<float> kernel_transform(const std::vector<double>& points) {
  std::vector<std::array<double, 3>> along;
  for (const double point : points) {
    double scale = 1;
    for (const double other : points) scale /= other == point ? 1 : point - other;
    along.push_back({scale, scale * point, scale * point * point});
  }
  along.push_back({0, 0, 1});
  std::vector<float> both;
  for (const auto& down : along) {
    for (const auto& across : along) {
      for (int tap = 0; tap < kTaps; ++tap) both.push_back(static_cast<float>(down[tap / 3] * across[tap % 3]));
    }
  }
  return both;
}

/// Of one tap, with the outputs side by side.
void turn(const float* from, const Kernels& kernels, std::int64_t inputs, std::int64_t outputs, float* to) {
  // An adjoint's are so already.
  if (kernels.output == 1) {
    for (std::int64_t i = 0; i < inputs; ++i) std::copy_n(from + i * kernels.input, outputs, to + i * outputs);
    return;
  }
  for (std::int64_t o = 0; o < outputs; ++o) {
    for (std::int64_t i = 0; i < inputs; ++i) to[i * outputs + o] = from[o * kernels.output + i * kernels.input];
  }
}

/// G ⊗ G, [matrices, kTaps], by rows.
const std::vector<float>& winograd_kernel_transform(int tile) {
  static const std::vector<float> small = kernel_transform({0, 1, -1}), large = kernel_transform({0, kA, -kA, kB, -kB});
  return tile == 2 ? small : large;
}

}  // namespace

void pack_cpu(const Kernels& kernels, int tile, const Panels& layout, float* packed) {
  const std::int64_t blocks = divide_up(layout.inputs, kBlockInputs);
  share_out(layout.count() * blocks, [&](std::int64_t task) {
    const std::int64_t panel = task / blocks, input = task % blocks * kBlockInputs;
    const std::int64_t inputs = std::min(kBlockInputs, layout.inputs - input), width = layout.width(panel);
    const float* from = kernels.data + layout.first(panel) * kernels.output + input * kernels.input;
    float* to = packed + layout.offset(panel) + input * width;
    if (tile == 1) return turn(from, kernels, inputs, width, to);
    const Strided taps{scratch(kTaps * inputs * width), inputs * width};
    for (int tap = 0; tap < kTaps; ++tap)
      turn(from + tap / 3 * kernels.row + tap % 3 * kernels.column, kernels, inputs, width, taps[tap]);
    multiply({layout.matrices, kTaps, taps.stride}, {winograd_kernel_transform(tile).data(), kTaps}, taps,
             {to, layout.inputs * width});
  });
}

void unpack_gradient_cpu(const float* sums, int tile, std::int64_t inputs, std::int64_t outputs, float* kernels) {
  const std::int64_t matrices = matrix_count(tile), width = whole_lanes(outputs);
  std::array<float, kTaps * matrix_count(4)> turned{};
  turn(winograd_kernel_transform(tile).data(), {nullptr, kTaps, 1}, kTaps, matrices, turned.data());
  share_out(divide_up(inputs, kBlockInputs), [&](std::int64_t block) {
    const std::int64_t first = block * kBlockInputs, count = std::min(kBlockInputs, inputs - first);
    // The extra line keeps the taps out of one set of the cache.
    const Strided taps{scratch(kTaps * (count * width + kLanes)), count * width + kLanes};
    multiply({kTaps, matrices, count * width}, {turned.data(), matrices},
             {sums + first * width, gradient_stride(inputs, outputs)}, taps);
    for (std::int64_t o = 0; o < outputs; ++o) {
      float* to = kernels + (o * inputs + first) * kTaps;
      for (std::int64_t i = 0; i < count; ++i) {
        for (int tap = 0; tap < kTaps; ++tap) *to++ = taps[tap][i * width + o];
      }
    }
  });
}

}  // namespace flowcurve
