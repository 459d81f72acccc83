#pragma once

#include "core/exchange/chart.h"
#include "core/fitting/fit.h"

namespace flowcurve {

/// The Fréchet distance against the training step, at the low and at the high NFE.
Chart quality_chart(const FitReport& report, const QualityOptions& options);

/// The size and the error of each step under the network's profile, with the field's variation. It has no series until
/// the run is complete.
Chart account_chart(const FitReport& report, int nfe);

}  // namespace flowcurve
