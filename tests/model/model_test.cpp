#include "core/sampling/teacher.h"
#include "core/schedule/compile.h"
#include "core/training/train.h"
#include "tests/support/archive_entries.h"
#include "tests/support/checks.h"
#include "tests/support/models.h"

using namespace flowcurve;
using namespace flowcurve::test;
using namespace std::string_literals;

namespace {

const std::string kPlain = "return torch.sin(x) * t.unsqueeze(1)";

Batch sample(const ModelPtr& model, int count = 7) {
  return Sampler(model).run(compile({.nfe = 4}, model->source()), make_inputs(model->card(), count, 0));
}

/// The exact prediction for data that is normal with deviation 1/2, from the model's own α and σ.
std::string gaussian_network(const std::string& coefficients, const std::string& predicts) {
  const std::map<std::string, std::string> outputs{{"velocity", "d - e"},  {"reverse-velocity", "e - d"},
                                                   {"noise", "e"},         {"data", "d"},
                                                   {"v", "a * e - s * d"}, {"score", "-x / spread"}};
  return forward("t = t.unsqueeze(1)\n  " + coefficients +
                 "\n  spread = a * a / 4 + s * s\n  d, e = a / 4 * x / spread, s * x / spread\n  return " +
                 outputs.at(predicts));
}

}  // namespace

class ModelTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

  static bool notes(const ModelPtr& model, const std::string& phrase) {
    return std::ranges::any_of(model->notes(),
                               [&](const std::string& note) { return note.find(phrase) != std::string::npos; });
  }

 private slots:
  void every_prediction_on_every_path_reaches_the_closed_form() {
    const std::vector<std::pair<std::string, std::string>> paths{
        {R"({"kind": "linear"})", "a, s = t, 1 - t"},
        {R"({"kind": "edm", "sigma_min": 0.002, "sigma_max": 80})", "a, s = torch.ones_like(t), t"},
        {R"({"kind": "vp", "betas": "linear", "beta_start": 0.008, "beta_end": 0.008, "steps": 1000})",
         "a = torch.pow(0.992, (t + 1) / 2)\n  s = (1 - a * a).sqrt()"}};
    for (const auto& [path, coefficients] : paths) {
      for (const auto predicts : kPredictions.all) {
        const ModelPtr model =
            load({gaussian_network(coefficients, std::string(predicts)),
                  text(R"({"format": 1, "shape": [2], "predicts": ")", predicts, R"(", "path": )", path, "}")});
        // The flow scales the state as the marginal's deviation does.
        const Source& source = model->source();
        const auto deviation = [](double u) { return std::hypot(u / 2, 1 - u); };
        const double first = source.first_level();
        const double gain = (1 - first) * source.prior() * deviation(source.last_level()) / deviation(first) *
                            source.scale(source.last_level());
        const Inputs inputs = make_inputs(model->card(), Batch{{2}, {1, -2}});
        const std::vector expected{gain, -2 * gain};
        VERIFY_BELOW(largest_difference(teach(*model, inputs, {1e-5}).samples.values, expected), 2e-3);
        const Plan plan = compile({.nfe = 100, .solver = {SolverKind::Midpoint}}, source);
        VERIFY_BELOW(largest_difference(Sampler(model).run(plan, inputs).values, expected), 5e-3);
      }
    }
  }

  void the_card_option_goes_before_the_one_beside_and_the_one_inside() {
    const Scratch scratch;
    write_script(scratch / "m.pt", {forward(kPlain), flow_card(R"("shape": [2], "name": "inside")")});
    QCOMPARE(Model::load(scratch / "m.pt")->card().name, "inside");
    write_file(scratch / "m.json", flow_card(R"("shape": [2], "name": "beside")"));
    QCOMPARE(Model::load(scratch / "m.pt")->card().name, "beside");
    const auto named = scratch.with("other.json", flow_card(R"("shape": [2], "name": "named")"));
    QCOMPARE(Model::load(scratch / "m.pt", {.card_file = named})->card().name, "named");
    QVERIFY_THROWS_EXCEPTION(MissingCard, load({forward(kPlain)}));
  }

  void a_card_that_does_not_fit_is_refused() {
    const auto with = [&](const std::string& keys) {
      return Model::load(bundled_model("fashion-flow"), {.card_file = scratch_.with("card.json", flow_card(keys))});
    };
    VERIFY_REFUSED(with(R"("shape": [3, 28, 28], "labels": ["a"])"), "card.json: does not fit");
    VERIFY_REFUSED(with(R"("shape": [1, 28, 28])"), "takes a label");
    VERIFY_REFUSED(with(R"("shape": [1, 28, 28], "labels": ["a"], "null_label": 11)"), "entry 11 of 11");
    VERIFY_REFUSED(load({forward("return x[:, :1] * t.unsqueeze(1)"), flow_card()}), "returns the shape [1, 1]");
    VERIFY_REFUSED(Model::load(bundled_model("emoji-flow"), {.device = "cuda:99"}), "no device cuda:99");
  }

  void other_kinds_of_file_are_named() {
    const auto open = [&](const std::string& bytes) { return Model::load(scratch_.with("other.pt", bytes)); };
    VERIFY_REFUSED(open("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
                   "other.pt: is a Git LFS pointer");
    VERIFY_REFUSED(open("\x02\0\0\0\0\0\0\0{}"s), "safetensors");
    VERIFY_REFUSED(open(""), "is empty");
    VERIFY_REFUSED(open(read_file(bundled_model("mixture-velocity"), 1 << 20).substr(0, 3000)), "cut short");
    VERIFY_REFUSED(Model::load(TEST_DATA "/models/state-dict.pt"),
                   "torch.save, such as a state_dict, not a torch.export");
  }

  void an_unknown_operator_gets_one_sentence() {
    write_script(scratch_ / "old.pt", {forward(kPlain), flow_card()});
    ArchiveEntries entries = read_archive_entries(scratch_ / "old.pt");
    std::string& code = entries.at("code/__torch__.py");
    code.replace(code.find("torch.sin"), 9, "torch.upsample_future");
    write_archive_entries(scratch_ / "new.pt", entries);
    VERIFY_REFUSED(Model::load(scratch_ / "new.pt"), "operator aten::upsample_future, which LibTorch");
  }

  void what_tracing_bakes_in_is_adapted_to() {
    const Batch expected = sample(load({forward(kPlain), flow_card()}));
    const auto same = [&](const ModelPtr& model) {
      return largest_difference(sample(model).values, expected.values) < 1e-6;
    };
    QVERIFY(same(load({forward(kPlain + R"( * torch.ones([2], device=torch.device("cuda:3")))"), flow_card()})));
    QVERIFY(same(load({forward("return (torch.sin(x.to(dtype=5)) * t.unsqueeze(1), t)"), flow_card()})));
    for (const int batch : {1, 5, 64}) {
      const ModelPtr model =
          load({forward(text("return torch.sin(x.view(", batch, ", 2)) * t.view(", batch, ", 1)")), flow_card()});
      QCOMPARE(model->card().batch, batch);
      QVERIFY(same(model) && notes(model, "padded chunks"));
    }
    QCOMPARE(load({forward("return torch.sin(x) * t[0]"), flow_card()})->card().batch, 1);
  }

  void a_switch_by_one_time_of_the_batch_runs_singly_data() {
    QTest::addColumn<QString>("choice");
    QTest::addColumn<int>("batch");
    QTest::newRow("early") << "-y if bool(t[0] < 0.125) else y" << 1;
    QTest::newRow("as a number") << "-y if int(t.max() * 1000) > 875 else y" << 1;
    QTest::newRow("interval") << "torch.where((t.mean() - 0.85).abs() < 0.05, -y, y)" << 1;
    QTest::newRow("bend") << "y + 20 * torch.relu(t[0] - 0.72)" << 1;
    QTest::newRow("narrow") << "y * (1 + (1 - (t[-1:] - 0.9).abs() * 1000).clamp(0, 1))" << 1;
    QTest::newRow("after an embedding") << "y + torch.floor((t.unsqueeze(1) * torch.ones(6)).amax(0) + 0.01)[:2]" << 1;
    QTest::newRow("constant of its type") << "y * torch.ones(2).type_as(t).to(t.device)" << 0;
    QTest::newRow("each by its own") << "torch.where(t.unsqueeze(1) < 0.125, -y, y)" << 0;
  }
  void a_switch_by_one_time_of_the_batch_runs_singly() {
    QFETCH(const QString, choice);
    const std::string code = forward("y = torch.sin(x) * t.unsqueeze(1)\n  return " + choice.toStdString());
    QTEST(load({code, flow_card()})->card().batch, "batch");
  }

  void assertion_on_all_times_keeps_the_batch() {
    QCOMPARE(load({forward("assert bool(t.min() >= 0)\n  " + kPlain), flow_card()})->card().batch, 0);
  }

  void teacher_of_a_network_that_reads_one_time_agrees_with_a_fine_plan() {
    for (const std::string x : {"x", "x.view(2, 1, 2)[:, 0]"}) {
      const ModelPtr model =
          load({forward("return -" + x + " * (1 - t[:, None]) + torch.sin(3 * x) + 20 * torch.relu(t[0] - 0.72)"),
                flow_card()});
      const Inputs inputs = make_inputs(model->card(), 8, 0);
      const Plan plan = compile({.nfe = 256, .solver = {SolverKind::Midpoint}}, model->source());
      VERIFY_BELOW(largest_difference(teach(*model, inputs).samples.values, Sampler(model).run(plan, inputs).values),
                   0.02);
    }
  }

  void half_precision_weights_run_in_float32() {
    const std::string code = forward("return torch.linear(x, self.w, None) * t.unsqueeze(1)");
    const ModelPtr half = load({code, flow_card(), {{"w", {2, 2}}}, true});
    QVERIFY(notes(half, "half precision"));
    VERIFY_BELOW(largest_difference(sample(half).values, sample(load({code, flow_card(), {{"w", {2, 2}}}})).values),
                 5e-3);
  }

  void faulty_networks_are_refused_with_the_cause() {
    VERIFY_REFUSED(load({forward("return torch.sin(x) * 0.5"), flow_card()}), "ignores its time");
    VERIFY_REFUSED(
        load({forward("return torch.dropout(x, 0.5, True) + t.view(-1, 1, 1, 1)"), flow_card(R"("shape": [1, 8, 8])")}),
        "not repeatable");
    VERIFY_REFUSED(load({forward("return x / (t - t).unsqueeze(1)"), flow_card()}), "not finite");
    QVERIFY(!load({forward("return torch.sign(x) * t.unsqueeze(1)"), flow_card()})->trainable());
  }

  void forks_give_what_plain_calls_give() {
    const std::string branches = R"(def inner(self, x):
  return torch.linear(x, self.w, None)
def outer(self, x):
  return torch.sin(torch.wait(fork(self.inner, x)))
)";
    const ModelPtr forking = load({branches + forward(R"(h = x * t.unsqueeze(1)
  parts = [fork(self.outer, h), fork(self.inner, h)]
  return torch.stack([torch.wait(parts[i]) for i in range(x.dim())]).sum(0))"),
                                   flow_card(),
                                   {{"w", {2, 2}}}});
    const ModelPtr plain = load({forward("h = torch.linear(x * t.unsqueeze(1), self.w, None)\n  return h.sin() + h"),
                                 flow_card(),
                                 {{"w", {2, 2}}}});
    VERIFY_BELOW(largest_difference(sample(forking).values, sample(plain).values), 1e-6);
    QVERIFY(forking->trainable());
  }

  void cores_do_not_share_a_networks_attributes_data() {
    QTest::addColumn<QString>("write");
    QTest::newRow("set") << "self.kept = x * t.view(-1, 1, 1)";
    QTest::newRow("in place") << "self.kept[:x.size(0)].copy_(x * t.view(-1, 1, 1))";
  }
  void cores_do_not_share_a_networks_attributes() {
    QFETCH(const QString, write);
    // The sort gives another core time to write.
    const std::string rest = "\n  return x.sort()[0].sin() + self.kept[:x.size(0)]";
    const std::string card = flow_card(R"("shape": [1000, 3])");
    const ModelPtr keeping =
        load({.methods = forward(write.toStdString() + rest), .card = card, .buffers = {{"kept", {64, 1000, 3}}}});
    const ModelPtr plain = load({forward("return x.sort()[0].sin() + x * t.view(-1, 1, 1)"), card});
    VERIFY_BELOW(largest_difference(sample(keeping, 64).values, sample(plain, 64).values), 1e-5);
    QVERIFY(keeping->trainable());
  }

  void changes_in_place_that_loading_does_not_see_are_kept_data() {
    QTest::addColumn<QString>("in_place");
    QTest::addColumn<QString>("anew");
    QTest::addColumn<bool>("fused");
    const QString layer = "torch.conv2d(%1, self.w, None, [1, 1], [1, 1], [1, 1], 1)";
    const QString convolved = "h = " + layer.arg("h") + "\n  ";
    QTest::newRow("through a view") << convolved + "h.view(h.size(0), -1).add_(late)\n  return h"
                                    << convolved + "return h + late" << false;
    QTest::newRow("under a view") << convolved + "g = h.flatten(1)\n  h.add_(late)\n  return g.reshape(x.size())"
                                  << convolved + "return h + late" << false;
    QTest::newRow("to a view alone") << convolved + "return h.flatten(1).add_(late).reshape(x.size())"
                                     << convolved + "return h + late" << true;
    QTest::newRow("before a sum") << "k = " + layer.arg("h") + "\n  h.add_(late)\n  return k + h"
                                  << "return " + layer.arg("h") + " + (h + late)" << true;
    QTest::newRow("between two layers")
        << "k = torch.linear(h, self.a, None)\n  h.add_(late)\n  return k * torch.linear(h, self.b, None)"
        << "return torch.linear(h, self.a, None) * torch.linear(h + late, self.b, None)" << true;
    QTest::newRow("to the arguments") << "t.mul_(3.0)\n  return x.add_(t.view(-1, 1, 1, 1))"
                                      << "return x + 3 * t.view(-1, 1, 1, 1)" << true;
  }
  void changes_in_place_that_loading_does_not_see_are_kept() {
    const auto model = [](const QString& rest) {
      return load({forward("late = torch.relu(t[0] - 0.72)\n  h = x * t.view(-1, 1, 1, 1)\n  " + rest.toStdString()),
                   flow_card(R"("shape": [3, 4, 4])"),
                   {{"w", {3, 3, 3, 3}}, {"a", {4, 4}}, {"b", {4, 4}}}});
    };
    QFETCH(const QString, in_place);
    QFETCH(const QString, anew);
    const ModelPtr changing = model(in_place);
    VERIFY_BELOW(largest_difference(sample(changing).values, sample(model(anew)).values), 1e-5);
    QTEST(!notes(changing, "as written"), "fused");
    QVERIFY(changing->trainable());
  }

  void a_network_that_depends_on_its_last_call_is_refused() {
    VERIFY_REFUSED(load({.methods = forward("self.calls.add_(1)\n  return x * t.unsqueeze(1) * self.calls"),
                         .card = flow_card(),
                         .buffers = {{"calls", {1}}}}),
                   "not repeatable");
  }

  void a_networks_own_assertions_still_fire() {
    const ModelPtr model = load({forward("assert bool(t.max() < 0.74), 'too late'\n  " + kPlain), flow_card()});
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, sample(model));
  }

  void running_out_of_memory_shrinks_the_batch() {
    // Past three samples it asks for more than any machine has.
    const std::string greed = " + torch.empty([max(x.size(0) - 3, 0) * 1000000000000000]).sum()";
    const std::string card = flow_card();
    const ModelPtr tight = load({forward(kPlain + greed), card});
    VERIFY_BELOW(largest_difference(sample(tight, 40).values, sample(load({forward(kPlain), card}), 40).values), 1e-6);
    const TrainingRecord record = *train(tight, {.nfe = 2}, {.effort = 0.1, .use_cache = false}).record;
    VERIFY_BELOW(record.distance_after, record.distance_before);
  }

  void latents_are_decoded_for_pixels() {
    const ModelPtr model =
        load({forward(kPlain) + "def decode(self, x):\n  return x.view(-1, 1, 2, 2).repeat(1, 3, 2, 1)\n",
              flow_card(R"("shape": [4], "view": "image")")});
    QCOMPARE(model->decoded_shape(), (Shape{3, 4, 2}));
    QCOMPARE(to_pixels(*model, {{4}, {-1, 1, 9, 0}}).values[3], 255);
  }
};

QTEST_APPLESS_MAIN(ModelTest)
#include "model_test.moc"
