#include "app/cli/measures.h"
#include "app/cli/progress.h"
#include "app/cli/training_options.h"
#include "core/evaluation/comparison_report.h"

namespace flowcurve::cli {
namespace {

Json json_of(const Comparison& table) {
  Json cells = Json::array();
  for (const Cell& cell : table.cells) {
    Json entry = with_readings(
        {{"method", table.rows[cell.row]}, {"solver", kSolvers.of(cell.solver)}, {"nfe", cell.nfe}}, cell.readings);
    if (!cell.readings.empty()) entry.update({{"train_seconds", cell.seconds}, {"preset", cell.preset.string()}});
    if (!cell.note.empty()) entry["note"] = cell.note;
    cells.push_back(entry);
  }
  return {{"cells", cells}, {"resumed", table.resumed}, {"failed", table.failed}, {"stopped", table.stopped}};
}

class Compare : public Command {
 public:
  explicit Compare(CLI::App& app) {
    model_.add_to(app)->required();
    Lineup& lineup = options_.lineup;
    app.add_option("--methods", lineup.methods, text("Any of ", kMethods.listed(), ", ", kBespokeStar, "; or all"))
        ->delimiter(',');
    app.add_option("--solvers", solvers_, "Any of " + kSolvers.listed() + "; by default euler for a flow, else unipc")
        ->delimiter(',');
    app.add_option("--nfe,--nfes", options_.nfes, "Network calls a sample")->delimiter(',')->capture_default_str();
    app.add_option("--degrees", lineup.degrees, "Adds a Bézier path of each degree")->delimiter(',');
    app.add_option("--trained-at", lineup.trained_at, "Adds a Bézier path that is trained at this NFE only")
        ->delimiter(',');
    app.add_option("--preset", presets_, "Adds presets as they are, such as those of another model");
    app.add_flag("--profiles", lineup.profiles, "Adds the six velocity profiles");
    add_training(app, options_.training, prompting_);
    add_measures(app, options_.evaluation);
    app.add_option("--out", out_, "The folder for the tables and the presets. A run resumes from it")->required();
  }

  Report run(const Common& common) override {
    Lineup& lineup = options_.lineup;
    for (const std::string& solver : solvers_) options_.solvers.push_back(kSolvers.parse(solver, "a solver"));
    for (const std::filesystem::path file : presets_) {
      Preset& preset = lineup.presets.emplace_back(read_preset(file));
      if (preset.name.empty()) preset.name = file.stem();
    }
    const bool other_rows =
        lineup.profiles || !presets_.empty() || !lineup.degrees.empty() || !lineup.trained_at.empty();
    if (lineup.methods.empty() ? !other_rows : lineup.methods == std::vector<std::string>{"all"})
      lineup.methods = comparable_methods();
    options_.training.seed = common.seed;
    const ModelPtr model = model_.load(common);
    options_.training.prompting = prompting_.resolve(*model, lineup.presets);

    Progress progress;
    const Comparison table = compare(model, options_, out_, progress.watch("comparing"));
    if (table.stopped && table.measures().empty()) throw std::runtime_error("stopped before the first score");
    Report report{
        json_of(table),
        text(comparison_markdown(table), '\n', table.stopped ? "Stopped; the same command goes on from here. " : "",
             "The tables, the plot and the presets are in ", out_, '\n'),
        table.failed > 0 ? 1 : 0};
    for (std::size_t i = 0; i < presets_.size(); ++i)
      report_mismatch(presets_[i], lineup.presets[i], model->record(), report);
    return report;
  }

 private:
  ModelOptions model_;
  ComparisonOptions options_;
  PromptingOptions prompting_;
  std::vector<std::string> solvers_;
  std::vector<std::string> presets_;
  std::string out_;
};

const bool kAdded = add_command<Compare>("compare", "Train and score methods × solvers × NFEs");

}  // namespace
}  // namespace flowcurve::cli
