#pragma once

#include <QListWidget>

#include "widgets/plots/line.h"

namespace flowcurve::studio {

/// Lines in the unit square as a small picture that is sharp at any density and follows the theme.
QIcon thumbnail(std::vector<Line> lines);

/// Pictures with captions, of which a click or Enter picks one.
class Gallery : public QListWidget {
  Q_OBJECT

 public:
  /// With more than one column the captions go below, and the gallery is as tall as its rows.
  Gallery(const QString& title, int columns, QWidget* parent = nullptr);

  QListWidgetItem* add(const QIcon& picture, const QString& caption, const QString& tip);
  void add_heading(const QString& heading);
  /// Marks one row, or none with -1.
  void mark(int row);

 signals:
  void picked(int row);

 protected:
  void resizeEvent(QResizeEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  int columns_;
};

}  // namespace flowcurve::studio
