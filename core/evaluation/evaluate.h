#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/watch.h"
#include "core/model/model.h"
#include "core/sampling/inputs.h"
#include "core/schedule/plan.h"

namespace flowcurve {

inline constexpr std::int64_t kMaxScoredSamples = 10'000'000;
/// How many of the teacher's clouds samples are matched with.
inline constexpr std::int64_t kTeacherClouds = 256;

struct ScoreOptions {
  std::int64_t count = 256;
  std::uint64_t seed = 0;
  Prompting prompting;
  std::string distance = "auto";
  bool use_cache = true;
  std::filesystem::path own_cache;  ///< See PairRequest.
};

struct EvaluateOptions {
  /// The distance "none" leaves that measure out, and with it the teacher unless it is the reference.
  ScoreOptions score;
  /// Asks for a Fréchet distance; see `load_features`. A reference implies "auto", but for point clouds.
  std::string features;
  bool inception = false;           ///< The user's word that the features are Inception's.
  std::filesystem::path reference;  ///< Examples, or a .npz of `mu` and `sigma`. Empty means the teacher.
  std::filesystem::path scorer;
  std::vector<std::string> names;  ///< Of the plans, for an error in one of them.
};

struct Reading {
  std::string key;    ///< distance, frechet or fid, mmd, coverage, jsd, alignment, overlap or score.
  std::string title;  ///< As shown to people.
  double value = 0;
  std::optional<double> standard_error;
};
using Readings = std::vector<Reading>;

struct Evaluation {
  std::int64_t count = 0;  ///< Fewer than asked for after a stop.
  bool stopped = false;
  std::vector<Readings> plans;  ///< The same measures for each.
  Readings teacher;             ///< Those that say something of the teacher's own samples.
  std::vector<std::string> notes;
};

/// Every measure that the options and the model's view call for, on the same noise for each plan. Memory does not grow
/// with the count. A stop gives the result so far, or throws Cancelled if there is none.
Evaluation evaluate(const ModelPtr& model, const std::vector<Plan>& plans, const EvaluateOptions& options,
                    const Watch& watch = {});

class Gauges;
/// The same with networks and a reference that are loaded already.
Evaluation evaluate(Gauges& gauges, const std::vector<Plan>& plans, const Watch& watch);

/// Such as "0.1234 ± 0.0056".
std::string format_reading(const Reading& reading);

}  // namespace flowcurve
