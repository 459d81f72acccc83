#include <QTemporaryDir>
#include <QTest>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/videoio.hpp>

#include "core/base/files.h"
#include "core/imaging/difference.h"
#include "core/imaging/figure.h"
#include "core/imaging/sheet.h"
#include "core/imaging/video.h"

using namespace flowcurve;

namespace {

Pixels plain(int side, Rgb colour) {
  Pixels pixels{{side, side, 3}, {}};
  for (int i = 0; i < side * side; ++i) pixels.values.insert(pixels.values.end(), {colour.r, colour.g, colour.b});
  return pixels;
}

Card card_of(const Shape& shape, View view) {
  Card card;
  card.shape = shape;
  card.view = view;
  return card;
}

bool is_white(const Pixels& sheet, double x, double y) {
  const auto column = static_cast<std::int64_t>(x * sheet.shape[1]);
  const auto row = static_cast<std::int64_t>(y * sheet.shape[0]);
  return sheet.values[(row * sheet.shape[1] + column) * 3] == 255;
}

}  // namespace

class ImagingTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  std::filesystem::path file(const char* name) { return folder_.filePath(name).toStdString(); }

 private slots:
  void a_sheet_holds_each_picture_in_its_own_colours() {
    Pixels pixels = plain(4, {200, 10, 20});
    pixels.append(plain(4, {0, 250, 0}));
    pixels.append(plain(4, {1, 2, 3}));
    write_sheet(file("sheet.png"), card_of({3, 4, 4}, View::Image), {}, pixels);
    const cv::Mat bgr = cv::imread(file("sheet.png"));
    QCOMPARE(bgr.size(), cv::Size(10, 10));
    QCOMPARE(bgr.at<cv::Vec3b>(0, 0), cv::Vec3b(20, 10, 200));
    QCOMPARE(bgr.at<cv::Vec3b>(3, 9), cv::Vec3b(0, 250, 0));
    QCOMPARE(bgr.at<cv::Vec3b>(9, 0), cv::Vec3b(3, 2, 1));
  }

  void a_sheets_limit_is_known_from_the_count_alone() {
    const Card card = card_of({4, 64, 64}, View::Image);
    QVERIFY_THROWS_NO_EXCEPTION(check_sheet(card, {3, 512, 512}, 1016));
    QVERIFY_THROWS_EXCEPTION(InputError, check_sheet(card, {3, 512, 512}, 1017));
  }

  void a_scatter_has_y_upward() {
    const Pixels sheet = draw_sheet(card_of({2}, View::Scatter), {{2}, {1.5, 1.5}}, {});
    QVERIFY(!is_white(sheet, 0.75, 0.25));
    QVERIFY(is_white(sheet, 0.75, 0.75));
  }

  void a_layout_leaves_out_the_rows_without_a_box() {
    Card card = card_of({2, 6}, View::Layout);
    card.classes = {"Text", "No box"};
    const Batch samples{card.shape, {-0.5, -0.5, -0.5, -0.5, 1, 0, 0.5, 0.5, -0.5, -0.5, 0, 1}};
    const Pixels sheet = draw_sheet(card, samples, {});
    QVERIFY(!is_white(sheet, 0.25, 0.25));
    QVERIFY(is_white(sheet, 0.75, 0.75));
  }

  void a_cloud_turns_about_its_upright_axis() {
    const Card card = card_of({1, 3}, View::Points);
    const std::vector<float> point{1, 0, 0.5};
    const Spot front = sample_figure(card, point, {0, 0}).dots[0].at;
    const Spot back = sample_figure(card, point, {std::numbers::pi, 0}).dots[0].at;
    QVERIFY(front.x > 0.8 && back.x < 0.2);
    QVERIFY(front.y < 0.5 && std::abs(front.y - back.y) < 1e-6);
  }

  void the_difference_has_a_fixed_scale() {
    const Pixels scale = difference_scale();
    const Pixels map = difference_map(plain(1, {100, 10, 70}), plain(1, {70, 70, 70}));
    QVERIFY(std::equal(map.values.begin(), map.values.end(), scale.values.begin() + 30 * 3));
    QVERIFY(!std::equal(map.values.begin(), map.values.end(), scale.values.begin()));
  }

  void a_video_plays_back() {
    write_video(file("run.mp4"), 5, 10, [](int i) { return plain(64, {static_cast<std::uint8_t>(50 * i), 0, 0}); });
    cv::VideoCapture video(file("run.mp4"));
    cv::Mat frame;
    for (int i = 0; i < 5; ++i) {
      QVERIFY(video.read(frame));
      QVERIFY(std::abs(frame.at<cv::Vec3b>(32, 32)[2] - 50 * i) < 8);
    }
  }

  void a_cancelled_video_leaves_the_old_file() {
    const QTemporaryDir own;
    const std::filesystem::path old = own.filePath("run.mp4").toStdString();
    write_file(old, "old");
    const auto frame = [](int i) { return i < 2 ? plain(64, {}) : throw Cancelled(); };
    QVERIFY_THROWS_EXCEPTION(Cancelled, write_video(old, 5, 10, frame));
    QCOMPARE(read_file(old, 10), "old");
    QCOMPARE(QDir(own.path()).entryList(QDir::Files | QDir::Hidden).size(), 1);
  }
};

QTEST_APPLESS_MAIN(ImagingTest)
#include "imaging_test.moc"
