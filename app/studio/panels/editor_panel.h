#pragma once

#include <QDoubleSpinBox>

#include "app/studio/panels/panel.h"
#include "widgets/plots/point_editor.h"

namespace flowcurve::studio {

/// A panel around a PointEditor, whose gestures become drafts and undo steps.
class EditorPanel : public Panel {
 public:
  EditorPanel(Session& session, const QString& title, const QString& edit_name);

 protected:
  /// Puts the editor's values into a schedule.
  virtual void apply(Schedule& schedule, int series, const std::vector<double>& values) const = 0;
  /// A field that follows the active point.
  void add_value_field(QToolBar* bar, const QString& name, const QString& tip);
  void add_reach_slider(QToolBar* bar);

  PointEditor* editor_;

 private:
  Schedule start_;
};

}  // namespace flowcurve::studio
