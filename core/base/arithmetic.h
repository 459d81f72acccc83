#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace flowcurve {

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// Of an even number of values, the upper of the middle two.
template <class Values>
double median(const Values& values) {
  std::vector<double> sorted(values.begin(), values.end());
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  return *middle;
}

/// The index that ends the interval between rising points in which `value` lies, or the nearest interval.
inline std::ptrdiff_t interval_end(const std::vector<double>& points, double value) {
  return std::upper_bound(points.begin() + 1, points.end() - 1, value) - points.begin();
}

}  // namespace flowcurve
