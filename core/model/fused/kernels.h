#pragma once

#include <cstdint>

// The loops behind the fused operators, on raw channels-last memory and without Torch's headers.
namespace flowcurve {

/// One group normalisation. The untyped buffers hold float, or half where `half` is set.
struct NormProblem {
  int samples;
  int pixels;
  int channels;
  int groups;
  float epsilon;
  bool silu;
  bool half;
  const float* gain;
  const float* bias;
  const float* input_bias;
  const void* x;
  const void* scale;  ///< [samples, channels], with rows `scale_stride` apart; or null, as `shift` is then.
  const void* shift;
  std::int64_t scale_stride;
  std::int64_t shift_stride;
  float* moments;  ///< [samples, groups, 2]: the mean and 1 / deviation. The forward pass writes them.
};

struct NormGradients {
  const void* output;  ///< Given.
  void* x;
  void* scale;  ///< [samples, channels], or null.
  void* shift;
  float* weights;  ///< [samples, 2, channels], in the gain and the bias; or null, as it must be for CUDA.
};

void norm_forward_cpu(const NormProblem& problem, float* output, int sample);
void norm_backward_cpu(const NormProblem& problem, const NormGradients& gradients, int sample);

/// The CUDA kernels give each channel of a group its own threads.
inline constexpr int kMaxGroupChannels = 256;

void norm_forward_cuda(const NormProblem& problem, void* output, void* stream);
void norm_backward_cuda(const NormProblem& problem, const NormGradients& gradients, void* stream);

/// values += bias + residual, where the residual may be null.
void add_bias_cuda(void* values, const void* bias, const void* residual, std::int64_t size, int channels, bool half,
                   void* stream);

}  // namespace flowcurve
