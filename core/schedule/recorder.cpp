#include "core/schedule/recorder.h"

#include <algorithm>

#include "core/schedule/steps.h"

namespace flowcurve {

Recorder::Recorder(const Schedule& schedule, const Source& source)
    : path_(schedule.path),
      source_(source),
      whole_timesteps_(rounds_to_timesteps(schedule, source)),
      has_listed_steps_(schedule.steps.kind == Spacing::Sigmas),
      positions_(step_positions(schedule, source)) {
  for (const double s : positions_) {
    points_.push_back(path_.at(s));
    told_.push_back(points_.back().level());
  }
  const double reach = offset_reach(positions_);
  for (std::size_t i = 0; i < schedule.time_offsets.size(); ++i)
    told_[i + 1] = path_.level(positions_[i + 1] + std::clamp(schedule.time_offsets[i], -reach, reach));
}

Row Recorder::start() const { return {points_.front().sigma * source_.prior()}; }

Estimates Recorder::call(const Row& x, int step) { return call(x, points_[step], told_[step]); }

Estimates Recorder::call(const Row& x, const PathPoint& point, double told) {
  // Rounding can put a state on clean data, where the noise estimate is 0 / 0.
  const double level = std::min(point.level(), 1 - 1e-12);
  told = has_listed_steps_ && source_.is_terminal(told) ? source_.terminal_level() : source_.usable(told);
  if (whole_timesteps_) told = source_.on_timestep(told);
  const Row y = 1 / (point.alpha + point.sigma) * x;

  // The plan calls denoise at the told level, on the state that gives the network the same input. The network's raw
  // output is linear in that call's result, and the estimates at the true level are linear in the output.
  const Row told_y = source_.scale(level) / source_.scale(told) * y;
  const Blend told_data = source_.data_estimate(told);
  const Row output = 1 / told_data.output * (unit_row(plan_.levels.size() + 1) - told_data.state * told_y);
  record(told_y);
  plan_.levels.push_back(told);

  const auto blended = [&](const Blend& blend) { return blend.state * y + blend.output * output; };
  return {told == level ? unit_row(plan_.levels.size()) : blended(source_.data_estimate(level)),
          blended(source_.noise_estimate(level))};
}

Plan Recorder::finish(const Row& x) {
  const PathPoint& last = points_.back();
  record(source_.scale(last.level()) / (last.alpha + last.sigma) * x);
  return std::move(plan_);
}

void Recorder::record(Row row) {
  row.resize(plan_.levels.size() + 1);
  plan_.weights.push_back(std::move(row));
}

}  // namespace flowcurve
