#include "tests/support/moody_model.h"

#include <torch/csrc/jit/runtime/operator.h>

#include <condition_variable>
#include <mutex>

namespace flowcurve::test {
namespace {

std::mutex mutex;
std::condition_variable changed;
Mood coming = Mood::Well;
int calls_left = 0;
bool met = false;

std::int64_t mood_of_call() {
  std::unique_lock lock(mutex);
  if (calls_left-- > 0) return 0;
  met = true;
  changed.wait(lock, [] { return coming != Mood::Held; });
  return static_cast<std::int64_t>(coming);
}

}  // namespace

ScriptSource moody_flow() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    torch::jit::registerOperator({"aten::test_mood() -> int",
                                  [](torch::jit::Stack& stack) { stack.emplace_back(mood_of_call()); },
                                  c10::AliasAnalysisKind::CONSERVATIVE});
  });
  return {R"(def forward(self, x: Tensor, t: Tensor):
  mood = torch.test_mood()
  assert mood != 1, "out of sorts"
  v = (torch.tanh(2 * x + self.w) * 2 - x) * (0.5 + t.unsqueeze(1))
  if mood == 2:
    v = v + torch.sqrt(-1 - v * v)
  if mood == 3:
    v = torch.cat([v, v], 1)
  if mood == 4:
    v = v + torch.ones([mood * 1000000000000000])[0]
  return v
)",
          R"({"format": 1, "shape": [2], "view": "scatter", "predicts": "velocity", "path": {"kind": "linear"}})",
          {{"w", {2}}}};
}

void set_mood(Mood mood, int calls) {
  const std::scoped_lock lock(mutex);
  coming = mood;
  calls_left = calls;
  met = false;
  changed.notify_all();
}

bool mood_was_met() {
  const std::scoped_lock lock(mutex);
  return met;
}

}  // namespace flowcurve::test
