#pragma once

#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "core/base/batch.h"

namespace flowcurve {

/// One sampler's samples, ready to draw. Shared between threads, so it never changes once made.
struct Side {
  Batch samples;
  Pixels pixels;                  ///< Image models only.
  std::vector<Batch> trail;       ///< The states on the way. Scatters only.
  std::int64_t fresh = 0;         ///< The samples after these are left over from an older schedule.
  std::vector<double> distances;  ///< To the teacher, for each fresh sample, once the teacher is known.

  [[nodiscard]] std::optional<double> mean_distance() const {
    if (distances.empty()) return {};
    return std::reduce(distances.begin(), distances.end()) / static_cast<double>(distances.size());
  }
};

using SidePtr = std::shared_ptr<const Side>;

/// How far a sampler's state is from the teacher's at one level: the root of the mean squared difference.
struct Departure {
  double level;
  double distance;
};

/// What the live preview knows so far of one request. Any side may be missing.
struct Frame {
  std::uint64_t request = 0;
  bool complete = false;       ///< Nothing more will come for this request.
  double seconds = 0;          ///< From the start of the work to its first samples.
  double seconds_for_all = 0;  ///< What all of the samples would take.
  SidePtr student;
  SidePtr untrained;
  SidePtr state;  ///< At the call asked for.
  SidePtr estimate;
  std::vector<Departure> departures;  ///< At each call, then at the sample.
  std::vector<Departure> untrained_departures;
};

}  // namespace flowcurve
