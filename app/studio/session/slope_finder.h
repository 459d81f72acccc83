#pragma once

#include "app/studio/session/previewer.h"
#include "core/training/slopes.h"

namespace flowcurve::studio {

/// While switched on, works out which way each control point should move, whenever the samples have settled.
class SlopeFinder : public QObject {
  Q_OBJECT

 public:
  SlopeFinder(const Document& document, const Previewer& previewer);

  void set_enabled(bool enabled);
  [[nodiscard]] bool enabled() const { return enabled_; }
  /// Empty until they are known. During a drag they are those of its start.
  [[nodiscard]] const Slopes& slopes() const { return slopes_; }
  [[nodiscard]] Job& job() { return job_; }

 signals:
  void changed();

 private:
  void follow();

  const Document& document_;
  const Previewer& previewer_;
  bool enabled_ = false;
  std::optional<std::pair<Schedule, ReferencePtr>> asked_;
  Slopes slopes_;
  Job job_;
};

}  // namespace flowcurve::studio
