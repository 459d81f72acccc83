#include "core/model/fused/cpu/products.h"

#include <ATen/ATen.h>

#include "core/cuda/runtime.h"
#include "core/model/fused/kernels.h"
#include "core/model/fused/operators.h"
#include "core/model/fused/tools.h"

namespace flowcurve {
namespace {
using at::Tensor;

/// The larger tile quadruples the weights, which pays only on enough pixels and below this many pairs of channels.
constexpr std::int64_t kLargeTileSide = 6;
constexpr std::int64_t kLargeTileChannels = 512 * 512;

int tile_for(const Tensor& weight, const Pictures& x) {
  if (weight.size(2) == 1) return 1;
  return std::min(x.height, x.width) >= kLargeTileSide && weight.size(0) * weight.size(1) <= kLargeTileChannels ? 4 : 2;
}

Pictures pictures_of(const Tensor& x) { return {address<float>(x), x.size(0), x.size(2), x.size(3), x.size(1)}; }

Panels panels_of(const Tensor& weight, int tile, const float* data) {
  return {data, matrix_count(tile), weight.size(1), weight.size(0)};
}

/// [outputs, inputs, height, width] as Panels.
Tensor pack(const Tensor& weight, int tile, bool mirrored) {
  const Panels layout = panels_of(weight, tile, nullptr);
  Kernels kernels{address<float>(weight), weight.stride(0), weight.stride(1), weight.stride(2), weight.stride(3)};
  if (mirrored) {
    kernels.data += (weight.size(2) - 1) * (kernels.row + kernels.column);
    kernels.row *= -1, kernels.column *= -1;
  }
  Tensor packed = at::empty({layout.outputs, layout.matrices, layout.inputs});
  pack_cpu(kernels, tile, layout, address<float>(packed));
  return packed;
}

/// The side of the kernel, if it is square, moves by single pixels and keeps the picture's size.
std::int64_t plain_side(const ConvolutionWeights& w) {
  const std::int64_t side = w.weight.size(2);
  const auto both = [](const std::vector<std::int64_t>& pair, std::int64_t value) {
    return pair[0] == value && pair[1] == value;
  };
  const bool plain = w.weight.size(3) == side && w.groups == 1 && both(w.stride, 1) && both(w.dilation, 1);
  return plain && both(w.padding, side / 2) ? side : 0;
}

}  // namespace

Convolution::Convolution(ConvolutionWeights weights, at::ScalarType type) : weights_(std::move(weights)) {
  const std::int64_t side = plain_side(weights_);
  has_cpu_kernel_ = is_cpu_float(weights_.weight) && (side == 1 || side == 3);
  if (!has_cpu_kernel_) weights_.weight = dense(weights_.weight, type);
  if (weights_.bias.defined()) weights_.bias = weights_.bias.to(type, false, /*copy=*/true);
}

std::vector<std::int64_t> Convolution::output_shape(const Tensor& x) const {
  const auto& w = weights_;
  std::vector<std::int64_t> shape{x.size(0), w.weight.size(0)};
  for (const int axis : {0, 1}) {
    const std::int64_t reach = w.dilation[axis] * (w.weight.size(2 + axis) - 1) + 1;
    shape.push_back((x.size(2 + axis) + 2 * w.padding[axis] - reach) / w.stride[axis] + 1);
  }
  return shape;
}

Tensor Convolution::operator()(const Tensor& x, const Tensor& residual) const {
  if (residual.defined() && residual.sizes() != at::IntArrayRef(output_shape(x))) return (*this)(x, {}) + residual;
  return differentiable(
      {x, residual}, [&] { return forward(x, residual); },
      [this, shape = x.sizes().vec(), summed = residual.defined()](const Tensor& gradient) {
        return Operands{backward(gradient, shape), summed ? gradient : Tensor()};
      },
      Rereads::Nothing);
}

Tensor Convolution::forward(const Tensor& x, const Tensor& residual) const {
  const auto& w = weights_;
  const auto type = w.weight.scalar_type();
  const Tensor input = dense(x, type);
  const Tensor addend = residual.defined() ? dense(residual, type) : residual;
  if (has_cpu_kernel_) {
    Tensor y = at::empty(output_shape(x), input.options(), kChannelsLast);
    run_on_cpu(pictures_of(input), addend, y);
    return y;
  }
#if FLOWCURVE_CUDA_KERNELS
  if (x.is_cuda() && w.bias.defined()) {
    Tensor y = dense(at::conv2d(input, w.weight, {}, w.stride, w.padding, w.dilation, w.groups), type);
    add_bias_cuda(y.data_ptr(), w.bias.data_ptr(), address(addend), y.numel(), static_cast<int>(y.size(1)),
                  type == at::kHalf, current_stream());
    return y;
  }
#endif
  Tensor y = at::conv2d(input, w.weight, w.bias, w.stride, w.padding, w.dilation, w.groups);
  return addend.defined() ? y.add_(addend) : y;
}

void Convolution::run_on_cpu(const Pictures& x, const Tensor& residual, const Tensor& y) const {
  const Tensor& weight = weights_.weight;
  TORCH_CHECK(x.channels == weight.size(1), "a layer for ", weight.size(1), " channels got ", x.channels);
  if (y.numel() == 0) return;
  const int tile = tile_for(weight, x);
  Packed& packed = packed_[tile == 4 ? 1 : 0];
  std::call_once(packed.once, [&] { packed.values = pack(weight, tile, mirrored_); });
  const ProductProblem problem{x, panels_of(weight, tile, address<float>(packed.values)), address<float>(weights_.bias),
                               address<float>(residual), address<float>(y)};
  tile == 1 ? pointwise_cpu(problem) : winograd_cpu(problem, tile);
}

const Convolution& Convolution::adjoint() const {
  std::call_once(transposing_, [&] {
    ConvolutionWeights turned = weights_;
    turned.weight = weights_.weight.transpose(0, 1);
    turned.bias.reset();
    adjoint_ = std::make_unique<Convolution>(std::move(turned), at::kFloat);
    adjoint_->mirrored_ = true;
  });
  return *adjoint_;
}

Tensor Convolution::backward(const Tensor& gradient, at::IntArrayRef input_shape) const {
  if (has_cpu_kernel_) return adjoint().forward(gradient, {});
  const auto& w = weights_;
  std::vector<std::int64_t> remainder;
  for (const int axis : {0, 1}) {
    const std::int64_t reach = w.dilation[axis] * (w.weight.size(2 + axis) - 1);
    remainder.push_back((input_shape[2 + axis] + 2 * w.padding[axis] - reach - 1) % w.stride[axis]);
  }
  return at::conv_transpose2d(dense(gradient, w.weight.scalar_type()), w.weight, {}, w.stride, w.padding, remainder,
                              w.groups, w.dilation);
}

Tensor Convolution::weight_gradient(const Tensor& x, const Tensor& gradient) const {
  const auto& w = weights_;
  const int tile = tile_for(w.weight, pictures_of(x));
  const std::int64_t depth = whole_lanes(x.size(1)), width = whole_lanes(gradient.size(1));
  if (!has_cpu_kernel_ || (tile == 1 && depth * width != w.weight.numel())) {
    return std::get<1>(at::convolution_backward(gradient, x, w.weight, {}, w.stride, w.padding, w.dilation, false,
                                                {0, 0}, w.groups, {false, true, false}));
  }
  if (tile == 1) {
    Tensor sums = at::zeros(w.weight.sizes());
    pointwise_gradient_cpu(pictures_of(x), pictures_of(gradient), address<float>(sums));
    return sums;
  }
  const Tensor sums = at::zeros({matrix_count(tile), gradient_stride(depth, width)});
  winograd_gradient_cpu(pictures_of(x), pictures_of(gradient), tile, address<float>(sums));
  Tensor kernels = at::empty(w.weight.sizes());
  unpack_gradient_cpu(address<float>(sums), tile, x.size(1), gradient.size(1), address<float>(kernels));
  return kernels;
}

Tensor Convolution::on_rows(const Tensor& x, const Tensor& residual) const {
  std::vector<std::int64_t> shape = x.sizes().vec();
  shape.back() = weights_.weight.size(0);
  Tensor y = at::empty(shape, x.options());
  const Tensor rows = x.contiguous();
  run_on_cpu({address<float>(rows), x.numel() / x.size(-1), 1, 1, x.size(-1)},
             residual.defined() ? residual.contiguous() : residual, y);
  return y;
}

bool Convolution::adds_to_rows(const Tensor& x, const Tensor& residual) const {
  return is_cpu_float(x) && is_cpu_float(residual) && residual.dim() == x.dim() &&
         residual.size(-1) == weights_.weight.size(0) &&
         residual.sizes().slice(0, x.dim() - 1) == x.sizes().slice(0, x.dim() - 1);
}

Linear::Linear(const std::vector<Tensor>& weights, const std::vector<Tensor>& biases, at::ScalarType type)
    : weight_((weights.size() > 1 ? at::cat(weights) : weights[0].contiguous()).to(type)),
      bias_(at::cat(biases).to(type)),
      pointwise_({weight_.unsqueeze(2).unsqueeze(3), bias_}, type) {}

Tensor Linear::operator()(const Tensor& x, const Tensor& residual) const {
  if (residual.defined() && !pointwise_.adds_to_rows(x, residual)) return (*this)(x, {}) + residual;
  if (!is_cpu_float(x)) return at::linear(x.to(weight_.scalar_type()), weight_, bias_);
  return differentiable(
      {x, residual}, [&] { return pointwise_.on_rows(x, residual); },
      [this, summed = residual.defined()](const Tensor& gradient) {
        return Operands{pointwise_.adjoint().on_rows(gradient, {}), summed ? gradient : Tensor()};
      },
      Rereads::Nothing);
}

}  // namespace flowcurve
