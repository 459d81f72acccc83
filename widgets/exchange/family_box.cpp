#include "widgets/exchange/family_box.h"

namespace flowcurve::studio {

FamilyBox::FamilyBox() {
  setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  setMinimumContentsLength(8);
  setMaxVisibleItems(20);
}

void FamilyBox::set_choices(const std::optional<ModelRecord>& current, const std::optional<ModelRecord>& loaded_model) {
  std::vector<std::optional<ModelRecord>> records{current};
  if (loaded_model) records.push_back(loaded_model);
  for (const ModelFamily& family : get_families()) {
    if (!current || current->family != family.name) records.emplace_back(make_family_record(family.name));
  }
  const QSignalBlocker blocker(this);
  if (records != records_) {
    records_ = std::move(records);
    clear();
    for (const auto& record : records_)
      addItem(record ? QString::fromStdString(get_title(*record)).simplified() : tr("Automatic"));
  }
  setCurrentIndex(0);
}

}  // namespace flowcurve::studio
