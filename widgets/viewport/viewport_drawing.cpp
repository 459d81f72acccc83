// How the viewport looks.
#include <imgui.h>

#include <algorithm>

#include "core/imaging/difference.h"
#include "widgets/theme.h"
#include "widgets/viewport/viewport.h"

namespace flowcurve::studio {
namespace {

/// From this many screen pixels on, an image's pixel has room for its three values.
constexpr double kValueScale = 52;
/// In a smaller layout the names of the boxes would hide it.
constexpr double kNamingSide = 200;

ImDrawList& marks() { return *ImGui::GetBackgroundDrawList(); }
ImVec2 at(QPointF point) { return ImVec2(point.x(), point.y()); }
ImU32 ink(const QColor& colour) { return IM_COL32(colour.red(), colour.green(), colour.blue(), colour.alpha()); }
ImU32 ink(Rgb colour, double opacity) { return IM_COL32(colour.r, colour.g, colour.b, 255 * opacity); }
ImU32 quiet() { return ImGui::GetColorU32(ImGuiCol_TextDisabled); }
ImU32 loud() { return ImGui::GetColorU32(ImGuiCol_Text); }
double width_of(const QString& text) { return ImGui::CalcTextSize(qUtf8Printable(text)).x; }

/// `anchor` is the share of the text's width that lies left of the place.
void write(QPointF place, ImU32 colour, const QString& text, double anchor = 0) {
  marks().AddText(at((place - QPointF(anchor * width_of(text), 0)).toPoint()), colour, qUtf8Printable(text));
}

void draw_figure(const Figure& figure, const Card& card, const QRectF& cell, double opacity) {
  const auto place = [&](Spot spot) { return at(cell.topLeft() + QPointF(spot.x, spot.y) * cell.width()); };
  for (const Figure::Box& box : figure.boxes) {
    const ImVec2 low = place(box.low);
    const ImVec2 high = place(box.high);
    marks().AddRectFilled(low, high, ink(box.colour, 0.22 * opacity));
    marks().AddRect(low, high, ink(box.colour, opacity));
    const QString name = QString::fromStdString(card.classes[box.kind]);
    if (cell.width() >= kNamingSide && high.y - low.y > ImGui::GetFontSize() + 2 && high.x - low.x > width_of(name) + 6)
      write({low.x + 3, low.y + 1}, loud(), name);
  }
  for (const Figure::Stroke& stroke : figure.strokes) {
    for (const Spot spot : stroke.spots) marks().PathLineTo(place(spot));
    marks().PathStroke(ink(stroke.colour, (stroke.spots.size() > 2 ? 0.4 : 0.8) * opacity));
  }
  const auto radius = static_cast<float>(std::clamp(cell.width() / 110, 0.9, 3.5));
  for (const Figure::Dot& dot : figure.dots) {
    const ImVec2 centre = place(dot.at);
    if (radius < 1.6) {
      marks().AddRectFilled({centre.x - radius, centre.y - radius}, {centre.x + radius, centre.y + radius},
                            ink(dot.colour, opacity));
    } else {
      marks().AddCircleFilled(centre, radius, ink(dot.colour, opacity), 8);
    }
  }
}

void draw_values(std::span<const std::uint8_t> rgb, QSize size, const QRectF& cell, const QRectF& stage) {
  const double scale = cell.width() / size.width();
  const QRectF seen = (cell & stage).translated(-cell.topLeft());
  const double line = ImGui::GetFontSize();
  for (int y = static_cast<int>(seen.top() / scale); y < size.height() && y * scale < seen.bottom(); ++y) {
    for (int x = static_cast<int>(seen.left() / scale); x < size.width() && x * scale < seen.right(); ++x) {
      const auto pixel = rgb.subspan(3 * (y * size.width() + x));
      const ImU32 colour = qGray(pixel[0], pixel[1], pixel[2]) > 128 ? IM_COL32_BLACK : IM_COL32_WHITE;
      const QPointF centre = cell.topLeft() + QPointF(x + 0.5, y + 0.5) * scale;
      for (int channel = 0; channel < 3; ++channel)
        write(centre + QPointF(0, (channel - 1.5) * line), colour, QString::number(pixel[channel]), 0.5);
    }
  }
}

}  // namespace

void Viewport::draw() {
  if (!scene_.card) return write(QRectF(rect()).center(), quiet(), scene_.message, 0.5);
  for (int index = 0; const Pane& pane : panes()) {
    draw_heading(pane, column(index));
    marks().PushClipRect(at(stage(index).topLeft()), at(stage(index).bottomRight()));
    draw_samples(pane, index++);
    marks().PopClipRect();
  }
  draw_footer();
  draw_inspector();
}

void Viewport::draw_heading(const Pane& pane, const QRectF& column) const {
  const double line = ImGui::GetFontSize();
  const double score_left = column.right() - width_of(pane.score);
  marks().AddCircleFilled(at(column.topLeft() + QPointF(4, line / 2)), 4, ink(pane.colour));
  marks().PushClipRect(at(column.topLeft()), at({score_left - 6, column.bottom()}));
  write(column.topLeft() + QPointF(14, 0), loud(), pane.title);
  marks().PopClipRect();
  write({score_left, column.top()}, pane.stale ? quiet() : loud(), pane.score);
  marks().PushClipRect(at(column.topLeft()), at(column.bottomRight()));
  write(column.topLeft() + QPointF(14, line + 1), quiet(), pane.note);
  marks().PopClipRect();
}

std::shared_ptr<const Pixels> Viewport::pictures_of(const Pane& pane) {
  if (!pane.difference) return {pane.side, &pane.side->pixels};
  auto& map = differences_[pane.side];
  if (!map) map = std::make_shared<Pixels>(difference_map(pane.side->pixels, scene_.teacher->pixels));
  return map;
}

void Viewport::draw_samples(const Pane& pane, int index) {
  const Card& card = *scene_.card;
  const ContactSheet cells = sheet(index);
  const auto hovered = mouse() ? sheet(pane_at(*mouse())).slot_at(*mouse()) : std::nullopt;
  for (int slot = 0; slot < std::ssize(order_); ++slot) {
    const QRectF cell = cells.cell(slot);
    const int sample = order_[slot];
    if (!cell.intersects(stage(index))) continue;
    const bool present = pane.side && sample < pane.side->samples.count();
    const QRectF page = shows(View::Scatter) ? stage(index) : cell;
    if (!present || !shows(View::Image))
      marks().AddRectFilled(at(page.topLeft()), at(page.bottomRight()), ink(palette().color(QPalette::Window)));
    if (!present) continue;

    const Side& side = *pane.side;
    const double opacity = sample < side.fresh ? 1 : 0.35;
    if (shows(View::Image)) {
      marks().AddImage(texture(pictures_of(pane), sample), at(cell.topLeft()), at(cell.bottomRight()), {0, 0}, {1, 1},
                       ink({255, 255, 255}, opacity));
      if (cells.scale() >= kValueScale && !pane.difference)
        draw_values(side.pixels[sample], scene_.picture, cell, stage(index));
    } else {
      const bool all = shows(View::Scatter);
      const auto values = [&](const Side& of) { return all ? std::span(of.samples.values) : of.samples[sample]; };
      Figure figure = all ? scatter_figure(card, side.samples, pane.difference ? std::span<const Batch>() : side.trail)
                          : sample_figure(card, values(side), orbit_);
      if (pane.difference) add_misses(figure, card, values(side), values(*scene_.teacher), orbit_);
      marks().PushClipRect(at(page.topLeft()), at(page.bottomRight()), true);
      draw_figure(figure, card, cell, opacity);
      marks().PopClipRect();
    }
    if (slot == hovered && order_.size() > 1)
      marks().AddRect(at(cell.topLeft()), at(cell.bottomRight()), ink(colours::kSchedule), 0, 0, 2);
  }
}

void Viewport::draw_footer() {
  const QRectF bar = scrubber();
  ImGui::SetNextWindowPos(at(bar.topLeft()));
  ImGui::SetNextWindowSize(ImVec2(bar.width(), bar.height()));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, ImVec2(0, 0));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowMinSize, ImVec2(0, 0));
  ImGui::Begin("scrubber", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoMove);
  int position = call_.value_or(calls());
  const QString caption =
      call_ ? tr("Call %1 of %2  ·  σ %3").arg(position + 1).arg(calls()).arg(scene_.sigmas[position], 0, 'g', 3)
            : tr("Result  ·  drag to see each call");
  ImGui::SetNextItemWidth(static_cast<float>(bar.width()));
  if (ImGui::SliderInt("##call", &position, 0, calls(), qUtf8Printable(caption), ImGuiSliderFlags_NoInput))
    scrub_to(position);
  ImGui::End();
  ImGui::PopStyleVar(2);

  QPointF place(column(pane_count() - 1).right(), bar.top() + 3);
  const QString latency =
      scene_.frame.student ? tr("%1 ms  ·  ").arg(scene_.frame.seconds * 1000, 0, 'f', 0) : QString();
  write(place, quiet(), latency + scene_.device, 1);
  if (comparison_ != Comparison::Difference) return;
  place.setX(column(1).left());
  if (!shows(View::Image)) return write(place, quiet(), tr("Red lines lead to the teacher's place"));
  if (!difference_scale_) difference_scale_ = std::make_shared<Pixels>(difference_scale());
  const QString low = tr("Difference  0");
  write(place, quiet(), low);
  place.rx() += width_of(low) + 6;
  marks().AddImage(texture(difference_scale_, 0), at(place + QPointF(0, 3)),
                   at(place + QPointF(120, ImGui::GetFontSize() - 2)));
  write(place + QPointF(126, 0), quiet(), tr("%1 of 255").arg(kFullDifference));
}

void Viewport::draw_inspector() const {
  const QStringList lines = mouse() && !dragging_ ? inspect(*mouse()) : QStringList();
  if (lines.empty()) return;
  // Laid out here, since an ImGui window takes a second frame to find its size and none may come.
  std::array<double, 3> widths{};
  for (const QString& line : lines.mid(1)) {
    for (int i = 0; const QString& field : line.split('\t'))
      widths.at(i) = std::max(widths.at(i), width_of(field) + 14), ++i;
  }
  const double line_height = ImGui::GetFontSize() + 2;
  QRectF box(*mouse() + QPointF(18, 18),
             QSizeF(std::max(width_of(lines[0]) + 16, widths[0] + widths[1] + widths[2] + 2),
                    line_height * lines.size() + 10));
  if (box.right() > width()) box.moveRight(mouse()->x() - 12);
  if (box.bottom() > scrubber().top()) box.moveBottom(mouse()->y() - 12);
  marks().AddRectFilled(at(box.topLeft()), at(box.bottomRight()), ImGui::GetColorU32(ImGuiCol_PopupBg), 5);
  marks().AddRect(at(box.topLeft()), at(box.bottomRight()), ImGui::GetColorU32(ImGuiCol_Border), 5);
  for (int row = 0; row < lines.size(); ++row) {
    QPointF place = box.topLeft() + QPointF(8, 6 + row * line_height);
    for (int i = 0; const QString& field : lines[row].split('\t')) {
      write(place, row > 0 && i == 0 ? quiet() : loud(), field);
      place.rx() += widths.at(i++);
    }
  }
}

}  // namespace flowcurve::studio
