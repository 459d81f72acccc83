#include "app/studio/panels/form_panel.h"
#include "app/studio/panels/panels.h"
#include "widgets/exchange/family_box.h"

namespace flowcurve::studio {
namespace {

/// Shows what the preset was made for, and lets the user choose a model family or the loaded model instead.
class FamilyPanel : public FormPanel {
 public:
  explicit FamilyPanel(Session& session) : FormPanel(session), details_(text_label("quiet")) {
    add_heading(tr("Made for"));
    family_ = add_row(new FamilyBox, tr("Family"),
                      tr("Exports are for this kind of model, whichever model previews the schedule. A family needs no "
                         "weights."));
    details_->setAccessibleName(tr("Made for"));
    form_->addRow(details_);
    connect(family_, &QComboBox::activated, this, [this](int index) {
      if (index == 0) return;
      session_.document.retarget(*family_->get_record());
      session_.check_fit();
    });
    follow(session.document, &Document::stored);
    follow(session.previewer, &Previewer::setup_changed);
    follow(session, &Session::model_opened);
  }

 private:
  void refresh() override {
    const ModelRecord own = session_.document.get_own_record();
    const ModelPtr& model = session_.previewer.model();
    const bool offers_model = model && model->hash() != own.hash;
    family_->set_choices(own, offers_model ? std::optional(model->record()) : std::nullopt);
    details_->setText(QString::fromStdString(describe_details(own)));
  }

  FamilyBox* family_ = nullptr;
  QLabel* details_;
};

}  // namespace

QWidget* family_panel(Session& session) { return new FamilyPanel(session); }

}  // namespace flowcurve::studio
