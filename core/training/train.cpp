#include "core/training/train.h"

#include "core/base/range.h"
#include "core/schedule/compile.h"
#include "core/schedule/steps.h"
#include "core/training/dmn.h"
#include "core/training/gauss_newton.h"
#include "core/training/gits.h"
#include "core/training/methods.h"
#include "core/training/paper_recipe.h"
#include "core/training/refinement.h"
#include "core/training/stepwise.h"
#include "core/training/tracking.h"

namespace flowcurve {
namespace {

/// The size of a run on samples of 32×32 pixels. A GPU takes a large batch in the time of a small one.
struct Scale {
  int batch;
  int steps;
  int epochs;
  int validation_pairs;
};
constexpr Scale kCpuScale{12, 88, 5, 64};
constexpr Scale kGpuScale{32, 40, 2, 256};
constexpr int kMostPairs = 8192;
/// Of those steps, for the curve before a refinement.
constexpr double kCurveShare = 0.12;
/// Of a run without a refinement, whose valleys bend too much for larger batches to shorten it.
constexpr int kUnrefinedSteps = 88;
/// Below this effort, validation would take most of a run, and so shrinks with it down to a few pairs.
constexpr double kShortRun = 0.2;
constexpr double kFewestValidationPairs = 16;

/// The same levels as a plain list. Tools expect it to end on clean data.
Schedule as_list(const Schedule& schedule, const Source& source) {
  Schedule list{.nfe = schedule.nfe, .solver = schedule.solver};
  list.steps = {.kind = Spacing::Sigmas, .space = source.space()};
  if (schedule.steps.kind == Spacing::Sigmas) {
    list.steps = schedule.steps;
    return list;
  }
  std::vector<double> levels = step_levels(schedule, source);
  const double from = levels.front();
  const double span = levels.back() - from;
  // Heun's number of calls depends on where it ends.
  const double to = schedule.solver.kind == SolverKind::Heun ? source.last_level() : 1;
  for (const double level : levels)
    list.steps.values.push_back(sigma_at(std::lerp(source.first_level(), to, (level - from) / span), source.space()));
  return list;
}

/// The start without what the target cannot hold.
Schedule fitted_to(Target target, Schedule schedule, const Model& model) {
  if (target == Target::Sigmas) return as_list(schedule, model.source());
  if (target == Target::Curve) {
    schedule.time_offsets.clear();
    schedule.refinement.reset();
  }
  if (target == Target::Timesteps && !schedule.whole_timesteps) {
    if (!model.source().has_timesteps())
      throw FileError(model.file(), "takes a continuous time, so it has no whole timesteps to train on");
    schedule.whole_timesteps = true;
    schedule.refinement.reset();
  }
  return schedule;
}

/// The schedule from which the optimiser starts.
Schedule prepare_start(const Schedule& start, const TrainOptions& options, const Model& model) {
  const Source& source = model.source();
  Schedule prepared = fitted_to(options.target, start_for(options.method, start, source), model);
  if (options.receiver && is_list(*options.receiver)) {
    const auto nearest = nearest_fitting(prepared, source, *options.receiver);
    if (!nearest) refuse("no schedule near the start exports to ", kFormats.of(*options.receiver));
    prepared = *nearest;
    prepared.refinement.reset();
  }
  const bool shapes_path =
      options.target != Target::Sigmas && options.method != Method::Ld3 && !is_direct(options.method);
  if (shapes_path && options.recipe == Recipe::Fast && options.target == Target::Curve)
    prepared.free_ends_nfe = 0;
  else if (shapes_path && prepared.path.is_linear())
    prepared.free_ends_nfe = options.recipe == Recipe::Paper ? kEveryNfe : prepared.nfe;
  return prepared;
}

bool trains_offsets(const TrainOptions& options, int nfe) {
  const Method method = options.method;
  if (method == Method::Bespoke || method == Method::Vdm || method == Method::Multimarginal) return false;
  const bool wanted = options.target == Target::Refined || options.target == Target::Timesteps;
  return wanted && (nfe <= kMaxRefinedCalls || options.recipe == Recipe::Paper);
}

bool refines(const TrainOptions& options, int nfe) {
  return options.method == Method::Flowcurve && trains_offsets(options, nfe);
}

Budget fast_budget(const TrainOptions& options, const Model& model, int nfe) {
  const Scale& scale = model.on_gpu() ? kGpuScale : kCpuScale;
  // A large sample says more than a small one, so fewer of them do.
  const double size =
      std::clamp(std::sqrt(static_cast<double>(elements(model.card().shape)) / (3 * 32 * 32)), 1.0, 4.0);
  const int batch = 2 * std::max(2, static_cast<int>(scale.batch / size / 2));
  const double steps = (refines(options, nfe) ? scale.steps : kUnrefinedSteps) * options.effort;
  const double pairs = std::clamp(steps * batch / scale.epochs, 2.0 * batch, kMostPairs / (size * size));
  const double validation =
      std::max(scale.validation_pairs / size * std::min(options.effort / kShortRun, 1.0), kFewestValidationPairs);
  return {static_cast<int>(pairs), static_cast<int>(validation), teacher_calls_for(nfe), batch,
          std::max(static_cast<int>(steps), 2)};
}

/// The recipe's, and then whatever the settings say.
Budget budget_for(const TrainOptions& options, const Model& model, int nfe) {
  const RunSettings& settings = options.settings;
  const bool paper = options.recipe == Recipe::Paper;
  Budget budget = paper ? paper_budget() : fast_budget(options, model, nfe);
  if (options.method == Method::Gits) budget.training_pairs = std::lround(kGitsTrajectories * options.effort);
  budget.teacher_calls = settings.teacher_calls.value_or(budget.teacher_calls);
  budget.training_pairs = settings.pairs.value_or(std::max<int>(budget.training_pairs, settings.batch.value_or(1)));
  budget.validation_pairs = settings.validation_pairs.value_or(budget.validation_pairs);
  budget.batch = std::min<int>(settings.batch.value_or(budget.batch), budget.training_pairs);
  if (paper || settings.epochs)
    budget.steps = settings.epochs.value_or(paper_epochs(options.effort)) * epoch_steps(budget);
  if (is_direct(options.method)) budget.steps = options.method == Method::Dmn ? kDmnRounds : 1;
  return budget;
}

/// A path that has seen one NFE is shaped at those steps alone, so one that must serve others trains on some of them.
std::vector<Schedule> other_nfes(const Schedule& start, const TrainOptions& options) {
  if (options.target != Target::Curve || start.steps.kind == Spacing::Sigmas) return {};
  std::vector<Schedule> others;
  const int steps = step_count(start);
  const int calls_a_step = steps < start.nfe ? 2 : 1;
  for (const double factor : {0.6, 1.3, 0.8}) {
    Schedule other = start;
    other.nfe += calls_a_step * (static_cast<int>(std::lround(factor * steps)) - steps);
    if (other.nfe >= 3 && other.nfe <= kMaxCalls && other.nfe != start.nfe) others.push_back(other);
  }
  return others;
}

void optimise(Session& session, const Schedule& start, const TrainOptions& options, const Budget& budget) {
  const Source& source = session.source();
  if (is_direct(options.method)) return place_steps(session, start);
  const bool offsets = trains_offsets(options, start.nfe);
  const Offsets kept = !offsets                          ? Offsets::None
                       : options.recipe == Recipe::Paper ? Offsets::Clamped
                                                         : Offsets::Squashed;
  const Parameters curve = family_of(options, start, source, kept);
  if (!needs_objective(options)) return train_stepwise(session, curve);
  if (options.recipe == Recipe::Paper) return train_as_paper(session, curve, offsets ? step_count(start) - 1 : 0);
  if (!refines(options, start.nfe)) {
    std::vector<Parameters> families{curve};
    for (const Schedule& other : other_nfes(start, options))
      families.push_back(family_of(options, other, source, kept));
    gauss_newton(session, families, budget.steps, /*settle=*/true);
    return;
  }
  // A schedule that is refined already goes on from its refinement.
  const int curve_steps = start.refined() ? 0 : std::max(static_cast<int>(budget.steps * kCurveShare), 1);
  const Schedule shaped = start.refined() ? start : gauss_newton(session, {curve}, curve_steps, /*settle=*/false);
  session.enter(Stage::Refinement);
  const Parameters plan =
      start.refined() ? plan_parameters(start, start.refinement->plan, source) : best_start(session, shaped);
  gauss_newton(session, {plan}, budget.steps - curve_steps, /*settle=*/true);
}

}  // namespace

Target get_target(Format format, const Source& source) {
  if (is_list(format)) return Target::Sigmas;
  return format == Format::Comfyui && source.convention().kind == SourceKind::Vp ? Target::Timesteps : Target::Refined;
}

void validate(const TrainOptions& options, const Schedule& start, const Model& model) {
  compile(start, model.source());
  check_method(options, start);
  check_range("the effort", options.effort, 0.01, 100);
  check_range("the degree", options.degree, 2, kMaxDegree);
  blaming(model.file(), [&] { validate(options.prompting, model.card()); });
  try {
    if (const int calls = options.settings.teacher_calls.value_or(0); calls > 0)
      fixed_teacher(model.source(), calls, options.settings.teacher_solver);
  } catch (const InputError& error) {
    refuse("the teacher: ", error.what());
  }
}

RunSettings shared_settings(const TrainOptions& options, const Model& model, int nfe) {
  const Budget budget = budget_for(options, model, nfe);
  RunSettings settings = options.settings;
  settings.teacher_calls = budget.teacher_calls;
  settings.pairs = budget.training_pairs;
  settings.validation_pairs = budget.validation_pairs;
  return settings;
}

TrainResult train(const ModelPtr& model, const Schedule& start, const TrainOptions& options,
                  const std::stop_token& stop, const TrainListener& listener) {
  validate(options, start, *model);
  const Schedule fitted = prepare_start(start, options, *model);
  const Budget budget = budget_for(options, *model, fitted.nfe);
  Session session(model, fitted, options, budget, stop, listener);
  bool stopped = false;
  try {
    session.prepare(start);
    optimise(session, fitted, options, budget);
  } catch (const Cancelled&) {
    stopped = true;
    session.validate_last();
  }
  TrainResult result = session.result();
  result.stopped = stopped;
  if (!result.record) result.schedule = start;
  return result;
}

}  // namespace flowcurve
