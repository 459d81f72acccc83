#pragma once

#include <Eigen/Core>

#include "core/sampling/sampler.h"
#include "core/training/parameters.h"
#include "core/training/session.h"

namespace flowcurve {

/// Fits plans that stay on the teacher's trajectories, by least squares and without a backward pass. On a model that
/// jumps between pictures, an early error decides the picture and leaves no gradient, but it shows here.
class Tracker {
 public:
  /// `teacher` must have many more calls than the plans to be fitted.
  Tracker(const ModelPtr& model, Inputs inputs, const Plan& teacher, const Watch& watch);

  /// The plan with each row after the first refitted, given the rows before it.
  [[nodiscard]] Plan fitted(Plan plan);

 private:
  [[nodiscard]] Eigen::ArrayXf teacher_at(double level) const;

  Sampler sampler_;
  Inputs inputs_;
  Watch watch_;
  Trace teacher_;
};

/// Where to start refining: the best, on training pairs, of the schedule's own solver and of tracking plans on its
/// levels and on earlier ones.
Parameters best_start(Session& session, const Schedule& schedule);

}  // namespace flowcurve
