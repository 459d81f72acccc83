#include "core/training/paper_recipe.h"

#include "core/training/adam.h"
#include "core/training/differences.h"

namespace flowcurve {
namespace {

constexpr int kPairs = 200;
constexpr int kEpochs = 8;
constexpr double kLogitRate = 5e-3;
constexpr double kMomentum = 0.9;
// The paper does not give these; they are its authors' configurations, and PyTorch's defaults for RMSprop.
constexpr int kBatch = 8;
constexpr double kFlowOffsetRate = 0.1;
constexpr double kDiffusionOffsetRate = 0.03;
constexpr double kSquareDecay = 0.99;
constexpr double kEpsilon = 1e-8;

Vector clipped(const Vector& gradient) { return gradient / std::max(gradient.norm(), 1.0); }

}  // namespace

Budget paper_budget() { return {kPairs, kPairs, 0, kBatch, 0}; }

int paper_epochs(double effort) { return std::max(1, static_cast<int>(std::lround(kEpochs * effort))); }

int epoch_steps(const Budget& budget) { return static_cast<int>(budget.training_pairs / budget.batch); }

void train_as_paper(Session& session, const Parameters& parameters, int offsets) {
  const Budget& budget = session.budget();
  const RunSettings& settings = session.options().settings;
  const bool bespoke = session.options().method == Method::Bespoke;
  const double rate = settings.rate.value_or(bespoke ? kBespokeRate : kLogitRate);
  Vector values = parameters.start;
  Adam adam(values.size());
  const Eigen::Index logits = values.size() - offsets;
  const double offset_rate =
      settings.offset_rate.value_or(session.source().is_flow() ? kFlowOffsetRate : kDiffusionOffsetRate) /
      (offsets + 1);
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(logits);
  Eigen::ArrayXd velocity = squares;
  for (int step = 1; step <= budget.steps; ++step) {
    const Program program = session.program(parameters.schedule(values));
    const Derivatives batch = session.objective(program.calls()).derivatives(program, session.next_batch());
    const Vector gradient =
        (batch.gradients.colwise().mean() * table_jacobian(parameters.smooth_plan, values, session.source()))
            .transpose();
    if (bespoke && gradient.allFinite()) {
      values += rate * adam.move(gradient);
    } else if (gradient.allFinite()) {
      const Eigen::ArrayXd in_logits = clipped(gradient.head(logits));
      squares = kSquareDecay * squares + (1 - kSquareDecay) * in_logits.square();
      velocity = kMomentum * velocity + in_logits / (squares.sqrt() + kEpsilon);
      values.head(logits) -= rate * velocity.matrix();
      values.tail(offsets) -= offset_rate * clipped(gradient.tail(offsets));
    }
    const Schedule schedule = parameters.schedule(values);
    session.stepped(schedule, batch.distances.mean());
    if (step % epoch_steps(budget) == 0) session.validate(schedule);
  }
}

}  // namespace flowcurve
