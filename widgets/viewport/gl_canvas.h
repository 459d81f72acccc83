#pragma once

#include <QImage>
#include <QTimer>
#include <QWidget>
#include <memory>
#include <optional>

#include "core/base/batch.h"

namespace flowcurve::studio {

/// A widget that is drawn through Dear ImGui with OpenGL.
///
/// It renders off screen and shows the result as an image. A QOpenGLWidget would have Qt compose the whole window with
/// OpenGL at every repaint of any plot, which a machine without a GPU cannot do at the pace of a drag.
class GlCanvas : public QWidget {
 public:
  explicit GlCanvas(QWidget* parent = nullptr);
  ~GlCanvas() override;

  /// Draws anew soon. The window's thread does not wait for OpenGL, and the old picture stays until then.
  void refresh();
  /// Waits until the picture is up to date, as a screenshot must.
  void finish();

 protected:
  /// Makes the ImGui calls of one frame.
  virtual void draw() = 0;

  /// During `draw`: one picture as a texture, which is kept for as long as each frame asks for it.
  void* texture(const std::shared_ptr<const Pixels>& pictures, std::int64_t index);
  /// Hands the event to ImGui, and tells whether one of its widgets took a press or a release.
  bool overlay_takes(const QMouseEvent& event);
  /// Where the mouse is, while it is over the widget.
  [[nodiscard]] std::optional<QPointF> mouse() const { return mouse_; }

  void paintEvent(QPaintEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void changeEvent(QEvent* event) override;

 private:
  struct Gl;
  [[nodiscard]] QSize device_size() const;
  [[nodiscard]] bool rendering() const;
  bool compose();
  void submit();
  void collect(bool wait);
  void tick();

  std::unique_ptr<Gl> gl_;
  QTimer ticker_;
  QImage picture_;
  bool outdated_ = true;
  std::optional<QPointF> mouse_;
  bool pressed_ = false;
};

}  // namespace flowcurve::studio
