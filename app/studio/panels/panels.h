#pragma once

class QWidget;

// Each panel shows one side of the session, and turns what the user does there into calls on it.
namespace flowcurve::studio {

class Session;

QWidget* samples_panel(Session& session);
QWidget* family_panel(Session& session);
QWidget* settings_panel(Session& session);
QWidget* training_settings(Session& session);
QWidget* run_settings_button(Session& session);
QWidget* library_panel(Session& session);

QWidget* path_panel(Session& session);
QWidget* pace_panel(Session& session);
QWidget* steps_panel(Session& session);
QWidget* table_panel(Session& session);
QWidget* induced_panel(Session& session);

QWidget* training_panel(Session& session);
QWidget* refinement_panel(Session& session);
QWidget* drift_panel(Session& session);
QWidget* compare_panel(Session& session);

}  // namespace flowcurve::studio
