#pragma once

#include <QStandardPaths>

#include "widgets/paths.h"

namespace flowcurve::studio {

/// One of the user's own folders, such as "presets". It may not exist yet.
inline QString user_folder(const QString& name) {
  return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/flowcurve/" + name;
}

inline QStringList script_suffixes() { return {"pt2", "pt", "pth", "ts", "jit", "torchscript"}; }
inline QString script_filter() { return "PyTorch networks (*." + script_suffixes().join(" *.") + ')'; }

}  // namespace flowcurve::studio
