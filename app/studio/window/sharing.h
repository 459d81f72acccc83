#pragma once

#include <filesystem>

// Pictures and films of the work. Each writes its file in the background, and reports through the session.
namespace flowcurve::studio {

class Plot;
class Session;

/// The schedule's samples at full precision. Needs a model.
void save_sheet(Session& session, const std::filesystem::path& file);

/// As a PDF or a PNG, by the file's suffix.
void save_plot(Session& session, Plot& plot, const std::filesystem::path& file);

/// The last training run: its curves, its loss and its samples beside the teacher's. Needs a run and the teacher.
void save_training_video(Session& session, const std::filesystem::path& file);

}  // namespace flowcurve::studio
