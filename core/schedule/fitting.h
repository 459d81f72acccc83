#pragma once

#include <span>

#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

namespace flowcurve {

/// The curve with its points in order that comes closest, by least squares, to `values` at equal steps from 0 to 1.
/// The values must be in order themselves, and the curve keeps their two ends.
Curve fitted_curve(std::span<const double> values, int degree);

/// The same shape with more points, or its best fit with fewer.
Curve with_degree(const Curve& curve, int to_degree);

/// The schedule with a fitted pace in place of its sigma list. One without a list is returned as it is.
Schedule with_pace(Schedule schedule, const Source& source);

}  // namespace flowcurve
