#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/base/batch.h"

// Makes small TorchScript files for tests, which cannot include Torch beside Qt.
namespace flowcurve::test {

struct ScriptSource {
  std::string methods;                   ///< TorchScript.
  std::string card;                      ///< Stored inside, unless empty.
  std::map<std::string, Shape> weights;  ///< Seeded random parameters.
  bool half = false;
  std::map<std::string, Shape> buffers;  ///< Of ones.
};

void write_script(const std::filesystem::path& file, const ScriptSource& source);

}  // namespace flowcurve::test
