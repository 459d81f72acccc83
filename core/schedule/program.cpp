#include "core/schedule/program.h"

#include <algorithm>

namespace flowcurve {

std::vector<double> Program::table() const {
  std::vector<double> table = times;
  for (const Row& row : inputs) table.insert(table.end(), row.begin(), row.end());
  return table;
}

Program lower(const Plan& plan, const Source& source) {
  Program program;
  for (int k = 0; k <= plan.calls(); ++k) {
    Row y(k + 1);
    y[0] = plan.weights[k][0];
    for (int j = 0; j < k; ++j) {
      for (int term = 0; term <= j + 1; ++term) y[term] += plan.weights[k][j + 1] * program.estimates[j][term];
    }
    if (k == plan.calls()) {
      program.inputs.push_back(y);
      break;
    }
    const double level = plan.levels[k];
    const Blend blend = source.data_estimate(level);
    program.times.push_back(source.network_time(level));
    program.inputs.push_back(source.scale(level) * y);
    program.estimates.push_back(blend.state * y + blend.output * unit_row(k + 1));
  }
  return program;
}

Plan round_to_timesteps(const Plan& plan, const Source& source) {
  const Program program = lower(plan, source);
  Plan rounded;
  // The noise and each raw output, as rows over the noise and the rounded plan's data estimates.
  std::vector<Row> terms{unit_row(0)};
  for (int k = 0;; ++k) {
    Row input(k + 1);
    for (int j = 0; j <= k; ++j) input = input + program.inputs[k][j] * terms[j];
    if (k == plan.calls()) {
      rounded.weights.push_back(input);
      return rounded;
    }
    const double level = rounded.levels.emplace_back(source.on_timestep(plan.levels[k]));
    const Row& state = rounded.weights.emplace_back(1 / source.scale(level) * input);
    const Blend blend = source.data_estimate(level);
    terms.push_back(1 / blend.output * (unit_row(k + 1) - blend.state * state));
  }
}

int common_calls(const Program& a, const Program& b) {
  const auto same = [](double x, double y) { return static_cast<float>(x) == static_cast<float>(y); };
  int k = 0;
  while (k < std::min(a.calls(), b.calls()) && same(a.times[k], b.times[k]) &&
         std::ranges::equal(a.inputs[k], b.inputs[k], same))
    ++k;
  return k;
}

}  // namespace flowcurve
