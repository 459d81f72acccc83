#pragma once

#include <filesystem>

#include "core/base/batch.h"
#include "core/exchange/card.h"

namespace flowcurve {

/// Throws InputError for more samples than a sheet holds. An image's shape ends in its height and width.
void check_sheet(const Card& card, const Shape& picture, std::int64_t count);

/// The samples as one picture: a grid of `pixels` for images, and a drawing for the other views.
Pixels draw_sheet(const Card& card, const Batch& samples, const Pixels& pixels);

/// Writes that picture as a PNG, atomically.
void write_sheet(const std::filesystem::path& file, const Card& card, const Batch& samples, const Pixels& pixels);

}  // namespace flowcurve
