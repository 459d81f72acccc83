#include "core/schedule/bezier.h"

#include <cmath>

namespace flowcurve {

double bezier(std::span<const double> points, double s) {
  // Horner's rule on the Bernstein form: linear in the degree, and free of cancellation.
  const int n = static_cast<int>(points.size()) - 1;
  double value = points[0];
  double weight = 1;
  for (int i = 1; i <= n; ++i) {
    weight *= s * (n - i + 1) / i;
    value = value * (1 - s) + weight * points[i];
  }
  return s == 1 ? points[n] : value;
}

Curve derivative(const Curve& curve) {
  Curve slopes(curve.size() - 1);
  for (int i = 0; i < degree(curve); ++i) slopes[i] = degree(curve) * (curve[i + 1] - curve[i]);
  return slopes;
}

Curve elevated(Curve curve, int to_degree) {
  for (int n = degree(curve) + 1; n <= to_degree; ++n) {
    curve.push_back(curve.back());
    // std::lerp is monotonic, so points in order stay in order to the last bit.
    for (int i = n - 1; i > 0; --i) curve[i] = std::lerp(curve[i], curve[i - 1], static_cast<double>(i) / n);
  }
  return curve;
}

}  // namespace flowcurve
