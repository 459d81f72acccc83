#include "widgets/plots/point_editor.h"

#include <QClipboard>
#include <QSignalSpy>

#include "core/schedule/bezier.h"
#include "tests/support/checks.h"
#include "tests/support/hand.h"
#include "widgets/theme.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using test::Hand;

class PointEditorTest : public QObject {
  Q_OBJECT

  static constexpr PointEditor::Point kPoint{0, 3};
  std::unique_ptr<PointEditor> editor_;
  std::vector<Handles> kept_;
  QStringList story_;

  [[nodiscard]] Hand hand() const { return Hand(*editor_); }
  [[nodiscard]] QPointF at(int index = kPoint.index) const { return editor_->pixel({0, index}); }
  [[nodiscard]] double value(int index = kPoint.index) const { return editor_->value({0, index}); }
  [[nodiscard]] double rise(double pixels) const {
    return editor_->to_value({0, -pixels}).y() - editor_->to_value({}).y();
  }

 private slots:
  void initTestCase() { apply_theme(Theme::Dark); }

  /// The editor under an owner that does all that it asks.
  void init() {
    editor_ = std::make_unique<PointEditor>("Test");
    kept_ = {{"up", Qt::blue, elevated({0, 1}, 10)}, {"down", Qt::red, elevated({1, 0}, 10)}};
    story_.clear();
    const auto show = [this](int series, const std::vector<double>& values) {
      auto shown = kept_;
      shown[series].values = values;
      editor_->show_points(shown);
    };
    connect(editor_.get(), &PointEditor::moved, show);
    connect(editor_.get(), &PointEditor::entered, show);
    connect(editor_.get(), &PointEditor::released, [this] {
      story_.append("released");
      kept_ = editor_->points();
    });
    connect(editor_.get(), &PointEditor::abandoned, [this] {
      story_.append("abandoned");
      editor_->show_points(kept_);
    });
    editor_->set_axes({"s", std::pair(0.0, 1.0)}, {"y", std::pair(0.0, 1.0)});
    editor_->show_points(kept_);
    editor_->resize(700, 500);
    QVERIFY(test::show_active(*editor_));
    editor_->setFocus();
  }

  void a_point_is_grabbed_within_ten_pixels_and_does_not_jump() {
    hand().move(at() + QPointF(0, 12));
    QCOMPARE(editor_->cursor().shape(), Qt::ArrowCursor);
    const QImage plain = editor_->grab().toImage();
    hand().move(at() + QPointF(0, 8));
    QCOMPARE(editor_->cursor().shape(), Qt::OpenHandCursor);
    QTRY_VERIFY(editor_->grab().toImage() != plain);
    hand().drag(at() + QPointF(0, 8), {30, -20});
    VERIFY_NEAR(value(), 0.3 + rise(20), 1e-9);
    QCOMPARE(story_, QStringList{"released"});
  }

  void a_shaky_click_chooses_and_moves_nothing() {
    hand().drag(at(), {1, 2});
    QCOMPARE(editor_->active(), std::optional(kPoint));
    QCOMPARE(value(), 0.3);
    QCOMPARE(story_, QStringList{"abandoned"});
  }

  void escape_or_coming_back_restores_the_start() {
    const QPointF start = at();
    hand().pull(start, {0, -100});
    QVERIFY(value(4) > 0.45);
    hand().key(Qt::Key_Escape);
    hand().release(start);
    QCOMPARE(value(4), 0.4);
    hand().pull(start, {0, -100});
    hand().move(start);
    hand().release(start);
    QCOMPARE(story_, QStringList({"abandoned", "abandoned"}));
  }

  void shift_is_fine_and_control_snaps() {
    hand().drag(at(), {0, -100}, Qt::ShiftModifier);
    VERIFY_NEAR(value(), 0.3 + rise(10), 1e-9);
    hand().drag(at(), {0, -50}, Qt::ControlModifier);
    VERIFY_NEAR(value(), 0.45, 1e-9);
  }

  void order_is_kept_and_the_axes_hold_still() {
    const QPointF corner = editor_->to_pixel({1, 1});
    hand().drag(at(), {0, -2000});
    QCOMPARE(value(), 1.0);
    QVERIFY(std::ranges::is_sorted(editor_->points()[0].values));
    QCOMPARE(editor_->to_pixel({1, 1}), corner);
  }

  void a_box_and_toggles_choose_points_that_move_together() {
    hand().drag(at(1) + QPointF(-20, 15), at(3) - at(1) + QPointF(40, -30));
    QCOMPARE(editor_->chosen(), std::set({1, 2, 3}));
    hand().click(at(1), Qt::ControlModifier);
    hand().click(at(8), Qt::ControlModifier);
    QCOMPARE(editor_->chosen(), std::set({2, 3, 8}));
    hand().drag(at(), {0, -10});
    VERIFY_NEAR(value(8), 0.8 + rise(10), 1e-9);
    QCOMPARE(value(1), 0.1);
    hand().click({350, 60});
    QVERIFY(editor_->chosen().empty());
  }

  void the_wheel_sizes_a_soft_drag() {
    const QPointF start = at();
    hand().pull(start, {0, -20});
    QCOMPARE(value(2), 0.2);
    hand().wheel(start, 6);
    QVERIFY(value(2) > 0.21 && value(2) - 0.2 < value() - 0.3);
    QCOMPARE(value(8), 0.8);
    hand().release(start);
  }

  void arrows_choose_and_nudge() {
    hand().key(Qt::Key_Right);
    hand().key(Qt::Key_Left);
    QCOMPARE(editor_->active()->index, 4);
    hand().key(Qt::Key_Up);
    hand().key(Qt::Key_Down, Qt::ShiftModifier);
    VERIFY_NEAR(value(4), 0.409, 1e-9);
    QCOMPARE(story_, QStringList({"released", "released"}));
    hand().key(Qt::Key_PageDown);
    QCOMPARE(editor_->active()->series, 1);
    hand().key(Qt::Key_A, Qt::ControlModifier);
    QCOMPARE(editor_->chosen().size(), 9U);
  }

  void a_curve_is_copied_and_pasted_exactly() {
    hand().drag(at(), {0, -33});
    const std::vector<double> copied = editor_->points()[0].values;
    hand().key(Qt::Key_C, Qt::ControlModifier);
    hand().drag(at(), {0, 50});
    hand().key(Qt::Key_V, Qt::ControlModifier);
    QVERIFY(editor_->points()[0].values == copied);
    const QSignalSpy refused(editor_.get(), &PointEditor::refused);
    QApplication::clipboard()->setText("0, half, 1");
    hand().key(Qt::Key_V, Qt::ControlModifier);
    QCOMPARE(refused.size(), 1);
  }

  void the_view_zooms_about_the_cursor_pans_and_fits() {
    const QPointF cursor(200, 150);
    const QPointF under = editor_->to_value(cursor);
    const QPointF fitted = at();
    hand().wheel(cursor, 3);
    VERIFY_BELOW(QLineF(editor_->to_pixel(under), cursor).length(), 2);
    const QPointF zoomed = at();
    QVERIFY(QLineF(zoomed, fitted).length() > 20);
    hand().drag(cursor, {40, -30}, {}, Qt::MiddleButton);
    VERIFY_BELOW(QLineF(at(), zoomed + QPointF(40, -30)).length(), 2);
    hand().key(Qt::Key_F);
    VERIFY_BELOW(QLineF(at(), fitted).length(), 1e-6);
  }

  void a_bead_slides_along_its_track_and_never_meets_the_next() {
    editor_->set_track([](double x) { return x * x; });
    editor_->show_points(kept_ = {{"step", Qt::blue, {0, 0.25, 0.5, 1}}});
    hand().drag(at(1), editor_->to_pixel({0.7, 0.49}) - at(1));
    VERIFY_NEAR(value(1), 0.7, 0.005);
    QVERIFY(value(2) > value(1));
  }

  void a_plot_exports_as_png_and_pdf() {
    const QImage picture = QImage::fromData(editor_->exported("png"));
    QCOMPARE(picture.size(), 2 * editor_->size());
    QCOMPARE(picture.pixelColor(2 * at(0).toPoint()), QColor(Qt::blue));
    QVERIFY(editor_->exported("pdf").startsWith("%PDF"));
  }
};

QTEST_MAIN(PointEditorTest)
#include "point_editor_test.moc"
