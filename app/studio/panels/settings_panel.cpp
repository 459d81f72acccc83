#include <QCheckBox>
#include <QDoubleSpinBox>
#include <QScrollArea>

#include "app/studio/panels/form_panel.h"
#include "app/studio/panels/schedule_lines.h"
#include "app/studio/titles.h"
#include "core/schedule/editing.h"
#include "core/schedule/fitting.h"
#include "core/schedule/profiles.h"
#include "core/schedule/steps.h"
#include "widgets/controls/gallery.h"

namespace flowcurve::studio {
namespace {

/// The solver, the spacing and the gallery of velocity profiles.
class SettingsPanel : public FormPanel {
 public:
  explicit SettingsPanel(Session& session) : FormPanel(session), gallery_(new Gallery(tr("Velocity profiles"), 3)) {
    add_solver();
    add_spacing();
    add_profiles();
    follow(session.document, &Document::changed);
  }

 private:
  /// Makes a control's signal an edit.
  template <class Control, class Value, class Change>
  void bind(Control* control, void (Control::*signal)(Value), const QString& what, Change change) {
    connect(control, signal, this, [this, what, change](Value value) {
      session_.document.edit(what, [&](Schedule& edited) { change(edited, value); });
    });
  }

  void add_solver() {
    add_heading(tr("Sampler"));
    solver_ = add_row(choice_box(solver_titles()), tr("Solver"),
                      tr("How each step is taken. Midpoint and Heun call the network twice a step; the last three "
                         "reuse earlier calls."));
    order_ = add_row(number_box<QSpinBox>(1, kMaxOrder), tr("Order"), tr("How many earlier calls a step draws on."));
    variant_ = add_row(choice_box({"bh1", "bh2"}), tr("Variant"), tr("UniPC's choice of B(h). bh2 is the usual one."));
    nfe_ = add_row(number_box<QSpinBox>(1, kMaxCalls), tr("Calls (NFE)"),
                   tr("The number of function evaluations: how often the network runs for one sample, and so what a "
                      "sample costs."));
    bind(solver_, &QComboBox::activated, tr("Changing the solver"),
         [](Schedule& edited, int index) { edited.solver.kind = static_cast<SolverKind>(index); });
    bind(order_, &QSpinBox::valueChanged, tr("Changing the order"),
         [](Schedule& edited, int order) { edited.solver.order = order; });
    bind(variant_, &QComboBox::activated, tr("Changing the variant"),
         [](Schedule& edited, int index) { edited.solver.variant = static_cast<UnipcVariant>(index); });
    bind(nfe_, &QSpinBox::valueChanged, tr("Changing the NFE"), [this](Schedule& edited, int nfe) {
      edited.nfe = nfe;
      if (!nfe_fits(edited, source()))
        refuse(solver_title(edited.solver.kind).toStdString(), " needs an ", nfe % 2 ? "even" : "odd",
               " NFE here, not ", nfe);
    });
  }

  void add_spacing() {
    spacing_ = add_row(
        choice_box({tr("Model's own"), tr("Uniform"), tr("Log-SNR"), tr("Karras"), tr("Shifted"), tr("Sigma list")}),
        tr("Spacing"),
        tr("Where the steps fall before the pace warps them. A model's own is uniform for a flow and log-SNR for "
           "diffusion. A list fixes each step's sigma."));
    rho_ = add_row(number_box<QDoubleSpinBox>(0.1, 100.0), tr("Rho"),
                   tr("A higher ρ crowds the steps toward the clean end."));
    shift_ = add_row(number_box<QDoubleSpinBox>(0.01, 1000.0), tr("Shift"),
                     tr("A shift above 1 crowds the steps toward the noisy end, as in SD3 and Flux."));
    shift_->setSingleStep(0.25);
    whole_ = add_row(new QCheckBox(tr("Whole only")), tr("Timesteps"),
                     tr("Tell the network whole timesteps only, as discrete pipelines do."));
    bind(spacing_, &QComboBox::activated, tr("Changing the spacing"), [this](Schedule& edited, int index) {
      const auto kind = static_cast<Spacing>(index);
      if (kind == edited.steps.kind) return;
      edited = kind == Spacing::Sigmas ? with_levels(edited, source(), step_levels(edited, source()))
                                       : with_pace(edited, source());
      edited.steps.kind = kind;
    });
    bind(rho_, &QDoubleSpinBox::valueChanged, tr("Changing rho"),
         [](Schedule& edited, double rho) { edited.steps.rho = rho; });
    bind(shift_, &QDoubleSpinBox::valueChanged, tr("Changing the shift"),
         [](Schedule& edited, double shift) { edited.steps.shift = shift; });
    bind<QAbstractButton>(whole_, &QCheckBox::clicked, tr("Changing the timesteps"),
                          [](Schedule& edited, bool whole) { edited.whole_timesteps = whole; });
  }

  void add_profiles() {
    add_heading(tr("Velocity profile"),
                tr("How fast the steps move from noise to data. Pick one, then shape it in the Pace tab."));
    for (const Profile& profile : profiles()) {
      Curve velocity = derivative(profile.pace);
      for (double& speed : velocity) speed /= 3;
      Line shape = curve_line({}, velocity, colours::kTeacher);
      shape.filled = true;
      gallery_->add(thumbnail({shape}), QString::fromStdString(profile.title),
                    "v(t) = " + QString::fromStdString(profile.velocity));
    }
    form_->addRow(gallery_);
    bind(gallery_, &Gallery::picked, tr("Choosing a profile"),
         [](Schedule& edited, int row) { set_pace(edited, profiles().at(row).pace); });
  }

  void refresh() override {
    const Solver& solver = schedule().solver;
    const Steps& steps = schedule().steps;
    solver_->setCurrentIndex(static_cast<int>(solver.kind));
    variant_->setCurrentIndex(static_cast<int>(solver.variant));
    spacing_->setCurrentIndex(static_cast<int>(steps.kind));
    show_number(order_, solver.order);
    show_number(nfe_, schedule().nfe);
    show_number(rho_, steps.rho);
    show_number(shift_, steps.shift);
    // Setting it wipes what is being typed, and training refreshes this panel all the time.
    const int stride = solver.kind == SolverKind::Midpoint || solver.kind == SolverKind::Heun ? 2 : 1;
    if (nfe_->singleStep() != stride) nfe_->setSingleStep(stride);
    whole_->setChecked(schedule().whole_timesteps);
    const auto show_row = [&](QWidget* field, bool shown) {
      if (form_->isRowVisible(field) != shown) form_->setRowVisible(field, shown);
    };
    show_row(order_, solver.has_order());
    show_row(variant_, solver.kind == SolverKind::Unipc);
    show_row(rho_, steps.kind == Spacing::Karras);
    show_row(shift_, steps.kind == Spacing::Shifted);
    show_row(whole_, source().has_timesteps() && !source().takes_integer_time());
    const Profile* profile = steps.kind == Spacing::Sigmas ? nullptr : profile_of(steps.pace);
    gallery_->mark(profile ? static_cast<int>(profile - profiles().data()) : -1);
  }

  QComboBox* solver_ = nullptr;
  QSpinBox* order_ = nullptr;
  QComboBox* variant_ = nullptr;
  QSpinBox* nfe_ = nullptr;
  QComboBox* spacing_ = nullptr;
  QDoubleSpinBox* rho_ = nullptr;
  QDoubleSpinBox* shift_ = nullptr;
  QCheckBox* whole_ = nullptr;
  Gallery* gallery_;
};

}  // namespace

QWidget* settings_panel(Session& session) {
  auto* content = new QWidget;
  auto* column = new QVBoxLayout(content);
  column->setContentsMargins(10, 0, 4, 6);
  column->setSpacing(0);
  column->addWidget(family_panel(session));
  column->addWidget(new SettingsPanel(session));
  column->addWidget(training_settings(session));
  column->addStretch(1);
  auto* scroll = new QScrollArea;
  scroll->setWidget(content);
  scroll->setWidgetResizable(true);
  scroll->setFocusPolicy(Qt::NoFocus);
  scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  scroll->setMinimumWidth(17 * content->fontMetrics().height());
  return scroll;
}

}  // namespace flowcurve::studio
