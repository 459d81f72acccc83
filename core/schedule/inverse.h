#pragma once

namespace flowcurve {

/// Where in [0, 1] a rising function reaches `value`, by bisection to the last bit.
template <class Function>
double inverse_at(const Function& rising, double value) {
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 56; ++halving) {
    const double middle = (low + high) / 2;
    (rising(middle) < value ? low : high) = middle;
  }
  return high;
}

}  // namespace flowcurve
