#pragma once

#include "core/exchange/preset.h"
#include "widgets/plots/line.h"

// A schedule as lines to plot.
namespace flowcurve::studio {

Line curve_line(const QString& name, const Curve& curve, const QColor& colour);
/// ᾱ or σ̄ of a path of any form.
Line part_line(const QString& name, const Path& path, double PathPoint::* part, const QColor& colour);
/// Adds the stretches of `function` over which the path's SNR falls, if there are any.
void add_falls(std::vector<Line>& lines, const Path& path, const std::function<double(double)>& function);
/// Marks on a function at the given places.
Line marks_line(const QString& name, const std::vector<double>& places, const std::function<double(double)>& function,
                const QColor& colour, Line::Mark mark = Line::Mark::Diamond);
/// Thin and dashed, and outside the legend unless it has a name.
Line ghost(Line line, const QString& name = {});

/// ᾱ and σ̄ with the solver's steps on them.
std::vector<Line> path_lines(const Schedule& schedule, const Source& source);

/// What tells a schedule from others at a glance: its path, and where its steps fall.
std::vector<Line> thumbnail_lines(const Preset& preset);

/// The model's own time at a level, from 0 where it starts to 1 where it ends.
double own_time(const Source& source, double level);

}  // namespace flowcurve::studio
