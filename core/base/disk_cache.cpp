#include "core/base/disk_cache.h"

#include <iomanip>
#include <map>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/hash.h"

namespace flowcurve {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kDigestLength = 16;

std::string digest(std::string_view bytes) {
  return text(std::hex, std::setw(kDigestLength), std::setfill('0'), hash_values(bytes));
}

}  // namespace

fs::path DiskCache::file_for(const std::string& key) const { return folder_ / (digest(key) + ".entry"); }

// An entry is the digest of its bytes, its whole key, and the bytes.
std::optional<std::string> DiskCache::find(const std::string& key) const {
  try {
    const std::string entry = read_file(file_for(key), max_bytes_);
    std::string bytes = entry.substr(kDigestLength + key.size());
    if (!entry.starts_with(digest(bytes) + key)) return std::nullopt;
    std::error_code read_only;
    fs::last_write_time(file_for(key), fs::file_time_type::clock::now(), read_only);
    return bytes;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void DiskCache::store(const std::string& key, const std::string& bytes) const {
  if (kDigestLength + key.size() + bytes.size() > max_bytes_) return;
  try {
    fs::create_directories(folder_);
    write_file(file_for(key), digest(bytes) + key + bytes, Outlasts::Crash);
    trim();
  } catch (const std::runtime_error&) {
    return;
  }
}

void DiskCache::trim() const {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  for (const auto& entry : fs::directory_iterator(folder_)) newest_first.emplace(entry.last_write_time(), entry);
  std::uintmax_t total = 0;
  for (const auto& [time, entry] : newest_first) {
    total += entry.file_size();
    if (total > max_bytes_) fs::remove(entry);
  }
}

}  // namespace flowcurve
