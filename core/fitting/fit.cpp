#include "core/fitting/fit.h"

#include <deque>

#include "core/base/arithmetic.h"
#include "core/base/consent.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/outputs.h"
#include "core/base/stopwatch.h"
#include "core/base/temporary_file.h"
#include "core/fitting/checkpoint.h"
#include "core/fitting/error_account.h"
#include "core/fitting/quality.h"
#include "core/model/archive.h"
#include "core/model/starter.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;
using Listener = std::function<void(const FitUpdate&)>;

/// The rate rises over these steps and then stays, so that a finished run can be extended.
constexpr double kWarmUpSteps = 50;
/// The running mean of the loss spans about this many steps.
constexpr double kLossSpan = 50;
constexpr std::size_t kTimedSteps = 200;

void check_outputs(const FitOptions& options) {
  for (const fs::path& file : {options.out, checkpoint_of(options.out)}) {
    check_output(file,
                 {options.model, options.card, options.data, options.quality.reference, options.quality.features});
    if (options.existing == Existing::Refuse && fs::exists(file))
      throw FileError(file, "exists already; resume that run, overwrite it, or choose another name");
  }
  if (options.existing == Existing::Resume) open_file(checkpoint_of(options.out));
  if (const fs::path beside = card_beside(options.out); beside == options.out || fs::exists(beside))
    throw FileError(beside, "would be taken for the new model's card; choose another name for the model");
}

/// The number of steps, the batch and the rates are left free to change.
Json fixed_settings(const Model& start, const Course& course, const FitOptions& options) {
  const QualityOptions& quality = options.quality;
  const TrainingProfile& profile = course.card.convention.profile;
  const auto name = [](const fs::path& file) { return hash_text(file.filename().string()); };
  return {{"the data",
           {course.card.shape, hash_values(course.examples.values.values), hash_values(course.examples.labels)}},
          {"the network", options.model.empty() ? Json(options.width) : Json(start.hash())},
          {"the profile", profile.pace},
          {"the time that the network takes", kTimeInputs.of(profile.takes)},
          {"the seed", options.seed},
          {"the measure of quality",
           {quality.samples, quality.low_nfe, quality.high_nfe, name(quality.features), name(quality.reference)}}};
}

class Run {
 public:
  Run(const FitOptions& options, const ModelPtr& start, const Course& course, Watch watch, Listener listen)
      : options_(options),
        start_(start),
        course_(course),
        watch_(std::move(watch)),
        listen_(std::move(listen)),
        settings_(fixed_settings(*start, course, options)),
        learner_(*start, course.card),
        gauge_(start, course, options, watch_),
        report_{course.card,           start->device_name(),    gauge_.features(),
                course.examples.count, learner_.weight_count(), course.examples.notes} {
    report_.notes.insert(report_.notes.end(), gauge_.notes().begin(), gauge_.notes().end());
    if (options.existing != Existing::Resume) return;
    const fs::path file = checkpoint_of(options.out);
    const Checkpoint checkpoint = read_checkpoint(file, settings_);
    blaming(file, [&] { learner_.restore(checkpoint.state); });
    history_ = checkpoint.history;
    first_step_ = history_.step;
  }

  FitReport operator()() {
    try {
      train();
      save();
      report_.variation =
          measure_variation(Model::load(options_.out, {.device = options_.device}), options_.seed, watch_);
    } catch (const Cancelled&) {
      if (history_.step == 0) throw;
      report_.stopped = true;
      save();
    }
    return report_;
  }

 private:
  void train() {
    const std::int64_t every = options_.quality.every > 0 ? options_.quality.every : divide_up(options_.steps, 10);
    for (;;) {
      const bool done = history_.step >= options_.steps;
      const bool measured = !history_.points.empty() && history_.points.back().step == history_.step;
      show(done);
      if (!measured && (done || history_.step % every == 0)) measure();
      if (done) return;
      watch_.check();
      step();
      if (since_save_.seconds() >= options_.save_seconds) save();
    }
  }

  void step() {
    const Stopwatch clock;
    const std::int64_t number = history_.step + 1;
    const auto n = static_cast<double>(number);
    const double rate = options_.rate > 0 ? options_.rate : options_.model.empty() ? 2e-3 : 2e-4;
    // A short average at first, or the starting weights would linger in it.
    const double decay = std::min(options_.average_decay, n / (n + 9));
    const double loss = learner_.step(draw_drill(course_, options_.batch, options_.seed, number), number,
                                      rate * std::min(n / kWarmUpSteps, 1.0), decay);
    history_.step = number;
    history_.loss += (loss - history_.loss) / std::min(n, kLossSpan);
    if (step_seconds_.size() == kTimedSteps) step_seconds_.pop_front();
    step_seconds_.push_back(clock.seconds());
    report_.step_seconds = median(step_seconds_);
  }

  void measure() {
    QualityPoint point{history_.step, history_.loss};
    try {
      tell(FitStage::Measuring);
      gauge_.measure(learner_, point, watch_);
    } catch (const NotFinite&) {
      throw;
    } catch (const std::exception&) {
      // The fault is the measure's, so the weights are worth keeping.
      if (history_.step > first_step_) save();
      throw;
    }
    history_.points.push_back(point);
    tell(FitStage::Training);
  }

  void show(bool done) {
    if (options_.live_samples == 0 || (!done && since_glance_.seconds() < glance_pause_))
      return tell(FitStage::Training);
    const Stopwatch clock;
    Preview preview{gauge_.glance(learner_, options_.live_samples, watch_)};
    preview.pixels = to_pixels(*start_, preview.samples);
    // Looking takes a tenth of the time at most.
    glance_pause_ = std::max(0.25, 9 * clock.seconds());
    since_glance_ = {};
    tell(FitStage::Training, &preview);
  }

  void tell(FitStage stage, const Preview* samples = nullptr) const {
    const auto left = static_cast<double>(options_.steps - first_step_);
    if (listen_)
      listen_({stage, left > 0 ? static_cast<double>(history_.step - first_step_) / left : 1, report_, samples});
  }

  void save() {
    write_checkpoint(checkpoint_of(options_.out), {settings_, history_, learner_.state()});
    write_file(options_.out, learner_.script());
    // Its code is that of the start, which was allowed.
    record_consent(options_.out, get_file_stamp(options_.out));
    since_save_ = {};
  }

  const FitOptions& options_;
  ModelPtr start_;
  const Course& course_;
  Watch watch_;
  Listener listen_;
  Json settings_;
  Learner learner_;
  QualityGauge gauge_;
  FitReport report_;
  History& history_ = report_.history;
  std::int64_t first_step_ = 0;
  std::deque<double> step_seconds_;
  Stopwatch since_save_;
  Stopwatch since_glance_;
  double glance_pause_ = 0;
};

}  // namespace

FitReport fit(const FitOptions& options, const std::stop_token& stop, const Listener& listen) {
  validate(options);
  check_outputs(options);
  ModelPtr start;
  if (!options.model.empty())
    start =
        Model::load(options.model, {.device = options.device, .card_file = options.card, .card = options.model_card});
  const auto reading = [&](double done) {
    if (listen) listen({FitStage::Reading, done, {}, nullptr});
  };
  const Course course = plan_course(start.get(), options, {stop, reading});
  std::optional<TemporaryFile> starter;
  if (!start) {
    write_file(starter.emplace(".pt").path(), starter_network(course.card, options.width, options.seed));
    start = Model::load(starter->path(), {.device = options.device});
  }
  Run run(options, start, course, {stop}, listen);
  starter.reset();
  return run();
}

}  // namespace flowcurve
