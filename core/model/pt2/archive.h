#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "core/base/zip_archive.h"

// Reads the PT2 archives that torch.export.save writes. Nothing in them is unpickled.
namespace flowcurve::pt2 {

/// Objects are sorted by key, since a graph has one with a key for each of its tensors.
using Document = nlohmann::json;

/// The entries of one archive, by their paths below its root directory. Errors are InputErrors that name the entry.
class Archive {
 public:
  /// Returns nothing if the file is not a PT2 archive. Throws InputError if it is one that cannot be read.
  static std::optional<Archive> open(const std::filesystem::path& file);

  /// The name of the program behind each method: `forward`, and `decode` if there is one.
  [[nodiscard]] const std::map<std::string, std::string>& get_programs() const { return programs_; }
  [[nodiscard]] const std::vector<std::string>& get_entries() const { return entries_; }

  [[nodiscard]] std::optional<std::uint64_t> find_size(const std::string& entry) const;
  [[nodiscard]] std::uint64_t get_size(const std::string& entry) const;
  /// `bytes` has the entry's size.
  void read_bytes(const std::string& entry, std::span<char> bytes) const;
  [[nodiscard]] std::string read_string(const std::string& entry, std::uint64_t max_bytes = UINT64_MAX) const;
  [[nodiscard]] Document read_document(const std::string& entry) const;

 private:
  Archive(ZipArchive zip, std::string root);
  void check_contents() const;
  void find_programs();

  ZipArchive zip_;
  std::string root_;
  std::vector<std::string> entries_;
  std::map<std::string, std::string> programs_;
};

/// The advice that ends an error about a file that is too old or is compiled.
inline constexpr std::string_view kExportAdvice = "save the model with torch.export.save under PyTorch 2.11 to 2.16";

}  // namespace flowcurve::pt2
