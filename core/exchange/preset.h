#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/batch.h"
#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

namespace flowcurve {

/// The model that a preset was made for. It is a record only: no file is ever loaded because a preset names it.
struct ModelRecord {
  std::string name;
  std::string hash;
  std::optional<Convention> convention;  ///< Lets the preset be compiled without the model.
  Shape shape;                           ///< Of one sample; empty if it is not known.
  std::optional<double> guidance;        ///< Classifier-free.
  std::optional<double> embedded_guidance;
  std::string family;  ///< In place of a name and a hash, where no weights were involved.
  bool operator==(const ModelRecord&) const = default;
};

/// How a preset was trained, and its mean distance to the teacher on pairs that training did not fit.
struct TrainingRecord {
  std::string method;
  std::string recipe;
  std::string target;
  std::string distance;
  std::uint64_t seed = 0;
  double guidance = 1;
  std::vector<std::int64_t> labels;
  int validation_pairs = 0;
  double distance_before = 0;
  double distance_after = 0;
  bool operator==(const TrainingRecord&) const = default;
};

struct Preset {
  std::string name;
  Schedule schedule;
  std::optional<ModelRecord> model;
  std::optional<TrainingRecord> training;
  /// The keys that this version does not know, as JSON text, so that saving keeps them.
  std::string unknown;
  bool operator==(const Preset&) const = default;
};

/// Throws InputError unless the schedule is valid.
Preset parse_preset(std::string_view json);
std::string format_preset(const Preset& preset);

Preset read_preset(const std::filesystem::path& file);
/// Atomic.
void write_preset(const std::filesystem::path& file, const Preset& preset);

}  // namespace flowcurve
