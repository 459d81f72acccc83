#include "core/schedule/steps.h"

#include <algorithm>

namespace flowcurve {

double spacing_at(const Steps& steps, const Source& source, double progress) {
  if (progress <= 0) return source.first_level();
  if (progress >= 1) return source.last_level();
  // A flow's ends are infinite in log-SNR, so its inner steps are spread over EDM's range.
  const Convention edm;
  const double high = source.is_flow() ? edm.sigma_max : sigma_at(source.first_level(), SigmaSpace::Ve);
  const double low = source.is_flow() ? edm.sigma_min : sigma_at(source.last_level(), SigmaSpace::Ve);
  Spacing kind = steps.kind;
  // A network that was trained under a profile expects its steps to follow it.
  if (kind == Spacing::Auto && source.is_flow()) progress = bezier(source.convention().profile.pace, progress);
  if (kind == Spacing::Auto) kind = source.is_flow() ? Spacing::Uniform : Spacing::LogSnr;
  if (kind == Spacing::LogSnr) return level_at_sigma(high * std::pow(low / high, progress), SigmaSpace::Ve);
  if (kind == Spacing::Karras) {
    const double root = std::lerp(std::pow(high, 1 / steps.rho), std::pow(low, 1 / steps.rho), progress);
    return level_at_sigma(std::pow(root, steps.rho), SigmaSpace::Ve);
  }
  // The shift of Esser et al. (2024), σ → kσ / (1 + (k − 1)σ), written for 1 − σ.
  if (kind == Spacing::Shifted) progress /= progress + steps.shift * (1 - progress);
  return std::lerp(source.first_level(), source.last_level(), progress);
}

SpacingMap::SpacingMap(const Schedule& schedule, const Source& source)
    : levels_(source.first_level(), source.last_level()), positions_(levels_) {
  if (!schedule.has_free_ends()) positions_ = {schedule.path.reach(levels_.first), schedule.path.reach(levels_.second)};
}

double SpacingMap::to_position(double spacing) const {
  if (positions_ == levels_) return spacing;
  return std::lerp(positions_.first, positions_.second, (spacing - levels_.first) / (levels_.second - levels_.first));
}

std::vector<double> step_positions(const Schedule& schedule, const Source& source) {
  const Steps& steps = schedule.steps;
  const int count = step_count(schedule);
  const SpacingMap map(schedule, source);
  std::vector<double> positions(count + 1);
  for (int i = 0; i <= count; ++i) {
    if (steps.kind != Spacing::Sigmas) {
      positions[i] = map.to_position(spacing_at(steps, source, bezier(steps.pace, static_cast<double>(i) / count)));
      continue;
    }
    const double level = level_at_sigma(steps.values.at(i), steps.space);
    // Only a flow can be called on pure noise.
    positions[i] = schedule.path.reach(level == 0 ? source.first_level() : level);
  }
  return positions;
}

std::vector<double> step_levels(const Schedule& schedule, const Source& source) {
  std::vector<double> levels = step_positions(schedule, source);
  for (double& s : levels) s = schedule.path.level(s);
  return levels;
}

double offset_reach(const std::vector<double>& positions) {
  double smallest = 1;
  for (std::size_t i = 1; i < positions.size(); ++i) smallest = std::min(smallest, positions[i] - positions[i - 1]);
  return std::max(smallest, 0.0) / 2;
}

bool nfe_fits(const Schedule& schedule, const Source& source) {
  const bool even = schedule.nfe % 2 == 0;
  if (schedule.solver.kind == SolverKind::Midpoint) return even;
  if (schedule.solver.kind != SolverKind::Heun) return true;
  const Steps& steps = schedule.steps;
  const bool listed = steps.kind == Spacing::Sigmas && !steps.values.empty();
  const double last = listed ? level_at_sigma(steps.values.back(), steps.space) : source.last_level();
  return even == (last < 1);
}

int fitting_nfe(const Schedule& schedule, const Source& source) {
  if (nfe_fits(schedule, source)) return schedule.nfe;
  return schedule.nfe + (schedule.nfe < kMaxCalls ? 1 : -1);
}

bool rounds_to_timesteps(const Schedule& schedule, const Source& source) {
  return source.takes_integer_time() || (schedule.whole_timesteps && source.has_timesteps());
}

}  // namespace flowcurve
