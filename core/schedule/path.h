#pragma once

#include "core/schedule/bezier.h"

namespace flowcurve {

/// The interpolant ᾱ·data + σ̄·noise at one s, with its slopes.
struct PathPoint {
  double alpha;
  double sigma;
  double alpha_slope;
  double sigma_slope;

  [[nodiscard]] double level() const { return alpha / (alpha + sigma); }
  [[nodiscard]] double log_snr() const;
};

/// How a path is given. All but the first are formulas over a list of terms; see path_forms.h.
enum class PathForm { Bezier, Vdm, Multimarginal, Bespoke };

/// The target interpolant. The default is linear, which leaves a model's trajectory as it is.
struct Path {
  Curve alpha{0, 1};  ///< Rises from 0 to 1.
  Curve sigma{1, 0};  ///< Falls from 1 to 0.
  PathForm form = PathForm::Bezier;
  std::vector<double> terms;  ///< Of any other form, under which the two curves keep their defaults.

  [[nodiscard]] PathPoint at(double s) const;
  [[nodiscard]] double level(double s) const;
  /// The s at which the path has this level; one of them, where its SNR falls.
  [[nodiscard]] double reach(double level) const;
  /// Whether ᾱ = s and σ̄ = 1 − s, at whatever degree.
  [[nodiscard]] bool is_linear() const;
  bool operator==(const Path&) const = default;
};

}  // namespace flowcurve
