#include "core/sampling/suggest.h"

#include <iomanip>

#include "app/cli/command.h"
#include "app/cli/progress.h"
#include "core/base/files.h"
#include "core/base/locations.h"
#include "core/base/outputs.h"

namespace flowcurve::cli {
namespace {

class Suggest final : public Command {
 public:
  explicit Suggest(CLI::App& app) {
    app.add_option("model", model_, "A .pt2 or TorchScript file")->required();
    CLI::Option* shape =
        app.add_option("--shape", known_.shape, "Of one sample, such as 3,32,32; by default the usual ones are tried")
            ->delimiter(',');
    app.add_option("--label-names", known_.labels, "For a network that takes a label")->delimiter(',')->needs(shape);
    app.add_option("--out", out_, "Where to save the likeliest card");
  }

  Report run(const Common& common) override {
    if (!out_.empty()) check_output(out_, {model_});
    if (!known_.shape.empty()) {
      // The card's reader checks the shape, and picks the view that suits it.
      Json card = parse_json(format_card(known_));
      card.erase("view");
      known_ = parse_card(card.dump());
    }
    Progress progress;
    const auto suggestions = suggest_cards(find_model(model_), known_, common.device, progress.watch("trying"));
    if (suggestions.empty()) throw FileError(model_, "denoises under none of the usual conventions; write its card");
    Report report{.text = text("Shape ", describe(suggestions.front().card.shape), ". Misfit, lowest first:\n")};
    for (const auto& [card, misfit] : suggestions) {
      report.json["suggestions"].push_back({{"misfit", misfit}, {"card", parse_json(format_card(card))}});
      report.text +=
          text(std::fixed, std::setprecision(2), std::setw(7), misfit, "  ", describe(card.convention), '\n');
    }
    if (out_.empty()) return report;
    write_file(out_, format_card(suggestions.front().card));
    report.text += text("Wrote the first to ", out_, ". Check it by its samples.\n");
    return report;
  }

 private:
  std::string model_;
  Card known_;
  std::string out_;
};

const bool kAdded = add_command<Suggest>("suggest", "Find the card of a model that has none, by trying the usual ones");

}  // namespace
}  // namespace flowcurve::cli
