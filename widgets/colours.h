#pragma once

#include <QColor>

namespace flowcurve::studio {

/// What things are drawn in. These read on both themes, so a drawing need not change with the theme.
namespace colours {
inline constexpr QColor kAlpha{61, 139, 253};
inline constexpr QColor kSigma{240, 140, 46};
inline constexpr QColor kSchedule{149, 117, 250};
inline constexpr QColor kTeacher{47, 179, 128};
inline constexpr QColor kUntrained{134, 140, 153};
inline constexpr QColor kRefined{226, 88, 150};
}  // namespace colours

}  // namespace flowcurve::studio
