#include "core/exchange/named.h"

#include <algorithm>
#include <unsupported/Eigen/SpecialFunctions>

#include "core/exchange/sigma_list.h"
#include "core/schedule/compile.h"
#include "core/schedule/inverse.h"
#include "core/schedule/resampling.h"

namespace flowcurve {
namespace {

auto spacing(Spacing kind) {
  return [kind](int /*count*/, const Source& /*source*/) { return Steps{.kind = kind}; };
}

/// Of Beta(0.6, 0.6), the authors' choice.
double beta_quantile(double probability) {
  return inverse_at([](double x) { return Eigen::numext::betainc(0.6, 0.6, x); }, probability);
}

Steps beta_steps(int count, const Source& source) {
  const double first = source.time(source.first_level());
  const double last = source.time(source.last_level());
  SigmaList list{source.space(), {sigma_at(source.first_level(), source.space())}};
  for (int i = 1; i < count; ++i) {
    const double time = std::lerp(first, last, beta_quantile(static_cast<double>(i) / count));
    list.values.push_back(sigma_at(source.level_at_time(time), list.space));
  }
  list.values.push_back(sigma_at(source.last_level(), list.space));
  return schedule_of(list).steps;
}

/// The authors publish ten steps, and ask for log-linear interpolation to other counts.
auto aligned(const std::vector<double>& sigmas) {
  return [sigmas](int count, const Source& /*source*/) {
    return schedule_of(resampled({SigmaSpace::Ve, sigmas}, count)).steps;
  };
}

}  // namespace

Schedule NamedSchedule::schedule(const Schedule& like, const Source& source) const {
  if (source.is_flow() && !for_flows) refuse(title, " is for diffusion models, and this one is a flow");
  Schedule result = untrained(like, source);
  result.steps = steps(step_count(result), source);
  result.whole_timesteps = like.whole_timesteps;
  return result;
}

const std::vector<NamedSchedule>& named_schedules() {
  const std::string sabour = "Sabour, Fidler and Kreis (2024), Align Your Steps, arXiv:2404.14507";
  static const std::vector<NamedSchedule> all = {
      {"karras", "Karras", "Karras et al. (2022), arXiv:2206.00364, with ρ = 7", true, spacing(Spacing::Karras)},
      {"exponential", "Exponential", "Crowson's k-diffusion, get_sigmas_exponential", true, spacing(Spacing::LogSnr)},
      {"beta", "Beta", "Lee et al. (2024), arXiv:2407.12173, with α = β = 0.6", true, beta_steps},
      {"shifted", "Shifted", "Esser et al. (2024), arXiv:2403.03206, with a shift of 3", true,
       spacing(Spacing::Shifted)},
      {"ays-sd15", "Align Your Steps (SD 1.5)", sabour, false,
       aligned({14.615, 6.475, 3.861, 2.697, 1.886, 1.396, 0.963, 0.652, 0.399, 0.152, 0.029})},
      {"ays-sdxl", "Align Your Steps (SDXL)", sabour, false,
       aligned({14.615, 6.315, 3.771, 2.181, 1.342, 0.862, 0.555, 0.380, 0.234, 0.113, 0.029})},
      {"ays-svd", "Align Your Steps (SVD)", sabour, false,
       aligned({700, 54.5, 15.886, 7.977, 4.248, 1.789, 0.981, 0.403, 0.173, 0.034, 0.002})},
  };
  return all;
}

const NamedSchedule& schedule_named(std::string_view name) {
  const auto found = std::ranges::find(named_schedules(), name, &NamedSchedule::name);
  if (found != named_schedules().end()) return *found;
  std::string known;
  for (const NamedSchedule& named : named_schedules()) known += ' ' + named.name;
  refuse("no schedule is named \"", name.substr(0, 60), "\"; there are:", known);
}

}  // namespace flowcurve
