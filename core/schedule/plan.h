#pragma once

#include <vector>

namespace flowcurve {

inline constexpr int kMaxCalls = 256;

/// A state as weights on the starting noise and on the data estimates so far. Missing entries are zero.
using Row = std::vector<double>;

/// A whole deterministic sampler with N network calls:
///   y_k = weights[k][0]·noise + Σ_{j<k} weights[k][j+1]·d_j,   d_k = denoise(y_k, levels[k]),   sample = y_N.
struct Plan {
  std::vector<double> levels;
  std::vector<Row> weights;  ///< N + 1 rows; row k has k + 1 entries.

  [[nodiscard]] int calls() const { return static_cast<int>(levels.size()); }
  bool operator==(const Plan&) const = default;
};

/// Throws InputError unless the plan is a finite triangle with levels in [0, 1).
void validate(const Plan& plan);

/// Whether the two have one size, and no entries further apart than `tolerance` (relative, above 1).
bool alike(const Plan& a, const Plan& b, double tolerance);

Row operator+(Row a, const Row& b);
Row operator-(Row a, const Row& b);
Row operator*(double factor, Row row);

/// The row that stands for term `index` alone.
Row unit_row(std::size_t index);

}  // namespace flowcurve
