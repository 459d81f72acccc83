#include "core/model/fused/cpu/activation.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "core/model/fused/operators.h"
#include "core/model/fused/tools.h"

namespace flowcurve {
namespace {
using at::Tensor;

Tensor activated(Activation f, const Tensor& input) {
  const Tensor x = input.is_non_overlapping_and_dense() ? input : input.contiguous();
  const auto forward = [&] {
    Tensor y = at::empty_like(x);
    at::parallel_for(0, x.numel(), at::internal::GRAIN_SIZE, [&](std::int64_t begin, std::int64_t end) {
      activate_cpu(f, end - begin, address<float>(x) + begin, address<float>(y) + begin);
    });
    return y;
  };
  return differentiable({x}, forward, [f, x](const Tensor& gradient) {
    const Tensor dx = at::empty_like(x);
    const Tensor given = gradient.strides() == x.strides() ? gradient : dx.copy_(gradient);
    at::parallel_for(0, x.numel(), at::internal::GRAIN_SIZE, [&](std::int64_t begin, std::int64_t end) {
      activate_backward_cpu(f, end - begin, address<float>(x) + begin, address<float>(given) + begin,
                            address<float>(dx) + begin);
    });
    return Operands{dx};
  });
}

}  // namespace

Tensor fused_silu(const Tensor& x) { return is_cpu_float(x) ? activated(kSilu, x) : at::silu(x); }
Tensor fused_tanh_gelu(const Tensor& x) { return is_cpu_float(x) ? activated(kTanhGelu, x) : at::gelu(x, "tanh"); }

}  // namespace flowcurve
