#pragma once

#include <Eigen/Core>

#include "core/sampling/sampler.h"

namespace flowcurve {

/// Some samples' whole ways from noise to data. In each matrix a column is a sample.
struct Trajectories {
  std::vector<double> levels;
  std::vector<Eigen::MatrixXf> states;     ///< y at each level, the last one included.
  std::vector<Eigen::MatrixXf> estimates;  ///< Of the data. The last level repeats the one before.
};

/// The authors of GITS take this many.
inline constexpr int kTrajectorySteps = 60;

/// How many steps the trajectories need for a student with this many.
int trajectory_steps(int student_steps);

/// By UniPC, on even steps for a flow and on Karras's for a diffusion model.
Trajectories trace_trajectories(const ModelPtr& model, const Inputs& inputs, int steps, const Watch& watch = {});

}  // namespace flowcurve
