#include "core/training/tracking.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/base/batch_array.h"
#include "core/training/refinement.h"

namespace flowcurve {
namespace {

constexpr int kReweightings = 4;
/// Keeps the weights of estimates that are nearly alike from growing, as a multiple of the squared error that is left.
constexpr double kRidge = 0.01;

constexpr std::int64_t kTrackedSamples = 12;
/// In log-SNR. Gradients see what late calls polish, and not what early ones decide, so a trained curve tends to be
/// late.
constexpr std::array kShifts{0.0, -0.5, -1.0};
constexpr std::int64_t kRacedBatches = 4;

/// The weights on all columns but the last that best give the last. A sample that has left for another picture counts
/// for less.
Vector regress(const Eigen::Ref<const Eigen::MatrixXf>& columns, std::int64_t samples) {
  const Eigen::Index values = columns.rows() / samples;
  const Eigen::Index terms = columns.cols() - 1;
  std::vector<Matrix> products;
  for (std::int64_t i = 0; i < samples; ++i) {
    const Matrix rows = columns.middleRows(i * values, values).cast<double>();
    products.emplace_back(rows.transpose() * rows);
  }
  Vector row = Vector::Constant(terms + 1, -1);
  Vector errors = Vector::Constant(samples, 1e-12 * products[0].trace());
  for (int round = 0; round < kReweightings; ++round) {
    const double typical = median(errors);
    Matrix sum = Matrix::Zero(terms + 1, terms + 1);
    for (std::int64_t i = 0; i < samples; ++i)
      sum += std::min(typical / errors[i], 1.0) / static_cast<double>(samples) * products[i];
    sum.diagonal().array() += kRidge * typical;
    row.head(terms) = sum.topLeftCorner(terms, terms).ldlt().solve(sum.col(terms).head(terms));
    for (std::int64_t i = 0; i < samples; ++i)
      errors[i] = std::max(row.dot(products[i] * row), 1e-12 * products[i].trace());
  }
  return row.head(terms);
}

}  // namespace

Tracker::Tracker(const ModelPtr& model, Inputs inputs, const Plan& teacher, const Watch& watch)
    : sampler_(model), inputs_(std::move(inputs)), watch_(watch), teacher_(sampler_.trace(teacher, inputs_, watch)) {}

Eigen::ArrayXf Tracker::teacher_at(double level) const {
  const std::vector<double>& levels = teacher_.levels;
  const auto next = interval_end(levels, level);
  const auto width = static_cast<float>(levels[next] - levels[next - 1]);
  const float s = std::clamp(static_cast<float>(level - levels[next - 1]) / width, 0.0F, 1.0F);
  const auto state = [&](auto k) { return array_of(teacher_.states[k]); };
  const auto slope = [&](auto k) {
    return (array_of(teacher_.estimates[k]) - state(k)) * (width / static_cast<float>(1 - levels[k]));
  };
  // Hermite's cubic.
  return state(next - 1) + s * s * (3 - 2 * s) * (state(next) - state(next - 1)) +
         s * (1 - s) * ((1 - s) * slope(next - 1) - s * slope(next));
}

Plan Tracker::fitted(Plan plan) {
  Eigen::MatrixXf terms(inputs_.noise.values.size(), plan.calls() + 2);
  terms.col(0) = array_of(inputs_.noise);
  Inputs state = inputs_;
  for (int k = 0; k < plan.calls(); ++k) {
    Eigen::VectorXf::Map(state.noise.values.data(), terms.rows()) =
        terms.leftCols(k + 1) * Vector::Map(plan.weights[k].data(), k + 1).cast<float>();

    terms.col(k + 1) = array_of(sampler_.denoise(plan.levels[k], state, watch_));
    terms.col(k + 2) = k + 1 < plan.calls() ? teacher_at(plan.levels[k + 1]) : array_of(teacher_.samples).eval();
    const Vector row = regress(terms.leftCols(k + 3), inputs_.count());
    if (!row.allFinite()) throw NotFinite("the fitted weights are not finite");
    plan.weights[k + 1].assign(row.begin(), row.end());
  }
  return plan;
}

Parameters best_start(Session& session, const Schedule& schedule) {
  const Source& source = session.source();

  const TrainOptions& options = session.options();
  std::vector<Rows> batches(
      std::min(kRacedBatches, divide_up(session.budget().training_pairs, session.budget().batch)));
  std::ranges::generate(batches, [&] { return session.next_batch(); });
  const auto loss = [&](const Parameters& family) {
    const Program program = session.program(family.schedule(family.start));
    double sum = 0;
    for (const Rows& rows : batches) sum += session.objective(schedule.nfe).distances(program, rows).sum();
    return sum;
  };

  const Plan own = head_start(schedule, source);
  Parameters best = plan_parameters(schedule, own, source);
  double least = loss(best);
  try {
    const Inputs inputs =
        make_inputs(session.model()->card(), std::min<std::int64_t>(kTrackedSamples, session.budget().batch),
                    options.seed, options.prompting, NoiseUse::Training);
    Tracker tracker(session.model(), inputs,
                    fixed_teacher(source.continuous(), teacher_calls_for(schedule.nfe), SolverKind::Unipc),
                    {session.watch().stop});
    for (const double shift : kShifts) {
      const Parameters family = plan_parameters(schedule, tracker.fitted(shifted(own, shift, source)), source);
      if (const double tried = loss(family); tried < least || std::isnan(least)) {
        best = family;
        least = tried;
      }
    }
  } catch (const NotFinite&) {  // NOLINT(bugprone-empty-catch)
    // The optimiser can pass over single samples that are not finite, and a fit cannot.
  }
  session.validate(best.schedule(best.start));
  return best;
}

}  // namespace flowcurve
