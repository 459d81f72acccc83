#pragma once

#include <QDialog>
#include <optional>

#include "core/exchange/export.h"
#include "core/exchange/model_record.h"

class QDoubleSpinBox;
class QLabel;
class QListWidget;
class QPlainTextEdit;
class QStackedWidget;

namespace flowcurve::studio {

/// What the user asks of the studio when a format cannot hold the schedule.
struct ExportRequest {
  std::optional<Schedule> use;  ///< Make this the schedule, so that it is previewed before it is exported.
  std::optional<Format> train;  ///< Then train from it, under the rules of this format.
};

class ExportDialog : public QDialog {
  Q_OBJECT

 public:
  /// Exports for the preset's own record. `can_train` says that a model of that kind is loaded.
  ExportDialog(Preset preset, bool can_train, QWidget* parent = nullptr);

  [[nodiscard]] const ExportRequest& request() const { return request_; }

 private:
  QWidget* make_result_page();
  QWidget* make_unfit_page();
  void choose(Format format);
  /// The exact format that serves the same tool and holds this schedule, if there is one.
  [[nodiscard]] std::optional<Format> find_exact_format() const;
  void refresh();
  void save();

  Preset preset_;
  Source source_;
  bool can_train_;
  ExportOptions options_;
  Export result_;
  std::optional<Schedule> nearest_;
  ExportRequest request_;

  QListWidget* formats_;
  QLabel* summary_;
  QWidget* shift_row_;
  QDoubleSpinBox* shift_;
  QStackedWidget* pages_;
  QPlainTextEdit* text_;
  QPlainTextEdit* usage_;
  QLabel* notes_;
  QLabel* cause_;
  QPushButton* exact_;
  QPushButton* use_nearest_;
  QPushButton* train_;
  QPushButton* save_;
  QLabel* status_;
};

}  // namespace flowcurve::studio
