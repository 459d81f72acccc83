#include "core/evaluation/examples.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <map>

#include "core/exchange/npz.h"
#include "core/imaging/folder.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;
using Take = std::function<void(const Batch&)>;

std::int64_t block_of(const Shape& shape) { return std::clamp<std::int64_t>((1 << 22) / elements(shape), 1, 256); }
bool are_colours(std::int64_t channels) { return channels == 1 || channels == 3; }

void from_bytes(Batch& batch, const ExampleForm& form) {
  for (float& value : batch.values) value = static_cast<float>(form.low + value * (form.high - form.low) / 255);
}

/// Pictures come as [height, width] and [height, width, colours] too.
void to_planes(Batch& batch, bool bytes, const Shape& wanted) {
  Shape& shape = batch.shape;
  if (shape == wanted) return;
  if (shape.size() == 2 && (bytes || shape[1] != 3)) shape.insert(shape.begin(), 1);
  if (shape.size() != 3 || are_colours(shape[0]) || !are_colours(shape[2])) return;
  shape = {shape[2], shape[0], shape[1]};
  for (std::int64_t i = 0; i < batch.count(); ++i) {
    Eigen::Map<Eigen::MatrixXf> picture(&batch.values[i * elements(shape)], shape[0], shape[1] * shape[2]);
    picture.reshaped() = Eigen::MatrixXf(picture.transpose()).reshaped();
  }
}

Array find_values(const fs::path& file) {
  if (!is_npz(file)) return read_array(file);
  for (const char* name : {"images", "values", "arr_0"}) {
    if (auto array = read_npz(file, name)) return std::move(*array);
  }
  refuse("has no array named images, values or arr_0");
}

std::vector<std::int64_t> find_labels(const fs::path& file, std::int64_t count) {
  const auto array = is_npz(file) ? read_npz(file, "labels") : std::nullopt;
  if (!array) return {};
  const std::vector<float>& labels = array->batch.values;
  if (std::ssize(labels) != count) refuse("has ", count, " examples, but ", labels.size(), " labels");
  for (const float label : labels) {
    if (label < 0 || label >= kMaxExampleLabels || label != std::floor(label))
      refuse("has the label ", label, ", but labels are whole numbers from 0 to ", kMaxExampleLabels - 1);
  }
  return {labels.begin(), labels.end()};
}

Examples read_arrays(const fs::path& file, const ExampleForm& form, const Watch& watch, const Take& take) {
  auto [values, kind] = find_values(file);
  // Their range is anyone's guess.
  if (kind == Array::Kind::Integers) refuse("holds integers other than uint8; save pictures as uint8, or else floats");
  const bool bytes = kind == Array::Kind::Bytes;
  const Shape stored = values.shape;
  to_planes(values, bytes, form.shape);
  if (!form.shape.empty() && values.shape != form.shape)
    refuse("holds examples of shape ", describe(stored), ", but the model's is ", describe(form.shape));
  Examples examples{.count = values.count()};
  examples.labels = find_labels(file, examples.count);
  if (bytes) from_bytes(values, form);
  const auto [lowest, highest] = std::ranges::minmax(values.values);
  if (!bytes && !form.shape.empty() && form.low < 0 && lowest >= 0) {
    examples.notes.push_back(text(file.string(), ": its values run from ", lowest, " to ", highest,
                                  " and are taken as they are, but the model's run from ", form.low, " to ",
                                  form.high));
  }
  const std::int64_t block = block_of(values.shape);
  for (std::int64_t first = 0; take && first < examples.count; first += block) {
    watch.report(static_cast<double>(first) / static_cast<double>(examples.count));
    take(values.slice(first, std::min(first + block, examples.count)));
  }
  if (!take) examples.values = std::move(values);
  return examples;
}

#if FLOWCURVE_IMAGING
/// Pictures that lie beside the subfolders get a label of their own.
void number_labels(const std::vector<std::string>& names, Examples& examples) {
  std::map<std::string, std::int64_t> numbers;
  for (const std::string& name : names) numbers[name];
  if (numbers.size() == 1 && numbers.contains("")) return;
  for (auto& [name, number] : numbers) {
    number = std::ssize(examples.label_names);
    examples.label_names.push_back(name.empty() ? "(no subfolder)" : name);
  }
  for (const std::string& name : names) examples.labels.push_back(numbers[name]);
}

Examples read_folder(const fs::path& path, const ExampleForm& form, const Watch& watch, const Take& take) {
  if (form.shape.size() != 3 || !are_colours(form.shape[0]))
    refuse("is a folder of pictures, but the model's shape is ", describe(form.shape), "; give a .npy array");
  const ImageFolder folder = list_images(path);
  const std::int64_t files = std::ssize(folder.images);
  if (!take && files > kMaxArrayValues / elements(form.shape))
    refuse("has ", files, " files; the limit at this size of picture is ", kMaxArrayValues / elements(form.shape));
  Examples examples{.values = {form.shape}, .notes = folder.skipped};
  if (!take) examples.values.values.reserve(files * elements(form.shape));
  std::vector<std::string> names;
  for (std::int64_t i = 0; i < files; ++i) {
    watch.report(static_cast<double>(i) / static_cast<double>(files));
    try {
      Batch image = read_image(folder.images[i].file, form.shape);
      from_bytes(image, form);
      examples.values.append(image);
      names.push_back(folder.images[i].label);
    } catch (const FileError& error) {
      examples.notes.emplace_back(error.what());
    }
    if (take && examples.values.count() >= (i + 1 == files ? 1 : block_of(form.shape))) {
      take(examples.values);
      examples.values.values.clear();
    }
  }
  if (names.empty()) refuse("has no readable pictures", examples.notes.empty() ? "" : " (" + examples.notes[0] + ")");
  examples.count = std::ssize(names);
  number_labels(names, examples);
  return examples;
}
#else
Examples read_folder(const fs::path& /*path*/, const ExampleForm& /*form*/, const Watch& /*watch*/,
                     const Take& /*take*/) {
  refuse("is a folder, which a build without OpenCV cannot read; give a .npy or .npz array");
}
#endif

}  // namespace

Examples read_examples(const fs::path& source, const ExampleForm& form, const Watch& watch, const Take& take) {
  std::error_code missing;
  const auto read = fs::is_directory(source, missing) ? read_folder : read_arrays;
  return blaming(source, [&] { return read(source, form, watch, take); });
}

}  // namespace flowcurve
