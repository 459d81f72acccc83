#include <ranges>

#include "app/cli/command.h"
#include "app/cli/measures.h"
#include "app/cli/progress.h"
#include "core/evaluation/evaluate.h"
#include "core/schedule/compile.h"

namespace flowcurve::cli {
namespace {

class Evaluate : public Command {
 public:
  explicit Evaluate(CLI::App& app) {
    model_.add_to(app)->required();
    app.add_option("--preset", presets_, "One or more, all scored on the same noise")->required();
    add_measures(app, options_);
    app.add_option("--distance", options_.score.distance, "perceptual, mse, chamfer, iou, a network file, or none")
        ->capture_default_str();
    app.add_flag("--no-cache", no_cache_, "Neither read nor write the teacher's samples on disk");
    prompting_.add_to(app);
  }

  Report run(const Common& common) override {
    const auto presets = presets_ | std::views::transform(read_preset) | std::ranges::to<std::vector>();
    const ModelPtr model = model_.load(common);
    options_.score.prompting = prompting_.resolve(*model, presets);
    std::vector<Plan> plans;
    plans.reserve(presets_.size());
    for (std::size_t i = 0; i < presets_.size(); ++i)
      plans.push_back(blaming(presets_[i], [&] { return compile(presets[i].schedule, model->source()); }));
    options_.names = presets_;
    options_.score.seed = common.seed;
    options_.score.use_cache = !no_cache_;

    Progress progress;
    const Evaluation evaluation = evaluate(model, plans, options_, progress.watch("scoring"));
    Report report{json_of(evaluation), text_of(evaluation)};
    report.json["device"] = model->device_name();
    report.json["guidance"] = options_.score.prompting.guidance;
    for (std::size_t i = 0; i < presets_.size(); ++i) report_mismatch(presets_[i], presets[i], model->record(), report);
    return report;
  }

 private:
  [[nodiscard]] Json json_of(const Evaluation& evaluation) const {
    Json json{{"count", evaluation.count}, {"stopped", evaluation.stopped}, {"scores", Json::array()}};
    for (std::size_t i = 0; i < presets_.size(); ++i)
      json["scores"].push_back(with_readings({{"preset", presets_[i]}}, evaluation.plans[i]));
    if (!evaluation.teacher.empty()) json["teacher"] = with_readings({}, evaluation.teacher);
    json["reference"] = options_.reference.empty() ? "teacher" : options_.reference.string();
    json["notes"] = evaluation.notes;
    return json;
  }

  [[nodiscard]] std::string text_of(const Evaluation& evaluation) const {
    const double guidance = options_.score.prompting.guidance;
    std::string lines = text(evaluation.stopped ? "Stopped after " : "", evaluation.count, " samples",
                             guidance != 1 ? text(" at guidance ", guidance) : "", "; ± is the standard error.\n");
    const auto add = [&](const std::string& name, const Readings& readings) {
      if (!readings.empty()) lines += name + '\n';
      for (const Reading& reading : readings) lines += text("  ", reading.title, ": ", format_reading(reading), '\n');
    };
    for (std::size_t i = 0; i < presets_.size(); ++i) add(presets_[i], evaluation.plans[i]);
    add("The teacher", evaluation.teacher);
    for (const std::string& note : evaluation.notes) lines += note + '\n';
    return lines;
  }

  ModelOptions model_;
  std::vector<std::string> presets_;
  EvaluateOptions options_;
  PromptingOptions prompting_;
  bool no_cache_ = false;
};

const bool kAdded = add_command<Evaluate>("evaluate", "Score presets against the teacher or real data, on fresh noise");

}  // namespace
}  // namespace flowcurve::cli
