#pragma once

#include <memory>
#include <vector>

#include "core/base/watch.h"
#include "core/model/model.h"

namespace flowcurve {

/// Sets point clouds that arrive in blocks against a reference set, by the measures of Achlioptas et al. (2018).
class CloudMatch {
 public:
  /// The model gives the device, and the range that the grid of the divergence spans.
  CloudMatch(ModelPtr model, std::shared_ptr<const Batch> reference);

  void add(const Batch& clouds, const Watch& watch = {});

  /// The mean Chamfer distance from a reference cloud to its nearest sample.
  [[nodiscard]] double minimum_matching_distance() const;
  /// The share of reference clouds that are the nearest of some sample.
  [[nodiscard]] double coverage() const;
  /// The Jensen–Shannon divergence, in bits, of where the two sets' points lie on a grid of 28³.
  [[nodiscard]] double divergence() const;

 private:
  ModelPtr model_;
  std::shared_ptr<const Batch> reference_;
  std::vector<float> nearest_;
  std::vector<bool> matched_;
  std::vector<double> cells_;
};

}  // namespace flowcurve
