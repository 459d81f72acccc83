#pragma once

#include <QObject>

#include "core/base/watch.h"
#include "core/sampling/worker.h"

namespace flowcurve::studio {

/// Work of one kind, off the window's thread. Starting it again supersedes the last, of which no more is heard.
class Job : public QObject {
  Q_OBJECT

 public:
  /// To be run on the window's thread, if the work is still wanted by then.
  using Then = std::function<void()>;
  struct Link {
    Watch watch;
    std::function<void(Then)> post;
  };
  /// Runs on the job's thread, so it must capture by value all that it reads.
  using Work = std::function<Then(const Link&)>;

  void start(const QString& title, Work work);
  /// Asks the work to stop, and still takes what it returns.
  void stop() { worker_.stop(); }
  /// Asks the work to stop, and forgets it.
  void drop();
  [[nodiscard]] bool running() const { return running_; }

 signals:
  void began(const QString& title);
  void advanced(double fraction);
  /// However it went.
  void ended();
  void cancelled();
  void failed(const QString& why, bool bad_input);

 private:
  Then attempt(const Work& work, const Link& link);

  std::uint64_t newest_ = 0;
  bool running_ = false;
  Worker worker_{10};
};

}  // namespace flowcurve::studio
