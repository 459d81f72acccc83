#include <iostream>
#include <limits>
#include <system_error>

#include "app/cli/command.h"
#include "core/base/locations.h"

namespace flowcurve::cli {
namespace {

constexpr int kBadInput = 2;

int run(int argc, char** argv) {
  CLI::App app("Design, train and export the sampling schedules of diffusion and flow models.", "flowcurve");
  app.set_version_flag("--version", version());
  app.require_subcommand(1);
  Common common;
  std::map<const CLI::App*, std::unique_ptr<Command>> made;
  for (const auto& [name, entry] : commands()) {
    CLI::App* command = app.add_subcommand(name, entry.summary);
    made[command] = entry.make(*command);
    command->add_flag("--json", common.json, "Print the result as JSON");
    command->add_option("--device", common.device, "auto, cpu, cuda or cuda:N")->capture_default_str();
    command->add_option("--seed", common.seed, "Of the noise")
        ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description(""));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    refuse(error.what(), " (see --help)");
  }

  const Report report = made.at(app.get_subcommands().front())->run(common);
  if (common.json)
    std::cout << report.json.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
  else
    std::cout << report.text;
  if (!std::cout.flush()) throw std::system_error(errno, std::generic_category(), "the output cannot be written");
  return report.status;
}

}  // namespace
}  // namespace flowcurve::cli

int main(int argc, char** argv) {
  try {
    return flowcurve::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "flowcurve: out of memory\n";
    return 1;
  } catch (const std::exception& error) {
    std::cerr << "flowcurve: " << error.what() << '\n';
    return dynamic_cast<const flowcurve::InputError*>(&error) ? flowcurve::cli::kBadInput : 1;
  }
}
