#pragma once

#include <QString>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/exchange/card.h"
#include "widgets/exchange/export_dialog.h"

// The ways in and out of the studio. Each runs its own modal dialog, shows its own errors, and changes no document.
namespace flowcurve::studio {

/// Copying and saving happen inside. The answer is empty unless the format could not hold the schedule.
/// `can_train` says that a model of the preset's kind is loaded.
ExportRequest show_export(QWidget* parent, const Preset& preset, bool can_train);

/// A list that is pasted, opened or taken from `current`. `text` is what the dialog starts with.
std::optional<Preset> ask_import(QWidget* parent, const Preset& current, const std::optional<ModelRecord>& loaded_model,
                                 const QString& text = {});

struct LibrarySchedule {
  Preset preset;
  QString origin;  ///< Who published it, and where.
};

/// The published schedules that suit this kind of model, with the solver and the NFE of `current`.
std::vector<LibrarySchedule> library_schedules(const Schedule& current, const Source& source);

/// Whether the file may be run: at once if it is bundled or was allowed before and has not changed, else by asking.
/// Loading then refuses it if it changes. A file that is no network needs no consent, since loading only names it.
bool confirm_model(QWidget* parent, const std::filesystem::path& file);

/// For a file that `confirm_model` allowed and that threw MissingCard. Load it with the card that comes back, which has
/// been saved beside it unless the user chose to go on without.
std::optional<Card> ask_card(QWidget* parent, const std::filesystem::path& file, const std::string& device = "auto");

/// Explains flowcurve_export.py, and saves a copy where the user says.
void offer_exporter(QWidget* parent);

}  // namespace flowcurve::studio
