#include "widgets/viewport/scene.h"

#include <QObject>

#include "widgets/texts.h"
#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

Pane scored(const Scene& scene, const QString& title, const QColor& colour, const SidePtr& side) {
  Pane pane{title, colour, side};
  if (!side) {
    pane.note = QObject::tr("sampling…");
  } else if (const auto mean = side->mean_distance()) {
    const auto count = side->distances.size();
    pane.score = score_text(*mean);
    pane.note = (count == 1 ? QObject::tr("%2, on %1 sample") : QObject::tr("%2, mean of %1 samples"))
                    .arg(count)
                    .arg(scene.distance);
  }
  return pane;
}

/// On the samples that both have, since a mean of other samples would not compare.
QString gain_text(const Side& student, const Side& untrained) {
  const auto count = std::ssize(student.distances);
  if (count == 0 || std::ssize(untrained.distances) < count) return {};
  const double before = std::reduce(untrained.distances.begin(), untrained.distances.begin() + count);
  const double gain = before / std::reduce(student.distances.begin(), student.distances.end());
  if (!std::isfinite(gain) || gain == 0 || std::abs(gain - 1) < 0.05) return {};
  return (gain > 1 ? QObject::tr("%1× closer") : QObject::tr("%1× further")).arg(std::max(gain, 1 / gain), 0, 'f', 1);
}

}  // namespace

std::vector<Pane> panes_of(const Scene& scene, Comparison comparison, std::optional<int> call, bool flicked) {
  const Frame& frame = scene.frame;
  const Pane teacher{
      .title = QObject::tr("Teacher"),
      .colour = colours::kTeacher,
      .side = scene.teacher,
      .note = scene.teacher ? QObject::tr("the model solved exactly, from the same seeds") : scene.teacher_status};
  Pane left = scored(scene, scene.untrained_title, colours::kUntrained, frame.untrained);
  Pane middle = scored(scene, scene.student_title, colours::kSchedule, frame.student);
  if (call && frame.state && frame.estimate) {
    left = {QObject::tr("State at call %1").arg(*call + 1), colours::kSchedule, frame.state, {},
            QObject::tr("what the network is given"),       scene.stale};
    middle = scored(scene, QObject::tr("Its estimate of the data"), colours::kSchedule, frame.estimate);
  } else if (frame.student && frame.untrained) {
    if (const QString gain = gain_text(*frame.student, *frame.untrained); !gain.isEmpty())
      middle.score = gain + "  ·  " + middle.score;
  }
  middle.stale = scene.stale;
  if (scene.stale && middle.side) middle.note.prepend(QObject::tr("updating…  "));
  if (scene.stale && scene.broken)
    middle = {middle.title, middle.colour, middle.side, {}, QObject::tr("failed; these samples are out of date")};
  left.difference = middle.difference = comparison == Comparison::Difference && scene.teacher;
  if (flicked && scene.teacher) left = middle = teacher;
  if (comparison != Comparison::Flick) return {left, middle, teacher};
  if (!flicked) middle.note += QObject::tr("  ·  hold T to see the teacher");
  return {middle};
}

}  // namespace flowcurve::studio
