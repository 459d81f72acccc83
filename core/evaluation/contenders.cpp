#include "core/evaluation/contenders.h"

#include "core/base/hash.h"
#include "core/base/range.h"
#include "core/schedule/profiles.h"

namespace flowcurve {
namespace {

TrainOptions options_for(const std::string& method, TrainOptions options) {
  const bool star = method == kBespokeStar;
  options.method = star ? Method::Bespoke : kMethods.parse(method, text("a method other than ", kBespokeStar));
  options.bespoke_loss = star ? BespokeLoss::Trajectory : BespokeLoss::Stepwise;
  if (!has_paper_recipe(options.method)) {
    options.recipe = Recipe::Fast;
    options.settings.rate = options.settings.offset_rate = std::nullopt;
  }
  return options;
}

}  // namespace

std::vector<std::string> comparable_methods() {
  std::vector<std::string> names(kMethods.all.begin(), kMethods.all.end());
  names.emplace(names.begin() + static_cast<int>(Method::Bespoke) + 1, kBespokeStar);
  return names;
}

std::vector<Contender> contenders(const Lineup& lineup, const TrainOptions& shared) {
  std::vector<Contender> rows{{"untrained", "untrained"}};
  const auto add = [&](Contender row) {
    if (std::ranges::count(rows, row.key, &Contender::key) == 0) rows.push_back(std::move(row));
  };
  for (const std::string& method : lineup.methods) {
    if (method == rows.front().key) continue;
    // Not among the braces: GCC 16.2 frees the members before it twice if it throws there.
    const TrainOptions options = options_for(method, shared);
    add({.name = method, .key = method, .training = options});
  }
  for (const int degree : lineup.degrees) {
    check_range("a degree", degree, 2, kMaxDegree);
    TrainOptions options = options_for("bezier", shared);
    options.degree = degree;
    add({.name = text("bezier, degree ", degree), .key = text("degree-", degree), .training = options});
  }
  for (const int nfe : lineup.trained_at) {
    validate(Schedule{.nfe = nfe});
    TrainOptions options = options_for("bezier", shared);
    options.target = Target::Curve;
    add({.name = text("bezier, trained at ", nfe), .key = text("at-", nfe), .training = options, .trained_at = nfe});
  }
  for (const Preset& preset : lineup.presets)
    add({preset.name, text("preset-", std::hex, hash_values(format_preset(preset))), preset.schedule});
  for (const Profile& profile : profiles()) {
    if (lineup.profiles) add({profile.name, "pace-" + profile.name, {.steps = {.pace = profile.pace}}});
  }
  return rows;
}

}  // namespace flowcurve
