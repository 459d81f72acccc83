#include "widgets/exchange/import_dialog.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QPushButton>

#include "core/base/files.h"
#include "core/exchange/conventions.h"
#include "core/exchange/number_format.h"
#include "core/exchange/pace_fit.h"
#include "core/schedule/compile.h"
#include "widgets/exchange/family_box.h"
#include "widgets/exchange/parts.h"
#include "widgets/forms/file_dialogs.h"
#include "widgets/forms/questions.h"
#include "widgets/plots/plot.h"
#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

enum Unit { kAutomatic, kFlowSigmas, kVeSigmas, kTimesteps };

/// The list as it covers a part of the way from the first step to the last.
QList<QPointF> points_of(const SigmaList& list, std::pair<double, double> part = {0, 1}) {
  QList<QPointF> points;
  for (int i = 0; i <= list.steps(); ++i)
    points.append({std::lerp(part.first, part.second, static_cast<double>(i) / list.steps()), list.values[i]});
  return points;
}

}  // namespace

ImportDialog::ImportDialog(Preset current, const std::optional<ModelRecord>& loaded_model, const QString& text,
                           QWidget* parent)
    : QDialog(parent),
      current_(std::move(current)),
      loaded_model_(loaded_model),
      text_(code_box("text")),
      family_(named<FamilyBox>("family")),
      unit_(named<QComboBox>("unit")),
      append_zero_(named<QCheckBox>("append-zero", tr("Add a last &0"))),
      shifts_(named<QCheckBox>("shifts", tr("S&hift by"))),
      shift_(named<QDoubleSpinBox>("shift")),
      resamples_(named<QCheckBox>("resamples", tr("&Resample to"))),
      steps_(named<QSpinBox>("steps")),
      splits_(named<QCheckBox>("splits", tr("&Split at sigma"))),
      split_(named<QDoubleSpinBox>("split")),
      part_(named<QComboBox>("part")),
      save_other_(side_button("save-other", tr("Save the other…"))),
      fits_(named<QCheckBox>("fits", tr("&Fit a pace, to go on dragging it"))),
      plot_(new Plot(tr("The steps"))),
      status_(selectable_label("status")) {
  setWindowTitle(tr("Import a list"));
  resize(980, 540);
  text_->setPlaceholderText(tr("Paste sigmas or timesteps, from noise to data:\n1.0, 0.9, 0.75, 0.5, 0.0"));
  text_->setPlainText(text);
  plot_->set_axes({tr("Part of the steps")}, {tr("Sigma")});
  plot_->set_placeholder(tr("The list is drawn here."));

  QPushButton* open = side_button("open", tr("&Open a file…"));
  QPushButton* take = side_button("current", tr("Take the &current steps"));
  auto* sources = new QHBoxLayout;
  sources->addWidget(open);
  sources->addWidget(take);
  sources->addStretch();
  auto* left = new QVBoxLayout;
  left->addWidget(text_, 1);
  left->addLayout(sources);
  left->addSpacing(8);
  left->addLayout(make_options());
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  import_ = buttons->addButton(tr("&Import"), QDialogButtonBox::AcceptRole);
  import_->setObjectName("import");
  status_->setMinimumHeight(2 * fontMetrics().lineSpacing());
  auto* columns = new QHBoxLayout;
  columns->setSpacing(14);
  left->setSpacing(6);
  columns->addLayout(left, 1);
  columns->addWidget(plot_, 1);
  auto* foot = new QHBoxLayout;
  foot->addWidget(status_, 1);
  foot->addWidget(buttons, 0, Qt::AlignBottom);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(columns, 1);
  layout->addLayout(foot);

  connect(open, &QPushButton::clicked, this, &ImportDialog::open_file);
  connect(take, &QPushButton::clicked, this, &ImportDialog::take_current);
  connect(save_other_, &QPushButton::clicked, this,
          [this] { save_as(this, "part.json", format_preset(*other_part_)); });
  connect(text_, &QPlainTextEdit::textChanged, this, &ImportDialog::refresh);
  on_any_change(this, [this] { refresh(); });
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  refresh();
}

QLayout* ImportDialog::make_options() {
  family_->set_choices(std::nullopt, loaded_model_);
  family_->setToolTip(tr("What the list is for. Automatic goes by its sigmas, never by the model that is open"));
  unit_->addItems({tr("Automatic"), tr("Flow sigmas"), tr("k-diffusion sigmas"), tr("Timesteps")});
  append_zero_->setToolTip(tr("The lists that diffusers' flow pipelines take leave it out"));
  shift_->setRange(0.01, 1000);
  shift_->setDecimals(3);
  shift_->setValue(3);
  steps_->setRange(1, kMaxCalls);
  steps_->setValue(current_.schedule.nfe);
  steps_->setSuffix(tr(" steps"));
  split_->setRange(0, 10'000);
  split_->setDecimals(4);
  split_->setSingleStep(0.025);
  split_->setValue(0.875);
  part_->addItems({tr("Noisy part"), tr("Clean part")});
  auto* read_as = new QLabel(tr("Read &as"));
  read_as->setBuddy(unit_);
  auto* grid = new QGridLayout;
  auto* family_label = new QLabel(tr("Fa&mily"));
  family_label->setBuddy(family_);
  grid->addWidget(family_label, 0, 0);
  grid->addWidget(family_, 0, 1);
  grid->addWidget(read_as, 1, 0);
  grid->addWidget(unit_, 1, 1);
  grid->addWidget(append_zero_, 1, 2, 1, 2);
  grid->addWidget(shifts_, 2, 0);
  grid->addWidget(shift_, 2, 1);
  grid->addWidget(resamples_, 3, 0);
  grid->addWidget(steps_, 3, 1);
  grid->addWidget(splits_, 4, 0);
  grid->addWidget(split_, 4, 1);
  grid->addWidget(part_, 4, 2);
  grid->addWidget(save_other_, 4, 3);
  grid->addWidget(fits_, 5, 0, 1, 4);
  grid->setRowMinimumHeight(5, unit_->sizeHint().height());
  return grid;
}

void ImportDialog::open_file() {
  const std::filesystem::path file = ask_which(this, tr("Open a list"), tr("Lists (*.txt *.csv *.tsv *.json)"));
  if (file.empty()) return;
  try {
    const std::string content = read_file(file, kMaxListBytes);
    name_ = file.stem();
    text_->setPlainText(QString::fromStdString(content));
  } catch (const InputError& error) {
    show_status(status_, error.what(), true);
  }
}

void ImportDialog::take_current() {
  const ModelRecord record = resolve_record(current_);
  const Source source(*record.convention);
  family_->set_choices(record, loaded_model_ && loaded_model_->hash != record.hash ? loaded_model_ : std::nullopt);
  unit_->setCurrentIndex(source.is_flow() ? kFlowSigmas : kVeSigmas);
  text_->setPlainText(QString::fromStdString(format_number_list(sigmas_of(current_.schedule, source).values)));
}

ListReading ImportDialog::reading() const {
  ListReading reading;
  if (const auto& record = family_->get_record()) reading.model.emplace(*record->convention);
  const int unit = unit_->currentIndex();
  if (unit != kAutomatic) reading.timesteps = unit == kTimesteps;
  if (unit == kFlowSigmas || unit == kVeSigmas) reading.space = unit == kVeSigmas ? SigmaSpace::Ve : SigmaSpace::Flow;
  return reading;
}

QString ImportDialog::convert() {
  const ImportedList given = import_list(parse_number_list(text_->toPlainText().toStdString()), reading());
  append_zero_->setEnabled(given.sigmas.values.back() > 0);
  const SigmaList whole =
      edited(given.sigmas, {.append_zero = append_zero_->isChecked(),
                            .shift = shifts_->isChecked() ? shift_->value() : 1,
                            .steps = resamples_->isChecked() ? std::optional(steps_->value()) : std::nullopt});
  const ModelRecord record = family_->get_record().value_or(ModelRecord{.convention = usual_convention(whole.space)});
  const Source source(*record.convention);
  SigmaList shown = whole;
  std::pair<double, double> span{0, 1};
  std::string remark;
  Schedule schedule;
  if (splits_->isChecked()) {
    const auto [noisy, clean] = split_at(whole, split_->value());
    const bool first = part_->currentIndex() == 0;
    shown = first ? noisy : clean;
    (first ? span.second : span.first) = static_cast<double>(noisy.steps()) / (noisy.steps() + clean.steps());
    schedule = schedule_of(shown);
    other_part_ = {.name = name_, .schedule = schedule_of(first ? clean : noisy), .model = record};
  } else if (fits_->isChecked()) {
    const PaceFit fit = fit_pace(whole, source);
    schedule = fit.schedule;
    shown = sigmas_of(schedule, source);
    for (double& sigma : shown.values) sigma = sigma_at(level_at_sigma(sigma, shown.space), whole.space);
    remark = describe(fit);
  } else {
    schedule = schedule_of(whole);
  }
  compile(schedule, source);
  preset_ = {.name = name_, .schedule = schedule, .model = record};
  plot_->show_lines({{tr("As given"), points_of(edited(given.sigmas, {.append_zero = append_zero_->isChecked()})),
                      colours::kUntrained, Qt::DashLine, 1, Line::Mark::Ring},
                     {tr("Imported"), points_of(shown, span), colours::kSchedule, Qt::SolidLine, 2, Line::Mark::Dot}});
  return QString::fromStdString(text("Read as ", describe(given), ". Makes ", schedule.nfe, " Euler steps for ",
                                     get_title(record), ". ", remark));
}

void ImportDialog::refresh() {
  preset_.reset();
  other_part_.reset();
  try {
    show_status(status_, text_->toPlainText().trimmed().isEmpty() ? QString() : convert(), false);
  } catch (const AmbiguousList& error) {
    show_status(status_, tr("Cannot import: %1. Choose their family.").arg(error.what()), true);
  } catch (const InputError& error) {
    show_status(status_, tr("Cannot import: %1.").arg(error.what()), true);
  }
  if (!preset_) plot_->show_lines({});
  shift_->setEnabled(shifts_->isChecked());
  steps_->setEnabled(resamples_->isChecked());
  split_->setEnabled(splits_->isChecked());
  part_->setEnabled(splits_->isChecked());
  fits_->setEnabled(!splits_->isChecked());
  save_other_->setEnabled(other_part_.has_value());
  import_->setEnabled(preset_.has_value());
}

}  // namespace flowcurve::studio
