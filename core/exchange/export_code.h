#pragma once

#include "core/exchange/export.h"

namespace flowcurve {

/// The plan as JSON, or inside one of the Python files of resources/templates.
Export export_code(const Preset& preset, const Source& source, const ExportOptions& options);

}  // namespace flowcurve
