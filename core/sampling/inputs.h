#pragma once

#include <cstdint>
#include <vector>

#include "core/base/batch.h"
#include "core/exchange/card.h"

namespace flowcurve {

inline constexpr std::int64_t kMaxInputValues = std::int64_t{1} << 31;

/// What a labelled model is asked for.
struct Prompting {
  /// Sample i takes entry i modulo their number. Empty means all of the card's labels.
  std::vector<std::int64_t> labels;
  /// unconditional + guidance · (conditional − unconditional).
  double guidance = 1;
  bool operator==(const Prompting&) const = default;
};

/// Everything but the sampler that a set of samples depends on.
struct Inputs {
  Batch noise;
  std::vector<std::int64_t> labels;  ///< One a sample; zeros for a model without labels.
  double guidance = 1;

  [[nodiscard]] std::int64_t count() const { return noise.count(); }
  [[nodiscard]] Inputs slice(std::int64_t begin, std::int64_t end) const;
  bool operator==(const Inputs&) const = default;
};

/// Noise for different uses never overlaps, so what a user is shown was never trained on.
enum class NoiseUse { Sampling, Training, Validation, Probing };

/// Samples `first` onward of a seed's endless sequence, so more samples leave the earlier ones as they were.
Inputs make_inputs(const Card& card, std::int64_t count, std::uint64_t seed, const Prompting& prompting = {},
                   NoiseUse use = NoiseUse::Sampling, std::int64_t first = 0);

/// Throws InputError if the noise or the prompting does not fit the card.
Inputs make_inputs(const Card& card, Batch noise, const Prompting& prompting = {});

/// Throws InputError if the card has no such label, or cannot be guided.
void validate(const Prompting& prompting, const Card& card);

}  // namespace flowcurve
