#include "app/studio/session/job.h"

#include <cmath>

namespace flowcurve::studio {

void Job::start(const QString& title, Work work) {
  const auto post = [this, number = ++newest_](Then then) {
    QMetaObject::invokeMethod(
        this,
        [this, number, then = std::move(then)] {
          if (number == newest_) then();
        },
        Qt::QueuedConnection);
  };
  worker_.replace([this, post, work = std::move(work)](const std::stop_token& stop) {
    double shown = -1;
    const auto progress = [&](double fraction) {
      if (std::abs(fraction - shown) >= 0.005) post([this, fraction = shown = fraction] { emit advanced(fraction); });
    };
    post([this, then = attempt(work, {{stop, progress}, post})] {
      running_ = false;
      emit ended();
      if (then) then();
    });
  });
  running_ = true;
  emit began(title);
}

Job::Then Job::attempt(const Work& work, const Link& link) {
  try {
    link.watch.check();
    return work(link);
  } catch (const Cancelled&) {
    return [this] { emit cancelled(); };
  } catch (const std::bad_alloc&) {
    return [this] { emit failed(tr("Out of memory."), false); };
  } catch (const std::exception& error) {
    const bool bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
    return [this, why = QString::fromUtf8(error.what()), bad_input] { emit failed(why, bad_input); };
  }
}

void Job::drop() {
  ++newest_;
  worker_.replace({});
  if (std::exchange(running_, false)) emit ended();
}

}  // namespace flowcurve::studio
