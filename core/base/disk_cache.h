#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace flowcurve {

/// Bytes that can be made again, kept by key in a folder that several programs may share. Past the size limit the
/// entries that were used longest ago go. No failure of the disk is an error: a damaged entry is simply not found.
class DiskCache {
 public:
  DiskCache(std::filesystem::path folder, std::uintmax_t max_bytes)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& bytes) const;

 private:
  [[nodiscard]] std::filesystem::path file_for(const std::string& key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t max_bytes_;
};

}  // namespace flowcurve
