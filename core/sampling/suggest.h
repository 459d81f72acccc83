#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/watch.h"
#include "core/exchange/card.h"
#include "core/exchange/conventions.h"

namespace flowcurve {

struct Suggestion {
  Card card;
  double misfit = 0;  ///< Lower is likelier.
};

/// Tries the usual conventions on a network, and returns up to eight under which it denoises, the likeliest first. The
/// rest of each card is `known`; if that has no shape, the usual shapes are tried too, with and without a label. Runs
/// the file's code, and throws InputError if nothing runs.
std::vector<Suggestion> suggest_cards(const std::filesystem::path& file, Card known, const std::string& device = "auto",
                                      const Watch& watch = {});

}  // namespace flowcurve
