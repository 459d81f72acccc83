#include "core/sampling/reference.h"

#include <Eigen/Core>
#include <algorithm>

#include "core/base/batch_array.h"
#include "core/sampling/teacher.h"
#include "core/schedule/resampling.h"

namespace flowcurve {
namespace {

/// The state is smooth in the level, so a straight line between this many is far closer than any student.
constexpr int kKeptLevels = 33;

double root_mean_square(const Eigen::ArrayXf& values) {
  return values.cast<double>().matrix().norm() / std::sqrt(values.size());
}

}  // namespace

Reference::Reference(const Model& model, const Inputs& inputs, Measure measure, const Watch& watch)
    : measure_(std::move(measure)),
      first_level_(model.source().first_level()),
      last_level_(model.source().last_level()) {
  Lesson lesson = teach(model, inputs, {.levels = resampled(Curve{first_level_, last_level_}, kKeptLevels)}, watch);
  states_ = std::move(lesson.states);
  Side side{.fresh = inputs.count()};
  side.pixels = to_pixels(model, lesson.samples);
  side.samples = std::move(lesson.samples);
  if (model.card().view == View::Scatter) side.trail = states_;
  side_ = std::make_shared<Side>(std::move(side));
}

std::vector<double> Reference::distances(const Batch& samples) const {
  return measure_(samples, side_->samples.slice(0, samples.count()));
}

std::vector<Departure> Reference::departures(const Trace& trace) const {
  std::vector<Departure> departures;
  for (std::size_t k = 0; k < trace.levels.size(); ++k) {
    const double along = std::clamp((trace.levels[k] - first_level_) / (last_level_ - first_level_), 0.0, 1.0);
    const int before = std::min(static_cast<int>(along * (kKeptLevels - 1)), kKeptLevels - 2);
    const auto share = static_cast<float>(along * (kKeptLevels - 1) - before);
    const auto teacher = (1 - share) * array_of(states_[before]) + share * array_of(states_[before + 1]);
    departures.push_back({trace.levels[k], root_mean_square(array_of(trace.states[k]) - teacher)});
  }
  departures.push_back({last_level_, root_mean_square(array_of(trace.samples) - array_of(side_->samples))});
  return departures;
}

}  // namespace flowcurve
