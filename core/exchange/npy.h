#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/batch.h"

namespace flowcurve {

inline constexpr std::int64_t kMaxArrayValues = std::int64_t{1} << 31;

/// A NumPy array [count, ...shape] of finite numbers, stored in any byte order and layout.
struct Array {
  enum class Kind { Floats, Bytes, Integers };
  Batch batch;
  Kind kind = Kind::Floats;
};

/// Fills the span with a file's next bytes, or throws.
using ReadBytes = std::function<void(std::span<char>)>;

/// Reads a .npy file of `size` bytes in pieces, and checks its header before it spends memory.
Array read_array(const ReadBytes& read, std::uintmax_t size, std::int64_t max_values = kMaxArrayValues);
Array read_array(const std::filesystem::path& file);

/// These two take floating-point numbers only.
Batch parse_npy(std::string_view bytes);
Batch read_npy(const std::filesystem::path& file);

std::string format_npy(const Batch& batch);

}  // namespace flowcurve
