#pragma once

#include <vector>

#include "core/sampling/sampler.h"

namespace flowcurve {

inline constexpr double kTeacherTolerance = 3e-5;

struct TeacherOptions {
  /// On each step's error, relative and absolute, for each sample on its own.
  double tolerance = kTeacherTolerance;
  /// Rising levels at which to keep the states. Those outside the model's range get the state at its nearest end.
  std::vector<double> levels;
};

struct Lesson {
  Batch samples;
  std::vector<Batch> states;  ///< y at each of the levels asked for.
  double mean_calls = 0;      ///< Network calls a sample.
};

/// Integrates the model's own ODE with the Dormand–Prince pair (RK45), in float32.
Lesson teach(const Model& model, const Inputs& inputs, const TeacherOptions& options = {}, const Watch& watch = {});

}  // namespace flowcurve
