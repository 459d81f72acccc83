#pragma once

#include <QElapsedTimer>
#include <QTimer>

#include "app/studio/session/previewer.h"
#include "core/training/train.h"

namespace flowcurve::studio {

/// Trains the document's schedule in the background and shows it moving.
class Trainer : public QObject {
  Q_OBJECT

 public:
  enum class State { Idle, Running, Paused };

  Trainer(Document& document, const Previewer& previewer);

  /// The distance and the guidance come from the previewer, so that what is trained for is what is shown.
  TrainOptions options;
  /// The options as a run would take them now.
  [[nodiscard]] TrainOptions chosen() const;

  /// Starts from the schedule on screen, or goes on after a pause.
  void run();
  /// Ends any run, and starts one under the rules of this export format.
  void run_for(Format receiver);
  void pause();
  /// Keeps the best so far.
  void stop();
  /// Ends any run and forgets it, for a change of model or of preset.
  void forget();

  [[nodiscard]] State state() const { return state_; }
  /// Of the last run, in order.
  [[nodiscard]] const std::vector<TrainUpdate>& updates() const { return updates_; }
  /// One sentence on how it goes, or how it went.
  [[nodiscard]] const QString& summary() const { return summary_; }
  [[nodiscard]] Job& job() { return job_; }

 signals:
  void state_changed();
  void updated();

 private:
  class Gate;
  void begin();
  void take(TrainUpdate update);
  void finish(const TrainResult& result);
  void hand_over();
  void end(State next, const QString& summary);
  void offer(const Schedule& schedule, const std::optional<TrainingRecord>& record);
  void set_state(State state);
  void glide_on();

  Document& document_;
  const Previewer& previewer_;
  State state_ = State::Idle;
  std::vector<TrainUpdate> updates_;
  int first_step_ = 0;  ///< A run that goes on after an edit counts on from the last.
  std::optional<double> start_distance_;
  double best_distance_ = 0;
  QString summary_;

  QElapsedTimer glide_clock_;
  QTimer glide_;
  std::shared_ptr<Gate> gate_;
  double guidance_ = 1;  ///< Of the run.
  Job job_;
};

}  // namespace flowcurve::studio
