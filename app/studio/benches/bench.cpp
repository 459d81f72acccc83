#include "app/studio/benches/bench.h"

#include <QScrollArea>

#include "app/studio/panels/job_activity.h"
#include "app/studio/paths.h"
#include "widgets/texts.h"

namespace flowcurve::studio {

Bench::Bench(Session& session, const QString& title)
    : FormPanel(session),
      buttons_(new QHBoxLayout),
      results_(new QVBoxLayout),
      settings_(new QWidget),
      start_(described(new QPushButton(icon("play"), tr("&Start")), tr("Start"), title)),
      stop_(
          described(new QPushButton(icon("stop"), tr("S&top")), tr("Stop"), tr("Stop, and keep what is done so far."))),
      banner_(new Banner),
      status_(text_label("quiet")),
      notes_(described(new QPlainTextEdit, tr("Notes"), tr("Files that were left out, and other remarks."))) {
  setWindowTitle(title);
  column_->removeItem(form_);
  form_->setParent(nullptr);
  form_->setContentsMargins(0, 0, 8, 0);
  settings_->setLayout(form_);
  auto* scroll = new QScrollArea;
  scroll->setWidget(settings_);
  scroll->setWidgetResizable(true);
  scroll->setFocusPolicy(Qt::NoFocus);
  scroll->setFixedWidth(fontMetrics().averageCharWidth() * 46);

  status_->setAccessibleName(tr("Status"));
  status_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  notes_->setReadOnly(true);
  notes_->hide();
  buttons_->setContentsMargins(form_->contentsMargins());
  buttons_->addWidget(start_);
  buttons_->addWidget(stop_);
  auto* right = new QVBoxLayout;
  right->addWidget(banner_);
  right->addLayout(results_, 1);
  right->addWidget(notes_);
  auto* footer = new QHBoxLayout;
  footer->addWidget(status_, 1);
  footer->addWidget(activity_of(job_));
  auto* grid = new QGridLayout;
  grid->setSpacing(8);
  grid->addWidget(scroll, 0, 0);
  grid->addLayout(right, 0, 1);
  grid->addLayout(buttons_, 1, 0);
  grid->addLayout(footer, 1, 1);
  grid->setColumnStretch(1, 1);
  grid->setRowMinimumHeight(1, 2 * fontMetrics().height() + 2);
  column_->setContentsMargins(12, 8, 12, 10);
  column_->addLayout(grid);

  connect(start_, &QPushButton::clicked, this, [this] {
    banner_->hide();
    try {
      start();
    } catch (const InputError& error) {
      banner_->post({QString::fromUtf8(error.what()), true});
    }
  });
  connect(stop_, &QPushButton::clicked, &job_, &Job::stop);
  connect(&job_, &Job::cancelled, this, [this] { say(tr("Stopped before there was anything to keep.")); });
  connect(&job_, &Job::failed, this, [this](const QString& why, bool bad_input) {
    say({});
    banner_->post({why, true});
    if (!isVisible()) session_.complain(why, bad_input);
  });
  follow(job_, &Job::began);
  follow(job_, &Job::ended);
  follow(session, &Session::model_opened);
}

void Bench::refresh() {
  settings_->setEnabled(!job_.running());
  start_->setEnabled(!job_.running());
  stop_->setEnabled(job_.running());
}

void Bench::say(const QString& status) { status_->setText(status); }

void Bench::show_notes(const std::vector<std::string>& notes) {
  const QStringList lines = string_list(notes);
  notes_->setPlainText(lines.join('\n'));
  notes_->setFixedHeight(std::min(static_cast<int>(lines.size()) + 1, 5) * fontMetrics().lineSpacing() + 10);
  notes_->setVisible(!lines.empty());
}

QCheckBox* Bench::add_check(const QString& name, const QString& tip) {
  auto* box = described(new QCheckBox(name), name, tip);
  form_->addRow(box);
  return box;
}

PathField* Bench::add_reference_row(const QString& empty, const QString& tip) {
  return add_row(new PathField(empty), tr("Reference"), tip)
      ->offer(PathField::Pick::File, tr("Arrays and statistics (*.npy *.npz)"))
      ->offer(PathField::Pick::Folder);
}

PathField* Bench::add_network_row(const QString& name, const QString& empty, const QString& tip) {
  return add_row(new PathField(empty), name, tip)->offer(PathField::Pick::File, script_filter());
}

bool Bench::may_run(const std::vector<PathField*>& fields) const {
  return std::ranges::all_of(fields, [&](const PathField* field) {
    return !field->isEnabled() || field->path().empty() || session_.may_run(field->path());
  });
}

}  // namespace flowcurve::studio
