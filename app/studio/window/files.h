#pragma once

#include <QMenu>
#include <filesystem>

namespace flowcurve::studio {

class Session;

/// Opening and saving, with the dialogs and the questions that go with them.
class Files : public QObject {
 public:
  Files(QWidget& window, Session& session);

  /// A model, a list or a preset, by its suffix.
  void open(const std::filesystem::path& file);
  /// Tells whether the preset is now open.
  bool open_preset(const std::filesystem::path& file);
  void open_model(const std::filesystem::path& file);
  void choose_preset();
  void choose_model();
  void start_afresh();
  /// `text` is what the dialog starts with.
  void import_list(const QString& text = {});
  void export_schedule();
  bool save();
  bool save_as();
  /// Asks about whatever would be lost.
  bool may_close();

  void list_recent(QMenu& menu);
  /// The bundled models, then the recent ones.
  void list_models(QMenu& menu);

 private:
  /// Asks what to do with unsaved work, and tells whether to go on.
  bool may_discard();
  void add_entry(QMenu& menu, const QString& text, const std::filesystem::path& file);

  QWidget& window_;
  Session& session_;
};

}  // namespace flowcurve::studio
