#pragma once

#include "core/training/session.h"
#include "core/training/trajectories.h"

// Chen et al. (2024), "On the Trajectory Regularity of ODE-based Diffusion Sampling", with its authors' defaults.
namespace flowcurve {

inline constexpr int kGitsTrajectories = 256;

/// Entry (i, j), for i < j: how much further from the chord between a trajectory's ends one Euler step from level i to
/// level j lands than the teacher does, on average. It is measured in y for a flow, and else in data + σ·noise.
Eigen::MatrixXd gits_costs(const Trajectories& ways, SigmaSpace space);

/// The cheapest `steps` jumps from the first index to the last, where each counts 1.15 times the one before.
std::vector<int> gits_route(const Eigen::MatrixXd& costs, int steps);

std::vector<double> gits_levels(Session& session, int steps);

}  // namespace flowcurve
