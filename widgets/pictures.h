#pragma once

#include <QImage>
#include <QPainter>

#include "core/base/batch.h"

namespace flowcurve::studio {

/// A copy of one of the pictures.
inline QImage image_of(const Pixels& pixels, std::int64_t index = 0) {
  const int width = static_cast<int>(pixels.shape[1]);
  return QImage(pixels[index].data(), width, static_cast<int>(pixels.shape[0]), 3 * width, QImage::Format_RGB888)
      .copy();
}

/// As large as fits, and with sharp pixels unless it has to shrink.
inline void draw_fitted(QPainter& painter, const QRect& room, const QImage& image) {
  QRect place({}, image.size().scaled(room.size(), Qt::KeepAspectRatio));
  place.moveCenter(room.center());
  painter.setRenderHint(QPainter::SmoothPixmapTransform, place.width() < image.width());
  painter.drawImage(place, image);
}

}  // namespace flowcurve::studio
