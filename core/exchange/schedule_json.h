#pragma once

#include "core/base/json.h"
#include "core/schedule/schedule.h"

// A schedule's keys in a preset.
namespace flowcurve {

Schedule read_schedule(const Field& preset);
void write_schedule(const Schedule& schedule, Json& preset);

Json plan_json(const Plan& plan);

}  // namespace flowcurve
