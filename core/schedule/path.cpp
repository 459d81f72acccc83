#include "core/schedule/path.h"

#include <cmath>

#include "core/schedule/inverse.h"
#include "core/schedule/path_forms.h"

namespace flowcurve {
namespace {

bool is_straight(const Curve& curve) {
  for (int i = 1; i < degree(curve); ++i) {
    const double straight = std::lerp(curve.front(), curve.back(), static_cast<double>(i) / degree(curve));
    if (std::abs(curve[i] - straight) > 1e-12) return false;
  }
  return true;
}

}  // namespace

double PathPoint::log_snr() const { return std::log(alpha) - std::log(sigma); }

PathPoint Path::at(double s) const {
  if (form != PathForm::Bezier) return formula_at(*this, s);
  return {bezier(alpha, s), bezier(sigma, s), bezier(derivative(alpha), s), bezier(derivative(sigma), s)};
}

double Path::level(double s) const {
  if (form != PathForm::Bezier) return at(s).level();
  const double signal = bezier(alpha, s);
  return signal / (signal + bezier(sigma, s));
}

double Path::reach(double level) const {
  if (level <= 0 || level >= 1 || is_linear()) return level;
  return inverse_at([&](double s) { return this->level(s); }, level);
}

bool Path::is_linear() const { return form == PathForm::Bezier && is_straight(alpha) && is_straight(sigma); }

}  // namespace flowcurve
