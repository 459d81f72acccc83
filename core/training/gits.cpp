#include "core/training/gits.h"

namespace flowcurve {
namespace {

constexpr double kGrowth = 1.15;
/// Of one level's states at a time.
constexpr std::int64_t kBlockValues = 1 << 18;

}  // namespace

Eigen::MatrixXd gits_costs(const Trajectories& ways, SigmaSpace space) {
  const auto count = std::ssize(ways.levels);
  const auto sigma = [&](Eigen::Index i) { return sigma_at(ways.levels[i], space); };
  const auto state = [&](Eigen::Index i) -> Eigen::MatrixXd {
    return ways.states[i].cast<double>() / (space == SigmaSpace::Ve ? ways.levels[i] : 1);
  };
  const Eigen::MatrixXd end = state(count - 1);
  const Eigen::MatrixXd chord = (end - state(0)).colwise().normalized();
  const auto dots = [](const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) -> Eigen::ArrayXd {
    return a.cwiseProduct(b).colwise().sum().transpose();
  };
  const auto across = [&](const Eigen::MatrixXd& a) -> Eigen::MatrixXd {
    return a - chord * dots(a, chord).matrix().asDiagonal();
  };

  Eigen::MatrixXd costs = Eigen::MatrixXd::Zero(count, count);
  for (Eigen::Index i = 0; i + 1 < count; ++i) {
    // In either space an Euler step heads straight for the estimate, and would reach it at sigma 0.
    const Eigen::MatrixXd from = across(state(i) - end);
    const Eigen::MatrixXd goal = across(ways.estimates[i].cast<double>() - end);
    const Eigen::ArrayXd from_from = dots(from, from);
    const Eigen::ArrayXd from_goal = dots(from, goal);
    const Eigen::ArrayXd goal_goal = dots(goal, goal);
    costs.col(i).head(i).array() -= from_from.sqrt().mean();
    for (Eigen::Index j = i + 1; j < count; ++j) {
      const double kept = sigma(j) / sigma(i);
      costs(i, j) = (kept * kept * from_from + 2 * kept * (1 - kept) * from_goal + (1 - kept) * (1 - kept) * goal_goal)
                        .max(0)
                        .sqrt()
                        .mean();
    }
  }
  return costs;
}

std::vector<int> gits_route(const Eigen::MatrixXd& costs, int steps) {
  const int last = static_cast<int>(costs.rows()) - 1;
  // Column k is for k + 1 jumps to the end: what they cost from each index, and where the first one lands.
  Eigen::MatrixXd best(last, steps);
  Eigen::MatrixXi next = Eigen::MatrixXi::Constant(last, steps, last);
  best.col(0) = costs.col(last).head(last);
  for (int k = 1; k < steps; ++k) {
    for (int i = 0; i + k < last; ++i) {
      const int choices = last - k - i;
      best(i, k) =
          (costs.row(i).segment(i + 1, choices).transpose() + kGrowth * best.col(k - 1).segment(i + 1, choices))
              .minCoeff(&next(i, k));
      next(i, k) += i + 1;
    }
  }
  std::vector<int> route{0};
  for (int k = steps - 1; k >= 0; --k) route.push_back(next(route.back(), k));
  return route;
}

std::vector<double> gits_levels(Session& session, int steps) {
  const Card& card = session.model()->card();
  const TrainOptions& options = session.options();
  const std::int64_t count = session.budget().training_pairs;
  const std::int64_t block = std::max<std::int64_t>(kBlockValues / elements(card.shape), 1);
  const int fine = trajectory_steps(steps);
  const Watch watch = session.watch();
  Eigen::MatrixXd costs = Eigen::MatrixXd::Zero(fine + 1, fine + 1);
  Trajectories ways;
  for (std::int64_t first = 0; first < count; first += block) {
    const std::int64_t size = std::min(block, count - first);
    const Inputs inputs = make_inputs(card, size, options.seed, options.prompting, NoiseUse::Training, first);
    ways = trace_trajectories(session.model(), inputs, fine, watch.items(first, size, count));
    costs += static_cast<double>(size) * gits_costs(ways, session.source().space());
  }
  std::vector<double> levels;
  for (const int index : gits_route(costs, steps)) levels.push_back(ways.levels[index]);
  return levels;
}

}  // namespace flowcurve
