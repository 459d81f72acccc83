#pragma once

#include <span>
#include <vector>

#include "core/schedule/level.h"

namespace flowcurve {

/// `count` values at equal steps along the line through `values`.
std::vector<double> resampled(std::span<const double> values, int count);

/// The same for sigmas: straight between flow sigmas, and in the logarithm between the others unless one is 0.
std::vector<double> resampled(std::span<const double> sigmas, int count, SigmaSpace space);

}  // namespace flowcurve
