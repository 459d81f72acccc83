// For the thread sanitizer, which cannot see the lock on Qt's event queue. This tells it what that lock ensures: all
// that comes before a call is posted to an object comes before that object runs it. A suppression in its place would
// hide every race on the window's thread.
#include <QEvent>
#include <QObject>

// The linter lacks the sanitizer's header.
void tell_release(void*) asm("__tsan_release");
void tell_acquire(void*) asm("__tsan_acquire");

bool qt_invoke(QObject*, void*, Qt::ConnectionType, void*) asm("__real_" QT_INVOKE);
bool our_invoke(QObject* receiver, void* call, Qt::ConnectionType type, void* result) asm("__wrap_" QT_INVOKE);

bool our_invoke(QObject* receiver, void* call, Qt::ConnectionType type, void* result) {
  tell_release(receiver);
  return qt_invoke(receiver, call, type, result);
}

[[maybe_unused]] const bool kListening =
    QInternal::registerCallback(QInternal::EventNotifyCallback, [](void** delivery) {
      if (static_cast<QEvent*>(delivery[1])->type() == QEvent::MetaCall) tell_acquire(delivery[0]);
      return false;
    });
