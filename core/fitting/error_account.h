#pragma once

#include <vector>

#include "core/base/watch.h"
#include "core/model/model.h"

// The account of Euler's error in Velocity Scheduled Flow Matching, section 3.4: a step of size Δτ errs by about
// ½ Δτ² times the rate at which the field changes along the trajectory.
namespace flowcurve {

inline constexpr int kVariationBins = 48;

/// The root mean square of dv/dτ along a flow's own trajectories, in equal bins of the position τ.
std::vector<double> measure_variation(const ModelPtr& model, std::uint64_t seed, const Watch& watch = {});

struct AccountedStep {
  double from = 0;  ///< τ.
  double size = 0;
  double variation = 0;  ///< The mean over the step.
  double error = 0;
};

/// The steps that fall at pace(i / nfe).
std::vector<AccountedStep> error_account(const std::vector<double>& variation, const Curve& pace, int nfe);

}  // namespace flowcurve
