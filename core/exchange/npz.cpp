#include "core/exchange/npz.h"

#include "core/base/files.h"
#include "core/base/zip_archive.h"

namespace flowcurve {

bool is_npz(const std::filesystem::path& file) {
  if (std::error_code missing; std::filesystem::is_directory(file, missing)) return false;
  std::ifstream in = open_file(file);
  return in.get() == 'P' && in.get() == 'K';
}

std::optional<Array> read_npz(const std::filesystem::path& file, const std::string& name, std::int64_t max_values) {
  const auto archive = ZipArchive::open(file);
  if (!archive) throw FileError(file, "is cut short, or not a NumPy .npz archive");
  const auto size = archive->find_size(name + ".npy");
  if (!size) return std::nullopt;
  try {
    Array array;
    archive->read_entry(name + ".npy", [&](const auto& read) { array = read_array(read, *size, max_values); });
    return array;
  } catch (const InputError& error) {
    throw FileError(file, text("its array \"", name, "\" ", error.what()));
  }
}

}  // namespace flowcurve
