#pragma once

#include <Eigen/Core>
#include <cmath>

namespace flowcurve {

/// Kingma and Ba (2015), with their defaults.
class Adam {
 public:
  explicit Adam(Eigen::Index size) : mean_(Eigen::ArrayXd::Zero(size)), squares_(mean_) {}

  /// The move at a rate of 1.
  Eigen::VectorXd move(const Eigen::ArrayXd& gradient) {
    ++steps_;
    mean_ += (1 - kMeanDecay) * (gradient - mean_);
    squares_ += (1 - kSquareDecay) * (gradient.square() - squares_);
    return -mean_ / (1 - std::pow(kMeanDecay, steps_)) /
           ((squares_ / (1 - std::pow(kSquareDecay, steps_))).sqrt() + 1e-8);
  }

 private:
  static constexpr double kMeanDecay = 0.9;
  static constexpr double kSquareDecay = 0.999;

  Eigen::ArrayXd mean_;
  Eigen::ArrayXd squares_;
  int steps_ = 0;
};

}  // namespace flowcurve
