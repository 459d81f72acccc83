#include "core/exchange/conventions.h"

namespace flowcurve {

Convention usual_convention(SigmaSpace space) {
  if (space == SigmaSpace::Flow) return {.predicts = Prediction::ReverseVelocity, .time = TimeRange{1000, 0}};
  return {.predicts = Prediction::Noise,
          .kind = SourceKind::Vp,
          .betas = Betas::ScaledLinear,
          .beta_start = 0.00085,
          .beta_end = 0.012};
}

Convention usual_convention(const Schedule& schedule) {
  return usual_convention(schedule.steps.kind == Spacing::Sigmas ? schedule.steps.space : SigmaSpace::Flow);
}

std::string describe(const Convention& convention) {
  std::string path = "EDM";
  if (convention.kind == SourceKind::Vp)
    path = text("vp with ", convention.betas == Betas::Listed ? "listed" : kBetas.of(convention.betas), " betas");
  if (convention.kind == SourceKind::Linear) {
    const TimeRange time = convention.time.value_or(TimeRange());
    path = text("linear, t from ", time.noise, " to ", time.data);
  }
  return text(kPredictions.of(convention.predicts), ", ", path);
}

}  // namespace flowcurve
