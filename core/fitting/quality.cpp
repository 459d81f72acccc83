#include "core/fitting/quality.h"

#include <algorithm>
#include <numbers>

#include "core/schedule/compile.h"

namespace flowcurve {
namespace {

constexpr std::int64_t kReferenceExamples = 10'000;

/// Spreads any first few picks evenly over all the examples, which often lie in the order of their labels.
std::int64_t spread(std::int64_t pick, std::int64_t count) {
  return static_cast<std::int64_t>(std::fmod(static_cast<double>(pick) * std::numbers::phi, 1) *
                                   static_cast<double>(count));
}

}  // namespace

QualityGauge::QualityGauge(ModelPtr start, const Course& course, const FitOptions& options, const Watch& watch)
    : start_(std::move(start)),
      course_(course),
      options_(options.quality),
      seed_(options.seed),
      features_(load_features(start_, options_.features)) {
  if (!options_.reference.empty()) {
    reference_ = read_reference(*start_, options_.reference, &features_, watch);
    return;
  }
  const Examples& examples = course.examples;
  const std::int64_t count = std::min(examples.count, kReferenceExamples);
  reference_.gaussian = summary(count, [&](std::int64_t first, std::int64_t size) {
    watch.check();
    Batch part;
    for (std::int64_t i = first; i < first + size; ++i) {
      const std::int64_t pick = i * examples.count / count;
      Batch example = examples.values.slice(pick, pick + 1);
      // The network learns the mirror images too.
      if (course.flips && i % 2 == 1) mirror(example.values, example.shape.back());
      part.append(example);
    }
    return part;
  });
}

Gaussian QualityGauge::summary(std::int64_t count, const std::function<Batch(std::int64_t, std::int64_t)>& part) const {
  const std::int64_t block = std::clamp<std::int64_t>((1 << 22) / elements(start_->decoded_shape()), 1, 1024);
  Moments moments;
  for (std::int64_t first = 0; first < count; first += block)
    moments.add(features_.of(decoded(*start_, part(first, std::min(block, count - first)))));
  return moments.gaussian();
}

Batch QualityGauge::sample(Learner& learner, int nfe, std::int64_t first, std::int64_t count,
                           const Watch& watch) const {
  Inputs inputs = make_inputs(course_.card, count, seed_, {}, NoiseUse::Validation, first);
  const Examples& examples = course_.examples;
  for (std::int64_t i = 0; i < count && !examples.labels.empty(); ++i)
    inputs.labels[i] = examples.labels[spread(first + i, examples.count)];
  return learner.sample(compile({.nfe = nfe}, Source(course_.card.convention)), inputs, watch);
}

void QualityGauge::measure(Learner& learner, QualityPoint& point, const Watch& watch) const {
  const auto distance = [&](int nfe) {
    const auto part = [&](std::int64_t first, std::int64_t count) { return sample(learner, nfe, first, count, watch); };
    return frechet_distance(summary(options_.samples, part), reference_.gaussian);
  };
  point.low = distance(options_.low_nfe);
  point.high = distance(options_.high_nfe);
}

Batch QualityGauge::glance(Learner& learner, std::int64_t count, const Watch& watch) const {
  return sample(learner, std::clamp(8, options_.low_nfe, options_.high_nfe), 0, count, watch);
}

}  // namespace flowcurve
