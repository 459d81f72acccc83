#pragma once

#include <cmath>
#include <functional>
#include <stop_token>

#include "core/base/error.h"

namespace flowcurve {

/// How a caller follows and stops long work.
struct Watch {
  std::stop_token stop;
  /// Called on the working thread with the fraction done. Blocking in it pauses the work.
  std::function<void(double)> progress;

  void check() const {
    if (stop.stop_requested()) throw Cancelled();
  }
  void report(double fraction) const {
    if (progress) progress(fraction);
    check();
  }
  /// For the work between two fractions of the whole.
  [[nodiscard]] Watch part(double from, double to) const {
    return {stop, [whole = progress, from, to](double done) {
              if (whole) whole(std::lerp(from, to, done));
            }};
  }
  /// For `count` items of `total`, from `first` on.
  [[nodiscard]] Watch items(std::int64_t first, std::int64_t count, std::int64_t total) const {
    const auto all = static_cast<double>(total);
    return part(static_cast<double>(first) / all, static_cast<double>(first + count) / all);
  }
};

}  // namespace flowcurve
