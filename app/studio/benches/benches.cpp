#include "app/studio/benches/benches.h"

#include <QMenu>
#include <QScreen>
#include <QShortcut>
#include <QStatusBar>

#include "app/studio/benches/bench.h"
#include "app/studio/panels/job_activity.h"
#include "widgets/plots/plot.h"

namespace flowcurve::studio {
namespace {

Bench* adopted(Bench* bench, QMainWindow& window, const SavePlot& save_plot) {
  bench->setParent(&window, Qt::Dialog);
  bench->resize(bench->size().boundedTo(window.screen()->availableSize()));
  new QShortcut(QKeySequence::Close, bench, bench, &QWidget::close);
  QWidget* activity = activity_of(bench->job());
  window.statusBar()->addPermanentWidget(activity);
  activity->hide();
  for (Plot* plot : bench->findChildren<Plot*>())
    QObject::connect(plot, &Plot::save_requested, plot, [=] { save_plot(*plot); });
  return bench;
}

}  // namespace

void add_benches(QMenu& menu, QMainWindow& window, Session& session, const SavePlot& save_plot) {
  const auto add = [&](const QString& text, const QKeySequence& keys, Bench* (*make)(Session&)) {
    // Made on first use, so that they cost the start-up nothing.
    menu.addAction(text, keys, &window, [&window, &session, save_plot, make, bench = std::make_shared<Bench*>()] {
      if (!*bench) *bench = adopted(make(session), window, save_plot);
      (*bench)->show();
      (*bench)->raise();
      (*bench)->activateWindow();
    });
  };
  menu.addSeparator();
  add(QObject::tr("&Evaluate…"), QObject::tr("F8"), evaluation_bench);
  add(QObject::tr("&Fit a network…"), QObject::tr("F9"), fitting_bench);
  add(QObject::tr("&Compare methods…"), QObject::tr("Shift+F8"), comparison_bench);
}

}  // namespace flowcurve::studio
