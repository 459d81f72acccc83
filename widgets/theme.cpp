#include "widgets/theme.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>
#include <QWidget>
#include <cmath>

namespace flowcurve::studio {
namespace {

QByteArray resource(const QString& name) {
  QFile file(name);
  file.open(QIODevice::ReadOnly);
  return file.readAll();
}

using Paint = std::function<void(QPainter&, const QRect&, QIcon::Mode)>;

class PaintedIcon : public QIconEngine {
 public:
  explicit PaintedIcon(Paint paint) : paint_(std::move(paint)) {}

  [[nodiscard]] QIconEngine* clone() const override { return new PaintedIcon(paint_); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    paint_(*painter, rect, mode);
    painter->restore();
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap pixmap(size);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    paint(&painter, pixmap.rect(), mode, state);
    return pixmap;
  }

 private:
  Paint paint_;
};

QPalette palette_of(Theme theme) {
  const auto pick = [&](QRgb dark, QRgb light) { return QColor(theme == Theme::Dark ? dark : light); };
  const QColor window = pick(0x1e2027, 0xeff1f5);
  const QColor text = pick(0xe4e6eb, 0x1d2026);
  const QColor quiet = pick(0x9aa0ad, 0x5f6673);
  const QColor button = pick(0x282b34, 0xffffff);
  QPalette palette(text, button, pick(0x444957, 0xffffff), quiet, pick(0x363a46, 0xd5d9e1), text, Qt::white,
                   pick(0x15171c, 0xffffff), window);
  palette.setColor(QPalette::Midlight, pick(0x2c303a, 0xe3e6ed));
  palette.setColor(QPalette::AlternateBase, pick(0x1a1c22, 0xf7f8fa));
  palette.setColor(QPalette::Highlight, QColor(0x6f52e0));
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::PlaceholderText, quiet);
  palette.setColor(QPalette::Link, colours::kAlpha);
  for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText})
    palette.setColor(QPalette::Disabled, role, pick(0x5d6371, 0xa3a9b5));
  return palette;
}

}  // namespace

void apply_theme(Theme theme) {
  if (qApp->styleSheet().isEmpty()) {
    QApplication::setStyle("Fusion");
    QFont font = QApplication::font();
    font.setFamily("Inter");
    QApplication::setFont(font);
  }
  QApplication::setPalette(palette_of(theme));
  // A style sheet reads the palette only as it is set.
  qApp->setStyleSheet(QString::fromUtf8(resource(":/style.qss")));
}

QColor faded(QColor colour, double opacity) {
  colour.setAlphaF(static_cast<float>(opacity));
  return colour;
}

QIcon painted_icon(Paint paint) { return QIcon(new PaintedIcon(std::move(paint))); }

QIcon icon(const QString& name, const QColor& colour) {
  return painted_icon(
      [svg = resource(":/icons/" + name + ".svg"), colour](QPainter& painter, const QRect& rect, QIcon::Mode mode) {
        const QPalette palette = QApplication::palette();
        QColor tint = colour.isValid() ? colour : palette.color(QPalette::Text);
        if (mode == QIcon::Disabled) tint = palette.color(QPalette::Disabled, QPalette::Text);
        QSvgRenderer(QByteArray(svg).replace("currentColor", tint.name().toLatin1())).render(&painter, rect);
      });
}

void draw_focus(QPainter& painter, const QWidget& widget) {
  if (!widget.hasFocus() || !widget.window()->testAttribute(Qt::WA_KeyboardFocusChange)) return;
  painter.setPen(QPen(widget.palette().highlight(), 1));
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(QRectF(widget.rect()).adjusted(0.5, 0.5, -0.5, -0.5));
}

QString plain_tip(const QString& text) { return "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>"; }

}  // namespace flowcurve::studio
