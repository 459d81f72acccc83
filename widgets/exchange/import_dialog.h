#pragma once

#include <QDialog>
#include <optional>

#include "core/exchange/import.h"
#include "core/exchange/preset.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QPlainTextEdit;
class QSpinBox;

namespace flowcurve::studio {

class FamilyBox;
class Plot;

class ImportDialog : public QDialog {
  Q_OBJECT

 public:
  /// `current` is the open preset, with its own record.
  ImportDialog(Preset current, const std::optional<ModelRecord>& loaded_model, const QString& text = {},
               QWidget* parent = nullptr);

  /// Set whenever the dialog can be accepted.
  [[nodiscard]] const std::optional<Preset>& preset() const { return preset_; }

 private:
  QLayout* make_options();
  void open_file();
  void take_current();
  [[nodiscard]] ListReading reading() const;
  /// Makes the preset and draws it. Returns what to tell the user.
  QString convert();
  void refresh();

  Preset current_;
  std::optional<ModelRecord> loaded_model_;
  std::string name_ = "Imported list";
  std::optional<Preset> preset_;
  std::optional<Preset> other_part_;

  QPlainTextEdit* text_;
  FamilyBox* family_;
  QComboBox* unit_;
  QCheckBox* append_zero_;
  QCheckBox* shifts_;
  QDoubleSpinBox* shift_;
  QCheckBox* resamples_;
  QSpinBox* steps_;
  QCheckBox* splits_;
  QDoubleSpinBox* split_;
  QComboBox* part_;
  QPushButton* save_other_;
  QCheckBox* fits_;
  Plot* plot_;
  QLabel* status_;
  QPushButton* import_ = nullptr;
};

}  // namespace flowcurve::studio
