#pragma once

#include <filesystem>
#include <string>

// Ties the user's consent to run a file to the content that it had then. Any thread may call these.
namespace flowcurve {

/// Changes with any write to the file, and when another takes its place. Empty if there is no such file.
std::string get_file_stamp(const std::filesystem::path& file);

/// From now on, this path may be loaded only while it has `stamp`.
void record_consent(const std::filesystem::path& file, const std::string& stamp);

/// Throws FileError if consent was recorded for this path, and the file has changed since.
void check_consent(const std::filesystem::path& file);

}  // namespace flowcurve
