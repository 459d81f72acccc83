#include "app/studio/window/commands.h"

#include <QAbstractSpinBox>
#include <QClipboard>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QMenuBar>
#include <QSettings>
#include <QToolButton>

#include "app/studio/benches/benches.h"
#include "app/studio/exchange/exchange.h"
#include "app/studio/panels/panel.h"
#include "app/studio/window/help.h"
#include "app/studio/window/sharing.h"
#include "core/schedule/compile.h"
#include "widgets/forms/file_dialogs.h"
#include "widgets/plots/plot.h"

namespace flowcurve::studio {
namespace {

/// A number field keeps the focus after an edit, and would take undo, redo and export for keys of its own text.
class ShortcutsFirst : public QObject {
 public:
  using QObject::QObject;

  bool eventFilter(QObject* /*field*/, QEvent* event) override {
    if (event->type() != QEvent::ShortcutOverride) return false;
    const auto* press = static_cast<QKeyEvent*>(event);
    return press->modifiers() & Qt::ControlModifier &&
           QList<int>{Qt::Key_Z, Qt::Key_Y, Qt::Key_E}.contains(press->key());
  }
};

}  // namespace

Commands::Commands(QMainWindow& window, Session& session, Files& files, Docks& docks)
    : QObject(&window), window_(window), session_(session), files_(files), docks_(docks) {
  add_file_menu();
  add_edit_menu();
  add_training_menu();
  add_view_menu();
  add_help_menu();
  fill_toolbar();
  for (auto* field : window.findChildren<QAbstractSpinBox*>()) field->installEventFilter(new ShortcutsFirst(field));
  connect(&session.document, &Document::changed, this, &Commands::enable);
  connect(&session.previewer, &Previewer::setup_changed, this, &Commands::enable);
  connect(&session.trainer, &Trainer::state_changed, this, &Commands::enable);
  enable();
}

QAction* Commands::add(QMenu& menu, const QString& icon_name, const QString& text, const QKeySequence& keys,
                       const std::function<void()>& act) {
  QAction* action = menu.addAction(icon_name.isEmpty() ? QIcon() : icon(icon_name), text, keys, this, act);
  action->setIconText(QString(text).remove('&').remove("…"));
  if (!keys.isEmpty())
    action->setToolTip(QString("%1 (%2)").arg(action->iconText(), keys.toString(QKeySequence::NativeText)));
  return action;
}

void Commands::add_file_menu() {
  QMenu& menu = *window_.menuBar()->addMenu(tr("&File"));
  add(menu, {}, tr("&New preset"), tr("Ctrl+N"), [this] { files_.start_afresh(); });
  actions_.open = add(menu, "open", tr("&Open preset…"), tr("Ctrl+O"), [this] { files_.choose_preset(); });
  actions_.open_model = add(menu, "model", tr("Open &model…"), tr("Ctrl+M"), [this] { files_.choose_model(); });
  actions_.own_model = add(menu, {}, tr("&Bring your own model…"), {}, [this] { offer_exporter(&window_); });
  QMenu* recent = menu.addMenu(tr("Open &recent"));
  connect(recent, &QMenu::aboutToShow, this, [this, recent] { files_.list_recent(*recent); });
  menu.addSeparator();
  actions_.save = add(menu, "save", tr("&Save preset"), tr("Ctrl+S"), [this] { files_.save(); });
  add(menu, {}, tr("Save preset &as…"), tr("Ctrl+Shift+S"), [this] { files_.save_as(); });
  menu.addSeparator();
  actions_.import_list = add(menu, "import", tr("&Import a list…"), tr("Ctrl+I"), [this] { files_.import_list(); });
  actions_.export_schedule = add(menu, "export", tr("&Export…"), tr("Ctrl+E"), [this] { files_.export_schedule(); });
  actions_.import_list->setToolTip(plain_tip(tr("Bring in sigmas or timesteps from another tool (Ctrl+I).")));
  actions_.export_schedule->setToolTip(
      plain_tip(tr("Take the schedule to diffusers, ComfyUI or your own code (Ctrl+E).")));
  menu.addSeparator();
  add_sharing(menu);
  menu.addSeparator();
  add(menu, {}, tr("&Quit"), tr("Ctrl+Q"), [this] { window_.close(); });
}

void Commands::add_sharing(QMenu& menu) {
  actions_.sheet = add(menu, "image", tr("Save sample s&heet…"), {}, [this] {
    const auto file = ask_where(&window_, tr("Save the samples"), tr("samples"), {tr("PNG image (*.png)")});
    if (!file.empty()) save_sheet(session_, file);
  });
  QMenu* plots = menu.addMenu(tr("Save &plot"));
  for (Plot* plot : window_.findChildren<Plot*>()) {
    const QAction* entry = plots->addAction(plot->accessibleName() + "…");
    connect(entry, &QAction::triggered, plot, &Plot::save_requested);
    connect(plot, &Plot::save_requested, this, [this, plot] { save_plot_as(*plot); });
  }
  actions_.video = add(menu, "video", tr("Save training &video…"), {}, [this] {
    const auto file = ask_where(&window_, tr("Save the training run"), tr("training"), {tr("MP4 video (*.mp4)")});
    // A model that was loading may have arrived while the dialog was open.
    if (!file.empty() && actions_.video->isEnabled()) save_training_video(session_, file);
  });
}

void Commands::save_plot_as(Plot& plot) {
  // This also takes the hint for newcomers off the path.
  emit session_.moved_on();
  // Only a plot in sight is up to date.
  for (const QDockWidget* dock : docks_.all()) {
    if (dock->isAncestorOf(&plot)) docks_.raise(dock->objectName());
  }
  const auto file = ask_where(&window_, tr("Save the plot"), plot.accessibleName().toLower(),
                              {tr("PNG image (*.png)"), tr("PDF document (*.pdf)")});
  if (!file.empty()) save_plot(session_, plot, file);
}

void Commands::add_edit_menu() {
  Document& document = session_.document;
  QMenu& menu = *window_.menuBar()->addMenu(tr("&Edit"));
  actions_.undo = add(menu, "undo", tr("&Undo"), tr("Ctrl+Z"), [&] { document.undo(); });
  actions_.redo = add(menu, "redo", tr("&Redo"), tr("Ctrl+Shift+Z"), [&] { document.redo(); });
  actions_.redo->setShortcuts({tr("Ctrl+Shift+Z"), tr("Ctrl+Y")});
  connect(&menu, &QMenu::aboutToShow, this, [&] {
    actions_.undo->setText(tr("&Undo %1").arg(document.history().undoText().toLower()));
    actions_.redo->setText(tr("&Redo %1").arg(document.history().redoText().toLower()));
  });
  menu.addSeparator();
  add(menu, {}, tr("Paste a &list…"), tr("Ctrl+Shift+V"),
      [this] { files_.import_list(QGuiApplication::clipboard()->text()); });
  add(menu, "reset", tr("Reset to un&trained"), tr("Ctrl+0"), [&] {
    document.edit(tr("Resetting"), [&](Schedule& edited) { edited = untrained(edited, document.source()); });
  });
  add(menu, {}, tr("Remove &decoupled times"), {}, [&] {
    document.edit(tr("Removing the decoupled times"), [](Schedule& edited) { edited.time_offsets.clear(); });
  });
  actions_.refinement = add(menu, {}, tr("Use the re&finement"), tr("R"),
                            [&] { document.switch_refinement(actions_.refinement->isChecked()); });
  actions_.refinement->setCheckable(true);
  actions_.pin = add(menu, "pin", tr("&Pin to compare"), tr("Ctrl+P"), [this] {
    session_.pinboard.pin();
    docks_.raise("compare");
  });
}

void Commands::add_training_menu() {
  QMenu& menu = *window_.menuBar()->addMenu(tr("&Train"));
  actions_.train = add(menu, "play", tr("&Train"), tr("F5"), [this] {
    if (session_.trainer.state() == Trainer::State::Idle) docks_.raise("training");
    session_.trainer.run();
  });
  actions_.pause = add(menu, "pause", tr("&Pause"), tr("F6"), [this] { session_.trainer.pause(); });
  actions_.stop = add(menu, "stop", tr("&Stop"), tr("F7"), [this] { session_.trainer.stop(); });
  actions_.train->setToolTip(
      plain_tip(tr("Fit this schedule to the teacher, starting from the curve on screen (F5).")));
  actions_.stop->setToolTip(plain_tip(tr("Stop, and keep the best schedule so far (F7).")));
  add_benches(menu, window_, session_, [this](Plot& plot) { save_plot_as(plot); });
}

void Commands::add_view_menu() {
  QMenu& menu = *window_.menuBar()->addMenu(tr("&View"));
  for (const QDockWidget* dock : docks_.all()) menu.addAction(dock->toggleViewAction());
  menu.addSeparator();
  QAction* unlock = menu.addAction(tr("&Unlock panels to move them"));
  unlock->setCheckable(true);
  connect(unlock, &QAction::toggled, this, [this](bool unlocked) { docks_.set_locked(!unlocked); });
  add(menu, {}, tr("&Reset the layout"), {}, [this] { docks_.arrange(); });
  menu.addSeparator();
  actions_.theme = add(menu, "theme", tr("Light or dark &theme"), tr("Ctrl+L"), [] {
    const bool light = !QSettings().value("light").toBool();
    QSettings().setValue("light", light);
    apply_theme(light ? Theme::Light : Theme::Dark);
  });
}

void Commands::add_help_menu() {
  QMenu& menu = *window_.menuBar()->addMenu(tr("&Help"));
  actions_.shortcuts = add(menu, "help", tr("&Shortcuts"), tr("?"), [this] { show_shortcuts(window_); });
  actions_.shortcuts->setShortcuts({tr("?"), tr("F1")});
  add(menu, {}, tr("&About Flowcurve"), {}, [this] { show_about(window_); });
}

void Commands::fill_toolbar() {
  QToolBar* bar = window_.addToolBar(tr("Toolbar"));
  bar->setObjectName("toolbar");
  bar->setMovable(false);
  bar->setIconSize({18, 18});
  bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  bar->toggleViewAction()->setVisible(false);

  model_button_ = described(new QToolButton, tr("Model"),
                            tr("The model whose samples are shown. Choose a bundled one, or open your own."));
  model_button_->setIcon(icon("model"));
  model_button_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  model_button_->setPopupMode(QToolButton::InstantPopup);
  auto* models = new QMenu(model_button_);
  model_button_->setMenu(models);
  connect(models, &QMenu::aboutToShow, this, [this, models] {
    files_.list_models(*models);
    models->addActions({actions_.open_model, actions_.own_model});
  });
  bar->addWidget(model_button_);
  bar->addSeparator();
  bar->addActions({actions_.open, actions_.save, actions_.undo, actions_.redo});
  bar->addSeparator();
  bar->addActions({actions_.train, actions_.pause, actions_.stop});
  bar->addSeparator();
  bar->addActions({actions_.pin, actions_.import_list, actions_.export_schedule});
  add_stretch(bar);
  bar->addActions({actions_.theme, actions_.shortcuts});
  for (QAction* brief :
       {actions_.open, actions_.save, actions_.undo, actions_.redo, actions_.theme, actions_.shortcuts})
    brief->setPriority(QAction::LowPriority);
  bar->widgetForAction(actions_.train)->setObjectName("primary");
  actions_.train->setIcon(icon("play", Qt::white));
  actions_.train->setIconVisibleInMenu(false);
}

void Commands::enable() {
  const Document& document = session_.document;
  const ModelPtr& model = session_.previewer.model();
  const Trainer::State state = session_.trainer.state();
  const QString name = model ? QString::fromStdString(model->card().name).simplified().left(40) : tr("No model");
  model_button_->setText(QString(name).replace('&', "&&"));
  actions_.undo->setEnabled(document.history().canUndo() || document.training());
  actions_.redo->setEnabled(document.history().canRedo() && !document.training());
  actions_.refinement->setEnabled(document.refinable());
  actions_.refinement->setChecked(document.schedule().refined());
  actions_.sheet->setEnabled(model != nullptr);
  actions_.video->setEnabled(session_.previewer.reference() && state == Trainer::State::Idle &&
                             !session_.trainer.updates().empty());
  actions_.train->setEnabled(model && state != Trainer::State::Running);
  actions_.train->setText(state == Trainer::State::Paused ? tr("&Resume") : tr("&Train"));
  actions_.train->setIconText(actions_.train->text().remove('&'));
  actions_.pause->setEnabled(state == Trainer::State::Running);
  actions_.stop->setEnabled(state != Trainer::State::Idle);
}

}  // namespace flowcurve::studio
