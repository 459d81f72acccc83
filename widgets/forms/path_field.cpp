#include "widgets/forms/path_field.h"

#include <QAction>
#include <QDir>

#include "widgets/forms/file_dialogs.h"
#include "widgets/paths.h"
#include "widgets/theme.h"

namespace flowcurve::studio {

PathField::PathField(const QString& empty) {
  setPlaceholderText(empty);
  setStyleSheet("QLineEdit:disabled { background: transparent; }");
}

PathField* PathField::offer(Pick pick, const QString& filter) {
  const bool folder = pick == Pick::Folder;
  auto* action = new QAction(icon(folder               ? "open"
                                  : pick == Pick::File ? "file"
                                                       : "save"),
                             folder ? tr("Choose a folder") : tr("Choose a file"), this);
  addAction(action, TrailingPosition);
  connect(action, &QAction::triggered, this, [this, pick, filter] { browse(pick, filter); });
  return this;
}

std::filesystem::path PathField::path() const {
  return to_path(text().startsWith("~/") ? QDir::homePath() + text().mid(1) : text());
}

void PathField::browse(Pick pick, const QString& filter) {
  const QString title = accessibleName();
  const std::filesystem::path chosen = pick == Pick::Folder ? ask_folder(this, title)
                                       : pick == Pick::File ? ask_which(this, title, filter)
                                                            : ask_where(this, title, tr("network"), {filter}, false);
  if (!chosen.empty()) setText(from_path(chosen));
}

}  // namespace flowcurve::studio
