#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

struct zip;

namespace flowcurve {

/// A zip file that is open for reading. Its errors are InputErrors that name neither the file nor the entry.
class ZipArchive {
 public:
  /// Fills the buffer with the next bytes of an entry.
  using ReadBytes = std::function<void(std::span<char>)>;

  /// Returns nothing if the file is not a zip file or is truncated. Throws FileError if it cannot be read.
  static std::optional<ZipArchive> open(const std::filesystem::path& file);

  [[nodiscard]] std::vector<std::string> list_entries() const;
  /// The uncompressed size in bytes, or nothing if there is no such entry.
  [[nodiscard]] std::optional<std::uint64_t> find_size(const std::string& entry) const;
  /// Calls `consume`, which must read the whole entry, and then verifies the entry's checksum.
  void read_entry(const std::string& entry, const std::function<void(const ReadBytes&)>& consume) const;
  /// An entry of more than `max_bytes` is refused without being read.
  [[nodiscard]] std::string read_string(const std::string& entry, std::uint64_t max_bytes) const;

 private:
  explicit ZipArchive(zip* archive);

  std::shared_ptr<zip> archive_;
};

}  // namespace flowcurve
