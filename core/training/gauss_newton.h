#pragma once

#include "core/training/parameters.h"
#include "core/training/session.h"

namespace flowcurve {

/// Damped Gauss-Newton on random batches. With `settle` it slows down and returns the mean of
/// its last steps; without, it returns where it got to, for another stage to go on from.
/// The families share their parameters and take the steps in turn; the first is the one that is shown and returned.
Schedule gauss_newton(Session& session, const std::vector<Parameters>& families, int steps, bool settle);

}  // namespace flowcurve
