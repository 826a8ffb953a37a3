#include "cli/pages/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tutti::cli {
namespace {

// In pixels.
constexpr double top_margin = 7;
constexpr double right_margin = 14;
constexpr double y_label_width = 46;
constexpr double text_height = 16;
constexpr double letter_width = 5.8;
constexpr double x_tick_spacing = 44;
constexpr double y_tick_spacing = 20;

const char* class_of(Stroke stroke) {
  constexpr std::array names = {"solid", "dashes", "dots", "bold"};
  return names.at(static_cast<std::size_t>(stroke));
}

Html hover_of(const Mark& mark) {
  return mark.hover.empty() ? Html{} : html("<title>{}</title>", mark.hover);
}

double title_room(const Axis& axis) {
  return axis.title.empty() ? 0 : text_height + 2;
}

double total_of(const Stack& stack) {
  double total = 0;
  for (const Stack::Part& part : stack.parts) total += part.value;
  return total;
}

}  // namespace

// A transparent stroke makes small marks easier to point at.
const std::string_view chart_style = R"(
.chart { display: block; width: 100%; height: auto; }
.chart text { fill: var(--muted); font-size: 10.5px; text-anchor: middle; }
.chart .y-labels text { text-anchor: end; }
.chart .grid { fill: none; stroke: var(--rule); }
.chart polyline { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round; pointer-events: none; }
.chart .dashed { stroke-dasharray: 4 4; stroke-width: 1; }
.chart circle, .chart rect { fill: currentColor; stroke: transparent; stroke-width: 6; }
.chart circle:hover, .chart rect:hover { stroke: currentColor; stroke-opacity: .35; }
.curve { fill: none; stroke: currentColor; stroke-width: 1.3; }
.curve.dashes { stroke-dasharray: 6 3; } .curve.dots { stroke-dasharray: 1.5 2.5; }
.curve.bold { stroke-width: 6; stroke-opacity: .35; }
.curve:hover { stroke-width: 3; stroke-dasharray: none; } .curve.bold:hover { stroke-width: 8; }
.curve .reach { stroke: transparent; stroke-width: 6; stroke-dasharray: none; }
.chart .band { fill-opacity: .6; } .chart .band.wide { fill-opacity: .16; }
.chart .caption { fill: var(--ink); } .chart .label { fill: currentColor; }
.stacks { display: grid; grid-template-columns: fit-content(30%) 1fr 4.5em; gap: 0 12px; font-size: 14px; }
.stacks b { text-align: right; font-weight: 600; white-space: nowrap; }
.stacks small { grid-column: 2 / 4; margin-bottom: 8px; color: var(--muted); }
.stack { display: flex; height: 18px; margin-top: 1px; } .stack i { background: currentColor; }
.key svg { width: 24px; height: 9px; }
.key { display: inline-block; margin-right: 14px; }
.ink { color: var(--ink); } .muted { color: var(--muted); } .blue { color: var(--blue); }
.teal { color: var(--teal); } .amber { color: var(--amber); } .red { color: var(--red); }
.violet { color: var(--violet); } .green { color: var(--green); }
.pink { color: var(--pink); } .brown { color: var(--brown); }
)";

const char* class_of(Colour colour) {
  constexpr std::array names = {"ink", "muted", "blue", "teal", "amber", "red", "violet", "green", "pink", "brown"};
  return names.at(static_cast<std::size_t>(colour));
}

Chart::Chart(Axis x, Axis y, Frame frame)
    : x_(std::move(x)),
      y_(std::move(y)),
      frame_(frame),
      left_(y_label_width + title_room(y_)),
      bottom_(frame.height - (frame.labels_x ? text_height + 2 + title_room(x_) : top_margin)) {}

double Chart::pixel_x(double value) const {
  return std::lerp(left_, frame_.width - right_margin, x_.position(value));
}

double Chart::pixel_y(double value) const {
  return std::lerp(bottom_, top_margin, y_.position(value));
}

Html Chart::points_of(std::span<const Mark> path) const {
  Html points;
  for (const Mark& mark : path) points += html("{:.1f},{:.1f} ", pixel_x(mark.x), pixel_y(mark.y));
  if (path.front().x == path.back().x && path.front().y == path.back().y) {  // A line without length would not show.
    constexpr double reach = 9;
    const double x = pixel_x(path.front().x);
    points = html("{0:.1f},{1:.1f} {2}{3:.1f},{1:.1f}", x - reach, pixel_y(path.front().y), points, x + reach);
  }
  return points;
}

void Chart::add_line(std::span<const Mark> path, Colour colour, bool dashed) {
  if (path.empty()) return;
  drawing_ +=
      html(R"(<polyline class="{}{}" points="{}"/>)", class_of(colour), dashed ? " dashed" : "", points_of(path));
}

void Chart::add_curve(std::span<const Mark> path, Colour colour, Stroke stroke, std::string_view hover) {
  if (path.empty()) return;
  drawing_ += html(R"(<g class="curve {0} {1}"><title>{2}</title><path d="M{3}"/><path class="reach" d="M{3}"/></g>)",
                   class_of(colour), class_of(stroke), hover, points_of(path));
}

void Chart::add_band(const Mark& start, double end_x) {
  constexpr double line_width = 0.8;
  const double width = std::max(line_width, pixel_x(end_x) - pixel_x(start.x));
  drawing_ += html(R"(<rect class="band {}{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}">{}</rect>)",
                   class_of(start.colour), width > line_width ? " wide" : "", pixel_x(start.x), top_margin, width,
                   bottom_ - top_margin, hover_of(start));
}

void Chart::add_caption(double start_x, double end_x, std::string_view text) {
  if (pixel_x(end_x) - pixel_x(start_x) < letter_width * static_cast<double>(text.size())) return;
  drawing_ += html(R"(<text class="caption" x="{:.1f}" y="{}">{}</text>)", (pixel_x(start_x) + pixel_x(end_x)) / 2,
                   top_margin + text_height - 4, text);
}

void Chart::add_label(const Mark& mark) {
  drawing_ += html(R"(<text class="label {}" x="{:.1f}" y="{:.1f}">{}</text>)", class_of(mark.colour), pixel_x(mark.x),
                   pixel_y(mark.y) + text_height, mark.hover);
}

void Chart::add_dots(std::span<const Mark> marks, double radius) {
  for (const Mark& mark : marks) {
    drawing_ += html(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}">{}</circle>)", class_of(mark.colour),
                     pixel_x(mark.x), pixel_y(mark.y), radius, hover_of(mark));
  }
}

void Chart::add_bars(std::span<const Mark> marks, double width) {
  const double base = pixel_y(0);
  for (const Mark& mark : marks) {
    const double end = pixel_y(mark.y);
    drawing_ += html(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{}" height="{:.1f}">{}</rect>)",
                     class_of(mark.colour), pixel_x(mark.x) - width / 2, std::min(base, end), width,
                     std::max(1.0, std::abs(end - base)), hover_of(mark));
  }
}

Html Chart::axes() const {
  const double right = frame_.width - right_margin;
  Html grid = html("M{} {}V{}H{}", left_, top_margin, bottom_, right);
  Html labels;
  for (const double tick : x_.ticks(static_cast<int>((right - left_) / x_tick_spacing))) {
    grid += html("M{:.1f} {}V{}", pixel_x(tick), top_margin, bottom_);
    if (!frame_.labels_x) continue;
    labels += html(R"(<text x="{:.1f}" y="{}">{}</text>)", pixel_x(tick), bottom_ + text_height - 2,
                   format_quantity(tick, x_.unit));
  }
  Html y_labels;
  for (const double tick : y_.ticks(1 + static_cast<int>((bottom_ - top_margin) / y_tick_spacing))) {
    grid += html("M{} {:.1f}H{}", left_, pixel_y(tick), right);
    y_labels +=
        html(R"(<text x="{}" y="{:.1f}">{}</text>)", left_ - 5, pixel_y(tick) + 3.5, format_quantity(tick, y_.unit));
  }
  if (frame_.labels_x && !x_.title.empty()) {
    labels += html(R"(<text x="{}" y="{}">{}</text>)", (left_ + right) / 2, frame_.height - 4, x_.title);
  }
  if (!y_.title.empty()) {
    labels += html(R"svg(<text transform="rotate(-90)" x="{}" y="{}">{}</text>)svg", -(top_margin + bottom_) / 2,
                   text_height - 4, y_.title);
  }
  return html(R"(<path class="grid" d="{}"/>{}<g class="y-labels">{}</g>)", grid, labels, y_labels);
}

Html Chart::drawing() const {
  return html("{}{}", axes(), drawing_);
}

Html Chart::svg(std::string_view description) const {
  return html("<svg class=\"chart\" viewBox=\"0 0 {} {}\" role=\"img\" aria-label=\"{}\">{}</svg>\n", frame_.width,
              frame_.height, description, drawing());
}

Html stacked_bars(std::span<const Stack> stacks, Unit unit) {
  double longest = 0;
  for (const Stack& stack : stacks) longest = std::max(longest, total_of(stack));
  Html rows;
  for (const Stack& stack : stacks) {
    Html parts;
    for (const Stack::Part& part : stack.parts) {
      if (part.value <= 0) continue;
      parts += html(R"(<i class="{}" style="width:{:.2f}%" title="{}: {}"></i>)", class_of(part.colour),
                    100 * part.value / longest, part.name, format_quantity(part.value, unit));
    }
    rows += html(R"(<span>{}</span><div class="stack">{}</div><b>{}</b><small>{}</small>)", stack.label, parts,
                 format_quantity(total_of(stack), unit), stack.remark);
  }
  return html("<div class=\"stacks\">{}</div>\n", rows);
}

Html legend_key(std::string_view symbol, Colour colour, std::string_view meaning) {
  return html(R"(<span class="key"><span class="{}">{}</span> {}</span>)", class_of(colour), symbol, meaning);
}

Html legend_key(Stroke stroke, Colour colour, std::string_view meaning) {
  return html(R"(<span class="key"><svg><path class="curve {} {}" d="M0 4.5H24"/></svg> {}</span>)", class_of(colour),
              class_of(stroke), meaning);
}

}  // namespace tutti::cli
