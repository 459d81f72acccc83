#include "core/sampling/suggest.h"

#include <QTest>

#include "core/model/model.h"

using namespace flowcurve;

class SuggestTest : public QObject {
  Q_OBJECT

 private slots:
  void finds_the_card_that_the_model_was_saved_with_data() {
    QTest::addColumn<QString>("file");
    for (const char* name : {"data", "noise", "reverse", "score", "v"})
      QTest::newRow(name) << QString(TEST_DATA "/models/mixture-%1.pt").arg(name);
    for (const char* name : {"mixture-velocity", "emoji-flow"})
      QTest::newRow(name) << QString(TEST_DATA "/../../resources/models/%1.pt").arg(name);
  }
  void finds_the_card_that_the_model_was_saved_with() {
    QFETCH(QString, file);
    const Card truth = Model::load(file.toStdString(), {.device = "cpu"})->card();
    const Card found = suggest_cards(file.toStdString(), {}, "cpu").at(0).card;
    QCOMPARE(found.shape, truth.shape);
    QCOMPARE(found.labels.empty(), truth.labels.empty());
    QCOMPARE(kPredictions.of(found.convention.predicts), kPredictions.of(truth.convention.predicts));
    QCOMPARE(found.convention, truth.convention);
  }

  void a_shape_that_does_not_run_is_refused() {
    QVERIFY_THROWS_EXCEPTION(InputError, suggest_cards(TEST_DATA "/models/mixture-v.pt", {.shape = {3, 8, 8}}, "cpu"));
  }

  void stops_when_asked() {
    std::stop_source stop;
    const Watch watch{stop.get_token(), [&](double /*part*/) { stop.request_stop(); }};
    QVERIFY_THROWS_EXCEPTION(Cancelled, suggest_cards(TEST_DATA "/models/mixture-v.pt", {}, "cpu", watch));
  }
};

QTEST_APPLESS_MAIN(SuggestTest)
#include "suggest_test.moc"
