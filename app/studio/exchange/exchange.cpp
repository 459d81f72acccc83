#include "app/studio/exchange/exchange.h"

#include <QCryptographicHash>
#include <QMessageBox>
#include <QSettings>

#include "app/studio/exchange/card_dialog.h"
#include "core/base/consent.h"
#include "core/base/files.h"
#include "core/base/locations.h"
#include "core/exchange/named.h"
#include "core/model/archive.h"
#include "widgets/exchange/import_dialog.h"
#include "widgets/forms/questions.h"
#include "widgets/paths.h"

namespace flowcurve::studio {

ExportRequest show_export(QWidget* parent, const Preset& preset, bool can_train) {
  ExportDialog dialog(preset, can_train, parent);
  dialog.exec();
  return dialog.request();
}

std::optional<Preset> ask_import(QWidget* parent, const Preset& current, const std::optional<ModelRecord>& loaded_model,
                                 const QString& text) {
  ImportDialog dialog(current, loaded_model, text, parent);
  return dialog.exec() == QDialog::Accepted ? dialog.preset() : std::nullopt;
}

std::vector<LibrarySchedule> library_schedules(const Schedule& current, const Source& source) {
  std::vector<LibrarySchedule> schedules;
  for (const NamedSchedule& named : named_schedules()) {
    if (source.is_flow() && !named.for_flows) continue;
    const Preset preset{.name = named.title, .schedule = named.schedule(current, source)};
    schedules.push_back({preset, QString::fromStdString(named.origin)});
  }
  return schedules;
}

namespace {

bool is_runnable(const std::filesystem::path& file) try {
  inspect_archive(file);
  return true;
} catch (const InputError&) {
  return false;
}

/// The user's answer, which is remembered for as long as the file has this stamp.
bool ask_consent(QWidget* parent, const std::filesystem::path& file, const QString& stamp) {
  std::error_code missing;
  const QByteArray name = std::filesystem::canonical(file, missing).c_str();
  const QString key = "allowed-models/" + QCryptographicHash::hash(name, QCryptographicHash::Sha256).toHex();
  QSettings settings;
  if (settings.value(key) == stamp) return true;
  const bool allowed = ask(parent, QMessageBox::Warning, QObject::tr("Run this model?"),
                           QObject::tr("A model is a program. It can do anything that you can do on this computer, so "
                                       "run only one that you made or whose source you trust.\n\n%1\n\nYou will not be "
                                       "asked again unless the file changes.")
                               .arg(from_path(std::filesystem::absolute(file))),
                           QObject::tr("Run the model"));
  if (allowed) settings.setValue(key, stamp);
  return allowed;
}

}  // namespace

bool confirm_model(QWidget* parent, const std::filesystem::path& file) {
  // Taken first, so that a change while the user is asked counts too.
  const std::string stamp = get_file_stamp(file);
  std::error_code missing;
  const bool allowed = std::filesystem::equivalent(file, bundled_model(file.stem()), missing) || !is_runnable(file) ||
                       ask_consent(parent, file, QString::fromStdString(stamp));
  if (allowed && !file.empty()) record_consent(file, stamp);
  return allowed;
}

std::optional<Card> ask_card(QWidget* parent, const std::filesystem::path& file, const std::string& device) {
  auto* dialog = new CardDialog(file, device, parent);
  const bool accepted = dialog->exec() == QDialog::Accepted;
  std::optional<Card> card = accepted ? dialog->card() : std::nullopt;
  dialog->dispose();
  return card;
}

void offer_exporter(QWidget* parent) {
  const QString name = "flowcurve_export.py";
  if (!ask(parent, QMessageBox::NoIcon, QObject::tr("Bring your own model"),
           QObject::tr(
               "%1 writes a model as a file that the studio opens. Run it in the Python that runs your model:\n\n"
               "python %1 diffusers NAME --out model.pt\n\nIt takes diffusers pipelines by name or folder. For "
               "any other PyTorch network, import it and call export_module.")
               .arg(name),
           QObject::tr("Save the script…")))
    return;
  try {
    save_as(parent, name, read_file(data_folder() / "resources" / name.toStdString(), 1 << 20));
  } catch (const InputError& error) {
    ask(parent, QMessageBox::Warning, QObject::tr("Not saved"), error.what());
  }
}

}  // namespace flowcurve::studio
