#include "core/training/trajectories.h"

#include "core/schedule/compile.h"

namespace flowcurve {
namespace {

/// Empties the batch, so that large trajectories are not held twice.
Eigen::MatrixXf taken(Batch& batch) {
  const Batch own = std::move(batch);
  return Eigen::MatrixXf::Map(own.values.data(), elements(own.shape), own.count());
}

}  // namespace

int trajectory_steps(int student_steps) { return std::clamp(3 * student_steps, kTrajectorySteps, kMaxCalls); }

Trajectories trace_trajectories(const ModelPtr& model, const Inputs& inputs, int steps, const Watch& watch) {
  const Source& source = model->source();
  const Schedule dense{.nfe = steps,
                       .solver = {SolverKind::Unipc},
                       .steps = {.kind = source.is_flow() ? Spacing::Uniform : Spacing::Karras}};
  // Compiled without rounding, or two levels could fall on one timestep.
  Trace trace = Sampler(model).trace(compile(dense, source.continuous()), inputs, watch);
  Trajectories ways{.levels = trace.levels};
  for (Batch& states : trace.states) ways.states.push_back(taken(states));
  for (Batch& estimates : trace.estimates) ways.estimates.push_back(taken(estimates));
  ways.levels.push_back(source.last_level());
  ways.states.emplace_back(taken(trace.samples) / source.scale(source.last_level()));
  ways.estimates.push_back(ways.estimates.back());
  return ways;
}

}  // namespace flowcurve
