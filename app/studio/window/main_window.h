#pragma once

#include <QMainWindow>

#include "app/studio/session/session.h"
#include "app/studio/window/docks.h"
#include "app/studio/window/files.h"

namespace flowcurve::studio {

class Viewport;

/// Names the application for its settings, and gives it the user's theme. Call it before making a window.
void prepare_application();

class MainWindow : public QMainWindow {
 public:
  /// The session must outlive the window.
  explicit MainWindow(Session& session);
  ~MainWindow() override;

  /// Takes the size and the docks' places from when the studio was last closed.
  void restore_layout();
  [[nodiscard]] QPixmap screenshot();
  [[nodiscard]] Files& files() { return files_; }
  [[nodiscard]] Docks& docks() { return docks_; }

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  void add_centre();
  void add_activities();
  void show_title();

  Session& session_;
  Files files_;
  Docks docks_;
  Viewport* viewport_ = nullptr;
};

}  // namespace flowcurve::studio
