#include "app/studio/window/docks.h"

#include <QTabBar>

#include "app/studio/panels/panels.h"

namespace flowcurve::studio {

Docks::Docks(QMainWindow& window, Session& session) : window_(window) {
  window.setDockNestingEnabled(true);
  window.setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  window.setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
  add("schedule", tr("Schedule"), settings_panel(session));
  add("library", tr("Library"), library_panel(session));
  add("path", tr("Path"), path_panel(session));
  add("pace", tr("Pace"), pace_panel(session));
  add("steps", tr("Steps"), steps_panel(session));
  add("table", tr("Table"), table_panel(session));
  add("induced", tr("Time and scale"), induced_panel(session));
  add("training", tr("Training"), training_panel(session));
  add("refinement", tr("Refinement"), refinement_panel(session));
  add("drift", tr("Drift"), drift_panel(session));
  add("compare", tr("Compare"), compare_panel(session));
}

void Docks::add(const QString& name, const QString& title, QWidget* panel) {
  auto* added = new QDockWidget(title, &window_);
  added->setObjectName(name);
  added->setWidget(panel);
  QSizePolicy policy = panel->sizePolicy();
  policy.setRetainSizeWhenHidden(true);
  panel->setSizePolicy(policy);
  // Qt leaves a tab that is not in front visible, out of sight, where it would go on drawing and taking the focus.
  connect(added, &QDockWidget::visibilityChanged, panel, &QWidget::setVisible);
  connect(added, &QDockWidget::visibilityChanged, this, &Docks::show_titles, Qt::QueuedConnection);
  connect(added, &QDockWidget::topLevelChanged, this, &Docks::show_titles, Qt::QueuedConnection);
  connect(added->toggleViewAction(), &QAction::triggered, added, &QWidget::raise);
  docks_.append(added);
}

QDockWidget* Docks::dock(const QString& name) const {
  return window_.findChild<QDockWidget*>(name, Qt::FindDirectChildrenOnly);
}

void Docks::raise(const QString& name) const {
  dock(name)->show();
  dock(name)->raise();
}

void Docks::arrange() {
  const QList<QStringList> groups{{"schedule", "library"},
                                  {"path", "pace"},
                                  {"steps", "table", "induced"},
                                  {"training", "refinement", "drift", "compare"}};
  for (QDockWidget* each : docks_) {
    each->setFloating(false);
    window_.removeDockWidget(each);
  }
  for (const QStringList& group : groups)
    window_.addDockWidget(group == groups.front() ? Qt::LeftDockWidgetArea : Qt::BottomDockWidgetArea,
                          dock(group.front()), Qt::Horizontal);
  for (const QStringList& group : groups) {
    for (const QString& name : group.mid(1)) window_.tabifyDockWidget(dock(group.front()), dock(name));
    for (const QString& name : group) dock(name)->show();
    dock(group.front())->raise();
  }

  const int side = std::max(dock("schedule")->minimumSizeHint().width(), window_.width() / 8);
  const int rest = window_.width() - side;
  window_.resizeDocks({dock("schedule")}, {side}, Qt::Horizontal);
  window_.resizeDocks({dock("path"), dock("steps"), dock("training")},
                      {rest * 42 / 100, rest * 27 / 100, rest * 31 / 100}, Qt::Horizontal);
  window_.resizeDocks({dock("path")}, {std::max(window_.height() * 43 / 100, window_.height() - rest / 4 - 200)},
                      Qt::Vertical);
}

void Docks::set_locked(bool locked) {
  locked_ = locked;
  show_titles();
}

void Docks::show_titles() {
  for (QDockWidget* each : docks_) {
    const bool bare =
        locked_ && !each->isFloating() && std::ranges::any_of(window_.tabifiedDockWidgets(each), &QWidget::isVisible);
    QWidget* blank = each->titleBarWidget();
    if (bare == (blank != nullptr)) continue;
    each->setTitleBarWidget(bare ? new QWidget : nullptr);
    delete blank;
  }
  for (QTabBar* tabs : window_.findChildren<QTabBar*>(Qt::FindDirectChildrenOnly)) {
    tabs->setAccessibleName(tr("Panels"));
    tabs->setDrawBase(false);
    tabs->setElideMode(Qt::ElideNone);
  }
}

}  // namespace flowcurve::studio
