// libFuzzer's entry points. FUZZ_TARGET names the parser. Anything but a result or an InputError is a finding.
#include <sys/mman.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <random>

#include "core/base/json.h"
#include "core/exchange/card.h"
#include "core/exchange/export_list.h"
#include "core/exchange/import.h"
#include "core/exchange/npz.h"
#include "core/fitting/checkpoint.h"
#include "core/imaging/folder.h"
#include "core/model/archive.h"
#include "core/model/pt2/loader.h"
#include "core/schedule/compile.h"
#include "core/schedule/program.h"
#include "tests/support/archive_entries.h"

extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t room);

namespace flowcurve {
namespace {

template <class Work>
bool accepts(const Work& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void require(bool holds, const char* broken) {
  if (!holds) throw std::logic_error(broken);
}

void run_on(const Schedule& schedule, const Source& source, std::size_t choice) {
  Program program;
  if (!accepts([&] { program = lower(compile(schedule, source), source); })) return;
  const auto finite = [](double value) { return std::isfinite(value); };
  require(std::ranges::all_of(program.times, finite), "a time is not finite");
  for (const Row& row : program.inputs) require(std::ranges::all_of(row, finite), "a weight is not finite");
  const auto format = static_cast<Format>(choice % kFormats.all.size());
  if (is_list(format)) accepts([&] { export_list(schedule, {}, source, {.format = format}); });
}

void check_saved(const Preset& preset) {
  Preset loaded;
  require(accepts([&] { loaded = parse_preset(format_preset(preset)); }), "a saved preset is refused");
  require(format_preset(loaded) == format_preset(preset), "a second save differs");
  loaded.unknown = preset.unknown;
  require(loaded == preset, "a preset changes in a save and load");
}

void preset(std::string_view bytes) {
  Preset preset = parse_preset(bytes);
  check_saved(preset);
  const bool recorded = preset.model && preset.model->convention;
  run_on(preset.schedule, Source(recorded ? *preset.model->convention : usual_convention(preset.schedule)),
         bytes.size());
  // What was unknown must not spoil an edit.
  preset.schedule = {};
  check_saved(preset);
}

void card(std::string_view bytes) {
  const Card card = parse_card(bytes);
  require(accepts([&] { require(parse_card(format_card(card)) == card, "a card changes in a save and load"); }),
          "a saved card is refused");
  run_on({.solver = {static_cast<SolverKind>(bytes.size() % kSolvers.all.size())}}, Source(card.convention),
         bytes.size());
}

void list(std::string_view bytes) {
  static const std::array kSources{Source(), Source(usual_convention(SigmaSpace::Ve))};
  const Source& source = kSources[bytes.size() % kSources.size()];
  const SigmaList sigmas = import_list(parse_number_list(bytes), {.model = source}).sigmas;
  const Schedule schedule = schedule_of(edited(sigmas, {.steps = std::min(sigmas.steps(), 12)}));
  check_saved({.schedule = schedule});
  run_on(schedule, source, bytes.size());
}

std::filesystem::path file_of(std::string_view bytes) {
  static const std::string kFile = text("/proc/self/fd/", memfd_create("input", 0));
  std::ofstream(kFile, std::ios::binary) << bytes;
  return kFile;
}

void npy(std::string_view bytes) {
  const Batch batch = read_array(file_of(bytes)).batch;
  require(accepts([&] { require(parse_npy(format_npy(batch)) == batch, "an array changes in a save and load"); }),
          "a saved array is refused");
}

void npz(std::string_view bytes) {
  const auto file = file_of(bytes);
  // A small limit, since libFuzzer counts memory that is reserved and never used.
  for (const char* name : {"images", "labels", "mu", "sigma"}) accepts([&] { read_npz(file, name, 1 << 22); });
}

void checkpoint(std::string_view bytes) { read_checkpoint(file_of(bytes), {{"seed", 0}}); }

void picture(std::string_view bytes) {
  const Batch batch = read_image(file_of(bytes), {3, 4, 6});
  require(batch.count() == 1, "a picture has another size than was asked for");
}

void read_pt2_file(const std::filesystem::path& file) {
  inspect_archive(file);
  if (const auto archive = pt2::Archive::open(file)) pt2::load_module(*archive);
}

void read_pt2_bytes(std::string_view bytes) { read_pt2_file(file_of(bytes)); }

/// The input lists the three JSON entries of an archive, whose checksums would stop any mutation of its bytes.
void read_pt2_documents(std::string_view bytes) {
  static test::ArchiveEntries entries = test::read_archive_entries(TEST_DATA "/models/unet-2.16.pt2");
  const Json documents = parse_json(bytes);
  if (!documents.is_array() || documents.size() != 3) return;
  entries["models/model.json"] = documents[0].dump();
  entries["data/weights/model_weights_config.json"] = documents[1].dump();
  entries["data/constants/model_constants_config.json"] = documents[2].dump();
  const std::filesystem::path file = file_of({});
  test::write_archive_entries(file, entries);
  read_pt2_file(file);
}

struct Target {
  void (*read)(std::string_view);
  bool json = false;
};

const Target& target() {
  static const Target kChosen = std::map<std::string, Target>{
      {"preset", {preset, true}},
      {"card", {card, true}},
      {"list", {list}},
      {"npy", {npy}},
      {"npz", {npz}},
      {"checkpoint", {checkpoint}},
      {"picture", {picture}},
      {"pt2", {read_pt2_bytes}},
      {"graph",
       {read_pt2_documents, true}}}.at(std::getenv("FUZZ_TARGET"));
  return kChosen;
}

/// Changes one value of a document. Changed bytes alone seldom get past the syntax.
std::string with_another_value(std::string_view bytes, std::mt19937& random) {
  static const Json kValues = Json::parse(R"([null, true, [], {}, [0, 1], [1, 0], 0, -0.0, 1, -1, 2, 0.5, 256, 1e5,
    1e-7, 1e-17, 5e-324, 0.9999999999999999, 1e19, 1e308, -1e308, 9223372036854775807, 9223372036854775808,
    "linear", "bezier", "vdm", "multimarginal", "bespoke", "euler", "midpoint", "heun", "ipndm", "unipc", "dpmpp-2m",
    "uniform", "log-snr", "karras", "shifted", "sigmas", "flow", "ve", "vp", "edm", "cosine", "noise", "score", "v"])");
  Json document = parse_json(bytes);
  const auto pick_value = [&] {
    Json* value = &document;
    // Larger parts are likelier, so that a graph's nodes are reached as often as its header.
    while (value->is_structured() && !value->empty() && (value == &document || random() % 12 != 0)) {
      std::vector<std::size_t> sizes;
      for (const Json& part : *value) sizes.push_back(part.dump().size());
      value = &*std::next(value->begin(), std::discrete_distribution<>(sizes.begin(), sizes.end())(random));
    }
    return value;
  };
  Json* value = pick_value();
  if (random() % 3 == 0)
    *value = Json(*pick_value());
  else if (value->is_number() && random() % 2 == 0)
    *value = value->get<double>() * std::lognormal_distribution<>(0, random() % 2 == 0 ? 0.1 : 10)(random);
  else
    *value = kValues[random() % kValues.size()];
  return document.dump();
}

}  // namespace
}  // namespace flowcurve

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  flowcurve::accepts([&] { flowcurve::target().read({bytes, size}); });
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t room, unsigned seed) {
  using namespace flowcurve;
  std::mt19937 random(seed);
  std::string changed;
  if (target().json && random() % 2 == 0 && accepts([&] { changed = with_another_value({bytes, size}, random); }))
    return changed.copy(bytes, room);
  return LLVMFuzzerMutate(bytes, size, room);
}
