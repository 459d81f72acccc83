#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/exchange/card.h"

namespace flowcurve {

inline constexpr std::int64_t kMaxFitSteps = 100'000'000;
inline constexpr int kMaxFitBatch = 16384;
inline constexpr int kMaxFitSide = 1024;
inline constexpr std::int64_t kMaxQualitySamples = 1'000'000;

/// What to do if the output or its checkpoint is there already.
enum class Existing { Refuse, Resume, Overwrite };

struct QualityOptions {
  std::int64_t every = 0;  ///< Steps between measurements; 0 makes ten in all.
  std::int64_t samples = 256;
  int low_nfe = 4;
  int high_nfe = 50;
  std::string features = "auto";
  std::filesystem::path reference;  ///< Held-out examples or their statistics. Empty means the training data.
};

struct FitOptions {
  std::filesystem::path data;
  std::filesystem::path out;
  std::filesystem::path model;     ///< To fine-tune. Empty starts the built-in network from nothing.
  std::filesystem::path card;      ///< The model's, or one that gives a new network its shape and view.
  std::optional<Card> model_card;  ///< Goes before every card of the model in a file.
  Existing existing = Existing::Refuse;
  std::string device = "auto";
  std::uint64_t seed = 0;

  Curve pace{0, 1};
  /// By default a new network takes the clock, as in the paper, and any other what it took before.
  std::optional<TimeInput> takes;
  int side = 32;  ///< Of a folder's pictures, for a new network.
  int width = 32;

  std::int64_t steps = 2000;
  int batch = 64;
  double rate = 0;  ///< 0 takes 0.002 for a new network, and 0.0002 to fine-tune.
  double average_decay = 0.999;
  bool flips = true;  ///< Pictures only.
  double save_seconds = 60;
  QualityOptions quality;
  int live_samples = 0;  ///< How many to show now and then.
};

/// Throws InputError for a number out of range.
void validate(const FitOptions& options);

}  // namespace flowcurve
