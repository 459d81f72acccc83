#include "app/studio/session/previewer.h"

#include "core/schedule/compile.h"

namespace flowcurve::studio {
namespace {

int usual_count(const Model& model) {
  constexpr std::int64_t kLargePicture = 3 * 128 * 128;
  switch (model.card().view) {
    case View::Scatter:
      return 100;
    case View::Points:
    case View::Layout:
      return 6;
    case View::Image:
      break;
  }
  return elements(model.decoded_shape()) > kLargePicture ? 4 : 15;
}

}  // namespace

Previewer::Previewer(const Document& document)
    : document_(document),
      live_(
          [this](Frame frame) { QMetaObject::invokeMethod(this, [this, frame = std::move(frame)] { accept(frame); }); },
          [this](std::uint64_t number, const std::string& why) {
            QMetaObject::invokeMethod(this, [this, number, why] {
              // In the middle of a drag the next move may well work again.
              if (number != newest_ || request_.hurried || !model()) return;
              failed_ = number;
              emit frame_changed();
              emit failed(QString::fromStdString(why), false);
            });
          }) {
  rest_.setSingleShot(true);
  connect(&rest_, &QTimer::timeout, this, &Previewer::request);
  connect(&document, &Document::changed, this, &Previewer::follow_document);
  connect(&document, &Document::replaced, this, [this] { recorded_guidance_.reset(); });
  connect(&document, &Document::stored, this, &Previewer::follow_guidance);
  connect(&teacher_, &Job::failed, this, [this] {
    if (std::exchange(distance_choice_, working_choice_) != working_choice_ && !reference()) teach();
    emit setup_changed();
  });
  connect(&teacher_, &Job::cancelled, this, &Previewer::setup_changed);
}

void Previewer::set_model(ModelPtr model) {
  request_.model = std::move(model);
  frame_ = {};
  distance_.reset();
  distance_choice_ = working_choice_ = "auto";
  if (request_.model) {
    const Prompting prompting{.guidance = get_preset_guidance()};
    return restart({viewing_.seed, usual_count(*request_.model), prompting});
  }
  teacher_.drop();
  live_.release_model();
  request_.inputs.reset();
  request_.reference.reset();
  first_of_inputs_ = newest_ + 1;
  frame_.request = newest_;
  emit setup_changed();
  emit frame_changed();
}

double Previewer::get_preset_guidance() const {
  return get_default_guidance(resolve_record(document_.preset()).guidance, model()->card());
}

void Previewer::follow_guidance() {
  // Only a change counts, so that a guidance that the user is trying out stays.
  const std::optional<double> recorded = resolve_record(document_.preset()).guidance;
  if (std::exchange(recorded_guidance_, recorded) == recorded || !recorded || !model() || document_.training()) return;
  Viewing viewing = viewing_;
  viewing.prompting.guidance = get_preset_guidance();
  set_viewing(viewing);
}

void Previewer::set_viewing(const Viewing& viewing) {
  if (!model() || viewing == viewing_) return;
  try {
    restart(viewing);
  } catch (const InputError& error) {
    emit setup_changed();
    emit failed(QString::fromUtf8(error.what()), true);
  }
}

void Previewer::restart(const Viewing& viewing) {
  request_.inputs =
      std::make_shared<Inputs>(make_inputs(model()->card(), viewing.count, viewing.seed, viewing.prompting));
  request_.reference.reset();
  viewing_ = viewing;
  request();
  first_of_inputs_ = newest_;
  teach();
}

void Previewer::set_distance(const std::string& name) {
  if (!model()) return;
  distance_choice_ = name;
  const auto loaded = name == working_choice_ ? distance_ : nullptr;
  teacher_.start(tr("Teacher"), [this, name, loaded, known = request_](const Job::Link& link) -> Job::Then {
    const auto distance = loaded ? loaded : std::make_shared<Distance>(known.model, name);
    const Measure measure = [distance](const Batch& samples, const Batch& targets) {
      std::vector<double> distances = distance->between(samples, targets);
      if (std::ranges::any_of(distances, [](double each) { return std::isnan(each); }))
        throw std::runtime_error("the distance " + distance->name() + " gives no number for these samples");
      return distances;
    };
    const auto reference = known.reference
                               ? std::make_shared<Reference>(*known.reference, measure)
                               : std::make_shared<Reference>(*known.model, *known.inputs, measure, link.watch);
    return [this, name, distance, reference] {
      working_choice_ = name;
      distance_ = distance;
      request_.reference = reference;
      request();
      emit setup_changed();
    };
  });
  emit setup_changed();
}

void Previewer::set_call(std::optional<int> call) {
  if (std::exchange(request_.call, call) != call) request();
}

void Previewer::want_departures(bool wanted) {
  if (std::exchange(request_.departures, wanted) != wanted && wanted) request();
}

void Previewer::follow_document() {
  if (!document_.training()) return request();
  // Training and the preview share the device, and training should have most of it.
  if (!rest_.isActive()) rest_.start(static_cast<int>(1000 * std::clamp(5 * frame_.seconds_for_all, 0.1, 600.0)));
}

void Previewer::request() {
  rest_.stop();
  // Between the two halves of a change of model, the plan is for the other one.
  if (!model() || model()->card().convention != document_.source().convention()) return;
  request_.plan = document_.plan();
  request_.untrained = compile(untrained(document_.schedule(), document_.source()), document_.source());
  request_.hurried = document_.dragging();
  const bool was_waiting = stale() && !broken();
  newest_ = live_.request(request_);
  if (!was_waiting) emit frame_changed();
}

void Previewer::accept(const Frame& frame) {
  if (frame.request < first_of_inputs_ || frame.request < frame_.request) return;
  frame_ = frame;
  emit frame_changed();
}

}  // namespace flowcurve::studio
