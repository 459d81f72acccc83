#include <thread>

#include "core/model/network.h"
#include "core/sampling/sampler.h"
#include "core/schedule/compile.h"
#include "tests/support/models.h"

using namespace flowcurve;
using namespace flowcurve::test;

/// What a backward pass keeps, by which training and fitting cut their batches.
class ActivationsTest : public QObject {
  Q_OBJECT

  static std::int64_t bytes_per_call(const ModelPtr& model) { return model->network().gradients().bytes_per_call; }

 private slots:
  void only_what_the_backward_pass_reads_is_counted() {
    // The gradient of exp reads its result, and that of cos its argument, here a view of the same 1,000 values.
    const ModelPtr model = load({forward(R"(h = torch.exp((x * t.unsqueeze(1)).repeat(1, 500) + 1)
  return torch.cos(h.view(-1, 500, 2)).sum(1))"),
                                 flow_card()});
    QVERIFY(bytes_per_call(model) >= 4000);
    VERIFY_BELOW(bytes_per_call(model), 4100);
  }

  void a_preview_on_another_thread_is_not_counted() {
    const ModelPtr shown = model_named("fashion-flow");
    const std::int64_t alone = bytes_per_call(shown);
    const std::jthread previews([&](const std::stop_token& stop) {
      while (!stop.stop_requested())
        Sampler(shown).run(compile({.nfe = 2}, shown->source()), make_inputs(shown->card(), 15, 0));
    });
    for (int trial = 0; trial < 5; ++trial)
      QCOMPARE(bytes_per_call(Model::load(shown->file(), {.device = "cpu"})), alone);
  }
};

QTEST_APPLESS_MAIN(ActivationsTest)
#include "activations_test.moc"
