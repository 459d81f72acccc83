#include "core/base/zip_archive.h"

#include <zip.h>

#include "core/base/error.h"
#include "core/base/files.h"

namespace flowcurve {

ZipArchive::ZipArchive(zip* archive) : archive_(archive, zip_discard) {}

std::optional<ZipArchive> ZipArchive::open(const std::filesystem::path& file) {
  open_file(file);
  zip_t* archive = zip_open(file.c_str(), ZIP_RDONLY, nullptr);
  return archive ? std::optional(ZipArchive(archive)) : std::nullopt;
}

std::vector<std::string> ZipArchive::list_entries() const {
  std::vector<std::string> entries;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    if (const char* name = zip_get_name(archive_.get(), index, 0)) entries.emplace_back(name);
  }
  return entries;
}

std::optional<std::uint64_t> ZipArchive::find_size(const std::string& entry) const {
  zip_stat_t status;
  return zip_stat(archive_.get(), entry.c_str(), 0, &status) == 0 ? std::optional(status.size) : std::nullopt;
}

void ZipArchive::read_entry(const std::string& entry, const std::function<void(const ReadBytes&)>& consume) const {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(zip_fopen(archive_.get(), entry.c_str(), 0),
                                                                  zip_fclose);
  if (!stream) refuse("cannot be opened: ", zip_strerror(archive_.get()));
  consume([&](std::span<char> bytes) {
    if (zip_fread(stream.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) refuse("is damaged");
  });
  // libzip verifies the checksum when a read reaches the end.
  if (char extra = 0; zip_fread(stream.get(), &extra, 1) != 0) refuse("is damaged");
}

std::string ZipArchive::read_string(const std::string& entry, std::uint64_t max_bytes) const {
  const auto size = find_size(entry);
  if (!size) refuse("is missing");
  if (*size > max_bytes) refuse("has ", *size, " bytes; the limit is ", max_bytes);
  std::string bytes(*size, '\0');
  read_entry(entry, [&](const ReadBytes& read) { read(bytes); });
  return bytes;
}

}  // namespace flowcurve
