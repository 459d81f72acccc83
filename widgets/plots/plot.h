#pragma once

#include <QWidget>
#include <optional>
#include <vector>

#include "widgets/plots/line.h"

class QCustomPlot;

namespace flowcurve::studio {

struct Axis {
  QString label;
  std::optional<std::pair<double, double>> range;  ///< Without one, the axis fits the lines.
  bool logarithmic = false;
  bool whole = false;  ///< Ticks on whole numbers only.
  bool hidden = false;
  bool operator==(const Axis&) const = default;
};

/// A QCustomPlot in the studio's look that is given its lines as values. The wheel zooms about the cursor, the middle
/// button pans and F fits.
class Plot : public QWidget {
  Q_OBJECT

 public:
  explicit Plot(const QString& title, QWidget* parent = nullptr);

  void set_axes(const Axis& x, const Axis& y);
  void show_lines(std::vector<Line> lines);
  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
  /// Stands in for the plot while there are no lines.
  void set_placeholder(const QString& text);
  void fit();

  [[nodiscard]] QPointF to_pixel(QPointF value) const;
  [[nodiscard]] QPointF to_value(QPointF pixel) const;

  /// As "png" at twice the size, or as "pdf".
  [[nodiscard]] QByteArray exported(const QString& format);

  [[nodiscard]] QSize minimumSizeHint() const override { return {140, 72}; }
  [[nodiscard]] QSize sizeHint() const override { return {320, 240}; }

 signals:
  void save_requested();
  /// The plot has been drawn anew and handed to the display.
  void drawn();

 protected:
  /// Paints above the lines, in pixels.
  virtual void draw_over(QPainter& /*painter*/) {}
  void redraw();
  [[nodiscard]] QRectF area() const;
  [[nodiscard]] QCustomPlot& canvas() const { return *canvas_; }

  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  bool event(QEvent* event) override;

 private:
  class Overlay;
  void restyle();
  void arrange_legend();
  void fit_axes();
  void zoom(double factor, QPointF pixel);

  QCustomPlot* canvas_;
  Axis x_;
  Axis y_;
  std::vector<Line> lines_;
  QStringList legend_;
  QString placeholder_;
  bool fitted_ = true;  ///< Until the user zooms or pans.
  std::optional<QPointF> panning_;
};

}  // namespace flowcurve::studio
