#pragma once

#include <QColor>
#include <map>

#include "app/studio/session/previewer.h"

namespace flowcurve::studio {

/// A schedule kept to compare against.
struct Pin {
  QString name;
  QColor colour;
  Schedule schedule;
  bool shown = true;
};

/// The pinned schedules, and the exact scores of any schedule on the samples in the viewport.
class Pinboard : public QObject {
  Q_OBJECT

 public:
  Pinboard(const Document& document, const Previewer& previewer);

  /// Pins the document's schedule.
  void pin();
  void change(int index, const QString& name, bool shown);
  void remove(int index);
  [[nodiscard]] const std::vector<Pin>& pins() const { return pins_; }
  /// Those that are shown and that this model can run, made to fit it.
  [[nodiscard]] std::vector<Pin> shown() const;
  /// The untrained solver, the document's schedule, and then all pins, made to fit the model where they can be.
  [[nodiscard]] std::vector<Pin> rows() const;

  /// Starts on the scores that these schedules lack, at their own NFE first and then at others.
  void score(const std::vector<Schedule>& schedules);
  /// The mean distance to the teacher, once it is known.
  [[nodiscard]] std::optional<double> distance(const Schedule& schedule) const;
  /// The schedule at a range of NFEs, without the refinement, which serves one alone.
  [[nodiscard]] std::vector<Schedule> sweep(const Schedule& schedule) const;
  [[nodiscard]] Job& job() { return job_; }

 signals:
  void pins_changed();
  void scored();

 private:
  using Key = std::pair<std::vector<double>, std::vector<Row>>;
  [[nodiscard]] std::optional<Pin> adapted(Pin pin) const;
  [[nodiscard]] std::optional<Key> key_of(const Schedule& schedule) const;

  const Document& document_;
  const Previewer& previewer_;
  std::vector<Pin> pins_;
  int pinned_ever_ = 0;
  ReferencePtr reference_;  ///< That the scores are against.
  std::map<Key, double> scores_;
  std::vector<Key> wanted_;
  Job job_;
};

}  // namespace flowcurve::studio
