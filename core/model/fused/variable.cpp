#include "core/model/fused/variable.h"

#include <ATen/ATen.h>

#include "core/model/fused/tools.h"

namespace flowcurve {
namespace {
using at::Tensor;

/// Fewer do not pay for packing the weights.
constexpr std::int64_t kLeastRows = 256;

Tensor as_picture(const Tensor& rows) { return rows.view({1, 1, -1, rows.size(-1)}).permute({0, 3, 1, 2}); }

Tensor plus(const Tensor& y, const Tensor& residual) { return residual.defined() ? y + residual : y; }

/// The operands that get a gradient.
struct Wanted {
  bool x;
  bool residual;
  bool bias;
};

std::shared_ptr<const Convolution> layer_for(ConvolutionWeights weights) {
  weights.weight = weights.weight.detach();
  if (weights.bias.defined()) weights.bias = weights.bias.detach();
  return std::make_shared<Convolution>(std::move(weights), at::kFloat);
}

}  // namespace

Tensor variable_convolution(const ConvolutionWeights& weights, const Tensor& input, const Tensor& residual) {
  const auto layer = layer_for(weights);
  const Tensor x = dense(input, at::kFloat);
  if (residual.defined() && residual.sizes() != at::IntArrayRef(layer->output_shape(x)))
    return variable_convolution(weights, x, {}) + residual;
  const Wanted wanted{x.requires_grad(), residual.defined(), weights.bias.defined()};
  const auto backward = [layer, x, wanted](const Tensor& gradient) {
    const Tensor given = dense(gradient, at::kFloat);
    return Operands{wanted.x ? layer->backward(given, x.sizes()) : Tensor(), wanted.residual ? given : Tensor(),
                    layer->weight_gradient(x, given), wanted.bias ? given.sum({0, 2, 3}) : Tensor()};
  };
  return differentiable(
      {x, residual, weights.weight, weights.bias}, [&] { return layer->forward(x, residual); }, backward,
      Rereads::Nothing);
}

Tensor variable_linear(const Tensor& weight, const Tensor& bias, const Tensor& input, const Tensor& residual) {
  if (!is_cpu_float(input) || weight.dim() != 2 || input.numel() < kLeastRows * input.size(-1))
    return plus(at::linear(input, weight, bias), residual);
  const auto layer = layer_for({weight.detach().unsqueeze(2).unsqueeze(3), bias});
  if (residual.defined() && !layer->adds_to_rows(input, residual))
    return variable_linear(weight, bias, input, {}) + residual;
  const Tensor x = input.contiguous();
  const Wanted wanted{x.requires_grad(), residual.defined(), bias.defined()};
  const auto backward = [layer, x, wanted](const Tensor& gradient) {
    const Tensor given = gradient.contiguous();
    return Operands{wanted.x ? layer->adjoint().on_rows(given, {}) : Tensor(), wanted.residual ? given : Tensor(),
                    layer->weight_gradient(as_picture(x), as_picture(given)).flatten(1),
                    wanted.bias ? given.flatten(0, -2).sum(0) : Tensor()};
  };
  return differentiable(
      {x, residual, weight, bias}, [&] { return layer->on_rows(x, residual); }, backward, Rereads::Nothing);
}

}  // namespace flowcurve
