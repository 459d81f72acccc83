#include "core/model/starter.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/logspace.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/jit/api/module.h>

namespace flowcurve {
namespace {
using Code = std::string;

constexpr int kFrequencies = 16;
/// For the last layer of a branch: the network starts out near zero, yet does not ignore its time.
constexpr double kQuiet = 0.1;

/// Writes `forward` line by line. Each layer gets new weights and returns the expression that applies it.
class Writer {
 public:
  Writer(const Card& card, int embedding, std::uint64_t seed)
      : random_(at::detail::createCPUGenerator(seed)), embedding_(embedding) {
    module_.register_attribute("training", c10::BoolType::get(), false);
    module_.register_buffer("frequencies", at::logspace(0, 1.5, kFrequencies));
    code_ = text("def forward(self, x, t", card.labels.empty() ? "" : ", label", "):\n");
    line("phase = t.unsqueeze(1) * self.frequencies");
    line("e = ", linear("torch.cat([phase.sin(), phase.cos()], 1)", 2 * kFrequencies, embedding));
    line("e = ", linear("torch.silu(e)", embedding, embedding));
    if (!card.labels.empty())
      line("e = e + torch.embedding(", weight({std::ssize(card.labels) + 1, embedding}, 2), ", label)");
    line("e = torch.silu(e)");
  }

  template <class... Parts>
  void line(const Parts&... parts) {
    code_ += text("    ", parts..., '\n');
  }
  Code linear(const Code& x, std::int64_t from, std::int64_t to, double gain = 1) {
    return text("torch.linear(", x, ", ", affine({to, from}, gain), ")");
  }
  Code conv(const Code& x, std::int64_t from, std::int64_t to, int side = 3, double gain = 1) {
    return text("torch.conv2d(", x, ", ", affine({to, from, side, side}, gain), ", [1, 1], [", side / 2, ", ", side / 2,
                "])");
  }
  Code group_norm(const Code& x, std::int64_t width) {
    return text("torch.group_norm(", x, ", 4, ", gains(width), ")");
  }
  Code layer_norm(const Code& x, std::int64_t width) {
    return text("torch.layer_norm(", x, ", [", width, "], ", gains(width), ")");
  }
  /// What the time and the label contribute.
  Code condition(std::int64_t width) { return linear("e", embedding_, width); }

  std::string finish(const Card& card) {
    module_.define(code_);
    std::ostringstream bytes;
    module_.save(bytes, {{"flowcurve.json", format_card(card)}});
    return std::move(bytes).str();
  }

 private:
  Code parameter(const at::Tensor& values) {
    const std::string name = text("w", parameters_++);
    module_.register_parameter(name, values, false);
    return "self." + name;
  }
  Code weight(const Shape& shape, double gain) {
    const double reach = gain * std::sqrt(static_cast<double>(shape[0]) / static_cast<double>(elements(shape)));
    return parameter(at::empty(shape).uniform_(-reach, reach, random_));
  }
  Code with_bias(const Code& factor, std::int64_t width) { return factor + ", " + parameter(at::zeros({width})); }
  Code affine(const Shape& shape, double gain) { return with_bias(weight(shape, gain), shape[0]); }
  Code gains(std::int64_t width) { return with_bias(parameter(at::ones({width})), width); }

  torch::jit::Module module_{"__torch__.Starter"};
  at::Generator random_;
  std::int64_t embedding_;
  int parameters_ = 0;
  Code code_;
};

void write_block(Writer& out, std::int64_t from, std::int64_t to) {
  out.line("r = ", out.conv(text("torch.silu(", out.group_norm("h", from), ")"), from, to));
  out.line("scale, shift = ", out.condition(2 * to), ".unsqueeze(2).unsqueeze(3).chunk(2, 1)");
  out.line("r = torch.silu(", out.group_norm("r", to), " * (1 + scale) + shift)");
  if (from != to) out.line("h = ", out.conv("h", from, to, 1));
  out.line("h = h + ", out.conv("r", to, to, 3, kQuiet));
}

void write_unet(Writer& out, const Shape& shape, std::int64_t width) {
  // Folding each 2×2 patch into channels is what makes it quick on a CPU.
  const int patch = shape[1] % 2 == 0 && shape[2] % 2 == 0 ? 2 : 1;
  const std::int64_t channels = shape[0] * patch * patch;
  std::vector<std::int64_t> widths{width};
  for (std::int64_t side = std::min(shape[1], shape[2]) / patch; side >= 6; side /= 2) widths.push_back(2 * width);

  out.line("h = ", out.conv(text("torch.pixel_unshuffle(x, ", patch, ")"), channels, width));
  write_block(out, width, width);
  for (std::size_t level = 1; level < widths.size(); ++level) {
    out.line("skip", level, " = h");
    out.line("h = torch.avg_pool2d(h, [2, 2])");
    write_block(out, widths[level - 1], widths[level]);
  }
  write_block(out, widths.back(), widths.back());
  for (std::size_t level = widths.size() - 1; level > 0; --level) {
    out.line("h = torch.upsample_nearest2d(h, [skip", level, ".size(2), skip", level, ".size(3)])");
    out.line("h = ", out.conv(text("torch.cat([h, skip", level, "], 1)"), widths[level] + widths[level - 1],
                              widths[level - 1], 1));
    write_block(out, widths[level - 1], widths[level - 1]);
  }
  out.line("h = torch.silu(", out.group_norm("h", width), ")");
  out.line("return torch.pixel_shuffle(", out.conv("h", width, channels, 3, kQuiet), ", ", patch, ")");
}

void write_transformer(Writer& out, const Shape& shape, std::int64_t width) {
  const std::int64_t columns = shape.back();
  out.line("h = x.reshape([x.size(0), -1, ", columns, "])");
  out.line("h = ", out.linear("torch.cat([h, (3 * h).sin(), (3 * h).cos()], 2)", 3 * columns, width));
  for (int layer = 0; layer < 3; ++layer) {
    out.line("h = h + ", out.condition(width), ".unsqueeze(1)");
    if (elements(shape) > columns) {
      out.line("r = ", out.linear(out.layer_norm("h", width), width, 3 * width));
      out.line("q, k, v = r.reshape([h.size(0), h.size(1), 6, -1]).transpose(1, 2).chunk(3, 1)");
      out.line("r = torch.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)");
      out.line("h = h + ", out.linear("r", width, width, kQuiet));
    }
    out.line("r = ", out.linear(out.layer_norm("h", width), width, 2 * width));
    out.line("h = h + ", out.linear("torch.silu(r)", 2 * width, width));
  }
  out.line("return ", out.linear("h", width, columns, kQuiet), ".reshape(x.size())");
}

}  // namespace

std::string starter_network(const Card& card, int width, std::uint64_t seed) {
  if (width < 8 || width > kMaxStarterWidth || width % 8 != 0)
    refuse("the width must be a multiple of 8 from 8 to ", kMaxStarterWidth, ", not ", width);
  Writer out(card, 2 * width, seed);
  if (card.view == View::Image)
    write_unet(out, card.shape, width);
  else
    write_transformer(out, card.shape, 2 * width);
  return out.finish(card);
}

}  // namespace flowcurve
