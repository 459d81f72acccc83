#include "core/exchange/preset.h"

#include <limits>

#include "core/base/files.h"
#include "core/base/outputs.h"
#include "core/exchange/convention_json.h"
#include "core/exchange/schedule_json.h"

namespace flowcurve {
namespace {

ModelRecord read_model(const Field& field) {
  if (field.json().is_string()) return {.name = field.string()};
  ModelRecord model;
  if (const auto name = field.find("name")) model.name = name->string();
  if (const auto hash = field.find("hash")) model.hash = hash->string();
  if (field.find("predicts")) model.convention = read_convention(field);
  if (const auto shape = field.find("shape")) model.shape = read_shape(*shape);
  if (const auto family = field.find("family")) model.family = family->string();
  model.guidance = read_guidance(field, "guidance");
  model.embedded_guidance = read_guidance(field, "embedded_guidance");
  return model;
}

TrainingRecord read_training(const Field& field) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  TrainingRecord record{.method = field["method"].string(),
                        .recipe = field["recipe"].string(),
                        .target = field["target"].string(),
                        .distance = field["distance"].string(),
                        .seed = static_cast<std::uint64_t>(field["seed"].integer(0, kLargest)),
                        .guidance = field["guidance"].number(),
                        .validation_pairs = static_cast<int>(field["validation_pairs"].integer(0, 1 << 30)),
                        .distance_before = field["distance_before"].number(),
                        .distance_after = field["distance_after"].number()};
  for (const Field& label : field["labels"].items()) record.labels.push_back(label.integer(-1, 1 << 30));
  return record;
}

Json known_json(const Preset& preset) {
  Json json = {{"format", 1}, {"name", preset.name}};
  write_schedule(preset.schedule, json);
  if (const auto& model = preset.model) {
    json["model"] = {{"name", model->name}, {"hash", model->hash}};
    if (model->convention) write_convention(*model->convention, json["model"]);
    if (!model->family.empty()) json["model"]["family"] = model->family;
    if (!model->shape.empty()) json["model"]["shape"] = model->shape;
    if (model->guidance) json["model"]["guidance"] = *model->guidance;
    if (model->embedded_guidance) json["model"]["embedded_guidance"] = *model->embedded_guidance;
  }
  if (const auto& record = preset.training) {
    json["training"] = {{"method", record->method},
                        {"recipe", record->recipe},
                        {"target", record->target},
                        {"distance", record->distance},
                        {"seed", record->seed},
                        {"guidance", record->guidance},
                        {"labels", record->labels},
                        {"validation_pairs", record->validation_pairs},
                        {"distance_before", record->distance_before},
                        {"distance_after", record->distance_after}};
  }
  return json;
}

/// What `document` has, at any depth, that `known` does not.
Json leftovers(const Json& document, const Json& known) {
  Json rest = Json::object();
  for (const auto& [key, value] : document.items()) {
    if (!known.contains(key)) {
      rest[key] = value;
    } else if (value.is_object() && known[key].is_object()) {
      if (Json inner = leftovers(value, known[key]); !inner.empty()) rest[key] = inner;
    }
  }
  return rest;
}

void restore(const Json& unknown, Json& json) {
  for (const auto& [key, value] : unknown.items()) {
    if (!json.contains(key))
      json[key] = value;
    else if (value.is_object() && json[key].is_object())
      restore(value, json[key]);
  }
}

/// Parts that an edit can remove. What was unknown inside them goes with them.
constexpr std::array kOptionalParts{"free_ends_nfe", "time_offsets", "whole_timesteps",
                                    "refinement",    "model",        "training"};

}  // namespace

Preset parse_preset(std::string_view json) {
  const Json document = parse_json(json);
  const Field root(document);
  check_format(root, "preset");
  if (root.find("predicts") && !root.find("nfe")) refuse("is a model's card, not a preset");
  Preset preset{.schedule = read_schedule(root)};
  if (const auto name = root.find("name")) preset.name = name->string();
  if (const auto model = root.find("model")) preset.model = read_model(*model);
  if (const auto training = root.find("training")) preset.training = read_training(*training);
  Json known = known_json(preset);
  // A straight path is saved without the points that it may have been given by.
  known["path"]["alpha"] = known["path"]["sigma"] = nullptr;
  if (const Json unknown = leftovers(document, known); !unknown.empty()) preset.unknown = unknown.dump();
  return preset;
}

std::string format_preset(const Preset& preset) {
  validate(preset.schedule);
  Json json = known_json(preset);
  if (!preset.unknown.empty()) {
    Json unknown = Json::parse(preset.unknown);
    for (const char* part : kOptionalParts) {
      if (!json.contains(part)) unknown.erase(part);
    }
    restore(unknown, json);
  }
  return format_json(json);
}

Preset read_preset(const std::filesystem::path& file) {
  return blaming(file, [&] { return parse_preset(read_file(file, kMaxJsonBytes)); });
}

void write_preset(const std::filesystem::path& file, const Preset& preset) {
  write_output(file, format_preset(preset));
}

}  // namespace flowcurve
