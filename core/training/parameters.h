#pragma once

#include <Eigen/Core>
#include <functional>

#include "core/schedule/program.h"
#include "core/schedule/schedule.h"

namespace flowcurve {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

/// A family of schedules. Each training method is one of these, and an optimiser.
struct Parameters {
  Vector start;
  /// How much a unit step in each parameter changes a plan, squared and roughly. It scales the damping.
  Vector stiffness;
  std::function<Schedule(const Vector&)> schedule;
  /// The schedule's plan, but smooth in the parameters: no level is rounded to a timestep.
  std::function<Plan(const Vector&)> smooth_plan;
  /// Long moves, one a column, that may lead to a better valley than any gradient does.
  Matrix leaps;
  /// As a multiple of the loss. A curve's valleys bend, and a plan's hardly do.
  double least_damping = 0.5;
};

/// How the decoupled times are kept within half a step.
enum class Offsets {
  None,
  Clamped,   ///< As in the paper. A time that reaches its limit has no gradient, and stays there.
  Squashed,  ///< Through tanh.
};

/// Points in order from `from` to `to`, whose gaps are the softmax of the logits.
std::vector<double> points_of(const Vector& logits, double from, double to);
Vector logits_of(const std::vector<double>& points);
Vector even_stiffness(const Vector& logits);

/// A family whose plans are those that its schedules compile to.
Parameters compiled_family(Vector start, Vector stiffness, const std::function<Schedule(const Vector&)>& schedule,
                           const Source& source);

/// The family with more parameters after its own, which `apply` puts into each of its schedules.
Parameters extended(const Parameters& family, const Vector& values, const Vector& stiffness,
                    const std::function<void(Schedule&, const Vector&)>& apply, const Source& source);

/// Adds the decoupled times, which begin as those of `start`.
Parameters with_offsets(const Parameters& family, const Schedule& start, const Source& source, Offsets offsets);

/// The softmax logits of both Bézier curves (BézierFlow, equation 12), then the decoupled times if asked for.
Parameters path_parameters(const Schedule& start, const Source& source, int degree, Offsets offsets);

/// The inner entries of a sigma list. `start` must have one.
Parameters list_parameters(const Schedule& start, const Source& source);

}  // namespace flowcurve
