#include "core/base/hash.h"

#include <bit>
#include <cstring>

namespace flowcurve {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t kSeed = 0xc70f6907;
constexpr std::uint64_t kMultiplier = 0xc6a4a7935bd1e995;
constexpr std::size_t kWordSize = sizeof(std::uint64_t);

std::uint64_t xor_shift(std::uint64_t value) { return value ^ (value >> 47); }

std::uint64_t load_word(std::span<const std::byte> bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), bytes.size());
  return word;
}

}  // namespace

std::uint64_t hash_bytes(std::span<const std::byte> bytes) {
  std::uint64_t hash = kSeed ^ (bytes.size() * kMultiplier);
  for (; bytes.size() >= kWordSize; bytes = bytes.subspan(kWordSize))
    hash = (hash ^ (xor_shift(load_word(bytes.first(kWordSize)) * kMultiplier) * kMultiplier)) * kMultiplier;
  if (!bytes.empty()) hash = (hash ^ load_word(bytes)) * kMultiplier;
  return xor_shift(xor_shift(hash) * kMultiplier);
}

}  // namespace flowcurve
