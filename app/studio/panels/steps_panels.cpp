// What a schedule comes to on the model: the log-SNR with its steps, and the time and scale that the path induces.
#include "app/studio/panels/editor_panel.h"
#include "app/studio/panels/schedule_lines.h"
#include "core/schedule/compile.h"
#include "core/schedule/editing.h"
#include "core/schedule/steps.h"

namespace flowcurve::studio {
namespace {

/// A flow's ends are infinite, and are drawn at this log-SNR.
constexpr double kFlowEdge = 6;

class StepsPanel : public EditorPanel {
 public:
  explicit StepsPanel(Session& session) : EditorPanel(session, tr("Log-SNR"), tr("Moving a step")) {
    editor_->set_track([this](double s) { return height(schedule().path.level(s)); });
    editor_->setStatusTip(tr("Drag a step along the curve. The steps then become a list of sigmas."));
    QToolBar* bar = add_bar();
    add_value_field(bar, tr("Step at s"), tr("Where the active step falls along the path."));
    add_reach_slider(bar);
    column_->addWidget(editor_);
  }

 private:
  [[nodiscard]] std::pair<double, double> span() const {
    if (source().is_flow()) return {-kFlowEdge, kFlowEdge};
    return {std::floor(log_snr(source().first_level()) - 2), std::ceil(log_snr(source().last_level()) + 2)};
  }

  [[nodiscard]] double height(double level) const { return std::clamp(log_snr(level), span().first, span().second); }

  [[nodiscard]] Line path_line(const QString& name, const Path& path, const QColor& colour) const {
    return {name, traced([&](double s) { return height(path.level(s)); }, 200), colour};
  }

  void apply(Schedule& edited, int /*series*/, const std::vector<double>& values) const override {
    std::vector<double> levels = values;
    for (double& s : levels) s = edited.path.level(s);
    edited = with_levels(edited, source(), levels);
  }

  void refresh() override {
    const Path& path = schedule().path;
    const double start = source().time(source().first_level());
    const double end = source().time(source().last_level());
    const auto own = [&](double t) { return height(source().level_at_time(std::lerp(start, end, t))); };
    std::vector<double> own_steps = step_levels(untrained(schedule(), source()), source());
    for (double& level : own_steps) level = own_time(source(), level);
    std::vector<Line> lines{ghost({{}, traced(own, 200), colours::kUntrained}, tr("model")),
                            marks_line({}, own_steps, own, colours::kUntrained, Line::Mark::Ring)};
    for (const Pin& pin : session_.pinboard.shown()) {
      lines.push_back(ghost(path_line({}, pin.schedule.path, pin.colour), pin.name));
      lines.push_back(marks_line(
          {}, step_positions(pin.schedule, source()), [&](double s) { return height(pin.schedule.path.level(s)); },
          pin.colour, Line::Mark::Dot));
    }
    lines.push_back(path_line(tr("schedule"), path, colours::kSchedule));
    add_falls(lines, path, [&](double s) { return height(path.level(s)); });
    // In the legend even while it is off, so that the axes hold still when a drag switches it off.
    if (schedule().refinement) {
      std::vector<double> calls = schedule().refined() ? session_.document.plan().levels : std::vector<double>();
      for (double& level : calls) level = path.reach(level);
      lines.push_back(
          marks_line(tr("refined"), calls, [&](double s) { return height(path.level(s)); }, colours::kRefined));
    }
    editor_->set_axes({tr("s, from noise to data"), std::pair(0.0, 1.0)}, {tr("log(α/σ)"), span()});
    editor_->show_lines(std::move(lines));
    editor_->show_points({{tr("step"), colours::kSchedule, step_positions(schedule(), source())}});
  }
};

class InducedPanel : public Panel {
 public:
  explicit InducedPanel(Session& session) : Panel(session), plot_(new Plot(tr("Time and scale"))) {
    plot_->setStatusTip(tr("The path is the model's own trajectory at the time t(s), scaled by c(s)."));
    column_->addWidget(plot_);
    follow(session.document, &Document::changed);
  }

 private:
  void refresh() override {
    const Path& path = schedule().path;
    const auto time = [&](double s) { return own_time(source(), path.level(s)); };
    const auto scale = [&](double s) { return (path.at(s).alpha + path.at(s).sigma) / source().scale(path.level(s)); };
    const std::vector<double> steps = step_positions(schedule(), source());
    plot_->set_axes({tr("s, from noise to data"), std::pair(0.0, 1.0)}, {{}, std::pair(0.0, 2.0)});
    plot_->show_lines({{tr("time t(s)"), traced(time), colours::kAlpha},
                       {tr("scale c(s)"), traced(scale), colours::kSigma},
                       marks_line(tr("steps"), steps, time, colours::kSchedule),
                       marks_line({}, steps, scale, colours::kSchedule)});
  }

  Plot* plot_;
};

}  // namespace

QWidget* steps_panel(Session& session) { return new StepsPanel(session); }
QWidget* induced_panel(Session& session) { return new InducedPanel(session); }

}  // namespace flowcurve::studio
