#pragma once

#include "core/training/parameters.h"
#include "core/training/session.h"

namespace flowcurve {

/// Of Adam, with which the paper trains the Bespoke solver.
inline constexpr double kBespokeRate = 1e-4;

/// BézierFlow's appendix D, as for CIFAR-10. The number of steps follows from the epochs.
Budget paper_budget();
int paper_epochs(double effort);
int epoch_steps(const Budget& budget);

/// RMSprop with momentum, and plain descent on the last `offsets` parameters; or Adam for the Bespoke solver.
void train_as_paper(Session& session, const Parameters& parameters, int offsets);

}  // namespace flowcurve
