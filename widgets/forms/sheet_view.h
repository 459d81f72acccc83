#pragma once

#include <QImage>
#include <QWidget>

namespace flowcurve::studio {

/// A sheet of samples, as large as fits and with sharp pixels.
class SheetView : public QWidget {
 public:
  /// `empty` stands in while there is no sheet.
  explicit SheetView(QString empty) : empty_(std::move(empty)) {}

  void show_sheet(const QImage& sheet);
  [[nodiscard]] const QImage& sheet() const { return sheet_; }
  [[nodiscard]] QSize minimumSizeHint() const override { return {200, 200}; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString empty_;
  QImage sheet_;
};

}  // namespace flowcurve::studio
