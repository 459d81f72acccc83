#include "core/schedule/resampling.h"

#include <cmath>
#include <cstdlib>

namespace flowcurve {

std::vector<double> resampled(std::span<const double> values, int count) {
  return resampled(values, count, SigmaSpace::Flow);
}

std::vector<double> resampled(std::span<const double> sigmas, int count, SigmaSpace space) {
  std::vector<double> result;
  const int steps = count - 1;
  for (int i = 0; i < steps; ++i) {
    const auto [index, rest] = std::div(i * (static_cast<int>(sigmas.size()) - 1), steps);
    const double from = sigmas[index];
    const double to = sigmas[index + 1];
    const double part = static_cast<double>(rest) / steps;
    const bool geometric = space == SigmaSpace::Ve && to > 0;
    result.push_back(geometric ? from * std::pow(to / from, part) : std::lerp(from, to, part));
  }
  result.push_back(sigmas.back());
  return result;
}

}  // namespace flowcurve
