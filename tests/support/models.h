#pragma once

#include <map>

#include "core/base/locations.h"
#include "core/model/model.h"
#include "tests/support/checks.h"
#include "tests/support/script_models.h"

namespace flowcurve::test {

/// A bundled model, or one of the tests' own mixtures. Each is loaded once.
inline ModelPtr model_named(const std::string& name) {
  static std::map<std::string, ModelPtr> loaded;
  const std::filesystem::path own = std::filesystem::path(TEST_DATA) / "models" / (name + ".pt");
  if (!loaded.contains(name)) loaded[name] = Model::load(exists(own) ? own : bundled_model(name), {.device = "cpu"});
  return loaded[name];
}

inline std::string flow_card(const std::string& keys = R"("shape": [2])") {
  return R"({"format": 1, "predicts": "velocity", "path": {"kind": "linear"}, )" + keys + "}";
}

inline std::string forward(const std::string& body) { return "def forward(self, x, t):\n  " + body + "\n"; }

inline ModelPtr load(const ScriptSource& source) {
  static const Scratch scratch;
  write_script(scratch / "model.pt", source);
  return Model::load(scratch / "model.pt", {.device = "cpu"});
}

}  // namespace flowcurve::test
