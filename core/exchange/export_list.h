#pragma once

#include "core/exchange/export.h"

namespace flowcurve {

/// Compiles what the receiver would do with the list, and throws Unfit unless that is the schedule's own plan.
Export export_list(const Schedule& schedule, const ModelRecord& made_for, const Source& source,
                   const ExportOptions& options);

/// For a plain list that `export_list` refuses: its numbers as the receiver takes them, with a note for each
/// difference.
Export export_under_receiver_rules(const Schedule& schedule, const ModelRecord& made_for, const Source& source,
                                   const ExportOptions& options);

/// The schedule's steps under the receiver's own rules.
Schedule nearest_list(const Schedule& schedule, const Source& source, Format format);

}  // namespace flowcurve
