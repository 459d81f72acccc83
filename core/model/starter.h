#pragma once

#include <string>

#include "core/exchange/card.h"

namespace flowcurve {

inline constexpr int kMaxStarterWidth = 512;

/// The bytes of a TorchScript file with the card and a small untrained flow network for it: a U-Net for pictures, and
/// a transformer over the rows for the other views. `width`, a multiple of 8, scales its layers.
std::string starter_network(const Card& card, int width, std::uint64_t seed);

}  // namespace flowcurve
