#include "core/schedule/plan.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"

namespace flowcurve {

void validate(const Plan& plan) {
  if (plan.calls() < 1 || plan.calls() > kMaxCalls)
    refuse("a plan has 1 to ", kMaxCalls, " levels, not ", plan.calls());
  if (plan.weights.size() != plan.levels.size() + 1)
    refuse("a plan of ", plan.calls(), " levels needs ", plan.calls() + 1, " rows of weights, not ",
           plan.weights.size());
  for (int k = 0; k <= plan.calls(); ++k) {
    const Row& row = plan.weights[k];
    if (std::ssize(row) != k + 1) refuse("row ", k, " of the plan needs ", k + 1, " weights, not ", row.size());
    if (!std::ranges::all_of(row, [](double weight) { return std::isfinite(weight); }))
      refuse("step ", k, " has no finite weights: its noise level is too close to a neighbour's or to an end");
    if (k < plan.calls() && !(plan.levels[k] >= 0 && plan.levels[k] < 1))
      refuse("level ", k, " of the plan is ", plan.levels[k], ", but must be at least 0 and below 1");
  }
}

bool alike(const Plan& a, const Plan& b, double tolerance) {
  const auto near = [&](double x, double y) { return std::abs(x - y) <= tolerance * std::max(1.0, std::abs(x)); };
  const auto rows_near = [&](const Row& x, const Row& y) { return std::ranges::equal(x, y, near); };
  return rows_near(a.levels, b.levels) && std::ranges::equal(a.weights, b.weights, rows_near);
}

Row operator+(Row a, const Row& b) {
  a.resize(std::max(a.size(), b.size()));
  for (std::size_t i = 0; i < b.size(); ++i) a[i] += b[i];
  return a;
}

Row operator-(Row a, const Row& b) { return std::move(a) + -1.0 * b; }

Row operator*(double factor, Row row) {
  for (double& weight : row) weight *= factor;
  return row;
}

Row unit_row(std::size_t index) {
  Row row(index + 1);
  row[index] = 1;
  return row;
}

}  // namespace flowcurve
