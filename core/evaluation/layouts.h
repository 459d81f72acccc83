#pragma once

#include <span>

#include "core/exchange/card.h"

// How tidy one layout is, by the measures of Li et al. (2020) as Kikuchi et al. (2021) average them over its boxes.
namespace flowcurve {

/// −log(1 − gap), where the gap is from a box's edges and centre to the nearest like line of another box.
double alignment(const Card& card, std::span<const float> layout);

/// The share of a box that the others cover, each counted on its own.
double overlap(const Card& card, std::span<const float> layout);

}  // namespace flowcurve
