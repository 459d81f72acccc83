#include "core/evaluation/reference_set.h"

#include "core/evaluation/examples.h"

namespace flowcurve {

ReferenceSet read_reference(const Model& model, const std::filesystem::path& source, const Features* features,
                            const Watch& watch) {
  if (auto statistics = read_statistics(source)) {
    if (!features || features->built_in)
      throw FileError(source, "holds statistics of features, so the feature network that made them is needed too");
    if (std::ssize(statistics->mean) != features->size) {
      throw FileError(source, text("describes ", statistics->mean.size(), " features, but ", features->name, " gives ",
                                   features->size));
    }
    return {std::move(*statistics)};
  }
  ReferenceSet reference;
  std::shared_ptr<Batch>& clouds = reference.clouds;
  if (model.card().view == View::Points) clouds = std::make_shared<Batch>(Batch{model.decoded_shape()});
  Moments moments;
  const ExampleForm form{model.decoded_shape(), model.card().low, model.card().high};
  const Examples examples = read_examples(source, form, watch, [&](const Batch& block) {
    if (features) moments.add(features->of(block));
    if (clouds) clouds->append(block.slice(0, std::min(block.count(), kReferenceClouds - clouds->count())));
  });
  reference.notes = examples.notes;
  if (features) reference.gaussian = blaming(source, [&] { return moments.gaussian(); });
  return reference;
}

}  // namespace flowcurve
