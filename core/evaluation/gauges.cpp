#include "core/evaluation/gauges.h"

#include <cmath>

#include "core/base/range.h"
#include "core/evaluation/layouts.h"
#include "core/sampling/sampler.h"

namespace flowcurve {
namespace {

constexpr std::int64_t kInceptionFeatures = 2048;

}  // namespace

void Mean::add(double value) {
  const double deviation = value - mean_;
  mean_ += deviation / ++count_;
  squares_ += deviation * (value - mean_);
}

Reading Mean::reading(std::string key, std::string title) const {
  return {std::move(key), std::move(title), mean_, std::sqrt(squares_ / (count_ - 1) / count_)};
}

Gauges::Gauges(ModelPtr model, EvaluateOptions options, const Watch& watch)
    : model_(std::move(model)), options_(std::move(options)) {
  check_range("the count", options_.score.count, 2, kMaxScoredSamples);
  if (options_.score.distance != "none") distance_.emplace(model_, options_.score.distance);
  if (!options_.features.empty() || (!against_teacher() && !shows(View::Points)))
    features_ = load_features(model_, options_.features.empty() ? "auto" : options_.features);
  if (options_.inception && feature_count() != kInceptionFeatures)
    refuse("an FID needs Inception's ", kInceptionFeatures, " features, and there are ", feature_count());
  if (!options_.scorer.empty()) scorer_ = load_scorer(model_, options_.scorer);
  if (!against_teacher())
    reference_ = read_reference(*model_, options_.reference, features_ ? &*features_ : nullptr, watch);
  if (!distance_ && !looks_at_samples())
    refuse("nothing is left to measure: give a distance, features, a reference or a scorer");
}

bool Gauges::need_teacher() const { return distance_ || (against_teacher() && (features_ || shows(View::Points))); }

void Gauges::look(Tally& tally, const Batch& samples, const Inputs& inputs, bool match, const Watch& watch) const {
  if (!looks_at_samples()) return;
  const Batch shown = decoded(*model_, samples);
  if (features_) tally.moments.add(features_->of(shown));
  if (scorer_) {
    const Batch scores = scorer_(shown, inputs.labels);
    for (const float score : scores.values) tally.score.add(score);
  }
  if (shows(View::Points) && reference_.clouds && match) {
    if (!tally.clouds) tally.clouds.emplace(model_, reference_.clouds);
    tally.clouds->add(shown, watch);
  }
  for (std::int64_t i = 0; shows(View::Layout) && i < samples.count(); ++i) {
    tally.alignment.add(alignment(model_->card(), samples[i]));
    tally.overlap.add(overlap(model_->card(), samples[i]));
  }
}

void Gauges::add_teacher(Tally& tally, const Batch& targets, const Inputs& inputs, const Watch& watch) {
  if (shows(View::Points) && against_teacher() && !reference_.clouds)
    reference_.clouds =
        std::make_shared<Batch>(decoded(*model_, targets.slice(0, std::min(targets.count(), kTeacherClouds))));
  look(tally, targets, inputs, !against_teacher(), watch);
}

void Gauges::add(Tally& tally, const Batch& samples, const Batch& targets, const Inputs& inputs,
                 const Watch& watch) const {
  look(tally, samples, inputs, true, watch);
  if (!distance_) return;
  for (const double value : distance_->between(samples, targets)) {
    if (!std::isfinite(value))
      throw NotFinite(text("the distance ", distance_->name(), " is not finite for these samples"));
    tally.distance.add(value);
  }
}

Readings Gauges::read(const Tally& tally, const Tally& teacher) const {
  const bool of_teacher = &tally == &teacher;
  Readings readings;
  if (distance_ && !of_teacher)
    readings.push_back(
        tally.distance.reading("distance", text("Distance (", get_distance_title(distance_->name()), ")")));
  if (features_ && !(of_teacher && against_teacher())) {
    const double value = frechet_distance(tally.moments.gaussian(),
                                          against_teacher() ? teacher.moments.gaussian() : reference_.gaussian);
    readings.push_back(options_.inception ? Reading{"fid", "FID", value}
                                          : Reading{"frechet", text("Fréchet (", features_->name, ")"), value});
  }
  if (tally.clouds) {
    readings.push_back({"mmd", "MMD", tally.clouds->minimum_matching_distance()});
    readings.push_back({"coverage", "Coverage", tally.clouds->coverage()});
    readings.push_back({"jsd", "JSD", tally.clouds->divergence()});
  }
  if (shows(View::Layout)) {
    readings.push_back(tally.alignment.reading("alignment", "Alignment"));
    readings.push_back(tally.overlap.reading("overlap", "Overlap"));
  }
  if (scorer_)
    readings.push_back(tally.score.reading("score", text("Score (", options_.scorer.filename().string(), ")")));
  return readings;
}

}  // namespace flowcurve
