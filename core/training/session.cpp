#include "core/training/session.h"

#include "core/schedule/compile.h"
#include "core/training/methods.h"

namespace flowcurve {
namespace {

/// Roughly, of a whole run's time.
constexpr double kTeacherShare = 0.3;

}  // namespace

Session::Session(ModelPtr model, const Schedule& start, const TrainOptions& options, const Budget& budget,
                 std::stop_token stop, TrainListener listener)
    : model_(std::move(model)),
      options_(options),
      budget_(budget),
      stop_(std::move(stop)),
      listener_(std::move(listener)),
      distance_(model_, options.distance),
      random_(options.seed),
      update_{.current = start, .best = start} {}

Program Session::program(const Schedule& schedule) const { return lower(compile(schedule, source()), source()); }

Pairs Session::make(std::int64_t count, NoiseUse use, std::int64_t made_before) {
  const auto progress = [&](double done) {
    update_.fraction = kTeacherShare * (static_cast<double>(made_before) + done * static_cast<double>(count)) /
                       static_cast<double>(budget_.training_pairs + budget_.validation_pairs);
    tell();
  };
  return make_pairs(
      model_,
      {count, options_.seed, options_.prompting, use, budget_.teacher_calls, 0, options_.settings.teacher_solver},
      options_.use_cache, {stop_, progress});
}

std::optional<Schedule> Session::fit_to_receiver(const Schedule& schedule) const {
  const auto& receiver = options_.receiver;
  return receiver && is_list(*receiver) ? nearest_fitting(schedule, source(), *receiver) : schedule;
}

void Session::prepare(const Schedule& input) {
  const bool descends = needs_objective(options_);
  if (descends) training_ = make(budget_.training_pairs, NoiseUse::Training, 0);
  const Pairs validation = make(budget_.validation_pairs, NoiseUse::Validation, descends ? budget_.training_pairs : 0);
  teacher_seconds_ = clock_.seconds();
  if (descends && !model_->trainable())
    throw FileError(model_->file(), "cannot be trained on: no gradient passes through the network");

  validator_.emplace(model_, distance_, validation, ObjectiveOptions{.calls = update_.current.nfe});
  enter(Stage::Curve);
  score_start(input, validation);
}

Objective& Session::objective(int calls) {
  const ObjectiveOptions settings{calls, Precision::Preview};
  return objectives_.try_emplace(calls, model_, distance_, training_, settings, stop_).first->second;
}

Watch Session::watch() {
  return {stop_, [this, from = update_.fraction](double done) {
            update_.fraction = std::lerp(from, kTeacherShare, done);
            if (listener_) listener_({.fraction = update_.fraction, .current = update_.current, .best = update_.best});
          }};
}

Rows Session::next_batch() { return next_batch(budget_.training_pairs); }

Rows Session::next_batch(std::int64_t count) {
  if (std::ssize(queue_) < budget_.batch) {
    queue_.resize(count);
    std::iota(queue_.begin(), queue_.end(), 0);
    shuffle_indices(random_, queue_);
  }
  Rows batch(queue_.end() - budget_.batch, queue_.end());
  queue_.resize(queue_.size() - batch.size());
  return batch;
}

void Session::stepped(const Schedule& current, double batch_distance) {
  ++update_.step;
  update_.fraction = std::min(1.0, kTeacherShare + (1 - kTeacherShare) * update_.step / budget_.steps);
  update_.current = current;
  if (std::isfinite(batch_distance)) update_.batch_distance = batch_distance;
  tell();
}

void Session::score_start(const Schedule& input, const Pairs& validation) {
  update_.best = fit_to_receiver(update_.current).value_or(update_.current);
  // A pair that is not finite from the outset could not tell any two schedules apart.
  const Eigen::VectorXd distances = validator_->distances(program(update_.best), validator_->all_rows());
  for (const auto row : validator_->all_rows()) {
    if (std::isfinite(distances[row])) validation_rows_.push_back(row);
  }
  if (2 * std::ssize(validation_rows_) < distances.size())
    throw std::runtime_error(
        "the starting schedule's distance to the teacher is not finite, so training has nowhere to start");
  best_distances_ = distances(validation_rows_);
  start_distance_ = best_distances_.mean();
  double input_distance = start_distance_;
  if (!alike(compile(input, source()), compile(update_.best, source()), 1e-9)) {
    Objective scorer(model_, distance_, validation, {.calls = input.nfe});
    if (const double distance = scorer.distances(program(input), validation_rows_).mean(); std::isfinite(distance))
      input_distance = distance;
  }
  record_ = {kMethods.of(options_.method),
             kRecipes.of(options_.recipe),
             kTargets.of(options_.target),
             distance_.name(),
             options_.seed,
             options_.prompting.guidance,
             options_.prompting.labels,
             static_cast<int>(validation_rows_.size()),
             input_distance,
             start_distance_};
  update_.validation_distance = input_distance;
  tell();
}

void Session::validate(const Schedule& candidate, bool settled) {
  const std::optional<Schedule> fitting = fit_to_receiver(candidate);
  if (!fitting) return tell();
  const Schedule& schedule = *fitting;
  const Eigen::VectorXd distances = validator_->distances(program(schedule), validation_rows_);
  const double distance = distances.mean();
  const Eigen::ArrayXd change = distances - best_distances_;
  const double standard_error = (change - change.mean()).matrix().norm() / static_cast<double>(change.size());
  if (distance < start_distance_ && change.mean() < (settled ? standard_error : 0)) {
    record_->distance_after = distance;
    best_distances_ = distances;
    update_.best = schedule;
  }
  if (std::isfinite(distance)) update_.validation_distance = distance;
  tell();
}

void Session::adopt(const Schedule& candidate) {
  const std::optional<Schedule> fitting = fit_to_receiver(candidate);
  if (!fitting) refuse("the method's steps do not export to ", kFormats.of(*options_.receiver));
  const Schedule& schedule = *fitting;
  const double distance = validator_->distances(program(schedule), validation_rows_).mean();
  if (!std::isfinite(distance)) throw std::runtime_error("the method's steps give samples that are not finite");
  update_.validation_distance = record_->distance_after = distance;
  update_.best = schedule;
  tell();
}

void Session::validate_last() {
  stop_ = {};
  if (update_.step > 0) validate(update_.current);
}

void Session::tell() {
  if (listener_) listener_(update_);
  update_.batch_distance.reset();
  update_.validation_distance.reset();
  Watch{stop_}.check();
}

TrainResult Session::result() const {
  const double seconds = clock_.seconds();
  const double teaching = validator_ ? teacher_seconds_ : seconds;
  return {update_.best, record_, teaching, seconds - teaching};
}

}  // namespace flowcurve
