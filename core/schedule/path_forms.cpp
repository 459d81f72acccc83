#include "core/schedule/path_forms.h"

#include <algorithm>
#include <numbers>

#include "core/schedule/fitting.h"

namespace flowcurve {
namespace {

constexpr int kTracedSteps = 1000;
constexpr double kLargestTerm = 1e6;
constexpr double kLargestLogScale = 30;

struct Sloped {
  double value = 0;
  double slope = 0;
};

PathPoint scaled(Sloped level, Sloped scale = {1, 0}) {
  const double alpha_slope = scale.slope * level.value + scale.value * level.slope;
  return {scale.value * level.value, scale.value * (1 - level.value), alpha_slope, scale.slope - alpha_slope};
}

/// Kingma et al. (2021), appendix H: a line plus sigmoids with positive weights.
Sloped network(std::span<const double> terms, double s) {
  Sloped sum{s, 1};
  for (std::size_t i = 0; i < terms.size(); i += kUnitTerms) {
    const double unit = 1 / (1 + std::exp(terms[i] * (terms[i + 1] - s)));
    sum.value += terms[i + 2] * unit;
    sum.slope += terms[i + 2] * terms[i] * unit * (1 - unit);
  }
  return sum;
}

PathPoint vdm_at(std::span<const double> terms, double s) {
  const double low = network(terms, 0).value;
  const double span = network(terms, 1).value - low;
  const Sloped raw = network(terms, s);
  return scaled({(raw.value - low) / span, raw.slope / span});
}

/// (Σ a_k sin kπs)².
Sloped squared_sines(std::span<const double> coefficients, double s) {
  // In doubles sin kπ is not 0, and the path has to end on clean data exactly.
  if (s >= 1) return {};
  Sloped sum;
  for (double frequency = 0; const double coefficient : coefficients) {
    frequency += std::numbers::pi;
    sum.value += coefficient * std::sin(frequency * s);
    sum.slope += coefficient * frequency * std::cos(frequency * s);
  }
  return {sum.value * sum.value, 2 * sum.value * sum.slope};
}

/// Albergo et al. (2024), for two marginals.
PathPoint multimarginal_at(std::span<const double> terms, double s) {
  const Sloped a = squared_sines(terms.first(terms.size() / 2), s);
  const Sloped b = squared_sines(terms.last(terms.size() / 2), s);
  const double total = 1 + a.value + b.value;
  const double level = (s + a.value) / total;
  return scaled({level, (1 + a.slope - level * (a.slope + b.slope)) / total});
}

/// Hermite's cubic. It is exact at both ends, so that a knot owes nothing to its neighbours.
Sloped cubic(Sloped from, Sloped to, double width, double t) {
  const double r = 1 - t;
  return {from.value * r * r * (1 + 2 * t) + to.value * t * t * (1 + 2 * r) +
              width * t * r * (from.slope * r - to.slope * t),
          6 * t * r * (to.value - from.value) / width + from.slope * r * (1 - 3 * t) + to.slope * t * (1 - 3 * r)};
}

/// Shaul et al. (2024). Their solver reads only the knots.
PathPoint bespoke_at(std::span<const double> knots, double s) {
  while (knots.size() > std::size_t{2} * kKnotTerms && knots[kKnotTerms] <= s) knots = knots.subspan(kKnotTerms);
  const auto next = knots.subspan(kKnotTerms);
  const double width = next[0] - knots[0];
  const auto between = [&](int term) {
    return cubic({knots[term], knots[term + 1]}, {next[term], next[term + 1]}, width, (s - knots[0]) / width);
  };
  Sloped level = between(1);
  if (level.value < 0 || level.value > 1) level = {std::clamp(level.value, 0.0, 1.0), 0};
  const Sloped log_scale = between(3);
  const double scale = std::exp(std::clamp(log_scale.value, -kLargestLogScale, kLargestLogScale));
  return scaled(level, {scale, scale * log_scale.slope});
}

void validate_count(std::span<const double> terms, int group, int fewest, int most) {
  const auto count = std::ssize(terms);
  if (count % group != 0 || count < fewest * group || count > most * group)
    refuse("this path needs ", fewest, " to ", most, " groups of ", group, " terms, not ", count, " terms");
}

void validate_knots(std::span<const double> terms) {
  validate_count(terms, kKnotTerms, 2, kMaxCalls + 3);
  const auto last = terms.last(kKnotTerms);
  if (terms[0] != 0 || terms[1] != 0 || last[0] != 1 || last[1] != 1)
    refuse("the knots must run from s = 0 at level 0 to s = 1 at level 1");
  for (std::size_t i = kKnotTerms; i < terms.size(); i += kKnotTerms) {
    if (terms[i] <= terms[i - kKnotTerms] || terms[i + 1] < terms[i + 1 - kKnotTerms])
      refuse("knot ", i / kKnotTerms + 1, " is out of order");
  }
}

}  // namespace

PathPoint formula_at(const Path& path, double s) {
  if (path.form == PathForm::Vdm) return vdm_at(path.terms, s);
  return path.form == PathForm::Multimarginal ? multimarginal_at(path.terms, s) : bespoke_at(path.terms, s);
}

void validate_terms(const Path& path) {
  const std::vector<double>& terms = path.terms;
  if (path.form == PathForm::Bezier ? !terms.empty() : path.alpha != Path().alpha || path.sigma != Path().sigma)
    refuse("a path has control points or terms, but not both");
  if (!std::ranges::all_of(terms, [](double term) { return std::abs(term) <= kLargestTerm; }))
    refuse("the path's terms must be numbers between ", -kLargestTerm, " and ", kLargestTerm);
  if (path.form == PathForm::Multimarginal) validate_count(terms, 2, 1, kMaxDegree);
  if (path.form == PathForm::Bespoke) validate_knots(terms);
  if (path.form != PathForm::Vdm) return;
  validate_count(terms, kUnitTerms, 1, kMaxDegree);
  for (std::size_t i = 0; i < terms.size(); i += kUnitTerms) {
    if (terms[i] < 0 || terms[i + 2] < 0) refuse("unit ", i / kUnitTerms + 1, " has a negative steepness or height");
  }
}

Path as_bezier(const Path& path) {
  if (path.form == PathForm::Bezier) return path;
  constexpr int kSteps = 4 * kDefaultDegree;
  std::vector<double> alpha{0};
  std::vector<double> sigma{1};
  for (int i = 1; i <= kSteps; ++i) {
    const PathPoint point = i < kSteps ? path.at(static_cast<double>(i) / kSteps) : PathPoint{1, 0};
    alpha.push_back(std::clamp(point.alpha, alpha.back(), 1.0));
    sigma.push_back(std::min(point.sigma, sigma.back()));
  }
  // A closer fit puts its points in a staircase, which is no good to drag or to train.
  constexpr int kFitDegree = 8;
  return {elevated(fitted_curve(alpha, kFitDegree), kDefaultDegree),
          elevated(fitted_curve(sigma, kFitDegree), kDefaultDegree)};
}

std::vector<std::pair<double, double>> snr_falls(const Path& path) {
  std::vector<std::pair<double, double>> falls;
  if (path.form == PathForm::Bezier) return falls;
  for (int i = 0; i < kTracedSteps; ++i) {
    const double from = static_cast<double>(i) / kTracedSteps;
    const double to = static_cast<double>(i + 1) / kTracedSteps;
    if (path.level(to) >= path.level(from)) continue;
    if (falls.empty() || falls.back().second != from) falls.emplace_back(from, to);
    falls.back().second = to;
  }
  return falls;
}

}  // namespace flowcurve
