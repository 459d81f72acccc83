#include "app/studio/window/help.h"

#include <QAction>
#include <QDialog>
#include <QHBoxLayout>
#include <QLabel>
#include <QMessageBox>

#include "core/base/locations.h"

namespace flowcurve::studio {
namespace {

using Rows = QList<std::pair<QString, QString>>;

QString tr(const char* text) { return QObject::tr(text); }

QString table_of(const QString& heading, const Rows& rows) {
  QString html = "<h4>" + heading + "</h4><table cellpadding='2'>";
  for (const auto& [keys, effect] : rows)
    html += "<tr><td><b>" + keys.toHtmlEscaped() + "</b>&nbsp;&nbsp;</td><td>" + effect.toHtmlEscaped() + "</td></tr>";
  return html + "</table>";
}

}  // namespace

void show_shortcuts(QWidget& window) {
  Rows commands;
  for (const QAction* action : window.findChildren<QAction*>()) {
    if (!action->shortcut().isEmpty())
      commands.append({action->shortcut().toString(QKeySequence::NativeText), action->iconText()});
  }
  const Rows editors{{tr("Drag"), tr("Move a point, or box several")},
                     {tr("Shift, Ctrl"), tr("While dragging: fine, snap")},
                     {tr("Ctrl+click"), tr("Choose one more point, or one less")},
                     {tr("Wheel, [ ]"), tr("While holding a point: reach")},
                     {tr("Esc"), tr("Cancel the drag")},
                     {tr("← →"), tr("Choose a point; Shift adds")},
                     {tr("Home, End"), tr("The first, the last point")},
                     {tr("↑ ↓"), tr("Nudge it")},
                     {tr("Page Down"), tr("The other curve")},
                     {tr("Ctrl+A"), tr("All points of the curve")},
                     {tr("Ctrl+C, Ctrl+V"), tr("Copy, paste the curve")}};
  const Rows views{{tr("Wheel, + −"), tr("Zoom")}, {tr("Middle drag"), tr("Pan")}, {tr("F"), tr("Fit")}};
  const Rows samples{{tr("Hold T"), tr("Flick to the teacher")},
                     {tr("Drag, arrows"), tr("Pan, or orbit a point cloud")},
                     {tr("1"), tr("Actual size")},
                     {tr(", ."), tr("The previous, the next call")}};

  auto* dialog = new QDialog(&window);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(tr("Shortcuts"));
  auto* row = new QHBoxLayout(dialog);
  row->setContentsMargins(20, 16, 20, 16);
  row->setSpacing(32);
  for (const QString& html : {table_of(tr("Anywhere"), commands), table_of(tr("Curve editors"), editors) +
                                                                      table_of(tr("Plots and samples"), views) +
                                                                      table_of(tr("Samples"), samples)})
    row->addWidget(new QLabel(html), 0, Qt::AlignTop);
  dialog->show();
}

void show_about(QWidget& window) {
  QMessageBox::about(&window, tr("About Flowcurve"),
                     tr("<h3>Flowcurve %1</h3><p>A studio for the sampling schedules of diffusion and flow models.</p>"
                        "<p>The studio is free software under the GNU GPL, version 3 or later. It is built on Qt, "
                        "QCustomPlot, Dear ImGui, OpenCV, Eigen and LibTorch.</p>")
                         .arg(QString::fromStdString(version())));
}

}  // namespace flowcurve::studio
