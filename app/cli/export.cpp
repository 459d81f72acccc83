#include "core/exchange/export.h"

#include <iostream>

#include "app/cli/exchange_options.h"
#include "core/base/files.h"
#include "core/exchange/conventions.h"
#include "core/schedule/compile.h"

namespace flowcurve::cli {
namespace {

class ExportCommand final : public Command {
 public:
  explicit ExportCommand(CLI::App& app) {
    app.add_option("--preset", preset_, "The schedule to export")->required();
    model_.add_options(app);
    add_choice(app, "--to", options_.format, kFormats, "The format")->required()->default_str("");
    app.add_option("--shift", options_.shift, "The receiving scheduler's own shift, which the list undoes");
    app.add_option("--nearest", nearest_,
                   "Export the closest schedule that the format holds, and save it as this preset");
    app.add_option("--out", out_, "The file to write; by default the text is printed");
  }

  Report run(const Common& common) override {
    if (!nearest_.empty()) model_.check_output(nearest_, {preset_});
    if (!out_.empty()) {
      model_.check_output(out_, {preset_});
      check_distinct(out_, nearest_);
      options_.module = std::filesystem::path(out_).stem();
    }
    Preset preset = read_preset(preset_);
    std::vector<std::string> notes;
    choose_model(preset, model_.find_record(common), notes);
    const Source source(*resolve_record(preset).convention);
    const Export result = blaming(preset_, [&] {
      if (!nearest_.empty()) take_nearest(preset, source, notes);
      return export_or_advise(preset, source);
    });
    if (!nearest_.empty()) write_preset(nearest_, preset);
    if (!out_.empty()) write_output(out_, result.text);

    notes.insert(notes.end(), result.notes.begin(), result.notes.end());
    for (const std::string& note : notes) std::cerr << note << '\n';
    Json json = {{"format", kFormats.of(options_.format)}, {"usage", result.usage}, {"notes", notes}};
    json[out_.empty() ? "text" : "out"] = out_.empty() ? result.text : out_;
    return {json, out_.empty() ? result.text : text("Wrote ", out_, ".\n\n", result.usage)};
  }

 private:
  /// A model that the user names sets the parameterization, and fills in what the preset does not record.
  static void choose_model(Preset& preset, const std::optional<ModelRecord>& given, std::vector<std::string>& notes) {
    ModelRecord record = resolve_record(preset);
    if (given) {
      if (const auto mismatch = describe_mismatch(preset, *given)) notes.push_back(*mismatch);
      if (!preset.training && !preset.schedule.refined()) {
        const std::optional<double> guidance = record.guidance;
        record = *given;
        if (guidance) record.guidance = guidance;
      }
      record.convention = given->convention;
      if (record.shape.empty() && record.hash == given->hash) record.shape = given->shape;
    } else if (!preset.model || (!preset.model->convention && preset.model->family.empty())) {
      notes.push_back(text("No model is given or recorded, so this is for ",
                           record.convention->kind == SourceKind::Linear ? "a flow such as SD3 or Flux."
                                                                         : "Stable Diffusion 1.5 or XL."));
    }
    preset.model = record;
  }

  /// Changes the preset to the one that is exported.
  void take_nearest(Preset& preset, const Source& source, std::vector<std::string>& notes) const {
    compile(preset.schedule, source);
    if (can_export(preset.schedule, source, {.format = options_.format, .require_exact = true})) return;
    const auto nearest = nearest_fitting(preset.schedule, source, options_.format);
    if (!nearest) return;
    notes.push_back(describe_changes(preset.schedule, *nearest, source));
    preset.schedule = *nearest;
    preset.training.reset();
  }

  /// A refusal names only the ways on that succeed.
  [[nodiscard]] Export export_or_advise(const Preset& preset, const Source& source) const {
    try {
      return export_schedule(preset, source, options_);
    } catch (const Unfit& unfit) {
      std::string formats;
      for (const Format format : {Format::Diffusers, Format::Comfyui, Format::Pytorch, Format::Plan}) {
        if (can_export(preset.schedule, source, {.format = format, .require_exact = true}))
          formats += text(formats.empty() ? "" : ", ", "--to ", kFormats.of(format));
      }
      const bool has_nearest = nearest_fitting(preset.schedule, source, options_.format).has_value();
      refuse(unfit.what(), ". Export it exactly with one of ", formats,
             has_nearest
                 ? text("; or train it under the receiver's rules with train --for ", kFormats.of(options_.format),
                        "; or save and export the closest schedule that fits with --nearest PRESET")
                 : "");
    }
  }

  std::string preset_;
  TargetModelOptions model_;
  ExportOptions options_;
  std::string nearest_;
  std::string out_;
};

const bool kAdded = add_command<ExportCommand>("export", "Write a preset as code or a list for another tool");

}  // namespace
}  // namespace flowcurve::cli
