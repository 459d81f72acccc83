#include "app/studio/window/film.h"

#include <QApplication>
#include <QPainter>

#include "app/studio/panels/schedule_lines.h"
#include "app/studio/session/session.h"
#include "app/studio/titles.h"
#include "core/imaging/sheet.h"
#include "core/imaging/video.h"
#include "core/schedule/compile.h"
#include "core/schedule/editing.h"
#include "widgets/pictures.h"
#include "widgets/texts.h"
#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

constexpr QSize kFrameSize(1280, 720);
constexpr int kFramesASecond = 24;
constexpr int kFramesAStep = 4;
constexpr int kMostSteps = 64;

}  // namespace

Film::Film(const Session& session)
    : model_(session.previewer.model()),
      inputs_(session.previewer.inputs()),
      reference_(session.previewer.reference()),
      updates_(session.trainer.updates()),
      palette_(QApplication::palette()),
      font_(QApplication::font()) {}

void Film::write(const std::filesystem::path& file, const Watch& watch) const {
  const int steps = std::min(static_cast<int>(updates_.size()), kMostSteps);
  const int count = steps * kFramesAStep + kFramesASecond;
  const auto update_at = [&](int step) { return std::max(step, 0) * (updates_.size() - 1) / std::max(steps - 1, 1); };
  const QImage teacher = image_of(draw_sheet(model_->card(), reference_->side()->samples, reference_->side()->pixels));
  Sampler sampler(model_, Precision::Exact);
  QImage student;
  double distance = 0;
  write_video(file, count, kFramesASecond, [&](int frame) {
    watch.report(static_cast<double>(frame) / count);
    const int step = std::min(frame / kFramesAStep, steps - 1);
    const TrainUpdate& update = updates_[update_at(step)];
    // The film ends on the schedule that was kept.
    const Schedule& schedule = step == steps - 1 ? update.best : update.current;
    if (frame == step * kFramesAStep) {
      const Preview preview = sampler.preview(compile(schedule, model_->source()), *inputs_, {watch.stop});
      student = image_of(draw_sheet(model_->card(), preview.samples, preview.pixels));
      Side side;
      side.distances = reference_->distances(preview.samples);
      distance = *side.mean_distance();
    }
    const double glide = (frame - step * kFramesAStep + 1.0) / kFramesAStep;
    return compose(update_at(step), blended(updates_[update_at(step - 1)].current, schedule, glide), student, teacher,
                   distance);
  });
}

std::vector<Line> Film::loss_lines(std::size_t last) const {
  std::vector<Line> lines{{.colour = colours::kSchedule, .width = 1},
                          {.colour = colours::kTeacher, .mark = Line::Mark::Dot}};
  QPolygonF all;
  for (std::size_t i = 0; i < updates_.size(); ++i) {
    for (int line = 0; const auto distance : {updates_[i].batch_distance, updates_[i].validation_distance}) {
      if (distance > 0) all.append(QPointF(updates_[i].step, std::log(*distance)));
      if (distance > 0 && i <= last) lines[line].points.append(all.back());
      ++line;
    }
  }
  const QRectF bounds = all.boundingRect().adjusted(0, 0, 1e-9, 1e-9);
  for (Line& line : lines) {
    for (QPointF& point : line.points)
      point = {(point.x() - bounds.left()) / bounds.width(), (point.y() - bounds.top()) / bounds.height()};
  }
  return lines;
}

Pixels Film::compose(std::size_t index, const Schedule& schedule, const QImage& student, const QImage& teacher,
                     double distance) const {
  QImage frame(kFrameSize, QImage::Format_RGB888);
  frame.fill(palette_.color(QPalette::Window));
  QPainter painter(&frame);
  painter.setRenderHint(QPainter::Antialiasing);
  QFont font = font_;
  font.setPixelSize(18);
  painter.setFont(font);
  const auto box = [&](const QRect& area, const QString& caption) {
    painter.setPen(palette_.color(QPalette::Text));
    painter.drawText(area.topLeft() - QPoint(0, 10), caption);
    painter.fillRect(area, palette_.base());
    return area.adjusted(14, 14, -14, -14);
  };
  const TrainUpdate& update = updates_[index];
  const QString stage =
      update.stage == Stage::Curve ? QObject::tr("shaping the curve") : QObject::tr("refining the plan");
  draw_lines(painter, box({24, 48, 400, 400}, QObject::tr("Path: data ᾱ, noise σ̄ and the steps")),
             path_lines(schedule, model_->source()), 1.8);
  draw_fitted(painter,
              box({440, 48, 400, 400}, QObject::tr("%1, distance %2").arg(calls_title(schedule), score_text(distance))),
              student);
  draw_fitted(painter, box({856, 48, 400, 400}, QObject::tr("Teacher")), teacher);
  draw_lines(
      painter,
      box({24, 500, 1232, 196},
          QObject::tr("Distance of each batch, and held out in green  ·  step %1, %2").arg(update.step).arg(stage)),
      loss_lines(index), 1.5);
  painter.end();
  return {{frame.height(), frame.width(), 3}, {frame.constBits(), frame.constBits() + frame.sizeInBytes()}};
}

}  // namespace flowcurve::studio
