#include "core/training/gauss_newton.h"

#include <Eigen/Cholesky>

#include "core/base/arithmetic.h"
#include "core/training/differences.h"

namespace flowcurve {
namespace {

/// The damping, as a multiple of the loss, starts at 1 and stays between the family's least and this.
constexpr double kMostDamping = 256;
constexpr double kLongestMove = 0.3;
/// The curvature remembers about this many pairs, and at least one for each parameter.
constexpr double kRememberedPairs = 56;
/// It changes slowly, so after the first steps only some pay for measuring it.
constexpr int kFirstProbes = 8;
constexpr int kProbeInterval = 3;
/// A pair counts for less once its leverage is past this multiple of the median.
constexpr double kLeverageLimit = 3;

constexpr double kClearGain = 0.9;

// Shares of a settling run.
constexpr double kSlowFrom = 0.3;
constexpr double kUncheckedFrom = 0.5;
constexpr double kAverageFrom = 0.6;
constexpr double kLastRate = 0.1;

/// The pairs that are finite, with their derivatives in the parameters.
Derivatives in_parameters(const Derivatives& batch, const Matrix& jacobian) {
  std::vector<int> rows;
  for (int i = 0; i < batch.distances.size(); ++i) {
    const double probe = batch.probed() ? batch.probes.row(i).sum() : 0;
    if (std::isfinite(batch.distances[i] + batch.gradients.row(i).sum() + probe)) rows.push_back(i);
  }
  Derivatives kept{batch.distances(rows).cwiseMax(1e-30), batch.gradients(rows, Eigen::all) * jacobian};
  if (batch.probed()) kept.probes = batch.probes(rows, Eigen::all) * jacobian;
  return kept;
}

/// A running quadratic model of the loss.
class Quadratic {
 public:
  explicit Quadratic(Eigen::Index size) : curvature_(Matrix::Zero(size, size)) {}

  /// Takes in a batch, and returns the move to the damped model's minimum.
  Vector move(const Derivatives& batch, double damping) {
    const Vector weights = weigh(batch);
    const double remembered = std::max(kRememberedPairs, static_cast<double>(curvature_.rows()));
    const double fresh = std::max(std::min(static_cast<double>(weights.size()) / remembered, 0.5), 1.0 / ++batches_);
    if (batch.probed())
      curvature_ += fresh * (2 * batch.probes.transpose() * weights.asDiagonal() * batch.probes - curvature_);
    loss_ += fresh * (batch.distances.mean() - loss_);
    log_loss_ += fresh * (batch.distances.array().log().mean() - log_loss_);
    // Where the mean is far above the typical distance, it comes from flipped pictures, of which derivatives say
    // little.
    const double roughness = std::sqrt(loss_ / std::exp(log_loss_));
    solver_.compute(curvature_ + damping * loss_ * roughness * Matrix::Identity(curvature_.rows(), curvature_.cols()));
    return -solver_.solve(batch.gradients.transpose() * weights);
  }

 private:
  /// On a rough model a few pairs sit where a tiny change flips the picture. Their derivatives are huge and hold
  /// nowhere else, so each pair's leverage on the step is capped.
  [[nodiscard]] Vector weigh(const Derivatives& batch) const {
    const auto lengths = [&](const Matrix& rows) -> Eigen::ArrayXd {
      return batches_ > 0 ? solver_.matrixL().solve(rows.transpose()).colwise().squaredNorm().transpose().eval()
                          : rows.rowwise().squaredNorm();
    };
    Eigen::ArrayXd leverage = lengths(batch.gradients) / (4 * batch.distances.array()) + 1e-300;
    if (batch.probed()) leverage += lengths(batch.probes);
    const Vector weights = (kLeverageLimit * median(leverage) / leverage).min(1);
    return weights / weights.sum();
  }

  Matrix curvature_;
  double loss_ = 0;
  double log_loss_ = 0;
  int batches_ = 0;
  Eigen::LLT<Matrix> solver_;
};

/// Whether most pairs did not get worse, and all that were finite still are. A mean would follow one flipped picture.
bool did_no_harm(const Vector& before, const Vector& after) {
  const Vector change = before.array().isFinite().select(after - before, 0);
  return change.allFinite() && median(change) <= 0;
}

Vector distances_of(Session& session, const Schedule& schedule, const Rows& rows) {
  return session.objective(schedule.nfe).distances(session.program(schedule), rows);
}

/// As shares of the batch's mean distance, so that families with small distances count as much as the others.
Derivatives relative(const Derivatives& batch) {
  const double mean = batch.distances.mean();
  return {batch.distances / mean, batch.gradients / mean, batch.probes / std::sqrt(mean)};
}

/// The start, with each leap in turn that clearly helps on one batch.
Vector after_leaps(Session& session, const Parameters& parameters) {
  Vector values = parameters.start;
  if (parameters.leaps.size() == 0) return values;
  const Rows rows = session.next_batch();
  const auto loss = [&](const Vector& at) { return distances_of(session, parameters.schedule(at), rows).mean(); };
  double best = loss(values);
  for (const auto& leap : parameters.leaps.colwise()) {
    if (const double tried = loss(values + leap); tried < kClearGain * best) {
      best = tried;
      values += leap;
    }
  }
  return values;
}

}  // namespace

Schedule gauss_newton(Session& session, const std::vector<Parameters>& families, int steps, bool settle) {
  const Parameters& parameters = families.front();
  const Vector unit = parameters.stiffness.cwiseSqrt().cwiseInverse();
  Quadratic model(unit.size());
  double damping = 1;
  Vector values = after_leaps(session, parameters);
  Vector previous = values;
  Vector average = values;
  int averaged = 0;
  for (int step = 0; step < steps; ++step) {
    const double progress = settle ? static_cast<double>(step) / steps : 0;
    const Rows rows = session.next_batch();
    const Parameters& family = families[step % families.size()];
    const Schedule current = family.schedule(values);
    // On a GPU a second kind of step would cost another graph.
    const bool probes =
        session.model()->on_gpu() || step < kFirstProbes || step / std::ssize(families) % kProbeInterval == 0;
    const Derivatives in_table = session.objective(current.nfe).derivatives(session.program(current), rows, probes);
    const Derivatives batch =
        in_parameters(in_table, table_jacobian(family.smooth_plan, values, session.source()) * unit.asDiagonal());
    bool good = 2 * batch.distances.size() >= std::ssize(rows);
    if (good) {
      Vector move = model.move(families.size() > 1 ? relative(batch) : batch, damping) *
                    std::lerp(1, kLastRate, std::max(progress - kSlowFrom, 0.0) / (1 - kSlowFrom));
      move *= std::min(1.0, kLongestMove / move.norm());
      previous = values;
      values += unit.cwiseProduct(move);
      good = values.allFinite();
    }
    // A long move can leave the quadratic model behind, so each is tried on its own batch.
    if (good && progress < kUncheckedFrom)
      good = did_no_harm(in_table.distances, distances_of(session, family.schedule(values), rows));
    if (!good) values = previous;
    damping = std::clamp(good ? damping / 2 : damping * 4, parameters.least_damping, kMostDamping);

    if (progress >= kAverageFrom) average += (values - average) / ++averaged;
    const Schedule schedule = parameters.schedule(values);
    session.stepped(schedule, &family == &parameters ? in_table.distances.mean() : NAN);
    if (settle && (step + 1 == steps / 3 || step + 1 == 2 * steps / 3)) session.validate(schedule);
  }
  Schedule last = parameters.schedule(averaged > 0 ? average : values);
  session.validate(last, settle);
  return last;
}

}  // namespace flowcurve
