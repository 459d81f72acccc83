#include "widgets/forms/file_dialogs.h"

#include <QChildEvent>
#include <QFileDialog>
#include <QMessageBox>
#include <QRegularExpression>
#include <QSettings>

#include "widgets/paths.h"

namespace flowcurve::studio {
namespace {

class FileDialog : public QFileDialog {
 public:
  FileDialog(QWidget* parent, const QString& title, const QString& filters = {})
      : QFileDialog(parent, title, QSettings().value("folder", QDir::currentPath()).toString(), filters) {}

  std::filesystem::path choose() {
    if (exec() != QDialog::Accepted) return {};
    const QString file = selectedFiles().front();
    QSettings().setValue("folder", QFileInfo(file).absolutePath());
    return to_path(file);
  }

 private:
  /// Qt's own questions quote the file's name, and would read it as markup.
  void childEvent(QChildEvent* event) override {
    if (auto* box = event->polished() ? qobject_cast<QMessageBox*>(event->child()) : nullptr)
      box->setTextFormat(Qt::PlainText);
    QFileDialog::childEvent(event);
  }
};

}  // namespace

std::filesystem::path ask_which(QWidget* parent, const QString& title, const QString& filter) {
  FileDialog dialog(parent, title, filter + QObject::tr(";;All files (*)"));
  dialog.setFileMode(QFileDialog::ExistingFile);
  return dialog.choose();
}

std::filesystem::path ask_folder(QWidget* parent, const QString& title) {
  FileDialog dialog(parent, title);
  dialog.setFileMode(QFileDialog::Directory);
  dialog.setOption(QFileDialog::ShowDirsOnly);
  return dialog.choose();
}

std::filesystem::path ask_where(QWidget* parent, const QString& title, const QString& suggestion,
                                const QStringList& filters, bool replaces) {
  static const QRegularExpression unsafe(R"([^\w.]+)", QRegularExpression::UseUnicodePropertiesOption);
  FileDialog dialog(parent, title, filters.join(";;"));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setOption(QFileDialog::DontConfirmOverwrite, !replaces);
  // The dialog adds the suffix itself, so that it also asks before replacing that file.
  const auto follow_filter = [&](const QString& filter) {
    dialog.setDefaultSuffix(filter.section("*.", 1).chopped(1));
  };
  QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog, follow_filter);
  follow_filter(filters.front());
  dialog.selectFile(QString(suggestion).replace(unsafe, "-").left(80) + "." + dialog.defaultSuffix());
  return dialog.choose();
}

}  // namespace flowcurve::studio
