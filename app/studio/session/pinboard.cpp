#include "app/studio/session/pinboard.h"

#include "core/schedule/compile.h"
#include "core/schedule/editing.h"
#include "core/schedule/steps.h"
#include "widgets/colours.h"

namespace flowcurve::studio {
namespace {

constexpr std::array<QRgb, 6> kPinColours{0x22b2cc, 0xc9aa1e, 0xd6604d, 0x80b23c, 0xc06ad8, 0xa9836b};
constexpr std::array kSweep{2, 4, 6, 8, 10, 14};

}  // namespace

Pinboard::Pinboard(const Document& document, const Previewer& previewer) : document_(document), previewer_(previewer) {
  // Scores can wait while the user drags or trains.
  connect(&document, &Document::changed, this, [this] {
    if (!document_.dragging() && !document_.training()) return;
    wanted_.clear();
    job_.drop();
  });
  connect(&previewer, &Previewer::setup_changed, this, [this] {
    if (std::exchange(reference_, previewer_.reference()) == previewer_.reference()) return;
    job_.drop();
    scores_.clear();
    wanted_.clear();
  });
}

void Pinboard::pin() {
  const QColor colour(kPinColours[pinned_ever_++ % kPinColours.size()]);
  pins_.push_back({tr("Pin %1").arg(pinned_ever_), colour, document_.schedule()});
  emit pins_changed();
}

void Pinboard::change(int index, const QString& name, bool shown) {
  pins_.at(index).name = name;
  pins_.at(index).shown = shown;
  emit pins_changed();
}

void Pinboard::remove(int index) {
  pins_.erase(pins_.begin() + index);
  emit pins_changed();
}

std::optional<Pin> Pinboard::adapted(Pin pin) const {
  try {
    pin.schedule = reconciled(pin.schedule, document_.source());
    return pin;
  } catch (const InputError&) {
    return {};
  }
}

std::vector<Pin> Pinboard::shown() const {
  std::vector<Pin> shown;
  for (const Pin& pin : pins_) {
    if (const auto fitting = pin.shown ? adapted(pin) : std::nullopt) shown.push_back(*fitting);
  }
  return shown;
}

std::vector<Pin> Pinboard::rows() const {
  const Schedule& schedule = document_.schedule();
  std::vector<Pin> rows{{tr("Untrained"), colours::kUntrained, untrained(schedule, document_.source())},
                        {tr("This schedule"), colours::kSchedule, schedule}};
  for (const Pin& pin : pins_) rows.push_back(adapted(pin).value_or(pin));
  return rows;
}

std::optional<Pinboard::Key> Pinboard::key_of(const Schedule& schedule) const {
  try {
    const Plan plan = compile(reconciled(schedule, document_.source()), document_.source());
    return Key(plan.levels, plan.weights);
  } catch (const InputError&) {
    return {};
  }
}

std::optional<double> Pinboard::distance(const Schedule& schedule) const {
  const auto key = key_of(schedule);
  return key && scores_.contains(*key) ? std::optional(scores_.at(*key)) : std::nullopt;
}

std::vector<Schedule> Pinboard::sweep(const Schedule& schedule) const {
  std::set<int> counts{schedule.nfe};
  counts.insert(kSweep.begin(), kSweep.end());
  std::vector<Schedule> all;
  for (const int nfe : counts) {
    Schedule& other = all.emplace_back(schedule);
    other.nfe = nfe;
    other.refinement.reset();
    other.nfe = fitting_nfe(other, document_.source());
  }
  return all;
}

void Pinboard::score(const std::vector<Schedule>& schedules) {
  if (!reference_ || document_.dragging() || document_.training()) return;
  std::vector<Schedule> all = schedules;
  for (const Schedule& schedule : schedules) std::ranges::move(sweep(schedule), std::back_inserter(all));
  std::vector<Key> wanted;
  for (const Schedule& schedule : all) {
    if (const auto key = key_of(schedule); key && std::ranges::count(wanted, *key) == 0) wanted.push_back(*key);
  }
  // The same wish is not acted on twice, so that a cancelled or failed job stays ended.
  if (std::exchange(wanted_, wanted) == wanted) return;
  std::erase_if(wanted, [&](const Key& key) { return scores_.contains(key); });
  if (wanted.empty()) return job_.drop();

  job_.start(tr("Scoring"), [this, wanted, model = previewer_.model(), inputs = previewer_.inputs(),
                             reference = reference_](const Job::Link& link) {
    Sampler sampler(model, Precision::Exact);
    for (double done = 0; const Key& key : wanted) {
      Side side;
      side.distances = reference->distances(sampler.run({key.first, key.second}, *inputs, {link.watch.stop}));
      link.post([this, key, score = *side.mean_distance()] {
        scores_[key] = score;
        emit scored();
      });
      link.watch.report(++done / static_cast<double>(wanted.size()));
    }
    return Job::Then();
  });
}

}  // namespace flowcurve::studio
