#pragma once

#include "core/model/network.h"

namespace flowcurve {

/// A distance on tensors, with gradients.
class Metric {
 public:
  struct Measure {
    at::Tensor distance;  ///< [samples].
    /// [samples, n]. Its squares sum to the distance, and its Jacobian gives Gauss-Newton the curvature.
    at::Tensor residual;
  };
  /// From decoded samples and decoded targets.
  using Rule = std::function<Measure(const at::Tensor&, const at::Tensor&)>;

  Metric(const Network& network, Rule rule, std::int64_t residuals)
      : network_(network), rule_(std::move(rule)), residuals_(residuals) {}

  Measure operator()(const at::Tensor& samples, const at::Tensor& targets) const {
    return rule_(network_.decode(samples), network_.decode(targets));
  }
  /// The n of the residual.
  [[nodiscard]] std::int64_t residuals() const { return residuals_; }

 private:
  const Network& network_;
  Rule rule_;
  std::int64_t residuals_;
};

}  // namespace flowcurve
