#include "widgets/viewport/contact_sheet.h"

#include <algorithm>
#include <cmath>

namespace flowcurve::studio {
namespace {

constexpr double kLargestScale = 160;
constexpr double kSmallestZoom = 0.05;

Camera held(Camera camera) {
  camera.centre = {std::clamp(camera.centre.x(), 0.0, 1.0), std::clamp(camera.centre.y(), 0.0, 1.0)};
  return camera;
}

}  // namespace

ContactSheet::ContactSheet(const QRectF& pane, int count, QSizeF cell, const Camera& camera)
    : pane_(pane), count_(count), cell_(cell), camera_(camera), gap_(std::ceil(cell.width() / 32)) {
  double best = 0;
  for (int columns = 1; columns <= count; ++columns) {
    const double scale = std::min(pane.width() / extent(columns).width(), pane.height() / extent(columns).height());
    // A full last row looks better, and is worth slightly smaller cells.
    const double merit = scale * (count % columns == 0 ? 1.2 : 1);
    if (merit <= best) continue;
    best = merit;
    columns_ = columns;
    scale_ = scale;
  }
  // At a whole scale all pixels come out the same size.
  if (std::floor(scale_) > 0.88 * scale_) scale_ = std::floor(scale_);
  scale_ = std::max(scale_, 1e-3) * camera.zoom;
  const QSizeF size = extent(columns_) * scale_;
  origin_ = (pane.center() - QPointF(camera.centre.x() * size.width(), camera.centre.y() * size.height())).toPoint();
}

QSizeF ContactSheet::extent(int columns) const {
  const int rows = (count_ + columns - 1) / columns;
  return {columns * (cell_.width() + gap_) - gap_, rows * (cell_.height() + gap_) - gap_};
}

QRectF ContactSheet::cell(int slot) const {
  const auto [row, column] = std::div(slot, columns_);
  const QPointF corner(column * (cell_.width() + gap_), row * (cell_.height() + gap_));
  return {origin_ + (corner * scale_).toPoint(), cell_ * scale_};
}

std::optional<int> ContactSheet::slot_at(QPointF place) const {
  for (int slot = 0; slot < count_ && pane_.contains(place); ++slot) {
    if (cell(slot).contains(place)) return slot;
  }
  return {};
}

QPointF ContactSheet::share_of(QPointF shift) const {
  const QSizeF size = extent(columns_) * scale_;
  return {shift.x() / size.width(), shift.y() / size.height()};
}

Camera ContactSheet::zoomed(double factor, QPointF place) const {
  factor = std::max(std::min(factor, kLargestScale / scale_), kSmallestZoom / camera_.zoom);
  return held({camera_.zoom * factor, camera_.centre + share_of(place - pane_.center()) * (1 - 1 / factor)});
}

Camera ContactSheet::panned(QPointF shift) const { return held({camera_.zoom, camera_.centre - share_of(shift)}); }

}  // namespace flowcurve::studio
