#pragma once

#include <algorithm>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/model/fused/cpu/lanes.h"
#include "core/model/fused/cpu/runtime.h"

// Linear layers and 3×3 convolutions on channels-last memory.
namespace flowcurve {

/// Matrices [inputs, outputs], cut into panels that are as wide as a product's registers. A panel holds its columns of
/// all matrices in turn, so a product reads it straight through.
struct Panels {
  const float* data;
  std::int64_t matrices;
  std::int64_t inputs;
  std::int64_t outputs;

  [[nodiscard]] std::int64_t count() const { return divide_up(outputs, 4 * std::int64_t{kLanes}); }
  /// The first column of a panel.
  [[nodiscard]] std::int64_t first(std::int64_t panel) const {
    return std::min(whole_lanes(divide_up(outputs, count())) * panel, outputs);
  }
  [[nodiscard]] std::int64_t width(std::int64_t panel) const { return first(panel + 1) - first(panel); }
  [[nodiscard]] std::int64_t offset(std::int64_t panel) const { return matrices * first(panel) * inputs; }
  [[nodiscard]] Strided<const float> part(std::int64_t panel) const { return {data + offset(panel), width(panel)}; }
};

/// A layer's weights as they are stored, with the step along each axis.
struct Kernels {
  const float* data;
  std::int64_t output;
  std::int64_t input;
  std::int64_t row;
  std::int64_t column;
};

inline constexpr int kTaps = 9;

/// A tile of 1 is the pointwise product.
constexpr int matrix_count(int tile) { return tile == 1 ? 1 : (tile + 2) * (tile + 2); }

void pack_cpu(const Kernels& kernels, int tile, const Panels& layout, float* packed);

struct Pictures {
  const float* data;
  std::int64_t samples;
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;

  [[nodiscard]] std::int64_t pixels() const { return samples * height * width; }
};

/// y = weights(x) + bias + residual, where the last two may be null.
struct ProductProblem {
  Pictures x;
  Panels weights;
  const float* bias;
  const float* residual;
  float* y;
};

/// sums += aᵀ·b, with rows and columns rounded up to whole lanes. oneDNN's small kernel takes no transposed factor.
void add_turned_product(ProductShape shape, Strided<const float> a, Strided<const float> b, Strided<float> sums);

/// One matrix, on each pixel alone.
void pointwise_cpu(const ProductProblem& problem);
/// Adds the gradient in that matrix to `sums`: [outputs, inputs], both of which must be whole lanes.
void pointwise_gradient_cpu(const Pictures& x, const Pictures& dy, float* sums);

/// Winograd's F(tile, 3) for a tile of 2 or 4 (Lavin and Gray, 2016), with a padding of one. It takes 2.25 or 4 times
/// fewer multiplications, and (tile + 2)² matrices G·kernel·Gᵀ.
void winograd_cpu(const ProductProblem& problem, int tile);
/// The room of one such matrix's gradient, whose sides are rounded up to whole lanes.
constexpr std::int64_t gradient_stride(std::int64_t inputs, std::int64_t outputs) {
  return whole_lanes(inputs) * whole_lanes(outputs) + kLanes;
}
/// Adds the gradient in those matrices to `sums`.
void winograd_gradient_cpu(const Pictures& x, const Pictures& dy, int tile, float* sums);
/// From those sums to the gradient in the kernels, [outputs, inputs, kTaps].
void unpack_gradient_cpu(const float* sums, int tile, std::int64_t inputs, std::int64_t outputs, float* kernels);

}  // namespace flowcurve
