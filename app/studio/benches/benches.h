#pragma once

#include <QMainWindow>
#include <functional>

namespace flowcurve::studio {

class Plot;
class Session;

using SavePlot = std::function<void(Plot&)>;

/// Adds the entries that open the windows for evaluating, fitting a network and comparing methods.
void add_benches(QMenu& menu, QMainWindow& window, Session& session, const SavePlot& save_plot);

}  // namespace flowcurve::studio
