#pragma once

#include "core/sampling/execute.h"

namespace flowcurve {

/// The backward pass through a program. It walks the calls in reverse itself and leaves only each single call to
/// autograd, which is what lets it make a call again instead of keeping it, and pull back several seeds at once.
class Adjoint {
 public:
  /// A value that depends on the sample, and the gradient to start from in it.
  struct Seed {
    at::Tensor value;
    at::Tensor gradient;
  };
  using Seeds = std::function<std::vector<Seed>(const at::Tensor& sample)>;

  Adjoint(const Network& network, int calls, Route route, bool recompute);

  /// For each seed, its gradient in each sample's row of the table.
  [[nodiscard]] Tensors gradients(const at::Tensor& noise, const at::Tensor& table, const Condition& condition,
                                  const Seeds& seeds) const;
  [[nodiscard]] bool recomputes() const { return recompute_; }

 private:
  struct Call {
    at::Tensor x;
    at::Tensor t;
    at::Tensor output;
    at::Tensor time_slope;  ///< Of the output, where autograd cannot give it.
  };
  [[nodiscard]] Call record(const at::Tensor& x, const at::Tensor& t, const Condition& condition) const;
  /// The gradients in x and t.
  [[nodiscard]] Tensors pull_back(const Call& call, at::Tensor gradient) const;

  const Network& network_;
  Source source_;
  int calls_;
  Route route_;
  bool recompute_;
  at::Tensor square_of_table_;  ///< Where in the table each entry of the square matrix of weights is.
  at::Tensor table_of_square_;
};

}  // namespace flowcurve
