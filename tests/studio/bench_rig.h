#pragma once

#include "app/studio/benches/bench.h"
#include "tests/studio/rig.h"

namespace flowcurve::test {

/// The window for a long job, which a shortcut opens.
class BenchRig {
 public:
  BenchRig(Rig& rig, Qt::Key key, Qt::KeyboardModifiers keys = {}) {
    rig.hand.key(key, keys);
    for (QWidget* each : QApplication::topLevelWidgets()) {
      if (auto* bench = dynamic_cast<studio::Bench*>(each); bench && bench->isVisible()) bench_ = bench;
    }
    if (!bench_ || !QTest::qWaitForWindowExposed(bench_)) qFatal("The bench did not come up.");
  }

  [[nodiscard]] studio::Job& job() const { return bench_->job(); }

  template <class Widget>
  [[nodiscard]] Widget* control(const QString& name) const {
    for (QWidget* widget : bench_->findChildren<QWidget*>()) {
      if (auto* found = dynamic_cast<Widget*>(widget); found && found->accessibleName() == name) return found;
    }
    qFatal("no control named %s", qPrintable(name));
  }
  void click(const QString& name) const {
    auto* button = control<QAbstractButton>(name);
    QTest::mouseClick(button, Qt::LeftButton, {}, {8, button->height() / 2});
  }
  template <class Widget>
  void type(const QString& name, const QString& words) const {
    auto* field = control<Widget>(name);
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, words);
    QTest::keyClick(field, Qt::Key_Return);
  }
  [[nodiscard]] QString status() const { return control<QLabel>("Status")->text(); }
  [[nodiscard]] QString complaint() const {
    const auto* banner = bench_->findChild<studio::Banner*>();
    return banner->isVisible() ? banner->notice().text : QString();
  }
  void run_to_end() const {
    click("Start");
    AWAIT(!bench_->job().running());
  }

 private:
  studio::Bench* bench_ = nullptr;
};

}  // namespace flowcurve::test
