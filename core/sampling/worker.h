#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace flowcurve {

/// One long-lived thread on which one task runs and at most one waits.
class Worker {
 public:
  /// It must not throw. Its token says that it is no longer wanted, and it may finish all the same.
  using Task = std::function<void(const std::stop_token&)>;

  /// The thread, and those that it starts, run `niceness` below the caller.
  explicit Worker(int niceness);
  /// Asks the running task to stop, and waits for it.
  ~Worker();

  /// Takes the place of the waiting task, and asks the running one to stop.
  void replace(Task task);
  /// Asks the running task to stop, and the waiting one as it starts.
  void stop();

 private:
  void serve(const std::stop_token& closing);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  Task waiting_;
  std::stop_source newest_;
  std::jthread thread_;
};

}  // namespace flowcurve
