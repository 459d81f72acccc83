#include "app/cli/command.h"

namespace flowcurve::cli {
namespace {

class Inspect : public Command {
 public:
  explicit Inspect(CLI::App& app) { model_.add_to(app, "model,--model")->required(); }

  Report run(const Common& common) override {
    const ModelPtr model = model_.load(common);
    const Source& source = model->source();
    Json json = parse_json(format_card(model->card()));
    json.erase("format");
    json["decoded_shape"] = model->decoded_shape();
    json["sigma_space"] = kSigmaSpaces.of(source.space());
    json["sigma_range"] = {sigma_at(source.first_level(), source.space()),
                           sigma_at(source.last_level(), source.space())};
    json["weights"] = model->weight_count();
    json["hash"] = model->hash();
    json["device"] = model->device_name();
    json["trainable"] = model->trainable();
    std::string lines = tabulate(json);
    json["notes"] = model->notes();
    for (const std::string& note : model->notes()) lines += note + '\n';
    return {json, lines};
  }

 private:
  ModelOptions model_;
};

const bool kAdded = add_command<Inspect>("inspect", "Load a model, and show its card and what probing found");

}  // namespace
}  // namespace flowcurve::cli
