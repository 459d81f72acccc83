#include "core/training/differences.h"

namespace flowcurve {

Matrix central_differences(const std::function<Vector(const Vector&)>& function, const Vector& at) {
  constexpr double kStep = 1e-6;
  const auto nudged = [&](Eigen::Index i, double step) { return function(at + step * Vector::Unit(at.size(), i)); };
  Matrix jacobian(function(at).size(), at.size());
  for (Eigen::Index i = 0; i < at.size(); ++i) jacobian.col(i) = (nudged(i, kStep) - nudged(i, -kStep)) / (2 * kStep);
  return jacobian;
}

Matrix table_jacobian(const std::function<Plan(const Vector&)>& plan, const Vector& at, const Source& source) {
  const auto table = [&, smooth = source.continuous()](const Vector& values) -> Vector {
    const std::vector<double> entries = lower(plan(values), smooth).table();
    return Vector::Map(entries.data(), std::ssize(entries));
  };
  return central_differences(table, at);
}

}  // namespace flowcurve
