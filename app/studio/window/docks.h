#pragma once

#include <QDockWidget>
#include <QMainWindow>

namespace flowcurve::studio {

class Session;

/// The panels around the viewport, and where they are.
class Docks : public QObject {
 public:
  Docks(QMainWindow& window, Session& session);

  /// The first arrangement, in proportion to the window.
  void arrange();
  /// Locked docks that share a place show their tabs alone; unlocked ones have a title to drag them by.
  void set_locked(bool locked);
  /// Brings a panel to the front by its name, such as "training".
  void raise(const QString& name) const;
  [[nodiscard]] const QList<QDockWidget*>& all() const { return docks_; }

 private:
  void add(const QString& name, const QString& title, QWidget* panel);
  [[nodiscard]] QDockWidget* dock(const QString& name) const;
  void show_titles();

  QMainWindow& window_;
  QList<QDockWidget*> docks_;
  bool locked_ = true;
};

}  // namespace flowcurve::studio
