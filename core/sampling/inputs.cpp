#include "core/sampling/inputs.h"

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/range.h"

namespace flowcurve {
namespace {

std::vector<std::int64_t> cycled_labels(const Card& card, const Prompting& prompting, std::int64_t first,
                                        std::int64_t count) {
  const auto& chosen = prompting.labels;
  std::vector<std::int64_t> labels(count);
  for (std::int64_t i = 0; i < count && !card.labels.empty(); ++i)
    labels[i] = chosen.empty() ? (first + i) % std::ssize(card.labels) : chosen[(first + i) % std::ssize(chosen)];
  return labels;
}

/// The finaliser of SplitMix64: neighbouring numbers give unrelated seeds.
std::uint64_t scrambled(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

}  // namespace

Inputs Inputs::slice(std::int64_t begin, std::int64_t end) const {
  return {noise.slice(begin, end), {labels.begin() + begin, labels.begin() + end}, guidance};
}

void validate(const Prompting& prompting, const Card& card) {
  for (const auto label : prompting.labels) {
    if (card.labels.empty()) refuse("takes no labels");
    if ((label < 0 || label >= std::ssize(card.labels)) && label != card.null_label)
      refuse("has the labels 0 to ", card.labels.size() - 1, ", not ", label);
  }
  check_range("guidance", prompting.guidance, -kMaxGuidance, kMaxGuidance);
  if (prompting.guidance != 1 && !card.supports_guidance())
    refuse("cannot be guided: its card needs \"labels\" and a \"null_label\"");
}

Inputs make_inputs(const Card& card, std::int64_t count, std::uint64_t seed, const Prompting& prompting, NoiseUse use,
                   std::int64_t first) {
  validate(prompting, card);
  const std::int64_t size = elements(card.shape);
  if (count < 1 || count > kMaxInputValues / size)
    refuse("the count must be 1 to ", kMaxInputValues / size, " for this model, not ", count);
  Inputs inputs{.noise = {card.shape}, .guidance = prompting.guidance};
  with_memory_context(count, card.shape, [&] {
    inputs.noise.values.resize(count * size);
    inputs.labels = cycled_labels(card, prompting, first, count);
  });
  const std::uint64_t sequence = scrambled(scrambled(seed + 1) + static_cast<std::uint64_t>(use));
  for (std::int64_t i = 0; i < count; ++i) {
    RandomEngine engine(scrambled(sequence + first + i));
    fill_normal(engine, std::span(inputs.noise.values).subspan(i * size, size));
  }
  return inputs;
}

Inputs make_inputs(const Card& card, Batch noise, const Prompting& prompting) {
  validate(prompting, card);
  if (noise.shape != card.shape) {
    refuse("holds ", noise.count(), " samples of shape ", describe(noise.shape), ", but ", card.name, " takes ",
           describe(card.shape), " (the first dimension counts the samples)");
  }
  auto labels = cycled_labels(card, prompting, 0, noise.count());
  return {std::move(noise), std::move(labels), prompting.guidance};
}

}  // namespace flowcurve
