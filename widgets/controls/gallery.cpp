#include "widgets/controls/gallery.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>

#include "widgets/theme.h"

namespace flowcurve::studio {

namespace {

/// On two lines, at the space nearest to the middle.
QString broken(QString caption) {
  const qsizetype before = caption.lastIndexOf(' ', caption.size() / 2);
  const qsizetype space = before >= 0 ? before : caption.indexOf(' ');
  return space < 0 ? caption : caption.replace(space, 1, QChar::LineSeparator);
}

}  // namespace

QIcon thumbnail(std::vector<Line> lines) {
  return painted_icon([lines = std::move(lines)](QPainter& painter, const QRect& rect, QIcon::Mode /*mode*/) {
    const double unit = rect.height() / 40.0;
    painter.setPen(Qt::NoPen);
    painter.setBrush(QApplication::palette().base());
    painter.drawRoundedRect(rect, 4 * unit, 4 * unit);
    draw_lines(painter, QRectF(rect).adjusted(5 * unit, 5 * unit, -5 * unit, -5 * unit), lines, 0.75 * unit);
  });
}

Gallery::Gallery(const QString& title, int columns, QWidget* parent) : QListWidget(parent), columns_(columns) {
  setObjectName("gallery");
  setAccessibleName(title);
  setIconSize({60, 36});
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollMode(ScrollPerPixel);
  if (columns > 1) {
    setViewMode(IconMode);
    setMovement(Static);

    setTextElideMode(Qt::ElideNone);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    QFont small = QApplication::font();
    small.setPointSizeF(small.pointSizeF() * 0.87);
    setFont(small);
  }
  connect(this, &QListWidget::itemClicked, this, [this](QListWidgetItem* item) {
    if (item->flags() & Qt::ItemIsSelectable) emit picked(row(item));
  });
}

QListWidgetItem* Gallery::add(const QIcon& picture, const QString& caption, const QString& tip) {
  // A styled view clips a caption below a picture rather than wrap it.
  auto* item = new QListWidgetItem(picture, columns_ > 1 ? broken(caption) : caption, this);
  item->setToolTip(plain_tip(tip));
  return item;
}

void Gallery::add_heading(const QString& heading) {
  auto* item = new QListWidgetItem(heading, this);
  QFont bold = font();
  bold.setWeight(QFont::DemiBold);
  item->setFont(bold);
  item->setFlags(Qt::NoItemFlags);
  item->setSizeHint({0, 2 * fontMetrics().height()});
}

void Gallery::mark(int row) {
  if (row < 0) return clearSelection();
  setCurrentRow(row);
}

void Gallery::resizeEvent(QResizeEvent* event) {
  if (columns_ > 1) {
    const QSize cell((width() - 2) / columns_, iconSize().height() + 2 * fontMetrics().lineSpacing() + 16);
    setGridSize(cell);
    for (int i = 0; i < count(); ++i) item(i)->setSizeHint(cell - QSize(1, 1));
    setFixedHeight((count() + columns_ - 1) / columns_ * cell.height() + 2);
  }
  QListWidget::resizeEvent(event);
}

void Gallery::keyPressEvent(QKeyEvent* event) {
  const bool picks = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter || event->key() == Qt::Key_Space;
  if (picks && currentRow() >= 0) return emit picked(currentRow());
  // Letters are left to the window, where one of them flicks the samples.
  if (event->key() >= Qt::Key_A && event->key() <= Qt::Key_Z) return event->ignore();
  QListWidget::keyPressEvent(event);
}

}  // namespace flowcurve::studio
