// Shows the launcher's message in a window, when the studio itself cannot start.

#include <QApplication>
#include <QMessageBox>

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  QApplication::setWindowIcon(QIcon::fromTheme("flowcurve"));
  QMessageBox box(QMessageBox::Information, "Flowcurve", QApplication::arguments().value(1));
  box.setTextFormat(Qt::PlainText);
  box.setTextInteractionFlags(Qt::TextSelectableByMouse);
  box.exec();
}
