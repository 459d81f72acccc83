#include "core/exchange/export_list.h"

#include <algorithm>
#include <numeric>

#include "core/exchange/number_format.h"
#include "core/exchange/sigma_list.h"
#include "core/schedule/compile.h"
#include "core/schedule/resampling.h"
#include "core/schedule/steps.h"

namespace flowcurve {
namespace {

constexpr double kSamePlan = 1e-6;
/// Tools scale the first noise by σ or by √(1 + σ²). This close they are one, well within half precision's rounding.
constexpr double kSameNoise = 1e-4;
/// A schedule that starts from a noise further off than this is no longer a near one.
constexpr double kNearNoise = 0.01;

template <class... Parts>
[[noreturn]] void unfit(const Parts&... parts) {
  throw Unfit(text(parts...));
}

bool is_vp(const Source& source) { return source.convention().kind == SourceKind::Vp; }
bool is_neutral(Format format) { return format == Format::Sigmas || format == Format::Csv; }

std::string receiver(Format format) {
  if (format == Format::ComfyuiSigmas) return "ComfyUI";
  if (format == Format::SdCpp) return "stable-diffusion.cpp";
  if (format == Format::KDiffusion) return "k-diffusion";
  return is_neutral(format) ? "a list" : "diffusers";
}

/// The receiver's samplers that take a list and equal one of ours. k-diffusion's Heun steps in σ and its DPM-Solver++
/// in log σ, so each is ours in one of the two spaces only.
std::vector<Solver> solvers_of(Format format, const Schedule& schedule, const Source& source) {
  if (is_neutral(format)) return {{}, schedule.solver};
  if (format == Format::DiffusersSigmas) return {{}};
  return {{}, {source.is_flow() ? SolverKind::Heun : SolverKind::Dpmpp2m}};
}

bool rounds_time(Format format, const Schedule& schedule, const Source& source) {
  if (is_neutral(format)) return schedule.whole_timesteps || source.takes_integer_time();
  return format == Format::ComfyuiSigmas && is_vp(source);
}

std::vector<long> whole_timesteps(const SigmaList& list, const Source& source) {
  std::vector<long> times;
  for (int i = 0; i < list.steps(); ++i) {
    times.push_back(std::lround(source.time(level_at_sigma(list.values[i], list.space))));
    if (i > 0 && times[i] == times[i - 1]) unfit("steps ", i, " and ", i + 1, " both round to timestep ", times[i]);
  }
  return times;
}

SigmaList on_whole_timesteps(SigmaList list, const Source& source) {
  const std::vector<long> times = whole_timesteps(list, source);
  for (int i = 0; i < list.steps(); ++i)
    list.values[i] = sigma_at(source.level_at_time(static_cast<double>(times[i])), list.space);
  return list;
}

bool ends_at_zero(Format format, const Source& source) {
  return format == Format::SdCpp || (format == Format::DiffusersSigmas && source.is_flow());
}

/// The steps that the receiver takes when it is handed these.
SigmaList as_received(SigmaList list, const Source& source, Format format) {
  for (int i = 1; i <= list.steps(); ++i) {
    if (!(static_cast<float>(list.values[i]) < static_cast<float>(list.values[i - 1])))
      unfit("sigmas ", i, " and ", i + 1, " are one number in float32, which other tools turn into NaN");
  }
  if (ends_at_zero(format, source)) list.values.back() = 0;
  if (format == Format::DiffusersSigmas && source.convention().kind == SourceKind::Edm)
    unfit("diffusers takes a list of sigmas for flows and for models with timesteps, not for EDM models");
  if (format != Format::Timesteps) return list;
  if (!is_vp(source)) unfit("diffusers takes a list of timesteps only for models with a table of betas");
  list = on_whole_timesteps(list, source);
  const double smallest = sigma_at(source.last_level(), list.space);
  const bool onto_zero = list.values.back() < smallest / 2 || list.values.end()[-2] <= smallest;
  list.values.back() = onto_zero ? 0 : smallest;
  return list;
}

/// Why the receiver's plan is another, with the likeliest cause first.
[[noreturn]] void explain(const Schedule& schedule, const Source& source, Format format, const SigmaList& list,
                          const SigmaList& received) {
  if (schedule.refined()) unfit("a list cannot hold a refinement");
  if (!schedule.path.is_linear()) unfit("a list cannot hold a curved path");
  if (std::ranges::any_of(schedule.time_offsets, [](double offset) { return offset != 0; }))
    unfit("a list cannot hold decoupled times");
  const std::string who = receiver(format);
  const std::vector<Solver> solvers = solvers_of(format, schedule, source);
  if (std::ranges::count(solvers, schedule.solver.kind, &Solver::kind) == 0)
    unfit(who, " has no sampler that takes a list and equals ", kSolvers.of(schedule.solver.kind), " on this model");
  if (std::abs(list.values.back() - received.values.back()) > kSamePlan)
    unfit(who, " would end at sigma ", received.values.back(), ", but this schedule ends at ", list.values.back());
  if (format == Format::Timesteps) unfit("the steps lie between whole timesteps");
  if (rounds_time(format, schedule, source)) unfit(who, " rounds to whole timesteps, and this schedule does not");
  unfit("this schedule rounds to whole timesteps, and ", who, " does not");
}

Plan with_noise_times(double factor, Plan plan) {
  for (Row& row : plan.weights) row[0] *= factor;
  return plan;
}

/// A receiver's run that equals the preview, given that its first state is `noise_scale` times the noise.
struct Match {
  SigmaList list;
  Solver solver;
  double noise_scale;
};

Match match(const Schedule& schedule, const Source& source, Format format) {
  const Plan preview = compile(schedule, source);
  const SigmaList list = sigmas_of(schedule, source);
  const SigmaList received = as_received(list, source, format);
  for (const Solver& solver : solvers_of(format, schedule, source)) {
    if (solver.kind == SolverKind::Heun && list.steps() > kMaxCalls / 2) continue;
    Schedule listed = schedule_of(received, solver);
    listed.whole_timesteps = rounds_time(format, schedule, source);
    const Plan plan = compile(listed, source.continuous());
    const double ratio = preview.weights[0][0] / plan.weights[0][0];
    if (alike(preview, with_noise_times(ratio, plan), kSamePlan))
      return {received, solver, ratio * received.values[0] * source.prior()};
  }
  explain(schedule, source, format, list, received);
}

/// Whether √(1 + σ²) is closer than σ to the preview's factor on the noise.
bool wants_full_noise(const Match& run) {
  return run.noise_scale > std::midpoint(run.list.values[0], std::hypot(1, run.list.values[0]));
}

double receivers_noise_scale(const Match& run, const Source& source, Format format) {
  const double sigma = run.list.values[0];
  if (format == Format::KDiffusion) return run.noise_scale;
  if (is_neutral(format)) return sigma * source.prior();
  if (source.is_flow()) return format == Format::DiffusersSigmas ? 1 : sigma;
  const bool at_top = sigma >= sigma_at(source.first_level(), SigmaSpace::Ve) * (1 - 1e-5);
  const bool full = format == Format::Timesteps || (format == Format::ComfyuiSigmas && at_top) ||
                    (format == Format::DiffusersSigmas && wants_full_noise(run));
  return full ? std::hypot(1, sigma) : sigma;
}

/// The receiver's first state over the preview's.
double noise_ratio(const Match& run, const Source& source, Format format) {
  return receivers_noise_scale(run, source, format) / run.noise_scale;
}

double receivers_result_scale(const Match& run, const Source& source, Format format) {
  const double sigma = run.list.values.back();
  if (is_neutral(format) || format == Format::Timesteps) return 1;
  if (source.is_flow()) return format == Format::KDiffusion ? 1 : 1 / (1 - sigma);
  return is_vp(source) ? std::hypot(1, sigma) : 1;
}

std::vector<std::string> differences(const Match& run, const Schedule& schedule, const Source& source, Format format) {
  std::vector<std::string> notes;
  const std::string who = receiver(format);
  if (const double end = receivers_result_scale(run, source, format); std::abs(end - 1) > 1e-5)
    notes.push_back(text("The list ends above 0, where ", who, " returns ", end, " times the preview's result."));
  const double highest = sigma_at(source.first_level(), source.space());
  if (is_vp(source) && run.list.values[0] > 1.01 * highest)
    notes.push_back(text("Every sigma above ", highest, " is told to the model as its last timestep."));
  if (!is_neutral(format)) return notes;
  if (run.solver.kind != SolverKind::Euler)
    notes.push_back(text("The preview ran ", kSolvers.of(run.solver.kind), "; other samplers give other samples."));
  if (rounds_time(format, schedule, source) && source.has_timesteps())
    notes.emplace_back("The preview rounded each time to a whole timestep; a tool that does not gives other samples.");
  return notes;
}

/// The arguments of a diffusers pipeline's call that set the guidance that the schedule was made for.
std::string format_guidance_arguments(const ModelRecord& made_for) {
  const auto scale = made_for.embedded_guidance ? made_for.embedded_guidance : made_for.guidance;
  return scale ? ", guidance_scale=" + fixed_point(*scale) : "";
}

/// The line of a list's usage that names the guidance, or nothing if the schedule was made for none in particular.
std::string format_guidance_line(const ModelRecord& made_for, const Source& source, Format format) {
  if (!made_for.guidance || format == Format::SdCpp) return {};
  const std::string scale = fixed_point(*made_for.guidance);
  if (format == Format::ComfyuiSigmas)
    return text("Set its cfg to ", scale, ", the guidance that the schedule was made for.\n");
  const bool has_two_scales = format == Format::DiffusersSigmas && source.is_flow();
  return text(is_neutral(format) ? "" : "# ", "Made for a classifier-free guidance of ", scale, '.',
              has_two_scales ? " Flux and Qwen-Image take that as true_cfg_scale." : "", '\n');
}

Export diffusers_sigmas(const Match& run, const Source& source, double shift, const std::string& arguments) {
  std::vector<double> values = unshifted(run.list, shift).values;
  if (source.is_flow()) values.pop_back();
  const std::string list = format_number_list(values);
  const std::string scheduler =
      source.is_flow() ? text("FlowMatchEulerDiscreteScheduler(shift=", fixed_point(shift), ")")
                       : text("EulerDiscreteScheduler.from_config(\n    pipe.scheduler.config, timestep_spacing=\"",
                              wants_full_noise(run) ? "leading" : "trailing", "\")");
  return {list + '\n', text("pipe.scheduler = diffusers.", scheduler, "\nimages = pipe(..., sigmas=[", list, ']',
                            arguments, ").images\n")};
}

Export diffusers_timesteps(const Match& run, const Source& source, const std::string& arguments) {
  std::string list;
  for (const long time : whole_timesteps(run.list, source)) list += text(list.empty() ? "" : ", ", time);
  return {list + '\n',
          text("pipe.scheduler = diffusers.DPMSolverMultistepScheduler.from_config(\n",
               "    pipe.scheduler.config, algorithm_type=\"dpmsolver++\", solver_type=\"midpoint\", solver_order=",
               run.solver.kind == SolverKind::Euler ? 1 : 2, ",\n    lower_order_final=False, euler_at_final=False, ",
               "use_karras_sigmas=False, final_sigmas_type=\"", run.list.values.back() > 0 ? "sigma_min" : "zero",
               "\")\nimages = pipe(..., timesteps=[", list, ']', arguments, ").images\n")};
}

Export table(const Match& run, const Source& source) {
  std::string rows = "step,sigma,timestep\n";
  for (int i = 0; i <= run.list.steps(); ++i) {
    const double sigma = run.list.values[i];
    rows +=
        text(i, ',', fixed_point(sigma), ',', fixed_point(source.time(level_at_sigma(sigma, run.list.space))), '\n');
  }
  return {rows, "One row for each state, from noise to data. The timestep is the t of the model's card.\n"};
}

Export written(const Match& run, const ModelRecord& made_for, const Source& source, const ExportOptions& options) {
  const Format format = options.format;
  if (format == Format::DiffusersSigmas)
    return diffusers_sigmas(run, source, options.shift, format_guidance_arguments(made_for));
  if (format == Format::Timesteps) return diffusers_timesteps(run, source, format_guidance_arguments(made_for));
  if (format == Format::Csv) return table(run, source);
  const std::string list = format_number_list(unshifted(run.list, takes_shift(format) ? options.shift : 1).values);
  const bool dpmpp = run.solver.kind == SolverKind::Dpmpp2m;
  const std::string sampler = dpmpp ? "dpmpp_2m" : kSolvers.of(run.solver.kind);
  std::string usage = text(source.is_flow() ? "Flow" : "k-diffusion", " sigmas for ", run.list.steps(), " steps of ",
                           kSolvers.of(run.solver.kind), ", with both ends.\n");
  if (format == Format::ComfyuiSigmas) {
    usage = text("Paste the list into ManualSigmas.\nConnect that to SamplerCustom, with KSamplerSelect set to ",
                 sampler, ".\n");
    // That node puts 0 in place of the last value.
    if (run.list.values.back() == 0)
      usage += text("CustomSigmas of KJNodes takes it too, with interpolate_to_steps at ", run.list.steps(), ".\n");
  } else if (format == Format::SdCpp) {
    usage = text("sd-cli ... --sampling-method ", dpmpp ? "dpm++2m" : sampler,
                 made_for.guidance ? " --cfg-scale " + fixed_point(*made_for.guidance) : "", " --steps ",
                 run.list.steps(), " --sigmas \"", list, "\"\n");
  } else if (format == Format::KDiffusion) {
    usage = text("sigmas = torch.tensor([", list, "], device=noise.device)\n", "samples = k_diffusion.sampling.sample_",
                 sampler, "(model, noise * ", fixed_point(run.noise_scale), ", sigmas)\n");
  }
  return {list + '\n', usage};
}

Export write_list(const Match& run, const Schedule& schedule, const ModelRecord& made_for, const Source& source,
                  const ExportOptions& options) {
  Export result = written(run, made_for, source, options);
  result.usage += format_guidance_line(made_for, source, options.format);
  result.notes = differences(run, schedule, source, options.format);
  return result;
}

/// The list as the receiver runs it, with `solver`.
Schedule apply_receiver_rules(SigmaList list, const Solver& solver, const Schedule& original, const Source& source,
                              Format format) {
  // Such a model is told whole timesteps whatever the receiver would tell it.
  if (source.takes_integer_time()) list = on_whole_timesteps(list, source);
  Schedule received = schedule_of(as_received(list, source, format), solver);
  received.whole_timesteps = rounds_time(format, original, source);
  return received;
}

}  // namespace

Export export_list(const Schedule& schedule, const ModelRecord& made_for, const Source& source,
                   const ExportOptions& options) {
  const Match run = match(schedule, source, options.format);
  if (const double ratio = noise_ratio(run, source, options.format); !(std::abs(ratio - 1) <= kSameNoise))
    unfit(receiver(options.format), " would start from ", ratio, " times the preview's noise");
  return write_list(run, schedule, made_for, source, options);
}

Export export_under_receiver_rules(const Schedule& schedule, const ModelRecord& made_for, const Source& source,
                                   const ExportOptions& options) {
  const Format format = options.format;
  const std::string who = receiver(format);
  SigmaList list = sigmas_of(schedule, source);
  const double last_sigma = list.values.back();
  // A list that stops short keeps all its values, and gains the receiver's last step.
  const bool gains_step = ends_early(list, source) && (ends_at_zero(format, source) || format == Format::Timesteps);
  if (gains_step) list.values.push_back(0);
  const Schedule received = apply_receiver_rules(list, schedule.solver, schedule, source, format);
  const Match run = match(received, source, format);

  Export result = write_list(run, received, made_for, source, options);
  const auto add_note = [&](bool applies, const auto&... parts) {
    if (applies) result.notes.push_back(text(parts...));
  };
  add_note(std::abs(run.list.values.back() - last_sigma) > kSamePlan, "The preview ends at sigma ", last_sigma,
           ", and ", who, gains_step ? " takes one more step, to " : " ends at ", run.list.values.back(), '.');
  add_note(format == Format::Timesteps, "Each sigma is rounded to the nearest whole timestep.");
  add_note(received.whole_timesteps && !rounds_to_timesteps(schedule, source), who,
           " rounds each time to a whole timestep, which the preview did not.");
  add_note(schedule.whole_timesteps && !received.whole_timesteps && format != Format::Timesteps,
           "The preview rounded each time to a whole timestep, which ", who, " does not.");
  const double ratio = noise_ratio(run, source, format);
  add_note(std::abs(ratio - 1) > kSameNoise, "In ", who, ", sampling starts from ", ratio,
           " times the preview's noise.");
  return result;
}

Schedule nearest_list(const Schedule& schedule, const Source& source, Format format) {
  const std::vector<Solver> solvers = solvers_of(format, schedule, source);
  const bool offered = std::ranges::count(solvers, schedule.solver.kind, &Solver::kind) > 0;
  SigmaList list = sigmas_of(schedule, source);
  // Euler makes one call a step, so it takes more steps to spend the same calls.
  if (!offered) list = resampled(list, schedule.nfe);
  const Solver solver = offered ? schedule.solver : Solver();
  Schedule nearest = apply_receiver_rules(list, solver, schedule, source, format);
  double ratio = noise_ratio(match(nearest, source, format), source, format);
  if (std::abs(ratio - 1) > kNearNoise && !schedule.path.is_linear()) {
    // A curved path may start below the highest sigma. The receiver's noise is right at the highest.
    list.values[0] = sigma_at(source.first_level(), list.space);
    nearest = apply_receiver_rules(list, solver, schedule, source, format);
    ratio = noise_ratio(match(nearest, source, format), source, format);
  }
  if (std::abs(ratio - 1) > kSameNoise && std::abs(ratio - 1) <= kNearNoise) {
    // Only a refinement can make the preview start from the receiver's noise.
    const Plan plan = compile(nearest, source);
    nearest.refinement = {plan, with_noise_times(ratio, plan)};
  }
  return nearest;
}

}  // namespace flowcurve
