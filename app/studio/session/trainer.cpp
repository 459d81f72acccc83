#include "app/studio/session/trainer.h"

#include "core/schedule/editing.h"
#include "widgets/texts.h"

namespace flowcurve::studio {
namespace {

/// Each tick covers this share of the way that is left, which stays smooth however fast the steps come.
constexpr double kGlideShare = 0.35;
constexpr int kGlideMilliseconds = 300;
constexpr int kGlideTick = 33;
constexpr int kMostUnseen = 4;

}  // namespace

/// Holds the training thread while the run is paused, or while it is so far ahead that it would flood the window.
class Trainer::Gate {
 public:
  void set_open(bool open) {
    const std::scoped_lock lock(mutex_);
    open_ = open;
    opened_.notify_all();
  }

  void count_unseen(int change) {
    const std::scoped_lock lock(mutex_);
    unseen_ += change;
    opened_.notify_all();
  }

  void pass(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    opened_.wait(lock, stop, [&] { return open_ && unseen_ < kMostUnseen; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any opened_;
  bool open_ = true;
  int unseen_ = 0;
};

Trainer::Trainer(Document& document, const Previewer& previewer)
    : document_(document), previewer_(previewer), gate_(std::make_shared<Gate>()) {
  glide_.setInterval(kGlideTick);
  connect(&glide_, &QTimer::timeout, this, &Trainer::glide_on);
  connect(&document, &Document::interrupting, this, &Trainer::hand_over);
  connect(&document, &Document::replaced, this, &Trainer::forget);
  connect(&job_, &Job::failed, this,
          [this] { end(State::Idle, tr("Training failed. The best schedule until then is kept.")); });
  connect(&job_, &Job::cancelled, this, [this] { end(State::Idle, tr("Stopped before the first step.")); });
}

void Trainer::set_state(State state) {
  gate_->set_open(state != State::Paused);
  if (state != State::Running) glide_.stop();
  if (std::exchange(state_, state) != state) emit state_changed();
}

void Trainer::run() {
  if (!previewer_.model() || document_.dragging()) return;
  if (!job_.running()) begin();
  set_state(State::Running);
}

void Trainer::run_for(Format receiver) {
  hand_over();
  set_state(State::Idle);
  options.target = get_target(receiver, document_.source());
  options.receiver = receiver;
  // Only these two serve every target.
  if (options.method != Method::Bezier) {
    options.method = Method::Flowcurve;
    options.recipe = Recipe::Fast;
  }
  run();
}

TrainOptions Trainer::chosen() const {
  TrainOptions chosen = options;
  if (chosen.receiver && get_target(*chosen.receiver, document_.source()) != chosen.target) chosen.receiver.reset();
  chosen.distance = previewer_.distance_choice();
  chosen.prompting.guidance = previewer_.viewing().prompting.guidance;
  if (chosen.recipe == Recipe::Fast) chosen.settings.rate = chosen.settings.offset_rate = std::nullopt;
  return chosen;
}

void Trainer::begin() {
  if (state_ == State::Idle) updates_.clear();
  first_step_ = updates_.empty() ? 0 : updates_.back().step + 1;
  start_distance_.reset();
  guidance_ = previewer_.viewing().prompting.guidance;
  gate_ = std::make_shared<Gate>();
  summary_ = tr("Asking the teacher for examples…");
  const Schedule start = document_.schedule();
  document_.show_progress(start);
  job_.start(tr("Training"),
             [this, model = previewer_.model(), start, chosen = chosen(), gate = gate_](const Job::Link& link) {
               const TrainResult result = train(model, start, chosen, link.watch.stop, [&](const TrainUpdate& update) {
                 link.watch.progress(update.fraction);
                 if (update.stage != Stage::Teacher) {
                   gate->count_unseen(1);
                   link.post([this, update] { take(update); });
                 }
                 gate->pass(link.watch.stop);
               });
               return [this, result] { finish(result); };
             });
  emit updated();
}

void Trainer::pause() {
  if (state_ == State::Running) set_state(State::Paused);
}

void Trainer::stop() {
  if (job_.running()) return job_.stop();
  set_state(State::Idle);
}

void Trainer::forget() {
  hand_over();
  options.receiver.reset();
  updates_.clear();
  summary_.clear();
  set_state(State::Idle);
  emit updated();
}

void Trainer::offer(const Schedule& schedule, const std::optional<TrainingRecord>& record) {
  Preset best = document_.preset();
  best.schedule = schedule;
  best.model = previewer_.model()->record(guidance_);
  best.training = record;
  if (document_.file().empty())
    best.name = text(best.model->name, ", ", kSolvers.of(schedule.solver.kind), ", ", schedule.nfe, " calls");
  document_.offer(best);
}

void Trainer::take(TrainUpdate update) {
  gate_->count_unseen(-1);
  if (const auto distance = update.validation_distance) {
    best_distance_ = start_distance_ ? std::min(best_distance_, *distance) : *distance;
    start_distance_ = start_distance_.value_or(*distance);
    if (best_distance_ < *start_distance_) offer(update.best, std::nullopt);
  }
  summary_ = (update.stage == Stage::Curve ? tr("Shaping the curve, step %1.") : tr("Refining the plan, step %1."))
                 .arg(update.step += first_step_);
  if (start_distance_) summary_ += tr(" Best: %1").arg(score_text(best_distance_));
  updates_.push_back(std::move(update));
  emit updated();
  if (state_ != State::Running) return;

  glide_clock_.start();
  if (!glide_.isActive()) glide_.start();
}

void Trainer::glide_on() {
  const bool arrived = glide_clock_.hasExpired(kGlideMilliseconds);
  if (arrived) glide_.stop();
  document_.show_progress(blended(document_.schedule(), updates_.back().current, arrived ? 1 : kGlideShare));
}

void Trainer::finish(const TrainResult& result) {
  const auto& record = result.record;
  // A result in the form that was asked for is worth having even where it scores worse than the start.
  if (!record || !(record->distance_after < record->distance_before ||
                   (options.target != Target::Refined && result.schedule != document_.preset().schedule) ||
                   (is_direct(options.method) && !result.stopped)))
    return end(State::Idle, result.stopped ? tr("Stopped before it found a better schedule.")
                                           : tr("Training found no better schedule than this one."));
  offer(result.schedule, record);
  end(State::Idle, tr("%1. The distance went from %2 to %3 on %4 held-out samples.")
                       .arg(result.stopped ? tr("Stopped") : tr("Done"))
                       .arg(score_text(record->distance_before), score_text(record->distance_after))
                       .arg(record->validation_pairs));
}

void Trainer::hand_over() {
  if (!job_.running()) return;
  job_.drop();
  if (state_ == State::Paused) return end(State::Paused, tr("Paused for your edit. Resume goes on from your curve."));
  end(State::Idle, tr("Your change ended the run. Its best schedule is a step in the undo history."));
}

void Trainer::end(State next, const QString& summary) {
  summary_ = summary;
  set_state(next);
  document_.end_progress();
  emit updated();
}

}  // namespace flowcurve::studio
