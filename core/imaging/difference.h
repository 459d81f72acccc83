#pragma once

#include "core/base/batch.h"

namespace flowcurve {

/// The difference, in 8-bit levels, that gets the brightest colour. It is fixed so that maps can be compared.
inline constexpr int kFullDifference = 128;

/// The mean absolute difference of the channels as a colour, for as many pictures as both batches have.
Pixels difference_map(const Pixels& pictures, const Pixels& references);

/// One row with the colours of the differences 0 to `kFullDifference`.
Pixels difference_scale();

}  // namespace flowcurve
