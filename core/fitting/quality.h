#pragma once

#include "core/evaluation/reference_set.h"
#include "core/fitting/history.h"
#include "core/fitting/learner.h"

namespace flowcurve {

/// Measures a learner by the Fréchet distance of its Euler samples from real data, always on the same noise.
class QualityGauge {
 public:
  /// The course must outlive it.
  QualityGauge(ModelPtr start, const Course& course, const FitOptions& options, const Watch& watch);

  /// What the distance is measured in, such as "perceptual".
  [[nodiscard]] const std::string& features() const { return features_.name; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return reference_.notes; }

  /// Fills in the point's two distances.
  void measure(Learner& learner, QualityPoint& point, const Watch& watch) const;
  /// The first few samples, at an NFE between the two.
  Batch glance(Learner& learner, std::int64_t count, const Watch& watch) const;

 private:
  [[nodiscard]] Batch sample(Learner& learner, int nfe, std::int64_t first, std::int64_t count,
                             const Watch& watch) const;
  [[nodiscard]] Gaussian summary(std::int64_t count,
                                 const std::function<Batch(std::int64_t, std::int64_t)>& part) const;

  ModelPtr start_;
  const Course& course_;
  QualityOptions options_;
  std::uint64_t seed_;
  Features features_;
  ReferenceSet reference_;
};

}  // namespace flowcurve
