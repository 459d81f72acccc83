#pragma once

#include "core/training/parameters.h"

namespace flowcurve {

Matrix central_differences(const std::function<Vector(const Vector&)>& function, const Vector& at);

/// The Jacobian of the program's table, by central differences. Compiling takes microseconds and runs in doubles,
/// so this is exact to far below the network's float32, and no solver needs a derivative of its own.
Matrix table_jacobian(const std::function<Plan(const Vector&)>& plan, const Vector& at, const Source& source);

}  // namespace flowcurve
