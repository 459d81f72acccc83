#include "core/model/fused/kernels.h"

#include <ATen/ATen.h>

#include "tests/support/gpu/device.h"

// The CPU's loops stand in for the CUDA kernels, so that what the engine hands to those is tested.
namespace flowcurve {
namespace {
using at::Tensor;
using test::on_host;

/// [rows, columns] of device memory; undefined for a null address.
Tensor rows_at(const void* address, bool half, std::int64_t rows, std::int64_t columns, std::int64_t stride = 0) {
  if (!address) return {};
  if (address == on_host(address)) test::break_rule("a kernel is given host memory");
  return at::from_blob(on_host(address), {rows, columns}, {stride > 0 ? stride : columns, 1},
                       half ? at::kHalf : at::kFloat);
}

/// A norm's buffers as float32 on the host.
struct HostNorm {
  explicit HostNorm(const NormProblem& given) : p(given) {
    p.x = read(values(p.x));
    p.scale = read(rows_at(p.scale, p.half, p.samples, p.channels, p.scale_stride));
    p.shift = read(rows_at(p.shift, p.half, p.samples, p.channels, p.shift_stride));
    p.scale_stride = p.shift_stride = p.channels;
    for (const float** weights : {&p.gain, &p.bias, &p.input_bias})
      *weights = read(rows_at(*weights, false, 1, p.channels));
    p.moments = static_cast<float*>(on_host(p.moments));
  }
  ~HostNorm() {
    for (const auto& [place, result] : results) place.copy_(result);
  }

  [[nodiscard]] Tensor values(const void* address) const {
    return rows_at(address, p.half, std::int64_t{p.samples} * p.pixels, p.channels);
  }
  float* read(const Tensor& place) {
    return place.defined() ? copies.emplace_back(place.to(at::kFloat).contiguous()).data_ptr<float>() : nullptr;
  }
  float* write(const Tensor& place) {
    return place.defined() ? results.emplace_back(place, at::empty(place.sizes())).second.data_ptr<float>() : nullptr;
  }

  NormProblem p;
  std::vector<Tensor> copies;
  std::vector<std::pair<Tensor, Tensor>> results;
};

void launch(const std::function<void()>& kernel) {
  kernel();
  test::launched(kernel);
}

}  // namespace

void norm_forward_cuda(const NormProblem& problem, void* output, void* /*stream*/) {
  launch([=] {
    HostNorm host(problem);
    float* y = host.write(host.values(output));
    for (int i = 0; i < problem.samples; ++i) norm_forward_cpu(host.p, y, i);
  });
}

void norm_backward_cuda(const NormProblem& problem, const NormGradients& gradients, void* /*stream*/) {
  launch([=] {
    HostNorm host(problem);
    const auto factors = [&](void* at) {
      return host.write(rows_at(at, problem.half, problem.samples, problem.channels));
    };
    const NormGradients places{host.read(host.values(gradients.output)), host.write(host.values(gradients.x)),
                               factors(gradients.scale), factors(gradients.shift)};
    for (int i = 0; i < problem.samples; ++i) norm_backward_cpu(host.p, places, i);
  });
}

void add_bias_cuda(void* values, const void* bias, const void* residual, std::int64_t size, int channels, bool half,
                   void* /*stream*/) {
  launch([=] {
    const Tensor sum = rows_at(values, half, size / channels, channels).add_(rows_at(bias, half, 1, channels));
    if (residual) sum.add_(rows_at(residual, half, size / channels, channels));
  });
}

}  // namespace flowcurve
