#include "core/model/input_spec.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "core/base/batch.h"
#include "core/base/error.h"

namespace flowcurve {
namespace {

std::string format_range(const SizeRange& range) {
  if (range.min == range.max) return std::to_string(range.min);
  if (range.max != INT64_MAX) return std::format("{} to {}", range.min, range.max);
  return range.min > 1 ? std::format("{} or more", range.min) : "any";
}

at::Tensor convert_argument(const at::Tensor& argument, const InputSpec& spec) {
  const auto is_in_range = [](std::int64_t size, const SizeRange& range) {
    return size >= range.min && size <= range.max;
  };
  if (!std::ranges::equal(argument.sizes(), spec.sizes, is_in_range)) {
    const auto sizes = spec.sizes | std::views::transform(format_range) |
                       std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>();
    throw std::runtime_error(std::format("its input {} was exported for the shape [{}], not {}", quote(spec.name),
                                         sizes, describe(argument.sizes())));
  }
  if (at::isFloatingType(spec.type)) return argument.is_floating_point() ? argument : argument.to(at::kFloat);
  if (argument.is_floating_point())
    throw std::runtime_error(std::format("its input {} was exported for integers, not floats", quote(spec.name)));
  return argument.to(spec.type);
}

}  // namespace

SizeRange get_batch_range(const InputSpecs& specs) {
  return specs.empty() || specs[0].sizes.empty() ? SizeRange() : specs[0].sizes[0];
}

Callable enforce_input_specs(Callable function, InputSpecs specs) {
  const SizeRange batch = get_batch_range(specs);
  const Callable checked = [function = std::move(function), specs = std::move(specs)](const Tensors& arguments) {
    return function(std::views::zip_transform(convert_argument, arguments, specs) | std::ranges::to<Tensors>());
  };
  return [checked, batch](const Tensors& arguments) {
    return in_chunks(checked, arguments, std::clamp(arguments[0].size(0), batch.min, batch.max));
  };
}

}  // namespace flowcurve
