#include "core/base/consent.h"

#include <sys/stat.h>

#include <map>
#include <mutex>

#include "core/base/error.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;

std::mutex mutex;
/// By the path as it was given, so that a link that is pointed elsewhere counts as a change.
std::map<fs::path, std::string> allowed_stamps;

fs::path get_key(const fs::path& file) { return fs::absolute(file).lexically_normal(); }

}  // namespace

// Hashing gigabytes would freeze the window. The change time moves with any write, and cannot be set back.
std::string get_file_stamp(const fs::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return {};
  return text(status.st_size, ' ', status.st_ctim.tv_sec, ' ', status.st_ctim.tv_nsec);
}

void record_consent(const fs::path& file, const std::string& stamp) {
  const std::scoped_lock lock(mutex);
  allowed_stamps[get_key(file)] = stamp;
}

void check_consent(const fs::path& file) {
  const std::scoped_lock lock(mutex);
  const auto allowed = file.empty() ? allowed_stamps.end() : allowed_stamps.find(get_key(file));
  if (allowed != allowed_stamps.end() && allowed->second != get_file_stamp(file))
    throw FileError(file, "has changed since you allowed it to run; open it again to review it");
}

}  // namespace flowcurve
