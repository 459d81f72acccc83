#pragma once

class QWidget;

namespace flowcurve::studio {

/// Lists the shortcuts of the window's actions, and the gestures of its editors and its viewport.
void show_shortcuts(QWidget& window);

void show_about(QWidget& window);

}  // namespace flowcurve::studio
