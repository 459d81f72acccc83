#include "widgets/exchange/export_dialog.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QGuiApplication>
#include <QListWidget>
#include <QPushButton>
#include <QStackedWidget>

#include "widgets/exchange/parts.h"
#include "widgets/forms/questions.h"
#include "widgets/texts.h"

namespace flowcurve::studio {
namespace {

struct Choice {
  const char* title;
  const char* summary;
  const char* suffix;
  Format exact;  ///< What serves the same tool when this format does not.
};

/// In the order of Format.
constexpr std::array<Choice, kFormats.all.size()> kChoices{{
    {"diffusers scheduler", "One file that attaches the schedule to a diffusers pipeline.", "py", Format::Diffusers},
    {"ComfyUI node", "One file for custom_nodes, which adds a sampler with its sigmas.", "py", Format::Comfyui},
    {"PyTorch function", "One function for a sampling loop of your own.", "py", Format::Pytorch},
    {"Plan as JSON", "The levels and the weights, for any language.", "json", Format::Plan},
    {"Sigmas", "One number more than steps, in the model's own space.", "txt", Format::Plan},
    {"diffusers sigmas", "For the Euler schedulers of diffusers.", "txt", Format::Diffusers},
    {"diffusers timesteps", "Whole timesteps for DPMSolverMultistepScheduler.", "txt", Format::Diffusers},
    {"ComfyUI sigmas", "For the ManualSigmas node.", "txt", Format::Comfyui},
    {"stable-diffusion.cpp", "For its --sigmas option.", "txt", Format::Plan},
    {"k-diffusion", "For the samplers of k_diffusion.sampling.", "txt", Format::Pytorch},
    {"CSV", "The sigma and the timestep of each step, for a spreadsheet.", "csv", Format::Plan},
}};

const Choice& choice_of(Format format) { return kChoices.at(static_cast<std::size_t>(format)); }

QListWidget* format_list() {
  auto* list = named<QListWidget>("formats");
  list->setSpacing(2);
  for (int index = 0; index < std::ssize(kChoices); ++index) {
    const auto format = static_cast<Format>(index);
    if (format == Format::Diffusers || format == Format::Sigmas) {
      auto* heading = new QListWidgetItem(is_list(format) ? QObject::tr("Lists") : QObject::tr("Exact"), list);
      QFont bold = list->font();
      bold.setBold(true);
      heading->setFont(bold);
      heading->setFlags(Qt::NoItemFlags);
    }
    (new QListWidgetItem(QString("  ") + kChoices.at(index).title, list))->setData(Qt::UserRole, index);
  }
  list->setFixedWidth(list->sizeHintForColumn(0) + 32);
  return list;
}

}  // namespace

ExportDialog::ExportDialog(Preset preset, bool can_train, QWidget* parent)
    : QDialog(parent),
      preset_(std::move(preset)),
      source_(*resolve_record(preset_).convention),
      can_train_(can_train),
      formats_(format_list()),
      summary_(selectable_label("summary")),
      shift_row_(new QWidget),
      shift_(named<QDoubleSpinBox>("shift")),
      pages_(new QStackedWidget),
      text_(code_box("text")),
      usage_(code_box("usage")),
      notes_(selectable_label("notes")),
      cause_(selectable_label("cause")),
      exact_(side_button("exact")),
      use_nearest_(side_button("nearest", tr("Preview the &nearest schedule that fits"))),
      train_(side_button("train")),
      save_(side_button("save", tr("&Save…"))),
      status_(selectable_label("status")) {
  setWindowTitle(tr("Export the schedule"));
  resize(980, 640);

  shift_->setDecimals(6);
  shift_->setRange(0.001, 1000);
  shift_->setValue(1);
  auto* shift_layout = new QHBoxLayout(shift_row_);
  shift_layout->setContentsMargins({});
  shift_layout->addWidget(new QLabel(tr("The scheduler's own shift, which the list undoes:")));
  shift_layout->addWidget(shift_);
  shift_layout->addStretch();
  pages_->addWidget(make_result_page());
  pages_->addWidget(make_unfit_page());

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  // Enter ends a typed shift, and must not close the dialog.
  buttons->button(QDialogButtonBox::Close)->setAutoDefault(false);
  buttons->addButton(save_, QDialogButtonBox::ActionRole);
  auto* grid = new QGridLayout(this);
  grid->setHorizontalSpacing(14);
  grid->addWidget(formats_, 0, 0, 3, 1);
  grid->addWidget(summary_, 0, 1, 1, 2);
  grid->addWidget(shift_row_, 1, 1, 1, 2);
  grid->addWidget(pages_, 2, 1, 1, 2);
  grid->addWidget(status_, 3, 0, 1, 2);
  grid->addWidget(buttons, 3, 2);
  grid->setRowStretch(2, 1);
  grid->setColumnStretch(1, 1);

  connect(formats_, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
    options_.format = static_cast<Format>(item->data(Qt::UserRole).toInt());
    refresh();
  });
  connect(shift_, &QDoubleSpinBox::valueChanged, this, &ExportDialog::refresh);
  connect(save_, &QPushButton::clicked, this, &ExportDialog::save);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  choose(Format::Diffusers);
}

QWidget* ExportDialog::make_result_page() {
  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins({});
  const auto add = [&](const QString& title, QPlainTextEdit* box, const std::string& content, int stretch) {
    QPushButton* copy = side_button("copy-" + box->objectName(), tr("Copy"));
    connect(copy, &QPushButton::clicked, this, [this, &content] {
      QGuiApplication::clipboard()->setText(QString::fromStdString(content));
      status_->setText(tr("Copied."));
    });
    auto* row = new QHBoxLayout;
    row->addWidget(new QLabel("<b>" + title + "</b>"), 1, Qt::AlignBottom);
    row->addWidget(copy);
    box->setReadOnly(true);
    layout->addLayout(row);
    layout->addWidget(box, stretch);
  };
  add(tr("The text"), text_, result_.text, 3);
  add(tr("How to use it"), usage_, result_.usage, 1);
  layout->addWidget(notes_);
  return page;
}

QWidget* ExportDialog::make_unfit_page() {
  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  layout->addStretch(1);
  cause_->setAlignment(Qt::AlignCenter);
  layout->addWidget(cause_);
  layout->addSpacing(12);
  for (QPushButton* way : {exact_, train_, use_nearest_}) {
    way->setMinimumWidth(340);
    layout->addWidget(way, 0, Qt::AlignHCenter);
  }
  layout->addStretch(2);
  connect(exact_, &QPushButton::clicked, this, [this] { choose(*find_exact_format()); });
  connect(use_nearest_, &QPushButton::clicked, this, [this] {
    request_.use = nearest_;
    accept();
  });
  connect(train_, &QPushButton::clicked, this, [this] {
    request_ = {nearest_, options_.format};
    accept();
  });
  return page;
}

void ExportDialog::choose(Format format) {
  for (int row = 0; row < formats_->count(); ++row) {
    if (formats_->item(row)->data(Qt::UserRole) == static_cast<int>(format)) formats_->setCurrentRow(row);
  }
}

std::optional<Format> ExportDialog::find_exact_format() const {
  const Format exact = choice_of(options_.format).exact;
  return can_export(preset_.schedule, source_, {.format = exact, .require_exact = true}) ? std::optional(exact)
                                                                                         : std::nullopt;
}

void ExportDialog::refresh() {
  const Format format = options_.format;
  const bool shifts = takes_shift(format) && source_.is_flow();
  options_.shift = shifts ? shift_->value() : 1;
  summary_->setText(
      tr("%1\nExported for %2.").arg(choice_of(format).summary, describe(resolve_record(preset_)).c_str()));
  status_->clear();
  try {
    result_ = export_schedule(preset_, source_, options_);
    text_->setLineWrapMode(is_list(format) ? QPlainTextEdit::WidgetWidth : QPlainTextEdit::NoWrap);
    text_->setPlainText(QString::fromStdString(result_.text));
    usage_->setPlainText(QString::fromStdString(result_.usage));
    const QStringList notes = string_list(result_.notes);
    notes_->setText(notes.join('\n'));
    notes_->setVisible(!notes.empty());
    pages_->setCurrentIndex(0);
  } catch (const std::exception& error) {
    const bool unfit = dynamic_cast<const Unfit*>(&error) != nullptr;
    nearest_ = unfit ? nearest_fitting(preset_.schedule, source_, format) : std::nullopt;
    show_status(cause_, unfit ? tr("This would not sample as the preview does:\n%1.").arg(error.what()) : error.what(),
                true);
    exact_->setText(tr("&Export exactly: %1").arg(choice_of(choice_of(format).exact).title));
    exact_->setVisible(unfit && find_exact_format());
    train_->setText(is_list(format) ? tr("&Train a list") : tr("&Train on whole timesteps"));
    train_->setVisible(nearest_ && can_train_);
    if (nearest_)
      cause_->setText(cause_->text() + "\n\n" + describe_changes(preset_.schedule, *nearest_, source_).c_str());
    use_nearest_->setVisible(nearest_.has_value());
    pages_->setCurrentIndex(1);
  }
  shift_row_->setVisible(shifts && pages_->currentIndex() == 0);
  save_->setEnabled(pages_->currentIndex() == 0);
}

void ExportDialog::save() {
  const auto file = save_as(this, QString("flowcurve_schedule.") + choice_of(options_.format).suffix, result_.text);
  if (!file) return;
  options_.module = file->stem();
  refresh();
  status_->setText(tr("Saved %1.").arg(file->c_str()));
}

}  // namespace flowcurve::studio
