#include "core/training/slopes.h"

#include "core/schedule/solvers.h"
#include "core/training/differences.h"
#include "core/training/objective.h"
#include "core/training/parameters.h"

namespace flowcurve {

Slopes distance_slopes(const ModelPtr& model, const Distance& distance, const Schedule& schedule, const Inputs& inputs,
                       const Batch& targets, const Watch& watch) {
  const Source smooth = model->source().continuous();
  // Without compile's checks, since nudging one of two points that touch puts them out of order.
  const auto plan_of = [&](Schedule nudged) {
    nudged.whole_timesteps = false;
    Recorder recorder(nudged, smooth);
    return recorder.finish(solve(nudged.solver, recorder));
  };
  validate(schedule);
  if (!model->trainable()) throw FileError(model->file(), "passes no gradient, so the slopes cannot be shown");
  const Plan plan = plan_of(schedule);
  Objective objective(model, distance, {inputs, targets}, {.calls = plan.calls()}, watch.stop);
  const Eigen::RowVectorXd in_table =
      objective.derivatives(lower(plan, model->source()), objective.all_rows()).gradients.colwise().mean();
  if (!in_table.allFinite()) throw std::runtime_error("the model's gradient is not finite, so there are no slopes");

  Schedule moved = schedule;
  const auto slopes_of = [&](Curve& curve) {
    const Curve original = curve;
    const auto inner = std::ssize(curve) - 2;
    const auto plan_at = [&](const Vector& points) {
      std::ranges::copy(points, curve.begin() + 1);
      return plan_of(moved);
    };
    const Eigen::RowVectorXd in_points =
        in_table * table_jacobian(plan_at, Eigen::Map<const Vector>(&original[1], inner), smooth);
    curve = original;
    Curve slopes(curve.size());
    std::ranges::copy(in_points, slopes.begin() + 1);
    return slopes;
  };
  return {slopes_of(moved.path.alpha), slopes_of(moved.path.sigma), slopes_of(moved.steps.pace)};
}

}  // namespace flowcurve
