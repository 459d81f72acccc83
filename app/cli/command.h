#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "core/base/json.h"
#include "core/model/model.h"
#include "core/sampling/inputs.h"

namespace flowcurve::cli {

/// The options that every command takes.
struct Common {
  bool json = false;
  std::string device = "auto";
  std::uint64_t seed = 0;
};

/// What a command has to say: `json` with --json, and else `text`.
struct Report {
  Json json = Json::object();
  std::string text;
  int status = 0;
};

/// A command declares its options in its constructor, which takes the CLI::App of the command.
class Command {
 public:
  virtual ~Command() = default;
  virtual Report run(const Common& common) = 0;
};

struct Entry {
  std::string summary;
  std::function<std::unique_ptr<Command>(CLI::App&)> make;
};
std::map<std::string, Entry>& commands();

/// Each command's file adds itself with `const bool kAdded = add_command<Sample>("sample", "...")`.
template <class Kind>
bool add_command(const std::string& name, const std::string& summary) {
  return commands().emplace(name, Entry{summary, [](CLI::App& app) { return std::make_unique<Kind>(app); }}).second;
}

/// An option whose value is one of an enumeration's names.
template <class Enum, std::size_t N>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Enum& value, const Names<Enum, N>& names,
                        const std::string& help) {
  const auto take = [&value, &names, flag](const std::string& name) { value = names.parse(name, flag); };
  return app.add_option_function<std::string>(flag, take, help + ": " + names.listed())->default_str(names.of(value));
}

struct ModelOptions {
  std::string file;
  std::string card;

  /// Adds --card too, and returns the model's option.
  CLI::Option* add_to(CLI::App& app, const std::string& flag = "--model");
  [[nodiscard]] ModelPtr load(const Common& common) const;
  /// Refuses an output that cannot be written, or would take the place of a model, its card or another input.
  void check_output(const std::string& out, std::vector<std::filesystem::path> inputs) const;
};

/// An object's members, one a line, for people.
std::string tabulate(const Json& object);

/// --labels and --guidance.
struct PromptingOptions {
  std::vector<std::int64_t> labels;
  std::optional<double> guidance;

  void add_to(CLI::App& app);
  /// The guidance is --guidance, else the one that `presets` share, else the card's. Throws InputError if they differ.
  [[nodiscard]] Prompting resolve(const Model& model, std::span<const Preset> presets) const;
};

/// Prints a note on standard error if the preset in `file` was made for another model, and adds it to `report`.
void report_mismatch(const std::string& file, const Preset& preset, const ModelRecord& model, Report& report);

}  // namespace flowcurve::cli
