#include "core/model/fused/cpu/row_norm.h"

#include <cmath>

#include "core/model/fused/cpu/lanes.h"

namespace flowcurve {
namespace {

template <class Term>
float mean_of(std::int64_t count, const Term& term) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::int64_t i = 0; i < count; ++i) sum += term(i);
  return sum / static_cast<float>(count);
}

struct Normalised {
  const float* x;
  float mean;
  float inverse;

  Normalised(const RowNormProblem& p, const float* row)
      : x(row),
        mean(mean_of(p.width, [&](auto i) { return x[i]; })),
        inverse(1 / std::sqrt(mean_of(p.width, [&](auto i) { return (x[i] - mean) * (x[i] - mean); }) + p.epsilon)) {}

  float operator[](std::int64_t i) const { return (x[i] - mean) * inverse; }
};

}  // namespace

void row_norm_cpu(const RowNormProblem& p, std::int64_t rows, const float* x, float* y) {
  on_widest([=](auto /*registers*/) {
    for (std::int64_t at = 0; at < rows * p.width; at += p.width) {
      const Normalised row(p, x + at);
#pragma omp simd
      for (std::int64_t i = 0; i < p.width; ++i) y[at + i] = row[i] * p.gain[i] + p.bias[i];
    }
  });
}

void row_norm_backward_cpu(const RowNormProblem& p, std::int64_t rows, const float* x, const float* dy, float* dx) {
  on_widest([=](auto /*registers*/) {
    for (std::int64_t at = 0; at < rows * p.width; at += p.width) {
      const Normalised row(p, x + at);
      const auto given = [&](std::int64_t i) { return dy[at + i] * p.gain[i]; };
      const float plain = mean_of(p.width, given);
      const float weighted = mean_of(p.width, [&](auto i) { return given(i) * row[i]; });
#pragma omp simd
      for (std::int64_t i = 0; i < p.width; ++i) dx[at + i] = row.inverse * (given(i) - plain - row[i] * weighted);
    }
  });
}

}  // namespace flowcurve
