#pragma once

#include <optional>

#include "app/cli/command.h"
#include "core/base/outputs.h"

// What `export`, `import` and `new` share.
namespace flowcurve::cli {

inline CLI::Option* add_family_option(CLI::App& app, std::string& family) {
  std::string help = "The kind of model, without its weights:";
  for (const ModelFamily& known : get_families()) help += ' ' + known.name;
  return app.add_option("--family", family, help);
}

/// The model that a schedule is for. A card or a family is enough, so that the model need not be on this machine.
struct TargetModelOptions : ModelOptions {
  std::string family;

  void add_options(CLI::App& app) {
    CLI::Option* model = add_to(app);
    add_family_option(app, family)->excludes(model)->excludes("--card");
  }

  [[nodiscard]] std::optional<ModelRecord> find_record(const Common& common) const {
    if (!family.empty()) return make_family_record(family);
    if (!file.empty()) return load(common)->record();
    return card.empty() ? std::nullopt : std::optional(make_model_record(read_card(card)));
  }
};

inline void check_distinct(const std::string& out, const std::string& other_out) {
  if (same_file(out, other_out)) throw FileError(out, "is named for two outputs");
}

}  // namespace flowcurve::cli
