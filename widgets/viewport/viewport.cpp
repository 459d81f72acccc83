// The viewport's state, and what the mouse and the keys do to it.
#include "widgets/viewport/viewport.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QWheelEvent>
#include <algorithm>

#include "widgets/texts.h"
#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

constexpr double kMargin = 10;
constexpr double kFigureSide = 256;
/// The rim of a scatter holds only the starts of a few trails.
constexpr double kScatterZoom = 1.35;
constexpr double kRadiansAPixel = 0.012;

}  // namespace

Viewport::Viewport(QWidget* parent) : GlCanvas(parent) {
  setAccessibleName(tr("Samples"));
  setFocusPolicy(Qt::WheelFocus);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void Viewport::show_scene(Scene scene) {
  const bool rearranged = scene.card != scene_.card || scene.labels.size() != scene_.labels.size();
  if (scene.teacher != scene_.teacher) differences_.clear();
  scene_ = std::move(scene);
  if (rearranged) fit();
  std::erase_if(differences_, [](const auto& entry) { return entry.first.use_count() == 1; });
  if (call_ >= calls()) scrub_to(calls());
  sort();
  QStringList summary;
  for (const Pane& pane : panes()) summary.append(QStringList{pane.title, pane.score, pane.note}.join(' '));
  setAccessibleDescription(scene_.card ? summary.join(". ") : scene_.message);
  refresh();
}

void Viewport::sort() {
  const std::size_t count = shows(View::Scatter) ? 1 : scene_.labels.size();
  const SidePtr& student = scene_.frame.student;
  const bool known = student && student->distances.size() == count;
  // The cells keep their places until all samples have a new score.
  if (worst_first_ && !known && order_.size() == count) return;
  order_.resize(count);
  std::iota(order_.begin(), order_.end(), 0);
  if (worst_first_ && known) std::ranges::sort(order_, {}, [&](int i) { return std::pair(-student->distances[i], i); });
}

void Viewport::set_comparison(Comparison comparison) {
  comparison_ = comparison;
  refresh();
}

void Viewport::set_worst_first(bool worst_first) {
  worst_first_ = worst_first;
  sort();
  refresh();
}

void Viewport::set_flicked(bool flicked) {
  if (std::exchange(flicked_, flicked) != flicked) refresh();
}

void Viewport::look(const Camera& camera) {
  camera_ = camera;
  refresh();
}

void Viewport::fit() { look({.zoom = shows(View::Scatter) ? kScatterZoom : 1}); }

void Viewport::show_actual_size() {
  look(sheet(0).zoomed(1 / sheet(0).scale() / devicePixelRatioF(), stage(0).center()));
}

void Viewport::scrub_to(int position) {
  const auto call = position < calls() ? std::optional(std::max(position, 0)) : std::nullopt;
  if (std::exchange(call_, call) == call) return;
  // Later, because ImGui may be in the middle of a frame.
  QMetaObject::invokeMethod(this, [this] { emit scrubbed(call_); }, Qt::QueuedConnection);
}

QRectF Viewport::scrubber() const {
  const double height = fontMetrics().height() + 6;
  return {kMargin, this->height() - height - 6, std::clamp(width() / 3.0 - 2 * kMargin, 180.0, 420.0), height};
}

QRectF Viewport::column(int pane) const {
  const double share = static_cast<double>(width()) / pane_count();
  return {pane * share + kMargin, 7, share - 2 * kMargin, scrubber().top() - 13};
}

QRectF Viewport::stage(int pane) const { return column(pane).adjusted(0, 2 * fontMetrics().height() + 6, 0, 0); }

int Viewport::pane_at(QPointF place) const {
  return std::clamp(static_cast<int>(place.x() * pane_count() / width()), 0, pane_count() - 1);
}

ContactSheet Viewport::sheet(int pane) const {
  const QSizeF cell = shows(View::Image) ? QSizeF(scene_.picture) : QSizeF(kFigureSide, kFigureSide);
  return {stage(pane), std::max(static_cast<int>(order_.size()), 1), cell, camera_};
}

QStringList Viewport::inspect(QPointF place) const {
  const ContactSheet cells = sheet(pane_at(place));
  const auto slot = cells.slot_at(place);
  if (!slot || order_.empty() || !scene_.card || shows(View::Scatter)) return {};
  const int sample = order_[*slot];
  const QPointF inside = (place - cells.cell(*slot).topLeft()) / cells.scale();
  const int x = std::min(static_cast<int>(inside.x()), scene_.picture.width() - 1);
  const int y = std::min(static_cast<int>(inside.y()), scene_.picture.height() - 1);

  QStringList lines{tr("Sample %1").arg(sample + 1)};
  if (const std::int64_t label = scene_.labels[sample]; label >= 0 && label < std::ssize(scene_.card->labels))
    lines[0] += "  ·  " + QString::fromStdString(scene_.card->labels[label]).simplified().left(60);
  if (shows(View::Image)) lines[0] += tr("  ·  pixel %1, %2").arg(x).arg(y);
  for (const Pane& pane : panes_of(scene_, Comparison::SideBySide, call_, false)) {
    if (!pane.side || sample >= pane.side->samples.count()) continue;
    QString line = pane.title + '\t';
    if (shows(View::Image)) {
      const auto rgb = pane.side->pixels[sample].subspan(3 * (y * scene_.picture.width() + x));
      line += QString("%1  %2  %3").arg(rgb[0]).arg(rgb[1]).arg(rgb[2]);
    }
    if (sample < std::ssize(pane.side->distances))
      line += '\t' + tr("distance ") + score_text(pane.side->distances[sample]);
    lines.append(line);
  }
  return lines;
}

void Viewport::push(QPointF shift, bool pans) {
  if (pans || !shows(View::Points)) return look(sheet(0).panned(shift));
  orbit_.turn += shift.x() * kRadiansAPixel;
  orbit_.tilt = std::clamp(orbit_.tilt + shift.y() * kRadiansAPixel, -1.5, 1.5);
  refresh();
}

void Viewport::mousePressEvent(QMouseEvent* event) {
  if (overlay_takes(*event)) return;
  dragging_ = event->position();
  setCursor(Qt::ClosedHandCursor);
}

void Viewport::mouseMoveEvent(QMouseEvent* event) {
  overlay_takes(*event);
  if (!dragging_) return;
  const bool pans = event->buttons() != Qt::LeftButton || event->modifiers() & Qt::ShiftModifier;
  push(event->position() - *std::exchange(dragging_, event->position()), pans);
}

void Viewport::mouseReleaseEvent(QMouseEvent* event) {
  dragging_.reset();
  unsetCursor();
  overlay_takes(*event);
}

void Viewport::mouseDoubleClickEvent(QMouseEvent* event) {
  if (!overlay_takes(*event)) fit();
}

void Viewport::wheelEvent(QWheelEvent* event) {
  look(sheet(pane_at(event->position())).zoomed(std::pow(1.25, event->angleDelta().y() / 120.0), event->position()));
}

void Viewport::keyPressEvent(QKeyEvent* event) {
  constexpr double kStride = 24;
  const bool pans = event->modifiers() & Qt::ShiftModifier;
  switch (event->key()) {
    case Qt::Key_F:
      return fit();
    case Qt::Key_1:
      return show_actual_size();
    case Qt::Key_Plus:
    case Qt::Key_Equal:
      return look(sheet(0).zoomed(1.25, stage(0).center()));
    case Qt::Key_Minus:
      return look(sheet(0).zoomed(0.8, stage(0).center()));
    case Qt::Key_Left:
      return push({kStride, 0}, pans);
    case Qt::Key_Right:
      return push({-kStride, 0}, pans);
    case Qt::Key_Up:
      return push({0, kStride}, pans);
    case Qt::Key_Down:
      return push({0, -kStride}, pans);
    case Qt::Key_Comma:
      return scrub_to(call_.value_or(calls()) - 1);
    case Qt::Key_Period:
      return scrub_to(call_.value_or(calls()) + 1);
    default:
      event->ignore();
  }
}

}  // namespace flowcurve::studio
