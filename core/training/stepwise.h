#pragma once

#include <array>
#include <map>

#include "core/training/parameters.h"
#include "core/training/session.h"
#include "core/training/trajectories.h"

namespace flowcurve {

/// The Bespoke solver's own loss (Shaul et al., 2024): the root mean square error of each step, taken from the
/// teacher's state, times the Lipschitz constants of the steps after it. States are measured in y.
class StepwiseLoss {
 public:
  StepwiseLoss(const ModelPtr& model, Inputs inputs, int fine_steps, const Watch& watch = {});

  /// The samples that the next values are taken over.
  void choose(Rows rows);
  /// For Euler or midpoint. Steps that were seen since `choose` cost nothing.
  double operator()(const Schedule& schedule);

 private:
  [[nodiscard]] Eigen::MatrixXf between(const std::vector<Eigen::MatrixXf>& values, double level) const;
  Eigen::MatrixXf denoise(const Eigen::MatrixXf& states, double level);
  double step_error(const PathPoint& from, const std::optional<PathPoint>& middle, const PathPoint& to, double h);

  ModelPtr model_;
  Sampler sampler_;
  Inputs inputs_;
  Trajectories ways_;
  Rows rows_;
  std::map<std::array<double, 4>, Eigen::MatrixXf> calls_;
  std::map<std::array<double, 8>, double> errors_;
};

/// Adam on that loss, for a family of Bespoke paths.
void train_stepwise(Session& session, const Parameters& parameters);

}  // namespace flowcurve
