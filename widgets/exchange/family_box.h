#pragma once

#include <QComboBox>

#include "core/exchange/model_record.h"

namespace flowcurve::studio {

/// A choice of what a schedule is for.
class FamilyBox : public QComboBox {
 public:
  FamilyBox();

  /// Lists and selects `current`, or "Automatic" for none. Then come the loaded model and the other families.
  void set_choices(const std::optional<ModelRecord>& current, const std::optional<ModelRecord>& loaded_model);
  /// Nothing for "Automatic".
  [[nodiscard]] const std::optional<ModelRecord>& get_record() const { return records_.at(currentIndex()); }

 private:
  std::vector<std::optional<ModelRecord>> records_;
};

}  // namespace flowcurve::studio
