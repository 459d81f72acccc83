#include "core/schedule/compile.h"

#include "core/schedule/solvers.h"
#include "core/schedule/steps.h"

namespace flowcurve {
namespace {

bool stands_for(const Refinement& refinement, const Plan& plan) { return alike(refinement.base, plan, 1e-6); }

}  // namespace

Plan compile_unrefined(const Schedule& schedule, const Source& source) {
  validate(schedule);
  if (!nfe_fits(schedule, source)) {
    refuse(schedule.nfe % 2 == 0 ? "Heun's last step onto clean data takes one call, so its NFE must be odd here, not "
                                 : "Heun calls the network twice a step, so its NFE must be even here, not ",
           schedule.nfe);
  }
  Recorder recorder(schedule, source);
  Plan plan = recorder.finish(solve(schedule.solver, recorder));
  validate(plan);
  return plan;
}

Plan compile(const Schedule& schedule, const Source& source) {
  Plan plan = compile_unrefined(schedule, source);
  if (!schedule.refined()) return plan;
  if (!stands_for(*schedule.refinement, plan))
    refuse("the refinement was trained for other settings or another kind of model; train again, or switch it off ",
           "with \"enabled\": false");
  return schedule.refinement->plan;
}

bool refinement_fits(const Schedule& schedule, const Source& source) {
  return schedule.refinement && nfe_fits(schedule, source) &&
         stands_for(*schedule.refinement, compile_unrefined(schedule, source));
}

Schedule untrained(const Schedule& schedule, const Source& source) {
  Schedule plain{.nfe = schedule.nfe, .solver = schedule.solver};
  plain.nfe = fitting_nfe(plain, source);
  return plain;
}

}  // namespace flowcurve
