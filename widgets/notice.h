#pragma once

#include <QString>
#include <functional>

namespace flowcurve::studio {

struct Notice {
  QString text;  ///< Never taken for markup.
  bool failure = false;
  QString remedy;  ///< The caption of a button, if there is something to do about it.
  std::function<void()> act;
};

}  // namespace flowcurve::studio
