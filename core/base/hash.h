#pragma once

#include <cstdint>
#include <ranges>
#include <span>

namespace flowcurve {

/// MurmurHash64A (Appleby) with a fixed seed. Stored files contain its values, so it must never change.
std::uint64_t hash_bytes(std::span<const std::byte> bytes);

/// Hashes the memory of a string or of an array of numbers.
template <std::ranges::contiguous_range Values>
std::uint64_t hash_values(const Values& values) {
  return hash_bytes(std::as_bytes(std::span(values)));
}

}  // namespace flowcurve
