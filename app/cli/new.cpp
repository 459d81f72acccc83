#include "app/cli/exchange_options.h"
#include "core/schedule/compile.h"
#include "core/schedule/profiles.h"

namespace flowcurve::cli {
namespace {

class New : public Command {
 public:
  explicit New(CLI::App& app) {
    Schedule& schedule = preset_.schedule;
    add_choice(app, "--solver", schedule.solver.kind, kSolvers, "The solver");
    app.add_option("--nfe", schedule.nfe, "Network calls a sample")->capture_default_str();
    add_choice(app, "--spacing", schedule.steps.kind, kFormulas, "Where the steps fall");
    app.add_option("--pace", pace_, "A velocity profile, such as coasting")->capture_default_str();
    add_family_option(app, family_);
    app.add_option("--name", preset_.name, "The preset's name; by default the profile's");
    app.add_option("--out", out_, "The preset to write")->required();
  }

  Report run(const Common& /*common*/) override {
    const Profile& profile = profile_named(pace_);
    preset_.schedule.steps.pace = profile.pace;
    if (preset_.name.empty()) preset_.name = profile.title;
    if (!family_.empty()) {
      preset_.model = make_family_record(family_);
      compile(preset_.schedule, Source(*preset_.model->convention));
    }
    write_preset(out_, preset_);
    return {{{"out", out_}}, text("Wrote ", out_, '\n')};
  }

 private:
  /// The spacings that need no list.
  static constexpr Names<Spacing, 5> kFormulas{
      {kSpacings.all[0], kSpacings.all[1], kSpacings.all[2], kSpacings.all[3], kSpacings.all[4]}};

  Preset preset_;
  std::string pace_ = "linear";
  std::string family_;
  std::string out_;
};

const bool kAdded =
    add_command<New>("new", "Write an untrained preset from a solver, a spacing and a velocity profile");

}  // namespace
}  // namespace flowcurve::cli
