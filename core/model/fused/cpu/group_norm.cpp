#include <algorithm>
#include <cmath>

#include "core/model/fused/cpu/activation.h"
#include "core/model/fused/cpu/runtime.h"
#include "core/model/fused/kernels.h"

namespace flowcurve {
namespace {

/// One sample, with a few numbers for each channel: normalised = x · inverse + centre, and z = normalised · gain +
/// offset.
struct Sample {
  const NormProblem& p;
  int index;
  int width = p.channels / p.groups;
  std::int64_t first = std::int64_t{index} * p.pixels * p.channels;
  const float* x = static_cast<const float*>(p.x) + first;
  float* moments = p.moments + std::int64_t{2} * index * p.groups;
  Strided<float> rows{scratch(6 * whole_lanes(p.channels)), whole_lanes(p.channels)};
  float *inverse = rows[0], *centre = rows[1], *gain = rows[2], *offset = rows[3], *sums = rows[4], *products = rows[5];

  /// Calls `work(place, channel)` for every value.
  template <class Work>
  void each(const Work& work) const {
    const int channels = p.channels;
    for (std::int64_t i = 0; i < std::int64_t{p.pixels} * channels; i += channels) {
#pragma omp simd
      for (int c = 0; c < channels; ++c) work(i + c, c);
    }
  }

  [[nodiscard]] float normalised(std::int64_t i, int c) const { return x[i] * inverse[c] + centre[c]; }
  [[nodiscard]] float z(std::int64_t i, int c) const { return normalised(i, c) * gain[c] + offset[c]; }

  void clear_sums() const { std::fill_n(sums, 2 * rows.stride, 0.0F); }

  void measure() const {
    // Sums are taken about the first pixel, so that a large mean does not swamp the variance.
    clear_sums();
    each([&](std::int64_t i, int c) {
      const float value = x[i] - x[c];
      sums[c] += value;
      products[c] += value * value;
    });
    const double share = 1.0 / p.pixels / width;
    for (std::int64_t group = 0; group < p.groups; ++group) {
      double sum = 0;
      double square = 0;
      for (auto c = group * width; c < (group + 1) * width; ++c) {
        const double origin = static_cast<double>(x[c]) + p.input_bias[c];
        sum += origin * p.pixels + sums[c];
        square += origin * (origin * p.pixels + 2.0 * sums[c]) + products[c];
      }
      const double mean = sum * share;
      moments[2 * group] = static_cast<float>(mean);
      moments[2 * group + 1] =
          static_cast<float>(1 / std::sqrt(std::max(square * share - mean * mean, 0.0) + p.epsilon));
    }
  }

  void set_channels() const {
    for (std::int64_t group = 0; group < p.groups; ++group) {
      std::fill_n(centre + group * width, width, moments[2 * group]);
      std::fill_n(inverse + group * width, width, moments[2 * group + 1]);
    }
    const float* scale = p.scale ? static_cast<const float*>(p.scale) + index * p.scale_stride : nullptr;
    const float* shift = p.shift ? static_cast<const float*>(p.shift) + index * p.shift_stride : nullptr;
#pragma omp simd
    for (int c = 0; c < p.channels; ++c) {
      const float factor = scale ? 1 + scale[c] : 1;
      centre[c] = (p.input_bias[c] - centre[c]) * inverse[c];
      gain[c] = p.gain[c] * factor;
      offset[c] = p.bias[c] * factor + (shift ? shift[c] : 0);
    }
  }

  /// Turns each channel's sum into its group's mean, through which the gradient reaches the moments.
  void spread_over_groups(float* values) const {
    for (int start = 0; start < p.channels; start += width) {
      float total = 0;
      for (int c = start; c < start + width; ++c) total += gain[c] * values[c];
      std::fill_n(values + start, width, total / static_cast<float>(p.pixels) / static_cast<float>(width));
    }
  }
};

}  // namespace

void norm_forward_cpu(const NormProblem& p, float* output, int sample) {
  on_widest([=](auto /*registers*/) {
    const Sample s{p, sample};
    float* y = output + s.first;
    s.measure();
    s.set_channels();
    if (p.silu)
      s.each([&](std::int64_t i, int c) { y[i] = kSilu.at(s.z(i, c)); });
    else
      s.each([&](std::int64_t i, int c) { y[i] = s.z(i, c); });
  });
}

void norm_backward_cpu(const NormProblem& p, const NormGradients& gradients, int sample) {
  on_widest([=](auto /*registers*/) {
    const Sample s{p, sample};
    const float* dy = static_cast<const float*>(gradients.output) + s.first;
    float* dx = static_cast<float*>(gradients.x) + s.first;
    s.set_channels();
    s.clear_sums();
    const auto take = [&](std::int64_t i, int c, float dz) {
      s.sums[c] += dz;
      s.products[c] += dz * s.normalised(i, c);
      dx[i] = dz;
    };
    if (p.silu)
      s.each([&](std::int64_t i, int c) { take(i, c, dy[i] * kSilu.slope(s.z(i, c))); });
    else
      s.each([&](std::int64_t i, int c) { take(i, c, dy[i]); });
    for (int c = 0; c < p.channels && gradients.scale; ++c) {
      static_cast<float*>(gradients.scale)[sample * p.channels + c] = p.gain[c] * s.products[c] + p.bias[c] * s.sums[c];
      static_cast<float*>(gradients.shift)[sample * p.channels + c] = s.sums[c];
    }
    for (int c = 0; c < p.channels && gradients.weights; ++c) {
      const float factor = p.scale ? 1 + static_cast<const float*>(p.scale)[sample * p.scale_stride + c] : 1;
      gradients.weights[2 * sample * p.channels + c] = factor * s.products[c];
      gradients.weights[(2 * sample + 1) * p.channels + c] = factor * s.sums[c];
    }
    s.spread_over_groups(s.sums);
    s.spread_over_groups(s.products);
    s.each([&](std::int64_t i, int c) {
      dx[i] = s.inverse[c] * (s.gain[c] * dx[i] - s.sums[c] - s.normalised(i, c) * s.products[c]);
    });
  });
}

}  // namespace flowcurve
