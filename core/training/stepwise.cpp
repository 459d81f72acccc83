#include "core/training/stepwise.h"

#include "core/base/arithmetic.h"
#include "core/schedule/path_forms.h"
#include "core/schedule/steps.h"
#include "core/training/adam.h"
#include "core/training/differences.h"
#include "core/training/paper_recipe.h"

namespace flowcurve {
namespace {

constexpr double kFastRate = 0.02;
constexpr std::int64_t kMaxTrajectoryBytes = std::int64_t{1} << 32;
/// Long enough to stand out from the network's float32.
constexpr double kNudge = 2e-3;

double scale(const PathPoint& point) { return point.alpha + point.sigma; }

/// The path's velocity as weights on the state y and on its data estimate.
Eigen::Vector2d velocity(const PathPoint& point) {
  const double on_state = point.sigma_slope / (1 - point.level());
  return {on_state, point.alpha_slope - on_state * point.level()};
}

/// Of that velocity, where the model's own field is taken to have the constant 1.
double lipschitz(const PathPoint& point) {
  const double growth = (point.alpha_slope + point.sigma_slope) / scale(point);
  return std::abs(growth) + point.alpha_slope / scale(point) - point.level() * growth;
}

/// Forward differences in each term of each knot, which touches two steps at most, and then the chain rule.
Vector gradient_of(StepwiseLoss& loss, const Parameters& parameters, const Vector& values) {
  const auto terms_at = [&](const Vector& at) -> Vector {
    const std::vector<double> terms = parameters.schedule(at).path.terms;
    return Vector::Map(terms.data(), std::ssize(terms));
  };
  const Matrix jacobian = central_differences(terms_at, values);
  Schedule schedule = parameters.schedule(values);
  std::vector<double>& terms = schedule.path.terms;
  const double base = loss(schedule);
  Vector in_terms = Vector::Zero(jacobian.rows());
  for (Eigen::Index i = 0; i < in_terms.size(); ++i) {
    if (jacobian.row(i).isZero(0)) continue;
    const double term = terms[i];
    const bool level = i % kKnotTerms == 1;
    const double nudge = kNudge * (level ? std::min(terms[i + kKnotTerms] - term, term - terms[i - kKnotTerms]) : 1);
    terms[i] += nudge;
    in_terms[i] = (loss(schedule) - base) / nudge;
    terms[i] = term;
  }
  return jacobian.transpose() * in_terms;
}

}  // namespace

StepwiseLoss::StepwiseLoss(const ModelPtr& model, Inputs inputs, int fine_steps, const Watch& watch)
    : model_(model),
      sampler_(model),
      inputs_(std::move(inputs)),
      ways_(trace_trajectories(model, inputs_, fine_steps, watch)) {}

void StepwiseLoss::choose(Rows rows) {
  rows_ = std::move(rows);
  calls_.clear();
  errors_.clear();
}

Eigen::MatrixXf StepwiseLoss::between(const std::vector<Eigen::MatrixXf>& values, double level) const {
  const std::vector<double>& levels = ways_.levels;
  const auto after = interval_end(levels, level);
  const auto share = static_cast<float>((level - levels[after - 1]) / (levels[after] - levels[after - 1]));
  return (1 - share) * values[after - 1](Eigen::all, rows_) + share * values[after](Eigen::all, rows_);
}

Eigen::MatrixXf StepwiseLoss::denoise(const Eigen::MatrixXf& states, double level) {
  Inputs inputs{.noise = {inputs_.noise.shape, {states.data(), states.data() + states.size()}},
                .guidance = inputs_.guidance};
  for (const auto row : rows_) inputs.labels.push_back(inputs_.labels[row]);
  const Batch estimates = sampler_.denoise(level, inputs);
  return Eigen::MatrixXf::Map(estimates.values.data(), states.rows(), states.cols());
}

double StepwiseLoss::step_error(const PathPoint& from, const std::optional<PathPoint>& middle, const PathPoint& to,
                                double h) {
  // All as weights on the teacher's state and estimate at `from`, and on the estimate at the midpoint.
  const Eigen::Vector2d start(scale(from), 0);
  const Eigen::Vector2d half = middle ? Eigen::Vector2d((start + h / 2 * velocity(from)) / scale(*middle)) : start;
  const Eigen::Vector2d slope = middle ? Eigen::Vector2d(velocity(*middle)[0] * half) : velocity(from);
  const Eigen::Vector2d end = (start + h * slope) / scale(to);
  const double on_middle = middle ? h * velocity(*middle)[1] / scale(to) : 0;
  const double middle_level = middle ? middle->level() : 0;

  const auto [error, unseen] =
      errors_.try_emplace({from.level(), half[0], half[1], middle_level, end[0], end[1], on_middle, to.level()});
  if (!unseen) return error->second;
  const Eigen::MatrixXf state = between(ways_.states, from.level());
  const Eigen::MatrixXf estimate = between(ways_.estimates, from.level());
  Eigen::MatrixXd miss = end[0] * state.cast<double>() + end[1] * estimate.cast<double>() -
                         between(ways_.states, to.level()).cast<double>();
  if (middle) {
    Eigen::MatrixXf& call = calls_[{from.level(), half[0], half[1], middle_level}];
    if (call.size() == 0) call = denoise(half[0] * state + half[1] * estimate, middle_level);
    miss += on_middle * call.cast<double>();
  }
  return error->second = miss.colwise().norm().mean() / std::sqrt(miss.rows());
}

double StepwiseLoss::operator()(const Schedule& schedule) {
  const std::vector<double> positions = step_positions(schedule, model_->source());
  double bound = 0;
  for (std::size_t i = 0; i + 1 < positions.size(); ++i) {
    const double h = positions[i + 1] - positions[i];
    const PathPoint from = schedule.path.at(positions[i]);
    const PathPoint to = schedule.path.at(positions[i + 1]);
    std::optional<PathPoint> middle;
    if (schedule.solver.kind == SolverKind::Midpoint) middle = schedule.path.at(positions[i] + h / 2);
    const double spread = middle ? lipschitz(*middle) * (1 + h / 2 * lipschitz(from)) : lipschitz(from);
    bound = bound * scale(from) / scale(to) * (1 + h * spread) + step_error(from, middle, to, h);
  }
  return bound;
}

void train_stepwise(Session& session, const Parameters& parameters) {
  const TrainOptions& options = session.options();
  const Budget& budget = session.budget();
  const Card& card = session.model()->card();
  Vector values = parameters.start;
  const int fine = trajectory_steps(parameters.schedule(values).nfe);
  const std::int64_t most = kMaxTrajectoryBytes / (2 * fine * elements(card.shape) * std::int64_t{sizeof(float)});
  if (budget.training_pairs > most)
    refuse("the step-wise loss keeps whole trajectories, of which ", most,
           " fit in its 4 GiB; ask for fewer pairs than ", budget.training_pairs);
  StepwiseLoss loss(session.model(),
                    make_inputs(card, budget.training_pairs, options.seed, options.prompting, NoiseUse::Training), fine,
                    session.watch());

  const bool fast = options.recipe == Recipe::Fast;
  const double rate = options.settings.rate.value_or(fast ? kFastRate : kBespokeRate);
  const int period = fast ? (budget.steps + 3) / 4 : epoch_steps(budget);
  Adam adam(values.size());
  for (int step = 1; step <= budget.steps; ++step) {
    loss.choose(session.next_batch(budget.training_pairs));
    const Vector gradient = gradient_of(loss, parameters, values);
    const double decay = fast ? std::min(1.0, 2.0 * (budget.steps + 1 - step) / budget.steps) : 1;
    if (gradient.allFinite()) values += rate * decay * adam.move(gradient);
    const Schedule schedule = parameters.schedule(values);
    session.stepped(schedule, NAN);
    if (step % period == 0 || step == budget.steps) session.validate(schedule);
  }
}

}  // namespace flowcurve
