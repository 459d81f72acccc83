#include <QDir>
#include <QFileSystemWatcher>
#include <QInputDialog>

#include "app/studio/exchange/exchange.h"
#include "app/studio/panels/panel.h"
#include "app/studio/panels/schedule_lines.h"
#include "app/studio/paths.h"
#include "app/studio/session/library.h"
#include "app/studio/titles.h"
#include "core/base/locations.h"
#include "widgets/controls/gallery.h"
#include "widgets/texts.h"

namespace flowcurve::studio {
namespace {

/// The user's presets and the shipped ones. A click makes one the schedule, as an undo step.
class LibraryPanel : public Panel {
 public:
  explicit LibraryPanel(Session& session) : Panel(session), gallery_(new Gallery(tr("Preset library"), 1)) {
    QToolBar* bar = add_bar();
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const QAction* add =
        add_tool(bar, "add", tr("Add this one"), tr("Keep the schedule on screen among your own presets."));
    remove_ = add_tool(bar, "close", tr("Remove"), tr("Move the chosen preset of yours to the trash."));
    column_->setContentsMargins(6, 0, 0, 0);
    column_->addWidget(gallery_);
    connect(add, &QAction::triggered, this, &LibraryPanel::keep);
    connect(remove_, &QAction::triggered, this, &LibraryPanel::discard);
    connect(gallery_, &Gallery::currentRowChanged, this, [this](int row) {
      remove_->setEnabled(entries_.contains(row) && entries_.at(row).file.parent_path() == own_folder());
    });
    connect(gallery_, &Gallery::picked, this, &LibraryPanel::pick);
    follow(watcher_, &QFileSystemWatcher::directoryChanged);
    follow(session, &Session::model_opened);
    connect(
        &session.document, &Document::changed, this,
        [this] {
          if (isVisible() && source().convention() != listed_for_) refresh();
        },
        Qt::QueuedConnection);
  }

 private:
  static std::filesystem::path own_folder() { return to_path(user_folder("presets")); }

  void pick(int row) {
    if (!entries_.contains(row)) {
      // Made now, because a published schedule takes the solver and the NFE on screen.
      session_.attempt([&] {
        Preset preset = library_schedules(schedule(), source()).at(row - first_published_).preset;
        const ModelPtr& model = session_.previewer.model();
        preset.model = model ? model->record() : session_.document.get_own_record();
        session_.document.replace(tr("Choosing a preset"), preset);
      });
      return;
    }
    const LibraryEntry entry = entries_.at(row);
    if (!entry.fault.isEmpty()) return session_.complain(entry.fault);
    session_.document.replace(tr("Choosing a preset"), entry.preset);
    session_.check_fit();
  }

  void keep() {
    const Preset preset = session_.document.to_keep();
    const QString name = QInputDialog::getText(this, tr("Add to the library"), tr("Name"), QLineEdit::Normal,
                                               QString::fromStdString(preset.name))
                             .trimmed();
    if (!name.isEmpty() && session_.attempt([&] { add_to_library(preset, name); })) refresh();
  }

  void discard() {
    QFile file(from_path(entries_.at(gallery_->currentRow()).file));
    if (!file.moveToTrash()) return session_.complain(file.fileName() + ": " + file.errorString());
    refresh();
  }

  void add_section(const QString& heading, const std::vector<LibraryEntry>& entries) {
    if (!entries.empty()) gallery_->add_heading(heading);
    for (const LibraryEntry& entry : entries) {
      const Preset& preset = entry.preset;
      const QString name =
          preset.name.empty() ? from_path(entry.file.stem()) : QString::fromStdString(preset.name).simplified();
      QString facts = calls_title(preset.schedule);
      if (preset.training) facts += tr(", distance %1").arg(score_text(preset.training->distance_after));
      entries_[gallery_->count()] = entry;
      if (entry.fault.isEmpty()) {
        gallery_->add(thumbnail(thumbnail_lines(preset)), name + QChar::LineSeparator + facts,
                      name + '\n' + from_path(entry.file));
      } else {
        gallery_->add(thumbnail({}), name + QChar::LineSeparator + tr("cannot be read"), entry.fault);
      }
    }
  }

  void add_published() {
    gallery_->add_heading(tr("Published schedules"));
    first_published_ = gallery_->count();
    for (auto [preset, origin] : library_schedules(schedule(), source())) {
      preset.model = {.convention = source().convention()};
      const QString name = QString::fromStdString(preset.name);
      gallery_->add(thumbnail(thumbnail_lines(preset)), name + QChar::LineSeparator + origin, name + '\n' + origin);
    }
  }

  void refresh() override {
    if (watcher_.directories().empty() && QDir(from_path(own_folder())).exists())
      watcher_.addPath(from_path(own_folder()));
    listed_for_ = source().convention();
    entries_.clear();
    gallery_->clear();
    remove_->setEnabled(false);
    const ModelPtr& model = session_.previewer.model();
    std::array<std::vector<LibraryEntry>, 3> shipped;
    for (const LibraryEntry& entry : presets_in(data_folder() / "presets")) {
      const auto& record = entry.preset.model;
      shipped.at(!record ? 1 : model && record->hash == model->hash() ? 0 : 2).push_back(entry);
    }
    add_section(tr("Yours"), presets_in(own_folder()));
    add_section(tr("Trained for this model"), shipped[0]);
    add_section(tr("Velocity profiles"), shipped[1]);
    session_.attempt([&] { add_published(); });
    add_section(tr("Trained for other models"), shipped[2]);
  }

  Gallery* gallery_;
  QAction* remove_;
  std::map<int, LibraryEntry> entries_;  ///< By row.
  int first_published_ = 0;
  Convention listed_for_;
  QFileSystemWatcher watcher_;
};

}  // namespace

QWidget* library_panel(Session& session) { return new LibraryPanel(session); }

}  // namespace flowcurve::studio
