#pragma once

#include <QLineEdit>
#include <filesystem>

namespace flowcurve::studio {

/// A path to type or to pick in a dialog.
class PathField : public QLineEdit {
 public:
  enum class Pick { Folder, File, NewFile };

  /// `empty` says what no path means.
  explicit PathField(const QString& empty);

  /// Adds a button. `filter` is like "Arrays (*.npy)".
  PathField* offer(Pick pick, const QString& filter = {});

  [[nodiscard]] std::filesystem::path path() const;

 private:
  void browse(Pick pick, const QString& filter);
};

}  // namespace flowcurve::studio
