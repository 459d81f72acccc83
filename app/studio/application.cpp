#include "app/studio/application.h"

namespace flowcurve::studio {

bool Application::notify(QObject* receiver, QEvent* event) {
  try {
    return QApplication::notify(receiver, event);
  } catch (const std::exception& error) {
    emit exception_caught(QString::fromUtf8(error.what()));
    return true;
  }
}

}  // namespace flowcurve::studio
