#include "core/fitting/options.h"

#include "core/base/range.h"
#include "core/schedule/plan.h"

namespace flowcurve {

void validate(const FitOptions& options) {
  check_range("the number of steps", options.steps, 1, kMaxFitSteps);
  check_range("the batch", options.batch, 1, kMaxFitBatch);
  check_range("the size of the pictures", options.side, 4, kMaxFitSide);
  check_range("the learning rate", options.rate, 0, 1);
  check_range("the decay of the average", options.average_decay, 0, 0.99999);
  check_range("the seconds between checkpoints", options.save_seconds, 0, 86400);
  check_range("the steps between measurements", options.quality.every, 0, kMaxFitSteps);
  check_range("the number of measured samples", options.quality.samples, 2, kMaxQualitySamples);
  check_range("the low NFE", options.quality.low_nfe, 1, kMaxCalls);
  check_range("the high NFE", options.quality.high_nfe, options.quality.low_nfe, kMaxCalls);
}

}  // namespace flowcurve
