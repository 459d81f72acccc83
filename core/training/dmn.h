#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/schedule/source.h"

// Xue et al. (2024), "Accelerating Diffusion Sampling with Optimized Time Steps".
namespace flowcurve {

/// The bound on the error of a third-order multistep solver over these rising log-SNRs, where the network's error is
/// σ^power / α. The authors advise a power of 1 for pixels and 2 for latents.
double dmn_bound(std::span<const double> log_snrs, int power);

inline constexpr int kDmnRounds = 20;

/// The levels that minimise the bound, starting from even steps in log-SNR. `show` gets those of each round.
std::vector<double> dmn_levels(const Source& source, int steps, int power,
                               const std::function<void(const std::vector<double>&)>& show = {});

}  // namespace flowcurve
