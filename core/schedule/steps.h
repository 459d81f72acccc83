#pragma once

#include <vector>

#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

namespace flowcurve {

/// The s at `progress` (0 to 1) along a spacing, before any pace. Not for lists.
double spacing_at(const Steps& steps, const Source& source, double progress);

/// Maps the values of `spacing_at` to positions on the schedule's path. See `Schedule::free_ends_nfe`.
class SpacingMap {
 public:
  SpacingMap(const Schedule& schedule, const Source& source);

  [[nodiscard]] double to_position(double spacing) const;

 private:
  std::pair<double, double> levels_;
  std::pair<double, double> positions_;
};

/// The s_i of all steps, both ends included.
std::vector<double> step_positions(const Schedule& schedule, const Source& source);

/// The level of the state at each of `step_positions`.
std::vector<double> step_levels(const Schedule& schedule, const Source& source);

/// The largest time offset that these positions allow.
double offset_reach(const std::vector<double>& positions);

/// Whether the solver can make exactly this many calls: even for midpoint, and odd for Heun onto clean data.
bool nfe_fits(const Schedule& schedule, const Source& source);

/// The schedule's NFE if it fits, and else the next that does.
int fitting_nfe(const Schedule& schedule, const Source& source);

/// Whether the network is told whole timesteps only.
bool rounds_to_timesteps(const Schedule& schedule, const Source& source);

}  // namespace flowcurve
