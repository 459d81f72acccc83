#include "core/exchange/export.h"

#include <algorithm>
#include <ranges>

#include "core/exchange/export_code.h"
#include "core/exchange/export_list.h"
#include "core/exchange/model_record.h"
#include "core/exchange/sigma_list.h"
#include "core/schedule/compile.h"
#include "core/schedule/program.h"

namespace flowcurve {
namespace {

/// A sound plan's weights are of order 1. Beyond this, their terms cancel to less than float32 resolves.
constexpr double kMaxPlanWeight = 1e6;

void check_weights(const Plan& plan) {
  for (const auto& [index, row] : std::views::enumerate(plan.weights)) {
    const double largest =
        std::ranges::max(row | std::views::transform([](double weight) { return std::abs(weight); }));
    if (largest > kMaxPlanWeight)
      refuse("step ", index, " has a weight of ", largest,
             ", which float32 cannot sample with; make the path less steep");
  }
}

Export export_exactly(const Preset& preset, const Source& source, const ExportOptions& options) {
  return is_list(options.format) ? export_list(preset.schedule, resolve_record(preset), source, options)
                                 : export_code(preset, source, options);
}

Export export_plain_list(Preset preset, const Source& source, const ExportOptions& options) {
  if (is_list(options.format))
    return export_under_receiver_rules(preset.schedule, resolve_record(preset), source, options);
  preset.schedule.whole_timesteps = true;
  Export result = export_code(preset, source, options);
  result.notes.emplace_back("ComfyUI rounds each time to a whole timestep, which the preview did not.");
  return result;
}

Schedule on_whole_timesteps(Schedule schedule, const Source& source) {
  schedule.whole_timesteps = true;
  if (!schedule.refined())
    schedule.refinement.reset();
  else
    schedule.refinement = {compile_unrefined(schedule, source), round_to_timesteps(schedule.refinement->plan, source)};
  return schedule;
}

}  // namespace

Export export_schedule(const Preset& preset, const Source& source, const ExportOptions& options) {
  check_weights(compile(preset.schedule, source));
  Export result;
  try {
    result = export_exactly(preset, source, options);
  } catch (const Unfit&) {
    if (options.require_exact || !preset.schedule.is_plain_list()) throw;
    result = export_plain_list(preset, source, options);
  }
  if (options.shift != 1 && !takes_shift(options.format))
    result.notes.emplace_back("Nothing shifts this format again, so there is no shift to undo.");
  return result;
}

bool can_export(const Schedule& schedule, const Source& source, const ExportOptions& options) try {
  export_schedule({.schedule = schedule}, source, options);
  return true;
} catch (const InputError&) {
  return false;
}

std::optional<Schedule> nearest_fitting(const Schedule& schedule, const Source& source, Format format) try {
  const Schedule nearest =
      is_list(format) ? nearest_list(schedule, source, format) : on_whole_timesteps(schedule, source);
  return can_export(nearest, source, {.format = format, .require_exact = true}) ? std::optional(nearest) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

std::string describe_changes(const Schedule& original, const Schedule& nearest, const Source& source) {
  const bool is_listed = nearest.steps.kind == Spacing::Sigmas;
  const bool lost_refinement = original.refined() && (!nearest.refined() || nearest.steps != original.steps);
  std::string changes;
  const auto add = [&](bool applies, std::string_view change) {
    if (applies) changes += text(changes.empty() ? "" : ", ", change);
  };
  add(lost_refinement, "drops the refinement");
  add(!original.path.is_linear() && nearest.path.is_linear(), "drops the curved path");
  add(!original.time_offsets.empty() && nearest.time_offsets.empty(), "drops the decoupled times");
  add(nearest.solver.kind != original.solver.kind, "uses " + kSolvers.of(nearest.solver.kind));
  add(nearest.whole_timesteps && !original.whole_timesteps, original.refined() && !lost_refinement
                                                                ? "rounds the refinement's levels to whole timesteps"
                                                                : "rounds to whole timesteps");
  add(!nearest.whole_timesteps && original.whole_timesteps, "does not round to whole timesteps");
  const std::vector<double> sigmas = sigmas_of(nearest, source).values;
  const std::vector<double> original_sigmas = sigmas_of(original, source).values;
  add(std::abs(sigmas.front() / original_sigmas.front() - 1) > 0.01, text("starts at sigma ", sigmas.front()));
  add(std::abs(sigmas.back() - original_sigmas.back()) > 1e-6, text("ends at sigma ", sigmas.back()));
  add(is_listed && nearest.refined() && (lost_refinement || !original.refined()), "starts from the receiver's noise");
  return text("The nearest schedule ", changes.empty() ? "moves the steps onto the receiver's" : changes, '.');
}

}  // namespace flowcurve
