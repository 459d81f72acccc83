#pragma once

#include <QApplication>
#include <QTest>
#include <QWheelEvent>
#include <QWidget>

namespace flowcurve::test {

/// A mouse and a keyboard. Events enter at the window, so Qt routes them as it would a user's: through whatever lies
/// on top, the focus and the shortcuts.
class Hand {
 public:
  explicit Hand(QWidget& widget) : widget_(widget) {}

  void move(QPointF to, Qt::KeyboardModifiers keys = {}) const { send(QTest::MouseMove, Qt::NoButton, to, keys); }
  void press(QPointF at, Qt::KeyboardModifiers keys = {}, Qt::MouseButton button = Qt::LeftButton) const {
    move(at, keys);
    send(QTest::MousePress, button, at, keys);
  }
  void release(QPointF at, Qt::KeyboardModifiers keys = {}, Qt::MouseButton button = Qt::LeftButton) const {
    send(QTest::MouseRelease, button, at, keys);
  }
  void click(QPointF at, Qt::KeyboardModifiers keys = {}) const {
    press(at, keys);
    release(at, keys);
  }
  void click() const { click(widget_.rect().center()); }

  /// Leaves the button down.
  void pull(QPointF from, QPointF by, Qt::KeyboardModifiers keys = {}, Qt::MouseButton button = Qt::LeftButton) const {
    press(from, keys, button);
    for (const double part : {0.5, 1.0}) move(from.toPoint() + (part * by).toPoint(), keys);
  }
  void drag(QPointF from, QPointF by, Qt::KeyboardModifiers keys = {}, Qt::MouseButton button = Qt::LeftButton) const {
    pull(from, by, keys, button);
    release(from.toPoint() + by.toPoint(), keys, button);
  }

  void wheel(QPointF at, int notches) const {
    QWheelEvent event(in_window(at), widget_.mapToGlobal(at.toPoint()), {}, {0, 120 * notches},
                      QApplication::mouseButtons(), {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(window(), &event);
    QApplication::processEvents();
  }

  void key(Qt::Key key, Qt::KeyboardModifiers keys = {}) const { QTest::keyClick(window(), key, keys); }
  void hold(Qt::Key key, bool down) const { QTest::keyEvent(down ? QTest::Press : QTest::Release, window(), key); }
  /// Replaces the text of the field that has the focus, and presses Enter.
  void type(const QString& text) const {
    key(Qt::Key_A, Qt::ControlModifier);
    for (const QChar letter : text) QTest::keyClick(window(), letter.toLatin1());
    key(Qt::Key_Return);
  }

 private:
  [[nodiscard]] QWindow* window() const { return widget_.window()->windowHandle(); }
  [[nodiscard]] QPoint in_window(QPointF at) const { return widget_.mapTo(widget_.window(), at.toPoint()); }
  void send(QTest::MouseAction action, Qt::MouseButton button, QPointF at, Qt::KeyboardModifiers keys) const {
    QTest::mouseEvent(action, window(), button, keys, in_window(at));
    QApplication::processEvents();
  }

  QWidget& widget_;
};

[[nodiscard]] inline bool show_active(QWidget& window) {
  window.show();
  window.activateWindow();
  return QTest::qWaitForWindowActive(&window) && QTest::qWaitForWindowExposed(&window);
}

}  // namespace flowcurve::test
