#include "core/exchange/pace_fit.h"

#include <iomanip>

#include "core/schedule/fitting.h"
#include "core/schedule/steps.h"

namespace flowcurve {

PaceFit fit_pace(SigmaList list, const Source& source) {
  constexpr double kEndSlack = 0.02;
  const auto level = [&](int step) { return level_at_sigma(list.values[step], list.space); };
  if (level(0) > source.first_level() + kEndSlack || level(list.steps()) < source.last_level() - kEndSlack)
    refuse("a pace spans the model's whole range, sigma ", sigma_at(source.first_level(), list.space), " to ",
           sigma_at(source.last_level(), list.space), ", but this list runs from ", list.values.front(), " to ",
           list.values.back());
  // A diffusion model ends at its smallest sigma, so a step from there to 0 has no place in a pace.
  if (!source.is_flow() && list.steps() > 1 && level(list.steps() - 1) > source.last_level() - 5e-4)
    list.values.pop_back();

  PaceFit fit{with_pace(schedule_of(list), source)};
  const std::vector<double> levels = step_levels(fit.schedule, source);
  for (int step = 0; step <= list.steps(); ++step)
    fit.error = std::max(fit.error, std::abs(levels[step] - level(step)));
  return fit;
}

std::string describe(const PaceFit& fit) {
  return text("The pace has ", fit.schedule.steps.pace.size(), " control points, and no step's signal fraction is off ",
              "by more than ", std::fixed, std::setprecision(4), fit.error, '.');
}

}  // namespace flowcurve
