#pragma once

#include "core/schedule/recorder.h"

namespace flowcurve {

/// Runs the solver from the first step to the last, and returns the final state.
Row solve(const Solver& solver, Recorder& recorder);

}  // namespace flowcurve
