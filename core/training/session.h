#pragma once

#include <map>

#include "core/base/random.h"
#include "core/base/stopwatch.h"
#include "core/training/objective.h"
#include "core/training/train.h"

namespace flowcurve {

/// How much a run takes.
struct Budget {
  std::int64_t training_pairs;  ///< Those of a method that follows trajectories are its own to make.
  std::int64_t validation_pairs;
  int teacher_calls;  ///< As in a PairRequest.
  int batch;
  int steps;  ///< Over all stages.
};

/// What every optimiser needs around it: the pairs, batches, validation, the best schedule so far, and the listener.
class Session {
 public:
  Session(ModelPtr model, const Schedule& start, const TrainOptions& options, const Budget& budget,
          std::stop_token stop, TrainListener listener);

  /// Makes the pairs, and scores the start. `input` is what the user gave, of which the start may be only a part.
  void prepare(const Schedule& input);

  [[nodiscard]] const ModelPtr& model() const { return model_; }
  [[nodiscard]] const TrainOptions& options() const { return options_; }
  [[nodiscard]] const Budget& budget() const { return budget_; }
  [[nodiscard]] const Source& source() const { return model_->source(); }
  [[nodiscard]] Program program(const Schedule& schedule) const;
  /// For programs with this many calls.
  [[nodiscard]] Objective& objective(int calls);
  /// Each pair comes once before any comes again.
  Rows next_batch();
  /// The same among the first `count` pairs, for an optimiser that makes its own use of them.
  Rows next_batch(std::int64_t count);

  void enter(Stage stage) { update_.stage = stage; }
  /// Ends a step, and tells the listener.
  void stepped(const Schedule& current, double batch_distance);
  /// Scores the schedule on the validation pairs, and keeps it if it is the best. The mean of a run's last steps
  /// is `settled`, and also wins a tie with a single step, whose lead within a standard error is mostly luck.
  void validate(const Schedule& candidate, bool settled = false);
  /// Scores the schedule, and keeps it whatever its score.
  void adopt(const Schedule& candidate);
  /// For work between the pairs and the first step: passes on its progress, and the request to stop.
  [[nodiscard]] Watch watch();

  /// After a stop: scores the schedule that the last step reached.
  void validate_last();
  [[nodiscard]] TrainResult result() const;

 private:
  Pairs make(std::int64_t count, NoiseUse use, std::int64_t made_before);
  void score_start(const Schedule& input, const Pairs& validation);
  /// The schedule as the receiver of the options would run it, or nothing if it cannot.
  [[nodiscard]] std::optional<Schedule> fit_to_receiver(const Schedule& schedule) const;
  void tell();

  ModelPtr model_;
  TrainOptions options_;
  Budget budget_;
  std::stop_token stop_;
  TrainListener listener_;
  Distance distance_;
  Pairs training_;
  std::map<int, Objective> objectives_;
  std::optional<Objective> validator_;
  RandomEngine random_;
  Rows queue_;
  Rows validation_rows_;
  Eigen::VectorXd best_distances_;
  double start_distance_ = 0;

  TrainUpdate update_;
  std::optional<TrainingRecord> record_;
  Stopwatch clock_;
  double teacher_seconds_ = 0;
};

}  // namespace flowcurve
