#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace flowcurve::test {

/// The entries of a TorchScript or PT2 archive, by their paths below its root directory.
using ArchiveEntries = std::map<std::string, std::string>;
ArchiveEntries read_archive_entries(const std::filesystem::path& file);
void write_archive_entries(const std::filesystem::path& file, const ArchiveEntries& entries);

}  // namespace flowcurve::test
