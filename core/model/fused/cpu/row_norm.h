#pragma once

#include <cstdint>

namespace flowcurve {

/// y = (x − mean) / √(variance + epsilon) · gain + bias, over each row's `width` values.
struct RowNormProblem {
  std::int64_t width;
  float epsilon;
  const float* gain;
  const float* bias;
};

void row_norm_cpu(const RowNormProblem& problem, std::int64_t rows, const float* x, float* y);
void row_norm_backward_cpu(const RowNormProblem& problem, std::int64_t rows, const float* x, const float* dy,
                           float* dx);

}  // namespace flowcurve
