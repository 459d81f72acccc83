#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "core/exchange/export.h"
#include "core/exchange/preset.h"
#include "core/model/model.h"
#include "core/sampling/inputs.h"

namespace flowcurve {

enum class Method {
  Flowcurve,      ///< The curve, then the plan.
  Bezier,         ///< BézierFlow: the curve and the decoupled times.
  Ld3,            ///< The steps and the decoupled times.
  Both,           ///< The curve, the steps and the decoupled times.
  Bespoke,        ///< The level, the scale and their slopes at each call.
  Gits,           ///< The steps, by dynamic programming over the teacher's trajectories.
  Dmn,            ///< The steps that minimise an error bound.
  Vdm,            ///< The level as a monotone network.
  Multimarginal,  ///< A trigonometric path.
};
inline constexpr Names<Method, 9> kMethods{
    {"flowcurve", "bezier", "ld3", "both", "bespoke", "gits", "dmn", "vdm", "multimarginal"}};

/// These compute their steps and do not search by the distance, so their answer stands even if it scores worse.
constexpr bool is_direct(Method method) { return method == Method::Gits || method == Method::Dmn; }
constexpr bool has_paper_recipe(Method method) { return method != Method::Flowcurve && !is_direct(method); }

enum class BespokeLoss {
  Stepwise,    ///< Its own: a bound on the error, from single steps off the teacher's trajectory.
  Trajectory,  ///< The distance at the end, as for all other methods.
};
inline constexpr Names<BespokeLoss, 2> kBespokeLosses{{"stepwise", "trajectory"}};

enum class Recipe {
  Fast,   ///< Gauss-Newton.
  Paper,  ///< BézierFlow's appendix D.
};
inline constexpr Names<Recipe, 2> kRecipes{{"fast", "paper"}};

/// What the result must fit in.
enum class Target {
  Refined,    ///< Whatever the method gives, for one NFE.
  Curve,      ///< The path alone, which serves any NFE.
  Sigmas,     ///< A plain sigma list.
  Timesteps,  ///< Like Refined, with every call on a whole timestep.
};
inline constexpr Names<Target, 4> kTargets{{"refined", "curve", "sigmas", "timesteps"}};

/// The target whose results a format can hold for this kind of model.
Target get_target(Format format, const Source& source);

inline constexpr int kMaxPairs = 65536;
inline constexpr int kMaxEpochs = 1000;

/// What is absent here is the recipe's to choose.
struct RunSettings {
  std::optional<int> teacher_calls;  ///< Of a fixed-step teacher; 0 takes RK45.
  SolverKind teacher_solver = SolverKind::Unipc;
  std::optional<int> pairs;
  std::optional<int> validation_pairs;
  std::optional<int> epochs;
  std::optional<int> batch;
  std::optional<double> rate;         ///< First-order optimisers only.
  std::optional<double> offset_rate;  ///< Of the decoupled times, before it is divided by the number of steps.
};

struct TrainOptions {
  Method method = Method::Flowcurve;
  Recipe recipe = Recipe::Fast;
  Target target = Target::Refined;
  std::string distance = "auto";  ///< As Distance takes it.
  Prompting prompting;
  std::uint64_t seed = 0;
  int degree = kDefaultDegree;  ///< A path of lower degree is raised to this one.
  double effort = 1;            ///< Scales the number of steps.
  bool use_cache = true;        ///< For the teacher's samples, on disk.
  BespokeLoss bespoke_loss = BespokeLoss::Stepwise;
  RunSettings settings;
  /// Train under the rules of this format, so that the result exports to it exactly. The target must be the format's.
  std::optional<Format> receiver;
};

enum class Stage { Teacher, Curve, Refinement };

struct TrainUpdate {
  Stage stage = Stage::Teacher;
  double fraction = 0;  ///< Of the whole run's time, roughly.
  int step = 0;         ///< Counts on through the stages.
  Schedule current;
  Schedule best;                              ///< On the validation pairs, so far.
  std::optional<double> batch_distance;       ///< After each step.
  std::optional<double> validation_distance;  ///< Now and then, and before the first step.
};

struct TrainResult {
  /// Never worse on the validation pairs than what the method and the target keep of the start, unless the method is
  /// direct. The record's first distance is that of the whole start.
  Schedule schedule;
  /// Absent only if the run was stopped before it scored the start.
  std::optional<TrainingRecord> record;
  double teacher_seconds = 0;
  double train_seconds = 0;
  bool stopped = false;
};

/// Called on the training thread. Blocking in it pauses the run.
using TrainListener = std::function<void(const TrainUpdate&)>;

/// Throws InputError for options that cannot train this schedule on this model.
void validate(const TrainOptions& options, const Schedule& start, const Model& model);

/// The options' settings with the pairs and the teacher filled in, so that runs of up to `nfe` calls can share them.
RunSettings shared_settings(const TrainOptions& options, const Model& model, int nfe);

/// Fits `start` to the teacher. A stop is not an error: it returns the best so far.
TrainResult train(const ModelPtr& model, const Schedule& start, const TrainOptions& options,
                  const std::stop_token& stop = {}, const TrainListener& listener = {});

}  // namespace flowcurve
