#pragma once

#include <string>
#include <vector>

#include "core/training/train.h"

namespace flowcurve {

/// The Bespoke solver under the distance at the end, where plain "bespoke" has its own loss.
inline constexpr std::string_view kBespokeStar = "bespoke-star";

/// The rows of a comparison. The untrained solver is always the first.
struct Lineup {
  std::vector<std::string> methods;  ///< Of kMethods, or kBespokeStar.
  std::vector<int> degrees;          ///< A Bézier path of each.
  std::vector<int> trained_at;       ///< A Bézier path that is trained at each of these NFEs and used at all.
  std::vector<Preset> presets;       ///< As they are, but for the solver and the NFE.
  bool profiles = false;
};

struct Contender {
  std::string name;
  std::string key;  ///< Safe in a file's name, and the same only for the same row.
  Schedule start;   ///< But for the solver and the NFE.
  std::optional<TrainOptions> training;
  std::optional<int> trained_at;
};

/// All that `Lineup::methods` may hold.
std::vector<std::string> comparable_methods();

/// Each row once. Throws InputError for a name or a number that makes none.
std::vector<Contender> contenders(const Lineup& lineup, const TrainOptions& shared);

}  // namespace flowcurve
