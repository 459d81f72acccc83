#include "core/fitting/fit.h"

#include <iomanip>

#include "app/cli/command.h"
#include "app/cli/progress.h"
#include "core/base/files.h"
#include "core/base/locations.h"
#include "core/base/outputs.h"
#include "core/fitting/charts.h"
#include "core/fitting/error_account.h"
#include "core/schedule/profiles.h"

namespace flowcurve::cli {
namespace {

class Fit : public Command {
 public:
  explicit Fit(CLI::App& app) {
    app.add_option("--data", options_.data, "A folder of pictures whose subfolders are labels, a .npy or a .npz")
        ->required();
    CLI::Option* model = model_.add_to(app)->description("A flow to fine-tune; by default a small new network");
    std::string names;
    for (const Profile& profile : profiles()) names += text(names.empty() ? "" : ", ", profile.name);
    app.add_option("--profile", profile_, "The velocity profile: " + names)->capture_default_str();
    takes_option_ =
        add_choice(app, "--takes", takes_, kTimeInputs, "The time that the network is told")->default_str("");
    app.add_option("--size", options_.side, "The side of a folder's pictures")->excludes(model)->capture_default_str();
    app.add_option("--width", options_.width, "Of the new network")->excludes(model)->capture_default_str();
    app.add_option("--steps", options_.steps, "In all, with those before a resume")->capture_default_str();
    app.add_option("--batch", options_.batch, "Examples a step")->capture_default_str();
    app.add_option("--rate", options_.rate, "The learning rate; by default 0.002, and 0.0002 to fine-tune");
    app.add_option("--average", options_.average_decay, "The decay of the weights' average; 0 for none")
        ->capture_default_str();
    app.add_flag("!--no-flips", options_.flips, "Do not mirror pictures at random");
    app.add_option("--save-every", options_.save_seconds, "Seconds between checkpoints")->capture_default_str();
    QualityOptions& quality = options_.quality;
    app.add_option("--measure-every", quality.every,
                   "Steps between measurements of quality; by default a tenth of all");
    app.add_option("--count", quality.samples, "Samples a measurement")->capture_default_str();
    app.add_option("--low-nfe", quality.low_nfe, "Of a measurement, and of the error account")->capture_default_str();
    app.add_option("--high-nfe", quality.high_nfe, "Of a measurement")->capture_default_str();
    app.add_option("--features", quality.features, "A network file, perceptual or values")->capture_default_str();
    app.add_option("--reference", quality.reference,
                   "Held-out examples or a .npz of mu and sigma; by default the data");
    CLI::Option* resume = app.add_flag_callback(
        "--resume", [this] { options_.existing = Existing::Resume; }, "Go on from the checkpoint");
    app.add_flag_callback(
           "--overwrite", [this] { options_.existing = Existing::Overwrite; }, "Replace an earlier run")
        ->excludes(resume);
    app.add_option("--plot", plot_, "An .svg of the quality and the error account to write");
    app.add_option("--out", options_.out, "The model to write; its checkpoint goes beside it")->required();
  }

  Report run(const Common& common) override {
    if (!model_.file.empty()) options_.model = find_model(model_.file);
    options_.card = model_.card;
    options_.pace = profile_named(profile_).pace;
    if (*takes_option_) options_.takes = takes_;
    options_.device = common.device;
    options_.seed = common.seed;
    if (!plot_.empty()) check_plot();

    const Stopwatch clock;
    const FitReport report = watched();
    const QualityOptions& quality = options_.quality;
    if (!plot_.empty())
      write_file(plot_, format_svg({quality_chart(report, quality), account_chart(report, quality.low_nfe)}));
    return {json_of(report, clock.seconds()), text_of(report, clock.seconds())};
  }

 private:
  void check_plot() const {
    if (plot_.extension() != ".svg") throw FileError(plot_, "must end in .svg");
    if (same_file(plot_, options_.out)) throw FileError(plot_, "is the model's name too");
    check_writable(plot_);
  }

  [[nodiscard]] FitReport watched() const {
    Progress progress;
    return fit(options_, progress.stop(), [&](const FitUpdate& update) {
      const History& history = update.report.history;
      progress.show(update.fraction, update.stage == FitStage::Reading
                                         ? "reading"
                                         : text("step ", history.step, ", loss ", std::setprecision(3), history.loss,
                                                update.stage == FitStage::Measuring ? ", measuring" : ""));
    });
  }

  [[nodiscard]] std::vector<AccountedStep> account(const FitReport& report) const {
    if (report.variation.empty()) return {};
    return error_account(report.variation, options_.pace, options_.quality.low_nfe);
  }

  [[nodiscard]] Json json_of(const FitReport& report, double seconds) const {
    Json quality = Json::array();
    for (const auto& [step, loss, low, high] : report.history.points)
      quality.push_back(
          {{"step", step}, {"loss", step > 0 ? Json(loss) : Json()}, {"frechet_low", low}, {"frechet_high", high}});
    Json steps = Json::array();
    for (const auto& [from, size, variation, error] : account(report))
      steps.push_back({{"from", from}, {"size", size}, {"variation", variation}, {"error", error}});
    return {
        {"out", options_.out.string()}, {"steps", report.history.step},         {"stopped", report.stopped},
        {"loss", report.history.loss},  {"examples", report.examples},          {"weights", report.weights},
        {"seconds", seconds},           {"step_ms", 1e3 * report.step_seconds}, {"device", report.device},
        {"features", report.features},  {"low_nfe", options_.quality.low_nfe},  {"high_nfe", options_.quality.high_nfe},
        {"quality", quality},           {"variation", report.variation},        {"account", steps},
        {"notes", report.notes}};
  }

  [[nodiscard]] std::string text_of(const FitReport& report, double seconds) const {
    const auto row = [](const auto&... cells) {
      return (text(std::setprecision(4), std::setw(12), cells) + ...) + '\n';
    };
    std::string lines;
    for (const std::string& note : report.notes) lines += note + '\n';
    lines += text("Fréchet distance (", report.features, ", ", options_.quality.samples, " samples):\n") +
             row("step", text("NFE ", options_.quality.low_nfe), text("NFE ", options_.quality.high_nfe));
    for (const QualityPoint& point : report.history.points) lines += row(point.step, point.low, point.high);
    if (!report.variation.empty())
      lines += "Euler's error, step by step:\n" + row("from", "size", "variation", "error");
    for (const auto& [from, size, variation, error] : account(report)) lines += row(from, size, variation, error);
    return lines + text(report.stopped ? "Stopped; --resume goes on. " : "", "Wrote ", options_.out.string(),
                        " at step ", report.history.step, " (", report.weights, " weights, ", report.examples,
                        " examples, ", std::lround(seconds), " s, ", report.device, ").\n");
  }

  FitOptions options_;
  ModelOptions model_;
  std::filesystem::path plot_;
  std::string profile_ = "linear";
  TimeInput takes_ = TimeInput::Clock;
  CLI::Option* takes_option_ = nullptr;
};

const bool kAdded = add_command<Fit>("fit", "Train or fine-tune a flow network under a velocity profile");

}  // namespace
}  // namespace flowcurve::cli
