#include "core/exchange/schedule_json.h"

#include "core/schedule/profiles.h"

namespace flowcurve {
namespace {

// The linear path is a Bézier path too, so its name comes after those of the forms.
constexpr Names<PathForm, 5> kPathKinds{{"bezier", "vdm", "multimarginal", "bespoke", "linear"}};

Solver read_solver(const Field& field) {
  if (field.json().is_string()) return {.kind = field.choice(kSolvers)};
  Solver solver{.kind = field["kind"].choice(kSolvers)};
  if (const auto order = field.find("order"); order && solver.has_order())
    solver.order = static_cast<int>(order->integer(1, kMaxOrder));
  if (const auto variant = field.find("variant"); variant && solver.kind == SolverKind::Unipc)
    solver.variant = variant->choice(kUnipcVariants);
  return solver;
}

/// Other programs sum their way to the ends and miss them by a rounding error.
Curve read_curve(const Field& field) {
  Curve curve = field.numbers();
  if (curve.empty()) return curve;
  for (const double end : {0.0, 1.0}) {
    const auto near = [&](double value) { return value != end && std::abs(value - end) < 1e-6; };
    if (near(curve.front()) || near(curve.back())) std::ranges::replace_if(curve, near, end);
  }
  return curve;
}

Path read_path(const Field& field) {
  const PathForm form = field["kind"].choice(kPathKinds);
  const bool linear = kPathKinds.of(form) == "linear";
  if ((linear || form == PathForm::Bezier) && field.find("terms"))
    refuse("a path of the kind \"", kPathKinds.of(form), "\" has no \"terms\"");
  if (form == PathForm::Bezier) return {read_curve(field["alpha"]), read_curve(field["sigma"])};
  if (field.find("alpha") || field.find("sigma")) refuse("a path with control points must be of the kind \"bezier\"");
  return linear ? Path() : Path{.form = form, .terms = field["terms"].numbers()};
}

Json path_json(const Path& path) {
  if (path == Path()) return {{"kind", "linear"}};
  if (path.form != PathForm::Bezier) return {{"kind", kPathKinds.of(path.form)}, {"terms", path.terms}};
  return {{"kind", "bezier"}, {"alpha", path.alpha}, {"sigma", path.sigma}};
}

Steps read_steps(const Field& field) {
  Steps steps;
  if (const auto kind = field.find("kind")) steps.kind = kind->choice(kSpacings);
  if (const auto pace = field.find("pace"))
    steps.pace = pace->json().is_string() ? profile_named(pace->string()).pace : read_curve(*pace);
  if (const auto rho = field.find("rho"); rho && steps.kind == Spacing::Karras) steps.rho = rho->number();
  if (const auto shift = field.find("shift"); shift && steps.kind == Spacing::Shifted) steps.shift = shift->number();
  if (steps.kind == Spacing::Sigmas) {
    steps.space = field["space"].choice(kSigmaSpaces);
    steps.values = field["values"].numbers();
  } else if (field.find("values")) {
    refuse("steps with \"values\" must be of the kind \"sigmas\"");
  }
  return steps;
}

Json steps_json(const Steps& steps) {
  Json json = {{"kind", kSpacings.of(steps.kind)}};
  if (steps.kind == Spacing::Sigmas) {
    json["space"] = kSigmaSpaces.of(steps.space);
    json["values"] = steps.values;
    return json;
  }
  if (steps.kind == Spacing::Karras) json["rho"] = steps.rho;
  if (steps.kind == Spacing::Shifted) json["shift"] = steps.shift;
  const Profile* profile = profile_of(steps.pace);
  json["pace"] = profile ? Json(profile->name) : Json(steps.pace);
  return json;
}

/// Whether the schedule's samples can depend on `free_ends_nfe`.
bool has_movable_ends(const Schedule& schedule) {
  return !schedule.path.is_linear() && schedule.steps.kind != Spacing::Sigmas;
}

int read_free_ends(const Field& preset, const Schedule& schedule) {
  if (const auto nfe = preset.find("free_ends_nfe")) return static_cast<int>(nfe->integer(0, kMaxCalls));
  return has_movable_ends(schedule) ? kEveryNfe : 0;
}

Plan read_plan(const Field& field) {
  Plan plan{.levels = field["levels"].numbers()};
  for (const Field& row : field["weights"].items()) plan.weights.push_back(row.numbers());
  return plan;
}

}  // namespace

Schedule read_schedule(const Field& preset) {
  Schedule schedule{.nfe = static_cast<int>(preset["nfe"].integer(1, kMaxCalls))};
  schedule.solver = read_solver(preset["solver"]);
  if (const auto path = preset.find("path")) schedule.path = read_path(*path);
  if (const auto steps = preset.find("steps")) schedule.steps = read_steps(*steps);
  if (const auto offsets = preset.find("time_offsets")) schedule.time_offsets = offsets->numbers();
  if (const auto whole = preset.find("whole_timesteps")) schedule.whole_timesteps = whole->boolean();
  if (const auto refinement = preset.find("refinement")) {
    const auto enabled = refinement->find("enabled");
    schedule.refinement = {read_plan((*refinement)["base"]), read_plan((*refinement)["plan"]),
                           !enabled || enabled->boolean()};
  }
  validate(schedule);
  schedule.free_ends_nfe = read_free_ends(preset, schedule);
  return schedule;
}

void write_schedule(const Schedule& schedule, Json& preset) {
  preset["nfe"] = schedule.nfe;
  Json solver = {{"kind", kSolvers.of(schedule.solver.kind)}};
  if (schedule.solver.has_order()) solver["order"] = schedule.solver.order;
  if (schedule.solver.kind == SolverKind::Unipc) solver["variant"] = kUnipcVariants.of(schedule.solver.variant);
  preset["solver"] = solver;
  preset["path"] = path_json(schedule.path);
  preset["steps"] = steps_json(schedule.steps);
  const int implied_nfe = has_movable_ends(schedule) ? kEveryNfe : 0;
  if (schedule.free_ends_nfe != implied_nfe && schedule.free_ends_nfe != kEveryNfe)
    preset["free_ends_nfe"] = schedule.free_ends_nfe;
  if (!schedule.time_offsets.empty()) preset["time_offsets"] = schedule.time_offsets;
  if (schedule.whole_timesteps) preset["whole_timesteps"] = true;
  if (const auto& refinement = schedule.refinement) {
    preset["refinement"] = {
        {"enabled", refinement->enabled}, {"base", plan_json(refinement->base)}, {"plan", plan_json(refinement->plan)}};
  }
}

Json plan_json(const Plan& plan) { return {{"levels", plan.levels}, {"weights", plan.weights}}; }

}  // namespace flowcurve
