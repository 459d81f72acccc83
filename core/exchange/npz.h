#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/exchange/npy.h"

namespace flowcurve {

/// By its first bytes, whatever its name.
bool is_npz(const std::filesystem::path& file);

/// One array of a NumPy .npz archive, compressed or not, or nothing if none has that name. Throws FileError.
std::optional<Array> read_npz(const std::filesystem::path& file, const std::string& name,
                              std::int64_t max_values = kMaxArrayValues);

}  // namespace flowcurve
