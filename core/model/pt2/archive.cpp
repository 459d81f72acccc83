#include "core/model/pt2/archive.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/json.h"

namespace flowcurve::pt2 {
namespace {

constexpr JsonLimits kDocumentLimits{
    .max_bytes = 256 << 20, .max_values = 16'000'000, .max_depth = 128, .max_keys = 1'000'000};
constexpr std::uint64_t kMaxArchiveBytes = std::uint64_t{128} << 30;
constexpr std::uint64_t kMaxMarkerBytes = 16;

template <class Work>
auto with_entry_context(const std::string& entry, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    refuse("its entry ", quote(entry), ' ', error.what());
  }
}

}  // namespace

std::optional<Archive> Archive::open(const std::filesystem::path& file) {
  const std::optional<ZipArchive> zip = ZipArchive::open(file);
  if (!zip) return std::nullopt;
  if (zip->find_size("serialized_exported_program.json"))
    refuse("is a torch.export file of PyTorch 2.7 or earlier, whose weights are pickled; ", kExportAdvice);
  for (const std::string& entry : zip->list_entries()) {
    const std::string root = entry.substr(0, entry.find('/') + 1);
    if (entry == root + "archive_format") return Archive(*zip, root);
  }
  return std::nullopt;
}

Archive::Archive(ZipArchive zip, std::string root) : zip_(std::move(zip)), root_(std::move(root)) {
  for (const std::string& entry : zip_.list_entries()) {
    if (entry.starts_with(root_) && !entry.ends_with('/')) entries_.push_back(entry.substr(root_.size()));
  }
  check_contents();
  find_programs();
}

void Archive::check_contents() const {
  const auto expect_marker = [&](const std::string& entry, std::string_view expected) {
    const std::string found = read_string(entry, kMaxMarkerBytes);
    if (found != expected) refuse("has the ", entry, ' ', quote(found), "; this Flowcurve reads ", quote(expected));
  };
  expect_marker("archive_format", "pt2");
  expect_marker("archive_version", "0");
  if (find_size("byteorder")) expect_marker("byteorder", "little");
  std::uint64_t total_bytes = 0;
  for (const std::string& entry : entries_) {
    total_bytes += std::min(get_size(entry), kMaxArchiveBytes + 1);
    if (total_bytes > kMaxArchiveBytes) refuse("unpacks to more than the limit of ", kMaxArchiveBytes >> 30, " GiB");
  }
}

void Archive::find_programs() {
  std::vector<std::string> names;
  for (const std::filesystem::path entry : entries_) {
    if (entry.parent_path() == "models" && entry.extension() == ".json") names.push_back(entry.stem());
  }
  if (std::erase(names, "decode") > 0) programs_["decode"] = "decode";
  if (names.empty()) {
    const auto is_compiled = [](const std::string& entry) { return entry.starts_with("data/aotinductor/"); };
    if (std::ranges::any_of(entries_, is_compiled))
      refuse("is an AOTInductor package, which holds compiled code and no graph; ", kExportAdvice);
    refuse("is a PT2 archive without an exported program; ", kExportAdvice);
  }
  if (names.size() > 1 && !std::ranges::contains(names, "model"))
    refuse("has ", names.size(), " exported programs, and none is named \"model\"");
  programs_["forward"] = names.size() == 1 ? names[0] : "model";
}

std::optional<std::uint64_t> Archive::find_size(const std::string& entry) const {
  return zip_.find_size(root_ + entry);
}

std::uint64_t Archive::get_size(const std::string& entry) const {
  const auto size = find_size(entry);
  if (!size) refuse("its entry ", quote(entry), " is missing");
  return *size;
}

void Archive::read_bytes(const std::string& entry, std::span<char> bytes) const {
  with_entry_context(entry, [&] { zip_.read_entry(root_ + entry, [&](const auto& read) { read(bytes); }); });
}

std::string Archive::read_string(const std::string& entry, std::uint64_t max_bytes) const {
  return with_entry_context(entry, [&] { return zip_.read_string(root_ + entry, max_bytes); });
}

Document Archive::read_document(const std::string& entry) const {
  const std::string source = read_string(entry, kDocumentLimits.max_bytes);
  with_entry_context(entry, [&] { check_json_limits(source, kDocumentLimits); });
  return Document::parse(source);
}

}  // namespace flowcurve::pt2
