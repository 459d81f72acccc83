#include "core/training/families.h"

#include "core/schedule/editing.h"
#include "core/schedule/path_forms.h"
#include "core/schedule/steps.h"

namespace flowcurve {
namespace {

Parameters formula_family(Schedule start, const Source& source, PathForm form, Vector values, Vector stiffness,
                          const std::function<Vector(const Vector&)>& terms_of) {
  start.refinement.reset();
  start.time_offsets.clear();
  const auto schedule = [=](const Vector& at) {
    const Vector terms = terms_of(at);
    Schedule made = start;
    made.path = {.form = form, .terms = {terms.begin(), terms.end()}};
    return made;
  };
  return compiled_family(std::move(values), std::move(stiffness), schedule, source);
}

Vector terms_in(const Path& path) { return Vector::Map(path.terms.data(), std::ssize(path.terms)); }

/// The s of each call, and of the end.
std::vector<double> knot_places(const Schedule& schedule, const Source& source) {
  std::vector<double> places;
  for (const double s : step_positions(schedule, source)) {
    if (!places.empty() && schedule.solver.kind == SolverKind::Midpoint)
      places.push_back(places.back() + (s - places.back()) / 2);
    places.push_back(s);
  }
  return places;
}

}  // namespace

Parameters no_parameters(const Schedule& start, const Source& source) {
  return compiled_family({}, {}, [start](const Vector&) { return start; }, source);
}

Parameters with_steps(const Parameters& family, const Source& source) {
  const std::vector<double> positions = step_positions(family.schedule(family.start), source);
  const Vector logits = logits_of(positions);
  const auto place = [source, from = positions.front(), to = positions.back()](Schedule& made, const Vector& at) {
    std::vector<double> levels = points_of(at, from, to);
    for (double& s : levels) s = made.path.level(s);
    made = with_levels(made, source, levels);
  };
  return extended(family, logits, even_stiffness(logits), place, source);
}

Parameters vdm_parameters(const Schedule& start, const Source& source, int units) {
  const bool resumed = start.path.form == PathForm::Vdm;
  if (resumed) units = static_cast<int>(start.path.terms.size()) / kUnitTerms;
  // A column is a unit: the log of its steepness, its centre, and the log of its height.
  Matrix values(kUnitTerms, units);
  if (resumed) {
    values = terms_in(start.path).reshaped(kUnitTerms, units);
    for (const int row : {0, 2}) values.row(row) = values.row(row).array().max(1e-12).log();
  } else {
    // Even, overlapping sigmoids add up to a line.
    values.row(0).setConstant(std::log(units));
    values.row(1).setLinSpaced(-0.1, 1.1);
    values.row(2).setConstant(std::log(8.0 / units));
  }
  const auto terms_of = [units](const Vector& at) -> Vector {
    Matrix terms = at.reshaped(kUnitTerms, units);
    for (const int row : {0, 2}) terms.row(row) = terms.row(row).array().min(12).exp();
    return terms.reshaped();
  };
  const Vector stiffness = Eigen::Vector3d(0.1, 10, 0.1).replicate(units, 1) / units;
  return formula_family(start, source, PathForm::Vdm, values.reshaped(), stiffness, terms_of);
}

Parameters multimarginal_parameters(const Schedule& start, const Source& source, int order) {
  const bool resumed = start.path.form == PathForm::Multimarginal;
  if (resumed) order = static_cast<int>(start.path.terms.size()) / 2;
  // A parameter is k² times its coefficient. RMSprop moves all alike, and would else shake the fast sines apart.
  const Vector units = Vector::LinSpaced(order, 1, order).cwiseAbs2().cwiseInverse().replicate(2, 1);
  // The series is squared, so at zero it has no gradient.
  const Vector values =
      resumed ? Vector(terms_in(start.path).cwiseQuotient(units)) : Vector::Constant(units.size(), 0.1);
  return formula_family(start, source, PathForm::Multimarginal, values, units,
                        [units](const Vector& at) -> Vector { return at.cwiseProduct(units); });
}

Parameters bespoke_parameters(const Schedule& start, const Source& source) {
  const std::vector<double> places = knot_places(start, source);
  const auto calls = std::ssize(places) - 1;
  // Four blocks: the levels' logits, the logs of their slopes, the log scales after the first, and those logs' slopes.
  Vector values = Vector::Zero(4 * calls);
  values.head(calls) = logits_of(places);
  const Vector slope_stiffness = Vector::Constant(calls, 0.3 / static_cast<double>(calls * calls));
  Vector stiffness(values.size());
  stiffness << even_stiffness(values.head(calls)), slope_stiffness, Vector::Constant(calls, 0.3), slope_stiffness;

  const auto terms_of = [places, calls](const Vector& at) -> Vector {
    const std::vector<double> levels = points_of(at.head(calls), places.front(), places.back());
    // A diffusion model's steps stop short of both ends, where the path has knots all the same.
    std::vector<double> terms;
    if (places.front() > 0) terms = {0, 0, 1, 0, 0};
    for (Eigen::Index i = 0; i < calls; ++i) {
      const double slope = std::exp(std::min(at[calls + i], 12.0));
      terms.insert(terms.end(), {places[i], levels[i], slope, i > 0 ? at[2 * calls + i - 1] : 0, at[3 * calls + i]});
    }
    terms.insert(terms.end(), {places.back(), levels.back(), 1, at[3 * calls - 1], 0});
    if (places.back() < 1) terms.insert(terms.end(), {1, 1, 1, at[3 * calls - 1], 0});
    return Vector::Map(terms.data(), std::ssize(terms));
  };
  return formula_family(start, source, PathForm::Bespoke, values, stiffness, terms_of);
}

}  // namespace flowcurve
