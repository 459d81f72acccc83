#pragma once

#include <QStringList>
#include <filesystem>

class QWidget;

// Each starts in the folder that was last used, and gives an empty path if the user cancels. A filter is like
// "PNG image (*.png)".
namespace flowcurve::studio {

std::filesystem::path ask_which(QWidget* parent, const QString& title, const QString& filter);
std::filesystem::path ask_folder(QWidget* parent, const QString& title);

/// A file to write. Unless `replaces`, nothing is written yet, and the user is not asked about a file that exists.
std::filesystem::path ask_where(QWidget* parent, const QString& title, const QString& suggestion,
                                const QStringList& filters, bool replaces = true);

}  // namespace flowcurve::studio
