#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/files.h"

namespace flowcurve {

/// Whether the two lead to one file, which need not exist yet. An empty path leads to none.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// Throws FileError for an output that cannot be written, or that is one of the job's own inputs.
void check_output(const std::filesystem::path& out, const std::vector<std::filesystem::path>& inputs);

/// Throws FileError if `out` is a network's file, or the place beside one where its card is looked for.
void check_not_model_file(const std::filesystem::path& out);

/// Saves a user's file that is neither a model nor a card: `write_file`, after `check_not_model_file`.
void write_output(const std::filesystem::path& out, std::string_view bytes);

}  // namespace flowcurve
