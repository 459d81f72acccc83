#pragma once

#include <QRectF>
#include <optional>

namespace flowcurve::studio {

/// The zoom and the place that all panes share.
struct Camera {
  double zoom = 1;           ///< 1 fits the pane.
  QPointF centre{0.5, 0.5};  ///< As a share of the sheet.
  bool operator==(const Camera&) const = default;
};

/// Equal cells in the rows and columns that fill a pane best, as a camera sees them.
class ContactSheet {
 public:
  ContactSheet(const QRectF& pane, int count, QSizeF cell, const Camera& camera);

  [[nodiscard]] QRectF cell(int slot) const;
  [[nodiscard]] std::optional<int> slot_at(QPointF place) const;
  /// Screen pixels for each of a cell's own.
  [[nodiscard]] double scale() const { return scale_; }

  /// The camera that is nearer by this factor, with the same spot under `place`.
  [[nodiscard]] Camera zoomed(double factor, QPointF place) const;
  [[nodiscard]] Camera panned(QPointF shift) const;

 private:
  [[nodiscard]] QSizeF extent(int columns) const;
  [[nodiscard]] QPointF share_of(QPointF shift) const;

  QRectF pane_;
  int count_;
  QSizeF cell_;
  Camera camera_;
  double gap_;
  int columns_ = 1;
  double scale_ = 0;
  QPointF origin_;
};

}  // namespace flowcurve::studio
