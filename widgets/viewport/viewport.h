#pragma once

#include <map>

#include "core/imaging/figure.h"
#include "widgets/viewport/contact_sheet.h"
#include "widgets/viewport/gl_canvas.h"
#include "widgets/viewport/scene.h"

namespace flowcurve::studio {

/// The untrained solver, the schedule and the teacher from the same seeds, under one camera.
class Viewport : public GlCanvas {
  Q_OBJECT

 public:
  explicit Viewport(QWidget* parent = nullptr);

  void show_scene(Scene scene);
  [[nodiscard]] const Scene& scene() const { return scene_; }
  void set_comparison(Comparison comparison);
  void set_worst_first(bool worst_first);
  void set_flicked(bool flicked);
  void fit();
  void show_actual_size();

  [[nodiscard]] std::vector<Pane> panes() const { return panes_of(scene_, comparison_, call_, flicked_); }
  /// Where the samples of one of those panes are.
  [[nodiscard]] ContactSheet sheet(int pane) const;
  /// The sample in each cell.
  [[nodiscard]] const std::vector<int>& order() const { return order_; }
  [[nodiscard]] const Orbit& orbit() const { return orbit_; }
  [[nodiscard]] QRectF scrubber() const;
  /// What the inspector says of the sample and the pixel at this place, a line each.
  [[nodiscard]] QStringList inspect(QPointF place) const;

  [[nodiscard]] QSize minimumSizeHint() const override { return {420, 190}; }

 signals:
  /// No call means the finished sample.
  void scrubbed(std::optional<int> call);

 protected:
  void draw() override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  [[nodiscard]] int pane_count() const { return comparison_ == Comparison::Flick ? 1 : 3; }
  [[nodiscard]] int calls() const { return static_cast<int>(scene_.sigmas.size()); }
  [[nodiscard]] bool shows(View view) const { return scene_.card && scene_.card->view == view; }
  [[nodiscard]] QRectF column(int pane) const;
  [[nodiscard]] QRectF stage(int pane) const;
  [[nodiscard]] int pane_at(QPointF place) const;
  void sort();
  void look(const Camera& camera);
  void push(QPointF shift, bool pans);
  void scrub_to(int position);

  void draw_heading(const Pane& pane, const QRectF& column) const;
  void draw_samples(const Pane& pane, int index);
  void draw_footer();
  void draw_inspector() const;
  std::shared_ptr<const Pixels> pictures_of(const Pane& pane);

  Scene scene_;
  Comparison comparison_ = Comparison::SideBySide;
  bool worst_first_ = false;
  bool flicked_ = false;
  std::optional<int> call_;
  std::vector<int> order_;
  Camera camera_;
  Orbit orbit_;
  std::optional<QPointF> dragging_;
  std::map<SidePtr, std::shared_ptr<const Pixels>> differences_;
  std::shared_ptr<const Pixels> difference_scale_;
};

}  // namespace flowcurve::studio
