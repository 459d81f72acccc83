#pragma once

#include "core/training/parameters.h"

namespace flowcurve {

/// A plan's numbers grow with the square of its calls, and past this many there is little left to gain.
inline constexpr int kMaxRefinedCalls = 24;

/// Where to start refining a schedule: its solver on its levels, but with the first call moved off pure noise.
/// A call there learns only the data's mean, and gradients do not lead away from it.
Plan head_start(const Schedule& schedule, const Source& source);

/// With its levels in order and moved, for its rows to be fitted again.
Plan shifted(Plan plan, double log_snr_change, const Source& source);

/// The levels and weights of a plan, which starts as `from` and is stored as the refinement of `base`.
Parameters plan_parameters(const Schedule& base, const Plan& from, const Source& source);

}  // namespace flowcurve
