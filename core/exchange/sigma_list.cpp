#include "core/exchange/sigma_list.h"

#include <algorithm>

#include "core/base/range.h"
#include "core/schedule/resampling.h"
#include "core/schedule/steps.h"

namespace flowcurve {
SigmaList sigmas_of(const Schedule& schedule, const Source& source) {
  const Steps& steps = schedule.steps;
  SigmaList list{source.space(), step_levels(schedule, source)};
  const bool listed = steps.kind == Spacing::Sigmas && steps.space == list.space;
  for (std::size_t i = 0; i < list.values.size(); ++i) {
    const double level = list.values[i];
    // A level has no digits left for a tiny sigma, so a listed one goes out as it came in.
    const bool kept = listed && std::abs(level_at_sigma(steps.values[i], steps.space) - level) < 1e-12;
    list.values[i] = kept ? steps.values[i] : sigma_at(level, list.space);
  }
  return list;
}

bool ends_early(const SigmaList& list, const Source& source) {
  return list.values.back() > 1.1 * sigma_at(source.last_level(), list.space);
}

Schedule schedule_of(const SigmaList& list, const Solver& solver) {
  int nfe = list.steps();
  if (solver.kind == SolverKind::Midpoint || solver.kind == SolverKind::Heun) nfe *= 2;
  if (solver.kind == SolverKind::Heun && level_at_sigma(list.values.back(), list.space) == 1) --nfe;
  if (nfe > kMaxCalls) refuse("the list makes ", nfe, " network calls, but the limit is ", kMaxCalls, "; resample it");
  Schedule schedule{
      .nfe = nfe, .solver = solver, .steps = {.kind = Spacing::Sigmas, .space = list.space, .values = list.values}};
  validate(schedule);
  return schedule;
}

SigmaList resampled(const SigmaList& list, int steps) {
  check_range("a list's steps", steps, 1, kMaxCalls);
  return {list.space, resampled(list.values, steps + 1, list.space)};
}

std::pair<SigmaList, SigmaList> split_at(const SigmaList& list, double sigma) {
  // A sigma typed with four digits means the listed one, not a sliver of a step beside it.
  const auto listed = std::ranges::min(list.values, {}, [&](double value) { return std::abs(value - sigma); });
  if (std::abs(listed - sigma) <= 5e-4 * listed) sigma = listed;
  const bool inside = sigma < list.values.front() && sigma > list.values.back();
  if (!inside)
    refuse("the list runs from ", list.values.front(), " to ", list.values.back(), ", so it cannot be split at ",
           sigma);
  SigmaList noisy{list.space, {}};
  SigmaList clean{list.space, {sigma}};
  for (const double value : list.values) {
    if (value != sigma) (value > sigma ? noisy : clean).values.push_back(value);
  }
  noisy.values.push_back(sigma);
  return {noisy, clean};
}

SigmaList shifted(SigmaList list, double shift) {
  check_shift(shift);
  if (shift == 1) return list;
  if (list.space != SigmaSpace::Flow) refuse("only flow sigmas have a shift, and these are k-diffusion's");
  for (double& sigma : list.values) sigma = shift * sigma / (shift * sigma + (1 - sigma));
  return list;
}

SigmaList unshifted(const SigmaList& list, double shift) {
  check_shift(shift);
  return shifted(list, 1 / shift);
}

}  // namespace flowcurve
