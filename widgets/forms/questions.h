#pragma once

#include <QMessageBox>
#include <filesystem>
#include <optional>
#include <string_view>

namespace flowcurve::studio {

/// Shows plain text. With an `action`, offers that and Cancel, and returns whether the action was chosen.
bool ask(QWidget* parent, QMessageBox::Icon icon, const QString& title, const QString& text,
         const QString& action = {});

/// Asks where, and writes atomically. A failure is shown; the file is returned only if it was written.
std::optional<std::filesystem::path> save_as(QWidget* parent, const QString& suggested_name, std::string_view bytes);

}  // namespace flowcurve::studio
