#pragma once

#include <cstdint>
#include <vector>

namespace flowcurve {

struct QualityPoint {
  std::int64_t step = 0;
  double loss = 0;  ///< A running mean; 0 before the first step.
  double low = 0;   ///< The Fréchet distance at the low NFE.
  double high = 0;
};

/// How far a run has come.
struct History {
  std::int64_t step = 0;
  double loss = 0;
  std::vector<QualityPoint> points;
};

}  // namespace flowcurve
