#pragma once

#include <QApplication>
#include <QTimer>
#include <functional>
#include <utility>

#include "core/base/stopwatch.h"

namespace flowcurve {

/// Runs the event loop, asleep when idle as the studio's own is, until the condition holds.
inline void run_until(const std::function<bool()>& done) {
  while (!done()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

/// The longest time for which the window's thread did not get to a 2 ms timer.
class StallMeter {
 public:
  StallMeter() {
    beat_.setTimerType(Qt::PreciseTimer);
    beat_.callOnTimeout([this] { longest_ = std::max(longest_, std::exchange(since_, {}).seconds()); });
    beat_.start(2);
  }
  double take() {
    since_ = {};
    return std::exchange(longest_, 0);
  }

 private:
  QTimer beat_;
  Stopwatch since_;
  double longest_ = 0;
};

}  // namespace flowcurve
