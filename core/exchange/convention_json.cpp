#include "core/exchange/convention_json.h"

#include "core/base/range.h"
#include "core/schedule/profiles.h"

namespace flowcurve {
namespace {

void read_betas(const Field& path, Convention& convention) {
  const Field betas = path["betas"];
  if (betas.json().is_array()) {
    convention.betas = Betas::Listed;
    convention.listed_betas = betas.numbers();
    convention.steps = static_cast<int>(convention.listed_betas.size());
    const auto steps = path.find("steps");
    if (steps && steps->number() != convention.steps)
      refuse(steps->name(), " is ", steps->number(), ", but ", convention.steps, " betas are listed");
    return;
  }
  convention.betas = betas.choice(kBetas);
  convention.steps = static_cast<int>(path["steps"].integer(2, kMaxTimesteps));
  if (convention.betas == Betas::Cosine) return;
  convention.beta_start = path["beta_start"].number();
  convention.beta_end = path["beta_end"].number();
}

}  // namespace

Shape read_shape(const Field& field) {
  Shape shape;
  for (const Field& size : field.items()) {
    shape.push_back(size.integer(1, kMaxSampleElements));
    if (shape.size() > 6) refuse(field.name(), " has more than 6 dimensions");
    if (elements(shape) > kMaxSampleElements) refuse(field.name(), " has more than ", kMaxSampleElements, " values");
  }
  if (shape.empty()) refuse(field.name(), " is empty");
  return shape;
}

std::optional<double> read_guidance(const Field& object, const std::string& key) {
  const auto field = object.find(key);
  if (!field) return std::nullopt;
  check_range(field->name(), field->number(), -kMaxGuidance, kMaxGuidance);
  return field->number();
}

Convention read_convention(const Field& object) {
  const Field path = object["path"];
  Convention convention{.predicts = object["predicts"].choice(kPredictions), .kind = path["kind"].choice(kSourceKinds)};
  if (convention.kind == SourceKind::Edm) {
    convention.sigma_min = path["sigma_min"].number();
    convention.sigma_max = path["sigma_max"].number();
  }
  if (convention.kind == SourceKind::Vp) read_betas(path, convention);
  if (const auto time = object.find("time")) {
    const auto integer = time->find("integer");
    convention.time = {(*time)["noise"].number(), (*time)["data"].number(), integer && integer->boolean()};
  }
  if (const auto profile = object.find("profile")) {
    const Field pace = (*profile)["pace"];
    convention.profile = {pace.json().is_string() ? profile_named(pace.string()).pace : pace.numbers(),
                          (*profile)["takes"].choice(kTimeInputs)};
  }
  // Making a Source checks the numbers.
  return Source(convention).convention();
}

void write_convention(const Convention& convention, Json& object) {
  object["predicts"] = kPredictions.of(convention.predicts);
  Json path = {{"kind", kSourceKinds.of(convention.kind)}};
  if (convention.kind == SourceKind::Edm) {
    path["sigma_min"] = convention.sigma_min;
    path["sigma_max"] = convention.sigma_max;
  }
  if (convention.kind == SourceKind::Vp) {
    path["betas"] =
        convention.betas == Betas::Listed ? Json(convention.listed_betas) : Json(kBetas.of(convention.betas));
    if (convention.betas == Betas::Linear || convention.betas == Betas::ScaledLinear) {
      path["beta_start"] = convention.beta_start;
      path["beta_end"] = convention.beta_end;
    }
    path["steps"] = convention.steps;
  }
  object["path"] = path;
  if (const auto& time = convention.time)
    object["time"] = {{"noise", time->noise}, {"data", time->data}, {"integer", time->integer}};
  if (const TrainingProfile& profile = convention.profile; profile != TrainingProfile()) {
    const Profile* named = profile_of(profile.pace);
    object["profile"] = {{"pace", named ? Json(named->name) : Json(profile.pace)},
                         {"takes", kTimeInputs.of(profile.takes)}};
  }
}

}  // namespace flowcurve
