#include "app/studio/session/library.h"

#include <QDir>
#include <QRegularExpression>

#include "app/studio/paths.h"
#include "core/base/locations.h"

namespace flowcurve::studio {
namespace {

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder, const QString& pattern) {
  std::vector<std::filesystem::path> files;
  for (const QString& name : QDir(from_path(folder)).entryList({pattern}, QDir::Files, QDir::Name | QDir::IgnoreCase))
    files.push_back(folder / to_path(name));
  return files;
}

}  // namespace

std::vector<LibraryEntry> presets_in(const std::filesystem::path& folder) {
  std::vector<LibraryEntry> entries;
  for (const auto& file : files_in(folder, "*.json")) {
    try {
      entries.push_back({file, read_preset(file)});
    } catch (const InputError& error) {
      entries.push_back({file, {}, QString::fromUtf8(error.what())});
    }
  }
  return entries;
}

void add_to_library(Preset preset, const QString& name) {
  static const QRegularExpression unsafe(R"([^\w]+)", QRegularExpression::UseUnicodePropertiesOption);
  const QDir folder(user_folder("presets"));
  folder.mkpath(".");
  const QString stem = name.toLower().replace(unsafe, "-").left(50);
  QString file = stem + ".json";
  for (int number = 2; folder.exists(file); ++number) file = QString("%1-%2.json").arg(stem).arg(number);
  preset.name = name.toStdString();
  write_preset(to_path(folder.filePath(file)), preset);
}

std::vector<std::filesystem::path> bundled_models() {
  const std::filesystem::path distance = bundled_model("perceptual");
  auto files = files_in(distance.parent_path(), "*.pt");
  std::erase(files, distance);
  return files;
}

std::optional<std::filesystem::path> bundled_model_of(const Preset& preset) {
  for (const auto& file : bundled_models()) {
    if (preset.model && preset.model->name == file.stem()) return file;
  }
  return std::nullopt;
}

Preset starting_preset(const std::filesystem::path& model) {
  if (model != bundled_model(model.stem())) return {};
  // Without a refinement, a first drag changes the samples gradually and a first run has both stages to show.
  const auto rank = [](const Preset& preset) {
    return std::pair(!preset.schedule.refined(), preset.schedule.nfe == Schedule().nfe);
  };
  std::optional<Preset> chosen;
  for (const LibraryEntry& entry : presets_in(data_folder() / "presets")) {
    const Preset& preset = entry.preset;
    if (!preset.training || !preset.model || preset.model->name != model.stem()) continue;
    if (!chosen || rank(preset) > rank(*chosen)) chosen = preset;
  }
  return chosen.value_or(Preset());
}

}  // namespace flowcurve::studio
