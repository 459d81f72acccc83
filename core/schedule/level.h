#pragma once

#include <cmath>

#include "core/base/names.h"

// A noise level is the signal fraction u = α / (α + σ): 0 is noise and 1 is data.
namespace flowcurve {

/// log(α / σ), which is infinite at both ends.
inline double log_snr(double level) { return std::log(level) - std::log1p(-level); }
inline double level_at_log_snr(double lambda) { return 1 / (1 + std::exp(-lambda)); }

/// How other tools write a level: a flow sigma is 1 − u, and a k-diffusion ("ve") sigma is (1 − u) / u.
enum class SigmaSpace { Flow, Ve };
inline constexpr Names<SigmaSpace, 2> kSigmaSpaces{{"flow", "ve"}};

inline double sigma_at(double level, SigmaSpace space) {
  return space == SigmaSpace::Flow ? 1 - level : (1 - level) / level;
}
inline double level_at_sigma(double sigma, SigmaSpace space) {
  return space == SigmaSpace::Flow ? 1 - sigma : 1 / (1 + sigma);
}

}  // namespace flowcurve
