#pragma once

#include "core/model/fused/cpu/lanes.h"

namespace flowcurve {

/// x · sigmoid(x · (linear + cubic · x²)).
struct Activation {
  float linear;
  float cubic;

  [[nodiscard]] float gate(float x) const { return 1 / (1 + bounded_exp(-x * (linear + cubic * x * x))); }
  [[nodiscard]] float at(float x) const { return x * gate(x); }
  [[nodiscard]] float slope(float x) const { return gate(x) * (1 + x * (1 - gate(x)) * (linear + 3 * cubic * x * x)); }
};
inline constexpr Activation kSilu{1, 0};
/// GELU's approximation by tanh, since 1 + tanh(z) = 2 · sigmoid(2z).
inline constexpr Activation kTanhGelu{1.59576912F, 1.59576912F * 0.044715F};

void activate_cpu(Activation f, std::int64_t count, const float* x, float* y);
void activate_backward_cpu(Activation f, std::int64_t count, const float* x, const float* dy, float* dx);

}  // namespace flowcurve
