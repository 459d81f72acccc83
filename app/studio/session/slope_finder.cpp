#include "app/studio/session/slope_finder.h"

#include "core/schedule/editing.h"

namespace flowcurve::studio {
SlopeFinder::SlopeFinder(const Document& document, const Previewer& previewer)
    : document_(document), previewer_(previewer) {
  connect(&previewer, &Previewer::frame_changed, this, &SlopeFinder::follow);
}

void SlopeFinder::set_enabled(bool enabled) {
  if (std::exchange(enabled_, enabled) == enabled) return;
  follow();
  emit changed();
}

void SlopeFinder::follow() {
  if (document_.dragging()) return;
  const std::pair subject(document_.schedule(), previewer_.reference());
  if (asked_ && (!enabled_ || subject != asked_)) {
    asked_.reset();
    job_.drop();
    slopes_ = {};
    emit changed();
  }
  if (asked_ || !enabled_ || !previewer_.settled()) return;
  asked_ = subject;
  Schedule schedule = subject.first;
  schedule.path = editable_path(schedule);
  if (schedule.steps.kind != Spacing::Sigmas) schedule.steps.pace = editable_pace(schedule, document_.source());
  job_.start(tr("Slopes"), [this, schedule, model = previewer_.model(), distance = previewer_.distance(),
                            inputs = previewer_.inputs(), teacher = subject.second->side()](const Job::Link& link) {
    return [this, slopes = distance_slopes(model, *distance, schedule, *inputs, teacher->samples, link.watch)] {
      slopes_ = slopes;
      emit changed();
    };
  });
}

}  // namespace flowcurve::studio
