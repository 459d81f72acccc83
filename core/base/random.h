#pragma once

#include <cstdint>
#include <random>
#include <span>

// The standard fixes the output of its engines but not of its distributions. These transforms define what a seed
// gives, so their values must never change.
namespace flowcurve {

using RandomEngine = std::mt19937_64;

/// Uniform in [0, 1).
double draw_uniform(RandomEngine& engine);

/// Uniform in [0, count), for a positive `count`.
std::int64_t draw_index(RandomEngine& engine, std::int64_t count);

/// Standard normal values.
void fill_normal(RandomEngine& engine, std::span<float> values);

/// A uniform permutation of at most 2³¹ indices.
void shuffle_indices(RandomEngine& engine, std::span<std::int64_t> indices);

}  // namespace flowcurve
