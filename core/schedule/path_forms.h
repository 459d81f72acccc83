#pragma once

#include <utility>

#include "core/schedule/path.h"

// The paths that are not Bézier curves, and what their terms mean:
//   Vdm            (steepness, centre, height) of each unit of a monotone network, which gives the level
//   Multimarginal  the coefficients of the sines in ᾱ, then as many for σ̄
//   Bespoke        (s, level, its slope, log scale, its slope) at each knot, with cubics between them
namespace flowcurve {

inline constexpr int kUnitTerms = 3;
inline constexpr int kKnotTerms = 5;

PathPoint formula_at(const Path& path, double s);

/// Throws InputError unless the terms make a path of their form.
void validate_terms(const Path& path);

/// The path itself if it is a Bézier path, and else a smooth one near it, whose SNR never falls.
Path as_bezier(const Path& path);

/// The stretches of s over which the SNR falls, to within a thousandth.
std::vector<std::pair<double, double>> snr_falls(const Path& path);

}  // namespace flowcurve
