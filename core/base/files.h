#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace flowcurve {

/// Opens a regular file for reading bytes, or throws FileError with the cause.
std::ifstream open_file(const std::filesystem::path& file);

/// The whole file. One larger than `max_bytes` is refused without being read.
std::string read_file(const std::filesystem::path& file, std::uintmax_t max_bytes);

/// Throws FileError if `write_file` could not create this file, so that long work can fail before it starts.
void check_writable(const std::filesystem::path& file);

/// What the new content outlasts once the write returns. A power cut takes a wait for the disk.
enum class Outlasts { PowerCut, Crash };

/// Replaces the file in one step: after any failure or crash the old content is still whole. A link is followed, and
/// the permissions and the owner stay.
void write_file(const std::filesystem::path& file, std::string_view bytes, Outlasts outlasts = Outlasts::PowerCut);

}  // namespace flowcurve
