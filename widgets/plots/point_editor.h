#pragma once

#include <set>

#include "widgets/plots/plot.h"

namespace flowcurve::studio {

/// Values in order, of which all but the two ends can be dragged.
struct Handles {
  QString name;
  QColor colour;
  std::vector<double> values;
  std::vector<double> slopes;  ///< Empty, or the derivative in each value of what is to be made small.
};

/// A plot with points to drag: the control points of Bézier curves, which move up and down, or beads on a track. It
/// changes nothing itself; it says what the user wants, and is then shown the result.
class PointEditor : public Plot {
  Q_OBJECT

 public:
  struct Point {
    int series;
    int index;
    bool operator==(const Point&) const = default;
  };

  static constexpr double kGrabRadius = 10;
  static constexpr double kSnap = 0.05;
  static constexpr double kNudge = 0.01;
  static constexpr double kFine = 0.1;

  explicit PointEditor(const QString& title, QWidget* parent = nullptr);

  void show_points(std::vector<Handles> series);
  [[nodiscard]] const std::vector<Handles>& points() const { return series_; }
  /// Makes the values places along the x axis, at this height.
  void set_track(std::function<double(double)> height) { track_ = std::move(height); }
  /// Shown until the first drag.
  void set_hint(const QString& hint) {
    hint_ = hint;
    redraw();
  }

  /// How far a drag carries the neighbours along, as a share of all points.
  void set_reach(double reach);
  [[nodiscard]] double reach() const { return reach_; }

  [[nodiscard]] std::optional<Point> active() const { return active_; }
  [[nodiscard]] const std::set<int>& chosen() const { return chosen_; }
  [[nodiscard]] double value(Point point) const { return series_[point.series].values[point.index]; }
  [[nodiscard]] QPointF pixel(Point point) const;
  /// Asks for the active point at this value.
  void enter_value(double value);
  void copy() const;
  void paste();

 signals:
  /// A point is held. `moved` may follow, and then `released` or `abandoned` does.
  void grabbed();
  /// Computed from the values at the grab.
  void moved(int series, const std::vector<double>& values);
  void released();
  /// The gesture was a click, was escaped, or ended where it began.
  void abandoned();
  /// A whole edit at once. Pasted values may be anything.
  void entered(int series, const std::vector<double>& values);
  void refused(const QString& why);
  void active_changed();
  void reach_changed(double reach);

 protected:
  void draw_over(QPainter& painter) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  struct Grab {
    Point point;
    std::vector<double> start;
    QPointF origin;  ///< Of the point, in pixels.
    QPointF mouse;
    QPointF travel;  ///< Of the mouse, less where Shift slowed it.
    double distance = 0;
    bool moving = false;
    bool by_key = false;
  };

  [[nodiscard]] int count(int series) const { return static_cast<int>(series_[series].values.size()); }
  [[nodiscard]] std::optional<Point> point_near(QPointF pixel) const;
  [[nodiscard]] double value_at(QPointF pixel) const;
  [[nodiscard]] std::vector<double> weights(int series, const std::set<int>& centres) const;
  [[nodiscard]] std::vector<double> pulled_by(const Grab& grab) const;
  void choose(Point point, bool keep_others);
  void click(Point point, bool toggles);
  void choose_in_box(bool keep_others);
  void take_hold(Point point, QPointF mouse, bool by_key);
  void drag_to(const QMouseEvent& event);
  void nudge(double distance);
  void walk(int series_step, int index_step, bool keep_others);
  void let_go(bool keep);

  void draw_reach(QPainter& painter, Point centre) const;
  void draw_series(QPainter& painter, int series, const std::vector<double>& pull) const;
  void draw_slopes(QPainter& painter) const;
  void draw_tag(QPainter& painter, const QString& text, QPointF near, double lift, const QColor& edge) const;

  std::vector<Handles> series_;
  std::function<double(double)> track_;
  QString hint_;
  double reach_ = 0;
  std::optional<Point> active_;
  std::set<int> chosen_;  ///< In the active point's series.
  std::optional<Point> hovered_;
  std::optional<Grab> grab_;
  std::optional<QRectF> box_;
};

}  // namespace flowcurve::studio
