#include <QActionGroup>
#include <QDoubleSpinBox>
#include <QRandomGenerator>

#include "app/studio/panels/panel.h"
#include "app/studio/titles.h"
#include "widgets/viewport/viewport.h"

namespace flowcurve::studio {
namespace {

constexpr int kLargestSeed = 99'999;
constexpr int kMostSamples = 1024;
/// The teacher's states along the way are kept too, at some thirty times this.
constexpr std::int64_t kMostValues = 1 << 23;
/// After `decode`. The window's thread turns them into textures.
constexpr std::int64_t kMostShownValues = 1 << 24;

/// The viewport, and the controls for which samples it shows.
class SamplesPanel : public Panel {
 public:
  explicit SamplesPanel(Session& session)
      : Panel(session),
        viewport_(new Viewport),
        seed_(number_box<QSpinBox>(0, kLargestSeed)),
        count_(number_box<QSpinBox>(1, kMostSamples)),
        label_(choice_box({}, 11)),
        guidance_(number_box<QDoubleSpinBox>(0.0, 30.0)),
        bar_(add_bar()) {
    add_view_tools();
    add_stretch(bar_);
    add_sample_controls();
    viewport_->setStatusTip(
        tr("The wheel zooms and a drag pans. F fits, 1 is actual size, and holding T shows the teacher in place."));
    column_->addWidget(viewport_);
    connect(viewport_, &Viewport::scrubbed, &session.previewer, &Previewer::set_call);
    connect(&session, &Session::model_opened, this, &SamplesPanel::list_labels);
    follow(session.previewer, &Previewer::frame_changed);
    follow(session.previewer, &Previewer::setup_changed);
    follow(session.loading, &Job::began);
    follow(session.loading, &Job::ended);
    list_labels();
  }

 private:
  void add_view_tools() {
    bar_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    auto* modes = new QActionGroup(this);
    const auto add_mode = [&](Comparison mode, const QString& icon_name, const QString& name, const QString& tip) {
      const int number = static_cast<int>(mode) + 1;
      QAction* action = modes->addAction(add_tool(bar_, icon_name, name, tip + tr(" (Ctrl+%1)").arg(number)));
      action->setShortcut(QString("Ctrl+%1").arg(number));
      action->setCheckable(true);
      action->setChecked(mode == Comparison::SideBySide);
      connect(action, &QAction::triggered, viewport_, [this, mode] {
        viewport_->set_comparison(mode);
        viewport_->setFocus();
      });
    };
    add_mode(Comparison::SideBySide, "columns", tr("Side by side"),
             tr("The untrained solver, this schedule and the teacher."));
    add_mode(Comparison::Flick, "flick", tr("Flick"),
             tr("This schedule alone. Hold T to put the teacher in its place."));
    add_mode(Comparison::Difference, "difference", tr("Difference"),
             tr("Where each differs from the teacher, on a fixed scale."));
    bar_->addSeparator();
    QAction* sort =
        add_tool(bar_, "sort", tr("Worst first"), tr("Put the samples that are furthest from the teacher first."));
    sort->setCheckable(true);
    connect(sort, &QAction::toggled, viewport_, &Viewport::set_worst_first);
    QAction* fit = add_tool(bar_, "fit", tr("Fit"), tr("Fit all samples in (F)."));
    fit->setPriority(QAction::LowPriority);
    connect(fit, &QAction::triggered, viewport_, &Viewport::fit);
  }

  void add_sample_controls() {
    guidance_->setDecimals(2);
    guidance_->setSingleStep(0.5);
    label_parts_ = add_labelled(bar_, described(label_, tr("Label"), tr("What the model is asked for.")));
    guidance_parts_ =
        add_labelled(bar_, described(guidance_, tr("Guidance"),
                                     tr("Classifier-free guidance. 1 is none; more follows the label "
                                        "harder and doubles the cost. Training and editing record it in the preset.")));
    add_labelled(bar_, described(count_, tr("Count"), tr("How many samples are shown and scored.")));
    add_labelled(bar_, described(seed_, tr("Seed"), tr("Chooses the starting noise, which all sides share.")));
    QAction* dice = add_tool(bar_, "dice", tr("New seed"), tr("Try other noise (Ctrl+R)."));
    dice->setPriority(QAction::LowPriority);
    dice->setShortcut(tr("Ctrl+R"));
    connect(dice, &QAction::triggered, this,
            [this] { seed_->setValue(QRandomGenerator::global()->bounded(kLargestSeed)); });
    connect(seed_, &QSpinBox::valueChanged, this, &SamplesPanel::choose);
    connect(count_, &QSpinBox::valueChanged, this, &SamplesPanel::choose);
    connect(guidance_, &QDoubleSpinBox::valueChanged, this, &SamplesPanel::choose);
    connect(label_, &QComboBox::activated, this, &SamplesPanel::choose);
    connect(&session_.previewer, &Previewer::setup_changed, this, [this] {
      const Viewing& viewing = session_.previewer.viewing();
      show_number(seed_, viewing.seed);
      show_number(count_, viewing.count);
      show_number(guidance_, viewing.prompting.guidance);
    });
  }

  void choose() {
    Viewing viewing{seed_->value(), count_->value(), {.guidance = guidance_->value()}};
    if (label_->currentIndex() > 0) viewing.prompting.labels = {label_->currentData().toLongLong()};
    session_.previewer.set_viewing(viewing);
  }

  void list_labels() {
    const ModelPtr& model = session_.previewer.model();
    const Card card = model ? model->card() : Card();
    label_->clear();
    label_->addItem(tr("All in turn"));
    for (qlonglong index = 0; const std::string& name : card.labels)
      label_->addItem(QString::fromStdString(name).simplified().left(80), index++);
    if (card.null_label) label_->addItem(tr("None"), qlonglong{*card.null_label});
    for (QAction* part : label_parts_) part->setVisible(!card.labels.empty());
    for (QAction* part : guidance_parts_) part->setVisible(card.supports_guidance());
    const QSignalBlocker quiet(count_);
    const std::int64_t most =
        std::min(kMostValues / elements(card.shape), model ? kMostShownValues / elements(model->decoded_shape()) : 1);
    count_->setMaximum(
        static_cast<int>(std::clamp<std::int64_t>(most, session_.previewer.viewing().count, kMostSamples)));
    count_->setValue(session_.previewer.viewing().count);
    bar_->setEnabled(model != nullptr);
  }

  void refresh() override {
    Previewer& previewer = session_.previewer;
    const ModelPtr& model = previewer.model();
    if (!model) {
      return viewport_->show_scene(
          {.message = session_.loading.running()
                          ? tr("Loading the model…")
                          : tr("No model is loaded. Open one, or drop it here; the curves can be edited without.")});
    }
    Scene scene{.card = model->card(),
                .picture = {32, 32},  // For the empty cells, until there is a picture to tell.
                .labels = previewer.inputs()->labels,
                .frame = previewer.frame(),
                .stale = previewer.stale(),
                .broken = previewer.broken(),
                .teacher = previewer.reference() ? previewer.reference()->side() : nullptr,
                .teacher_status = previewer.teacher().running() ? tr("solving…") : tr("not run"),
                .distance = previewer.distance()
                                ? QString::fromStdString(get_distance_title(previewer.distance()->name()))
                                : QString(),
                .device = QString::fromStdString(model->device_name()),
                .untrained_title = tr("Untrained %1").arg(solver_title(schedule().solver.kind)),
                .student_title = schedule().refined() ? tr("This schedule, refined") : tr("This schedule")};
    for (const SidePtr& side : {scene.teacher, scene.frame.student}) {
      if (side && !side->pixels.values.empty())
        scene.picture = QSize(static_cast<int>(side->pixels.shape[1]), static_cast<int>(side->pixels.shape[0]));
    }
    for (const double level : session_.document.plan().levels)
      scene.sigmas.push_back(sigma_at(level, source().space()));
    viewport_->show_scene(std::move(scene));
  }

  Viewport* viewport_;
  QSpinBox* seed_;
  QSpinBox* count_;
  QComboBox* label_;
  QDoubleSpinBox* guidance_;
  QToolBar* bar_;
  QList<QAction*> label_parts_;
  QList<QAction*> guidance_parts_;
};

}  // namespace

QWidget* samples_panel(Session& session) { return new SamplesPanel(session); }

}  // namespace flowcurve::studio
