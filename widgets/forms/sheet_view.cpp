#include "widgets/forms/sheet_view.h"

#include <QPainter>

#include "widgets/pictures.h"

namespace flowcurve::studio {

void SheetView::show_sheet(const QImage& sheet) {
  sheet_ = sheet;
  update();
}

void SheetView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  const QRect room = rect().adjusted(8, 8, -8, -8);
  if (sheet_.isNull()) {
    painter.setPen(palette().color(QPalette::Dark));
    painter.drawText(room, Qt::AlignCenter | Qt::TextWordWrap, empty_);
    return;
  }
  draw_fitted(painter, room, sheet_);
}

}  // namespace flowcurve::studio
