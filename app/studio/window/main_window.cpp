#include "app/studio/window/main_window.h"

#include <QApplication>
#include <QDropEvent>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>
#include <QVBoxLayout>

#include "app/studio/application.h"
#include "app/studio/panels/job_activity.h"
#include "app/studio/panels/panels.h"
#include "app/studio/paths.h"
#include "app/studio/window/commands.h"
#include "core/base/locations.h"
#include "widgets/controls/banner.h"
#include "widgets/theme.h"
#include "widgets/viewport/viewport.h"

namespace flowcurve::studio {
namespace {

/// Raise it when docks come or go, so that an older layout is not restored.
constexpr int kLayoutVersion = 1;
constexpr QSize kRoomySize(1600, 940);

}  // namespace

void prepare_application() {
  QApplication::setOrganizationName("flowcurve");
  QApplication::setApplicationName("flowcurve-studio");
  QApplication::setApplicationDisplayName("Flowcurve");
  QApplication::setApplicationVersion(QString::fromStdString(version()));
  QApplication::setWindowIcon(icon("flowcurve"));
  apply_theme(QSettings().value("light").toBool() ? Theme::Light : Theme::Dark);
}

MainWindow::MainWindow(Session& session) : session_(session), files_(*this, session), docks_(*this, session) {
  setAcceptDrops(true);
  add_centre();
  add_activities();
  new Commands(*this, session, files_, docks_);
  if (const auto* application = qobject_cast<Application*>(QCoreApplication::instance()))
    connect(application, &Application::exception_caught, this,
            [&session](const QString& why) { session.complain(why, false); });
  connect(&session.document, &Document::stored, this, &MainWindow::show_title);
  connect(&session, &Session::saved, this, [this](const std::filesystem::path& file) {
    statusBar()->showMessage(tr("Saved %1").arg(from_path(file)), 6000);
  });
  show_title();
  const QSize room = screen()->availableSize();
  resize(kRoomySize.expandedTo(room * 0.8).boundedTo(room));
  docks_.arrange();
  viewport_->setFocus();
}

MainWindow::~MainWindow() {
  // Now, while the members that their signals reach still exist.
  qDeleteAll(findChildren<QDockWidget*>());
}

void MainWindow::add_centre() {
  auto* banner = new Banner;
  auto* centre = new QWidget;
  auto* column = new QVBoxLayout(centre);
  column->setContentsMargins(0, 0, 0, 0);
  column->setSpacing(0);
  column->addWidget(banner);
  column->addWidget(samples_panel(session_), 1);
  setCentralWidget(centre);
  viewport_ = centre->findChild<Viewport*>();
  connect(&session_, &Session::noticed, banner, &Banner::post);
  connect(&session_, &Session::moved_on, banner, &QWidget::hide);
}

void MainWindow::add_activities() {
  statusBar()->setSizeGripEnabled(false);
  const auto add = [this](Job& job, void (Job::*cancel)()) {
    Activity* activity = activity_of(job, cancel);
    statusBar()->addPermanentWidget(activity);
    statusBar()->setMinimumHeight(activity->sizeHint().height() + 6);
    activity->end();
    return activity;
  };
  // Loading cannot be interrupted, so it is left to finish unheard.
  add(session_.loading, &Job::drop);
  for (Job* job : {&session_.previewer.teacher(), &session_.slopes.job(), &session_.pinboard.job(), &session_.saving})
    add(*job, &Job::stop);
  Activity* training = add(session_.trainer.job(), &Job::stop);
  connect(&session_.trainer, &Trainer::state_changed, training,
          [this, training] { training->set_paused(session_.trainer.state() == Trainer::State::Paused); });
}

void MainWindow::show_title() {
  setWindowTitle(session_.document.title().replace("[*]", "[*][*]") + "[*]");
  setWindowModified(session_.document.modified());
}

void MainWindow::restore_layout() {
  const QSettings settings;
  // On a small screen the window's frame would push the status bar out of sight.
  if (!restoreGeometry(settings.value("geometry").toByteArray()) && height() == screen()->availableSize().height())
    setWindowState(Qt::WindowMaximized);
  restoreState(settings.value("docks").toByteArray(), kLayoutVersion);
}

QPixmap MainWindow::screenshot() {
  viewport_->finish();
  return grab();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  event->setAccepted(files_.may_close());
  if (!event->isAccepted()) return;
  QSettings settings;
  settings.setValue("geometry", saveGeometry());
  settings.setValue("docks", saveState(kLayoutVersion));
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  // Later, so that the program that the files came from does not wait on our questions.
  QMetaObject::invokeMethod(
      this,
      [this, urls = event->mimeData()->urls()] {
        for (const QUrl& url : urls) {
          if (url.isLocalFile()) files_.open(decoded(url.path(QUrl::FullyEncoded)));
        }
      },
      Qt::QueuedConnection);
  event->acceptProposedAction();
}

void MainWindow::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_T) viewport_->set_flicked(true);
}

void MainWindow::keyReleaseEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_T && !event->isAutoRepeat()) viewport_->set_flicked(false);
}

void MainWindow::changeEvent(QEvent* event) {
  // The key's release goes to whichever window has taken over.
  if (event->type() == QEvent::ActivationChange && viewport_) viewport_->set_flicked(false);
  QMainWindow::changeEvent(event);
}

}  // namespace flowcurve::studio
