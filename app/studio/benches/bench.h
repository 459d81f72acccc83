#pragma once

#include <QCheckBox>
#include <QPlainTextEdit>
#include <QPushButton>

#include "app/studio/panels/form_panel.h"
#include "widgets/controls/banner.h"
#include "widgets/forms/path_field.h"

namespace flowcurve::studio {

/// A panel in a window of its own for one long job: settings and Start on the left, and results on the right.
/// Closing the window leaves the job running.
class Bench : public FormPanel {
 public:
  Bench(Session& session, const QString& title);

  [[nodiscard]] Job& job() { return job_; }

 protected:
  /// Starts the job, or throws why not.
  virtual void start() = 0;
  /// Shows whether the job runs, and the settings as they apply now.
  void refresh() override;

  void say(const QString& status);
  void show_notes(const std::vector<std::string>& notes);
  QCheckBox* add_check(const QString& name, const QString& tip);
  PathField* add_reference_row(const QString& empty, const QString& tip);
  PathField* add_network_row(const QString& name, const QString& empty, const QString& tip);
  /// Whether the user lets the networks that these fields name run.
  [[nodiscard]] bool may_run(const std::vector<PathField*>& fields) const;

  QHBoxLayout* buttons_;
  QVBoxLayout* results_;
  Job job_;

 private:
  QWidget* settings_;
  QPushButton* start_;
  QPushButton* stop_;
  Banner* banner_;
  QLabel* status_;
  QPlainTextEdit* notes_;
};

Bench* evaluation_bench(Session& session);
Bench* fitting_bench(Session& session);
Bench* comparison_bench(Session& session);

}  // namespace flowcurve::studio
