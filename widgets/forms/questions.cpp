#include "widgets/forms/questions.h"

#include <QFileInfo>
#include <QPushButton>

#include "core/base/outputs.h"
#include "widgets/forms/file_dialogs.h"

namespace flowcurve::studio {

bool ask(QWidget* parent, QMessageBox::Icon icon, const QString& title, const QString& text, const QString& action) {
  QMessageBox box(icon, title, text, action.isEmpty() ? QMessageBox::Ok : QMessageBox::Cancel, parent);
  box.setTextFormat(Qt::PlainText);
  QPushButton* yes = action.isEmpty() ? nullptr : box.addButton(action, QMessageBox::AcceptRole);
  // A stray Enter must not get past a warning.
  if (yes && icon == QMessageBox::Warning) box.setDefaultButton(QMessageBox::Cancel);
  box.exec();
  return yes && box.clickedButton() == yes;
}

std::optional<std::filesystem::path> save_as(QWidget* parent, const QString& suggested_name, std::string_view bytes) {
  const QFileInfo name(suggested_name);
  std::filesystem::path file = ask_where(parent, QObject::tr("Save as"), name.completeBaseName(),
                                         {QString("%1 (*.%2)").arg(name.suffix().toUpper(), name.suffix())});
  if (file.empty()) return std::nullopt;
  try {
    write_output(file, bytes);
    return file;
  } catch (const std::exception& error) {
    ask(parent, QMessageBox::Warning, QObject::tr("Not saved"), error.what());
    return std::nullopt;
  }
}

}  // namespace flowcurve::studio
