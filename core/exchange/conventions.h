#pragma once

#include <string>

#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

namespace flowcurve {

/// What stands in where no model is given: a flow as SD3 and Flux, or else Stable Diffusion.
Convention usual_convention(SigmaSpace space);

/// The usual one of a list's space, and a flow for any other schedule.
Convention usual_convention(const Schedule& schedule);

/// A convention in a few words, such as "noise, vp with linear betas".
std::string describe(const Convention& convention);

}  // namespace flowcurve
