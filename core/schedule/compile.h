#pragma once

#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

namespace flowcurve {

/// The plan that the schedule runs on a model of this kind. Throws InputError if there is none.
Plan compile(const Schedule& schedule, const Source& source);

/// The same without the refinement.
Plan compile_unrefined(const Schedule& schedule, const Source& source);

/// Whether the schedule has a refinement, on or off, that was trained for these settings and this kind of model.
bool refinement_fits(const Schedule& schedule, const Source& source);

/// The plain solver with as many calls, on the linear path and the model's own spacing: what training is set against.
Schedule untrained(const Schedule& schedule, const Source& source);

}  // namespace flowcurve
