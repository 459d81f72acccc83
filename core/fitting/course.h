#pragma once

#include "core/evaluation/examples.h"
#include "core/fitting/options.h"
#include "core/model/model.h"

namespace flowcurve {

/// The data, and the card of the network that is to learn it.
struct Course {
  Card card;
  Examples examples;  ///< In the card's shape, and with the card's label numbers or none.
  bool flips = false;
};

/// `start` is the model to fine-tune, or null. Throws FileError if the data does not suit it.
Course plan_course(const Model* start, const FitOptions& options, const Watch& watch = {});

/// Turns left to right.
void mirror(std::span<float> picture, std::int64_t width);

/// One batch, but for its noise.
struct Drill {
  Batch data;
  std::vector<std::int64_t> labels;
  std::vector<float> positions;  ///< α(t), for a uniform t.
  std::vector<float> times;      ///< What the network is told.
  std::uint64_t noise_seed = 0;
};

/// It depends on the seed and the step alone, so a resumed run goes on as if it had never stopped.
Drill draw_drill(const Course& course, int size, std::uint64_t seed, std::int64_t step);

}  // namespace flowcurve
