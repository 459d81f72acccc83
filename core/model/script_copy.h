#pragma once

#include "core/exchange/card.h"
#include "core/model/script.h"

namespace flowcurve {

/// A model file as it was saved, to be written again in its own format with other weights.
class ScriptCopy {
 public:
  /// The file must be one that `Script` loads.
  explicit ScriptCopy(const std::filesystem::path& file);

  /// The file's bytes with this card, and with weights in the order of `Script::parameters`. They keep the type that
  /// they were stored in, which the graph may depend on.
  [[nodiscard]] std::string with(const Tensors& parameters, const Card& card);

 private:
  Tensors stored_parameters_;
  std::function<std::string(const std::string& card)> serialize_;
};

}  // namespace flowcurve
