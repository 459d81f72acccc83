#include <future>

#include "app/cli/command.h"
#include "core/base/arithmetic.h"
#include "core/base/stopwatch.h"
#include "core/sampling/sampler.h"
#include "core/schedule/compile.h"
#include "core/training/train.h"

namespace flowcurve::cli {
namespace {

constexpr int kWarmUps = 5;

/// As a drag makes them: never the same curve twice.
Path dragged_path(int move) {
  Path path{elevated(Path().alpha, kDefaultDegree), elevated(Path().sigma, kDefaultDegree)};
  for (double& point : path.alpha) point = std::pow(point, 1.1 + 0.2 * std::sin(move));
  return path;
}

class Bench : public Command {
 public:
  explicit Bench(CLI::App& app) {
    app.add_option("what", what_, "What to time")->required()->check(CLI::IsMember({"preview"}));
    model_.add_to(app)->required();
    add_choice(app, "--solver", schedule_.solver.kind, kSolvers, "The solver");
    app.add_option("--nfe", schedule_.nfe, "Network calls a sample")->capture_default_str();
    app.add_option("--count", count_, "Samples in a preview")->capture_default_str();
    app.add_option("--repeats", repeats_, "Previews to time")->check(CLI::Range(1, 100'000))->capture_default_str();
    app.add_flag("--exact", exact_, "Keep to float32, as for samples that are saved");
    app.add_flag("--training", training_, "Time previews for as long as the default training runs beside them")
        ->excludes("--repeats");
    prompting_.add_to(app);
  }

  Report run(const Common& common) override {
    validate(schedule_);
    const Stopwatch since_opening;
    const ModelPtr model = model_.load(common);
    const Inputs inputs = blaming(
        model_.file, [&] { return make_inputs(model->card(), count_, common.seed, prompting_.resolve(*model, {})); });
    Sampler sampler(model, exact_ ? Precision::Exact : Precision::Preview);
    double first_seconds = 0;
    std::vector<double> previews;
    std::vector<double> compiles;
    int early_captures = 0;
    std::future<TrainResult> trained;
    const auto goes_on = [&](int move) {
      if (move <= kWarmUps) return true;
      return training_ ? trained.wait_for(std::chrono::seconds(0)) == std::future_status::timeout
                       : move < kWarmUps + repeats_;
    };
    for (int move = 0; goes_on(move); ++move) {
      if (training_ && move == kWarmUps) {
        trained = std::async(
            std::launch::async, [&model, start = Schedule{.nfe = schedule_.nfe, .solver = schedule_.solver}, this] {
              return train(model, start, {.prompting = prompting_.resolve(*model, {}), .use_cache = false});
            });
      }
      schedule_.path = dragged_path(move);
      const Stopwatch clock;
      const Plan plan = compile(schedule_, model->source());
      compiles.push_back(1e3 * clock.seconds());
      sampler.preview(plan, inputs);
      if (move >= kWarmUps)
        previews.push_back(1e3 * clock.seconds());
      else
        early_captures = sampler.captures();
      if (move == 0) first_seconds = since_opening.seconds();
    }
    if (training_) trained.get();
    const Json json = {{"preview_ms", median(previews)}, {"slowest_ms", std::ranges::max(previews)},
                       {"compile_ms", median(compiles)}, {"first_seconds", first_seconds},
                       {"captures", early_captures},     {"recaptures", sampler.captures() - early_captures},
                       {"device", model->device_name()}};
    return {json, tabulate(json)};
  }

 private:
  std::string what_;
  ModelOptions model_;
  Schedule schedule_;
  std::int64_t count_ = 16;
  int repeats_ = 20;
  bool exact_ = false;
  bool training_ = false;
  PromptingOptions prompting_;
};

const bool kAdded = add_command<Bench>("bench", "Time the way from a changed curve to pixels");

}  // namespace
}  // namespace flowcurve::cli
