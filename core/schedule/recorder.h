#pragma once

#include <vector>

#include "core/schedule/schedule.h"
#include "core/schedule/source.h"

namespace flowcurve {

struct Estimates {
  Row data;
  Row noise;
};

/// Stands in for the network while a solver runs on rows of weights, and writes down the plan as it goes.
class Recorder {
 public:
  Recorder(const Schedule& schedule, const Source& source);

  [[nodiscard]] int steps() const { return static_cast<int>(positions_.size()) - 1; }
  [[nodiscard]] double width(int step) const { return positions_[step + 1] - positions_[step]; }
  [[nodiscard]] const PathPoint& point(int step) const { return points_[step]; }
  [[nodiscard]] PathPoint middle(int step) const { return path_.at(positions_[step] + width(step) / 2); }

  /// The state at the first step.
  [[nodiscard]] Row start() const;
  /// Calls the network on the state x of a step, at that step's decoupled time.
  Estimates call(const Row& x, int step);
  /// Calls the network on a state x anywhere on the path.
  Estimates call(const Row& x, const PathPoint& point) { return call(x, point, point.level()); }
  /// The plan whose sample is x, the state at the last step.
  Plan finish(const Row& x);

 private:
  Estimates call(const Row& x, const PathPoint& point, double told);
  void record(Row row);

  const Path& path_;
  const Source& source_;
  bool whole_timesteps_;
  bool has_listed_steps_;
  std::vector<double> positions_;
  std::vector<PathPoint> points_;
  std::vector<double> told_;
  Plan plan_;
};

}  // namespace flowcurve
