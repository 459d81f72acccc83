#include "core/training/refinement.h"

#include "core/schedule/compile.h"
#include "core/schedule/steps.h"

namespace flowcurve {
namespace {

constexpr double kHeadStart = 0.05;
constexpr double kLeastDamping = 0.1;
/// A diffusion model's levels crowd at both ends, so they move in log-SNR, in units of this.
constexpr double kLogSnrUnit = 3;

/// A level bounces off the noisy end, where a clamp would leave it without a gradient.
double moved_level(double level, double change, const Source& source) {
  const auto bounced = [](double value, double floor) { return floor + std::abs(value - floor); };
  if (source.is_flow()) return source.usable(bounced(level + change, source.first_level()));
  return source.usable(level_at_log_snr(bounced(log_snr(level) + kLogSnrUnit * change, log_snr(source.usable(0)))));
}

/// Pipelines hand a flow or vp network the noise as it is, so that weight is fixed. For an EDM network they scale it
/// anyway, by σ, and training may choose another factor.
bool scales_first_noise(const Source& source) { return source.convention().kind == SourceKind::Edm; }

double first_weight(double level, const Source& source) {
  return scales_first_noise(source) ? 1 - level : 1 / source.scale(level);
}

/// `change` has an entry for each level, and then one for each weight that is free. The weights are relative to
/// their row's level, so that a level that moves takes its state along.
Plan changed(const Plan& from, const Vector& change, const Source& source, bool whole_timesteps) {
  Plan plan = from;
  auto next = change.begin();
  for (double& level : plan.levels) {
    level = moved_level(level, *next++, source);
    if (whole_timesteps) level = source.on_timestep(level);
  }
  plan.weights[0][0] = first_weight(plan.levels[0], source);
  for (int k = scales_first_noise(source) ? 0 : 1; k < plan.calls(); ++k) {
    for (int j = 0; j <= k; ++j) {
      const auto share = [&](const Plan& of) { return j == 0 ? 1 - of.levels[k] : std::max(of.levels[k], 1e-3); };
      plan.weights[k][j] = (from.weights[k][j] / share(from) + *next++) * share(plan);
    }
  }
  for (double& weight : plan.weights.back()) weight += *next++;
  return plan;
}

}  // namespace

Plan head_start(const Schedule& schedule, const Source& source) {
  std::vector<double> levels = step_levels(schedule, source);
  const int steps = step_count(schedule);
  const double from = levels.front();
  const double to = levels.back();
  const double first = std::min(std::max(kHeadStart, source.first_level()), to / 2);
  Schedule plain{.nfe = schedule.nfe, .solver = schedule.solver, .steps = {.kind = Spacing::Sigmas}};
  for (int i = 0; i <= steps; ++i) {
    // A trace of even spacing parts the steps that an extreme curve has run together.
    const double share = std::lerp((levels[i] - from) / (to - from), static_cast<double>(i) / steps, 1e-3);
    plain.steps.values.push_back(1 - std::lerp(first, to, share));
  }
  return compile(plain, source);
}

Plan shifted(Plan plan, double log_snr_change, const Source& source) {
  std::ranges::sort(plan.levels);
  for (double& level : plan.levels) level = source.usable(level_at_log_snr(log_snr(level) + log_snr_change));
  plan.weights[0][0] = first_weight(plan.levels[0], source);
  return plan;
}

Parameters plan_parameters(const Schedule& base, const Plan& from, const Source& source) {
  const bool whole = rounds_to_timesteps(base, source);
  const auto schedule = [=, replaced = compile_unrefined(base, source)](const Vector& change) {
    Schedule made = base;
    made.refinement = {replaced, changed(from, change, source, whole)};
    return made;
  };
  const int count = table_size(from.calls()) - (scales_first_noise(source) ? 0 : 1);

  const auto smooth_plan = [=](const Vector& change) { return changed(from, change, source, false); };
  return {Vector::Zero(count), Vector::Ones(count), schedule, smooth_plan, Matrix(), kLeastDamping};
}

}  // namespace flowcurve
