#include "core/base/json.h"
#include "core/base/random.h"
#include "core/evaluation/doctor.h"
#include "core/evaluation/features.h"
#include "core/sampling/sampler.h"
#include "core/schedule/compile.h"
#include "tests/support/archive_entries.h"
#include "tests/support/models.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

const std::string kGraphEntry = "models/model.json";
const std::string kWeightsEntry = "data/weights/model_weights_config.json";

fs::path get_program_path(const std::string& name) { return fs::path(TEST_DATA) / "models" / (name + ".pt2"); }

ModelPtr load_on_cpu(const fs::path& file) { return Model::load(file, {.device = "cpu"}); }

std::vector<float> sample_with_guidance(const ModelPtr& model) {
  return Sampler(model)
      .run(compile({.nfe = 3}, model->source()), make_inputs(model->card(), 5, 0, {.guidance = 2}))
      .values;
}

}  // namespace

/// tests/python/test_pt2.py compares the results with PyTorch's.
class Pt2Test : public QObject {
  Q_OBJECT

  Scratch scratch_;
  fs::path original_ = get_program_path("unet-2.16");

  [[nodiscard]] ArchiveEntries read_original() const { return read_archive_entries(original_); }

  ModelPtr load_entries(const ArchiveEntries& entries) {
    write_archive_entries(scratch_ / "edited.pt2", entries);
    return load_on_cpu(scratch_ / "edited.pt2");
  }

  /// Loads a copy with the value at a JSON pointer of one entry replaced.
  ModelPtr load_edited(const std::string& entry, const std::string& pointer, const Json& value) {
    ArchiveEntries entries = read_original();
    Json document = Json::parse(entries.at(entry));
    document.at(Json::json_pointer(pointer)) = value;
    entries[entry] = document.dump();
    return load_entries(entries);
  }

 private slots:
  void files_of_both_pytorch_versions_and_batch_forms_agree() {
    const std::vector<float> expected = sample_with_guidance(load_on_cpu(original_));
    for (const char* name : {"unet-2.11", "unet-fixed-2.11", "unet-fixed-2.16"}) {
      const ModelPtr model = load_on_cpu(get_program_path(name));
      QVERIFY2(model->notes().empty(), name);
      VERIFY_BELOW(largest_difference(sample_with_guidance(model), expected), 1e-4);
    }
  }

  void format_is_detected_by_content() {
    const ModelPtr model = load_on_cpu(scratch_.with("renamed.pt", read_file(original_, 1 << 20)));
    QCOMPARE(model->card().labels.size(), 2);
    QVERIFY(load_on_cpu(scratch_.with("script.pt2", read_file(bundled_model("mixture-velocity"), 1 << 20))));
  }

  void fused_operators_and_gradients_agree_with_the_plain_graph() {
    const std::vector<Check> checks = check_fast_paths(original_, {}, "cpu");
    QVERIFY(checks.size() >= 2);
    for (const Check& check : checks) QVERIFY2(check.passed(), text(check.name, ' ', check.error).c_str());
  }

  void program_serves_as_features_on_its_exported_shape_only() {
    const std::string file = get_program_path("features-2.11");
    QCOMPARE(load_features(load_on_cpu(original_), file).size, 18);
    VERIFY_REFUSED(load_features(model_named("emoji-flow"), file),
                   "exported for the shape [any, 3, 8, 8], not [3, 3, 32");
  }

  void pickled_entries_are_never_read() {
    ArchiveEntries entries = read_original();
    entries["data/sample_inputs/model.pt"] = "not a pickle";
    QVERIFY(load_entries(entries));
    VERIFY_REFUSED(load_edited(kWeightsEntry, "/config/first.weight/use_pickle", true), "\"first.weight\" as a pickle");
  }

  void unknown_operators_and_versions_are_named() {
    const std::string target = "/graph_module/graph/nodes/1/target";
    VERIFY_REFUSED(load_edited(kGraphEntry, target, "torch.ops.aten.future.default"),
                   "edited.pt2: uses the operator \"torch.ops.aten.future.default\", which LibTorch");
    VERIFY_REFUSED(load_edited(kGraphEntry, target, "torch.ops.higher_order.scan"), "torch.ops.higher_order.scan");
    VERIFY_REFUSED(load_edited(kGraphEntry, target, "torch.ops.aten.from_file.default"), "opens another file");
    VERIFY_REFUSED(load_edited(kGraphEntry, target, "os.system\nx"), R"("os.system\nx")");
    VERIFY_REFUSED(load_edited(kGraphEntry, "/schema_version/major", 9), "schema version 9.20, from a later PyTorch");
    VERIFY_REFUSED(load_edited(kGraphEntry, "/schema_version/minor", 21), "schema version 8.21, from a later PyTorch");
    ArchiveEntries entries = read_original();
    entries["archive_version"] = "1";
    VERIFY_REFUSED(load_entries(entries), "has the archive_version \"1\"");
  }

  void aotinductor_package_is_named() {
    VERIFY_REFUSED(
        load_entries(
            {{"archive_format", "pt2"}, {"archive_version", "0"}, {"data/aotinductor/model/model.wrapper.so", "ELF"}}),
        "edited.pt2: is an AOTInductor package");
  }

  void damaged_archives_are_refused() {
    std::string bytes = read_file(original_, 1 << 20);
    VERIFY_REFUSED(load_on_cpu(scratch_.with("cut.pt2", bytes.substr(0, bytes.size() / 2))), "cut.pt2: is cut short");
    bytes[bytes.find(read_original().at("data/weights/weight_0")) + 5] ^= 1;
    VERIFY_REFUSED(load_on_cpu(scratch_.with("flipped.pt2", bytes)), "\"data/weights/weight_0\" is damaged");
    for (const std::string entry : {"data/weights/weight_0", "data/weights/model_weights_config.json"}) {
      ArchiveEntries entries = read_original();
      entries[entry].pop_back();
      VERIFY_REFUSED(load_entries(entries), entry);
      entries.erase(entry);
      VERIFY_REFUSED(load_entries(entries), entry);
    }
  }

  void sizes_past_the_limits_are_refused() {
    const std::string metadata = "/config/first.bias/tensor_meta";
    VERIFY_REFUSED(load_edited(kWeightsEntry, metadata + "/strides/0/as_int", INT64_MAX), "too few for its tensor");
    VERIFY_REFUSED(load_edited(kWeightsEntry, metadata + "/storage_offset/as_int", -1), "invalid sizes or strides");
    const Json repeated = Json::parse(R"({"dtype": 7, "sizes": [{"as_int": 1000000000000}], "strides": [{"as_int": 0}],
                                          "storage_offset": {"as_int": 0}})");
    VERIFY_REFUSED(load_edited(kWeightsEntry, metadata, repeated), "repeat their stored values");
    ArchiveEntries entries = read_original();
    entries[kGraphEntry] = std::string(200, '[');
    VERIFY_REFUSED(load_entries(entries), "nested more than 128 levels");
  }

  void random_edits_of_the_graph_load_or_give_one_error() {
    const Json values = Json::parse(R"([null, true, -1, 0, 1, 3, 0.5, "x", "t", "as_int", [], {}, {"as_int": 1}])");
    const Json leaves = Json::parse(read_original().at(kGraphEntry)).flatten();
    std::vector<std::string> pointers;
    for (const auto& [pointer, value] : leaves.items()) {
      if (!pointer.contains("metadata") && !pointer.contains("tensor_values")) pointers.push_back(pointer);
    }
    RandomEngine random(0);
    int refused_count = 0;
    for (int trial = 0; trial < 200; ++trial) {
      Json::json_pointer pointer(pointers[draw_index(random, std::ssize(pointers))]);
      if (trial % 3 == 0) pointer = pointer.parent_pointer();
      const Json& value = values[draw_index(random, std::ssize(values))];
      const std::string message = refusal([&] { load_edited(kGraphEntry, pointer.to_string(), value); });
      QVERIFY2(message == "(accepted)" || (message.contains("edited.pt2: ") && !message.contains('\n')),
               message.c_str());
      refused_count += message == "(accepted)" ? 0 : 1;
    }
    QVERIFY(refused_count > 50);
  }
};

QTEST_GUILESS_MAIN(Pt2Test)
#include "pt2_test.moc"
