#pragma once

#include <memory>

#include "core/evaluation/clouds.h"
#include "core/evaluation/evaluate.h"
#include "core/evaluation/reference_set.h"
#include "core/training/distance.h"

namespace flowcurve {

/// A mean and its standard error, by Welford's update.
class Mean {
 public:
  void add(double value);
  [[nodiscard]] Reading reading(std::string key, std::string title) const;

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// What is kept of one sampler's samples.
struct Tally {
  Mean distance, alignment, overlap, score;
  Moments moments;
  std::optional<CloudMatch> clouds;
};

/// The networks and the reference that all samplers are measured with.
class Gauges {
 public:
  /// Reads the reference, which `watch` follows.
  Gauges(ModelPtr model, EvaluateOptions options, const Watch& watch);

  [[nodiscard]] const ModelPtr& model() const { return model_; }
  [[nodiscard]] const EvaluateOptions& options() const { return options_; }
  [[nodiscard]] bool need_teacher() const;
  [[nodiscard]] const std::vector<std::string>& notes() const { return reference_.notes; }
  [[nodiscard]] std::int64_t feature_count() const { return features_ ? features_->size : 0; }

  /// In each block the teacher's samples come first, where they are needed.
  void add_teacher(Tally& tally, const Batch& targets, const Inputs& inputs, const Watch& watch);
  void add(Tally& tally, const Batch& samples, const Batch& targets, const Inputs& inputs, const Watch& watch) const;

  [[nodiscard]] Readings read(const Tally& tally, const Tally& teacher) const;

 private:
  void look(Tally& tally, const Batch& samples, const Inputs& inputs, bool match, const Watch& watch) const;
  [[nodiscard]] bool against_teacher() const { return options_.reference.empty(); }
  [[nodiscard]] bool shows(View view) const { return model_->card().view == view; }
  [[nodiscard]] bool looks_at_samples() const {
    return features_ || scorer_ || shows(View::Points) || shows(View::Layout);
  }

  ModelPtr model_;
  EvaluateOptions options_;
  std::optional<Distance> distance_;
  std::optional<Features> features_;
  Scorer scorer_;
  ReferenceSet reference_;
};

}  // namespace flowcurve
