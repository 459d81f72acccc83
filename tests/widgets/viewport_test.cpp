#include "widgets/viewport/viewport.h"

#include "tests/support/checks.h"
#include "tests/support/hand.h"
#include "widgets/theme.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using test::Hand;

namespace {

constexpr int kSide = 8;
constexpr int kCount = 4;

/// Pictures whose red tells the side, green the sample and blue the column.
std::shared_ptr<Side> pictures(std::uint8_t red, std::vector<double> distances = {}) {
  Side side{{{1}, std::vector<float>(kCount)}, {{kSide, kSide, 3}, {}}, {}, kCount, std::move(distances)};
  for (int i = 0; i < kCount * kSide * kSide; ++i) {
    side.pixels.values.insert(side.pixels.values.end(), {red, static_cast<std::uint8_t>(i / (kSide * kSide) * 50),
                                                         static_cast<std::uint8_t>(i % kSide * 30)});
  }
  return std::make_shared<Side>(side);
}

Scene image_scene() {
  return {.card = Card{.shape = {3, kSide, kSide}, .labels = {"<b>cat"}},
          .picture = {kSide, kSide},
          .labels = std::vector<std::int64_t>(kCount),
          .frame = {.student = pictures(200, {1, 4, 2, 3}), .untrained = pictures(10, {5, 5, 5, 5})},
          .teacher = pictures(204),
          .distance = "mse",
          .sigmas = {1, 0.6, 0.3}};
}

Scene figure_scene(const Card& card, const std::vector<float>& values) {
  const auto side = std::make_shared<Side>(Side{.samples = {card.shape, values}, .fresh = 1});
  return {.card = card, .labels = {0}, .frame = {.student = side}, .sigmas = {1}};
}

}  // namespace

class ViewportTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Viewport> viewport_;

  [[nodiscard]] Hand hand() const { return Hand(*viewport_); }
  [[nodiscard]] QImage picture() const {
    viewport_->finish();
    return viewport_->grab().toImage();
  }
  [[nodiscard]] QColor seen(QPointF place) const { return picture().pixelColor(place.toPoint()); }
  /// A place in a cell, as shares of its size.
  [[nodiscard]] QPointF in_cell(int pane, int slot, double x = 0.56, double y = 0.56) const {
    const QRectF cell = viewport_->sheet(pane).cell(slot);
    return cell.topLeft() + QPointF(x * cell.width(), y * cell.height());
  }

 private slots:
  void initTestCase() { apply_theme(Theme::Dark); }

  void init() {
    viewport_ = std::make_unique<Viewport>();
    viewport_->resize(900, 400);
    viewport_->show_scene(image_scene());
    QVERIFY(test::show_active(*viewport_));
    viewport_->setFocus();
  }

  void three_sides_show_their_exact_pixels_and_scores() {
    QCOMPARE(seen(in_cell(0, 0)), QColor(10, 0, 120));
    QCOMPARE(seen(in_cell(1, 2, 0.13)), QColor(200, 100, 30));
    QCOMPARE(seen(in_cell(2, 3)), QColor(204, 150, 120));
    QCOMPARE(viewport_->panes()[1].score, "2.0× closer  ·  2.50");
    QCOMPARE(viewport_->panes()[1].note, "mse, mean of 4 samples");
  }

  void one_zoom_about_the_cursor_serves_all_sides() {
    const QPointF cursor = in_cell(1, 1).toPoint();
    const double fitted = viewport_->sheet(0).scale();
    hand().wheel(cursor, 3);
    VERIFY_BELOW(QLineF(in_cell(1, 1), cursor).length(), 3);
    VERIFY_BELOW(QLineF(in_cell(2, 1), cursor + QPointF(300, 0)).length(), 3);
    VERIFY_NEAR(viewport_->sheet(0).scale(), fitted * std::pow(1.25, 3), 1e-9);
    hand().drag(cursor, {-20, 10});
    VERIFY_BELOW(QLineF(in_cell(1, 1), cursor + QPointF(-20, 10)).length(), 3);
    hand().key(Qt::Key_1);
    QCOMPARE(viewport_->sheet(2).scale(), 1.0);
    hand().key(Qt::Key_F);
    QCOMPARE(viewport_->sheet(2).scale(), fitted);
  }

  void pixel_values_appear_far_in_and_under_the_cursor() {
    const QStringList lines = viewport_->inspect(in_cell(0, 1));
    QCOMPARE(lines[0], "Sample 2  ·  <b>cat  ·  pixel 4, 4");
    QVERIFY(lines[2].endsWith("200  50  120\tdistance 4.00"));
    const auto shades_in_a_pixel = [&] {
      const QRect inside = QRectF(in_cell(2, 0, 0.51, 0.51), in_cell(2, 0, 0.61, 0.61)).toRect();
      return picture().copy(inside).convertToFormat(QImage::Format_Indexed8).colorCount();
    };
    QCOMPARE(shades_in_a_pixel(), 1);
    hand().wheel(in_cell(0, 0), 7);
    QVERIFY(shades_in_a_pixel() > 5);
  }

  void a_flick_puts_the_teacher_in_place() {
    viewport_->set_comparison(Comparison::Flick);
    QCOMPARE(seen(in_cell(0, 0)).red(), 200);
    viewport_->set_flicked(true);
    QCOMPARE(seen(in_cell(0, 0)).red(), 204);
  }

  void the_difference_is_dark_where_sides_agree() {
    viewport_->set_comparison(Comparison::Difference);
    VERIFY_BELOW(seen(in_cell(1, 0)).lightness(), 15);
    QVERIFY(seen(in_cell(0, 0)).lightness() > 90);
  }

  void the_worst_come_first_and_keep_their_places_during_a_drag() {
    viewport_->set_worst_first(true);
    QCOMPARE(viewport_->order(), std::vector({1, 3, 2, 0}));
    QCOMPARE(seen(in_cell(2, 1)).green(), 150);
    Scene partial = image_scene();
    const auto student = pictures(200, {9, 1});
    student->fresh = 2;
    partial.frame.student = student;
    viewport_->show_scene(partial);
    QCOMPARE(viewport_->order(), std::vector({1, 3, 2, 0}));
    QCOMPARE(viewport_->panes()[1].note, "mse, mean of 2 samples");
    // Samples of the older schedule stay, dimmed.
    QCOMPARE(seen(in_cell(1, 0)).red(), 200);
    QVERIFY(seen(in_cell(1, 1)).red() < 120 && seen(in_cell(1, 1)).red() > 50);
  }

  void the_scrubber_follows_the_mouse_and_the_keys() {
    std::optional<int> call;
    connect(viewport_.get(), &Viewport::scrubbed, [&](std::optional<int> to) { call = to; });
    const QRectF bar = viewport_->scrubber();
    hand().click({bar.left() + bar.width() * 3 / 8, bar.center().y()});
    QTRY_COMPARE(call, std::optional(1));
    hand().key(Qt::Key_Period);
    QTRY_COMPARE(call, std::optional(2));
    hand().key(Qt::Key_Period);
    QTRY_VERIFY(!call);
  }

  void a_point_cloud_orbits() {
    viewport_->show_scene(figure_scene({.shape = {1, 3}, .view = View::Points}, {0.8, 0, 0}));
    const auto dot = [&] {
      const Scene& scene = viewport_->scene();
      const Spot spot = sample_figure(*scene.card, scene.frame.student->samples[0], viewport_->orbit()).dots[0].at;
      return in_cell(1, 0, spot.x, spot.y);
    };
    const QPointF before = dot();
    const QColor ground = viewport_->palette().color(QPalette::Window);
    QVERIFY(seen(before) != ground);
    hand().drag(in_cell(0, 0, 0.05, 0.95), {120, 0});
    hand().move({5, 5});
    QCOMPARE(seen(before), ground);
    QVERIFY(seen(dot()) != ground);
  }

  void layouts_are_boxes_and_scatters_have_trails() {
    const QColor ground = viewport_->palette().color(QPalette::Window);
    viewport_->show_scene(
        figure_scene({.shape = {1, 6}, .view = View::Layout, .classes = {"Text", "None"}}, {-0.5, -0.5, 0, 0, 1, 0}));
    QVERIFY(seen(in_cell(1, 0, 0.4, 0.4)) != ground);
    QCOMPARE(seen(in_cell(1, 0, 0.6, 0.6)), ground);

    Scene scatter = figure_scene({.shape = {2}, .view = View::Scatter}, {1.5, 0});
    Side side = *scatter.frame.student;
    side.trail = {{{2}, {-1.5, 0}}};
    scatter.frame.student = std::make_shared<Side>(side);
    viewport_->show_scene(scatter);
    QVERIFY(seen(in_cell(1, 0, 0.5, 0.5)) != ground);
    QCOMPARE(seen(in_cell(1, 0, 0.5, 0.4)), ground);
  }
};

QTEST_MAIN(ViewportTest)
#include "viewport_test.moc"
