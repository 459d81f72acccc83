#pragma once

#include <QColor>
#include <QSize>
#include <QString>
#include <optional>
#include <vector>

#include "core/exchange/card.h"
#include "core/sampling/frame.h"

namespace flowcurve::studio {

/// All that the viewport shows.
struct Scene {
  std::optional<Card> card;
  QString message;                   ///< Stands in for the panes while there is no card.
  QSize picture;                     ///< Of one decoded image.
  std::vector<std::int64_t> labels;  ///< One a sample.
  Frame frame;
  bool stale = false;   ///< The frame is of an older schedule.
  bool broken = false;  ///< No newer one will come.
  SidePtr teacher;
  QString teacher_status;  ///< Why there is no teacher yet.
  QString distance;
  QString device;
  QString untrained_title;
  QString student_title;
  std::vector<double> sigmas;  ///< Of each call.
};

enum class Comparison { SideBySide, Flick, Difference };

/// One column of the viewport.
struct Pane {
  QString title;
  QColor colour;
  SidePtr side;
  QString score;
  QString note;
  bool stale = false;
  bool difference = false;  ///< Shown against the teacher.
};

/// With `call`, the state and the estimate there take the place of the two samplers. With `flicked`, the teacher does.
std::vector<Pane> panes_of(const Scene& scene, Comparison comparison, std::optional<int> call, bool flicked);

}  // namespace flowcurve::studio
