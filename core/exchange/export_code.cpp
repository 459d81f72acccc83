#include "core/exchange/export_code.h"

#include <regex>

#include "core/base/files.h"
#include "core/base/locations.h"
#include "core/exchange/model_record.h"
#include "core/exchange/schedule_json.h"
#include "core/exchange/sigma_list.h"
#include "core/schedule/compile.h"
#include "core/schedule/program.h"

namespace flowcurve {
namespace {

/// JSON's strings, numbers and lists are Python's too, so a name cannot become code.
std::string constant(std::string_view name, const Json& value) {
  if (value.is_boolean()) return text(name, " = ", value.get<bool>() ? "True" : "False", '\n');
  return text(name, " = ", value.is_null() ? "None\n" : format_json(value));
}

Json to_json(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

std::string format_record_constants(const ModelRecord& made_for) {
  return constant("MODEL", describe(made_for)) + constant("SHAPE", made_for.shape) +
         constant("GUIDANCE", to_json(made_for.guidance));
}

Json list_call_sigmas(const Plan& plan, const Source& source) {
  Json sigmas = Json::array();
  for (const double level : plan.levels) sigmas.push_back(sigma_at(level, source.space()));
  return sigmas;
}

/// What the host's noise schedule must agree with: the kind, and pairs of a time and its sigma, from noise to data.
std::string format_host_constants(const Plan& plan, const Source& source) {
  std::vector<double> levels = plan.levels;
  levels.insert(levels.begin(), source.first_level());
  levels.push_back(source.last_level());
  Json table = Json::array();
  for (const double level : levels) table.push_back({source.time(level), sigma_at(level, source.space())});
  return constant("KIND", kSourceKinds.of(source.convention().kind)) + constant("NOISE_TABLE", table);
}

/// The template, with `constants` in place of the example between its two marks.
std::string filled(const std::string& name, const std::string& constants) {
  const auto file = data_folder() / "resources/templates" / name;
  const std::string code = read_file(file, 1 << 20);
  const std::string opening = "# The schedule.\n";
  const std::size_t begin = code.find(opening);
  const std::size_t end = code.find("# End of the schedule.\n", begin);
  if (end == std::string::npos) throw std::runtime_error(file.string() + ": has no place for the schedule");
  return code.substr(0, begin + opening.size()) + constants + code.substr(end);
}

/// For code that calls the bare network. Integer times are written as integers, which gives them that type in PyTorch.
std::string network_constants(const Plan& plan, const Source& source) {
  const Program program = lower(plan, source);
  Json times = Json::array();
  for (const double time : program.times)
    times.push_back(source.takes_integer_time() ? Json(std::lround(time)) : Json(time));
  return constant("WEIGHTS", program.inputs) + constant("TIMES", times);
}

std::string comfyui_constants(const Schedule& schedule, const Plan& plan, const Source& source) {
  const bool is_vp = source.convention().kind == SourceKind::Vp;
  for (int call = 0; is_vp && call < plan.calls(); ++call) {
    if (const double level = plan.levels[call]; std::abs(level - source.on_timestep(level)) > 1e-7) {
      throw Unfit(text("ComfyUI tells this kind of model whole timesteps only, but call ", call + 1, " is at timestep ",
                       source.time(level)));
    }
  }
  const SigmaList states = sigmas_of(schedule, source);
  const double top_sigma = source.is_flow() ? 1 : sigma_at(source.first_level(), SigmaSpace::Ve);
  // A path may move the first state, but only a list starts from less noise than the model's largest.
  const double start_sigma = schedule.steps.kind == Spacing::Sigmas ? states.values.front() : top_sigma;
  const bool complete = schedule.steps.kind != Spacing::Sigmas || !ends_early(states, source);
  return constant("WEIGHTS", plan.weights) + constant("SIGMAS", list_call_sigmas(plan, source)) +
         constant("START_SIGMA", start_sigma) + constant("END_SIGMA", complete ? 0.0 : states.values.back()) +
         constant("NOISE_SCALE", source.prior()) + constant("REFINED", schedule.refined());
}

Json make_plan_json(const Plan& plan, const ModelRecord& made_for) {
  Json json = plan_json(plan);
  json["model"] = describe(made_for);
  if (!made_for.shape.empty()) json["shape"] = made_for.shape;
  if (made_for.guidance) json["guidance"] = *made_for.guidance;
  return json;
}

std::string import_line(const std::string& module, const std::string& name) {
  static const std::regex kIdentifier("[A-Za-z_][A-Za-z0-9_]*");
  static const std::regex kTaken(
      "False|None|True|and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|"
      "if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield|torch|diffusers");
  if (std::regex_match(module, kIdentifier) && !std::regex_match(module, kTaken))
    return text("from ", module, " import ", name, '\n');
  std::string file = format_json(module + ".py");
  file.pop_back();
  return text("import runpy\n", name, " = runpy.run_path(", file, ")[\"", name, "\"]\n");
}

}  // namespace

Export export_code(const Preset& preset, const Source& source, const ExportOptions& options) {
  const Plan plan = compile(preset.schedule, source);
  ModelRecord made_for = resolve_record(preset);
  made_for.convention = source.convention();
  if (options.format == Format::Plan) {
    return {format_json(make_plan_json(plan, made_for)),
            "# denoise(y, u) is the model's data estimate for y = u * data + (1 - u) * noise.\n"
            "# It applies the plan's \"guidance\", if there is one.\n"
            "terms = [noise]\n"
            "for level, row in zip(plan[\"levels\"], plan[\"weights\"]):\n"
            "    terms.append(denoise(sum(w * term for w, term in zip(row, terms)), level))\n"
            "sample = sum(w * term for w, term in zip(plan[\"weights\"][-1], terms))\n"};
  }
  const std::string header = constant("NAME", preset.name) + format_record_constants(made_for);
  if (options.format == Format::Comfyui) {
    return {
        filled("comfyui_node.py",
               header + comfyui_constants(preset.schedule, plan, source) + format_host_constants(plan, source)),
        text("Put the file in ComfyUI/custom_nodes and restart ComfyUI.\n"
             "Add the node from sampling > custom_sampling > samplers.\n"
             "Connect its two outputs to the sampler and the sigmas of SamplerCustom.\n",
             made_for.guidance ? text("Its own cfg, ", *made_for.guidance, " by default, replaces SamplerCustom's.\n")
                               : "")};
  }
  const std::string constants = header + network_constants(plan, source);
  if (options.format == Format::Pytorch) {
    const bool guided = made_for.guidance.value_or(1) != 1;
    return {filled("pytorch_sampler.py", constants),
            text(import_line(options.module, "sample"), "samples = sample(lambda x, t: network(x, t",
                 guided ? ", label" : "", "), torch.randn(shape)",
                 guided ? ",\n                 unconditional=lambda x, t: network(x, t, null_label)" : "", ")\n")};
  }
  Json sigmas = list_call_sigmas(plan, source);
  sigmas.push_back(0.0);
  return {filled("diffusers_scheduler.py", constants + constant("SIGMAS", sigmas) +
                                               constant("EMBEDDED_GUIDANCE", to_json(made_for.embedded_guidance)) +
                                               constant("PREDICTS", kPredictions.of(source.convention().predicts)) +
                                               format_host_constants(plan, source)),
          import_line(options.module, "attach") +
              text("attach(pipe)\nimages = pipe(..., num_inference_steps=", plan.calls(), ").images\n")};
}

}  // namespace flowcurve
