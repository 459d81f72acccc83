// How training goes, and what its refinement did.
#include <QCheckBox>

#include "app/studio/panels/panel.h"
#include "core/schedule/compile.h"
#include "widgets/plots/heat_map.h"
#include "widgets/texts.h"

namespace flowcurve::studio {
namespace {

class TrainingPanel : public Panel {
 public:
  explicit TrainingPanel(Session& session)
      : Panel(session), summary_(text_label("quiet")), plot_(new Plot(tr("Loss"))) {
    summary_->setAccessibleName(tr("Training summary"));
    summary_->setContentsMargins(6, 0, 6, 0);
    // Room for two lines from the start, so that the plot does not jump as the text changes.
    summary_->setFixedHeight(2 * fontMetrics().height() + 2);
    plot_->set_axes({.label = tr("training step"), .whole = true},
                    {.label = tr("distance to the teacher"), .logarithmic = true});
    column_->addWidget(summary_);
    column_->addWidget(plot_);
    follow(session.trainer, &Trainer::updated);
    follow(session.trainer, &Trainer::state_changed);
    follow(session.document, &Document::stored);
  }

 private:
  [[nodiscard]] QString record_text() const {
    const auto& record = session_.document.preset().training;
    if (!record) return tr("This schedule has no training scores.");
    return tr("This preset was trained from %1 to %2 on %3 held-out samples.")
        .arg(score_text(record->distance_before), score_text(record->distance_after))
        .arg(record->validation_pairs);
  }

  void refresh() override {
    Line curve{tr("curve"), {}, colours::kSchedule, Qt::SolidLine, 1};
    Line refinement{tr("refinement"), {}, colours::kRefined, Qt::SolidLine, 1};
    Line held_out{tr("held out"), {}, colours::kTeacher, Qt::SolidLine, 2, Line::Mark::Dot};
    const auto add = [](Line& line, int step, std::optional<double> distance) {
      if (distance > 0 && std::isfinite(*distance)) line.points.append(QPointF(step, *distance));
    };
    for (const TrainUpdate& update : session_.trainer.updates()) {
      add(update.stage == Stage::Curve ? curve : refinement, update.step, update.batch_distance);
      add(held_out, update.step, update.validation_distance);
    }
    std::vector<Line> lines{curve, refinement, held_out};
    std::erase_if(lines, [](const Line& line) { return line.points.empty(); });
    const bool idle = session_.trainer.state() == Trainer::State::Idle;
    plot_->set_placeholder(
        idle ? tr("Press Train to fit the schedule to the teacher.\nYou can watch it move, and stop at any time.")
             : tr("The distance appears here with the first step."));
    plot_->show_lines(std::move(lines));
    summary_->setText(session_.trainer.summary().isEmpty() ? record_text() : session_.trainer.summary());
  }

  QLabel* summary_;
  Plot* plot_;
};

class RefinementPanel : public Panel {
 public:
  explicit RefinementPanel(Session& session)
      : Panel(session),
        switch_(new QCheckBox(tr("Use the refinement"))),
        shown_(choice_box({tr("Weights"), tr("Change")}, 6)),
        moves_(new Plot(tr("Moved steps"))),
        weights_(new HeatMap(tr("Weights"))) {
    QToolBar* bar = add_bar();
    bar->addWidget(described(switch_, switch_->text(), tr("Switch it off to see what the curve does alone (R).")));
    add_stretch(bar);
    bar->addWidget(described(shown_, tr("Heat map"),
                             tr("Each call's input is a weighted sum of the noise and the earlier estimates. Show "
                                "those weights, or how the refinement changed them.")));
    auto* plots = new QVBoxLayout;
    plots->setSpacing(0);
    plots->addWidget(moves_, 1);
    plots->addWidget(weights_, 3);
    column_->addLayout(plots);
    connect(switch_, &QCheckBox::clicked, &session.document, &Document::switch_refinement);
    follow(*shown_, &QComboBox::currentIndexChanged);
    follow(session.document, &Document::changed);
  }

 private:
  void refresh() override {
    const auto& refinement = schedule().refinement;
    const bool fits = session_.document.refinable();
    switch_->setEnabled(fits);
    switch_->setChecked(schedule().refined());
    shown_->setEnabled(fits);
    const Plan& plan = session_.document.plan();
    std::vector<Row> weights = plan.weights;
    std::vector<Line> lines;
    if (fits) {
      Line before{tr("calls' share of signal"), {}, colours::kSchedule, Qt::NoPen, 1, Line::Mark::Ring};
      Line after{tr("refined"), {}, colours::kRefined, Qt::NoPen, 1, Line::Mark::Diamond};
      for (int k = 0; k < plan.calls(); ++k) {
        before.points.append({refinement->base.levels[k], 1});
        after.points.append({refinement->plan.levels[k], 0});
        lines.push_back({{}, {before.points.back(), after.points.back()}, colours::kUntrained, Qt::SolidLine, 1});
      }
      lines.insert(lines.end(), {before, after});
      for (int k = 0; k <= plan.calls() && shown_->currentIndex() == 1; ++k)
        weights[k] = refinement->plan.weights[k] - refinement->base.weights[k];
    }
    moves_->set_axes({{}, std::pair(0.0, 1.0)}, {.range = std::pair(-0.2, 1.2), .hidden = true});
    moves_->set_placeholder(refinement ? tr("The refinement was made for an earlier schedule. Undo, or train again.")
                                       : tr("Training ends by refining these weights and the level of each call."));
    moves_->show_lines(std::move(lines));
    weights_->show_weights(weights);
  }

  QCheckBox* switch_;
  QComboBox* shown_;
  Plot* moves_;
  HeatMap* weights_;
};

}  // namespace

QWidget* training_panel(Session& session) { return new TrainingPanel(session); }
QWidget* refinement_panel(Session& session) { return new RefinementPanel(session); }

}  // namespace flowcurve::studio
