#include "core/evaluation/doctor.h"

#include <iomanip>

#include "app/cli/command.h"
#include "core/base/locations.h"

namespace flowcurve::cli {
namespace {

class Doctor : public Command {
 public:
  explicit Doctor(CLI::App& app) { model_.add_to(app)->capture_default_str(); }

  Report run(const Common& common) override {
    const Installation found = describe_installation();
    Report report{{{"flowcurve", version()},
                   {"libtorch", found.libtorch},
                   {"cuda_graphs", found.cuda_graphs},
                   {"cuda_kernels", found.cuda_kernels},
                   {"opencv", FLOWCURVE_IMAGING != 0},
                   {"devices", found.devices},
                   {"cache", cache_folder().string()}}};
    report.text = tabulate(report.json) + text("\nAgainst ", model_.file, " as written, on the CPU:\n");
    for (const Check& check : check_fast_paths(find_model(model_.file), model_.card, common.device)) {
      report.json["checks"].push_back(
          {{"name", check.name}, {"error", check.error}, {"limit", check.limit}, {"passed", check.passed()}});
      report.text += text(check.passed() ? "  ok      " : "  FAILED  ", check.name, ": relative error ",
                          std::setprecision(2), check.error, " (limit ", check.limit, ")\n");
      if (!check.passed()) report.status = 1;
    }
    report.json["ok"] = report.status == 0;
    return report;
  }

 private:
  ModelOptions model_{"emoji-flow"};
};

const bool kAdded =
    add_command<Doctor>("doctor", "Report versions and devices, and check the fast paths against the plain one");

}  // namespace
}  // namespace flowcurve::cli
