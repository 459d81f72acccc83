#include <QDoubleSpinBox>
#include <QFileInfo>

#include "app/studio/panels/form_panel.h"
#include "app/studio/paths.h"
#include "widgets/forms/file_dialogs.h"

namespace flowcurve::studio {
namespace {

/// The titles given here, and the command line's spelling for any value after them.
template <class Enum, std::size_t N>
QStringList titles_of(const Names<Enum, N>& names, QStringList titles) {
  for (std::size_t i = titles.size(); i < N; ++i) titles.append(QString::fromStdString(names.of(static_cast<Enum>(i))));
  return titles;
}

class TrainingSettings : public FormPanel {
 public:
  explicit TrainingSettings(Session& session) : FormPanel(session) {
    TrainOptions& options = session.trainer.options;
    add_heading(tr("Training"));
    auto* method = add_row(
        choice_box(titles_of(kMethods, {tr("Curve, then plan"), tr("BézierFlow"), tr("LD3"), tr("LD3 and BézierFlow"),
                                        tr("Bespoke solver"), "GITS", "DMN", "VDM", tr("Multi-marginal")})),
        tr("Method"),
        tr("Flowcurve's own method shapes the curve and then refines every weight of the plan. "
           "BézierFlow trains the curve and the decoupled times, and the others are those that its paper compares it "
           "with."));
    recipe_ = add_row(choice_box(titles_of(kRecipes, {tr("Fast"), tr("As in the paper")})), tr("Recipe"),
                      tr("Fast takes a few Gauss-Newton steps. The paper's recipe takes many first-order ones."));
    target_ = add_row(
        choice_box(titles_of(kTargets, {tr("This NFE"), tr("Nearby NFEs"), tr("A sigma list"), tr("Whole timesteps")})),
        tr("Target"),
        tr("What the result is for: the best at this NFE; a curve that serves others too; a plain list, for tools that "
           "take nothing else; or calls on whole timesteps."));
    distance_ = add_row(choice_box({}), tr("Distance"),
                        tr("How a sample is compared with the teacher's, in training and in all scores."));
    auto* effort =
        add_row(number_box<QDoubleSpinBox>(0.1, 20.0), tr("Effort"), tr("Scales the number of training steps."));
    effort->setDecimals(1);
    effort->setSingleStep(0.5);
    effort->setSuffix(" ×");
    effort->setValue(options.effort);
    add_row(run_settings_button(session), tr("More"),
            tr("The degree, the teacher, the pairs, epochs, batch and rates."));

    connect(method, &QComboBox::activated, this, [this, &options](int index) {
      options.method = static_cast<Method>(index);
      if (!has_paper_recipe(options.method)) options.recipe = Recipe::Fast;
      refresh();
    });
    connect(recipe_, &QComboBox::activated, this,
            [&options](int index) { options.recipe = static_cast<Recipe>(index); });
    connect(target_, &QComboBox::activated, this,
            [&options](int index) { options.target = static_cast<Target>(index); });
    connect(effort, &QDoubleSpinBox::valueChanged, this, [&options](double value) { options.effort = value; });
    connect(distance_, &QComboBox::activated, this, &TrainingSettings::choose_distance);
    follow(session.previewer, &Previewer::setup_changed);
    follow(session.trainer, &Trainer::state_changed);
  }

 private:
  void choose_distance() {
    QString name = distance_->currentData().toString();
    if (name.isEmpty()) {
      name = from_path(ask_which(this, tr("Open a distance"), script_filter()));
      if (name.isEmpty() || !session_.may_run(to_path(name))) return refresh();
    }
    session_.previewer.set_distance(to_path(name));
  }

  void refresh() override {
    const TrainOptions& options = session_.trainer.options;
    const ModelPtr& model = session_.previewer.model();
    setEnabled(session_.trainer.state() == Trainer::State::Idle);
    recipe_->setCurrentIndex(static_cast<int>(options.recipe));
    target_->setCurrentIndex(static_cast<int>(options.target));
    recipe_->setEnabled(has_paper_recipe(options.method));

    const View view = model ? model->card().view : View::Image;
    distance_->clear();
    if (view == View::Image) distance_->addItem(tr("Perceptual"), "perceptual");
    if (view == View::Points) distance_->addItem(tr("Chamfer"), "chamfer");
    if (view == View::Layout) distance_->addItem(tr("1 − mean IoU"), "iou");
    distance_->addItem(tr("Mean squared error"), "mse");
    QString chosen = from_path(session_.previewer.distance_choice());
    if (const auto& distance = session_.previewer.distance(); chosen == "auto")
      chosen = distance ? QString::fromStdString(distance->name()) : distance_->itemData(0).toString();
    if (distance_->findData(chosen) < 0) distance_->addItem(QFileInfo(chosen).fileName(), chosen);
    distance_->addItem(tr("From a file…"));
    distance_->setCurrentIndex(distance_->findData(chosen));
    distance_->setEnabled(model != nullptr);
  }

  QComboBox* recipe_;
  QComboBox* target_;
  QComboBox* distance_;
};

}  // namespace

QWidget* training_settings(Session& session) { return new TrainingSettings(session); }

}  // namespace flowcurve::studio
