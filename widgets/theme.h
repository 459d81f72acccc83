#pragma once

#include <QColor>
#include <QIcon>
#include <QString>
#include <functional>

#include "widgets/colours.h"

class QWidget;

namespace flowcurve::studio {

enum class Theme { Dark, Light };

/// Sets the application's style, font and palette.
void apply_theme(Theme theme);

QColor faded(QColor colour, double opacity);

/// An icon that is painted whenever it is needed, so that it is sharp at any size and can follow the theme.
QIcon painted_icon(std::function<void(QPainter&, const QRect&, QIcon::Mode)> paint);

/// One of resources/icons, in the palette's text colour unless another is given.
QIcon icon(const QString& name, const QColor& colour = {});

/// Outlines a widget that draws itself, if the keyboard has brought the focus to it.
void draw_focus(QPainter& painter, const QWidget& widget);

/// A tooltip that wraps, and in which nothing is taken for markup.
QString plain_tip(const QString& text);

}  // namespace flowcurve::studio
