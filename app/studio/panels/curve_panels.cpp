// The two Bézier editors: the path, and the pace.
#include "app/studio/panels/editor_panel.h"
#include "app/studio/panels/schedule_lines.h"
#include "core/schedule/editing.h"
#include "core/schedule/fitting.h"
#include "core/schedule/path_forms.h"
#include "core/schedule/resampling.h"
#include "core/schedule/steps.h"

namespace flowcurve::studio {
namespace {

constexpr std::pair kUnit(0.0, 1.0);

class CurvePanel : public EditorPanel {
 public:
  CurvePanel(Session& session, const QString& title, const QString& edit_name, double reach)
      : EditorPanel(session, title, edit_name), points_(number_box<QSpinBox>(3, kMaxDegree + 1)) {
    editor_->set_reach(reach);
    QToolBar* bar = add_bar();
    add_labelled(bar, described(points_, tr("Points"),
                                tr("More points keep the shape exactly. Fewer give the best fit to it.")));
    add_reach_slider(bar);
    add_value_field(bar, tr("Value"), tr("The height of the active point."));
    add_stretch(bar);
    slopes_ = add_tool(bar, "slopes", tr("Show slopes"),
                       tr("Show at each point which way the distance to the teacher falls."));
    slopes_->setCheckable(true);
    const QAction* straighten = add_tool(bar, "reset", tr("Straighten"), tr("Go back to the straight line."));

    connect(points_, &QSpinBox::valueChanged, this, [this](int count) {
      reshape(tr("Changing the number of points"),
              [count](const Curve& curve) { return with_degree(curve, count - 1); });
    });
    connect(straighten, &QAction::triggered, this, [this] {
      reshape(tr("Straightening"), [](const Curve& curve) { return Curve{curve.front(), curve.back()}; });
    });
    connect(slopes_, &QAction::triggered, &session.slopes, &SlopeFinder::set_enabled);
    follow(session.slopes, &SlopeFinder::changed);

    auto* copy = new QAction(tr("&Copy curve\tCtrl+C"), editor_);
    auto* paste = new QAction(tr("&Paste curve\tCtrl+V"), editor_);
    editor_->addActions({copy, paste});
    connect(copy, &QAction::triggered, editor_, &PointEditor::copy);
    connect(paste, &QAction::triggered, editor_, &PointEditor::paste);
  }

 protected:
  [[nodiscard]] virtual std::vector<Handles> handles(const Schedule& of) const = 0;

  void refresh() override {
    editor_->show_points(handles(schedule()));
    show_number(points_, static_cast<int>(editor_->points().front().values.size()));
    slopes_->setChecked(session_.slopes.enabled());
  }

 private:
  void reshape(const QString& what, const std::function<Curve(const Curve&)>& change) {
    session_.document.edit(what, [&](Schedule& edited) {
      for (int series = 0; const Handles& curve : handles(edited)) apply(edited, series++, change(curve.values));
    });
  }

  QSpinBox* points_;
  QAction* slopes_;
};

class PathPanel : public CurvePanel {
 public:
  explicit PathPanel(Session& session) : CurvePanel(session, tr("Path"), tr("Editing the path"), 0.15) {
    editor_->set_axes({tr("s, from noise to data"), kUnit}, {{}, kUnit});
    editor_->set_hint(tr("Drag any point,\nor press Train"));
    connect(&session, &Session::moved_on, this, [this] { editor_->set_hint({}); });
    column_->addWidget(editor_);
  }

 private:
  [[nodiscard]] std::vector<Handles> handles(const Schedule& of) const override {
    const Path path = editable_path(of);
    const Slopes& slopes = session_.slopes.slopes();
    return {{"ᾱ", colours::kAlpha, path.alpha, slopes.alpha}, {"σ̄", colours::kSigma, path.sigma, slopes.sigma}};
  }

  void apply(Schedule& edited, int series, const std::vector<double>& values) const override {
    edited.path = as_bezier(edited.path);
    (series == 0 ? edited.path.alpha : edited.path.sigma) = values;
  }

  void refresh() override {
    CurvePanel::refresh();
    std::vector<Line> lines;
    const auto add_ghost = [&](const QString& name, const Path& path, const QColor& colour) {
      lines.push_back(ghost(part_line({}, path, &PathPoint::alpha, colour), name));
      lines.push_back(ghost(part_line({}, path, &PathPoint::sigma, colour)));
    };
    add_ghost(tr("untrained"), {}, colours::kUntrained);
    if (schedule().path.form != PathForm::Bezier)
      add_ghost(tr("Bézier fit"), editable_path(schedule()), colours::kSchedule);
    for (const Pin& pin : session_.pinboard.shown()) add_ghost(pin.name, pin.schedule.path, pin.colour);
    std::ranges::move(path_lines(schedule(), source()), std::back_inserter(lines));
    editor_->show_lines(std::move(lines));
  }
};

class PacePanel : public CurvePanel {
 public:
  explicit PacePanel(Session& session)
      : CurvePanel(session, tr("Pace"), tr("Editing the pace"), 0), velocity_(new Plot(tr("Velocity"))) {
    editor_->set_axes({tr("t, share of the steps"), kUnit}, {{}, kUnit});
    auto* row = new QHBoxLayout;
    row->addWidget(editor_, 3);
    row->addWidget(velocity_, 2);
    column_->addLayout(row);
  }

 private:
  [[nodiscard]] std::vector<Handles> handles(const Schedule& of) const override {
    return {{tr("pace"), colours::kAlpha, editable_pace(of, source()), session_.slopes.slopes().pace}};
  }

  void apply(Schedule& edited, int /*series*/, const std::vector<double>& values) const override {
    set_pace(edited, values);
  }

  void refresh() override {
    CurvePanel::refresh();
    const Curve& pace = editor_->points().front().values;
    std::vector<Line> paces{ghost(curve_line({}, {0, 1}, colours::kUntrained))};
    std::vector<Line> velocities{ghost(curve_line({}, {1}, colours::kUntrained))};
    for (const Pin& pin : session_.pinboard.shown()) {
      const Curve pinned = editable_pace(pin.schedule, source());
      paces.push_back(ghost(curve_line({}, pinned, pin.colour), pin.name));
      velocities.push_back(ghost(curve_line({}, derivative(pinned), pin.colour)));
    }
    const bool listed = schedule().steps.kind == Spacing::Sigmas;
    paces.push_back(curve_line(listed ? tr("pace fitted to the list") : tr("pace"), pace, colours::kAlpha));
    paces.push_back(marks_line(
        tr("steps"), resampled(Curve{0, 1}, step_count(schedule()) + 1), [&](double t) { return bezier(pace, t); },
        colours::kSchedule));
    velocities.push_back(curve_line(tr("velocity v(t)"), derivative(pace), colours::kTeacher));
    velocities.back().filled = true;
    if (!session_.document.dragging()) {
      const double fastest = std::ranges::max(velocities.back().points, {}, &QPointF::y).y();
      velocity_->set_axes({"t", kUnit}, {{}, std::pair(0.0, std::max(3.0, std::ceil(fastest)))});
    }
    editor_->show_lines(std::move(paces));
    velocity_->show_lines(std::move(velocities));
  }

  Plot* velocity_;
};

}  // namespace

QWidget* path_panel(Session& session) { return new PathPanel(session); }
QWidget* pace_panel(Session& session) { return new PacePanel(session); }

}  // namespace flowcurve::studio
