#pragma once

#include <QWidget>

#include "core/exchange/card.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace flowcurve::studio {

/// The keys of a card that most models need.
class CardForm : public QWidget {
  Q_OBJECT

 public:
  explicit CardForm(QWidget* parent = nullptr);

  [[nodiscard]] bool has_shape() const;
  /// Throws InputError for what a card's reader would refuse.
  [[nodiscard]] Card card() const;
  void set_card(const Card& card);

 signals:
  /// By the user, not by `set_card`.
  void edited();

 private:
  [[nodiscard]] Convention convention() const;
  void set_time(const Convention& convention);
  void show_relevant_rows();

  QFormLayout* form_;
  QLineEdit* shape_;
  QComboBox* view_;
  QLineEdit* classes_;
  QSpinBox* labels_;
  QCheckBox* null_label_;
  QComboBox* predicts_;
  QComboBox* kind_;
  QDoubleSpinBox* sigma_min_;
  QDoubleSpinBox* sigma_max_;
  QComboBox* betas_;
  QSpinBox* steps_;
  QDoubleSpinBox* beta_start_;
  QDoubleSpinBox* beta_end_;
  QDoubleSpinBox* noise_time_;
  QDoubleSpinBox* data_time_;
  QCheckBox* integer_;
};

}  // namespace flowcurve::studio
