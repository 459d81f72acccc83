#pragma once

#include "core/model/fused/operators.h"

// The CPU's products for weights that are being trained: they take them on each call, and give them gradients.
// The bias and the residual, which is added, may be undefined.
namespace flowcurve {

at::Tensor variable_convolution(const ConvolutionWeights& weights, const at::Tensor& input, const at::Tensor& residual);
at::Tensor variable_linear(const at::Tensor& weight, const at::Tensor& bias, const at::Tensor& input,
                           const at::Tensor& residual);

}  // namespace flowcurve
