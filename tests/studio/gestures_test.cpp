#include <QDoubleSpinBox>
#include <QTableWidget>
#include <ranges>

#include "app/studio/session/recovery.h"
#include "core/schedule/compile.h"
#include "tests/studio/rig.h"
#include "tests/support/script_models.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

/// Works whichever controls are in sight, at random. It backs out of every dialog and menu that this opens.
class Monkey {
 public:
  Monkey(Rig& rig, std::vector<fs::path> models, unsigned seed) : rig_(rig), models_(std::move(models)), random_(seed) {
    QObject::connect(&backing_out_, &QTimer::timeout, [this] { close_others(); });
    backing_out_.start(20);
  }

  void act() {
    const std::array<std::pair<double, void (Monkey::*)()>, 12> gestures{{{22, &Monkey::drag_point},
                                                                          {10, &Monkey::use_editor_keys},
                                                                          {7, &Monkey::open_tab},
                                                                          {11, &Monkey::type_number},
                                                                          {8, &Monkey::choose},
                                                                          {4, &Monkey::click_item},
                                                                          {4, &Monkey::type_in_table},
                                                                          {8, &Monkey::press_button},
                                                                          {7, &Monkey::look_around},
                                                                          {9, &Monkey::use_shortcut},
                                                                          {9, &Monkey::train},
                                                                          {1, &Monkey::open_model}}};
    const auto shares = std::views::keys(gestures);
    try {
      (this->*gestures.at(std::discrete_distribution<>(shares.begin(), shares.end())(random_)).second)();
    } catch (const NoneInSight&) {
      open_tab();
    }
    close_others();
    if (!rig_.window.isActiveWindow()) QVERIFY(show_active(rig_.window));
  }

 private:
  struct NoneInSight : std::exception {};

  int below(auto limit) { return static_cast<int>(random_() % limit); }
  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }
  QPointF place_in(const QWidget& widget) { return QPoint{below(widget.width()), below(widget.height())}; }
  Qt::KeyboardModifiers modifiers() {
    return one_of({Qt::NoModifier, Qt::NoModifier, Qt::ShiftModifier, Qt::ControlModifier});
  }

  template <class Widget>
  Widget* any() {
    QList<Widget*> all = rig_.window.findChildren<Widget*>();
    all.removeIf([&](const Widget* each) {
      const QWidget* top = rig_.window.childAt(each->mapTo(&rig_.window, each->rect().center()));
      return !each->isEnabled() || !each->isAncestorOf(top);
    });
    if (all.empty()) throw NoneInSight();
    return all[below(all.size())];
  }

  void close_others() {
    for (QWidget* other : QApplication::topLevelWidgets()) {
      if (other != &rig_.window && other->isVisible()) other->close();
    }
  }

  void drag_point() {
    auto* editor = any<PointEditor>();
    const int series = below(editor->points().size());
    const Hand hand(*editor);
    QPointF from = editor->pixel({series, below(editor->points()[series].values.size())});
    if (below(8) == 0 || !editor->rect().contains(from.toPoint())) from = place_in(*editor);
    const QPointF to = from + (place_in(*editor) - from) * one_of({0.02, 0.1, 0.3, 1.0});
    hand.pull(from, to - from, modifiers());
    // Now and then something else happens while the point is held.
    if (const int upset = below(24); upset < 5) {
      if (upset == 0) hand.key(Qt::Key_Escape);
      if (upset == 1) hand.wheel(to, below(7) - 3);
      if (upset == 2) use_shortcut();
      if (upset == 3) train();
      if (upset == 4) QTest::qWait(20);
      hand.move(to + QPointF(3, -5));
    }
    hand.release(to);
  }

  void use_editor_keys() {
    any<PointEditor>()->setFocus();
    if (below(4) == 0) return rig_.hand.key(one_of({Qt::Key_A, Qt::Key_C, Qt::Key_V}), Qt::ControlModifier);
    rig_.hand.key(
        one_of({Qt::Key_Left, Qt::Key_Right, Qt::Key_PageDown, Qt::Key_End, Qt::Key_BracketRight, Qt::Key_F}));
    const Qt::Key nudge = one_of({Qt::Key_Up, Qt::Key_Down});
    rig_.hand.key(nudge, modifiers());
  }

  void open_tab() {
    auto* tabs = any<QTabBar>();
    Hand(*tabs).click(tabs->tabRect(below(tabs->count())).center());
  }

  QString number() {
    return one_of<QString>({QString::number(below(14)), QString::number(below(14)),
                            QString::number(below(1001) / 1000.0),
                            one_of<QString>({"-1", "0", "1", "40", "750", "1e-9", "1e300", "nan", "x"})});
  }

  void type_number() {
    auto* box = any<QAbstractSpinBox>();
    box->setFocus();
    below(3) == 0 ? rig_.hand.key(one_of({Qt::Key_Up, Qt::Key_Down})) : rig_.hand.type(number());
  }

  void choose() {
    any<QComboBox>()->setFocus();
    rig_.hand.key(one_of({Qt::Key_Up, Qt::Key_Down, Qt::Key_Down, Qt::Key_Home, Qt::Key_End}));
  }

  void click_item() {
    const auto* list = any<QListWidget>();
    const Hand hand(*list->viewport());
    if (list->accessibleName() == "Preset library") hand.wheel({5, 5}, below(13) - 6);
    hand.click(place_in(*list->viewport()));
  }

  void type_in_table() {
    const auto* table = any<QTableWidget>();
    Hand(*table->viewport()).click(place_in(*table->viewport()));
    rig_.hand.key(Qt::Key_F2);
    rig_.hand.type(number());
  }

  void press_button() { Hand(*any<QAbstractButton>()).click(); }

  void look_around() {
    QWidget& view = below(2) == 0 ? static_cast<QWidget&>(rig_.viewport()) : *any<Plot>();
    const Hand hand(view);
    const QPointF from = place_in(view);
    hand.wheel(from, below(9) - 4);
    hand.drag(from, place_in(view) - from, {}, &view == &rig_.viewport() ? Qt::LeftButton : Qt::MiddleButton);
    hand.key(one_of({Qt::Key_F, Qt::Key_F, Qt::Key_1, Qt::Key_Comma, Qt::Key_Period, Qt::Key_T}));
  }

  void use_shortcut() {
    if (below(10) == 0) return rig_.hand.key(Qt::Key_R);
    rig_.hand.key(one_of({Qt::Key_Z, Qt::Key_Z, Qt::Key_Z, Qt::Key_Y, Qt::Key_Y, Qt::Key_0, Qt::Key_S, Qt::Key_1,
                          Qt::Key_2, Qt::Key_3}),
                  Qt::ControlModifier);
  }

  /// Gives a run a moment, so that later gestures meet it at any stage.
  void train() {
    rig_.hand.key(one_of({Qt::Key_F5, Qt::Key_F5, Qt::Key_F5, Qt::Key_F6, Qt::Key_F7}));
    const std::size_t enough = rig_.session.trainer.updates().size() + below(24);
    const Trainer& trainer = rig_.session.trainer;
    std::ignore = QTest::qWaitFor(
        [&] { return trainer.state() != Trainer::State::Running || trainer.updates().size() >= enough; }, 300);
  }

  void open_model() { rig_.session.open_model(models_[below(models_.size())]); }

  Rig& rig_;
  std::vector<fs::path> models_;
  std::mt19937 random_;
  QTimer backing_out_;
};

/// The window remembers the settings of a solver or a spacing that was chosen before, and a file does not.
Schedule without_unused(Schedule schedule) {
  if (!schedule.solver.has_order()) schedule.solver.order = Solver().order;
  if (schedule.solver.kind != SolverKind::Unipc) schedule.solver.variant = Solver().variant;
  if (schedule.steps.kind != Spacing::Karras) schedule.steps.rho = Steps().rho;
  if (schedule.steps.kind != Spacing::Shifted) schedule.steps.shift = Steps().shift;
  return schedule;
}

bool at_work(Session& session) {
  return session.previewer.stale() || session.previewer.teacher().running() || session.trainer.job().running() ||
         session.pinboard.job().running() || session.slopes.job().running() || session.loading.running();
}

}  // namespace

class GesturesTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { isolate(); }

  void random_gestures_keep_the_work_valid_and_undo_to_the_start() {
    const Scratch scratch;
    write_script(scratch / "tints.pt", tinted_pictures());
    write_preset(scratch / "start.json", {.name = "start", .schedule = {.nfe = 5}});
    Rig rig;
    const Recovery recovery(rig.session);
    rig.window.files().open(scratch / "start.json");
    const Preset start = rig.document.preset();
    const fs::path flow = bundled_model("mixture-velocity");
    const fs::path diffusion = TEST_DATA "/models/mixture-noise.pt";
    Monkey monkey(rig, {flow, flow, flow, diffusion, diffusion, scratch / "tints.pt"}, setting("FLOWCURVE_SEED", 7));
    const int count = setting("FLOWCURVE_GESTURES", 200);
    int busy = 0;
    int training = 0;
    for (int action = 0; action < count; ++action) {
      busy += at_work(rig.session) ? 1 : 0;
      training += rig.document.training() ? 1 : 0;
      monkey.act();
      QVERIFY(!rig.document.dragging());
      QVERIFY(compile(rig.schedule(), rig.document.source()) == rig.document.plan());
      const std::string saved = format_preset(rig.document.preset());
      QVERIFY2(parse_preset(saved).schedule == without_unused(rig.document.preset().schedule), saved.c_str());
      // Each pin is scored after every edit.
      if (rig.session.pinboard.pins().size() > 4) rig.session.pinboard.remove(0);
    }
    rig.hand.key(Qt::Key_F7);
    AWAIT(rig.session.trainer.state() == Trainer::State::Idle);
    const QUndoStack& history = rig.document.history();
    const int steps = history.index();
    qInfo("%d gestures: %d while a job ran, %d of them during training; %d steps to undo", count, busy, training,
          steps);
    QVERIFY(steps > count / 10 && busy > 0 && training > 0);

    const Preset end = rig.document.preset();
    rig.viewport().setFocus();
    for (int step = 0; step < steps; ++step) rig.undo();
    QVERIFY(rig.document.preset() == start && !history.canUndo());
    for (int step = 0; step < steps; ++step) rig.hand.key(Qt::Key_Y, Qt::ControlModifier);
    QVERIFY(rig.document.preset() == end);
  }
};

QTEST_MAIN(GesturesTest)
#include "gestures_test.moc"
