#include "core/base/locations.h"

#include <cstdlib>

namespace flowcurve {
namespace fs = std::filesystem;

std::string version() { return FLOWCURVE_VERSION; }

// Not share/flowcurve, which under the prefix ~/.local holds the user's own presets.
fs::path data_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/flowcurve-data";
}

fs::path bundled_model(const std::string& name) { return data_folder() / "resources/models" / (name + ".pt"); }

fs::path find_model(const fs::path& name) {
  std::error_code error;
  const bool bare = !name.has_parent_path() && !fs::is_regular_file(name, error);
  return bare && fs::exists(bundled_model(name), error) ? bundled_model(name) : name;
}

fs::path cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache) return fs::path(cache) / "flowcurve";
  const char* home = std::getenv("HOME");
  return fs::path(home ? home : "/nonexistent") / ".cache/flowcurve";
}

}  // namespace flowcurve
