#pragma once

#include <bit>
#include <cstdint>

#include "core/base/arithmetic.h"
#include "core/model/fused/cpu/runtime.h"

namespace flowcurve {

/// The floats in the widest register, and in a cache line. Rows in memory are padded to this on every processor.
inline constexpr int kLanes = 16;

/// A processor's vector registers. A vector that is wider than they are would live in memory, many times slower.
template <int Width>
struct Registers {
  static constexpr int kWidth = Width;
  // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent size from an alias.
  typedef float Lanes __attribute__((vector_size(Width * sizeof(float)), aligned(sizeof(float)), may_alias));

  static const Lanes& lanes(const float* at) { return *reinterpret_cast<const Lanes*>(at); }
  static Lanes& lanes(float* at) { return *reinterpret_cast<Lanes*>(at); }
};

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma"), gnu::flatten]] void with_avx512(Work work) {
  work(Registers<16>());
}
template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(Work work) {
  work(Registers<8>());
}
#endif

/// Calls `work(registers)`, which is compiled for each kind of processor, so that one build serves them all.
template <class Work>
void on_widest(Work work) {
#ifdef __x86_64__
  if (register_width() == 16) return with_avx512(work);
  if (register_width() == 8) return with_avx2(work);
#endif
  work(Registers<4>());
}

constexpr std::int64_t whole_lanes(std::int64_t count) { return divide_up(count, kLanes) * kLanes; }

/// eˣ, as exact as x is, held between e⁻⁵⁰ and e⁵⁰ so that no product with it is subnormal, which is slow. Unlike the C
/// library's vector version it is inlined, and so leaves a loop its registers.
inline float bounded_exp(float x) {
  x = x < -50 ? -50 : x;
  x = x > 50 ? 50 : x;
  const int power = static_cast<int>(x * 1.44269504F + 127.5F);
  const float r = x - static_cast<float>(power - 127) * 0.693147181F;
  const float series = 1 + r * (1 + r * (0.5F + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720))))));
  return series * std::bit_cast<float>(power << 23);
}

}  // namespace flowcurve
