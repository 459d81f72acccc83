#include "core/base/random.h"

#include <numeric>

#include "core/base/hash.h"
#include "tests/support/checks.h"

using namespace flowcurve;
using namespace std::string_view_literals;

/// The expected values are those of libstdc++ 12, with which format 1 was written.
class RandomTest : public QObject {
  Q_OBJECT

 private slots:
  void normal_values_are_pinned() {
    RandomEngine engine(7);
    std::vector<float> values(100'001);
    fill_normal(engine, values);
    QVERIFY(values[0] == 0x1.bed1e8p-1F && values[1] == -0x1.f1f3c2p-1F && values[2] == 0x1.183902p-1F);
    VERIFY_NEAR(std::accumulate(values.begin(), values.end(), 0.0), -660.86462044306541, 1e-9);
  }

  void uniform_values_and_indices_are_pinned() {
    RandomEngine engine(7);
    QVERIFY(draw_uniform(engine) == 0x1.823eca63d6cdbp-1);
    QVERIFY(draw_uniform(engine) == 0x1.e60acea8f4698p-1);
    QCOMPARE(draw_index(engine, 1), 0);
    QCOMPARE(draw_index(engine, 2), 1);
    QCOMPARE(draw_index(engine, 1000), 141);
    for (const std::int64_t expected : {330558951023658294, 4995137883188674924, 5404262858758249877})
      QCOMPARE(draw_index(engine, 6'000'000'000'000'000'000), expected);
  }

  void permutations_are_pinned() {
    RandomEngine engine(7);
    using Indices = std::vector<std::int64_t>;
    for (const Indices& expected : {Indices{}, {0}, {0, 1}, {3, 1, 6, 0, 2, 5, 4}, {5, 0, 7, 2, 4, 3, 6, 1}}) {
      Indices indices(expected.size());
      std::ranges::iota(indices, 0);
      shuffle_indices(engine, indices);
      QCOMPARE(indices, expected);
    }
  }

  void hashes_are_pinned() {
    QCOMPARE(hash_values(""sv), 0x553e93901e462a6eU);
    QCOMPARE(hash_values("a"sv), 0x454ddee488c1ed6bU);
    QCOMPARE(hash_values("12345678"sv), 0x8c5b90a33a04dca5U);
    QCOMPARE(hash_values("flowcurve \xff\xfe schedule"sv), 0x675613f549aca488U);
  }
};

QTEST_GUILESS_MAIN(RandomTest)
#include "random_test.moc"
