#pragma once

#include <QDir>
#include <QLockFile>

#include "app/studio/session/session.h"

namespace flowcurve::studio {

/// Keeps a copy of unsaved work, a training run's best included, until the studio closes in good order. Each studio
/// has a folder for it and holds a lock beside that, so a folder whose lock can be taken was left by one that died.
class Recovery : public QObject {
 public:
  explicit Recovery(Session& session);
  ~Recovery() override;

  /// Puts the newest such copy into the document, as unsaved work; given a preset's file, only a copy of that one.
  /// If it found one, returns the model that was in use, which may be none.
  std::optional<std::filesystem::path> restore(const std::filesystem::path& preset = {});

 private:
  void write();

  Session& session_;
  QDir folder_;
  std::unique_ptr<QLockFile> lock_;  ///< From the first copy on.
  bool failing_ = false;
};

}  // namespace flowcurve::studio
