#include "core/schedule/editing.h"

#include <algorithm>
#include <numbers>

#include "core/schedule/compile.h"
#include "core/schedule/fitting.h"
#include "core/schedule/path_forms.h"
#include "core/schedule/resampling.h"
#include "core/schedule/steps.h"

namespace flowcurve {
namespace {

/// Leaves `to` as it is if the two differ in size.
void mix(const std::vector<double>& from, std::vector<double>& to, double fraction) {
  if (from.size() != to.size()) return;
  // Not std::lerp, which may round two close points out of order.
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (from[i] != to[i]) to[i] = (1 - fraction) * from[i] + fraction * to[i];
  }
}

void mix_curves(const Curve& from, Curve& to, double fraction) {
  to = elevated(to, degree(from));
  mix(elevated(from, degree(to)), to, fraction);
}

constexpr int kPaceDegree = 4;

Curve with_handles(const Curve& curve, int usual_degree) {
  return degree(curve) > 1 ? curve : elevated(curve, usual_degree);
}

}  // namespace

Path editable_path(const Schedule& schedule) {
  const Path path = as_bezier(schedule.path);
  return {with_handles(path.alpha, kDefaultDegree), with_handles(path.sigma, kDefaultDegree)};
}

Curve editable_pace(const Schedule& schedule, const Source& source) {
  return with_handles(with_pace(schedule, source).steps.pace, kPaceDegree);
}

void set_pace(Schedule& schedule, const Curve& pace) {
  if (schedule.steps.kind == Spacing::Sigmas) schedule.steps = {};
  schedule.steps.pace = pace;
}

std::vector<double> soft_weights(int count, const std::set<int>& chosen, double reach) {
  std::vector<double> weights(count);
  for (int i = 0; i < count; ++i) {
    for (const int centre : chosen) {
      const double apart = std::abs(i - centre) / (reach + 1);
      if (apart < 1) weights[i] = std::max(weights[i], (1 + std::cos(apart * std::numbers::pi)) / 2);
    }
  }
  return weights;
}

std::vector<double> pulled(const std::vector<double>& points, std::span<const double> weights, double distance,
                           double gap) {
  // Mirror the points until they rise and are pulled upward, so that there is one case to write.
  const double sign = distance < 0 ? -1 : 1;
  const bool backward = sign * points.back() < sign * points.front();
  const int last = static_cast<int>(points.size()) - 1;
  const auto index = [&](int i) { return backward ? last - i : i; };
  const auto start = [&](int i) { return sign * points[index(i)]; };
  const auto kept = [&](int i) { return std::min(gap, start(i) - start(i - 1)); };

  std::vector<double> raised(last + 1, start(0));
  for (int i = 1; i < last; ++i)
    raised[i] = std::max(start(i) + weights[index(i)] * std::abs(distance), raised[i - 1] + kept(i));
  raised[last] = start(last);
  for (int i = last - 1; i > 0; --i) raised[i] = std::min(raised[i], raised[i + 1] - kept(i + 1));

  std::vector<double> result(last + 1);
  // Adding zero turns the −0 that mirroring makes back into 0.
  for (int i = 0; i <= last; ++i) result[index(i)] = sign * raised[i] + 0.0;
  return result;
}

Schedule with_levels(Schedule schedule, const Source& source, std::span<const double> levels) {
  schedule.steps = {.kind = Spacing::Sigmas, .space = source.space()};
  for (const double level : levels) schedule.steps.values.push_back(sigma_at(level, source.space()));
  return schedule;
}

Schedule reconciled(Schedule schedule, const Source& source) {
  schedule.nfe = fitting_nfe(schedule, source);
  const int count = step_count(schedule);
  Steps& steps = schedule.steps;
  if (steps.kind == Spacing::Sigmas && steps.values.size() > 1 && std::ssize(steps.values) != count + 1)
    steps.values = resampled(steps.values, count + 1, steps.space);
  if (std::ssize(schedule.time_offsets) != count - 1) schedule.time_offsets.clear();
  if (schedule.refined()) schedule.refinement->enabled = refinement_fits(schedule, source);
  compile(schedule, source);
  return schedule;
}

Schedule blended(const Schedule& from, const Schedule& to, double fraction) {
  if (fraction >= 1) return to;
  Schedule between = to;
  // A refinement fits its own curve alone, so there only the plan moves.
  if (to.refined()) {
    const bool same_base = from.refined() && from.refinement->base == to.refinement->base;
    const Plan& before = same_base ? from.refinement->plan : to.refinement->base;
    Plan& plan = between.refinement->plan;
    mix(before.levels, plan.levels, fraction);
    for (std::size_t k = 0; k < plan.weights.size(); ++k) mix(before.weights[k], plan.weights[k], fraction);
    return between;
  }
  if (from.path.form == to.path.form) {
    mix_curves(from.path.alpha, between.path.alpha, fraction);
    mix_curves(from.path.sigma, between.path.sigma, fraction);
    mix(from.path.terms, between.path.terms, fraction);
  }
  mix_curves(from.steps.pace, between.steps.pace, fraction);
  if (from.steps.space == to.steps.space) mix(from.steps.values, between.steps.values, fraction);
  mix(from.time_offsets, between.time_offsets, fraction);
  return between;
}

}  // namespace flowcurve
