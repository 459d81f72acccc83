#pragma once

#include <filesystem>

#include "core/base/batch.h"
#include "core/base/json.h"
#include "core/fitting/history.h"

namespace flowcurve {

/// All that a run needs to go on. Its file is a line of JSON and then a .npy array, so reading it runs no code.
struct Checkpoint {
  Json settings;  ///< What must be the same on resuming, each under a name that a message can use.
  History history;
  Batch state;
};

std::filesystem::path checkpoint_of(const std::filesystem::path& model);

/// Atomic.
void write_checkpoint(const std::filesystem::path& file, const Checkpoint& checkpoint);
/// Throws FileError if it is damaged, or was made under other settings.
Checkpoint read_checkpoint(const std::filesystem::path& file, const Json& settings);

}  // namespace flowcurve
