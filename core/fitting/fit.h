#pragma once

#include <functional>
#include <stop_token>

#include "core/fitting/history.h"
#include "core/fitting/options.h"
#include "core/sampling/sampler.h"

namespace flowcurve {

enum class FitStage { Reading, Training, Measuring };

/// A run as it stands, or as it ended.
struct FitReport {
  Card card;
  std::string device;
  std::string features;  ///< What quality is measured in.
  std::int64_t examples = 0;
  std::int64_t weights = 0;
  std::vector<std::string> notes;  ///< Among them each file that could not be read.
  History history;
  double step_seconds = 0;  ///< The median of the latest steps, without measuring and saving.
  bool stopped = false;
  std::vector<double> variation;  ///< For the error account, once the run is complete.
};

struct FitUpdate {
  FitStage stage;
  double fraction;  ///< Of the data while reading, and of this run's steps after that.
  const FitReport& report;
  const Preview* samples;  ///< Null unless there are new ones.
};

/// Trains a flow network under a velocity profile. The model, with its weights averaged, and a checkpoint are saved
/// as it goes, at its end and on a stop. A stop before the first step throws Cancelled and writes nothing.
/// `listen` is called on the working thread.
FitReport fit(const FitOptions& options, const std::stop_token& stop = {},
              const std::function<void(const FitUpdate&)>& listen = {});

}  // namespace flowcurve
