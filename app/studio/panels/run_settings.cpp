// The settings that a recipe chooses unless the user does, in a window of their own.
#include <QDialog>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QPushButton>

#include "app/studio/panels/form_panel.h"
#include "app/studio/titles.h"

namespace flowcurve::studio {
namespace {

class RunSettingsForm : public FormPanel {
 public:
  explicit RunSettingsForm(Session& session) : FormPanel(session) {
    TrainOptions& options = session.trainer.options;
    RunSettings& settings = options.settings;
    form_->setHorizontalSpacing(10);
    add_heading(tr("Methods"));
    auto* degree = add_row(number_box<QSpinBox>(2, kMaxDegree), tr("Degree"),
                           tr("Of a Bézier path; also VDM's number of units, and the multi-marginal path's order."));
    degree->setValue(options.degree);
    connect(degree, &QSpinBox::valueChanged, this, [&options](int value) { options.degree = value; });
    auto* loss = add_row(choice_box({tr("Its own, step by step"), tr("The distance at the end")}, 20),
                         tr("Bespoke's loss"), tr("What the Bespoke solver minimises."));
    loss->setCurrentIndex(static_cast<int>(options.bespoke_loss));
    connect(loss, &QComboBox::activated, this,
            [&options](int index) { options.bespoke_loss = static_cast<BespokeLoss>(index); });
    add_teacher(settings);

    add_heading(tr("Size"));
    add_count(settings.pairs, kMaxPairs, tr("Pairs"), tr("Noise, and what the teacher makes of it, to train on."));
    add_count(settings.validation_pairs, kMaxPairs, tr("Validation pairs"),
              tr("The best schedule is chosen on these."));
    add_count(settings.epochs, kMaxEpochs, tr("Epochs"), tr("Passes over the pairs."));
    add_count(settings.batch, kMaxPairs, tr("Batch"), tr("Pairs in a step."));
    if (options.recipe != Recipe::Paper) return;
    add_heading(tr("Learning rates"));
    add_rate(settings.rate, tr("Path and steps"), tr("Of RMSprop, or of Adam for the Bespoke solver."));
    add_rate(settings.offset_rate, tr("Decoupled times"), tr("It is divided by the number of steps."));
  }

 private:
  static constexpr int kFirstSolver = 2;
  static constexpr int kUsualCalls = 30;

  void refresh() override {}

  void add_teacher(RunSettings& settings) {
    add_heading(tr("Teacher"));
    const QStringList titles = QStringList{tr("Automatic"), tr("RK45")} + solver_titles();
    auto* solver = add_row(choice_box(titles), tr("Solver"), tr("What makes the training and validation pairs."));
    auto* calls = add_row(number_box<QSpinBox>(1, kMaxCalls), tr("Calls (NFE)"), tr("Of a fixed-step teacher."));
    const bool fixed = settings.teacher_calls > 0;
    solver->setCurrentIndex(fixed ? kFirstSolver + static_cast<int>(settings.teacher_solver)
                                  : settings.teacher_calls.has_value());
    calls->setValue(fixed ? *settings.teacher_calls : kUsualCalls);
    calls->setEnabled(fixed);
    const auto store = [=, &settings] {
      const int index = solver->currentIndex();
      calls->setEnabled(index >= kFirstSolver);
      settings.teacher_solver = calls->isEnabled() ? static_cast<SolverKind>(index - kFirstSolver) : SolverKind::Unipc;
      settings.teacher_calls = index == 0 ? std::nullopt : std::optional(calls->isEnabled() ? calls->value() : 0);
    };
    connect(solver, &QComboBox::activated, this, store);
    connect(calls, &QSpinBox::valueChanged, this, store);
  }

  /// Zero stands for no choice.
  template <class Box, class Number>
  void bind(Box* box, std::optional<Number>& setting) {
    box->setSpecialValueText(tr("Automatic"));
    box->setValue(setting.value_or(0));
    connect(box, &Box::valueChanged, this,
            [&setting](Number value) { setting = value > 0 ? std::optional(value) : std::nullopt; });
  }

  void add_count(std::optional<int>& setting, int most, const QString& name, const QString& tip) {
    bind(add_row(number_box<QSpinBox>(0, most), name, tip), setting);
  }

  void add_rate(std::optional<double>& setting, const QString& name, const QString& tip) {
    auto* box = add_row(number_box<QDoubleSpinBox>(0.0, 1.0), name, tip);
    box->setDecimals(5);
    box->setSingleStep(0.001);
    bind(box, setting);
  }
};

}  // namespace

QWidget* run_settings_button(Session& session) {
  auto* button = new QPushButton(QObject::tr("Teacher, pairs…"));
  QObject::connect(button, &QPushButton::clicked, button, [button, &session] {
    auto* dialog = new QDialog(button->window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Training settings"));
    auto* close = new QDialogButtonBox;
    close->addButton(QObject::tr("Close"), QDialogButtonBox::RejectRole);
    QObject::connect(close, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    auto* column = new QVBoxLayout(dialog);
    column->addWidget(new RunSettingsForm(session));
    column->addSpacing(8);
    column->addWidget(close);
    dialog->open();
  });
  return button;
}

}  // namespace flowcurve::studio
