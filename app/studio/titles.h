#pragma once

#include <QStringList>

#include "core/schedule/schedule.h"

namespace flowcurve::studio {

/// In the order of SolverKind.
inline QStringList solver_titles() { return {"Euler", "Midpoint", "Heun", "iPNDM", "UniPC", "DPM-Solver++ 2M"}; }
static_assert(kSolvers.all.size() == 6, "each solver needs a title");

inline QString solver_title(SolverKind kind) { return solver_titles().at(static_cast<int>(kind)); }

/// Such as "6 × UniPC".
inline QString calls_title(int nfe, SolverKind kind) { return QString("%1 × %2").arg(nfe).arg(solver_title(kind)); }
inline QString calls_title(const Schedule& schedule) { return calls_title(schedule.nfe, schedule.solver.kind); }

}  // namespace flowcurve::studio
