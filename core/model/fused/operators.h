#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

// Layers with frozen weights on channels-last activations. Each has a gradient in its inputs; see variable.h for those
// in weights.
namespace flowcurve {

struct Pictures;

struct ConvolutionWeights {
  at::Tensor weight;
  at::Tensor bias;  ///< May be undefined.
  std::vector<std::int64_t> stride{1, 1};
  std::vector<std::int64_t> padding{0, 0};
  std::vector<std::int64_t> dilation{1, 1};
  std::int64_t groups = 1;
};

class Convolution {
 public:
  Convolution(ConvolutionWeights weights, at::ScalarType type);

  /// conv(x) + residual. The residual may be undefined.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& residual) const;

  // The parts of that, outside autograd.
  [[nodiscard]] std::vector<std::int64_t> output_shape(const at::Tensor& x) const;
  [[nodiscard]] at::Tensor forward(const at::Tensor& x, const at::Tensor& residual) const;
  [[nodiscard]] at::Tensor backward(const at::Tensor& gradient, at::IntArrayRef input_shape) const;
  /// From the input and the gradient in the output, both dense and on the CPU.
  [[nodiscard]] at::Tensor weight_gradient(const at::Tensor& x, const at::Tensor& gradient) const;
  /// A pointwise layer on the CPU, along the last axis.
  [[nodiscard]] at::Tensor on_rows(const at::Tensor& x, const at::Tensor& residual) const;
  [[nodiscard]] bool adds_to_rows(const at::Tensor& x, const at::Tensor& residual) const;
  /// Where there is a CPU kernel, the backward pass is a convolution of the same kind.
  [[nodiscard]] const Convolution& adjoint() const;

 private:
  struct Packed {
    std::once_flag once;
    at::Tensor values;
  };

  void run_on_cpu(const Pictures& x, const at::Tensor& residual, const at::Tensor& y) const;

  ConvolutionWeights weights_;
  bool has_cpu_kernel_ = false;
  bool mirrored_ = false;                 ///< The kernel is read backwards, as an adjoint's is.
  mutable std::array<Packed, 2> packed_;  ///< For small pictures and for large ones, each made on first use.
  mutable std::once_flag transposing_;
  mutable std::unique_ptr<Convolution> adjoint_;
};

class Linear {
 public:
  /// The layers' outputs come side by side.
  Linear(const std::vector<at::Tensor>& weights, const std::vector<at::Tensor>& biases, at::ScalarType type);

  /// The residual, which is added, may be undefined.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& residual) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  Convolution pointwise_;
};

struct GroupNorm {
  std::int64_t groups = 1;
  double epsilon = 0;
  at::Tensor gain;  ///< On the CPU, this and the bias may want gradients.
  at::Tensor bias;
  at::Tensor input_bias;
  bool silu = false;

  /// silu(norm(x + input_bias) · (1 + scale) + shift). Scale and shift may be undefined.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& scale, const at::Tensor& shift) const;
};

/// Over the last axis, in the type of its weights.
struct LayerNorm {
  double epsilon = 0;
  at::Tensor gain;
  at::Tensor bias;

  at::Tensor operator()(const at::Tensor& x) const;
};

at::Tensor fused_silu(const at::Tensor& x);
at::Tensor fused_tanh_gelu(const at::Tensor& x);

/// To the nearest pixel, by either a size or factors.
at::Tensor upsample(const at::Tensor& x, at::OptionalIntArrayRef size, std::optional<at::ArrayRef<double>> factors);

/// Scaled dot-product attention without a mask, on [samples, heads, tokens, depth].
at::Tensor attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v, std::optional<double> scale);

}  // namespace flowcurve
