#include "app/cli/command.h"
#include "app/cli/progress.h"
#include "core/base/files.h"
#include "core/base/memory.h"
#include "core/exchange/npy.h"
#include "core/imaging/sheet.h"
#include "core/sampling/teacher.h"
#include "core/schedule/compile.h"

namespace flowcurve::cli {
namespace {

class Sample : public Command {
 public:
  explicit Sample(CLI::App& app) {
    model_.add_to(app)->required();
    CLI::Option* preset = app.add_option("--preset", preset_, "The schedule to sample with");
    CLI::Option* teacher =
        app.add_flag("--teacher", teacher_, "Sample with the adaptive RK45 teacher")->excludes(preset);
    app.add_option("--tolerance", teaching_.tolerance, "Of the teacher")->needs(teacher)->capture_default_str();
    CLI::Option* noise = app.add_option("--noise", noise_, "Standard normal noise, a .npy of [count, ...shape]");
    app.add_option("--count", count_, "How many samples")->excludes(noise)->capture_default_str();
    prompting_.add_to(app);
    app.add_option("--out", out_, "A .npy of undecoded samples, or a .png sheet")->required();
  }

  Report run(const Common& common) override {
    if (preset_.empty() && !teacher_) refuse("sample needs --preset or --teacher");
    const bool picture = wants_picture();
    model_.check_output(out_, {preset_, noise_});
    const Preset preset = teacher_ ? Preset() : read_preset(preset_);
    const ModelPtr model = model_.load(common);
    const Plan plan = blaming(preset_, [&] { return compile(preset.schedule, model->source()); });
    const Inputs inputs = inputs_for(*model, prompting_.resolve(*model, {&preset, 1}), common.seed);
    if constexpr (FLOWCURVE_IMAGING) {
      if (picture) blaming(out_, [&] { check_sheet(model->card(), model->decoded_shape(), inputs.count()); });
    }

    Report report =
        with_memory_context(inputs.count(), inputs.noise.shape, [&] { return sample(model, plan, inputs); });
    report_mismatch(preset_, preset, model->record(), report);
    return report;
  }

 private:
  [[nodiscard]] Report sample(const ModelPtr& model, const Plan& plan, const Inputs& inputs) const {
    const bool picture = wants_picture();
    Progress progress;
    const Watch watch = progress.watch("sampling");
    const Stopwatch clock;
    const Lesson lesson = teacher_
                              ? teach(*model, inputs, teaching_, watch)
                              : Lesson{Sampler(model).run(plan, inputs, watch), {}, static_cast<double>(plan.calls())};
    const double seconds = clock.seconds();
    if (!picture) write_file(out_, format_npy(lesson.samples));
    if constexpr (FLOWCURVE_IMAGING) {
      if (picture) write_sheet(out_, model->card(), lesson.samples, to_pixels(*model, lesson.samples));
    }
    return {{{"out", out_},
             {"count", inputs.count()},
             {"nfe", lesson.mean_calls},
             {"guidance", inputs.guidance},
             {"seconds", seconds},
             {"device", model->device_name()}},
            text("Wrote ", inputs.count(), " samples to ", out_, " (NFE ", lesson.mean_calls,
                 inputs.guidance != 1 ? text("; guidance ", inputs.guidance) : "", "; ", model->device_name(), ")\n")};
  }

  [[nodiscard]] bool wants_picture() const {
    const std::string ending = CLI::detail::to_lower(std::filesystem::path(out_).extension().string());
    if (ending != ".npy" && ending != ".png") throw FileError(out_, "must end in .npy or .png");
    if (ending == ".png" && !FLOWCURVE_IMAGING)
      throw FileError(out_, "cannot be drawn by a build without OpenCV; write a .npy");
    return ending == ".png";
  }

  [[nodiscard]] Inputs inputs_for(const Model& model, const Prompting& prompting, std::uint64_t seed) const {
    if (noise_.empty()) return make_inputs(model.card(), count_, seed, prompting);
    return blaming(noise_, [&] { return make_inputs(model.card(), read_npy(noise_), prompting); });
  }

  ModelOptions model_;
  std::string preset_;
  bool teacher_ = false;
  TeacherOptions teaching_;
  std::string noise_;
  std::int64_t count_ = 16;
  PromptingOptions prompting_;
  std::string out_;
};

const bool kAdded = add_command<Sample>("sample", "Draw samples with a preset or with the teacher");

}  // namespace
}  // namespace flowcurve::cli
