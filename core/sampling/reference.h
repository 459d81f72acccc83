#pragma once

#include <functional>
#include <memory>

#include "core/sampling/frame.h"
#include "core/sampling/sampler.h"

namespace flowcurve {

/// The distance of each sample to its target. Any thread may call it.
using Measure = std::function<std::vector<double>(const Batch& samples, const Batch& targets)>;

/// The teacher's answer to some inputs, against which other samplers are shown and scored.
class Reference {
 public:
  /// Runs the teacher.
  Reference(const Model& model, const Inputs& inputs, Measure measure, const Watch& watch = {});
  /// The same answer under another measure.
  Reference(Reference other, Measure measure) : Reference(std::move(other)) { measure_ = std::move(measure); }

  [[nodiscard]] const SidePtr& side() const { return side_; }
  /// For the first samples of the same inputs.
  [[nodiscard]] std::vector<double> distances(const Batch& samples) const;
  /// For a trace of all of the inputs.
  [[nodiscard]] std::vector<Departure> departures(const Trace& trace) const;

 private:
  Measure measure_;
  SidePtr side_;
  double first_level_;
  double last_level_;
  std::vector<Batch> states_;  ///< At equal steps between those levels.
};

using ReferencePtr = std::shared_ptr<const Reference>;

}  // namespace flowcurve
