#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

namespace flowcurve {

/// A published way to place the steps.
struct NamedSchedule {
  std::string name;    ///< On the command line.
  std::string title;   ///< As shown to people.
  std::string origin;  ///< Who published it, and where.
  bool for_flows;      ///< Whether it starts close enough to pure noise for a flow.
  std::function<Steps(int count, const Source&)> steps;

  /// With the solver of `like` and as many steps, on the linear path.
  [[nodiscard]] Schedule schedule(const Schedule& like, const Source& source) const;
};

const std::vector<NamedSchedule>& named_schedules();

/// Throws InputError, listing the names, if there is none of this name.
const NamedSchedule& schedule_named(std::string_view name);

}  // namespace flowcurve
