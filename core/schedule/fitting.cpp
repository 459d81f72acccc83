#include "core/schedule/fitting.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "core/schedule/inverse.h"
#include "core/schedule/resampling.h"
#include "core/schedule/steps.h"

namespace flowcurve {
namespace {

constexpr int kMaxPaceDegree = 12;

/// Minimises x·Hx / 2 − g·x over x ≥ 0 with Σx = 1, from such an x, by the primal active-set method.
Eigen::VectorXd on_simplex(const Eigen::MatrixXd& h, const Eigen::VectorXd& g, Eigen::VectorXd x) {
  Eigen::VectorXd free = Eigen::VectorXd::Ones(x.size());
  for (int round = 0; round < 4 * x.size(); ++round) {
    Eigen::MatrixXd system = free.asDiagonal() * h * free.asDiagonal();
    system.diagonal().array() += 1 - free.array();
    const Eigen::LLT<Eigen::MatrixXd> solver(system);
    const Eigen::VectorXd unconstrained = solver.solve(g.cwiseProduct(free));
    const Eigen::VectorXd lift = solver.solve(free);
    const double multiplier = (1 - unconstrained.sum()) / lift.sum();
    const Eigen::VectorXd best = unconstrained + multiplier * lift;

    Eigen::Index index = 0;
    const Eigen::VectorXd room = (best.array() < 0).select(x.array() / (x - best).array(), 1.0);
    const double stride = room.minCoeff(&index);
    x = (x + stride * (best - x)).cwiseMax(0);
    if (stride < 1) {
      x[index] = free[index] = 0;
      continue;
    }
    const Eigen::VectorXd pull = ((h * x - g).array() - multiplier) * (1 - free.array());
    if (pull.minCoeff(&index) > -1e-12) break;
    free[index] = 1;
  }
  return x;
}

}  // namespace

Curve fitted_curve(std::span<const double> values, int degree) {
  const auto count = std::ssize(values);
  const double rise = values.back() - values.front();
  // The unknowns are the rises from each point to the next, as shares of the whole.
  Eigen::MatrixXd basis(count, degree);
  Eigen::VectorXd start(degree);
  const Curve rough = resampled(values, degree + 1);
  Curve stair(degree + 1, 1.0);
  for (int j = 0; j < degree; ++j) {
    stair[j] = 0;
    for (int i = 0; i < count; ++i) basis(i, j) = bezier(stair, i / (count - 1.0));
    start[j] = (rough[j + 1] - rough[j]) / rise;
  }
  const Eigen::VectorXd target = (Eigen::VectorXd::Map(values.data(), count).array() - values.front()) / rise;
  // A faint pull toward the rough curve settles what the values leave open.
  const double ridge = 1e-9 * count;
  const Eigen::VectorXd shares =
      on_simplex(basis.transpose() * basis + ridge * Eigen::MatrixXd::Identity(degree, degree),
                 basis.transpose() * target + ridge * start, start);

  Curve curve{values.front()};
  double reached = 0;
  for (const double share : shares) {
    reached = std::min(reached + share, 1.0);
    curve.push_back(std::lerp(values.front(), values.back(), reached));
  }
  curve.back() = values.back();
  return curve;
}

Curve with_degree(const Curve& curve, int to_degree) {
  if (to_degree >= degree(curve)) return elevated(curve, to_degree);
  std::vector<double> values(2 * kMaxDegree + 1);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = bezier(curve, i / (values.size() - 1.0));
  return fitted_curve(values, to_degree);
}

Schedule with_pace(Schedule schedule, const Source& source) {
  if (schedule.steps.kind != Spacing::Sigmas) return schedule;
  std::vector<double> progress = step_positions(schedule, source);
  schedule.steps = {};
  const SpacingMap map(schedule, source);
  for (double& s : progress)
    s = inverse_at([&](double at) { return map.to_position(spacing_at(schedule.steps, source, at)); }, s);
  progress.front() = 0;
  progress.back() = 1;
  schedule.steps.pace = fitted_curve(progress, std::min(2 * step_count(schedule), kMaxPaceDegree));
  return schedule;
}

}  // namespace flowcurve
