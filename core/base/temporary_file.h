#pragma once

#include <filesystem>
#include <random>

#include "core/base/error.h"

namespace flowcurve {

/// A name for a library that works on files only. What is written there goes with this object.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view suffix)
      : path_(std::filesystem::temp_directory_path() / text("flowcurve-", std::random_device()(), suffix)) {}
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    std::error_code gone;
    std::filesystem::remove(path_, gone);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace flowcurve
