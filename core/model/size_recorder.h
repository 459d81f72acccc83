#pragma once

#include <utility>
#include <vector>

namespace flowcurve {

/// While it exists, collects what graphs on this thread report: for each tensor between their arguments and their
/// result, in the order of execution, its number of values over the batch size. That list is the same at any batch size
/// unless the graph indexes or reduces such a tensor over the batch, whatever the operators and the values.
class SizeRecorder {
 public:
  SizeRecorder() : previous_(std::exchange(current_, this)) {}
  SizeRecorder(const SizeRecorder&) = delete;
  ~SizeRecorder() { current_ = previous_; }

  static void report(double values_per_sample) {
    if (current_ != nullptr) current_->sizes_.push_back(values_per_sample);
  }
  /// Returns the reports since the last call.
  std::vector<double> take_sizes() { return std::exchange(sizes_, {}); }

 private:
  static inline thread_local SizeRecorder* current_ = nullptr;
  SizeRecorder* previous_;
  std::vector<double> sizes_;
};

}  // namespace flowcurve
