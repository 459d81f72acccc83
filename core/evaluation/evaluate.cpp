#include "core/evaluation/evaluate.h"

#include <algorithm>
#include <iomanip>

#include "core/evaluation/gauges.h"
#include "core/training/pairs.h"

namespace flowcurve {
namespace {

/// Enough to fill the device, and on the CPU so few that a stop loses little.
std::int64_t block_size(const Model& model) {
  const std::int64_t values = std::max(elements(model.card().shape), elements(model.decoded_shape()));
  const std::int64_t fewest = model.card().view == View::Points ? kTeacherClouds : 2;
  return std::clamp<std::int64_t>((model.on_gpu() ? 1 << 23 : 3 << 16) / values, fewest, 2048);
}

}  // namespace

Evaluation evaluate(const ModelPtr& model, const std::vector<Plan>& plans, const EvaluateOptions& options,
                    const Watch& watch) {
  const double reading = options.reference.empty() ? 0 : 0.05;
  Gauges gauges(model, options, watch.part(0, reading));
  return evaluate(gauges, plans, watch.part(reading, 1));
}

Evaluation evaluate(Gauges& gauges, const std::vector<Plan>& plans, const Watch& watch) {
  const ModelPtr& model = gauges.model();
  const ScoreOptions& score = gauges.options().score;
  const std::vector<std::string>& names = gauges.options().names;
  const bool taught = gauges.need_teacher();
  Sampler sampler(model);

  Evaluation result{.notes = gauges.notes()};
  // The teacher's is last.
  std::vector<Tally> tallies(plans.size() + 1);
  try {
    while (result.count < score.count) {
      const std::int64_t first = result.count;
      const std::int64_t size = std::min(block_size(*model), score.count - first);
      const Watch block = watch.items(first, size, score.count);
      const double teaching = taught ? 0.8 : 0;
      const PairRequest request{.count = size,
                                .seed = score.seed,
                                .prompting = score.prompting,
                                .use = NoiseUse::Sampling,
                                .first = first,
                                .own_cache = score.own_cache};
      const Pairs pairs =
          taught ? make_pairs(model, request, score.use_cache, block.part(0, teaching))
                 : Pairs{make_inputs(model->card(), size, score.seed, score.prompting, request.use, first)};
      // On a copy, so that after a stop every plan has seen the same samples.
      std::vector<Tally> next = tallies;
      if (taught) gauges.add_teacher(next.back(), pairs.targets, pairs.inputs, watch);
      for (std::size_t i = 0; i < plans.size(); ++i) {
        block.report(std::lerp(teaching, 1.0, static_cast<double>(i) / static_cast<double>(plans.size())));
        try {
          gauges.add(next[i], sampler.run(plans[i], pairs.inputs, {watch.stop}), pairs.targets, pairs.inputs, watch);
        } catch (const NotFinite& error) {
          if (i >= names.size()) throw;
          throw NotFinite(text(names[i], ": ", error.what()));
        }
      }
      tallies = std::move(next);
      result.count += size;
    }
  } catch (const Cancelled&) {
    if (result.count == 0) throw;
    result.stopped = true;
  }

  for (std::size_t i = 0; i < plans.size(); ++i) result.plans.push_back(gauges.read(tallies[i], tallies.back()));
  if (taught) result.teacher = gauges.read(tallies.back(), tallies.back());
  if (result.count <= gauges.feature_count()) {
    result.notes.push_back(text(result.count, " samples are few for ", gauges.feature_count(),
                                " features: the Fréchet distance is too high, and compares only at equal counts."));
  }
  return result;
}

std::string format_reading(const Reading& reading) {
  const std::string value = text(std::setprecision(4), reading.value);
  return reading.standard_error ? text(value, " ± ", std::setprecision(2), *reading.standard_error) : value;
}

}  // namespace flowcurve
