#include "widgets/controls/activity.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QToolButton>
#include <cmath>

#include "widgets/theme.h"

namespace flowcurve::studio {

Activity::Activity(QWidget* parent) : QWidget(parent), text_(new QLabel), bar_(new QProgressBar) {
  text_->setTextFormat(Qt::PlainText);
  setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Preferred);
  bar_->setTextVisible(false);
  bar_->setFixedWidth(90);
  auto* cancel = new QToolButton;
  cancel->setIcon(icon("close"));
  cancel->setIconSize({12, 12});
  cancel->setAccessibleName(tr("Cancel"));
  cancel->setToolTip(tr("Cancel"));
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(8, 0, 0, 0);
  row->addWidget(text_);
  row->addWidget(bar_);
  row->addWidget(cancel);
  delay_.setSingleShot(true);
  delay_.setInterval(250);
  connect(&delay_, &QTimer::timeout, this, &QWidget::show);
  connect(cancel, &QToolButton::clicked, this, &Activity::cancelled);
  hide();
}

void Activity::begin(const QString& title) {
  title_ = fontMetrics().elidedText(title, Qt::ElideMiddle, 220);
  text_->setText(title_);
  bar_->setAccessibleName(title);
  bar_->setRange(0, 0);
  earlier_seconds_ = 0;
  paused_ = false;
  clock_.start();
  delay_.start();
}

void Activity::advance(double fraction) {
  bar_->setRange(0, 100);
  bar_->setValue(static_cast<int>(100 * fraction));
  const double spent = earlier_seconds_ + clock_.elapsed() / 1000.0;
  if (paused_ || fraction < 0.02 || spent < 0.5) return;
  const double left = spent * (1 - fraction) / fraction;
  const QString time = left < 90 ? tr("%1 s").arg(std::ceil(left)) : tr("%1 min").arg(std::round(left / 60));
  text_->setText(tr("%1  ·  %2 left").arg(title_, time));
}

void Activity::set_paused(bool paused) {
  if (std::exchange(paused_, paused) == paused) return;
  const double seconds = clock_.restart() / 1000.0;
  if (paused) earlier_seconds_ += seconds;
  text_->setText(paused ? tr("%1  ·  paused").arg(title_) : title_);
}

void Activity::end() {
  delay_.stop();
  hide();
}

}  // namespace flowcurve::studio
