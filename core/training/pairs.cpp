#include "core/training/pairs.h"

#include <torch/version.h>

#include "core/base/disk_cache.h"
#include "core/base/hash.h"
#include "core/base/json.h"
#include "core/base/locations.h"
#include "core/exchange/npy.h"
#include "core/schedule/compile.h"
#include "core/schedule/profiles.h"

namespace flowcurve {
namespace {

std::string key_of(const Model& model, const PairRequest& request, const Inputs& inputs) {
  return Json{get_source_digest(),
              TORCH_VERSION,
              model.hash(),
              format_card(model.card()),
              model.on_gpu(),
              kTeacherTolerance,
              request.teacher_calls,
              kSolvers.of(request.teacher_solver),
              inputs.guidance,
              inputs.labels,
              hash_values(inputs.noise.values)}
      .dump();
}

}  // namespace

Plan fixed_teacher(const Source& source, int calls, SolverKind solver) {
  Schedule schedule{.nfe = calls, .solver = {solver}};
  // A flow's first and last steps are of first order, so they have to be short.
  if (source.is_flow() && solver == SolverKind::Unipc) schedule.steps.pace = profile_named("ease-in-out").pace;
  return compile(schedule, source);
}

int teacher_calls_for(int student_calls) {
  const int calls = std::max(8 + 8 * ((student_calls + 1) / 2), 24);
  return calls <= kMaxCalls ? calls : 0;
}

Pairs make_pairs(const ModelPtr& model, const PairRequest& request, bool use_cache, const Watch& watch) {
  Pairs pairs{make_inputs(model->card(), request.count, request.seed, request.prompting, request.use, request.first)};
  const DiskCache cache = request.own_cache.empty() ? DiskCache(cache_folder() / "teacher", kPairCacheBytes)
                                                    : DiskCache(request.own_cache, UINTMAX_MAX);
  const std::string key = use_cache ? key_of(*model, request, pairs.inputs) : "";
  if (const auto stored = use_cache ? cache.find(key) : std::nullopt) {
    pairs.targets = parse_npy(*stored);
    return pairs;
  }
  pairs.targets =
      request.teacher_calls > 0
          ? Sampler(model).run(fixed_teacher(model->source(), request.teacher_calls, request.teacher_solver),
                               pairs.inputs, watch)
          : teach(*model, pairs.inputs, {}, watch).samples;
  if (use_cache) cache.store(key, format_npy(pairs.targets));
  return pairs;
}

}  // namespace flowcurve
