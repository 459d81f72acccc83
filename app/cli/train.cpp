#include "core/training/train.h"

#include <iomanip>

#include "app/cli/command.h"
#include "app/cli/progress.h"
#include "app/cli/training_options.h"
#include "core/base/outputs.h"
#include "core/schedule/compile.h"
#include "core/schedule/path_forms.h"

namespace flowcurve::cli {
namespace {

/// Such as mine-ld3.json beside mine.json, numbered if that exists too.
std::filesystem::path find_unused_path(const std::filesystem::path& file, const std::string& suffix) {
  for (int number = 1;; ++number) {
    std::filesystem::path candidate = file;
    candidate.replace_filename(text(file.stem().string(), '-', suffix, number > 1 ? text('-', number) : "", ".json"));
    if (!exists(candidate)) return candidate;
  }
}

class Train : public Command {
 public:
  explicit Train(CLI::App& app) {
    model_.add_to(app)->required();
    CLI::Option* from = app.add_option("--preset", from_, "The schedule to start from, in place of --solver and --nfe");
    add_choice(app, "--solver", plain_.solver.kind, kSolvers, "The solver")->excludes(from);
    app.add_option("--nfe", plain_.nfe, "Network calls a sample")->excludes(from)->capture_default_str();
    add_choice(app, "--method", options_.method, kMethods, "What to train");
    add_choice(app, "--bespoke-loss", options_.bespoke_loss, kBespokeLosses, "What the method bespoke minimises");
    CLI::Option* target = add_choice(app, "--target", options_.target, kTargets, "What the result must fit in");
    receiver_option_ = add_choice(app, "--for", receiver_, kFormats, "Train under the rules of this export format")
                           ->excludes(target)
                           ->default_str("");
    add_training(app, options_, prompting_);
    app.add_flag("--no-cache", no_cache_, "Neither read nor write the teacher's samples on disk");
    app.add_option("--name", name_, "The preset's name");
    app.add_option("--out", out_, "The preset to write")->required();
  }

  Report run(const Common& common) override {
    Preset preset = from_.empty() ? Preset{.schedule = plain_} : read_preset(from_);
    validate(preset.schedule);
    model_.check_output(out_, {options_.distance});
    const ModelPtr model = model_.load(common);
    blaming(from_.empty() ? model_.file : from_, [&] { compile(preset.schedule, model->source()); });
    options_.prompting = prompting_.resolve(*model, {&preset, 1});
    if (*receiver_option_) {
      options_.receiver = receiver_;
      options_.target = get_target(receiver_, model->source());
    }
    options_.seed = common.seed;
    options_.use_cache = !no_cache_;

    const TrainResult result = watched(model, preset.schedule);
    if (!result.record) throw std::runtime_error("stopped before training began; nothing was written");
    const TrainingRecord& record = *result.record;
    preset.schedule = result.schedule;
    preset.model = model->record(record.guidance);
    preset.training = record;
    if (!name_.empty()) preset.name = name_;
    if (preset.name.empty())
      preset.name = text(model->card().name, ", ", kSolvers.of(preset.schedule.solver.kind), ' ', preset.schedule.nfe);
    const bool keeps_input = same_file(out_, from_) && record.distance_after > record.distance_before;
    if (keeps_input) out_ = find_unused_path(from_, record.method);
    write_preset(out_, preset);
    const auto falls = snr_falls(preset.schedule.path);
    std::string stretches;
    for (const auto& [from, to] : falls) stretches += text(stretches.empty() ? "" : ", ", from, " to ", to);
    return {
        {{"teacher_seconds", result.teacher_seconds},
         {"train_seconds", result.train_seconds},
         {"distance_before", record.distance_before},
         {"distance_after", record.distance_after},
         {"distance", record.distance},
         {"guidance", record.guidance},
         {"validation_pairs", record.validation_pairs},
         {"snr_falls", falls},
         {"stopped", result.stopped},
         {"device", model->device_name()},
         {"out", out_}},
        text(std::setprecision(3), result.stopped ? "Stopped. " : "", "The distance to the teacher (", record.distance,
             ", ", record.validation_pairs, " validation pairs",
             record.guidance != 1 ? text(" at guidance ", record.guidance) : "", ") went from ", record.distance_before,
             " to ", record.distance_after, " in ", result.teacher_seconds + result.train_seconds, " s (",
             model->device_name(), ").\n", falls.empty() ? "" : "The SNR falls for s from " + stretches + ".\n",
             keeps_input ? text("That is worse than ", from_, ", which is kept. ") : "", "Wrote ", out_, '\n')};
  }

 private:
  [[nodiscard]] TrainResult watched(const ModelPtr& model, const Schedule& start) const {
    constexpr Names<Stage, 3> kStages{{"teacher", "curve", "refinement"}};
    Progress progress;
    return train(model, start, options_, progress.stop(),
                 [&](const TrainUpdate& update) { progress.show(update.fraction, kStages.of(update.stage)); });
  }

  ModelOptions model_;
  std::string from_;
  Schedule plain_;
  TrainOptions options_;
  PromptingOptions prompting_;
  Format receiver_ = Format::Diffusers;
  CLI::Option* receiver_option_;
  bool no_cache_ = false;
  std::string name_;
  std::string out_;
};

const bool kAdded = add_command<Train>("train", "Fit a schedule to the teacher");

}  // namespace
}  // namespace flowcurve::cli
