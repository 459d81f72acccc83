#pragma once

#include <set>
#include <span>
#include <vector>

#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

// What an editor does to a schedule. Points that go in in order come out in order.
namespace flowcurve {

/// The schedule as the curve editors show it: straight curves get points to drag, and a list gets its fitted pace.
Path editable_path(const Schedule& schedule);
Curve editable_pace(const Schedule& schedule, const Source& source);

/// A sigma list gives way to it.
void set_pace(Schedule& schedule, const Curve& pace);

/// How much each of `count` points follows the chosen ones: fully for those, and less up to `reach` points away.
std::vector<double> soft_weights(int count, const std::set<int>& chosen, double reach);

/// Moves each point by `distance` times its weight. The ends stay, and a point pushes those in its way ahead of it,
/// no closer than `gap` unless they already were.
std::vector<double> pulled(const std::vector<double>& points, std::span<const double> weights, double distance,
                           double gap = 0);

/// The schedule with its steps as a sigma list at these levels.
Schedule with_levels(Schedule schedule, const Source& source, std::span<const double> levels);

/// Brings the other parts into line after one has changed: the NFE suits the solver, a list and the time offsets suit
/// the NFE, and a refinement that no longer fits is switched off. Throws InputError if that still gives no plan.
Schedule reconciled(Schedule schedule, const Source& source);

/// A schedule part of the way from one to the other, for animation. What cannot be mixed is taken from `to`.
Schedule blended(const Schedule& from, const Schedule& to, double fraction);

}  // namespace flowcurve
