#include "core/training/methods.h"

#include "core/base/range.h"
#include "core/schedule/compile.h"
#include "core/schedule/editing.h"
#include "core/schedule/path_forms.h"
#include "core/schedule/steps.h"
#include "core/training/dmn.h"
#include "core/training/families.h"
#include "core/training/gits.h"

namespace flowcurve {
namespace {

bool fits(Method method, Target target) {
  if (method == Method::Flowcurve || method == Method::Bezier) return true;
  if (target == Target::Curve) return method == Method::Vdm || method == Method::Multimarginal;
  return target != Target::Sigmas || method == Method::Ld3 || is_direct(method);
}

void check_settings(const RunSettings& settings) {
  check_range("the teacher's NFE", settings.teacher_calls, 0, kMaxCalls);
  check_range("the number of pairs", settings.pairs, 1, kMaxPairs);
  check_range("the number of validation pairs", settings.validation_pairs, 1, kMaxPairs);
  check_range("the number of epochs", settings.epochs, 1, kMaxEpochs);
  check_range("the batch size", settings.batch, 1, settings.pairs.value_or(kMaxPairs));
  check_range("the learning rate", settings.rate, 0.0, 1.0);
  check_range("the learning rate of the decoupled times", settings.offset_rate, 0.0, 1.0);
}

}  // namespace

bool needs_objective(const TrainOptions& options) {
  return !is_direct(options.method) &&
         !(options.method == Method::Bespoke && options.bespoke_loss == BespokeLoss::Stepwise);
}

void check_method(const TrainOptions& options, const Schedule& start) {
  const std::string name = kMethods.of(options.method);
  if (options.recipe == Recipe::Paper && options.method == Method::Flowcurve)
    refuse("the paper's recipe is for the method bezier and those it is compared with, not for ", name);
  if (!fits(options.method, options.target))
    refuse("the result of the method ", name, " does not fit the target ", kTargets.of(options.target));
  if (const SolverKind kind = start.solver.kind;
      options.method == Method::Bespoke && kind != SolverKind::Euler && kind != SolverKind::Midpoint)
    refuse("the method bespoke is for the solvers euler and midpoint, not ", kSolvers.of(kind));
  const RunSettings& settings = options.settings;
  check_settings(settings);
  if ((settings.rate || settings.offset_rate) && options.recipe == Recipe::Fast && needs_objective(options))
    refuse("the fast recipe has no learning rates; they are for the paper's");
}

Schedule start_for(Method method, Schedule start, const Source& source) {
  if (method == Method::Bespoke || is_direct(method)) {
    Schedule plain = untrained(start, source);
    plain.whole_timesteps = start.whole_timesteps;
    return plain;
  }
  const PathForm form = method == Method::Vdm             ? PathForm::Vdm
                        : method == Method::Multimarginal ? PathForm::Multimarginal
                                                          : PathForm::Bezier;
  const bool bezier = method == Method::Flowcurve || method == Method::Bezier;
  if (!bezier || start.path.form != form) start.refinement.reset();
  if (form != PathForm::Bezier) start.time_offsets.clear();
  if (bezier || method == Method::Both)
    start.path = as_bezier(start.path);
  else if (method == Method::Ld3 || start.path.form != form)
    start.path = {};
  return start;
}

Parameters family_of(const TrainOptions& options, const Schedule& start, const Source& source, Offsets offsets) {
  if (options.target == Target::Sigmas) return list_parameters(start, source);
  const auto timed = [&](const Parameters& family) { return with_offsets(family, start, source, offsets); };
  switch (options.method) {
    case Method::Ld3:
      return timed(with_steps(no_parameters(start, source), source));
    case Method::Both:
      return timed(with_steps(path_parameters(start, source, options.degree, Offsets::None), source));
    case Method::Bespoke:
      return bespoke_parameters(start, source);
    case Method::Vdm:
      return vdm_parameters(start, source, options.degree);
    case Method::Multimarginal:
      return multimarginal_parameters(start, source, options.degree);
    default:
      return path_parameters(start, source, options.degree, offsets);
  }
}

void place_steps(Session& session, const Schedule& start) {
  const Source& source = session.source();
  const auto listed = [&](std::vector<double> levels) {
    // A list for other tools ends on clean data.
    levels.back() = step_levels(start, source).back();
    return with_levels(start, source, levels);
  };
  const auto show = [&](const std::vector<double>& levels) { session.stepped(listed(levels), NAN); };
  if (session.options().method == Method::Gits) {
    const std::vector<double> levels = gits_levels(session, step_count(start));
    show(levels);
    return session.adopt(listed(levels));
  }
  const bool latent = session.model()->decoded_shape() != session.model()->card().shape;
  session.adopt(listed(dmn_levels(source, step_count(start), latent ? 2 : 1, show)));
}

}  // namespace flowcurve
