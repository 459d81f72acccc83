#include "core/base/json.h"
#include "core/exchange/card.h"
#include "core/exchange/chart.h"
#include "core/exchange/preset.h"
#include "core/schedule/compile.h"
#include "tests/support/checks.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

std::string preset_with(const std::string& more) {
  return R"({"format": 1, "nfe": 2, "solver": {"kind": "euler"})" + more + "}";
}
std::string card_with(const std::string& more) {
  return R"({"format": 1, "predicts": "velocity", "path": {"kind": "linear"}, )" + more + "}";
}

}  // namespace

class FilesTest : public QObject {
  Q_OBJECT

 private slots:
  void presets_come_back_exactly() {
    std::mt19937 random(1);
    Preset preset{.name = "Zoë's \"<b>\"\n",
                  .schedule = {.nfe = 3, .solver = {SolverKind::Unipc, 2, UnipcVariant::Bh1}}};
    preset.schedule.path = {random_curve(random, 32, 0, 1), random_curve(random, 5, 1, 0)};
    preset.schedule.steps = {.kind = Spacing::Karras, .pace = random_curve(random, 4, 0, 1), .rho = 5};
    preset.schedule.time_offsets = {0.01, -1e-7};
    const Plan plan = compile(preset.schedule, Source());
    preset.schedule.refinement = {plan, plan, false};
    preset.model = {"m", "abc", Convention{.predicts = Prediction::V, .kind = SourceKind::Vp, .betas = Betas::Cosine}};
    preset.training = {"flowcurve", "fast", "refined", "mse", 9007199254740993, 2.5, {0, 2}, 64, 0.5, 0.1};
    const Scratch scratch;
    write_preset(scratch / "é ü.json", preset);
    QVERIFY(read_preset(scratch / "é ü.json") == preset);
  }

  void stored_presets_and_cards_of_format_1_open() {
    std::string all;
    for (const auto& entry : fs::directory_iterator(TEST_DATA "/format-1")) {
      const std::string stored = read_file(entry, 1 << 20);
      const bool card = entry.path().filename().string().starts_with("card-");
      QCOMPARE(card ? format_card(parse_card(stored)) : format_preset(parse_preset(stored)), stored);
      all += stored;
    }
    const auto each_is_stored = [&](const auto& names) {
      for (const auto name : names.all) QVERIFY2(all.find(text('"', name, '"')) != all.npos, name.data());
    };
    std::apply([&](const auto&... names) { (each_is_stored(names), ...); },
               std::tie(kSolvers, kUnipcVariants, kSpacings, kSigmaSpaces, kPredictions, kSourceKinds, kBetas,
                        kTimeInputs, kViews));
  }

  void a_fault_anywhere_in_a_file_is_an_input_error() {
    int refused = 0;
    for (const auto& entry : fs::directory_iterator(TEST_DATA "/format-1")) {
      const Json whole = parse_json(read_file(entry, 1 << 20));
      const Json leaves = whole.flatten();
      for (const auto& leaf : leaves.items()) {
        for (Json::json_pointer place(leaf.key()); !place.empty(); place.pop_back()) {
          for (const Json& fault :
               {Json(), Json("a text that is too long to be stored inline"), Json(-1e300), Json::array()}) {
            Json spoilt = whole;
            spoilt[place] = fault;
            const auto read = [&] {
              whole.contains("shape") ? void(parse_card(spoilt.dump())) : void(parse_preset(spoilt.dump()));
            };
            refused += refusal(read) == "(accepted)" ? 0 : 1;
          }
        }
      }
    }
    QVERIFY(refused > 2000);
  }

  void unknown_keys_survive() {
    Preset preset = parse_preset(preset_with(R"(, "author": {"name": "A"}, "steps": {"kind": "auto", "hint": 7})"));
    preset.schedule.nfe = 9;
    const std::string saved = format_preset(preset);
    QVERIFY(saved.find(R"("name": "A")") != std::string::npos && saved.find(R"("hint": 7)") != std::string::npos);
    QCOMPARE(parse_preset(saved).schedule.nfe, 9);
  }

  void unknown_keys_survive_in_every_part() {
    Json marked = parse_json(read_file(TEST_DATA "/format-1/preset-refined.json", 1 << 20));
    for (const std::string part : {"", "/solver", "/path", "/steps", "/refinement", "/refinement/base",
                                   "/refinement/plan", "/model", "/model/path", "/training"})
      marked.at(Json::json_pointer(part))["later"] = {{"of", part}, {"list", {1, nullptr, Json::object()}}};
    QCOMPARE(format_preset(parse_preset(marked.dump())), format_json(marked));
  }

  void a_straight_path_given_by_its_points_opens_after_a_save() {
    const Preset preset =
        parse_preset(preset_with(R"(, "path": {"kind": "bezier", "alpha": [0, 1], "sigma": [1, 0]})"));
    QVERIFY(parse_preset(format_preset(preset)) == preset);
  }

  void typed_presets_read_as_clean_ones() {
    const Schedule clean = parse_preset(preset_with("")).schedule;
    QVERIFY(
        parse_preset("\xEF\xBB\xBF// mine\r\n{\"solver\": \"Euler\", \"nfe\": 2.0,\r\n \"format\": 1}\r\n").schedule ==
        clean);
    const auto rounded = R"(, "path": {"kind": "bezier", "alpha": [0, 0.9999999], "sigma": [1, -1e-12]})";
    QVERIFY(parse_preset(preset_with(rounded)).schedule == clean);
  }

  void bad_presets_name_the_file_and_the_cause() {
    const Scratch scratch;
    VERIFY_REFUSED(read_preset(scratch / "none.json"), "none.json: cannot be read");
    VERIFY_REFUSED(read_preset(scratch / ""), "is a folder");
    VERIFY_REFUSED(read_preset(scratch.with("cut.json", "{\n\"format\": 1,")),
                   "cut.json: is not JSON in UTF-8: parse error at line 2");
    VERIFY_REFUSED(parse_preset(R"({"format": 2})"), "from a later Flowcurve");
    VERIFY_REFUSED(parse_preset(R"({"format": 1, "solver": "euler"})"), "\"nfe\" is missing");
    VERIFY_REFUSED(parse_preset(R"({"format": 1, "nfe": 2.5, "solver": "euler"})"), "whole number");
    VERIFY_REFUSED(parse_preset(R"({"format": 1, "nfe": 2, "solver": "ddim"})"), "one of euler, midpoint");
    VERIFY_REFUSED(parse_preset(preset_with(R"(, "nfe": 3)")), "\"nfe\" twice");
    VERIFY_REFUSED(parse_preset(preset_with(R"(, "time_offsets": ["x"])")), "\"time_offsets[0]\" must be a number");
    VERIFY_REFUSED(parse_preset(preset_with(R"(, "steps": {"values": [1, 0.5, 0]})")), "kind \"sigmas\"");
    VERIFY_REFUSED(parse_preset(card_with(R"("shape": [2])")), "card, not a preset");
    VERIFY_REFUSED(parse_preset(std::string(1'000'000, '[')), "nested");
    VERIFY_REFUSED(parse_preset(format_json(std::vector<int>(1'000'000))), "more than 1000000 values");
    VERIFY_REFUSED(Field(Json(0x1p63)).integer(0, INT64_MAX), "whole number");
    fs::resize_file(scratch.with("huge.json", ""), 1 << 30);
    VERIFY_REFUSED(read_preset(scratch / "huge.json"), "the limit is");
  }

  void a_charts_words_stay_text() {
    QVERIFY(format_svg({{.title = "</text>&caf\xE9"}}).find(">&#60;/text&#62;&#38;caf\uFFFD</text>") !=
            std::string::npos);
  }

  void bad_cards_are_refused() {
    VERIFY_REFUSED(parse_card(card_with(R"("shape": [3, 0])")), "\"shape[1]\"");
    VERIFY_REFUSED(parse_card(card_with(R"("shape": [60000, 60000, 60000])")), "more than");
    VERIFY_REFUSED(parse_card(card_with(R"("shape": [3], "view": "scatter")")), "needs the shape [2]");
    VERIFY_REFUSED(parse_card(card_with(R"("shape": [2], "range": [1, 0])")), "lower one first");
    VERIFY_REFUSED(parse_card(card_with(R"("shape": [2], "time": {"noise": 1, "data": 1})")), "both 1");
    VERIFY_REFUSED(
        parse_card(
            R"({"format": 1, "shape": [2], "predicts": "data", "path": {"kind": "edm", "sigma_min": 9, "sigma_max": 1}})"),
        "sigma_min");
  }
};

QTEST_APPLESS_MAIN(FilesTest)
#include "files_test.moc"
