#pragma once

#include <span>
#include <vector>

namespace flowcurve {

inline constexpr int kMaxDegree = 128;
inline constexpr int kDefaultDegree = 32;

/// The control values of a one-dimensional Bézier curve on [0, 1]. Point i of n stands over i / n.
using Curve = std::vector<double>;

inline int degree(const Curve& curve) { return static_cast<int>(curve.size()) - 1; }

double bezier(std::span<const double> points, double s);

/// The curve of the derivative, one degree lower.
Curve derivative(const Curve& curve);

/// The same shape with more points. A curve that already has that degree or more is returned as it is.
Curve elevated(Curve curve, int to_degree);

}  // namespace flowcurve
