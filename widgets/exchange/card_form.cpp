#include "widgets/exchange/card_form.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QRegularExpression>

#include "widgets/exchange/parts.h"
#include "widgets/texts.h"

namespace flowcurve::studio {
namespace {

template <class Enum, std::size_t N>
QComboBox* choice(const QString& name, const Names<Enum, N>& names) {
  auto* box = named<QComboBox>(name);
  for (const std::string_view each : names.all) box->addItem(QString::fromUtf8(QByteArrayView(each)));
  return box;
}

template <class Enum>
Enum chosen(const QComboBox* box) {
  return static_cast<Enum>(box->currentIndex());
}

QDoubleSpinBox* real(const QString& name, int decimals, double highest) {
  auto* box = named<QDoubleSpinBox>(name);
  box->setDecimals(decimals);
  box->setRange(0, highest);
  box->setStepType(QAbstractSpinBox::AdaptiveDecimalStepType);
  return box;
}

QWidget* row(std::initializer_list<QWidget*> parts) {
  auto* widget = new QWidget;
  auto* layout = new QHBoxLayout(widget);
  layout->setContentsMargins({});
  for (QWidget* part : parts) layout->addWidget(part, qobject_cast<QLabel*>(part) ? 0 : 1);
  return widget;
}

TimeRange usual_time(const Convention& convention) {
  return convention.kind == SourceKind::Vp ? TimeRange{convention.steps - 1.0, 0} : TimeRange();
}

Shape parse_shape(const QString& typed) {
  Shape shape;
  for (const QString& size : typed.split(QRegularExpression(R"([\s,x×*()\[\]]+)"), Qt::SkipEmptyParts)) {
    shape.push_back(size.toInt());
    if (shape.back() < 1) refuse("the shape must be whole numbers, such as 3, 32, 32");
  }
  return shape;
}

}  // namespace

CardForm::CardForm(QWidget* parent)
    : QWidget(parent),
      form_(new QFormLayout(this)),
      shape_(named<QLineEdit>("shape")),
      view_(choice("view", kViews)),
      classes_(named<QLineEdit>("classes")),
      labels_(named<QSpinBox>("labels")),
      null_label_(named<QCheckBox>("null-label", tr("One more means none"))),
      predicts_(choice("predicts", kPredictions)),
      kind_(choice("kind", kSourceKinds)),
      sigma_min_(real("sigma-min", 4, 1e5)),
      sigma_max_(real("sigma-max", 4, 1e5)),
      betas_(choice("betas", kBetas)),
      steps_(named<QSpinBox>("steps")),
      beta_start_(real("beta-start", 6, 1)),
      beta_end_(real("beta-end", 6, 1)),
      noise_time_(real("noise-time", 3, kMaxTimesteps)),
      data_time_(real("data-time", 3, kMaxTimesteps)),
      integer_(named<QCheckBox>("integer", tr("Whole numbers only"))) {
  shape_->setPlaceholderText(tr("Of one sample, such as 3, 32, 32"));
  classes_->setPlaceholderText(tr("Text, Image, No box"));
  labels_->setRange(0, 100'000);
  labels_->setSpecialValueText(tr("None"));
  null_label_->setToolTip(tr("The index after the last label stands for no label, which guidance needs"));
  steps_->setRange(2, kMaxTimesteps);
  steps_->setSuffix(tr(" steps"));
  form_->setContentsMargins({});
  form_->setSpacing(6);
  form_->addRow(tr("&Shape"), shape_);
  form_->addRow(tr("&View"), view_);
  form_->addRow(tr("Classes"), classes_);
  form_->addRow(tr("Labels"), row({labels_, null_label_}));
  form_->addRow(tr("&Predicts"), predicts_);
  form_->addRow(tr("P&ath"), kind_);
  form_->addRow(tr("Sigma from"), row({sigma_min_, new QLabel(tr("to")), sigma_max_}));
  form_->addRow(tr("Betas"), row({betas_, steps_}));
  form_->addRow(tr("Beta from"), row({beta_start_, new QLabel(tr("to")), beta_end_}));
  form_->addRow(tr("t at noise"), row({noise_time_, new QLabel(tr("at data")), data_time_}));
  form_->addRow(QString(), integer_);
  set_card({});

  const auto reset_time = [this] { set_time({.kind = chosen<SourceKind>(kind_), .steps = steps_->value()}); };
  connect(kind_, &QComboBox::currentIndexChanged, this, reset_time);
  connect(steps_, &QSpinBox::valueChanged, this, reset_time);
  const auto changed = [this] {
    show_relevant_rows();
    emit edited();
  };
  on_any_change(this, changed);
  for (QLineEdit* line : {shape_, classes_}) connect(line, &QLineEdit::textEdited, this, changed);
}

bool CardForm::has_shape() const { return !shape_->text().trimmed().isEmpty(); }

Convention CardForm::convention() const {
  Convention convention{.predicts = chosen<Prediction>(predicts_),
                        .kind = chosen<SourceKind>(kind_),
                        .sigma_min = sigma_min_->value(),
                        .sigma_max = sigma_max_->value(),
                        .betas = chosen<Betas>(betas_),
                        .beta_start = beta_start_->value(),
                        .beta_end = beta_end_->value(),
                        .steps = steps_->value()};
  const TimeRange time{noise_time_->value(), data_time_->value(), integer_->isChecked()};
  if (convention.kind != SourceKind::Edm && time != usual_time(convention)) convention.time = time;
  return convention;
}

Card CardForm::card() const {
  Card card{.shape = parse_shape(shape_->text()), .view = chosen<View>(view_), .convention = convention()};
  for (int index = 0; index < labels_->value(); ++index) card.labels.push_back(text("Label ", index));
  if (null_label_->isChecked() && labels_->value() > 0) card.null_label = labels_->value();
  if (card.view == View::Layout) {
    for (const QString& name : classes_->text().split(',', Qt::SkipEmptyParts))
      card.classes.push_back(name.trimmed().toStdString());
  }
  return parse_card(format_card(card));
}

void CardForm::set_card(const Card& card) {
  const QSignalBlocker quiet(this);
  QStringList sizes;
  for (const auto size : card.shape) sizes << QString::number(size);
  shape_->setText(sizes.join(", "));
  view_->setCurrentIndex(static_cast<int>(card.view));
  classes_->setText(string_list(card.classes).join(", "));
  labels_->setValue(static_cast<int>(card.labels.size()));
  null_label_->setChecked(card.null_label.has_value());
  const Convention& convention = card.convention;
  predicts_->setCurrentIndex(static_cast<int>(convention.predicts));
  kind_->setCurrentIndex(static_cast<int>(convention.kind));
  sigma_min_->setValue(convention.sigma_min);
  sigma_max_->setValue(convention.sigma_max);
  betas_->setCurrentIndex(static_cast<int>(convention.betas));
  steps_->setValue(convention.steps);
  beta_start_->setValue(convention.beta_start);
  beta_end_->setValue(convention.beta_end);
  set_time(convention);
  show_relevant_rows();
}

void CardForm::set_time(const Convention& convention) {
  const TimeRange time = convention.time.value_or(usual_time(convention));
  noise_time_->setValue(time.noise);
  data_time_->setValue(time.data);
  integer_->setChecked(time.integer);
}

void CardForm::show_relevant_rows() {
  const auto kind = chosen<SourceKind>(kind_);
  form_->setRowVisible(classes_, chosen<View>(view_) == View::Layout);
  form_->setRowVisible(sigma_min_->parentWidget(), kind == SourceKind::Edm);
  form_->setRowVisible(betas_->parentWidget(), kind == SourceKind::Vp);
  form_->setRowVisible(beta_start_->parentWidget(), kind == SourceKind::Vp && chosen<Betas>(betas_) != Betas::Cosine);
  form_->setRowVisible(noise_time_->parentWidget(), kind != SourceKind::Edm);
  form_->setRowVisible(integer_, kind != SourceKind::Edm);
  null_label_->setEnabled(labels_->value() > 0);
}

}  // namespace flowcurve::studio
