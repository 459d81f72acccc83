#include "app/studio/panels/schedule_lines.h"

#include <QObject>

#include "core/schedule/path_forms.h"
#include "core/schedule/resampling.h"
#include "core/schedule/steps.h"
#include "widgets/theme.h"

#include <QObject>

namespace flowcurve::studio {

Line curve_line(const QString& name, const Curve& curve, const QColor& colour) {
  return {name, traced([&](double s) { return bezier(curve, s); }), colour};
}

Line part_line(const QString& name, const Path& path, double PathPoint::* part, const QColor& colour) {
  const auto height = [&](double s) { return path.at(s).*part; };
  return {name, path.form == PathForm::Bezier ? traced(height) : traced(height, 400), colour};
}

void add_falls(std::vector<Line>& lines, const Path& path, const std::function<double(double)>& function) {
  QString name = QObject::tr("SNR falls");
  for (const auto& [from, to] : snr_falls(path)) {
    Line& line = lines.emplace_back(Line{.name = std::exchange(name, {}), .colour = {229, 72, 77}, .width = 5});
    for (const double s : resampled(Curve{from, to}, 16)) line.points.append({s, function(s)});
  }
}

Line marks_line(const QString& name, const std::vector<double>& places, const std::function<double(double)>& function,
                const QColor& colour, Line::Mark mark) {
  Line line{.name = name, .colour = colour, .style = Qt::NoPen, .mark = mark};
  for (const double place : places) line.points.append({place, function(place)});
  return line;
}

Line ghost(Line line, const QString& name) {
  line.name = name;
  line.style = Qt::DashLine;
  line.width = 1;
  return line;
}

std::vector<Line> path_lines(const Schedule& schedule, const Source& source) {
  const Path& path = schedule.path;
  const std::vector<double> steps = step_positions(schedule, source);
  std::vector<Line> lines{
      part_line(QObject::tr("ᾱ data"), path, &PathPoint::alpha, colours::kAlpha),
      part_line(QObject::tr("σ̄ noise"), path, &PathPoint::sigma, colours::kSigma),
      marks_line(
          QObject::tr("steps"), steps, [&](double s) { return path.at(s).alpha; }, colours::kSchedule),
      marks_line({}, steps, [&](double s) { return path.at(s).sigma; }, colours::kSchedule)};
  add_falls(lines, path, [&](double s) { return path.at(s).alpha; });
  return lines;
}

std::vector<Line> thumbnail_lines(const Preset& preset) {
  const Schedule& schedule = preset.schedule;
  const Source source(preset.model ? preset.model->convention.value_or(Convention()) : Convention());
  Line levels{
      .colour = schedule.refined() ? colours::kRefined : colours::kSchedule, .width = 1.2, .mark = Line::Mark::Dot};
  const std::vector<double> all = step_levels(schedule, source);
  for (std::size_t i = 0; i < all.size(); ++i) levels.points.append({i / (all.size() - 1.0), all[i]});
  if (all.size() > 12) levels.mark = Line::Mark::None;
  if (schedule.path.is_linear()) return {levels};
  return {part_line({}, schedule.path, &PathPoint::alpha, colours::kAlpha),
          part_line({}, schedule.path, &PathPoint::sigma, colours::kSigma), levels};
}

double own_time(const Source& source, double level) {
  const double start = source.time(source.first_level());
  return (source.time(std::clamp(level, source.first_level(), source.last_level())) - start) /
         (source.time(source.last_level()) - start);
}

}  // namespace flowcurve::studio
