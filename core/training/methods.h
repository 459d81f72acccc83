#pragma once

#include "core/training/parameters.h"
#include "core/training/session.h"

// What tells the methods apart.
namespace flowcurve {

/// Whether the method learns from pairs, by gradients through the network.
bool needs_objective(const TrainOptions& options);

/// Throws InputError if the method has no such recipe, target, solver or setting.
void check_method(const TrainOptions& options, const Schedule& start);

/// The start without what the method cannot hold.
Schedule start_for(Method method, Schedule start, const Source& source);

/// The method's family, but for the direct ones, which have none. Any decoupled times come last.
Parameters family_of(const TrainOptions& options, const Schedule& start, const Source& source, Offsets offsets);

/// Runs a direct method.
void place_steps(Session& session, const Schedule& start);

}  // namespace flowcurve
