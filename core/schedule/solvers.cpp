#include "core/schedule/solvers.h"

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <deque>

namespace flowcurve {
namespace {

/// BézierFlow's equation 8, in the form that has no poles.
Row velocity(const PathPoint& point, const Estimates& estimates) {
  return point.alpha_slope * estimates.data + point.sigma_slope * estimates.noise;
}

/// The DDIM step, which is exact while the estimates hold still.
Row first_order(const PathPoint& to, const Estimates& estimates) {
  return to.alpha * estimates.data + to.sigma * estimates.noise;
}

/// The step's length in log-SNR, or 0 where it is infinite or too short for differences to mean anything.
double log_snr_length(const Recorder& r, int step) {
  const double h = r.point(step + 1).log_snr() - r.point(step).log_snr();
  return std::isfinite(h) && h > 1e-9 ? h : 0;
}

Row euler(Recorder& r) {
  Row x = r.start();
  for (int i = 0; i < r.steps(); ++i) x = x + r.width(i) * velocity(r.point(i), r.call(x, i));
  return x;
}

Row midpoint(Recorder& r) {
  Row x = r.start();
  for (int i = 0; i < r.steps(); ++i) {
    const PathPoint middle = r.middle(i);
    const Row half = x + r.width(i) / 2 * velocity(r.point(i), r.call(x, i));
    x = x + r.width(i) * velocity(middle, r.call(half, middle));
  }
  return x;
}

/// Karras et al. (2022), algorithm 1.
Row heun(Recorder& r) {
  Row x = r.start();
  for (int i = 0; i < r.steps(); ++i) {
    const PathPoint& to = r.point(i + 1);
    const Row slope = velocity(r.point(i), r.call(x, i));
    Row guess = x + r.width(i) * slope;
    if (i + 1 == r.steps() && to.sigma == 0) return guess;
    x = x + r.width(i) / 2 * (slope + velocity(to, r.call(guess, to)));
  }
  return x;
}

/// Zhang and Chen (2023): DDIM with Adams–Bashforth weights on the noise estimates.
Row ipndm(Recorder& r, int order) {
  static constexpr std::array<std::array<double, kMaxOrder>, kMaxOrder> kWeights{
      {{1}, {3. / 2, -1. / 2}, {23. / 12, -16. / 12, 5. / 12}, {55. / 24, -59. / 24, 37. / 24, -9. / 24}}};
  Row x = r.start();
  std::deque<Row> past;
  for (int i = 0; i < r.steps(); ++i) {
    const PathPoint& from = r.point(i);
    const PathPoint& to = r.point(i + 1);
    const Estimates estimates = r.call(x, i);
    x = first_order(to, estimates);
    if (log_snr_length(r, i) == 0) continue;
    past.push_front(estimates.noise);
    if (std::ssize(past) > order) past.pop_back();
    Row noise;
    for (std::size_t k = 0; k < past.size(); ++k) noise = noise + kWeights[past.size() - 1][k] * past[k];
    x = x + (to.sigma - to.alpha * from.sigma / from.alpha) * (noise - estimates.noise);
  }
  return x;
}

/// Lu et al. (2022), algorithm 2.
Row dpmpp_2m(Recorder& r) {
  Row x = r.start();
  Row previous;
  double previous_h = 0;
  for (int i = 0; i < r.steps(); ++i) {
    const PathPoint& to = r.point(i + 1);
    const Estimates estimates = r.call(x, i);
    const double h = log_snr_length(r, i);
    x = first_order(to, estimates);
    if (previous_h > 0) x = x - to.alpha * std::expm1(-h) * h / (2 * previous_h) * (estimates.data - previous);
    previous = estimates.data;
    previous_h = h;
  }
  return x;
}

/// UniPC's weighted sum of `slopes`, taken at the log-SNR offsets `ratios` · h, times its B(h).
Row unipc_correction(const std::vector<double>& ratios, const std::vector<Row>& slopes, double h,
                     UnipcVariant variant) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxOrder, kMaxOrder>;
  const int p = static_cast<int>(slopes.size());
  if (p == 0) return {};
  if (p == 1) return 0.5 * (variant == UnipcVariant::Bh1 ? -h : std::expm1(-h)) * slopes[0];
  Matrix powers(p, p);
  Matrix moments(p, 1);
  double phi = std::expm1(-h);
  double factorial = 1;
  for (int k = 0; k < p; ++k) {
    factorial *= k + 1;
    phi = phi / -h - 1 / factorial;
    moments(k) = phi * factorial;
    for (int j = 0; j < p; ++j) powers(k, j) = std::pow(ratios[j], k);
  }
  const Matrix weights = powers.partialPivLu().solve(moments);
  Row sum;
  for (int j = 0; j < p; ++j) sum = sum + weights(j) * slopes[j];
  return sum;
}

/// Zhao et al. (2023) in data prediction, with the order lowered at both ends and no last corrector.
Row unipc(Recorder& r, const Solver& solver) {
  Row x = r.start();
  Row data = r.call(x, 0).data;
  std::deque<std::pair<double, Row>> past;
  for (int i = 0; i < r.steps(); ++i) {
    const PathPoint& from = r.point(i);
    const PathPoint& to = r.point(i + 1);
    const double h = log_snr_length(r, i);
    const double kept = from.sigma > 0 ? to.sigma / from.sigma : 0;
    const Row base = kept * x + (to.alpha - kept * from.alpha) * data;

    std::vector<double> ratios;
    std::vector<Row> slopes;
    const int order = h > 0 ? std::min({solver.order, static_cast<int>(past.size()) + 1, r.steps() - i}) : 1;
    for (int k = 0; k + 1 < order; ++k) {
      ratios.push_back((past[k].first - from.log_snr()) / h);
      slopes.push_back(1 / ratios.back() * (past[k].second - data));
    }
    x = base - to.alpha * unipc_correction(ratios, slopes, h, solver.variant);
    if (i + 1 == r.steps()) break;

    Row next = r.call(x, i + 1).data;
    if (h > 0) {
      ratios.push_back(1);
      slopes.push_back(next - data);
      x = base - to.alpha * unipc_correction(ratios, slopes, h, solver.variant);
      past.emplace_front(from.log_snr(), data);
    }
    data = std::move(next);
  }
  return x;
}

}  // namespace

Row solve(const Solver& solver, Recorder& recorder) {
  switch (solver.kind) {
    case SolverKind::Euler:
      return euler(recorder);
    case SolverKind::Midpoint:
      return midpoint(recorder);
    case SolverKind::Heun:
      return heun(recorder);
    case SolverKind::Ipndm:
      return ipndm(recorder, solver.order);
    case SolverKind::Unipc:
      return unipc(recorder, solver);
    case SolverKind::Dpmpp2m:
      break;
  }
  return dpmpp_2m(recorder);
}

}  // namespace flowcurve
