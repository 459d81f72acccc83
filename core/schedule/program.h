#pragma once

#include <vector>

#include "core/schedule/plan.h"
#include "core/schedule/source.h"

namespace flowcurve {

/// A plan with one model's convention folded in, so that running it needs no knowledge of conventions. Its rows
/// weigh the starting noise and the network's raw outputs: x_k = inputs[k] · terms, and output k = net(x_k, times[k]).
struct Program {
  std::vector<double> times;
  std::vector<Row> inputs;     ///< The last row is the sample.
  std::vector<Row> estimates;  ///< The data estimate of each call.

  [[nodiscard]] int calls() const { return static_cast<int>(times.size()); }
  /// The times and then the input rows, as the executor reads them.
  [[nodiscard]] std::vector<double> table() const;
};

Program lower(const Plan& plan, const Source& source);

/// The plan that gives the network the same inputs at the nearest whole timesteps, and mixes its outputs as before.
Plan round_to_timesteps(const Plan& plan, const Source& source);

/// Where an input row starts in the table of a program with this many calls.
constexpr int row_offset(int calls, int row) { return calls + row * (row + 1) / 2; }
constexpr int table_size(int calls) { return row_offset(calls, calls + 1); }

/// How many calls at the start are the same in float32, so that their outputs are too.
int common_calls(const Program& a, const Program& b);

}  // namespace flowcurve
