#include <ATen/ATen.h>

#include "core/model/fused/operators.h"
#include "core/model/fused/tools.h"

namespace flowcurve {
using at::Tensor;

Tensor upsample(const Tensor& x, at::OptionalIntArrayRef size, std::optional<at::ArrayRef<double>> factors) {
  const auto forward = [&] { return at::upsample_nearest2d(x, size, factors); };
  const bool doubles =
      size ? *size == at::IntArrayRef{2 * x.size(-2), 2 * x.size(-1)} : factors == at::ArrayRef<double>{2, 2};
  if (!is_cpu_float(x) || !doubles) return forward();
  // LibTorch's own backward pass is not vectorised, and its pooling is.
  const auto backward = [](const Tensor& gradient) {
    return Operands{at::avg_pool2d(dense(gradient, at::kFloat), 2, 2, 0, false, true, /*divisor_override=*/1)};
  };
  return differentiable({x}, forward, backward, Rereads::Nothing);
}

}  // namespace flowcurve
