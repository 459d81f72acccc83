#include "app/studio/window/files.h"

#include <QFileInfo>
#include <QMessageBox>
#include <QSettings>

#include "app/studio/exchange/exchange.h"
#include "app/studio/paths.h"
#include "app/studio/session/library.h"
#include "app/studio/session/session.h"
#include "core/base/files.h"
#include "core/exchange/number_list.h"
#include "widgets/forms/file_dialogs.h"
#include "widgets/forms/questions.h"

namespace flowcurve::studio {
namespace {

namespace fs = std::filesystem;
constexpr int kMostRecent = 10;

bool has_suffix(const fs::path& file, const QStringList& suffixes) {
  return suffixes.contains(QFileInfo(from_path(file)).suffix().toLower());
}

bool is_model(const fs::path& file) { return has_suffix(file, script_suffixes()); }

/// The preset as it runs on the kind of model that it was made for, whichever model previews it.
Preset get_own_preset(const Document& document) {
  Preset preset = document.preset();
  preset.model = document.get_own_record();
  if (!document.training() && preset.model->convention == document.source().convention())
    preset.schedule = document.schedule();
  return preset;
}

QStringList recent_files() { return QSettings().value("recent").toStringList(); }

void remember(const fs::path& file) {
  if (std::ranges::count(bundled_models(), file) > 0) return;
  QStringList files = recent_files();
  files.prepend(encoded(file));
  files.removeDuplicates();
  QSettings().setValue("recent", files.mid(0, kMostRecent));
}

}  // namespace

Files::Files(QWidget& window, Session& session) : window_(window), session_(session) {
  session.may_run = [&window](const fs::path& file) { return confirm_model(&window, file); };
  session.ask_for_card = [this](const fs::path& file) {
    if (const auto card = ask_card(&window_, file, session_.device)) session_.open_model(file, {.card = card});
  };
  connect(&session, &Session::model_opened, this, [this] {
    if (const ModelPtr& model = session_.previewer.model()) remember(model->file());
  });
}

void Files::open(const fs::path& file) {
  emit session_.moved_on();
  // Loading names these for what they are.
  std::error_code missing;
  if (is_model(file) || has_suffix(file, {"safetensors", "ckpt", "gguf", "bin"}) || is_directory(file, missing))
    return open_model(file);
  if (has_suffix(file, {"txt", "csv", "tsv"})) {
    session_.attempt([&] { import_list(QString::fromStdString(read_file(file, kMaxListBytes))); });
  } else {
    open_preset(file);
  }
}

void Files::import_list(const QString& text) {
  Document& document = session_.document;
  const ModelPtr& model = session_.previewer.model();
  const auto preset =
      ask_import(&window_, get_own_preset(document), model ? std::optional(model->record()) : std::nullopt, text);
  if (!preset) return;
  document.replace(tr("Importing a list"), *preset);
  session_.check_fit();
}

void Files::export_schedule() {
  Document& document = session_.document;
  Preset preset = get_own_preset(document);
  const ModelPtr& model = session_.previewer.model();
  const Convention convention = *preset.model->convention;
  const ExportRequest request = show_export(&window_, preset, model && model->card().convention == convention);
  if (!request.use) return;
  preset.schedule = *request.use;
  preset.training.reset();
  document.replace(tr("Taking the nearest schedule"), preset);
  if (request.train) session_.trainer.run_for(*request.train);
}

bool Files::open_preset(const fs::path& file) {
  Preset preset;
  // Read first, so that a bad file is refused before the user is asked to give anything up.
  if (!session_.attempt([&] { preset = read_preset(file); }) || !may_discard()) return false;
  // Read again, since the answer may have been to save over this very file.
  if (!session_.attempt([&] { session_.document.reset(read_preset(file), fs::absolute(file)); })) return false;
  remember(file);
  session_.check_fit();
  return true;
}

void Files::open_model(const fs::path& file) {
  if (session_.may_run(file)) session_.open_model(file);
}

void Files::choose_preset() {
  emit session_.moved_on();
  const fs::path file = ask_which(&window_, tr("Open a preset"), tr("Presets (*.json)"));
  if (!file.empty()) open_preset(file);
}

void Files::choose_model() {
  emit session_.moved_on();
  const fs::path file = ask_which(&window_, tr("Open a model"), script_filter());
  if (!file.empty()) open_model(file);
}

void Files::start_afresh() {
  if (!may_discard()) return;
  emit session_.moved_on();
  session_.document.reset({});
}

bool Files::save() {
  emit session_.moved_on();
  const fs::path file = session_.document.file();
  return file.empty() ? save_as() : session_.attempt([&] { session_.document.save(file); });
}

bool Files::save_as() {
  const Document& document = session_.document;
  const QString name = document.file().empty() ? document.title().toLower() : from_path(document.file().stem());
  const fs::path file = ask_where(&window_, tr("Save the preset"), name, {tr("Presets (*.json)")});
  if (file.empty() || !session_.attempt([&] { session_.document.save(file); })) return false;
  remember(file);
  return true;
}

bool Files::may_discard() {
  if (!session_.document.modified()) return true;
  QMessageBox question(QMessageBox::Warning, tr("Unsaved changes"),
                       tr("Save the changes to “%1”?").arg(session_.document.title()),
                       QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, &window_);
  question.setTextFormat(Qt::PlainText);
  question.setDefaultButton(QMessageBox::Save);
  if (session_.document.training())
    question.setInformativeText(tr("Saving keeps the best schedule of the training run so far."));
  const int answer = question.exec();
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

bool Files::may_close() {
  const bool may_stop =
      !session_.saving.running() ||
      ask(&window_, QMessageBox::Warning, tr("Still saving"),
          tr("A file is still being written, and is not saved if you close now."), tr("Close without it"));
  return may_stop && may_discard();
}

void Files::add_entry(QMenu& menu, const QString& text, const fs::path& file) {
  QAction* entry = menu.addAction(text.simplified().replace('&', "&&"), this, [this, file] { open(file); });
  entry->setStatusTip(from_path(file));
  const ModelPtr& model = session_.previewer.model();
  entry->setCheckable(is_model(file));
  entry->setChecked(model && model->file() == file);
}

void Files::list_recent(QMenu& menu) {
  menu.clear();
  for (const QString& entry : recent_files()) add_entry(menu, from_path(decoded(entry).filename()), decoded(entry));
  if (menu.isEmpty()) menu.addAction(tr("Nothing yet"))->setEnabled(false);
}

void Files::list_models(QMenu& menu) {
  menu.clear();
  QAction* none = menu.addAction(tr("No model"), this, [this] { session_.close_model(); });
  none->setStatusTip(tr("Edit, import and export for a model family, without samples."));
  none->setCheckable(true);
  none->setChecked(!session_.previewer.model());
  for (const fs::path& file : bundled_models()) add_entry(menu, from_path(file.stem()), file);
  menu.addSeparator();
  for (const QString& entry : recent_files()) {
    if (const fs::path file = decoded(entry); is_model(file)) add_entry(menu, from_path(file.filename()), file);
  }
}

}  // namespace flowcurve::studio
