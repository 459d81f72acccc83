#include "core/exchange/npz.h"
#include "tests/support/checks.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

std::string npy(const std::string& type, const std::string& shape, std::size_t bytes) {
  const std::string header = text("{'descr': ", type, ", 'shape': ", shape, ", 'fortran_order': False}");
  return text("\x93NUMPY\x01", '\0', static_cast<char>(header.size()), '\0', header, std::string(bytes, '\0'));
}

}  // namespace

class ArraysTest : public QObject {
  Q_OBJECT

  Scratch scratch_;
  const fs::path arrays_ = TEST_DATA "/arrays";

 private slots:
  void numpys_types_orders_and_versions_give_the_same_values() {
    Batch expected{{3, 4}, std::vector<float>(24)};
    std::iota(expected.values.begin(), expected.values.end(), 0);
    for (const std::string name : {"f2-fortran", "f4-version-2", "f8-big-endian-version-3", "u1", "i2-big-endian"})
      QVERIFY2(read_array(arrays_ / (name + ".npy")).batch == expected, name.c_str());
    QCOMPARE(parse_npy(npy("'<f4'", "(2L, 3L)", 24)).count(), 2);
  }

  void an_array_of_many_pieces_comes_back() {
    Batch batch{{7}, std::vector<float>(210'000)};
    std::iota(batch.values.begin(), batch.values.end(), 0);
    QCOMPARE(format_npy(batch).size(), 128U + 840'000);
    QVERIFY(read_npy(scratch_.with("long.npy", format_npy(batch))) == batch);
  }

  void bad_arrays_are_refused_with_the_cause() {
    VERIFY_REFUSED(parse_npy(npy("'<f8'", "(99999999999, 99999999999)", 32)), "the limit is 2147483648 values");
    VERIFY_REFUSED(parse_npy(npy("'<f8'", "(9999, 9999)", 32)), "cut short");
    VERIFY_REFUSED(parse_npy(npy("'<f8'", "(2,)", 32)), "16 bytes after its array");
    VERIFY_REFUSED(parse_npy(npy("'<f8'", "(-2, -2)", 32)), "damaged");
    VERIFY_REFUSED(parse_npy(npy("'<f8'", "(0, 2)", 0)), "no samples");
    VERIFY_REFUSED(parse_npy(npy("'|O'", "(2,)", 32)), "the type 'O'");
    VERIFY_REFUSED(parse_npy(npy("[('xf4', '<f8')]", "(4,)", 32)), "holds records");
    VERIFY_REFUSED(read_npy(arrays_ / "u1.npy"), "u1.npy: holds integers");
    VERIFY_REFUSED(parse_npy(format_npy({{2}, {0, 0, NAN, 0}})), "sample 1");
    const std::string whole = format_npy({{2}, {1, 2}});
    for (std::size_t size = 0; size < whole.size(); ++size)
      QVERIFY(refusal([&] { parse_npy(whole.substr(0, size)); }) != "(accepted)");
  }

  void a_damaged_or_oversized_archive_is_refused() {
    std::string archive = read_file(arrays_ / "pictures.npz", 1 << 20);
    VERIFY_REFUSED(read_npz(scratch_.with("short.npz", archive.substr(0, 200)), "images"), "short.npz: is cut short");
    VERIFY_REFUSED(read_npz(arrays_ / "pictures.npz", "images", 100), "[3, 4, 5, 3]; the limit is 100 values");
    archive[150] ^= 0x55;
    VERIFY_REFUSED(read_npz(scratch_.with("flipped.npz", archive), "images"), "\"images\" is damaged");
    std::string stored = read_file(arrays_ / "statistics.npz", 1 << 20);
    stored[stored.find("NUMPY") + 130] ^= 0x55;
    VERIFY_REFUSED(read_npz(scratch_.with("stored.npz", stored), "mu"), "\"mu\" is damaged");
  }
};

QTEST_APPLESS_MAIN(ArraysTest)
#include "arrays_test.moc"
