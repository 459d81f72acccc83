#include "core/evaluation/doctor.h"
#include "tests/support/checks.h"
#include "tests/support/models.h"
#include "tests/support/script_models.h"

using namespace flowcurve;
using namespace flowcurve::test;

/// The fused operators against LibTorch's own, in samples and in gradients.
class FusedTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

  static void check_file(const std::filesystem::path& file) {
    const ModelPtr model = Model::load(file);
    for (const std::string& note : model->notes()) QVERIFY2(note.find("as written") == note.npos, note.c_str());
    const std::vector<Check> checks = check_fast_paths(file, {}, "auto");
    QVERIFY(checks.size() >= (model->on_gpu() ? 3U : 4U));

    for (const Check& check : checks) QVERIFY2(check.passed(), text(check.name, ' ', check.error).c_str());
  }

  void check(const ScriptSource& source) {
    write_script(scratch_ / "model.pt", source);
    check_file(scratch_ / "model.pt");
  }

 private slots:
  void a_trained_network() { check_file(bundled_model("emoji-flow")); }

  void unusual_layers() {
    // Strides, groups, dilation, a broadcast residual, a normalisation of tokens, and work in place.
    check({forward(R"(e = torch.stack([t, t * t], 1)
  scale, shift = torch.linear(e, self.f, self.b1).view(-1, 6, 1, 1), torch.linear(e, self.g, None).view(-1, 6, 1, 1)
  h = torch.conv2d(x, self.w1, self.b1, [2, 2], [1, 1], [1, 1], 1)
  h = torch.silu_(torch.group_norm(h, 2, self.n, self.b1, 1e-5) * (scale + 1) + shift)
  h = torch.conv2d(h, self.w2, self.b1, [1, 1], [2, 2], [2, 2], 3) + shift
  h = torch.group_norm(h.view(-1, 6, 16), 3, self.n, self.b1, 1e-5)
  h = torch.linear(h, self.l, None).view(-1, 6, 4, 4).repeat(1, 1, 2, 2)
  return x + torch.conv2d(h, self.w3, None, [1, 1], [0, 1], [1, 1], 1))"),
           flow_card(R"("shape": [2, 8, 8])"),
           {{"f", {6, 2}},
            {"g", {6, 2}},
            {"b1", {6}},
            {"n", {6}},
            {"l", {16, 16}},
            {"w1", {6, 2, 3, 3}},
            {"w2", {6, 2, 3, 3}},
            {"w3", {2, 6, 1, 3}}}});
  }

  void a_norm_with_a_fixed_gain_or_one_bias_for_all() {
    check({forward(R"(h = torch.group_norm(x * t.view(-1, 1, 1, 1), 2, torch.ones(4), self.b, 1e-5)
  return torch.group_norm(torch.silu(h), 2, self.b, self.one.expand(4), 1e-5))"),
           flow_card(R"("shape": [4, 3, 3])"),
           {{"b", {4}}, {"one", {1}}}});
  }

  void upsampling_by_size_or_factor() {
    check({forward(R"(h = torch.conv2d(x * t.view(-1, 1, 1, 1), self.w, None, [2, 2])
  return torch.upsample_nearest2d(h, None, [2.0, 2.0]) * torch.upsample_nearest2d(h, [6, 4]) + torch.upsample_nearest2d(h[:, :, 1:], [6, 4]))"),
           flow_card(R"("shape": [3, 6, 4])"),
           {{"w", {3, 3, 2, 2}}}});
  }

  void an_input_changed_in_place_gives_no_gradient() {
    // The change goes through a view, which simplifying cannot remove.
    write_script(scratch_ / "model.pt", {forward(R"(h = x * t.unsqueeze(1)
  y = torch.silu(h)
  h[:, 0].mul_(3.0)
  return y + h)"),
                                         flow_card()});
    QVERIFY(!Model::load(scratch_ / "model.pt")->trainable());
  }

  void a_check_that_cannot_run_gives_the_cause_in_one_line() {
    // The second call changes a weight that the first one's gradient needs.
    write_script(scratch_ / "model.pt",
                 {forward("self.w.clamp_(max=9.0)\n  return x * t.unsqueeze(1) * self.w"), flow_card(), {{"w", {2}}}});
    std::string message;
    try {
      check_fast_paths(scratch_ / "model.pt", {}, "cpu");
    } catch (const std::runtime_error& error) {
      message = error.what();
    }
    QVERIFY2(message.find("model.pt: one of the variables") != message.npos, message.c_str());
    QCOMPARE(message.find('\n'), message.npos);
  }

  void convolutions_of_any_size() {
    // Sides that leave part of a tile, and channels that leave part of a register or a panel.
    std::mt19937 random(1);
    const auto between = [&](std::int64_t low, std::int64_t high) {
      return std::uniform_int_distribution(low, high)(random);
    };
    for (int trial = 0; trial < 12; ++trial) {
      const std::int64_t colours = between(1, 20), wide = between(1, 140), height = between(1, 14),
                         width = between(1, 14);
      check({forward(R"(h = torch.conv2d(x, self.a, self.b, [1, 1], [1, 1], [1, 1], 1) * t.view(-1, 1, 1, 1) * 0.1
  h = torch.conv2d(torch.silu(h), self.c, self.b, [1, 1], [0, 0], [1, 1], 1) + h
  return (torch.conv2d(h * 0.01, self.d, None, [1, 1], [1, 1], [1, 1], 1) + x).contiguous() * 0.5)"),
             flow_card(text(R"("shape": )", describe(Shape{colours, height, width}))),
             {{"a", {wide, colours, 3, 3}}, {"b", {wide}}, {"c", {wide, wide, 1, 1}}, {"d", {colours, wide, 3, 3}}}});
    }
  }

  void transformer_blocks_of_any_size() {
    // Attention to itself, to fewer keys with a scale of its own, and causal, which is not fused.
    for (const auto& [tokens, depth] : std::vector<std::array<std::int64_t, 2>>{{2, 3}, {16, 16}, {23, 5}, {150, 40}}) {
      const std::int64_t width = 2 * depth;
      check({forward(text("n, d = ", tokens, ", ", depth,
                          "\n  h = torch.linear(x * t.view(-1, 1, 1), self.first, self.b)",
                          "\n  g = torch.layer_norm(h, [", width, "], self.n, self.b, 1e-5)", R"(
  q, k, v = (torch.linear(g, self.qkv, None) * 0.2).view(-1, n, 3, 2, d).permute(2, 0, 3, 1, 4).unbind(0)
  a = torch.scaled_dot_product_attention(q, k, v) + torch.scaled_dot_product_attention(q, k, v, None, 0.0, True)
  a = a + torch.scaled_dot_product_attention(q, v[:, :, 1:], k[:, :, 1:], scale=0.3)
  h = (torch.linear(a.transpose(1, 2).reshape(-1, n, 2 * d), self.out, self.b) + h) / 1.0
  h = torch.gelu(torch.layer_norm(h, [)",
                          width, R"(], None, None, 1e-6), approximate="tanh")
  return torch.linear(torch.gelu(h.transpose(0, 1)), self.last, None).transpose(0, 1) * 0.1)")),
             flow_card(text(R"("view": "points", "shape": [)", tokens, ", 3]")),
             {{"first", {width, 3}},
              {"b", {width}},
              {"n", {width}},
              {"qkv", {3 * width, width}},
              {"out", {width, width}},
              {"last", {3, width}}}});
    }
  }
};

QTEST_APPLESS_MAIN(FusedTest)
#include "fused_test.moc"
