#include "core/training/parameters.h"

#include <algorithm>
#include <numeric>

#include "core/schedule/compile.h"
#include "core/schedule/steps.h"

namespace flowcurve {
namespace {

/// Points that coincide would need an infinite logit.
constexpr double kSmallestShare = 1e-6;
/// The stiffness of one curve's logits together, where that of a weight in a plan is 1.
constexpr double kCurveStiffness = 0.3;

constexpr double kLeap = 1.2;
constexpr double kOffsetStiffness = 0.03;

}  // namespace

Vector even_stiffness(const Vector& logits) {
  return Vector::Constant(logits.size(), kCurveStiffness / static_cast<double>(logits.size()));
}

Vector logits_of(const std::vector<double>& points) {
  Vector logits(points.size() - 1);
  for (Eigen::Index i = 0; i < logits.size(); ++i)
    logits[i] = std::log(std::max((points[i + 1] - points[i]) / (points.back() - points.front()), kSmallestShare));
  return logits;
}

std::vector<double> points_of(const Vector& logits, double from, double to) {
  const Vector shares = (logits.array() - logits.maxCoeff()).max(std::log(kSmallestShare)).exp();
  std::vector<double> points(shares.size() + 1);
  std::partial_sum(shares.begin(), shares.end(), points.begin() + 1);
  const double total = points.back();
  for (double& point : points) point = std::lerp(from, to, point / total);
  return points;
}

Parameters compiled_family(Vector start, Vector stiffness, const std::function<Schedule(const Vector&)>& schedule,
                           const Source& source) {
  const auto smooth_plan = [schedule, smooth = source.continuous()](const Vector& values) {
    Schedule unrounded = schedule(values);
    unrounded.whole_timesteps = false;
    return compile(unrounded, smooth);
  };
  return {std::move(start), std::move(stiffness), schedule, smooth_plan};
}

Parameters extended(const Parameters& family, const Vector& values, const Vector& stiffness,
                    const std::function<void(Schedule&, const Vector&)>& apply, const Source& source) {
  const auto joined = [](const Vector& head, const Vector& tail) {
    Vector both(head.size() + tail.size());
    both << head, tail;
    return both;
  };
  const auto schedule = [apply, inner = family.schedule, count = values.size()](const Vector& at) {
    Schedule made = inner(at.head(at.size() - count));
    apply(made, at.tail(count));
    return made;
  };
  Parameters more =
      compiled_family(joined(family.start, values), joined(family.stiffness, stiffness), schedule, source);
  more.leaps = family.leaps;
  more.leaps.conservativeResizeLike(Matrix::Zero(more.start.size(), family.leaps.cols()));
  return more;
}

Parameters with_offsets(const Parameters& family, const Schedule& start, const Source& source, Offsets offsets) {
  const bool squashed = offsets == Offsets::Squashed;
  Eigen::ArrayXd times = Eigen::ArrayXd::Zero(offsets == Offsets::None ? 0 : step_count(start) - 1);
  if (times.size() > 0) std::ranges::copy(start.time_offsets, times.begin());
  if (squashed) {
    const double reach = std::max(offset_reach(step_positions(start, source)), 1e-12);
    times = (times / reach).min(0.99).max(-0.99).unaryExpr([](double share) { return std::atanh(share); });
  }
  const auto apply = [=](Schedule& made, const Vector& at) {
    const double reach = at.size() > 0 ? offset_reach(step_positions(made, source)) : 0;
    made.time_offsets.clear();
    for (const double offset : at)
      made.time_offsets.push_back(squashed ? reach * std::tanh(offset) : std::clamp(offset, -reach, reach));
  };
  return extended(family, times, Vector::Constant(times.size(), kOffsetStiffness), apply, source);
}

Parameters path_parameters(const Schedule& start, const Source& source, int degree, Offsets offsets) {
  const Vector alpha = logits_of(elevated(start.path.alpha, degree));
  const Vector sigma = logits_of(elevated(start.path.sigma, degree));
  Vector values(alpha.size() + sigma.size());
  values << alpha, sigma;
  Vector stiffness(values.size());
  stiffness << even_stiffness(alpha), even_stiffness(sigma);

  const auto schedule = [=, alphas = alpha.size(), sigmas = sigma.size()](const Vector& at) {
    Schedule made = start;
    made.refinement.reset();
    made.path = {points_of(at.head(alphas), 0, 1), points_of(at.segment(alphas, sigmas), 1, 0)};
    return made;
  };
  Parameters family = compiled_family(values, stiffness, schedule, source);
  // A steeper start of ᾱ, which lifts a diffusion model's first level; and a tilt of each curve towards either end.
  family.leaps = Matrix::Zero(values.size(), 5);
  family.leaps(0, 0) = kLeap;
  for (const int sign : {0, 1}) {
    const double end = sign == 0 ? kLeap : -kLeap;
    family.leaps.col(1 + sign).segment(alpha.size(), sigma.size()).setLinSpaced(-end, end);
    family.leaps.col(3 + sign).head(alpha.size()).setLinSpaced(-end, end);
  }
  return with_offsets(family, start, source, offsets);
}

Parameters list_parameters(const Schedule& start, const Source& source) {
  std::vector<double> levels = start.steps.values;
  for (double& level : levels) level = level_at_sigma(level, start.steps.space);
  const auto schedule = [=](const Vector& at) {
    Schedule made = start;
    const std::vector<double> moved = points_of(at, levels.front(), levels.back());
    for (std::size_t i = 1; i + 1 < moved.size(); ++i) made.steps.values[i] = sigma_at(moved[i], start.steps.space);
    return made;
  };
  const Vector logits = logits_of(levels);
  return compiled_family(logits, even_stiffness(logits), schedule, source);
}

}  // namespace flowcurve
