#pragma once

#include <QTemporaryDir>
#include <QTest>
#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/schedule/bezier.h"

#define VERIFY_NEAR(value, expected, tolerance)           \
  QVERIFY2(std::abs((value) - (expected)) <= (tolerance), \
           flowcurve::text(#value " is ", (value), ", not ", (expected)).c_str())

#define VERIFY_BELOW(value, limit) \
  QVERIFY2((value) < (limit), flowcurve::text((value), " is not below ", (limit)).c_str())

/// The statement throws an InputError of one line, with the phrase in it.
#define VERIFY_REFUSED(statement, phrase)                                                                            \
  do {                                                                                                               \
    const std::string message = flowcurve::test::refusal([&] { static_cast<void>(statement); });                     \
    QVERIFY2(message.find(phrase) != std::string::npos && message.find('\n') == std::string::npos, message.c_str()); \
  } while (false)

namespace flowcurve::test {

template <class Work>
std::string refusal(const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

/// NaN if any difference is.
template <class A, class B>
double largest_difference(const A& a, const B& b) {
  double largest = a.size() == b.size() ? 0 : NAN;
  for (std::size_t i = 0; i < a.size() && !std::isnan(largest); ++i)
    largest = std::max<double>(std::abs(a[i] - b[i]), largest);
  return largest;
}

/// Control points in order from `from` to `to`. A larger `unevenness` spreads their gaps over more orders of magnitude.
inline Curve random_curve(std::mt19937& random, int degree, double from, double to, double unevenness = 0.5) {
  Curve curve{0};
  for (int i = 0; i < degree; ++i) curve.push_back(curve.back() + std::lognormal_distribution<>(0, unevenness)(random));
  const double total = curve.back();
  for (double& point : curve) point = std::lerp(from, to, point / total);
  return curve;
}

class Scratch {
 public:
  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return std::filesystem::path(folder_.path().toStdString()) / name;
  }
  [[nodiscard]] std::filesystem::path with(const std::string& name, std::string_view content) const {
    write_file(*this / name, content);
    return *this / name;
  }

 private:
  QTemporaryDir folder_;
};

}  // namespace flowcurve::test
