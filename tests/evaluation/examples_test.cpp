#include "core/evaluation/examples.h"

#include <opencv2/imgcodecs.hpp>

#include "core/exchange/npy.h"
#include "tests/support/checks.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

class ExamplesTest : public QObject {
  Q_OBJECT

  Scratch scratch_;
  const fs::path arrays_ = TEST_DATA "/arrays";

  void save(const std::string& name, const cv::Mat& picture) {
    fs::create_directories((scratch_ / name).parent_path());
    QVERIFY(cv::imwrite(scratch_ / name, picture));
  }
  static ExampleForm bytes(const Shape& shape) { return {shape, 0, 255}; }

 private slots:
  void pictures_of_any_kind_become_the_same_planes() {
    save("kinds/1.png", cv::Mat(8, 8, CV_8UC3, cv::Scalar(10, 20, 30)));
    save("kinds/2 größer.BMP", cv::Mat(1, 1, CV_8UC3, cv::Scalar(10, 20, 30)));
    save("kinds/3.png", cv::Mat(8, 8, CV_16UC1, cv::Scalar(257 * 40)));
    save("kinds/4.png", cv::Mat(8, 8, CV_8UC4, cv::Scalar(0, 0, 255, 51)));
    cv::Mat wide(4, 12, CV_8UC3, cv::Scalar::all(255));
    wide.colRange(4, 8) = cv::Scalar(1, 2, 3);
    save("kinds/5.webp", wide);
    const Examples examples = read_examples(scratch_ / "kinds", bytes({3, 1, 1}));
    QCOMPARE(examples.values.values, (std::vector<float>{30, 20, 10, 30, 20, 10, 40, 40, 40, 255, 204, 204, 3, 2, 1}));
    QVERIFY(examples.labels.empty() && examples.notes.empty());
    QCOMPARE(read_examples(scratch_ / "kinds", bytes({3, 4, 4})).values.values.back(), 1);
    VERIFY_NEAR(read_examples(scratch_ / "kinds", {{1, 4, 4}}).values[2][0], 40 / 127.5 - 1, 1e-6);
  }

  void pictures_are_seen_as_a_viewer_shows_them() {
    fs::copy(TEST_DATA "/pictures", scratch_ / "shown");
    fs::copy(arrays_ / "turned.jpg", scratch_ / "shown/-caf\xE9 1.JPG");
    write_file(scratch_ / "shown/README.TXT", "a caption");
    const Examples examples = read_examples(scratch_ / "shown", bytes({1, 2, 2}));
    QVERIFY(examples.count == 11 && examples.notes.empty());
    for (int i = 0; i < examples.count; ++i)
      VERIFY_BELOW(largest_difference(examples.values[i], std::array{255, 255, 0, 0}), 3);
  }

  void subfolders_are_labels_and_bad_files_are_listed() {
    const cv::Mat grey(4, 4, CV_8UC1, cv::Scalar(7));
    for (const char* name : {"pets/dogs/a.png", "pets/cats/old/b.png", "pets/cats/c.png", "pets/.thumbnails/d.png"})
      save(name, grey);
    fs::create_directory(scratch_ / "pets/birds");
    fs::create_directory_symlink(scratch_ / "pets", scratch_ / "pets/dogs/round");
    write_file(scratch_ / "pets/birds/empty.png", "");
    write_file(scratch_ / "pets/dogs/words.jpg", "not a picture");
    write_file(scratch_ / "pets/dogs/a.txt", "a caption");
    const std::string jpeg = read_file(arrays_ / "turned.jpg", 1 << 20);
    write_file(scratch_ / "pets/dogs/x.jpg", jpeg.substr(0, jpeg.size() - 5));
    const Examples examples = read_examples(scratch_ / "pets", {{1, 4, 4}});
    QCOMPARE(examples.label_names, (std::vector<std::string>{"cats", "dogs"}));
    QCOMPARE(examples.labels, (std::vector<std::int64_t>{0, 0, 1}));
    QCOMPARE(examples.notes.size(), 3U);
    QVERIFY(examples.notes[2].ends_with("x.jpg: is cut short"));
    QVERIFY(examples.notes[0].ends_with("empty.png: is empty"));
    QVERIFY(examples.notes[1].find("words.jpg: is damaged") != std::string::npos);
    VERIFY_REFUSED(read_examples(scratch_ / "pets/birds", {{1, 4, 4}}), "birds: has no readable pictures");
    VERIFY_REFUSED(read_examples(scratch_ / "pets", {{4, 4, 4}}), "the model's shape is [4, 4, 4]");
  }

  void a_dicom_file_that_is_cut_short_is_skipped() {
    save("scans/a.png", cv::Mat(4, 4, CV_8UC1, cv::Scalar(7)));
    write_file(scratch_ / "scans/b.dcm", std::string(128, '\0') + "DICMD\xff");
    const Examples examples = read_examples(scratch_ / "scans", {{1, 4, 4}});
    QVERIFY(examples.count == 1 && examples.notes.size() == 1);
    QVERIFY(examples.notes[0].find("b.dcm: is a DICOM file") != std::string::npos);
  }

  void pictures_and_folders_past_the_limits_are_refused() {
    fs::create_directory(scratch_ / "vast");
    write_file(scratch_ / "vast/a.pgm", "P5 99999 99999 255 ");
    VERIFY_REFUSED(read_examples(scratch_ / "vast", {{1, 4, 4}}), "a.pgm: has more than 2³⁰ pixels");
    save("signed/a.tif", cv::Mat(4, 4, CV_16SC1, cv::Scalar(7)));
    VERIFY_REFUSED(read_examples(scratch_ / "signed", {{1, 4, 4}}), "a.tif: holds signed integers");
    fs::create_directories(scratch_ / QString("d/").repeated(34).toStdString());
    VERIFY_REFUSED(read_examples(scratch_ / "d", {{1, 4, 4}}), "more than 32 levels deep");
  }

  void a_folder_streams_in_blocks() {
    for (int i = 0; i < 260; ++i) save(text("many/", 1000 + i, ".png"), cv::Mat(2, 2, CV_8UC1, cv::Scalar(i % 256)));
    write_file(scratch_ / "many/last.png", "");
    Batch streamed;
    int blocks = 0;
    const Examples rest = read_examples(scratch_ / "many", {{1, 2, 2}}, {},
                                        [&](const Batch& block) { streamed.append(block), ++blocks; });
    QVERIFY(blocks > 1 && rest.count == 260 && rest.values.values.empty());
    QVERIFY(streamed == read_examples(scratch_ / "many", {{1, 2, 2}}).values);
  }

  // NumPy wrote arange(180) as uint8 of shape [3, 4, 5, 3].
  void a_compressed_archive_gives_planes_and_labels() {
    const Examples examples = read_examples(arrays_ / "pictures.npz", bytes({}));
    QCOMPARE(examples.values.shape, (Shape{3, 4, 5}));
    QCOMPARE(examples.labels, (std::vector<std::int64_t>{2, 0, 1}));
    for (int i = 0; i < 180; ++i)
      QCOMPARE(static_cast<int>(examples.values.values[i]), i / 60 * 60 + i % 20 * 3 + i % 60 / 20);
    VERIFY_REFUSED(read_examples(arrays_ / "pictures.npz", {{3, 5, 4}}),
                   "shape [4, 5, 3], but the model's is [3, 5, 4]");
    VERIFY_REFUSED(read_examples(arrays_ / "statistics.npz", {}), "has no array named images");
  }

  void integers_other_than_bytes_are_no_examples() {
    VERIFY_REFUSED(read_examples(arrays_ / "i2-big-endian.npy", {}), "integers other than uint8");
  }

  void floats_are_taken_as_they_are_with_a_warning_if_their_range_looks_wrong() {
    const Batch unit{{1, 1, 2}, {0, 0.5, 1, 0.25}};
    const Examples examples = read_examples(scratch_.with("unit.npy", format_npy(unit)), {unit.shape});
    QVERIFY(examples.values == unit);
    QVERIFY(examples.notes.at(0).find("run from 0 to 1") != std::string::npos);
  }
};

QTEST_GUILESS_MAIN(ExamplesTest)
#include "examples_test.moc"
