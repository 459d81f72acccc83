#include "core/fitting/checkpoint.h"

#include "core/base/files.h"
#include "core/exchange/npy.h"
#include "core/fitting/options.h"

namespace flowcurve {

std::filesystem::path checkpoint_of(const std::filesystem::path& model) { return model.string() + ".checkpoint"; }

void write_checkpoint(const std::filesystem::path& file, const Checkpoint& checkpoint) {
  const History& history = checkpoint.history;
  Json header{{"format", 1},
              {"settings", checkpoint.settings},
              {"step", history.step},
              {"loss", history.loss},
              {"points", Json::array()}};
  for (const QualityPoint& point : history.points)
    header["points"].push_back({{"step", point.step}, {"loss", point.loss}, {"low", point.low}, {"high", point.high}});
  write_file(file, header.dump() + '\n' + format_npy(checkpoint.state));
}

Checkpoint read_checkpoint(const std::filesystem::path& file, const Json& settings) {
  return blaming(file, [&] {
    const std::string bytes = read_file(file, kMaxJsonBytes + kMaxArrayValues * sizeof(float));
    const std::size_t end = bytes.find('\n');
    if (!bytes.starts_with('{') || end > kMaxJsonBytes) refuse("is cut short, or not a checkpoint");
    const Json header = parse_json(std::string_view(bytes).substr(0, end));
    const Field root(header);
    check_format(root, "checkpoint");
    for (const auto& [name, value] : settings.items()) {
      if (root["settings"][name].json() != value) refuse("cannot be resumed: ", name, " changed since it was made");
    }
    History history{root["step"].integer(0, kMaxFitSteps), root["loss"].number()};
    for (const Field& point : root["points"].items())
      history.points.push_back({point["step"].integer(0, kMaxFitSteps), point["loss"].number(), point["low"].number(),
                                point["high"].number()});
    return Checkpoint{settings, std::move(history), parse_npy(std::string_view(bytes).substr(end + 1))};
  });
}

}  // namespace flowcurve
