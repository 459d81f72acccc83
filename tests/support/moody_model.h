#pragma once

#include "tests/support/script_models.h"

// A small flow that a test can hold up or spoil in the middle of any job.
namespace flowcurve::test {

enum class Mood { Well, Throws, NotANumber, WrongShape, OutOfMemory, Held };

ScriptSource moody_flow();

/// From the call after the next `calls` on, on any thread. A held call goes on at the next change.
void set_mood(Mood mood, int calls = 0);
/// Whether a call has met the mood that was set last.
bool mood_was_met();

}  // namespace flowcurve::test
