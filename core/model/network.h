#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "core/exchange/card.h"
#include "core/model/script.h"

namespace flowcurve {

/// One entry a sample.
struct Condition {
  at::Tensor labels;
  at::Tensor guidance;  ///< Undefined for none, which costs one pass instead of two.
};

/// What probing finds that the caller has to go along with.
struct Habits {
  std::int64_t batch = 0;            ///< The only batch size, or 0.
  bool one_sample_per_call = false;  ///< A batch holds copies of one sample.
  bool long_time = false;            ///< t is an integer tensor.
  Route route = Route::Checked;
  Route decode_route = Route::Plain;
};

/// What a backward pass through the network gives and costs.
struct Gradients {
  bool in_state = false;
  bool in_time = false;
  std::int64_t bytes_per_call = 0;  ///< Activations kept for one sample.
};

/// A script with its card: x, t and labels in, the raw prediction out, at any batch size.
class Network {
 public:
  Network(const std::filesystem::path& file, at::Device device, Card card, Weights weights = Weights::Frozen)
      : script_(file, device, weights), card_(std::move(card)) {}

  /// x is [samples, ...] with any shape of the right size, and the result is shaped like it.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& t, const Condition& condition, Route route) const;
  /// Shaped [samples, ...]. Without a `decode` method it only restores the card's shape.
  [[nodiscard]] at::Tensor decode(const at::Tensor& x) const;

  [[nodiscard]] const Script& script() const { return script_; }
  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] at::Device device() const { return script_.device(); }
  /// The fastest float32 route that agrees with the plain one.
  [[nodiscard]] Route route() const { return habits.route; }
  /// Probed on first use, since a preview has no need of it.
  [[nodiscard]] const Gradients& gradients() const;

  /// Set while loading.
  Habits habits;
  /// The route for previews, once a sampler has measured it.
  mutable std::atomic<Route> preview_route = Route::Checked;

 private:
  [[nodiscard]] at::Tensor shaped(const at::Tensor& x) const;
  [[nodiscard]] at::Tensor unguided(const at::Tensor& x, const at::Tensor& t, const at::Tensor& labels,
                                    Route route) const;

  Script script_;
  Card card_;
  mutable std::once_flag probing_;
  mutable Gradients gradients_;
};

}  // namespace flowcurve
