// The points, which of them are chosen, and what moving them gives.
#include "widgets/plots/point_editor.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QLineF>
#include <QRegularExpression>
#include <algorithm>

#include "core/schedule/editing.h"
#include "core/schedule/level.h"

namespace flowcurve::studio {
namespace {

/// Beads may not meet, since a step of no length has no solution.
constexpr double kBeadGap = 0.002;

}  // namespace

PointEditor::PointEditor(const QString& title, QWidget* parent) : Plot(title, parent) {
  setMouseTracking(true);
  setAccessibleDescription(tr("Left and right choose a point, up and down move it."));
}

void PointEditor::show_points(std::vector<Handles> series) {
  const auto size_of = [](const Handles& handles) { return handles.values.size(); };
  const bool reshaped = !std::ranges::equal(series, series_, {}, size_of, size_of);
  series_ = std::move(series);
  if (reshaped) {
    active_ = hovered_ = std::nullopt;
    chosen_.clear();
    let_go(false);
  }
  emit active_changed();
  redraw();
}

void PointEditor::set_reach(double reach) {
  reach = std::clamp(reach, 0.0, 1.0);
  if (std::exchange(reach_, reach) == reach) return;
  emit reach_changed(reach);
  if (grab_ && grab_->moving) emit moved(grab_->point.series, pulled_by(*grab_));
  redraw();
}

QPointF PointEditor::pixel(Point point) const {
  const double v = value(point);
  return to_pixel(track_ ? QPointF(v, track_(v)) : QPointF(point.index / (count(point.series) - 1.0), v));
}

std::optional<PointEditor::Point> PointEditor::point_near(QPointF place) const {
  std::optional<Point> nearest;
  double least = kGrabRadius;
  for (int series = 0; series < std::ssize(series_); ++series) {
    for (int index = 1; index + 1 < count(series); ++index) {
      const double apart = QLineF(place, pixel({series, index})).length();
      if (apart > least) continue;
      least = apart;
      nearest = {series, index};
    }
  }
  return nearest;
}

double PointEditor::value_at(QPointF place) const {
  if (!track_) return to_value(place).y();
  // The nearest spot on the track, sought in log-odds because the track is steep at both ends.
  const auto apart = [&](double odds) {
    const double x = level_at_log_snr(odds);
    return QLineF(place, to_pixel({x, track_(x)})).length();
  };
  double best = 0;
  for (const double span : {10.0, 0.25, 0.00625}) {
    const double centre = best;
    for (int i = -40; i <= 40; ++i) best = std::ranges::min(best, centre + span * i / 40, {}, apart);
  }
  return level_at_log_snr(best);
}

std::vector<double> PointEditor::weights(int series, const std::set<int>& centres) const {
  return soft_weights(count(series), centres, reach_ * (count(series) - 1));
}

std::vector<double> PointEditor::pulled_by(const Grab& grab) const {
  return pulled(grab.start, weights(grab.point.series, chosen_), grab.distance, track_ ? kBeadGap : 0);
}

void PointEditor::choose(Point point, bool keep_others) {
  if (!keep_others || !active_ || active_->series != point.series) chosen_.clear();
  chosen_.insert(point.index);
  active_ = point;
  emit active_changed();
  redraw();
}

void PointEditor::click(Point point, bool toggles) {
  if (!toggles || !active_ || active_->series != point.series || !chosen_.erase(point.index))
    return choose(point, toggles);
  active_ = chosen_.empty() ? std::nullopt : std::optional<Point>({point.series, *chosen_.begin()});
  emit active_changed();
  redraw();
}

void PointEditor::choose_in_box(bool keep_others) {
  // One gesture edits one curve, so the box takes the curve of which it holds the most points.
  std::vector<Point> most;
  for (int series = 0; series < std::ssize(series_); ++series) {
    std::vector<Point> inside;
    for (int index = 1; index + 1 < count(series); ++index) {
      if (box_->normalized().contains(pixel({series, index}))) inside.push_back({series, index});
    }
    if (inside.size() > most.size()) most = inside;
  }
  if (!keep_others) {
    active_.reset();
    chosen_.clear();
  }
  for (const Point point : most) choose(point, true);
  box_.reset();
  emit active_changed();
  redraw();
}

void PointEditor::walk(int series_step, int index_step, bool keep_others) {
  if (series_.empty()) return;
  Point next{0, count(0) / 2};
  if (active_) next = {(active_->series + series_step) % static_cast<int>(series_.size()), active_->index + index_step};
  if (count(next.series) > 2) choose({next.series, std::clamp(next.index, 1, count(next.series) - 2)}, keep_others);
}

void PointEditor::take_hold(Point point, QPointF mouse, bool by_key) {
  grab_ = {
      .point = point, .start = series_[point.series].values, .origin = pixel(point), .mouse = mouse, .by_key = by_key};
  emit grabbed();
}

void PointEditor::nudge(double distance) {
  if (!active_) return walk(0, 0, false);
  if (!grab_) take_hold(*active_, {}, true);
  if (!grab_ || !grab_->by_key) return;
  const double start = grab_->start[grab_->point.index];
  grab_->distance = std::clamp(start + grab_->distance + distance, 0.0, 1.0) - start;
  grab_->moving = true;
  emit moved(grab_->point.series, pulled_by(*grab_));
}

void PointEditor::let_go(bool keep) {
  if (!grab_) return;
  const Grab grab = *std::exchange(grab_, std::nullopt);
  if (keep && std::abs(grab.distance) > 1e-12 && pulled_by(grab) != grab.start) {
    emit released();
  } else {
    emit abandoned();
  }
  unsetCursor();
  redraw();
}

void PointEditor::enter_value(double wanted) {
  if (!active_ || grab_) return;
  const Point point = *active_;
  emit entered(point.series,
               pulled_by({.point = point, .start = series_[point.series].values, .distance = wanted - value(point)}));
}

void PointEditor::copy() const {
  QStringList numbers;
  for (const double number : series_[active_ ? active_->series : 0].values)
    numbers.append(QString::number(number, 'g', QLocale::FloatingPointShortest));
  QGuiApplication::clipboard()->setText("[" + numbers.join(", ") + "]");
}

void PointEditor::paste() {
  static const QRegularExpression separators(R"([\s,;\[\]()]+)");
  std::vector<double> values;
  for (const QString& word : QGuiApplication::clipboard()->text().split(separators, Qt::SkipEmptyParts)) {
    bool is_number = false;
    values.push_back(word.toDouble(&is_number));
    if (!is_number) return emit refused(tr("The clipboard holds no curve: “%1” is not a number.").arg(word.left(30)));
  }
  if (values.empty()) return emit refused(tr("The clipboard holds no curve."));
  // A curve that rises belongs to the series that rises, whichever is active.
  const auto fitting =
      std::ranges::find(series_, values.front(), [](const Handles& handles) { return handles.values.front(); });
  emit entered(fitting == series_.end() ? 0 : static_cast<int>(fitting - series_.begin()), values);
}

}  // namespace flowcurve::studio
