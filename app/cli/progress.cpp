#include "app/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>

namespace flowcurve::cli {
namespace {

constexpr int kWidth = 28;
constexpr std::string_view kClearLine = "\r\033[K";
std::atomic<bool> interrupted = false;

void on_interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

Progress::Progress() {
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
  // A signal handler may not touch a stop source.
  listener_ = std::jthread([this](const std::stop_token& over) {
    while (!over.stop_requested() && !interrupted) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (interrupted) stop_.request_stop();
  });
}

Progress::~Progress() {
  if (drawn_at_ > 0) std::cerr << kClearLine;
}

void Progress::show(double fraction, const std::string& label) {
  const double now = clock_.seconds();
  if (isatty(STDERR_FILENO) == 0 || now - drawn_at_ < 0.1) return;
  drawn_at_ = now;
  const int filled = std::clamp(static_cast<int>(fraction * kWidth), 0, kWidth);
  std::cerr << kClearLine << '[' << std::string(filled, '#') << std::string(kWidth - filled, '.') << "] " << label;
  if (fraction > 0.05) std::cerr << ", " << static_cast<int>(now * (1 - fraction) / fraction + 1) << " s left";
}

Watch Progress::watch(const std::string& label) {
  return {stop(), [this, label](double fraction) { show(fraction, label); }};
}

}  // namespace flowcurve::cli
