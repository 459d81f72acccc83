#pragma once

#include <utility>
#include <vector>

#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

namespace flowcurve {

/// Noise levels as other tools write them, from noise to data: one more than steps.
struct SigmaList {
  SigmaSpace space = SigmaSpace::Flow;
  std::vector<double> values;

  [[nodiscard]] int steps() const { return static_cast<int>(values.size()) - 1; }
  bool operator==(const SigmaList&) const = default;
};

/// Where the schedule's states lie, in the model's own space.
SigmaList sigmas_of(const Schedule& schedule, const Source& source);

/// Whether the last sigma is clearly above the model's smallest, as in the first half of a split.
bool ends_early(const SigmaList& list, const Source& source);

/// The solver on exactly these steps. Throws InputError if they take too many calls.
Schedule schedule_of(const SigmaList& list, const Solver& solver = {});

/// The same curve with both ends kept: straight between flow sigmas, and in the logarithm between the others.
SigmaList resampled(const SigmaList& list, int steps);

/// The noisy part and the clean part, which meet at `sigma`. A step that spans it is cut in two.
std::pair<SigmaList, SigmaList> split_at(const SigmaList& list, double sigma);

/// Flow sigmas after σ → kσ / (1 + (k − 1)σ).
SigmaList shifted(SigmaList list, double shift);
/// The list that `shifted` turns into this one.
SigmaList unshifted(const SigmaList& list, double shift);

}  // namespace flowcurve
