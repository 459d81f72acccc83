#pragma once

#include "core/base/watch.h"
#include "core/sampling/inputs.h"
#include "core/schedule/schedule.h"
#include "core/training/distance.h"

namespace flowcurve {

/// The derivative of the mean distance in each control point. The end points are fixed, and get 0.
struct Slopes {
  Curve alpha;
  Curve sigma;
  Curve pace;
};

/// For the schedule without its refinement. Costs about three previews.
Slopes distance_slopes(const ModelPtr& model, const Distance& distance, const Schedule& schedule, const Inputs& inputs,
                       const Batch& targets, const Watch& watch = {});

}  // namespace flowcurve
