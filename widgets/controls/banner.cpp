#include "widgets/controls/banner.h"

#include <QAccessible>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QStyle>
#include <QToolButton>

#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

/// A network's error can be pages long, and must not push the samples out of the window.
constexpr int kLongestShown = 400;

}  // namespace

Banner::Banner(QWidget* parent) : QFrame(parent), text_(new QLabel), remedy_(new QPushButton) {
  setObjectName("banner");
  text_->setTextFormat(Qt::PlainText);
  text_->setWordWrap(true);
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  text_->setMinimumWidth(1);
  auto* close = new QToolButton;
  close->setIcon(icon("close"));
  close->setAccessibleName(tr("Dismiss"));
  close->setToolTip(tr("Dismiss"));
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(10, 3, 4, 3);
  row->addWidget(text_, 1);
  row->addWidget(remedy_);
  row->addWidget(close);
  connect(close, &QToolButton::clicked, this, &QWidget::hide);
  connect(remedy_, &QPushButton::clicked, this, [this] {
    hide();
    // A copy, since the remedy may post another notice.
    std::function(notice_.act)();
  });
  hide();
}

void Banner::post(const Notice& notice) {
  notice_ = notice;
  const QString line = notice.text.simplified();
  const bool long_one = line.size() > kLongestShown;
  text_->setText(long_one ? line.left(kLongestShown) + "…" : line);
  text_->setToolTip(long_one ? plain_tip(notice.text.left(10 * kLongestShown)) : QString());
  remedy_->setText(QString(notice.remedy).replace('&', "&&"));
  remedy_->setVisible(static_cast<bool>(notice.act));
  setProperty("failure", notice.failure);
  style()->polish(this);
  setAccessibleName(line);
  show();
  QAccessibleEvent alert(this, QAccessible::Alert);
  QAccessible::updateAccessibility(&alert);
}

}  // namespace flowcurve::studio
