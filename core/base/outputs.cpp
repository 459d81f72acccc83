#include "core/base/outputs.h"

#include <algorithm>

#include "core/base/zip_archive.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;

bool is_network_file(const fs::path& file) try {
  const auto archive = ZipArchive::open(file);
  return archive && std::ranges::any_of(archive->list_entries(), [](const std::string& entry) {
           return entry.ends_with("/constants.pkl") || entry.ends_with("/archive_format");
         });
} catch (const FileError&) {
  return false;
}

void check_not_card_path(const fs::path& out, const fs::path& target) {
  if (target.extension() != ".json") return;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(target.parent_path(), unreadable)) {
    const fs::path& sibling = entry.path();
    if (sibling.stem() == target.stem() && is_network_file(sibling))
      throw FileError(
          out, text("is where the card of ", sibling.filename().string(), " is looked for; choose another name"));
  }
}

}  // namespace

bool same_file(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty()) return false;
  std::error_code missing;
  const fs::path place = fs::weakly_canonical(fs::absolute(a), missing);
  return !place.empty() && place == fs::weakly_canonical(fs::absolute(b), missing);
}

void check_output(const fs::path& out, const std::vector<fs::path>& inputs) {
  check_writable(out);
  for (const auto& input : inputs) {
    if (fs::exists(out) && same_file(out, input)) throw FileError(out, "is an input too, and would be lost");
  }
}

void check_not_model_file(const fs::path& out) {
  if (out.empty()) return;
  if (is_network_file(out)) throw FileError(out, "is a model, which would be lost; choose another name");
  std::error_code missing;
  for (const fs::path& target : {fs::absolute(out), fs::weakly_canonical(fs::absolute(out), missing)})
    check_not_card_path(out, target);
}

void write_output(const fs::path& out, std::string_view bytes) {
  check_not_model_file(out);
  write_file(out, bytes);
}

}  // namespace flowcurve
