#include "core/training/dmn.h"

#include <array>

#include "core/training/adam.h"
#include "core/training/differences.h"
#include "core/training/parameters.h"

namespace flowcurve {
namespace {

constexpr int kStepsInRound = 100;
constexpr double kFirstRate = 0.05;
constexpr double kLastRate = 1e-5;

/// The integral of e^λ times each Lagrange polynomial on `nodes`, from the last node to `end`.
std::array<double, 3> lagrange_weights(std::span<const double> nodes, double end) {
  const double h = end - nodes.back();
  // ∫ x^k e^x from 0 to h.
  std::array<double, 3> moments{std::expm1(h)};
  for (int k = 1; k < 3; ++k) moments[k] = std::pow(h, k) * std::exp(h) - k * moments[k - 1];
  std::array<double, 3> weights{};
  for (std::size_t j = 0; j < nodes.size(); ++j) {
    Eigen::Vector3d polynomial(1, 0, 0);
    for (std::size_t m = 0; m < nodes.size(); ++m) {
      if (m == j) continue;
      const Eigen::Vector3d times_x(0, polynomial[0], polynomial[1]);
      polynomial = (times_x + (nodes.back() - nodes[m]) * polynomial) / (nodes[j] - nodes[m]);
    }
    weights[j] = std::exp(nodes.back()) * polynomial.dot(Eigen::Vector3d::Map(moments.data()));
  }
  return weights;
}

}  // namespace

double dmn_bound(std::span<const double> log_snrs, int power) {
  const int steps = static_cast<int>(log_snrs.size()) - 1;
  // The authors' advice for few steps: the first three may not cancel the errors of others.
  const int apart = steps <= 7 ? 3 : 0;
  Vector errors(steps);
  for (int i = 0; i < steps; ++i)
    errors[i] = std::exp(-log_snrs[i]) * std::pow(1 + std::exp(2 * log_snrs[i]), (1 - power) / 2.0);
  double bound = 0;
  Vector pooled = Vector::Zero(steps);
  for (int i = 0; i < steps; ++i) {
    const int order = std::min({3, i + 1, steps - i});
    const int first = i + 1 - order;
    const auto weights = lagrange_weights(log_snrs.subspan(first, order), log_snrs[i + 1]);
    const auto terms = Vector::Map(weights.data(), order).cwiseProduct(errors.segment(first, order));
    if (order == 1 || i < apart)
      bound += terms.norm();
    else
      pooled.segment(first, order) += terms;
  }
  return bound + pooled.lpNorm<1>();
}

std::vector<double> dmn_levels(const Source& source, int steps, int power,
                               const std::function<void(const std::vector<double>&)>& show) {
  // A flow's ends are infinite in log-SNR, so its inner steps lie in EDM's range.
  const Source range = source.is_flow() ? Source({.predicts = Prediction::Data, .kind = SourceKind::Edm}) : source;
  const auto log_snrs = [&](const Vector& logits) {
    return points_of(logits, log_snr(range.first_level()), log_snr(range.last_level()));
  };
  const auto bound = [&](const Vector& logits) { return Vector::Constant(1, dmn_bound(log_snrs(logits), power)); };
  Vector logits = Vector::Zero(steps);
  Adam adam(steps);
  std::vector<double> levels;
  for (int round = 0; round < kDmnRounds; ++round) {
    // The bound has corners, in which only a falling rate comes to rest.
    const double rate = kFirstRate * std::pow(kLastRate / kFirstRate, std::pow(round / (kDmnRounds - 1.0), 2));
    for (int step = 0; step < kStepsInRound; ++step)
      logits += rate * adam.move(central_differences(bound, logits).transpose());
    levels = log_snrs(logits);
    for (double& level : levels) level = level_at_log_snr(level);
    levels.front() = source.first_level();
    levels.back() = source.last_level();
    if (show) show(levels);
  }
  return levels;
}

}  // namespace flowcurve
