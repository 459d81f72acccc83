#include "core/evaluation/comparison_record.h"

#include <chrono>

#include "core/base/files.h"
#include "core/base/hash.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// A name as it is, and a file with its time of change, so that another file in its place is noticed.
std::string stamped(const fs::path& name) {
  std::error_code missing;
  const auto changed = fs::last_write_time(name, missing);
  if (missing) return name.string();
  // The epoch of format 1. That of the file clock is unspecified.
  constexpr std::chrono::sys_days kEpoch = std::chrono::year(2174) / 1 / 1;
  const std::chrono::nanoseconds offset = std::chrono::clock_cast<std::chrono::system_clock>(changed) - kEpoch;
  return text(name.filename(), ' ', offset.count());
}

/// All that a cell's scores depend on, apart from its row and its column.
Json settings_of(const Model& model, const ComparisonOptions& options) {
  const TrainOptions& training = options.training;
  const RunSettings& run = training.settings;
  const EvaluateOptions& evaluation = options.evaluation;
  return {{"model", model.hash()},
          {"card", std::to_string(hash_values(format_card(model.card())))},
          {"recipe", kRecipes.of(training.recipe)},
          {"distance", stamped(training.distance)},
          {"labels", training.prompting.labels},
          {"guidance", training.prompting.guidance},
          {"seed", training.seed},
          {"degree", training.degree},
          {"effort", training.effort},
          {"teacher-nfe", or_null(run.teacher_calls)},
          {"teacher-solver", kSolvers.of(run.teacher_solver)},
          {"pairs", or_null(run.pairs)},
          {"validation-pairs", or_null(run.validation_pairs)},
          {"epochs", or_null(run.epochs)},
          {"batch", or_null(run.batch)},
          {"rate", or_null(run.rate)},
          {"offset-rate", or_null(run.offset_rate)},
          {"count", evaluation.score.count},
          {"features", stamped(evaluation.features)},
          {"inception", evaluation.inception},
          {"reference", stamped(evaluation.reference)},
          {"scorer", stamped(evaluation.scorer)}};
}

}  // namespace

ComparisonRecord::ComparisonRecord(const fs::path& folder, const Model& model, const ComparisonOptions& options)
    : file_(folder / "comparison.json"),
      json_{{"format", 1}, {"settings", settings_of(model, options)}, {"cells", Json::array()}} {
  std::error_code failure;
  fs::create_directories(folder / "presets", failure);
  if (failure) throw FileError(folder, "cannot hold a comparison: " + failure.message());
  check_writable(file_);
  if (!fs::exists(file_)) return;
  blaming(file_, [&] {
    const Json found = parse_json(read_file(file_, kMaxJsonBytes));
    const Field root(found);
    check_format(root, "comparison");
    const Field stored_settings = root["settings"];
    const Json& earlier = stored_settings.json();
    // As they are stored, which mends a file name that is not UTF-8.
    const Json settings = parse_json(format_json(json_["settings"]));
    for (const auto& [key, value] : settings.items()) {
      if (!earlier.contains(key) || earlier[key] != value)
        refuse("is a comparison with another setting of \"", key, "\"; repeat its settings, or choose another folder");
    }
    for (const Field& cell : root["cells"].items()) json_["cells"].push_back(cell.json());
  });
}

bool ComparisonRecord::recall(const std::string& key, Cell& cell) const {
  return blaming(file_, [&] {
    for (const Json& entry : json_["cells"]) {
      const Field kept(entry, "cells");
      if (kept["key"].string() != key) continue;
      cell.seconds = kept["seconds"].number();
      cell.note = kept["note"].string();
      for (const Field& reading : kept["readings"].items()) {
        Reading& read = cell.readings.emplace_back();
        read.key = reading["key"].string();
        read.title = reading["title"].string();
        read.value = reading["value"].number();
        if (const auto error = reading.find("standard_error")) read.standard_error = error->number();
      }
      return true;
    }
    return false;
  });
}

void ComparisonRecord::keep(const std::string& key, const Cell& cell) {
  Json readings = Json::array();
  for (const Reading& reading : cell.readings) {
    readings.push_back({{"key", reading.key},
                        {"title", reading.title},
                        {"value", reading.value},
                        {"standard_error", or_null(reading.standard_error)}});
  }
  json_["cells"].push_back({{"key", key}, {"seconds", cell.seconds}, {"note", cell.note}, {"readings", readings}});
  write_file(file_, format_json(json_));
}

}  // namespace flowcurve
