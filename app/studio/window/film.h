#pragma once

#include <QFont>
#include <QPalette>

#include "core/sampling/reference.h"
#include "core/training/train.h"
#include "widgets/plots/line.h"

namespace flowcurve::studio {

class Session;

/// The last training run, copied so that its frames can be drawn on any thread.
class Film {
 public:
  explicit Film(const Session& session);

  void write(const std::filesystem::path& file, const Watch& watch) const;

 private:
  /// The distances up to an update, on a logarithmic scale that holds the whole run.
  [[nodiscard]] std::vector<Line> loss_lines(std::size_t last) const;
  [[nodiscard]] Pixels compose(std::size_t index, const Schedule& schedule, const QImage& student,
                               const QImage& teacher, double distance) const;

  ModelPtr model_;
  std::shared_ptr<const Inputs> inputs_;
  ReferencePtr reference_;
  std::vector<TrainUpdate> updates_;
  QPalette palette_;
  QFont font_;
};

}  // namespace flowcurve::studio
