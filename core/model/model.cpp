#include "core/model/model.h"

#include <future>

#include "core/model/archive.h"
#include "core/model/device.h"
#include "core/model/probe.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;

struct FoundCard {
  Card card;
  fs::path file;  ///< Empty unless it has a file of its own.
};

FoundCard find_card(const fs::path& file, const LoadOptions& options) {
  const std::optional<std::string> inside = inspect_archive(file);
  if (options.card) return {*options.card};
  const fs::path beside = card_beside(file);
  const fs::path own = options.card_file.empty() && fs::exists(beside) ? beside : options.card_file;
  if (!own.empty()) return {read_card(own), own};
  if (!inside)
    throw MissingCard(file,
                      "has no card. Save one as " + beside.filename().string() + " beside it, or name one with --card");
  try {
    return {parse_card(*inside)};
  } catch (const InputError& error) {
    throw FileError(file, text("the card inside it: ", error.what()));
  }
}

}  // namespace

Model::Model() = default;
Model::~Model() = default;

ModelPtr Model::load(const fs::path& file, const LoadOptions& options) {
  const at::Device device = choose_device(options.device);
  auto [card, card_file] = find_card(file, options);
  if (card.name.empty()) card.name = file.stem().string();
  auto hash = std::async(std::launch::async, hash_file, file);
  // A GPU's context is made while the file is read.
  std::future<void> waking;
  if (device.is_cuda()) waking = std::async(std::launch::async, [device] { const DeviceScope scope(device); });

  std::shared_ptr<Model> model(new Model);
  try {
    model->source_ = Source(card.convention);
    model->network_ = std::make_unique<Network>(file, device, card);
    const DeviceScope scope(device);
    model->notes_ = probe(*model->network_);
    model->decoded_shape_ = probe_decoder(*model->network_);
  } catch (const FileError&) {
    throw;
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) throw std::runtime_error(file.string() + ": " + brief(error));
    if (card_file.empty()) throw FileError(file, brief(error));
    throw FileError(card_file, text("does not fit ", file.string(), ": ", brief(error)));
  }
  if (const auto problem = options.device == "auto" ? find_gpu_problem(0) : std::nullopt)
    model->notes_.push_back(text("The GPU is not used: ", *problem, '.'));
  card.batch = static_cast<int>(model->network_->habits.batch);
  model->file_ = file;
  model->card_ = std::move(card);
  model->hash_ = hash.get();
  return model;
}

ModelRecord Model::record(double guidance) const {
  ModelRecord made_for = record();
  made_for.guidance = guidance;
  return made_for;
}

std::string Model::device_name() const { return flowcurve::device_name(network_->device()); }
bool Model::on_gpu() const { return network_->device().is_cuda(); }
std::int64_t Model::weight_count() const { return network_->script().weight_count(); }
bool Model::trainable() const { return network_->gradients().in_state; }

}  // namespace flowcurve
