#include "core/model/script_copy.h"

#include <torch/csrc/jit/serialization/import.h>

#include <ranges>

#include "core/base/consent.h"
#include "core/model/pt2/loader.h"

namespace flowcurve {

ScriptCopy::ScriptCopy(const std::filesystem::path& file) {
  check_consent(file);
  torch::jit::Module module;
  if (const auto archive = pt2::Archive::open(file)) {
    const pt2::LoadedModule loaded = pt2::load_module(*archive);
    module = loaded.module;
    serialize_ = std::bind_front(pt2::write_archive, *archive, loaded.parameters);
  } else {
    module = torch::jit::load(file.string(), at::kCPU);
    serialize_ = [module](const std::string& card) {
      std::ostringstream bytes;
      module.save(bytes, {{"flowcurve.json", card}});
      return std::move(bytes).str();
    };
  }
  // Again, since the file may have been replaced while it was read.
  check_consent(file);
  for (const at::Tensor& parameter : module.parameters()) stored_parameters_.push_back(parameter);
}

std::string ScriptCopy::with(const Tensors& parameters, const Card& card) {
  for (const auto& [stored, trained] : std::views::zip(stored_parameters_, parameters))
    stored.set_data(trained.detach().to(at::kCPU, stored.scalar_type(), false, /*copy=*/true));
  return serialize_(format_card(card));
}

}  // namespace flowcurve
