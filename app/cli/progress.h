#pragma once

#include <stop_token>
#include <string>
#include <thread>

#include "core/base/stopwatch.h"
#include "core/base/watch.h"

namespace flowcurve::cli {

/// For the length of a long job: a bar on a terminal's standard error, and Ctrl-C as a request to stop.
/// A second Ctrl-C ends the program as usual.
class Progress {
 public:
  Progress();
  ~Progress();

  void show(double fraction, const std::string& label);
  [[nodiscard]] std::stop_token stop() const { return stop_.get_token(); }
  [[nodiscard]] Watch watch(const std::string& label);

 private:
  Stopwatch clock_;
  double drawn_at_ = 0;
  std::stop_source stop_;
  std::jthread listener_;
};

}  // namespace flowcurve::cli
