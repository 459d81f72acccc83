#pragma once

#include "core/training/parameters.h"

// The families that BézierFlow is compared with.
namespace flowcurve {

/// Adds where the steps fall in s, as LD3 learns them. They become a sigma list.
Parameters with_steps(const Parameters& family, const Source& source);

/// The one schedule, to which other parameters can be added.
Parameters no_parameters(const Schedule& start, const Source& source);

/// These two go on from the start's path if it has their form, and else begin close to the linear one.
Parameters vdm_parameters(const Schedule& start, const Source& source, int units);
Parameters multimarginal_parameters(const Schedule& start, const Source& source, int order);

/// A knot at each call and at the end. `start` must be Euler or midpoint, and without a sigma list.
Parameters bespoke_parameters(const Schedule& start, const Source& source);

}  // namespace flowcurve
