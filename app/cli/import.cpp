#include "core/exchange/import.h"

#include "app/cli/exchange_options.h"
#include "core/base/files.h"
#include "core/exchange/named.h"
#include "core/exchange/pace_fit.h"

namespace flowcurve::cli {
namespace {

class ImportCommand final : public Command {
 public:
  explicit ImportCommand(CLI::App& app) {
    CLI::Option* file = app.add_option("file", file_, "A list of sigmas or timesteps, from noise to data");
    std::string names;
    for (const NamedSchedule& named : named_schedules()) names += ' ' + named.name;
    CLI::Option* named = app.add_option("--named", named_, "A published schedule in place of a file:" + names);
    named->excludes(file);
    space_option_ = add_choice(app, "--space", space_, kSigmaSpaces, "Flow or k-diffusion sigmas")->default_str("");
    app.add_flag("--timesteps", timesteps_, "The values are timesteps of the model, or of the usual one of --space")
        ->excludes(named);
    model_.add_options(app);
    app.add_flag("--append-zero", edits_.append_zero, "Add the last 0 that diffusers' lists leave out")
        ->excludes(named);
    app.add_option("--shift", edits_.shift, "Shift flow sigmas as their scheduler would")->excludes(named);
    app.add_option("--steps", edits_.steps, "Resample to this many steps")->check(CLI::Range(1, kMaxCalls));
    CLI::Option* fit = app.add_flag("--fit-pace", fit_, "Make a Bézier pace of the list, to go on editing");
    CLI::Option* split = app.add_option("--split", split_, "End the preset at this sigma")->excludes(fit);
    split->needs(app.add_option("--rest", rest_, "The preset for the steps after --split")->needs(split));
    app.add_option("--out", out_, "The preset to write")->required();
  }

  Report run(const Common& common) override {
    if (file_.empty() && named_.empty()) refuse("give a file with a list, or --named (see --help)");
    model_.check_output(out_, {file_});
    if (split_) model_.check_output(rest_, {file_});
    check_distinct(out_, rest_);
    const std::optional<ModelRecord> record = model_.find_record(common);
    ListReading reading;
    if (record) reading.model.emplace(*record->convention);
    if (*space_option_) reading.space = space_;
    if (timesteps_) reading.timesteps = true;

    Report report;
    const auto make = [&] { return schedules(reading, report); };
    const std::vector<Schedule> made = file_.empty() ? make() : blaming(file_, make);
    for (std::size_t i = 0; i < made.size(); ++i) {
      const std::filesystem::path out = i == 0 ? out_ : rest_;
      Preset preset{.name = out.stem(), .schedule = made[i]};
      // A pace means other sigmas to another kind of model, so the preset records the kind.
      if (record || made[i].steps.kind != Spacing::Sigmas)
        preset.model = record.value_or(ModelRecord{.convention = source_.convention()});
      write_preset(out, preset);
      report.text += text("Wrote ", out.string(), ": ", made[i].nfe, " Euler steps.\n");
      report.json["presets"].push_back({{"out", out.string()}, {"nfe", made[i].nfe}});
    }
    return report;
  }

 private:
  SigmaList read(const ListReading& reading, Report& report) const {
    try {
      const ImportedList list = import_list(parse_number_list(read_file(file_, kMaxListBytes)), reading);
      report.text += text("Read as ", describe(list), ".\n");
      return edited(list.sigmas, edits_);
    } catch (const AmbiguousList& ambiguous) {
      refuse(ambiguous.what(), "; give ", reading.model ? "" : "--model, ",
             "--family, or --timesteps with --space flow or ve");
    }
  }

  std::vector<Schedule> schedules(const ListReading& reading, Report& report) {
    SigmaList list;
    if (named_.empty()) {
      list = read(reading, report);
      source_ = reading.model.value_or(Source(usual_convention(list.space)));
    } else {
      const NamedSchedule& named = schedule_named(named_);
      const SigmaSpace space = reading.space.value_or(named.for_flows ? SigmaSpace::Flow : SigmaSpace::Ve);
      source_ = reading.model.value_or(Source(usual_convention(space)));
      const Schedule schedule = named.schedule({.nfe = edits_.steps.value_or(10)}, source_);
      report.text += text(named.title, ": ", named.origin, ".\n");
      if (!split_ && !fit_) return {schedule};
      list = sigmas_of(schedule, source_);
    }
    report.json["space"] = kSigmaSpaces.of(list.space);
    report.json["sigmas"] = list.values;
    if (split_) {
      const auto [noisy, clean] = split_at(list, *split_);
      return {schedule_of(noisy), schedule_of(clean)};
    }
    if (!fit_) return {schedule_of(list)};
    const PaceFit fit = fit_pace(list, source_);
    report.text += describe(fit) + '\n';
    report.json["fit_error"] = fit.error;
    return {fit.schedule};
  }

  std::string file_;
  std::string named_;
  SigmaSpace space_ = SigmaSpace::Flow;
  CLI::Option* space_option_;
  bool timesteps_ = false;
  TargetModelOptions model_;
  ListEdits edits_;
  bool fit_ = false;
  std::optional<double> split_;
  std::string rest_;
  std::string out_;
  Source source_;
};

const bool kAdded = add_command<ImportCommand>("import", "Make a preset of a list of sigmas or timesteps");

}  // namespace
}  // namespace flowcurve::cli
