#include "core/model/fused/cpu/activation.h"

namespace flowcurve {

void activate_cpu(Activation f, std::int64_t count, const float* x, float* y) {
  on_widest([=](auto /*registers*/) {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) y[i] = f.at(x[i]);
  });
}

void activate_backward_cpu(Activation f, std::int64_t count, const float* x, const float* dy, float* dx) {
  on_widest([=](auto /*registers*/) {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) dx[i] = dy[i] * f.slope(x[i]);
  });
}

}  // namespace flowcurve
