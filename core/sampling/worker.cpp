#include "core/sampling/worker.h"

#include <unistd.h>

#include <tuple>
#include <utility>

namespace flowcurve {

Worker::Worker(int niceness)
    : thread_([this, niceness](const std::stop_token& closing) {
        // On Linux this is the thread's own niceness, not the process's.
        std::ignore = nice(niceness);
        serve(closing);
      }) {}

Worker::~Worker() { replace({}); }

void Worker::replace(Task task) {
  const std::scoped_lock lock(mutex_);
  newest_.request_stop();
  newest_ = {};
  waiting_ = std::move(task);
  wake_.notify_one();
}

void Worker::stop() {
  const std::scoped_lock lock(mutex_);
  newest_.request_stop();
}

void Worker::serve(const std::stop_token& closing) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!wake_.wait(lock, closing, [&] { return static_cast<bool>(waiting_); })) return;
    const Task task = std::exchange(waiting_, {});
    const std::stop_token unwanted = newest_.get_token();
    lock.unlock();
    task(unwanted);
  }
}

}  // namespace flowcurve
