#pragma once

#include <memory>

#include "core/fitting/course.h"
#include "core/sampling/inputs.h"
#include "core/schedule/plan.h"

namespace flowcurve {

/// A network that is being trained, with Adam's moments and the running average of its weights. For one thread.
class Learner {
 public:
  /// Starts from the model's file, under a new card. Throws FileError if it has no weights to train.
  Learner(const Model& start, const Card& card);
  ~Learner();

  [[nodiscard]] std::int64_t weight_count() const;

  /// Regresses on x1 − x0 at x0 + α(x1 − x0) and returns the loss before the step, whose `number` counts from 1.
  /// Throws, and changes nothing, if the gradient is not finite.
  double step(const Drill& drill, std::int64_t number, double rate, double average_decay);

  /// With the averaged weights.
  Batch sample(const Plan& plan, const Inputs& inputs, const Watch& watch = {});
  /// The bytes of a model's file with the averaged weights and the card.
  std::string script();

  /// The weights, their average and the two moments, a row each.
  [[nodiscard]] Batch state() const;
  void restore(const Batch& state);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace flowcurve
