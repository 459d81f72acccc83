#include "app/cli/command.h"

#include <iomanip>
#include <iostream>

#include "core/base/locations.h"
#include "core/base/outputs.h"

namespace flowcurve::cli {

std::map<std::string, Entry>& commands() {
  static std::map<std::string, Entry> all;
  return all;
}

CLI::Option* ModelOptions::add_to(CLI::App& app, const std::string& flag) {
  CLI::Option* model = app.add_option(flag, file, "A .pt2 or TorchScript file, or a bundled model such as emoji-flow");
  app.add_option("--card", card, "The model's card, in place of the one beside or inside it");
  return model;
}

ModelPtr ModelOptions::load(const Common& common) const {
  return Model::load(find_model(file), {.device = common.device, .card_file = card});
}

void ModelOptions::check_output(const std::string& out, std::vector<std::filesystem::path> inputs) const {
  const std::filesystem::path model = find_model(file);
  inputs.insert(inputs.end(), {model, card});
  flowcurve::check_output(out, inputs);
  check_not_model_file(out);
}

std::string tabulate(const Json& object) {
  std::string lines;
  for (const auto& [key, value] : object.items()) {
    const std::string shown = value.is_string()         ? value.get<std::string>()
                              : value.is_number_float() ? text(std::setprecision(4), value.get<double>())
                                                        : value.dump();
    lines += text(std::left, std::setw(18), key, shown, '\n');
  }
  return lines;
}

void PromptingOptions::add_to(CLI::App& app) {
  app.add_option("--labels", labels, "Labels to take in turn, such as 0,2; by default all")->delimiter(',');
  app.add_option("--guidance", guidance, "Classifier-free guidance; by default the preset's, else the card's, else 1");
}

Prompting PromptingOptions::resolve(const Model& model, std::span<const Preset> presets) const {
  std::optional<double> recorded;
  for (const Preset& preset : presets) {
    const std::optional<double> own = resolve_record(preset).guidance;
    if (!guidance && model.card().supports_guidance() && own && recorded && own != recorded)
      refuse("the presets were made for the guidances ", *recorded, " and ", *own, "; choose one with --guidance");
    if (own) recorded = own;
  }
  const Prompting prompting{labels, guidance.value_or(get_default_guidance(recorded, model.card()))};
  blaming(model.file(), [&] { validate(prompting, model.card()); });
  return prompting;
}

void report_mismatch(const std::string& file, const Preset& preset, const ModelRecord& model, Report& report) {
  const auto mismatch = describe_mismatch(preset, model);
  if (!mismatch) return;
  const std::string note = text(file, ": ", *mismatch);
  std::cerr << note << '\n';
  report.json["notes"].push_back(note);
}

}  // namespace flowcurve::cli
