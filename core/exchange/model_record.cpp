#include "core/exchange/model_record.h"

#include <algorithm>

#include "core/exchange/conventions.h"

namespace flowcurve {
namespace {

const ModelFamily* find_family(std::string_view name) {
  const auto found = std::ranges::find(get_families(), name, &ModelFamily::name);
  return found == get_families().end() ? nullptr : &*found;
}

/// Whether the same steps mean the same noise levels to both.
bool has_same_levels(const Convention& a, const Convention& b) {
  const Source first(a), second(b);
  return a.kind == b.kind && first.first_level() == second.first_level() && first.last_level() == second.last_level();
}

}  // namespace

std::span<const ModelFamily> get_families() {
  static const std::vector<ModelFamily> kFamilies = [] {
    const Convention flow = usual_convention(SigmaSpace::Flow), stable_diffusion = usual_convention(SigmaSpace::Ve);
    Convention v_prediction = stable_diffusion;
    v_prediction.predicts = Prediction::V;
    return std::vector<ModelFamily>{{"flux", "Flux", flow},
                                    {"flux2", "Flux 2", flow},
                                    {"sd3", "Stable Diffusion 3", flow},
                                    {"wan", "Wan", flow},
                                    {"qwen-image", "Qwen-Image", flow},
                                    {"z-image", "Z-Image", flow},
                                    {"ltx", "LTX-Video", flow},
                                    {"sana", "Sana", flow},
                                    {"lumina2", "Lumina 2", flow},
                                    {"sdxl", "SDXL", stable_diffusion},
                                    {"sd15", "Stable Diffusion 1.5", stable_diffusion},
                                    {"sd2-v", "Stable Diffusion 2 (v)", v_prediction},
                                    {"ddpm", "DDPM and DiT", {.predicts = Prediction::Noise, .kind = SourceKind::Vp}}};
  }();
  return kFamilies;
}

ModelRecord make_family_record(std::string_view name) {
  if (const ModelFamily* family = find_family(name)) return {.convention = family->convention, .family = family->name};
  std::string known;
  for (const ModelFamily& family : get_families()) known += ' ' + family.name;
  refuse("no model family is named ", quote(name), "; there are:", known);
}

ModelRecord make_model_record(const Card& card, const std::string& hash) {
  return {card.name, hash, card.convention, card.shape, card.guidance, card.embedded_guidance};
}

ModelRecord resolve_record(const Preset& preset) {
  ModelRecord record = preset.model.value_or(ModelRecord());
  if (const ModelFamily* family = find_family(record.family); family && !record.convention)
    record.convention = family->convention;
  if (!record.convention) record.convention = usual_convention(preset.schedule);
  if (preset.training && !record.guidance) record.guidance = preset.training->guidance;
  return record;
}

double get_default_guidance(std::optional<double> recorded, const Card& card) {
  return card.supports_guidance() ? recorded.value_or(card.guidance.value_or(1)) : 1;
}

std::string get_title(const ModelRecord& record) {
  if (const ModelFamily* family = find_family(record.family)) return family->title;
  if (!record.name.empty()) return record.name.substr(0, 80);
  if (record.convention == usual_convention(SigmaSpace::Flow)) return "Flux, SD3 or Wan";
  return record.convention == usual_convention(SigmaSpace::Ve) ? "SD 1.5 or SDXL" : "an unnamed model";
}

std::string describe_details(const ModelRecord& record) {
  std::string details = record.convention ? describe(*record.convention) : "unknown parameterization";
  if (!record.shape.empty()) details += "; shape " + describe(record.shape);
  if (record.guidance) details += text("; guidance ", *record.guidance);
  if (record.embedded_guidance) details += text("; embedded guidance ", *record.embedded_guidance);
  return details;
}

std::string describe(const ModelRecord& record) { return text(get_title(record), " (", describe_details(record), ')'); }

std::optional<std::string> describe_mismatch(const Preset& preset, const ModelRecord& model) {
  if (!preset.model) return std::nullopt;
  const ModelRecord made_for = resolve_record(preset);
  const bool has_hashes = !made_for.hash.empty() && !model.hash.empty();
  const bool other_weights =
      has_hashes ? made_for.hash != model.hash : !made_for.name.empty() && made_for.name != model.name;
  const bool other_shape = !made_for.shape.empty() && !model.shape.empty() && made_for.shape != model.shape;
  const bool other_levels = preset.model->convention && !has_same_levels(*made_for.convention, *model.convention);
  if (!other_weights && !other_shape && !other_levels) return std::nullopt;
  return text("This preset was ", preset.training ? "trained" : "made", " for ", describe(made_for), ", not for ",
              has_hashes && made_for.name == model.name && other_weights ? "other weights named " : "", describe(model),
              '.');
}

}  // namespace flowcurve
