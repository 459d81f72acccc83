#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

// What the fused operators share.
namespace flowcurve {

inline constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// Up to five; the rest are undefined.
using Operands = std::array<at::Tensor, 5>;
/// From the gradient in the output to those in the operands.
using Backward = std::function<Operands(const at::Tensor&)>;

/// A backward pass that reads its inputs again throws, as LibTorch's do, if one has been changed in place since.
enum class Rereads { Inputs, Nothing };

at::Tensor attach(at::Tensor output, const Operands& inputs, Backward backward, Rereads rereads);

/// Runs `forward` outside autograd, and gives its result `backward` if any input wants a gradient.
template <class Forward, class BackwardRule>
at::Tensor differentiable(const Operands& inputs, const Forward& forward, const BackwardRule& backward,
                          Rereads rereads = Rereads::Inputs) {
  const auto wants = [](const at::Tensor& input) { return input.defined() && input.requires_grad(); };
  if (!at::GradMode::is_enabled() || std::ranges::none_of(inputs, wants)) return forward();
  const at::NoGradGuard outside;
  return attach(forward(), inputs, backward, rereads);
}

/// Channels-last and aligned for the kernels' widest loads.
at::Tensor dense(const at::Tensor& x, at::ScalarType type);

/// Null for an undefined tensor.
template <class Value = void>
Value* address(const at::Tensor& tensor) {
  return tensor.defined() ? static_cast<Value*>(tensor.data_ptr()) : nullptr;
}

inline bool is_cpu_float(const at::Tensor& x) { return x.is_cpu() && x.scalar_type() == at::kFloat && x.numel() > 0; }

}  // namespace flowcurve
