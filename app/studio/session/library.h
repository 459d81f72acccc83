#pragma once

#include <QString>

#include "core/exchange/preset.h"

namespace flowcurve::studio {

struct LibraryEntry {
  std::filesystem::path file;
  Preset preset;
  QString fault;  ///< Why the file could not be read.
};

/// Each JSON file in the folder, by name.
std::vector<LibraryEntry> presets_in(const std::filesystem::path& folder);

/// Saves a preset among the user's own, in a new file. Throws FileError.
void add_to_library(Preset preset, const QString& name);

/// The models that ship with the studio, without the distance that lies among them.
std::vector<std::filesystem::path> bundled_models();

/// The bundled model that a preset was made for, if there is one.
std::optional<std::filesystem::path> bundled_model_of(const Preset& preset);

/// A trained preset that ships with this model, or else the plain solver.
Preset starting_preset(const std::filesystem::path& model);

}  // namespace flowcurve::studio
