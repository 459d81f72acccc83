#include "tests/support/archive_entries.h"

#include <caffe2/serialize/inline_container.h>

namespace flowcurve::test {

ArchiveEntries read_archive_entries(const std::filesystem::path& file) {
  caffe2::serialize::PyTorchStreamReader reader(file.string());
  ArchiveEntries entries;
  for (const std::string& name : reader.getAllRecords()) {
    const auto [data, size] = reader.getRecord(name);
    if (!name.ends_with("serialization_id")) entries[name].assign(static_cast<const char*>(data.get()), size);
  }
  return entries;
}

void write_archive_entries(const std::filesystem::path& file, const ArchiveEntries& entries) {
  caffe2::serialize::PyTorchStreamWriter writer(file.string());
  for (const auto& [name, bytes] : entries) writer.writeRecord(name, bytes.data(), bytes.size());
  writer.writeEndOfFile();
}

}  // namespace flowcurve::test
