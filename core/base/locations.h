#pragma once

#include <filesystem>
#include <string>

namespace flowcurve {

std::string version();
/// Changes with any source file of the core, so that cached results do not outlive the code that made them.
const char* get_source_digest();

/// The folder that holds the shipped `resources/` and `presets/`.
std::filesystem::path data_folder();

/// A bundled TorchScript file by its bare name, such as "emoji-flow".
std::filesystem::path bundled_model(const std::string& name);

/// The file that the user named, or else the bundled model of that bare name.
std::filesystem::path find_model(const std::filesystem::path& name);

/// For what can be made again. It may not exist yet.
std::filesystem::path cache_folder();

}  // namespace flowcurve
