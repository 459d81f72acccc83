#include "core/schedule/schedule.h"

#include <algorithm>
#include "core/base/range.h"
#include "core/schedule/path_forms.h"

namespace flowcurve {
namespace {

void validate_curve(const Curve& curve, std::string_view name, double from, double to) {
  if (degree(curve) < 1 || degree(curve) > kMaxDegree)
    refuse(name, " needs 2 to ", kMaxDegree + 1, " control points, not ", curve.size());
  if (curve.front() != from || curve.back() != to)
    refuse(name, " must run from ", from, " to ", to, ", not from ", curve.front(), " to ", curve.back());
  for (int i = 1; i <= degree(curve); ++i) {
    if (!((curve[i] - curve[i - 1]) * (to - from) >= 0))
      refuse("the control points of ", name, " are out of order: point ", i + 1, " (", curve[i], ") is ",
             to > from ? "below" : "above", " point ", i, " (", curve[i - 1], ")");
  }
}

void validate_list(const Steps& steps, int count) {
  const std::vector<double>& values = steps.values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(values[i] >= 0 && std::isfinite(values[i])))
      refuse("sigma ", i + 1, " is ", values[i], ", but must be a finite number, 0 or more");
    if (steps.space == SigmaSpace::Flow && values[i] > 1)
      refuse("sigma ", i + 1, " is ", values[i],
             ", but flow sigmas are at most 1; k-diffusion's are in the space \"ve\"");
    if (i > 0 && values[i] >= values[i - 1])
      refuse("the sigmas are out of order: sigma ", i + 1, " (", values[i], ") is not below sigma ", i, " (",
             values[i - 1], ")");
  }
  if (std::ssize(values) != count + 1)
    refuse("this NFE and solver make ", count, " steps, which need ", count + 1, " sigmas, not ", values.size());
  if (steps.pace != Steps().pace) refuse("a sigma list fixes the steps, so it cannot have a pace too");
}

}  // namespace

bool Schedule::is_plain_list() const {
  return steps.kind == Spacing::Sigmas && path.is_linear() && !refined() &&
         std::ranges::all_of(time_offsets, [](double offset) { return offset == 0; });
}

int step_count(const Schedule& schedule) {
  const SolverKind kind = schedule.solver.kind;
  return kind == SolverKind::Midpoint || kind == SolverKind::Heun ? (schedule.nfe + 1) / 2 : schedule.nfe;
}

void check_shift(double shift) { check_range("the shift", shift, 0.001, 1000); }

void validate(const Schedule& schedule) {
  check_range("the NFE", schedule.nfe, 1, kMaxCalls);
  if (schedule.solver.kind == SolverKind::Midpoint && schedule.nfe % 2 != 0)
    refuse("midpoint calls the network twice a step, so its NFE must be even, not ", schedule.nfe);
  check_range("the solver's order", schedule.solver.order, 1, kMaxOrder);
  validate_curve(schedule.path.alpha, "alpha", 0, 1);
  validate_curve(schedule.path.sigma, "sigma", 1, 0);
  validate_terms(schedule.path);

  const Steps& steps = schedule.steps;
  const int count = step_count(schedule);
  validate_curve(steps.pace, "the pace", 0, 1);
  check_range("rho", steps.rho, 0.1, 100);
  check_shift(steps.shift);
  if (steps.kind == Spacing::Sigmas) validate_list(steps, count);
  if (!schedule.time_offsets.empty() && std::ssize(schedule.time_offsets) != count - 1)
    refuse(count, " steps need ", count - 1, " time offsets, not ", schedule.time_offsets.size());

  if (schedule.refinement) {
    validate(schedule.refinement->base);
    validate(schedule.refinement->plan);
    if (schedule.refinement->base.calls() != schedule.refinement->plan.calls())
      refuse("the refinement's two plans differ in size");
  }
}

}  // namespace flowcurve
