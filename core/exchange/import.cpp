#include "core/exchange/import.h"

#include <algorithm>

namespace flowcurve {
namespace {

void check_falling(const std::vector<double>& values) {
  if (values.size() > 2 && std::ranges::is_sorted(values) && values.front() < values.back())
    refuse("the values rise, but a list runs from noise to data; reverse it, or take 1 − t of a flow's times");
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] < 0) refuse("value ", i + 1, " is ", values[i], ", but must be 0 or more");
    if (i > 0 && values[i] >= values[i - 1])
      refuse("the values are out of order: value ", i + 1, " (", values[i], ") is not below value ", i, " (",
             values[i - 1], ")");
  }
}

/// Sigmas that start this high fall by orders of magnitude; timesteps are still in the hundreds or tens halfway.
bool look_like_timesteps(const std::vector<double>& values) {
  return values.front() >= 200 && values.front() <= 1000 && values[(values.size() - 1) / 2] >= 50;
}

/// The t of one timestep of a model's table, or 1 where t counts timesteps or has none.
double get_timestep_size(const Source& source) {
  const Convention& convention = source.convention();
  if (convention.kind != SourceKind::Vp || !convention.time) return 1;
  return std::abs(convention.time->noise - convention.time->data) / (convention.steps - 1);
}

double get_highest_time(const Source& source) {
  return std::max(source.time(source.terminal_level()), source.time(source.last_level()));
}

/// Tables are quoted as 0 to 999 and as 1 to 1000.
bool is_within_times(double time, const Source& source) {
  return time <= get_highest_time(source) + 1.001 * get_timestep_size(source);
}

Source timestep_table(const ListReading& reading, double first_time) {
  const auto& model = reading.model;
  if (model && reading.space.value_or(model->space()) == model->space()) {
    if (model->has_timesteps() || (!model->is_flow() && is_within_times(first_time, *model))) return *model;
    // Indices into the table of a model whose own t is scaled.
    Convention indexed = model->convention();
    indexed.time.reset();
    if (indexed.kind == SourceKind::Vp) return Source(indexed);
  }
  if (reading.space) return Source(usual_convention(*reading.space));
  if (model && model->is_flow()) return Source(usual_convention(SigmaSpace::Flow));
  throw AmbiguousList("these look like timesteps, which mean other noise levels to a flow than to Stable Diffusion");
}

SigmaList at_timesteps(const std::vector<double>& times, const Source& source) {
  const double highest = get_highest_time(source);
  SigmaList list{source.space(), {}};
  if (!is_within_times(times.front(), source))
    refuse("timestep 1 is ", times.front(), ", but the model's highest is ", highest);
  for (const double time : times)
    list.values.push_back(sigma_at(source.level_at_time(std::min(time, highest)), list.space));
  if (list.values.back() > 0) list.values.push_back(0);
  check_falling(list.values);
  return list;
}

}  // namespace

ImportedList import_list(const NumberList& numbers, const ListReading& reading) {
  const std::vector<double>& values = numbers.values;
  check_falling(values);
  // Some code calls a flow's sigmas its timesteps.
  const bool diffusion = reading.model && !reading.model->is_flow();
  const bool named = numbers.named_timesteps && (values.front() > 1 || diffusion);
  if (reading.timesteps.value_or(named || (!reading.space && look_like_timesteps(values)))) {
    SigmaList list = at_timesteps(values, timestep_table(reading, values.front()));
    if (list.steps() < 1) refuse("the only timestep is that of clean data, which makes no step");
    return {list, true};
  }
  const bool ve = values.front() > 1 || (diffusion && values.front() < 1);
  const SigmaSpace space = reading.space.value_or(ve ? SigmaSpace::Ve : SigmaSpace::Flow);
  if (space == SigmaSpace::Flow && values.front() > 1)
    refuse("value 1 is ", values.front(), ", but flow sigmas are at most 1");
  return {{space, values}};
}

std::string describe(const ImportedList& list) {
  const std::vector<double>& values = list.sigmas.values;
  return text(list.from_timesteps ? "timesteps that make " : "", values.size(),
              list.sigmas.space == SigmaSpace::Flow ? " flow" : " k-diffusion", " sigmas, from ", values.front(),
              " to ", values.back());
}

SigmaList edited(SigmaList list, const ListEdits& edits) {
  if (edits.append_zero && list.values.back() > 0) list.values.push_back(0);
  if (list.steps() < 1)
    refuse("a list needs at least two sigmas, a start and an end, but this has one; append a last 0");
  list = shifted(list, edits.shift);
  return edits.steps ? resampled(list, *edits.steps) : list;
}

}  // namespace flowcurve
