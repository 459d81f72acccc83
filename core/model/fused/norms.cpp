#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "core/cuda/runtime.h"
#include "core/model/fused/cpu/row_norm.h"
#include "core/model/fused/cpu/runtime.h"
#include "core/model/fused/kernels.h"
#include "core/model/fused/operators.h"
#include "core/model/fused/tools.h"

namespace flowcurve {
namespace {
using at::Tensor;

bool has_norm_kernel(const GroupNorm& norm, const Tensor& x, const Tensor& scale, const Tensor& shift) {
  if (!norm.gain.is_contiguous() || !norm.bias.is_contiguous() || !norm.input_bias.is_contiguous()) return false;
  const auto per_channel = [&](const Tensor& factor) {
    return !factor.defined() ||
           (factor.sizes() == at::IntArrayRef{x.size(0), x.size(1), 1, 1} && factor.stride(1) == 1);
  };
  if (x.dim() != 4 || !per_channel(scale) || !per_channel(shift)) return false;
  if (x.is_cpu()) return x.scalar_type() == at::kFloat;
  const bool typed = x.scalar_type() == at::kFloat || x.scalar_type() == at::kHalf;
  return FLOWCURVE_CUDA_KERNELS && typed && x.size(1) / norm.groups <= kMaxGroupChannels;
}

Tensor composed_norm(const GroupNorm& norm, const Tensor& x, const Tensor& scale, const Tensor& shift) {
  const auto type = x.scalar_type();
  const Tensor biased = x.dim() == 4 ? x + norm.input_bias.to(type).view({-1, 1, 1}) : x;
  Tensor z = at::group_norm(biased, norm.groups, norm.gain.to(type), norm.bias.to(type), norm.epsilon);
  if (scale.defined()) z = z * (scale + 1) + shift;
  return norm.silu ? at::silu(z) : z;
}

/// Calls `work` with a number of rows and the offset of the first.
template <class Work>
void in_row_blocks(const Tensor& x, const Work& work) {
  const std::int64_t width = x.size(-1);
  at::parallel_for(0, x.numel() / width, 1 + at::internal::GRAIN_SIZE / width,
                   [&](std::int64_t begin, std::int64_t end) { work(end - begin, begin * width); });
}

}  // namespace

Tensor GroupNorm::operator()(const Tensor& x, const Tensor& scale, const Tensor& shift) const {
  if (!has_norm_kernel(*this, x, scale, shift)) return composed_norm(*this, x, scale, shift);
  const auto type = x.scalar_type();
  const auto typed = [&](const Tensor& factor) { return factor.defined() ? factor.to(type) : factor; };
  const Operands inputs{dense(x, type), typed(scale), typed(shift), gain, bias};
  const Tensor moments = at::empty({x.size(0), groups, 2}, gain.options());
  const NormProblem problem{.samples = static_cast<int>(x.size(0)),
                            .pixels = static_cast<int>(x.size(2) * x.size(3)),
                            .channels = static_cast<int>(x.size(1)),
                            .groups = static_cast<int>(groups),
                            .epsilon = static_cast<float>(epsilon),
                            .silu = silu,
                            .half = type == at::kHalf,
                            .gain = gain.data_ptr<float>(),
                            .bias = bias.data_ptr<float>(),
                            .input_bias = input_bias.data_ptr<float>(),
                            .x = address(inputs[0]),
                            .scale = address(inputs[1]),
                            .shift = address(inputs[2]),
                            .scale_stride = scale.defined() ? inputs[1].stride(0) : 0,
                            .shift_stride = shift.defined() ? inputs[2].stride(0) : 0,
                            .moments = moments.data_ptr<float>()};

  const auto forward = [&] {
    Tensor y = at::empty_like(inputs[0], kChannelsLast);
    if (y.is_cpu()) share_out(problem.samples, [&](int i) { norm_forward_cpu(problem, y.data_ptr<float>(), i); });
#if FLOWCURVE_CUDA_KERNELS
    if (y.is_cuda()) norm_forward_cuda(problem, y.data_ptr(), current_stream());
#endif
    return y;
  };
  // It holds the tensors that `problem` points into.
  const auto backward = [problem, inputs, moments, weights = *this](const Tensor& gradient) {
    const Tensor given = dense(gradient, inputs[0].scalar_type());
    Operands results{at::empty_like(given, kChannelsLast), {}, {}};
    for (const int i : {1, 2})
      results[i] = inputs[i].defined() ? at::empty(inputs[i].sizes(), given.options()) : Tensor();
    const bool trained = weights.gain.requires_grad() || weights.bias.requires_grad();
    const Tensor in_weights = trained ? at::empty({problem.samples, 2, problem.channels}) : Tensor();
    const NormGradients gradients{given.data_ptr(), address(results[0]), address(results[1]), address(results[2]),
                                  address<float>(in_weights)};
    if (given.is_cpu()) share_out(problem.samples, [&](int i) { norm_backward_cpu(problem, gradients, i); });
#if FLOWCURVE_CUDA_KERNELS
    if (given.is_cuda()) norm_backward_cuda(problem, gradients, current_stream());
#endif
    if (trained) std::ranges::copy(in_weights.sum(0).unbind(), &results[3]);
    return results;
  };
  return differentiable(inputs, forward, backward);
}

Tensor LayerNorm::operator()(const Tensor& x) const {
  if (!is_cpu_float(x) || gain.sizes() != at::IntArrayRef{x.size(-1)})
    return at::layer_norm(x.to(gain.scalar_type()), gain.sizes(), gain, bias, epsilon);
  const Tensor rows = x.contiguous();
  const RowNormProblem problem{x.size(-1), static_cast<float>(epsilon), address<float>(gain), address<float>(bias)};
  const auto forward = [&] {
    Tensor y = at::empty(rows.sizes(), rows.options());
    in_row_blocks(y, [&](std::int64_t count, std::int64_t at) {
      row_norm_cpu(problem, count, address<float>(rows) + at, address<float>(y) + at);
    });
    return y;
  };
  return differentiable({rows}, forward, [problem, rows](const Tensor& gradient) {
    const Tensor given = gradient.contiguous();
    const Tensor dx = at::empty(rows.sizes(), rows.options());
    in_row_blocks(dx, [&](std::int64_t count, std::int64_t at) {
      row_norm_backward_cpu(problem, count, address<float>(rows) + at, address<float>(given) + at,
                            address<float>(dx) + at);
    });
    return Operands{dx};
  });
}

}  // namespace flowcurve
