#pragma once

#include "core/sampling/teacher.h"
#include "core/schedule/schedule.h"

namespace flowcurve {

inline constexpr std::uintmax_t kPairCacheBytes = std::uintmax_t{1} << 30;

/// Noise, and what the teacher makes of it.
struct Pairs {
  Inputs inputs;
  Batch targets;

  [[nodiscard]] std::int64_t count() const { return inputs.count(); }
};

/// All that pairs depend on, apart from the model, and where they are kept.
struct PairRequest {
  std::int64_t count = 0;
  std::uint64_t seed = 0;
  Prompting prompting;
  NoiseUse use = NoiseUse::Training;
  int teacher_calls = 0;   ///< Of a fixed-step teacher; 0 takes RK45.
  std::int64_t first = 0;  ///< Within the seed's sequence.
  SolverKind teacher_solver = SolverKind::Unipc;
  std::filesystem::path own_cache;  ///< A folder without a size limit, in place of the shared cache.
};

/// The default solver is third-order UniPC. At a few dozen calls it is far closer to the true solution than RK45 is.
Plan fixed_teacher(const Source& source, int calls, SolverKind solver);

/// How many calls keep a fixed-step teacher's error far below that of a trained student; 0 where only RK45 does.
int teacher_calls_for(int student_calls);

/// With `use_cache`, takes the teacher's samples from the disk if they are there and whole, and else puts them there.
Pairs make_pairs(const ModelPtr& model, const PairRequest& request, bool use_cache, const Watch& watch = {});

}  // namespace flowcurve
