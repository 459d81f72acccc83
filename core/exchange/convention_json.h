#pragma once

#include "core/base/json.h"
#include "core/exchange/card.h"
#include "core/schedule/source.h"

// The keys that cards and the model records of presets share.
namespace flowcurve {

Shape read_shape(const Field& field);
std::optional<double> read_guidance(const Field& object, const std::string& key);

/// The keys "predicts", "path", "time" and "profile".
Convention read_convention(const Field& object);
void write_convention(const Convention& convention, Json& object);

}  // namespace flowcurve
