#include "core/model/fused/cpu/products.h"

namespace flowcurve {
namespace {

/// Enough to pay for reading a panel from memory.
constexpr std::int64_t kBlockRows = 96;
/// Of a gradient: the sums that one thread owns, and the rows that it adds to them at once.
constexpr std::int64_t kBlockOutputs = 128;
constexpr std::int64_t kSummedRows = 48;

void run_block(const ProductProblem& p, std::int64_t first_row, std::int64_t rows, std::int64_t panel) {
  on_widest([=](auto /*registers*/) {
    const Panels& weights = p.weights;
    const std::int64_t column = weights.first(panel);
    const std::int64_t width = weights.width(panel);
    const auto y = Strided{p.y, weights.outputs}.from(first_row, column);
    const bool add = p.bias || p.residual;
    for (std::int64_t row = 0; add && row < rows; ++row) {
      const float* residual = p.residual ? p.residual + (y[row] - p.y) : nullptr;
#pragma omp simd
      for (std::int64_t c = 0; c < width; ++c)
        y[row][c] = (p.bias ? p.bias[column + c] : 0) + (residual ? residual[c] : 0);
    }
    multiply({rows, weights.inputs, width}, Strided{p.x.data, weights.inputs}.from(first_row), weights.part(panel), y,
             add);
  });
}

}  // namespace

void pointwise_cpu(const ProductProblem& p) {
  const std::int64_t rows = p.x.pixels();
  const std::int64_t panels = p.weights.count();
  share_out(divide_up(rows, kBlockRows) * panels, [&](std::int64_t task) {
    const std::int64_t first = task / panels * kBlockRows;
    run_block(p, first, std::min(kBlockRows, rows - first), task % panels);
  });
}

void pointwise_gradient_cpu(const Pictures& x, const Pictures& dy, float* sums) {
  share_out(divide_up(dy.channels, kBlockOutputs), [&](std::int64_t block) {
    const std::int64_t output = block * kBlockOutputs;
    for (std::int64_t row = 0; row < x.pixels(); row += kSummedRows) {
      add_turned_product(
          {std::min(kBlockOutputs, dy.channels - output), std::min(kSummedRows, x.pixels() - row), x.channels},
          Strided{dy.data, dy.channels}.from(row, output), Strided{x.data, x.channels}.from(row),
          Strided{sums, x.channels}.from(output));
    }
  });
}

}  // namespace flowcurve
