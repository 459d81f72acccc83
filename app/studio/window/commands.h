#pragma once

#include <QMainWindow>

#include "app/studio/window/docks.h"
#include "app/studio/window/files.h"

class QToolButton;

namespace flowcurve::studio {

class Plot;

/// The menus and the toolbar, and which of their commands can be given.
class Commands : public QObject {
 public:
  Commands(QMainWindow& window, Session& session, Files& files, Docks& docks);

 private:
  void add_file_menu();
  void add_sharing(QMenu& menu);
  void add_edit_menu();
  void add_training_menu();
  void add_view_menu();
  void add_help_menu();
  void fill_toolbar();
  QAction* add(QMenu& menu, const QString& icon_name, const QString& text, const QKeySequence& keys,
               const std::function<void()>& act);
  void save_plot_as(Plot& plot);
  void enable();

  QMainWindow& window_;
  Session& session_;
  Files& files_;
  Docks& docks_;
  QToolButton* model_button_ = nullptr;
  /// The actions that the toolbar shares with the menus, or that are not always possible.
  struct {
    QAction *open, *open_model, *own_model, *save, *import_list, *export_schedule, *sheet, *video, *undo, *redo,
        *refinement, *pin, *train, *pause, *stop, *theme, *shortcuts;
  } actions_{};
};

}  // namespace flowcurve::studio
