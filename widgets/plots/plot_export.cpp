// A Plot as a file's bytes. QCustomPlot's own savers write to the disk, and take a full one for a success.
#include <qcustomplot.h>

#include <QBuffer>
#include <QPdfWriter>

#include "widgets/plots/plot.h"

namespace flowcurve::studio {

QByteArray Plot::exported(const QString& format) {
  QBuffer bytes;
  bytes.open(QIODevice::WriteOnly);
  if (format != "pdf") {
    canvas_->toPixmap(0, 0, 2).save(&bytes, "png");
    return bytes.data();
  }
  QPdfWriter writer(&bytes);
  writer.setCreator("Flowcurve");
  writer.setTitle(accessibleName());
  // The screen's, so that text keeps its size against the lines.
  writer.setResolution(logicalDpiY());
  writer.setPageSize(QPageSize(QSizeF(size()) / logicalDpiY(), QPageSize::Inch, {}, QPageSize::ExactMatch));
  writer.setPageMargins({});
  QCPPainter painter(&writer);
  painter.setModes(QCPPainter::pmVectorized | QCPPainter::pmNonCosmetic);
  canvas_->toPainter(&painter);
  painter.end();
  return bytes.data();
}

}  // namespace flowcurve::studio
