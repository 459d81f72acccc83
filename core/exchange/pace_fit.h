#pragma once

#include <string>

#include "core/exchange/sigma_list.h"

namespace flowcurve {

struct PaceFit {
  Schedule schedule;  ///< Euler on the model's own spacing, warped by the pace.
  double error = 0;   ///< How far the worst step's level is from the list's.
};

/// Throws InputError for a list that covers only part of the model's range, since a pace spans all of it.
PaceFit fit_pace(SigmaList list, const Source& source);

/// A sentence on how close the fit is.
std::string describe(const PaceFit& fit);

}  // namespace flowcurve
